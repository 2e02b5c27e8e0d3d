"""Builds one run greedily: go to the nearest open goal, and on to the next while it fits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from random import Random

from fewest.machines.search.best_first import Manner, Position
from fewest.machines.search.explorer import Explorer
from fewest.machines.search.monitors import Monitors
from fewest.machines.search.space import Stride

# Work for one leg of a run, and more for each step that the run may have.
QUICK_WORK = 4_000
QUICK_WORK_PER_STEP = 60
MAX_QUICK_WORK = 40_000
CAUTIONS = (1, 3, 3, 8)
# Loops are cut only this near the end of a run, since each try walks the rest of it.
CUT_WITHIN = 60


@dataclass(frozen=True, slots=True, eq=False)
class Run:
    strides: Sequence[Stride]
    met: int
    # The length that it was allowed.
    limit: int


def met_by(runs: Iterable[Run]) -> int:
    return reduce(or_, (run.met for run in runs), 0)


class Builder:
    def __init__(self, explorer: Explorer, monitors: Monitors, random: Random) -> None:
        self.explorer = explorer
        self.monitors = monitors
        self.random = random

    def run(self, end: Position, limit: int) -> Run:
        return Run(end.strides(), end.progress & self.monitors.all, limit)

    def finished(self, strides: Sequence[Stride]) -> Position | None:
        """The end of a run that begins so."""
        position = self.explorer.follow(self.monitors, strides)
        return position and self.explorer.finish(self.monitors, position, QUICK_WORK).end

    def build(self, wanted: int, limit: int, prefix: Sequence[Stride] = ()) -> Run | None:
        """A run of at most `limit` steps that meets as many wanted goals as a greedy walk can."""
        explorer, monitors = self.explorer, self.monitors
        work = min(QUICK_WORK + QUICK_WORK_PER_STEP * limit, MAX_QUICK_WORK)
        position = explorer.follow(monitors, prefix)
        end = explorer.finish(monitors, position, work).end if position and prefix else None
        if end and (end.length > limit or not end.progress & wanted):
            end = None
        manner = Manner(work, limit, self.random.choice(CAUTIONS), self.random)
        while position and (left := wanted & ~position.progress):
            position, finding = explorer.reach(monitors, position, left, manner)
            end = finding.end or end
        return self.run(end, limit) if end else None

    def shortened(self, run: Run, plan: Iterable[Run]) -> Run:
        """The run without the loops and the tail that no goal needs, given the rest of the plan."""
        explorer, monitors = self.explorer, self.monitors
        needed = run.met & ~met_by(other for other in plan if other is not run)
        strides = list(run.strides)
        here = explorer.follow(monitors, strides[:-CUT_WITHIN])
        while here and here.length < len(strides) and not explorer.solver.work.stopped:
            for later in self._loop_ends(strides, here):
                end = explorer.follow(monitors, strides[later:], here)
                if end and end.length and end.progress & needed == needed:
                    del strides[here.length : later]
                    run = replace(run, strides=tuple(strides), met=end.progress & monitors.all)
                    break
            else:
                here = explorer.follow(monitors, [strides[here.length]], here)
        return run

    def _loop_ends(self, strides: Sequence[Stride], here: Position) -> list[int]:
        """Where a cut that starts here could end."""
        place, exits = here.situation.place, self.explorer.system.exits
        ends = [i + 1 for i in range(here.length, len(strides)) if strides[i].move.target == place]
        return [len(strides)] * (not exits or place in exits) + ends[:3]
