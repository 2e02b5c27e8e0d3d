"""Plain A* over symbolic states, for callers that need the cheapest run and not just a good one.

A caller prices the moves. It may also keep a `stage` beside the state, such as its place in a test.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from fewest.machines.search.state_space import StateSpace, SymbolicState
from fewest.machines.symbolic.system import ControlLocation, SymbolicStep
from fewest.machines.symbolic.terms import conjoin

# Queueing so many moves is one unit of work.
MOVES_PER_WORK = 4
# Of two equal runs, the one whose inputs enable no other transition wins. All other costs are
# whole, and no run has enough steps for this to add up to one.
CONTESTED_COST = 2**-24


class Move(NamedTuple):
    """A `step`, or a change of stage alone. `rest` estimates what remains to be paid afterwards."""

    step: SymbolicStep | None
    stage: int
    cost: float
    rest: float


class _Node(NamedTuple):
    state: SymbolicState
    cost: float
    move: Move
    parent: "_Node | None"

    def moves(self) -> list[Move]:
        found, node = [], self
        while node.parent:
            found.append(node.move)
            node = node.parent
        return found[::-1]


class CheapestRuns:
    """Iterating gives runs that end, the cheapest first, while `work` lasts and they cost `below`.

    If no estimate is too high, it is proved that no other run costs less than `bound`.
    """

    def __init__(
        self,
        space: StateSpace,
        moves: Callable[[ControlLocation, int], Iterable[Move]],
        is_end: Callable[[ControlLocation, int], bool],
        work: float,
        below: float = math.inf,
    ) -> None:
        self.space, self.moves, self.is_end, self.work = space, moves, is_end, work
        self.below, self.bound = below, 0.0

    def __iter__(self) -> Iterator[list[Move]]:
        space, budget, order = self.space, self.space.solver.budget, count()
        limit, seen = budget.used + self.work, set()
        first = Move(None, 0, 0, 0)
        # Whether a move can be made is asked only when its turn comes.
        queue: list[tuple[float, float, int, Move, _Node | None]] = [(0, 0, 0, first, None)]
        while queue and budget.used < limit and not budget.stopped:
            total, _, _, move, parent = heappop(queue)
            self.bound = total if space.exact else self.bound
            budget.spend(1)
            state: SymbolicState | None = parent.state if parent else space.root
            if state and move.step:
                state = space.step(state, move.step.edge, move.step.extra)
            if state is None or (state, move.stage) in seen:
                continue
            seen.add((state, move.stage))
            node = _Node(state, move.cost + (parent.cost if parent else 0), move, parent)
            if self.is_end(state.location, move.stage):
                yield node.moves()
                continue
            following = list(_exclusive_first(self.moves(state.location, move.stage)))
            budget.spend(len(following) // MOVES_PER_WORK)
            for each in following:
                total = node.cost + each.cost + each.rest
                if total < self.below:
                    heappush(queue, (total, each.rest, next(order), each, node))
        if not queue and space.exact:
            self.bound = self.below


def _exclusive_first(moves: Iterable[Move]) -> Iterator[Move]:
    for move in moves:
        step = move.step
        if step is None or step.edge.exclusive is True:
            yield move
            continue
        if step.edge.exclusive is not False:
            extra = conjoin((step.extra, step.edge.exclusive))
            yield move._replace(step=step._replace(extra=extra))
        yield move._replace(cost=move.cost + CONTESTED_COST)
