"""The situations that a system can be in, made as they are needed and merged where equal."""

from collections.abc import Iterable, Mapping, Set
from itertools import count

from fewest.machines.language.expressions import Overflow
from fewest.machines.search.concretization import default_input
from fewest.machines.symbolic.constraints import drop_unconstrained, propagate_constants, related
from fewest.machines.symbolic.solver import Solver
from fewest.machines.symbolic.system import (
    ControlLocation,
    GuardedEdge,
    TransitionSystem,
)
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


class SymbolicState:
    """A place, the variables that still matter, and what is known about their unknowns."""

    __slots__ = ("constraints", "location", "successors", "unknowns", "values")

    def __init__(
        self, location: ControlLocation, values: dict[Node, Term], constraints: list[Node]
    ) -> None:
        self.location = location
        self.values = values
        self.constraints = constraints
        self.unknowns = frozenset().union(*map(unknowns_in, (*values.values(), *constraints)))
        self.successors: dict[tuple[GuardedEdge, Term], SymbolicState | None] = {}


def fresh_inputs(edge: GuardedEdge, in_use: Set[Node]) -> dict[Node, Term]:
    """The lowest free index names each input, so that paths which differ little can merge."""
    fresh: dict[Node, Term] = {}
    for each in edge.inputs.values():
        candidates = (unknown(each.name, index, each.type) for index in count())
        fresh[each] = next(node for node in candidates if node not in in_use)
    return fresh


class StateSpace:
    """`exact` stays true until a step is given up undecided, after which nothing is proved."""

    def __init__(
        self, system: TransitionSystem, solver: Solver, watched: Mapping[GuardedEdge, list[Term]]
    ) -> None:
        self.system = system
        self.solver = solver
        self.exact = not system.partial
        self.live_variables = system.needed(watched)
        self._ordered: dict[ControlLocation, list[Node]] = {}
        self._known: dict[object, SymbolicState] = {}
        self.root = self._state(system.start, system.initial, [])

    def needed(self, location: ControlLocation) -> list[Node]:
        if location not in self._ordered:
            self._ordered[location] = by_key(self.live_variables[location])
        return self._ordered[location]

    def anywhere(self, location: ControlLocation, facts: Iterable[Term]) -> SymbolicState:
        """The situation at a place of which only `facts` about the variables are known."""
        values = {each: unknown(each.name, 0, each.type) for each in self.system.initial}
        known = [fact for fact in map(Substitution(values), facts) if isinstance(fact, Node)]
        return self._state(location, values, known)

    def step(
        self, before: SymbolicState, edge: GuardedEdge, extra: Term = True
    ) -> SymbolicState | None:
        """Where the move leads, or None if it cannot be taken."""
        key = edge, extra
        if key not in before.successors:
            try:
                before.successors[key] = self._step(before, edge, extra)
            except Overflow:
                self.exact, before.successors[key] = False, None
        return before.successors[key]

    def pinning(self, before: SymbolicState, edge: GuardedEdge, extra: Term) -> Term:
        """`extra`, and for a crowded situation a value for each input that would add to it."""
        if len(before.unknowns) < CROWDED:
            return extra
        stored = [edge.updates[each] for each in self.needed(edge.target) if each in edge.updates]
        for each in edge.inputs.values():
            if any(each in unknowns_in(term) for term in stored):
                values = (default_input(each.name, each.type, turn) for turn in (0, 5, 8))
                pins = (conjoin((extra, make("==", each, value))) for value in values)
                extra = next(
                    (
                        propagate_constants
                        for propagate_constants in pins
                        if self.step(before, edge, propagate_constants)
                    ),
                    extra,
                )
        return extra

    def _step(self, before: SymbolicState, edge: GuardedEdge, extra: Term) -> SymbolicState | None:
        mentions = sum(len(each.unknowns) for each in before.constraints)
        # A condition that is added has to be rewritten, which costs more than carrying one along.
        mentions += 8 * len(conjuncts(extra)) if isinstance(extra, Node) else 0
        self.solver.budget.spend(
            STEP_WORK + len(before.values) // 4 + mentions // 2 + len(before.unknowns)
        )
        substitute = Substitution(before.values | fresh_inputs(edge, before.unknowns))
        condition = conjoin(map(substitute, (edge.condition, extra)))
        if condition is False:
            return None
        constraints, pinned = before.constraints, None
        if isinstance(condition, Node):
            feasible = self.solver.satisfiable(
                [*related(constraints, condition.unknowns), condition]
            )
            if feasible is None:
                self.exact = False
            if (
                not feasible
                or (simplified := propagate_constants([*constraints, condition])) is None
            ):
                return None
            constraints, pinned = simplified
        values = {
            each: substitute(edge.updates[each]) if each in edge.updates else before.values[each]
            for each in self.needed(edge.target)
        }
        if pinned:
            fill = Substitution(pinned)
            values = {each: fill(term) for each, term in values.items()}
        return self._state(edge.target, values, constraints)

    def _state(
        self, location: ControlLocation, variables: Mapping[Node, Term], constraints: list[Node]
    ) -> SymbolicState:
        values = {each: variables[each] for each in self.needed(location)}
        if constraints:
            live = set().union(*map(unknowns_in, values.values()))
            constraints = related(drop_unconstrained(constraints, live), live)
        key = location, tuple(values.values()), frozenset(constraints)
        if key not in self._known:
            if len(self._known) >= MAX_REMEMBERED:
                self._forget()
            self._known[key] = SymbolicState(location, values, constraints)
        return self._known[key]

    def _forget(self) -> None:
        for state in (self.root, *self._known.values()):
            state.successors.clear()
        self._known.clear()
