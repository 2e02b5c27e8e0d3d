"""Settles one goal that the quick search missed: finds a run for it, or proves that none exists.

Methods are tried from cheap to dear, and `attempt` can be called again for the dearer ones.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from fewest.machines.goals.data_goals import AnyGoal, DataGoal
from fewest.machines.goals.goal import Goal
from fewest.machines.grouping import grouped
from fewest.machines.search.backward import search_backward
from fewest.machines.search.best_first import Manner, Position, Search
from fewest.machines.search.explorer import Explorer, Finding
from fewest.machines.search.monitors import Monitors, milestones_of
from fewest.machines.symbolic.invariants import Invariants
from fewest.machines.symbolic.system import Move, Place
from fewest.machines.symbolic.terms import Node, Term, conjoin, conjuncts, unknowns_in

# For each round of attempts: work for the search, and for the Horn engine.
ROUNDS = ((8_000, 8_000), (80_000, 40_000), (700_000, 200_000))
LOCAL_WORK = 600
BACKWARD_TRIES = 3
WORK_PER_STEP = 200
# For a system with more moves, stating all the clauses costs more than an early round may.
SMALL = 120


class Prover:
    def __init__(self, explorer: Explorer, effort: float = 1) -> None:
        self.explorer = explorer
        self.scale = max(effort, 1)
        self._backward_lead = 0

    def settle(self, goal: AnyGoal, rounds: int) -> Finding:
        """The first few rounds in turn."""
        finding = Finding(None, self.is_plainly_impossible(goal))
        for round_number in range(rounds):
            if not (finding.end or finding.proved):
                finding = self.attempt(goal, round_number)
        return finding

    def attempt(self, goal: AnyGoal, round_number: int) -> Finding:
        explorer = self.explorer
        monitors = explorer.monitors([goal])
        if round_number == 0 and self._fails_locally(goal, monitors):
            return Finding(None, proved=True)
        system = explorer.system
        searching, work = (int(limit * self.scale) for limit in ROUNDS[round_number])
        way = (
            monitors.distance(system.start, monitors.initial) or 0,
            system.to_exit.get(system.start, 0),
        )
        searching += WORK_PER_STEP * sum(way)
        is_large = len(system.moves) > SMALL
        finding = self._search(monitors, searching, both_ways=is_large or round_number > 0)
        if finding.end or finding.proved or explorer.solver.work.stopped:
            return finding
        if is_large and round_number == 0:
            return finding

        from fewest.machines.search.horn import ask_horn

        answer = None
        if (focus := self._focus(goal)) is not None:
            answer = ask_horn(explorer, monitors, self.facts, work, focus)
        if answer is not False and not (is_large and round_number == 1):
            answer = ask_horn(explorer, monitors, self.facts, work)
        end = explorer.follow(monitors, answer) if isinstance(answer, list) else None
        if end and end.progress & monitors.all:
            return explorer.finish(monitors, end, searching)
        return Finding(None, answer is False and not explorer.system.partial, finding.stranded)

    def _search(self, monitors: Monitors, work: int, *, both_ways: bool) -> Finding:
        """The direction that has found more runs in this system goes first."""
        explorer, backward_first = self.explorer, self._backward_lead >= 0
        if both_ways and backward_first and (found := self._from_the_goal(monitors, work)):
            return found
        _, finding = explorer.reach(monitors, explorer.begin(monitors), monitors.all, Manner(work))
        self._backward_lead -= both_ways and finding.end is not None
        if finding.end or finding.proved or backward_first or not both_ways:
            return finding
        return self._from_the_goal(monitors, work) or finding

    def _from_the_goal(self, monitors: Monitors, work: int) -> Finding | None:
        explorer = self.explorer
        for strides in islice(search_backward(explorer, monitors, work), BACKWARD_TRIES):
            position = explorer.follow(monitors, strides)
            if position and (finding := explorer.finish(monitors, position, work // 4)).end:
                self._backward_lead += 1
                return finding
        return None

    @cached_property
    def facts(self) -> Invariants:
        return Invariants(self.explorer.system, self.explorer.space.needed_by_place)

    def is_plainly_impossible(self, goal: AnyGoal) -> bool:
        """Whether the goal's last step contradicts what always holds in its state."""
        return not self.explorer.system.partial and all(
            self._contradicts(move.source, condition) for move, condition in self._last_steps(goal)
        )

    def _contradicts(self, place: Place, condition: Term) -> bool:
        parts = conjuncts(condition) if isinstance(condition, Node) else ()
        if self.explorer.switches.detour(place, parts) is None:
            return True
        facts = self.facts.at(place, unknowns_in(condition))
        return self.explorer.solver.satisfiable([*facts, condition]) is False

    @cached_property
    def _by_letter(self) -> dict[str | None, list[Move]]:
        return grouped((move.letter, move) for move in self.explorer.system.moves)

    def _moves(self, letters: frozenset[str]) -> Iterator[Move]:
        return (move for letter in sorted(letters) for move in self._by_letter.get(letter, ()))

    def _last_steps(self, goal: AnyGoal) -> Iterator[tuple[Move, Term]]:
        if isinstance(goal, DataGoal):
            for move, extra in self.explorer.chances[goal]:
                yield move, conjoin((move.condition, extra))
        else:
            last = milestones_of(goal, self.explorer.system)[-1]
            yield from ((move, move.condition) for move in self._moves(last))

    def _fails_locally(self, goal: AnyGoal, monitors: Monitors) -> bool:
        """Whether the goal fails from its first milestone on, whatever came before."""
        if not isinstance(goal, Goal) or len(goal.milestones) < 2:
            return False
        space = self.explorer.space
        for move in self._moves(goal.milestones[0]):
            facts = self.facts.at(move.source, space.needed_by_place[move.source])
            if situation := space.step(space.anywhere(move.source, facts), move):
                origin = Position(situation, monitors.initial << 1)
                search = Search(space, monitors, origin, monitors.all, Manner(LOCAL_WORK))
                if next(iter(search), None) or not search.exhausted:
                    return False
        return space.exact

    def _focus(self, goal: AnyGoal) -> set[Node] | None:
        """The variables that flow into the goal's last condition, unless that is most of them."""
        system = self.explorer.system
        waiting = [each for _, term in self._last_steps(goal) for each in unknowns_in(term)]
        focus: set[Node] = set()
        while waiting:
            if (variable := waiting.pop()) in system.initial and variable not in focus:
                focus.add(variable)
                for move in system.moves:
                    waiting += unknowns_in(move.updates.get(variable, 0))
        needed = {each for place in system.from_start for each in self.explorer.space.needed(place)}
        return focus if len(needed - focus) > 2 else None
