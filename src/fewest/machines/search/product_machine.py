"""Two machines that receive the same inputs, as one system in which outputs can differ.

A run has three stages. In step, both are in one state and share every variable that they both
have. Apart, the other machine has its own state and variables, but has given the same outputs.
After a difference, only the first machine goes on, to its exit.
"""

from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from typing import NamedTuple

from fewest.machines.goals.goal import Goal, Subject, in_order
from fewest.machines.language.expressions import variables_in
from fewest.machines.model import Transition
from fewest.machines.symbolic.effects import Effect, Terms, same_outputs
from fewest.machines.symbolic.lowering import Lowered
from fewest.machines.symbolic.system import Move, Place, System
from fewest.machines.symbolic.terms import Node, Term, conjoin, disjoin, equal, negate

# Machines that are apart and silent can be in any two states. Past this many such moves, stop.
MAX_MOVES_APART = 6_000

# The letters of a move: whether it shows a difference, and whether its input is one of `through`.
_AGREES, _DIFFERS, _PASSES, _BOTH = "agrees", "differs", "passes", "differs and passes"


class _Apart(NamedTuple):
    state: str
    other: str


class _After(NamedTuple):
    state: str


class Answer(NamedTuple):
    """One thing that a machine may do with an input, and when it then agrees with the first."""

    agrees: Term
    state: str
    updates: Terms


def answers(other: Lowered, state: str, before: Terms, move: Move, *, states: bool) -> list[Answer]:
    """What `other` may do with the input of `move`, the transition of the same id first."""
    handlers = other.handlers.get((state, move.transition.event), [])
    handlers = sorted(handlers, key=lambda each: each.id != move.letter)
    effects = [(each.target, other.effect_on(each, before, move.inputs)) for each in handlers]
    refusal = Effect(negate(disjoin(effect.accepts for _, effect in effects)))
    return [
        Answer(agrees, target, effect.updates)
        for target, effect in (*effects, (state, refusal))
        if not states or target == move.target
        if (agrees := conjoin((effect.completes, same_outputs(move.outputs, effect.outputs))))
        is not False
    ]


class SideBySide:
    """`origins` maps each move of `system` to the first machine's own move.

    A run that meets one of `goals` shows a difference. If `through` lists states and events, it
    also sends one of those events in its state.
    """

    def __init__(
        self,
        first: Lowered,
        other: Lowered,
        *,
        states: bool,
        to_exit: bool,
        through: Set[tuple[str, str]] = frozenset(),
    ) -> None:
        self.first, self.other, self.states = first, other, states
        mine, theirs = first.machine, other.machine
        self.shared = {
            name: first.variables[name]
            for name, of in theirs.variables.items()
            if mine.variables.get(name) == of
            and mine.start_values[name] == theirs.start_values[name]
        }
        self.in_step = other.variables | self.shared
        self.origins: dict[Move, Move] = {}
        exits = frozenset(map(_After, mine.exits)) if to_exit else frozenset()
        start: Place = (
            mine.start if mine.start == theirs.start else _Apart(mine.start, theirs.start)
        )
        places, seen, apart = [start], {start}, 0
        for place in places:
            if isinstance(place, _Apart) and apart > MAX_MOVES_APART:
                continue
            if isinstance(place, _After) and not (exits or through):
                continue
            for joint, origin in self._moves(place):
                move = joint
                if (origin.source, origin.transition.event) in through:
                    move = replace(joint, letter=_BOTH if joint.letter == _DIFFERS else _PASSES)
                self.origins[move] = origin
                apart += isinstance(place, _Apart)
                if move.target not in seen:
                    seen.add(move.target)
                    places.append(move.target)
        initial = {**first.initial, **other.initial}
        self.system = System(start, list(self.origins), initial, exits, apart > MAX_MOVES_APART)
        orders = [(_BOTH,), (_PASSES, _DIFFERS), (_DIFFERS, _PASSES)] if through else [(_DIFFERS,)]
        self.goals = [Goal(Subject("difference"), in_order(*order)) for order in orders]

    def _moves(self, place: Place) -> Iterator[tuple[Move, Move]]:
        first = self.first
        state = place.state if isinstance(place, _Apart | _After) else str(place)
        own = [
            move for move in map(first.move, first.machine.leaving[state]) if first.can_fire(move)
        ]
        if isinstance(place, _After):
            for move in own:
                yield (
                    replace(move, letter=_AGREES, source=place, target=_After(str(move.target))),
                    move,
                )
            return
        theirs = place.other if isinstance(place, _Apart) else state
        refusals = {
            first.refusal(state, each, self.other.inputs(each)): None
            for each in self.other.machine.leaving.get(theirs, ())
            if place != state or not self._is_common(each)
        }
        for move in (*own, *refusals):
            if place == state and move.letter and self._is_common(move.transition):
                yield replace(move, letter=_AGREES), move
                continue
            for letter, target, condition, updates in self._outcomes(place, theirs, move):
                joint = replace(
                    move,
                    letter=letter,
                    source=place,
                    target=target,
                    condition=conjoin((move.condition, condition)),
                    updates={**move.updates, **updates},
                )
                if (move.letter or updates or target != place) and first.can_fire(joint):
                    yield joint, move

    def _is_common(self, transition: Transition) -> bool:
        """Whether both machines have this transition, and it touches only shared variables."""
        versions = (each.machine.by_id.get(transition.id) for each in (self.first, self.other))
        read = (name for each in transition.expressions for name in variables_in(each))
        return all(each == transition for each in versions) and all(
            name in self.shared for name in transition.writes.union(read)
        )

    def _outcomes(
        self, place: Place, theirs: str, move: Move
    ) -> Iterator[tuple[str, Place, Term, Mapping[Node, Term]]]:
        """Where the other machine has a choice, it takes the first answer that agrees."""
        other, target = self.other, str(move.target)
        before = other.variables if isinstance(place, _Apart) else self.in_step
        untaken: Term = True
        for answer in answers(other, theirs, before, move, states=self.states):
            taken = conjoin((untaken, answer.agrees))
            untaken = conjoin((untaken, negate(answer.agrees)))
            updates = {other.variables[name]: term for name, term in answer.updates.items()}
            if not isinstance(place, _Apart):
                after = {name: answer.updates.get(name, each) for name, each in self.shared.items()}
                alike = answer.state == target and conjoin(
                    equal(move.updates.get(each, each), after[name])
                    for name, each in self.shared.items()
                )
                own = {other.variables[n]: t for n, t in answer.updates.items() if n not in after}
                yield _AGREES, target, conjoin((taken, alike)), own
                taken = conjoin((taken, negate(alike)))
                updates |= {other.variables[name]: term for name, term in after.items()}
            yield _AGREES, _Apart(target, answer.state), taken, updates
        yield _DIFFERS, _After(target), untaken, {}
