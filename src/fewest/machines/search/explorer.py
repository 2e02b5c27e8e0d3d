"""Walks a system on behalf of a list of goals, and brings each walk to an exit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from fewest.machines.goals.data_goals import AnyGoal
from fewest.machines.search.additive_heuristic import Switches
from fewest.machines.search.best_first import Manner, Position, Search, take
from fewest.machines.search.monitors import Chances, ExitMonitor, Monitors
from fewest.machines.search.space import Situation, Space, Stride
from fewest.machines.symbolic.solver import Solver
from fewest.machines.symbolic.system import Move, System
from fewest.machines.symbolic.terms import Term


@dataclass(frozen=True, slots=True)
class Finding:
    """A whole run, or else whether it is `proved` that there is none."""

    end: Position | None
    proved: bool = False
    # Whether some run met a goal, though it could not be brought to an exit.
    stranded: bool = False
    # Whether no path meets it, whatever the guards.
    pathless: bool = False
    # A transition that it needs, and that is proved never to fire.
    dead: str | None = None


class Explorer:
    def __init__(self, system: System, solver: Solver, chances: Chances | None = None) -> None:
        self.system = system
        self.solver = solver
        self.chances = chances or {}
        watched: dict[Move, list[Term]] = {}
        for ways in self.chances.values():
            for move, condition in ways:
                watched.setdefault(move, []).append(condition)
        self.space = Space(system, solver, watched)
        self._endings: dict[Situation, tuple[int, Finding]] = {}

    def monitors(self, goals: Sequence[AnyGoal]) -> Monitors:
        self.solver.work.spend(len(self.system.moves) + len(goals))
        return Monitors(self.system, goals, self.chances)

    def begin(self, monitors: Monitors) -> Position:
        return Position(self.space.root, monitors.initial)

    def follow(
        self, monitors: Monitors, strides: Iterable[Stride], origin: Position | None = None
    ) -> Position | None:
        """The position after these strides, if they can be taken."""
        position: Position | None = origin or self.begin(monitors)
        for stride in strides:
            if position is None:
                break
            self.solver.work.spend(1)
            position = take(self.space, monitors, position, stride)
        return position

    def reach(
        self, monitors: Monitors, origin: Position, wanted: int, manner: Manner
    ) -> tuple[Position | None, Finding]:
        """The position at which a wanted goal is first met, and a whole run through it."""
        search = Search(self.space, monitors, origin, wanted, manner)
        proved, stranded, patience = True, False, manner.work
        for position in search:
            ending = self.finish(monitors, position, patience)
            if ending.end and ending.end.length <= manner.max_length:
                return position, ending
            stranded = True
            if not ending.proved:
                # Otherwise each of many positions could cost a whole search.
                proved, patience = False, patience // 2
        return None, Finding(None, proved and search.exhausted and self.space.exact, stranded)

    def finish(self, monitors: Monitors, position: Position, work: int) -> Finding:
        """Go on to an exit, the shortest way."""
        situation = position.situation
        if not self.system.exits or situation.place in self.system.exits:
            return Finding(position)
        spent, ending = self._endings.get(situation, (-1, Finding(None)))
        if not (ending.end or ending.proved or spent >= work):
            origin = Position(situation, self._to_exit.initial)
            search = Search(self.space, self._to_exit, origin, self._to_exit.all, Manner(work))
            ending = Finding(next(iter(search), None), search.exhausted)
            self._endings[situation] = work, ending
        if ending.end is None:
            return ending
        return Finding(self.follow(monitors, ending.end.strides(), position))

    @cached_property
    def switches(self) -> Switches:
        return Switches(self.system, self.solver.work)

    @cached_property
    def _to_exit(self) -> Monitors:
        self.solver.work.spend(len(self.system.moves))
        return ExitMonitor(self.system)
