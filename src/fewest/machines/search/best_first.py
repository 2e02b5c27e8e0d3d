"""One search: from a position to the nearest step that meets a wanted goal.

It starts as A*, steered by graph distance, and so finds a shortest way if one is near. When data
stands in the way it shares its work with two more queues. One holds only situations in which some
variable has a new value; the other climbs towards the guard that is in the way.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from random import Random
from typing import Any

from fewest.machines.search.heuristics import BranchDistanceHeuristic, Fitness
from fewest.machines.search.monitors import Monitors
from fewest.machines.search.state_space import StateSpace, SymbolicState
from fewest.machines.symbolic.system import GuardedEdge, SymbolicStep
from fewest.machines.symbolic.terms import Term, conjoin

# Situations that A* tries alone.
SHORTEST_FIRST = 150
CLIMBING_CREDIT = 600
# A move is first tried with inputs that enable nothing else, and then, at this cost in steps,
# with any. Where every input enables another, only taking the move needlessly is worth avoiding.
LENIENT_COST = 12
ALWAYS_CONTESTED_COST = 1
# Having met one data goal in a step, give up adding others after this many that do not fit.
MAX_MISFITS = 25


@dataclass(frozen=True, slots=True, eq=False)
class SearchNode:
    """A situation, the goals' progress, and the way there."""

    state: SymbolicState
    progress: int
    length: int = 0
    step: SymbolicStep | None = None
    parent: "SearchNode | None" = None

    def path(self) -> list[SymbolicStep]:
        found, node = [], self
        while node.step and node.parent:
            found.append(node.step)
            node = node.parent
        return found[::-1]


def take(
    space: StateSpace, monitors: Monitors, before: SearchNode, step: SymbolicStep
) -> SearchNode | None:
    state = space.step(before.state, step.edge, step.extra)
    if state is None:
        return None
    progress = monitors.advance(before.progress, step.edge, step.met)
    return SearchNode(state, progress, before.length + 1, step, before)


@dataclass(frozen=True, slots=True)
class SearchLimits:
    """`caution` is the cost, in steps, of a step after which wanted goals are out of reach."""

    work: int
    max_length: float = float("inf")
    caution: float = 0
    random: Random | None = None


@dataclass(slots=True, eq=False)
class _Option:
    """A move that is queued. Whether it can be taken is asked only when its turn comes."""

    node: SearchNode
    edge: GuardedEdge
    aimed: bool
    lenient: bool
    cost: float
    distance: int
    obstacle: Fitness | None = None
    tried: bool = False


class BestFirstSearch:
    """Iterating gives positions that meet a goal. Afterwards `exhausted` says if that was all."""

    def __init__(
        self,
        space: StateSpace,
        monitors: Monitors,
        origin: SearchNode,
        wanted: int,
        limits: SearchLimits,
    ) -> None:
        self.space = space
        self.monitors = monitors
        self.origin = origin
        self.wanted = wanted
        self.limits = limits
        self.exhausted = False
        self._waiting = monitors.waiting(wanted)
        self._steering = BranchDistanceHeuristic(space.solver)
        self._queues: list[list[Any]] = [[], [], []]
        self._order = count()
        self._seen: set[tuple[SymbolicState, int]] = set()
        self._steered = False

    def want(self, goals: int) -> None:
        """Go on for fewer goals. The work that the caller did meanwhile is then not counted."""
        self.wanted, self._waiting = goals, self.monitors.waiting(goals)

    def __iter__(self) -> Iterator[SearchNode]:
        budget = self.space.solver.budget
        limit, halfway = budget.used + self.limits.work, budget.used + self.limits.work // 3
        tries, spent = 0, [0] * len(self._queues)
        self._expand(self.origin, 0, None)
        while self._queues[0] and self.wanted:
            if budget.used >= limit or budget.stopped:
                return
            self._steered = tries >= SHORTEST_FIRST or budget.used > halfway
            turn = 0
            if self._steered:
                turn = min(
                    (at for at, queue in enumerate(self._queues) if queue), key=spent.__getitem__
                )
            if (option := heappop(self._queues[turn])[-1]).tried:
                continue
            option.tried, tries, began = True, tries + 1, budget.used
            budget.spend(1)
            node = self._try(option)
            spent[turn] += (budget.used - began) * self._steered
            if node is None:
                continue
            if node.progress & self.wanted:
                paused, wanted = budget.used, self.wanted
                yield node
                limit += budget.used - paused if self.wanted != wanted else 0
            if not node.progress & self.wanted:
                record = self._steering.record
                self._expand(node, option.cost, option.obstacle)
                if self._steering.record < record:
                    # While climbing gets nearer, it gets most of the work.
                    spent[2] = min(spent[2], min(spent[:2]) - CLIMBING_CREDIT)
        self.exhausted = True

    def _try(self, option: _Option) -> SearchNode | None:
        edge, before = option.edge, option.node
        strict = not (option.lenient or isinstance(edge.exclusive, bool))
        step = SymbolicStep(edge, edge.exclusive if strict else True)
        if option.aimed:
            step = self._aim(before, step)
        if not option.lenient:
            pinned = self.space.pinning(before.state, edge, step.extra)
            if strict or pinned is not step.extra:
                cost = option.cost + LENIENT_COST
                self._push(_Option(before, edge, option.aimed, True, cost, option.distance))
            step = step._replace(extra=pinned)
        if option.aimed and not step.met:
            return None
        return take(self.space, self.monitors, before, step)

    def _aim(self, before: SearchNode, step: SymbolicStep) -> SymbolicStep:
        """Add the conditions of as many wanted data goals as fit into one step.

        A long list of goals keeps its order, in which those that fit together are neighbours.
        """
        edge, misfits = step.edge, 0
        aims = [aim for aim in self.monitors.aims[edge] if aim[0] & self._waiting]
        if self.limits.random and len(aims) <= MAX_MISFITS:
            self.limits.random.shuffle(aims)
        for bit, condition in aims:
            extra: Term = conjoin((step.extra, condition))
            if self.space.step(before.state, edge, extra):
                step = SymbolicStep(edge, extra, step.met | bit)
            elif step.met and (misfits := misfits + 1) > MAX_MISFITS:
                break
        return step

    def _expand(self, node: SearchNode, cost: float, obstacle: Fitness | None) -> None:
        state, progress = node.state, node.progress & self._waiting
        if (state, progress) in self._seen:
            return
        self._seen.add((state, progress))
        options = list(self._options(node, progress, cost))
        self.space.solver.budget.spend(2 + len(self.space.system.leaving[state.location]) // 2)
        if not self._steered:
            for option in options:
                self._push(option)
            return
        self.space.solver.budget.spend(3 + len(state.values) // 3 + len(options))
        here = self.monitors.distance(state.location, progress) or 0
        nearer = (self._condition(option) for option in options if option.distance < here)
        obstacle = self._steering.obstacle(state, here, nearer, obstacle)
        novel = self._steering.is_novel(state, here, obstacle)
        for option in options:
            option.obstacle = obstacle
            entry = self._push(option)
            if novel:
                heappush(self._queues[1], entry)
            ahead = option.node.length + option.distance if obstacle.gap else option.distance
            heappush(self._queues[2], (obstacle.distance, obstacle.gap, not novel, ahead, *entry))

    def _condition(self, option: _Option) -> Term:
        aims = self.monitors.aims[option.edge] if option.aimed else ()
        extra = next((condition for bit, condition in aims if bit & self._waiting), True)
        return conjoin((option.edge.condition, extra))

    def _options(self, node: SearchNode, progress: int, cost: float) -> Iterator[_Option]:
        monitors, system, limits = self.monitors, self.space.system, self.limits
        location, waiting = node.state.location, self._waiting
        room = limits.max_length - node.length - 1
        alive = monitors.owners(progress & monitors.attainable[location], waiting)
        for edge in system.leaving[location]:
            if edge.target not in system.to_exit or system.to_exit[edge.target] > room:
                continue
            aimable = monitors.aimable.get(edge, 0) & waiting
            for met in (aimable, 0) if aimable else (0,):
                if edge.label is None and not met and edge.source == edge.target:
                    continue
                after = monitors.advance(progress, edge, met)
                distance = 0 if after & self.wanted else monitors.distance(edge.target, after)
                if distance is None or distance > room:
                    continue
                price = cost + 1 + ALWAYS_CONTESTED_COST * (edge.exclusive is False)
                if limits.caution:
                    kept = monitors.owners(after & monitors.attainable[edge.target], waiting)
                    price += limits.caution * (alive & ~(kept | after)).bit_count().bit_length()
                yield _Option(node, edge, bool(met), False, price, distance)

    def _push(self, option: _Option) -> tuple[Any, ...]:
        tie = self.limits.random.random() if self.limits.random else 0
        entry = option.cost + option.distance, option.distance, tie, next(self._order), option
        heappush(self._queues[0], entry)
        return entry
