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
from fewest.machines.search.branch_distance import Steering
from fewest.machines.search.explorer import Explorer
from fewest.machines.search.monitors import Monitors
from fewest.machines.search.product import Point, product_edges
from fewest.machines.search.space import STEP_WORK, Situation, Stride, fresh_inputs
from fewest.machines.symbolic.constraints import pin, related, without_loose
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
    strides: tuple[Stride, ...]


def search_backward(explorer: Explorer, monitors: Monitors, work: int) -> Iterator[list[Stride]]:
    """Ways from the start to the one goal of `monitors`. They have yet to be tried."""
    system, solver = explorer.system, explorer.solver
    edges = [edge for edge in product_edges(system, monitors) if edge.before[1] != monitors.all]
    entering = grouped((edge.after, edge) for edge in edges)
    solver.work.spend(len(edges))
    limit, order = solver.work.used + work, count()
    steering, first = Steering(solver), Situation(system.start, dict(system.initial), [])

    switches = explorer.switches
    at_first = Substitution(system.initial)

    @cache
    def gap(demand: Node) -> Number:
        solver.work.spend(STEP_WORK)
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
    def is_free(stride: Stride) -> bool:
        """Whether some input takes it, whatever the variables hold."""
        return _before(explorer, stride, ()) == ()

    ends = (point for point in entering if point[1] == monitors.all)
    queue: list[tuple[Number, int, _Tail]] = [
        (0, next(order), _Tail(point, (), ())) for point in ends
    ]
    seen: set[tuple[Point, frozenset[Node]]] = set()
    while queue and solver.work.used < limit and not solver.work.stopped:
        tail = heappop(queue)[-1]
        if solver.satisfiable(tail.demands) is False:
            continue
        if tail.point == (system.start, monitors.initial) and not miss(frozenset(tail.demands)):
            yield list(tail.strides)
        read = _unknowns(tail.demands)
        for before, stride, _ in entering.get(tail.point, ()):
            solver.work.spend(2)
            demands: _Demands | None = tail.demands
            if not (is_free(stride) and read.isdisjoint(stride.move.updates)):
                demands = _before(explorer, stride, tail.demands)
            if demands is None or (key := (before, frozenset(demands))) in seen:
                continue
            seen.add(key)
            if (detour := switches.detour(before[0], demands)) is None:
                continue
            strides = (stride, *tail.strides)
            length = len(strides) + system.from_start[before[0]]
            others = key[1].difference(switches.known)
            rank = (
                length + DETOUR_COST * detour + DEMAND_COST * len(others) + GAP_COST * miss(others)
            )
            heappush(queue, (rank, next(order), _Tail(before, demands, strides)))


def _before(explorer: Explorer, stride: Stride, demands: _Demands) -> _Demands | None:
    """What must hold before a stride for it to be taken and `demands` to hold after it."""
    move, solver, variables = stride.move, explorer.solver, explorer.system.initial.keys()
    solver.work.spend(STEP_WORK + len(demands))
    sent = Substitution(fresh_inputs(move, _unknowns(demands)))
    try:
        written = Substitution({each: sent(term) for each, term in move.updates.items()})
        whole = conjoin((*map(written, demands), sent(move.condition), sent(stride.extra)))
        pinned = pin([whole], keep=variables)
    except Overflow:
        return None
    if pinned is None:
        return None
    # Whether those that are kept can hold is asked later, and only of the few that get a turn.
    constraints = without_loose(pinned[0], variables)
    kept = related(constraints, variables)
    on_inputs = (each for each in constraints if each not in kept)
    return None if solver.satisfiable(on_inputs) is False else tuple(kept)


def _unknowns(demands: Iterable[Node]) -> frozenset[Node]:
    return frozenset().union(*(each.unknowns for each in demands))
