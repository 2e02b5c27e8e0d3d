"""The situations that a system can be in, made as they are needed and merged where equal."""

from collections.abc import Iterable, Mapping, Set
from itertools import count
from typing import NamedTuple

from fewest.machines.language.expressions import Overflow
from fewest.machines.search.default_inputs import favourite
from fewest.machines.symbolic.constraints import pin, related, without_loose
from fewest.machines.symbolic.solver import Solver
from fewest.machines.symbolic.system import Move, Place, System
from fewest.machines.symbolic.terms import (
    Node,
    Substitution,
    Term,
    by_key,
    conjoin,
    conjuncts,
    make,
    unknown,
    unknowns_in,
)

# Past this many remembered situations the memory starts afresh. Each takes a few kilobytes.
MAX_REMEMBERED = 150_000
STEP_WORK = 6
# With this many unknowns each query grows dear, so the search prefers to fix further inputs.
CROWDED = 16


class Stride(NamedTuple):
    """A move, taken with an `extra` condition so as to meet the data goals in the mask `met`."""

    move: Move
    extra: Term = True
    met: int = 0


class Situation:
    """A place, the variables that still matter, and what is known about their unknowns."""

    __slots__ = ("constraints", "place", "successors", "unknowns", "values")

    def __init__(self, place: Place, values: dict[Node, Term], constraints: list[Node]) -> None:
        self.place = place
        self.values = values
        self.constraints = constraints
        self.unknowns = frozenset().union(*map(unknowns_in, (*values.values(), *constraints)))
        self.successors: dict[tuple[Move, Term], Situation | None] = {}


def fresh_inputs(move: Move, in_use: Set[Node]) -> dict[Node, Term]:
    """The lowest free index names each input, so that paths which differ little can merge."""
    fresh: dict[Node, Term] = {}
    for each in move.inputs.values():
        candidates = (unknown(each.name, index, each.type) for index in count())
        fresh[each] = next(node for node in candidates if node not in in_use)
    return fresh


class Space:
    """`exact` stays true until a step is given up undecided, after which nothing is proved."""

    def __init__(self, system: System, solver: Solver, watched: Mapping[Move, list[Term]]) -> None:
        self.system = system
        self.solver = solver
        self.exact = not system.partial
        self.needed_by_place = system.needed(watched)
        self._ordered: dict[Place, list[Node]] = {}
        self._known: dict[object, Situation] = {}
        self.root = self._situation(system.start, system.initial, [])

    def needed(self, place: Place) -> list[Node]:
        if place not in self._ordered:
            self._ordered[place] = by_key(self.needed_by_place[place])
        return self._ordered[place]

    def anywhere(self, place: Place, facts: Iterable[Term]) -> Situation:
        """The situation at a place of which only `facts` about the variables are known."""
        values = {each: unknown(each.name, 0, each.type) for each in self.system.initial}
        known = [fact for fact in map(Substitution(values), facts) if isinstance(fact, Node)]
        return self._situation(place, values, known)

    def step(self, before: Situation, move: Move, extra: Term = True) -> Situation | None:
        """Where the move leads, or None if it cannot be taken."""
        key = move, extra
        if key not in before.successors:
            try:
                before.successors[key] = self._step(before, move, extra)
            except Overflow:
                self.exact, before.successors[key] = False, None
        return before.successors[key]

    def pinning(self, before: Situation, move: Move, extra: Term) -> Term:
        """`extra`, and for a crowded situation a value for each input that would add to it."""
        if len(before.unknowns) < CROWDED:
            return extra
        stored = [move.updates[each] for each in self.needed(move.target) if each in move.updates]
        for each in move.inputs.values():
            if any(each in unknowns_in(term) for term in stored):
                values = (favourite(each.name, each.type, turn) for turn in (0, 5, 8))
                pins = (conjoin((extra, make("==", each, value))) for value in values)
                extra = next((pin for pin in pins if self.step(before, move, pin)), extra)
        return extra

    def _step(self, before: Situation, move: Move, extra: Term) -> Situation | None:
        mentions = sum(len(each.unknowns) for each in before.constraints)
        # A condition that is added has to be rewritten, which costs more than carrying one along.
        mentions += 8 * len(conjuncts(extra)) if isinstance(extra, Node) else 0
        self.solver.work.spend(
            STEP_WORK + len(before.values) // 4 + mentions // 2 + len(before.unknowns)
        )
        substitute = Substitution(before.values | fresh_inputs(move, before.unknowns))
        condition = conjoin(map(substitute, (move.condition, extra)))
        if condition is False:
            return None
        constraints, pinned = before.constraints, None
        if isinstance(condition, Node):
            feasible = self.solver.satisfiable(
                [*related(constraints, condition.unknowns), condition]
            )
            if feasible is None:
                self.exact = False
            if not feasible or (simplified := pin([*constraints, condition])) is None:
                return None
            constraints, pinned = simplified
        values = {
            each: substitute(move.updates[each]) if each in move.updates else before.values[each]
            for each in self.needed(move.target)
        }
        if pinned:
            fill = Substitution(pinned)
            values = {each: fill(term) for each, term in values.items()}
        return self._situation(move.target, values, constraints)

    def _situation(
        self, place: Place, variables: Mapping[Node, Term], constraints: list[Node]
    ) -> Situation:
        values = {each: variables[each] for each in self.needed(place)}
        if constraints:
            live = set().union(*map(unknowns_in, values.values()))
            constraints = related(without_loose(constraints, live), live)
        key = place, tuple(values.values()), frozenset(constraints)
        if key not in self._known:
            if len(self._known) >= MAX_REMEMBERED:
                self._forget()
            self._known[key] = Situation(place, values, constraints)
        return self._known[key]

    def _forget(self) -> None:
        for situation in (self.root, *self._known.values()):
            situation.successors.clear()
        self._known.clear()
