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

from fewest.machines.search.branch_distance import Obstacle, Steering
from fewest.machines.search.monitors import Monitors
from fewest.machines.search.space import Situation, Space, Stride
from fewest.machines.symbolic.system import Move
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
class Position:
    """A situation, the goals' progress, and the way there."""

    situation: Situation
    progress: int
    length: int = 0
    stride: Stride | None = None
    parent: "Position | None" = None

    def strides(self) -> list[Stride]:
        found, position = [], self
        while position.stride and position.parent:
            found.append(position.stride)
            position = position.parent
        return found[::-1]


def take(space: Space, monitors: Monitors, before: Position, stride: Stride) -> Position | None:
    situation = space.step(before.situation, stride.move, stride.extra)
    if situation is None:
        return None
    progress = monitors.advance(before.progress, stride.move, stride.met)
    return Position(situation, progress, before.length + 1, stride, before)


@dataclass(frozen=True, slots=True)
class Manner:
    """`caution` is the cost, in steps, of a step after which wanted goals are out of reach."""

    work: int
    max_length: float = float("inf")
    caution: float = 0
    random: Random | None = None


@dataclass(slots=True, eq=False)
class _Option:
    """A move that is queued. Whether it can be taken is asked only when its turn comes."""

    position: Position
    move: Move
    aimed: bool
    lenient: bool
    cost: float
    distance: int
    obstacle: Obstacle | None = None
    tried: bool = False


class Search:
    """Iterating gives positions that meet a goal. Afterwards `exhausted` says if that was all."""

    def __init__(
        self, space: Space, monitors: Monitors, origin: Position, wanted: int, manner: Manner
    ) -> None:
        self.space = space
        self.monitors = monitors
        self.origin = origin
        self.wanted = wanted
        self.manner = manner
        self.exhausted = False
        self._waiting = monitors.waiting(wanted)
        self._steering = Steering(space.solver)
        self._queues: list[list[Any]] = [[], [], []]
        self._order = count()
        self._seen: set[tuple[Situation, int]] = set()
        self._steered = False

    def want(self, goals: int) -> None:
        """Go on for fewer goals. The work that the caller did meanwhile is then not counted."""
        self.wanted, self._waiting = goals, self.monitors.waiting(goals)

    def __iter__(self) -> Iterator[Position]:
        work = self.space.solver.work
        limit, halfway = work.used + self.manner.work, work.used + self.manner.work // 3
        tries, spent = 0, [0] * len(self._queues)
        self._expand(self.origin, 0, None)
        while self._queues[0] and self.wanted:
            if work.used >= limit or work.stopped:
                return
            self._steered = tries >= SHORTEST_FIRST or work.used > halfway
            turn = 0
            if self._steered:
                turn = min(
                    (at for at, queue in enumerate(self._queues) if queue), key=spent.__getitem__
                )
            if (option := heappop(self._queues[turn])[-1]).tried:
                continue
            option.tried, tries, began = True, tries + 1, work.used
            work.spend(1)
            position = self._try(option)
            spent[turn] += (work.used - began) * self._steered
            if position is None:
                continue
            if position.progress & self.wanted:
                paused, wanted = work.used, self.wanted
                yield position
                limit += work.used - paused if self.wanted != wanted else 0
            if not position.progress & self.wanted:
                record = self._steering.record
                self._expand(position, option.cost, option.obstacle)
                if self._steering.record < record:
                    # While climbing gets nearer, it gets most of the work.
                    spent[2] = min(spent[2], min(spent[:2]) - CLIMBING_CREDIT)
        self.exhausted = True

    def _try(self, option: _Option) -> Position | None:
        move, before = option.move, option.position
        strict = not (option.lenient or isinstance(move.alone, bool))
        stride = Stride(move, move.alone if strict else True)
        if option.aimed:
            stride = self._aim(before, stride)
        if not option.lenient:
            pinned = self.space.pinning(before.situation, move, stride.extra)
            if strict or pinned is not stride.extra:
                cost = option.cost + LENIENT_COST
                self._push(_Option(before, move, option.aimed, True, cost, option.distance))
            stride = stride._replace(extra=pinned)
        if option.aimed and not stride.met:
            return None
        return take(self.space, self.monitors, before, stride)

    def _aim(self, before: Position, stride: Stride) -> Stride:
        """Add the conditions of as many wanted data goals as fit into one step.

        A long list of goals keeps its order, in which those that fit together are neighbours.
        """
        move, misfits = stride.move, 0
        aims = [aim for aim in self.monitors.aims[move] if aim[0] & self._waiting]
        if self.manner.random and len(aims) <= MAX_MISFITS:
            self.manner.random.shuffle(aims)
        for bit, condition in aims:
            extra: Term = conjoin((stride.extra, condition))
            if self.space.step(before.situation, move, extra):
                stride = Stride(move, extra, stride.met | bit)
            elif stride.met and (misfits := misfits + 1) > MAX_MISFITS:
                break
        return stride

    def _expand(self, position: Position, cost: float, obstacle: Obstacle | None) -> None:
        situation, progress = position.situation, position.progress & self._waiting
        if (situation, progress) in self._seen:
            return
        self._seen.add((situation, progress))
        options = list(self._options(position, progress, cost))
        self.space.solver.work.spend(2 + len(self.space.system.leaving[situation.place]) // 2)
        if not self._steered:
            for option in options:
                self._push(option)
            return
        self.space.solver.work.spend(3 + len(situation.values) // 3 + len(options))
        here = self.monitors.distance(situation.place, progress) or 0
        nearer = (self._condition(option) for option in options if option.distance < here)
        obstacle = self._steering.obstacle(situation, here, nearer, obstacle)
        novel = self._steering.is_novel(situation, here, obstacle)
        for option in options:
            option.obstacle = obstacle
            entry = self._push(option)
            if novel:
                heappush(self._queues[1], entry)
            ahead = option.position.length + option.distance if obstacle.gap else option.distance
            heappush(self._queues[2], (obstacle.distance, obstacle.gap, not novel, ahead, *entry))

    def _condition(self, option: _Option) -> Term:
        aims = self.monitors.aims[option.move] if option.aimed else ()
        extra = next((condition for bit, condition in aims if bit & self._waiting), True)
        return conjoin((option.move.condition, extra))

    def _options(self, position: Position, progress: int, cost: float) -> Iterator[_Option]:
        monitors, system, manner = self.monitors, self.space.system, self.manner
        place, waiting = position.situation.place, self._waiting
        room = manner.max_length - position.length - 1
        alive = monitors.owners(progress & monitors.attainable[place], waiting)
        for move in system.leaving[place]:
            if move.target not in system.to_exit or system.to_exit[move.target] > room:
                continue
            aimable = monitors.aimable.get(move, 0) & waiting
            for met in (aimable, 0) if aimable else (0,):
                if move.letter is None and not met and move.source == move.target:
                    continue
                after = monitors.advance(progress, move, met)
                distance = 0 if after & self.wanted else monitors.distance(move.target, after)
                if distance is None or distance > room:
                    continue
                price = cost + 1 + ALWAYS_CONTESTED_COST * (move.alone is False)
                if manner.caution:
                    kept = monitors.owners(after & monitors.attainable[move.target], waiting)
                    price += manner.caution * (alive & ~(kept | after)).bit_count().bit_length()
                yield _Option(position, move, bool(met), False, price, distance)

    def _push(self, option: _Option) -> tuple[Any, ...]:
        tie = self.manner.random.random() if self.manner.random else 0
        entry = option.cost + option.distance, option.distance, tie, next(self._order), option
        heappush(self._queues[0], entry)
        return entry
