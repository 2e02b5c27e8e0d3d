"""Best-first search from a symbolic state to the nearest step that meets a wanted goal.

It starts as A*, with distance in the graph as the estimate, and so finds a shortest path if one is
near. When guards stand in the way, it shares its work equally among three queues (alternation;
Röger and Helmert, 2010): A*; novelty search, over the states in which some variable has a new
value; and hill climbing on the branch distance of the guard that is in the way.

Every candidate stays in the A* queue, so when that is empty the whole space has been searched.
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

# A* runs alone for this many steps, or for one part in `A_STAR_PARTS` of the work if that is less.
A_STAR_STEPS = 150
A_STAR_PARTS = 3
# The work by which hill climbing may get ahead of the other queues, each time that it gets nearer.
CLIMBING_CREDIT = 600
# An edge is first tried with inputs that no other transition accepts, and with concrete values in
# a state with many unknowns. Trying it again without those restrictions costs this many steps.
RELAXED_COST = 12
# The extra cost of an edge whose every input another transition accepts too.
NONDETERMINISTIC_COST = 1
# Having met one data goal in a step, give up adding others after this many that do not fit.
MAX_MISFITS = 25
# The work of expanding a node, and of computing the heuristics for it.
EXPANSION_WORK = 2
EDGES_PER_WORK = 2
HEURISTIC_WORK = 3
VARIABLES_PER_WORK = 3

_A_STAR, _NOVELTY, _CLIMBING = range(3)


@dataclass(frozen=True, slots=True, eq=False)
class SearchNode:
    """A symbolic state, the goals' progress (see `Monitors`), and the path there."""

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
    """How far one search may go. `random` breaks ties.

    A step that puts n wanted goals out of reach costs about `dead_end_cost * log2(n)` steps more.
    """

    work: int
    max_length: float = float("inf")
    dead_end_cost: float = 0
    random: Random | None = None


@dataclass(slots=True, eq=False)
class _Candidate:
    """A queued edge. Whether it can be taken is asked only when its turn comes."""

    node: SearchNode
    edge: GuardedEdge
    for_data_goals: bool
    relaxed: bool
    cost: float
    distance: int
    fitness: Fitness | None = None
    tried: bool = False


class BestFirstSearch:
    """Iterating gives nodes that meet a goal. Afterwards `exhausted` says if that was all."""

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
        self._heuristic = BranchDistanceHeuristic(space.solver)
        self._queues: list[list[Any]] = [[], [], []]
        self._order = count()
        self._seen: set[tuple[SymbolicState, int]] = set()
        self._alternating = False

    def want(self, goals: int) -> None:
        """Narrow the wanted goals. The caller's work since the last node is then not counted."""
        self.wanted, self._waiting = goals, self.monitors.waiting(goals)

    def __iter__(self) -> Iterator[SearchNode]:
        budget = self.space.solver.budget
        limit, alone_until = (
            budget.used + self.limits.work,
            budget.used + self.limits.work // A_STAR_PARTS,
        )
        tries, spent = 0, [0] * len(self._queues)
        self._expand(self.origin, 0, None)
        while self._queues[_A_STAR] and self.wanted:
            if budget.used >= limit or budget.stopped:
                return
            self._alternating = tries >= A_STAR_STEPS or budget.used > alone_until
            turn = _A_STAR
            if self._alternating:
                turn = min(
                    (at for at, queue in enumerate(self._queues) if queue), key=spent.__getitem__
                )
            if (candidate := heappop(self._queues[turn])[-1]).tried:
                continue
            candidate.tried, tries, began = True, tries + 1, budget.used
            budget.spend(1)
            node = self._try(candidate)
            if self._alternating:
                spent[turn] += budget.used - began
            if node is None:
                continue
            if node.progress & self.wanted:
                paused, wanted = budget.used, self.wanted
                yield node
                limit += budget.used - paused if self.wanted != wanted else 0
            if not node.progress & self.wanted:
                best = self._heuristic.best
                self._expand(node, candidate.cost, candidate.fitness)
                if self._heuristic.best < best:
                    others = min(spent[_A_STAR], spent[_NOVELTY])
                    spent[_CLIMBING] = min(spent[_CLIMBING], others - CLIMBING_CREDIT)
        self.exhausted = True

    def _try(self, candidate: _Candidate) -> SearchNode | None:
        edge, before = candidate.edge, candidate.node
        strict = not (candidate.relaxed or isinstance(edge.exclusive, bool))
        step = SymbolicStep(edge, edge.exclusive if strict else True)
        if candidate.for_data_goals:
            step = self._with_data_goals(before, step)
        if not candidate.relaxed:
            extra = self.space.concretized(before.state, edge, step.extra)
            if strict or extra is not step.extra:
                cost = candidate.cost + RELAXED_COST
                self._push(
                    _Candidate(
                        before, edge, candidate.for_data_goals, True, cost, candidate.distance
                    )
                )
            step = step._replace(extra=extra)
        if candidate.for_data_goals and not step.met:
            return None
        return take(self.space, self.monitors, before, step)

    def _with_data_goals(self, before: SearchNode, step: SymbolicStep) -> SymbolicStep:
        """Add the conditions of as many wanted data goals as fit into one step.

        A long list of goals keeps its order, in which those that fit together are neighbours.
        """
        edge, misfits = step.edge, 0
        data_conditions = [
            each for each in self.monitors.data_conditions[edge] if each[0] & self._waiting
        ]
        if self.limits.random and len(data_conditions) <= MAX_MISFITS:
            self.limits.random.shuffle(data_conditions)
        for bit, condition in data_conditions:
            extra: Term = conjoin((step.extra, condition))
            if self.space.step(before.state, edge, extra):
                step = SymbolicStep(edge, extra, step.met | bit)
            elif step.met and (misfits := misfits + 1) > MAX_MISFITS:
                break
        return step

    def _expand(self, node: SearchNode, cost: float, fitness: Fitness | None) -> None:
        state, progress = node.state, node.progress & self._waiting
        if (state, progress) in self._seen:
            return
        self._seen.add((state, progress))
        candidates = list(self._candidates(node, progress, cost))
        budget, leaving = self.space.solver.budget, self.space.system.leaving[state.location]
        budget.spend(EXPANSION_WORK + len(leaving) // EDGES_PER_WORK)
        if not self._alternating:
            for candidate in candidates:
                self._push(candidate)
            return
        budget.spend(HEURISTIC_WORK + len(state.values) // VARIABLES_PER_WORK + len(candidates))
        here = self.monitors.distance(state.location, progress) or 0
        nearer = (
            self._condition(candidate) for candidate in candidates if candidate.distance < here
        )
        fitness = self._heuristic.fitness(state, here, nearer, fitness)
        novel = self._heuristic.is_novel(state, here, fitness)
        for candidate in candidates:
            candidate.fitness = fitness
            entry = self._push(candidate)
            if novel:
                heappush(self._queues[_NOVELTY], entry)
            ahead = candidate.distance + (node.length if fitness.branch_distance else 0)
            rank = fitness.approach_level, fitness.branch_distance, not novel, ahead
            heappush(self._queues[_CLIMBING], (*rank, *entry))

    def _condition(self, candidate: _Candidate) -> Term:
        data_conditions = (
            self.monitors.data_conditions[candidate.edge] if candidate.for_data_goals else ()
        )
        extra = next((condition for bit, condition in data_conditions if bit & self._waiting), True)
        return conjoin((candidate.edge.condition, extra))

    def _candidates(self, node: SearchNode, progress: int, cost: float) -> Iterator[_Candidate]:
        monitors, system, limits = self.monitors, self.space.system, self.limits
        location, waiting = node.state.location, self._waiting
        room = limits.max_length - node.length - 1
        alive = monitors.owners(progress & monitors.attainable[location], waiting)
        for edge in system.leaving[location]:
            if edge.target not in system.to_exit or system.to_exit[edge.target] > room:
                continue
            data_bits = monitors.data_bits.get(edge, 0) & waiting
            for met in (data_bits, 0) if data_bits else (0,):
                if edge.label is None and not met and edge.source == edge.target:
                    continue
                after = monitors.advance(progress, edge, met)
                distance = 0 if after & self.wanted else monitors.distance(edge.target, after)
                if distance is None or distance > room:
                    continue
                price = cost + 1 + (NONDETERMINISTIC_COST if edge.exclusive is False else 0)
                if limits.dead_end_cost:
                    kept = monitors.owners(after & monitors.attainable[edge.target], waiting)
                    price += (
                        limits.dead_end_cost * (alive & ~(kept | after)).bit_count().bit_length()
                    )
                yield _Candidate(node, edge, bool(met), False, price, distance)

    def _push(self, candidate: _Candidate) -> tuple[Any, ...]:
        tie = self.limits.random.random() if self.limits.random else 0
        entry = (
            candidate.cost + candidate.distance,
            candidate.distance,
            tie,
            next(self._order),
            candidate,
        )
        heappush(self._queues[_A_STAR], entry)
        return entry
