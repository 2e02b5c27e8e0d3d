"""Builds runs greedily, and makes a plan of runs smaller: fewer runs first, then fewer steps.

A run is built by the nearest-neighbour rule: go to the nearest open goal, and on to the next while
the run still fits its length limit.

A plan is shrunk by large neighbourhood search (ruin and recreate): a few runs are dropped and built
anew at random, and a plan that is no worse is kept. At the end a set cover picks from all the runs
that were built. The result meets every goal that the first plan met.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from random import Random

from fewest.core.progress import report_progress
from fewest.engines.set_cover.exact import minimum_cover
from fewest.engines.set_cover.holders import holders_of
from fewest.machines.search.best_first import SearchLimits, SearchNode
from fewest.machines.search.monitors import Monitors
from fewest.machines.search.path_finder import PathFinder
from fewest.machines.symbolic.system import SymbolicStep

# Work for the search from one goal to the next, and more for each step that the run may have.
QUICK_WORK = 4_000
QUICK_WORK_PER_STEP = 60
MAX_QUICK_WORK = 40_000
# Each run draws its `SearchLimits.dead_end_cost` from these, so that rebuilt runs differ.
DEAD_END_COSTS = (1, 3, 3, 8)
# Loops are cut only this near the end of a run, since each try walks the rest of it.
CUT_WITHIN = 60
# Of the loops that start at one step, the shortest few are tried.
MAX_LOOPS_TRIED = 3

# The most runs that the final set cover chooses from, and its effort.
MAX_POOL = 400
SET_COVER_EFFORT = 0.1
# The most runs that one rebuild drops, and the work that it costs besides its searches.
MAX_DROPPED = 3
REBUILD_WORK = 10
# How often a rebuilt run starts as an old one did, and how often it has its loops cut.
PREFIX_CHANCE = 0.6
CUT_CHANCE = 0.3


@dataclass(frozen=True, slots=True, eq=False)
class Run:
    path: Sequence[SymbolicStep]
    # The goals that it meets, as a mask of `Monitors`.
    met: int
    # The length that it was allowed.
    limit: int


def met_by(runs: Iterable[Run]) -> int:
    return reduce(or_, (run.met for run in runs), 0)


class RunBuilder:
    def __init__(self, finder: PathFinder, monitors: Monitors, random: Random) -> None:
        self.finder = finder
        self.monitors = monitors
        self.random = random

    def run(self, end: SearchNode, limit: int) -> Run:
        return Run(end.path(), end.progress & self.monitors.all, limit)

    def finished(self, path: Sequence[SymbolicStep]) -> SearchNode | None:
        """The last node of a whole run that begins with this path."""
        node = self.finder.follow(self.monitors, path)
        return node and self.finder.finish(self.monitors, node, QUICK_WORK).end

    def build(self, wanted: int, limit: int, prefix: Sequence[SymbolicStep] = ()) -> Run | None:
        """A run of at most `limit` steps that meets as many wanted goals as a greedy walk can."""
        finder, monitors = self.finder, self.monitors
        work = min(QUICK_WORK + QUICK_WORK_PER_STEP * limit, MAX_QUICK_WORK)
        node = finder.follow(monitors, prefix)
        end = finder.finish(monitors, node, work).end if node and prefix else None
        if end and (end.length > limit or not end.progress & wanted):
            end = None
        limits = SearchLimits(work, limit, self.random.choice(DEAD_END_COSTS), self.random)
        while node and (left := wanted & ~node.progress):
            node, result = finder.reach(monitors, node, left, limits)
            end = result.end or end
        return self.run(end, limit) if end else None

    def shortened(self, run: Run, plan: Iterable[Run]) -> Run:
        """The run without the loops and the tail that no goal needs, given the rest of the plan."""
        finder, monitors = self.finder, self.monitors
        needed = run.met & ~met_by(other for other in plan if other is not run)
        path = list(run.path)
        here = finder.follow(monitors, path[:-CUT_WITHIN])
        while here and here.length < len(path) and not finder.solver.budget.stopped:
            for later in self._loop_ends(path, here):
                end = finder.follow(monitors, path[later:], here)
                if end and end.length and end.progress & needed == needed:
                    del path[here.length : later]
                    run = replace(run, path=tuple(path), met=end.progress & monitors.all)
                    break
            else:
                here = finder.follow(monitors, [path[here.length]], here)
        return run

    def _loop_ends(self, path: Sequence[SymbolicStep], here: SearchNode) -> list[int]:
        """Where a cut that starts here could end."""
        location, exits = here.state.location, self.finder.system.exits
        ends = [i + 1 for i in range(here.length, len(path)) if path[i].edge.target == location]
        to_the_end = [len(path)] if not exits or location in exits else []
        return to_the_end + ends[:MAX_LOOPS_TRIED]


def shrink(
    builder: RunBuilder, runs: Sequence[Run], work: float, patience: float, share_of_time: float
) -> list[Run]:
    """Stop after this much work or time, or `patience` rebuilds in a row that gain nothing."""
    budget = builder.finder.solver.budget
    stage = budget.part(share_of_time)
    plan = _fewest(builder, runs)
    pool = {run.met: run for run in plan}
    began, stale = budget.used, 0
    while plan and stale < patience and budget.used - began < work and not stage.stopped:
        report_progress("Shortening the tests", (budget.used - began) / work or None)
        stale += 1
        budget.spend(REBUILD_WORK + len(plan))
        if (rebuilt := _rebuilt(builder, plan)) is None:
            continue
        for run in rebuilt if len(pool) < MAX_POOL else ():
            pool[run.met] = min(pool.get(run.met, run), run, key=lambda run: len(run.path))
        if _size(rebuilt) < _size(plan):
            stale = 0
        if _size(rebuilt) <= _size(plan):
            plan = rebuilt
    if len(pool) > len(plan) > 1 and not budget.stopped:
        plan = min(plan, _fewest(builder, [*plan, *pool.values()]), key=_size)
    for index, run in enumerate(plan):
        plan[index] = builder.shortened(run, plan)
    return plan


def _rebuilt(builder: RunBuilder, plan: Sequence[Run]) -> list[Run] | None:
    """The plan with a few of its runs made anew."""
    random = builder.random
    dropped = random.sample(plan, random.randint(1, min(MAX_DROPPED, len(plan))))
    runs = [run for run in plan if run not in dropped]
    wanted = met_by(dropped) & ~met_by(runs)
    limits = sorted(run.limit for run in dropped)
    path = dropped[0].path
    prefix = path[: random.randrange(len(path))] if random.random() < PREFIX_CHANCE else ()
    while wanted:
        run = builder.build(wanted, limits.pop(), prefix) if limits else None
        if run is None:
            return None
        runs.append(builder.shortened(run, runs) if random.random() < CUT_CHANCE else run)
        wanted, prefix = wanted & ~run.met, ()
    return _without_spare(runs)


def _fewest(builder: RunBuilder, runs: Sequence[Run]) -> list[Run]:
    if len(runs) < 2:
        return list(runs)
    holders = holders_of(builder.monitors.indices(run.met) for run in runs)
    cover = minimum_cover(holders, [len(run.path) for run in runs], effort=SET_COVER_EFFORT)
    return [runs[index] for index in cover.chosen]


def _size(runs: Sequence[Run]) -> tuple[int, int]:
    return len(runs), sum(len(run.path) for run in runs)


def _without_spare(runs: Sequence[Run]) -> list[Run]:
    """Drop, from the first on, each run whose goals the kept and the later ones all meet."""
    later = [0]
    for run in reversed(runs):
        later.append(later[-1] | run.met)
    kept: list[Run] = []
    covered = 0
    for run, rest in zip(runs, reversed(later[:-1]), strict=True):
        if run.met & ~(covered | rest):
            kept.append(run)
            covered |= run.met
    return kept
