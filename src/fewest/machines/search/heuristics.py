"""What steers a search when graph distance does not: new values, and how far a guard is off."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from fewest.core.budget import Budget
from fewest.machines.language.expressions import COMPARISONS, Overflow
from fewest.machines.language.values import Kind, Number
from fewest.machines.search.state_space import SymbolicState
from fewest.machines.symbolic.constraints import related
from fewest.machines.symbolic.solver import Solver
from fewest.machines.symbolic.system import ControlLocation, GuardedEdge, TransitionSystem
from fewest.machines.symbolic.terms import Node, Substitution, Term, conjuncts, summands


class Fitness(NamedTuple):
    """How near a path has come to a goal, and the condition that stopped it.

    `gap` is how far that condition is from true now, and `unmet` says which of its parts are false.
    """

    distance: int
    condition: Term
    gap: Number = 0
    unmet: tuple[bool, ...] = ()


class BranchDistanceHeuristic:
    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self._facts: set[object] = set()
        # The least distance, and then gap, of any obstacle so far.
        self.record: tuple[float, float | Number] = (math.inf, math.inf)

    def is_novel(self, state: SymbolicState, distance: int, obstacle: Fitness) -> bool:
        """Whether the place, or one variable's value there, is new among paths that got as far."""
        known = len(self._facts)
        where = state.location, distance, obstacle.unmet
        self._facts.add(where)
        self._facts.update((where, name, _shape(term)) for name, term in state.values.items())
        return len(self._facts) > known

    def obstacle(
        self, state: SymbolicState, distance: int, nearer: Iterable[Term], held: Fitness | None
    ) -> Fitness:
        """`nearer` are the conditions of the moves that lead towards a goal from here."""
        if held is not None and held.distance <= distance:
            distance, nearer = held.distance, [held.condition]
        ways = (self._measured(distance, each, state) for each in nearer)
        found = min(ways, key=lambda way: way.gap, default=Fitness(distance, True))
        self.record = min(self.record, (found.distance, found.gap))
        return found

    def gap(self, condition: Node, state: SymbolicState) -> Number:
        """How far the situation is from satisfying a condition; 0 if it can."""
        return self._measured(0, condition, state).gap

    def _measured(self, distance: int, condition: Term, state: SymbolicState) -> Fitness:
        substitute = Substitution(state.values)
        parts = conjuncts(condition) if isinstance(condition, Node) else ()
        try:
            gaps = [self._gap(part, substitute, state) for part in parts]
        except Overflow:
            gaps = [1]
        return Fitness(distance, condition, sum(gaps), tuple(map(bool, gaps)))

    def _gap(self, condition: Node, substitute: Substitution, state: SymbolicState) -> Number:
        if condition.operator in ("and", "or"):
            gaps = [self._gap(operand, substitute, state) for operand in condition.operands]
            return sum(gaps) if condition.operator == "and" else min(gaps)
        now = substitute(condition)
        if isinstance(now, Node):
            known = related(state.constraints, now.unknowns)
            return int(bool(known) and self.solver.satisfiable([*known, now]) is False)
        if not now and condition.operator in COMPARISONS and condition.operands[0].kind.is_number:
            side, bound = substitute(condition.operands[0]), condition.operands[1]
            if not isinstance(side, Node):
                distance: Number = abs(side - bound)
                return 1 + distance
        return int(not now)


def _shape(term: Term) -> object:
    """An unknown value is new when it is further along: `n - 3`, or a sum of three inputs."""
    if not isinstance(term, Node):
        return term
    return summands(term)[0], len(term.unknowns), term.depth


# With more moves times switches than this, there are no estimates.
MAX_SIZE = 200_000


class AdditiveHeuristic:
    def __init__(self, system: TransitionSystem, budget: Budget) -> None:
        self.system = system
        self._needs = {edge: self._among(edge.condition) for edge in system.edges}
        self.known = dict.fromkeys(each for needs in self._needs.values() for each in needs)
        # For a move that writes a switch: what must hold before, or None if it turns it off.
        self._writes: dict[GuardedEdge, dict[Node, list[Node] | None]] = {
            m: {} for m in system.edges
        }
        self._steps: dict[ControlLocation, dict[Node, int]] = {}
        self._trace_writes()
        if self.known:
            self._spread(budget)

    def extra_steps(self, location: ControlLocation, conditions: Iterable[Node]) -> int | None:
        """The steps that switches add to the shortest way to a place; None if one cannot hold."""
        steps, extra = self._steps.get(location, {}), 0
        for each in conditions:
            if each in self.known:
                if each not in steps:
                    return None
                extra += steps[each] - self.system.from_start[location]
        return extra

    def _among(self, condition: Term) -> list[Node]:
        parts = conjuncts(condition) if isinstance(condition, Node) else ()
        return [part for part in parts if self._is_switch(part)]

    def _is_switch(self, condition: Node) -> bool:
        variable, *others = condition.unknowns
        is_finite = variable.kind is Kind.BOOL or bool(variable.type.symbols)
        return is_finite and not others and condition.depth <= 2 and variable in self.system.initial

    def _trace_writes(self) -> None:
        switches = list(self.known)
        for switch in switches:
            if len(switches) * len(self.system.edges) > MAX_SIZE:
                self.known.clear()
                return
            for edge in self.system.edges:
                if not switch.unknowns.isdisjoint(edge.updates):
                    before = Substitution(edge.updates)(switch)
                    self._writes[edge][switch] = None if before is False else self._among(before)
                    switches += (each for each in self._among(before) if each not in self.known)
                    self.known.update(dict.fromkeys(self._among(before)))

    def _spread(self, budget: Budget) -> None:
        system, at_first = self.system, Substitution(self.system.initial)
        self._steps[system.start] = {each: 0 for each in self.known if at_first(each) is not False}
        waiting = {system.start: None}
        while waiting:
            del waiting[location := next(iter(waiting))]
            for edge in system.leaving[location]:
                budget.spend(1 + len(self.known) // 20)
                if (after := self._after(edge)) is None:
                    continue
                is_new = edge.target not in self._steps
                held = self._steps.setdefault(edge.target, {})
                better = {each: n for each, n in after.items() if n < held.get(each, n + 1)}
                if better or is_new:
                    held |= better
                    waiting[edge.target] = None

    def _after(self, edge: GuardedEdge) -> Mapping[Node, int] | None:
        needs, steps = self._needs[edge], self._steps[edge.source]
        if (extra_steps := self.extra_steps(edge.source, needs)) is None:
            return None
        taken = self.system.from_start[edge.source] + extra_steps + 1
        after = {each: taken if each in needs else n + extra_steps + 1 for each, n in steps.items()}
        for switch, before in self._writes[edge].items():
            after.pop(switch, None)
            if before is not None:
                more = self.extra_steps(edge.source, (each for each in before if each not in needs))
                after |= {} if more is None else {switch: taken + more}
        return after
