"""Searches from a goal back to the start, carrying what the variables must hold on the way.

Going forward, nothing says that a guard's `a < 0` waits for `b = input`, `c = b` and `a = c` in
three distant states. Going back, each of those steps rewrites the demand, and the rest leave it be.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from fewest.machines.grouping import grouped
from fewest.machines.language.expressions import Overflow
from fewest.machines.language.values import Number
from fewest.machines.search.heuristics import BranchDistanceHeuristic
from fewest.machines.search.monitors import Monitors, Point, product_edges
from fewest.machines.search.path_finder import PathFinder
from fewest.machines.search.state_space import STEP_WORK, SymbolicState, fresh_inputs
from fewest.machines.symbolic.constraints import drop_unconstrained, propagate_constants, related
from fewest.machines.symbolic.system import SymbolicStep
from fewest.machines.symbolic.terms import Node, Substitution, by_key, conjoin

# In steps: the cost of each demand, and of each unit by which the initial values miss it.
DEMAND_COST = 6
GAP_COST = 12
# The weight of the steps that it takes to set the demanded switches.
DETOUR_COST = 2

_Demands = tuple[Node, ...]


class _Tail(NamedTuple):
    """The strides from `point` meet the goal, if the variables there satisfy `demands`."""

    point: Point
    demands: _Demands
    path: tuple[SymbolicStep, ...]


def search_backward(
    finder: PathFinder, monitors: Monitors, work: int
) -> Iterator[list[SymbolicStep]]:
    """Ways from the start to the one goal of `monitors`. They have yet to be tried."""
    system, solver = finder.system, finder.solver
    edges = [edge for edge in product_edges(system, monitors) if edge.before[1] != monitors.all]
    entering = grouped((edge.after, edge) for edge in edges)
    solver.budget.spend(len(edges))
    limit, order = solver.budget.used + work, count()
    steering, first = (
        BranchDistanceHeuristic(solver),
        SymbolicState(system.start, dict(system.initial), []),
    )

    switches = finder.switches
    at_first = Substitution(system.initial)

    @cache
    def gap(demand: Node) -> Number:
        solver.budget.spend(STEP_WORK)
        return steering.gap(demand, first)

    @cache
    def clash(demands: frozenset[Node]) -> bool:
        """Whether demands that share an input contradict each other, given the initial values."""
        shared = (each for each in by_key(demands) if not each.unknowns <= system.initial.keys())
        try:
            return solver.satisfiable(map(at_first, shared)) is False
        except Overflow:
            return True

    def miss(demands: frozenset[Node]) -> Number:
        return sum(map(gap, demands)) or clash(demands)

    @cache
    def is_free(step: SymbolicStep) -> bool:
        """Whether some input takes it, whatever the variables hold."""
        return _before(finder, step, ()) == ()

    ends = (point for point in entering if point[1] == monitors.all)
    queue: list[tuple[Number, int, _Tail]] = [
        (0, next(order), _Tail(point, (), ())) for point in ends
    ]
    seen: set[tuple[Point, frozenset[Node]]] = set()
    while queue and solver.budget.used < limit and not solver.budget.stopped:
        tail = heappop(queue)[-1]
        if solver.satisfiable(tail.demands) is False:
            continue
        if tail.point == (system.start, monitors.initial) and not miss(frozenset(tail.demands)):
            yield list(tail.path)
        read = _unknowns(tail.demands)
        for before, step, _ in entering.get(tail.point, ()):
            solver.budget.spend(2)
            demands: _Demands | None = tail.demands
            if not (is_free(step) and read.isdisjoint(step.edge.updates)):
                demands = _before(finder, step, tail.demands)
            if demands is None or (key := (before, frozenset(demands))) in seen:
                continue
            seen.add(key)
            if (extra_steps := switches.extra_steps(before[0], demands)) is None:
                continue
            path = (step, *tail.path)
            length = len(path) + system.from_start[before[0]]
            others = key[1].difference(switches.known)
            rank = (
                length
                + DETOUR_COST * extra_steps
                + DEMAND_COST * len(others)
                + GAP_COST * miss(others)
            )
            heappush(queue, (rank, next(order), _Tail(before, demands, path)))


def _before(finder: PathFinder, step: SymbolicStep, demands: _Demands) -> _Demands | None:
    """What must hold before a stride for it to be taken and `demands` to hold after it."""
    edge, solver, variables = step.edge, finder.solver, finder.system.initial.keys()
    solver.budget.spend(STEP_WORK + len(demands))
    sent = Substitution(fresh_inputs(edge, _unknowns(demands)))
    try:
        written = Substitution({each: sent(term) for each, term in edge.updates.items()})
        whole = conjoin((*map(written, demands), sent(edge.condition), sent(step.extra)))
        pinned = propagate_constants([whole], keep=variables)
    except Overflow:
        return None
    if pinned is None:
        return None
    # Whether those that are kept can hold is asked later, and only of the few that get a turn.
    constraints = drop_unconstrained(pinned[0], variables)
    kept = related(constraints, variables)
    on_inputs = (each for each in constraints if each not in kept)
    return None if solver.satisfiable(on_inputs) is False else tuple(kept)


def _unknowns(demands: Iterable[Node]) -> frozenset[Node]:
    return frozenset().union(*(each.unknowns for each in demands))
