"""Makes a plan smaller: fewer runs first, then fewer steps.

Parts of the plan are torn down and rebuilt at random, and whatever is no worse is kept. At the
end a set cover picks from everything that was built. No step loses a goal that the plan met.
"""

from collections.abc import Sequence

from fewest.core.progress import report_progress
from fewest.engines.set_cover.exact import minimum_cover
from fewest.engines.set_cover.holders import holders_of
from fewest.machines.search.runs import Builder, Run, met_by

MAX_POOL = 400
REBUILD_WORK = 10
# How often a rebuilt run starts as an old one did, and how often it has its loops cut.
PREFIX_CHANCE = 0.6
CUT_CHANCE = 0.3


def shrink(
    builder: Builder, runs: Sequence[Run], allowance: float, patience: float, reserve: float
) -> list[Run]:
    """Stop after `allowance` work or `patience` vain rebuilds, or with `reserve` seconds left."""
    work = builder.explorer.solver.work
    plan = _fewest(builder, runs)
    pool = {run.met: run for run in plan}
    began, stale = work.used, 0
    while plan and stale < patience and work.used - began < allowance and not work.stopped:
        if (left := work.seconds_left) is not None and left <= reserve:
            break
        report_progress("Shortening the tests", (work.used - began) / allowance or None)
        stale += 1
        work.spend(REBUILD_WORK + len(plan))
        if (rebuilt := _rebuilt(builder, plan)) is None:
            continue
        for run in rebuilt if len(pool) < MAX_POOL else ():
            pool[run.met] = min(pool.get(run.met, run), run, key=lambda run: len(run.strides))
        if _size(rebuilt) < _size(plan):
            stale = 0
        if _size(rebuilt) <= _size(plan):
            plan = rebuilt
    if len(pool) > len(plan) > 1 and not work.stopped:
        plan = min(plan, _fewest(builder, [*plan, *pool.values()]), key=_size)
    for index, run in enumerate(plan):
        plan[index] = builder.shortened(run, plan)
    return plan


def _rebuilt(builder: Builder, plan: Sequence[Run]) -> list[Run] | None:
    """The plan with up to three of its runs made anew."""
    random = builder.random
    dropped = random.sample(plan, random.randint(1, min(3, len(plan))))
    runs = [run for run in plan if run not in dropped]
    wanted = met_by(dropped) & ~met_by(runs)
    limits = sorted(run.limit for run in dropped)
    strides = dropped[0].strides
    prefix = strides[: random.randrange(len(strides))] if random.random() < PREFIX_CHANCE else ()
    while wanted:
        run = builder.build(wanted, limits.pop(), prefix) if limits else None
        if run is None:
            return None
        runs.append(builder.shortened(run, runs) if random.random() < CUT_CHANCE else run)
        wanted, prefix = wanted & ~run.met, ()
    return _without_spare(runs)


def _fewest(builder: Builder, runs: Sequence[Run]) -> list[Run]:
    if len(runs) < 2:
        return list(runs)
    holders = holders_of(builder.monitors.indices(run.met) for run in runs)
    cover = minimum_cover(holders, [len(run.strides) for run in runs], effort=0.1)
    return [runs[index] for index in cover.chosen]


def _size(runs: Sequence[Run]) -> tuple[int, int]:
    return len(runs), sum(len(run.strides) for run in runs)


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
