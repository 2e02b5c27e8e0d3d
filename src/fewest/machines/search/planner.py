"""Plans few, short runs that together meet every goal that can be met.

A run is built greedily: go to the nearest open goal, and on to the next while it fits. Goals that
this misses go to the prover. Then parts of the plan are torn down and rebuilt at random, keeping
whatever is no worse, and a set cover picks from everything that was built.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from random import Random

from fewest.cover.exact import minimum_cover
from fewest.cover.holders import holders_of
from fewest.machines.data_goals import AnyGoal
from fewest.machines.goals import Goal, Subject
from fewest.machines.search.best_first import Manner, Position
from fewest.machines.search.explorer import Explorer, Finding
from fewest.machines.search.prover import ROUNDS, Prover
from fewest.machines.search.space import Stride
from fewest.progress import report_progress

# Work for one leg of a run, and more for each step that the run may have.
QUICK_WORK = 4_000
QUICK_WORK_PER_STEP = 60
CAUTIONS = (1, 3, 3, 8)
# A run this long has room for `max_steps` more, for other goals that lie as deep.
LONG_RUN = 60
# At effort 1: work for the prover, in all and for each goal, and for shortening the plan.
PROOF_WORK = 1_500_000
PROOF_WORK_PER_GOAL = 1_000
IMPROVEMENT_WORK = 30_000
# Shortening stops after this many rebuilds in a row, per goal, that gained nothing.
PATIENCE_PER_GOAL = 8
MAX_POOL = 400


@dataclass(frozen=True, slots=True)
class Options:
    max_steps: int = 30
    effort: float = 1
    seed: int = 0


@dataclass(frozen=True, slots=True, eq=False)
class Run:
    strides: Sequence[Stride]
    met: int
    # The length that it was allowed.
    limit: int


class Planner:
    def __init__(self, explorer: Explorer, goals: Sequence[AnyGoal], options: Options) -> None:
        self.explorer = explorer
        self.options = options
        self.work = explorer.solver.work
        self.monitors = monitors = explorer.monitors(goals)
        self.prover = Prover(explorer, options.effort)
        self.random = Random(options.seed)
        self.runs: list[Run] = []
        self.impossible: dict[AnyGoal, Finding] = {}
        self.open = monitors.all
        self._building = 0
        self._dead: dict[str, bool] = {}
        self._fired: set[str | None] = set()

    def cover(self) -> None:
        """Find a run for each goal, or a proof for `impossible`, as far as the budget goes."""
        began = self.work.used
        self._drop_hopeless()
        while self.open and (run := self._build(self.open, self.options.max_steps)):
            self._keep(run)
        self._building = self.work.used - began
        self._settle_the_rest()

    def shortest(self, share_of_time: float) -> list[Run]:
        """The plan, made as small as the effort, or this share of the time left, allows."""
        self.runs = self._fewest(self.runs)
        self._improve(share_of_time)
        for index, run in enumerate(self.runs):
            self.runs[index] = self._shortened(run, self.runs)
        return self.runs

    def _drop_hopeless(self) -> None:
        monitors = self.monitors
        attainable = monitors.initial & monitors.attainable[self.explorer.system.start]
        hopeless = self.open & ~monitors.owners(attainable, monitors.waiting(self.open))
        for index in monitors.indices(self.open):
            if monitors.bit(index) & hopeless:
                self._rule_out(
                    index, Finding(None, not self.explorer.system.partial, pathless=True)
                )
            elif self.prover.is_never_allowed(monitors.goals[index]):
                self._rule_out(index, Finding(None, proved=True))

    def _rule_out(self, index: int, finding: Finding) -> None:
        self.open &= ~self.monitors.bit(index)
        if finding.proved:
            self.impossible[self.monitors.goals[index]] = finding

    def _keep(self, run: Run) -> None:
        self.runs.append(run)
        self.open &= ~run.met
        self._fired.update(stride.move.letter for stride in run.strides)
        report_progress("Searching for tests", 1 - self.open.bit_count() / len(self.monitors.goals))

    def _build(self, wanted: int, limit: int, prefix: Sequence[Stride] = ()) -> Run | None:
        """A run of at most `limit` steps that meets as many wanted goals as a greedy walk can."""
        explorer, monitors = self.explorer, self.monitors
        position = explorer.follow(monitors, prefix)
        end = explorer.finish(monitors, position, QUICK_WORK).end if position and prefix else None
        if end and (end.length > limit or not end.progress & wanted):
            end = None
        manner = Manner(
            QUICK_WORK + QUICK_WORK_PER_STEP * limit,
            limit,
            self.random.choice(CAUTIONS),
            self.random,
        )
        while position and wanted & ~position.progress:
            position, finding = explorer.reach(
                monitors, position, wanted & ~position.progress, manner
            )
            end = finding.end or end
        return self._run(end, limit) if end else None

    def _run(self, end: Position, limit: int) -> Run:
        return Run(end.strides(), end.progress & self.monitors.all, limit)

    def _settle_the_rest(self) -> None:
        monitors, work = self.monitors, self.work
        allowance = PROOF_WORK + PROOF_WORK_PER_GOAL * self.open.bit_count()
        deadline = work.used + allowance * max(self.options.effort, 1)

        def depth(index: int) -> int:
            bits = monitors.waiting(monitors.bit(index)) & monitors.initial
            return monitors.distance(self.explorer.system.start, bits) or 0

        for round_number in range(len(ROUNDS)):
            # The deepest first, since the way there passes others.
            pending = sorted(monitors.indices(self.open), key=depth, reverse=True)
            for done, index in enumerate(pending):
                if work.stopped or (work.used > deadline and work.seconds_left is None):
                    return
                if self.open & monitors.bit(index):
                    report_progress("Settling the harder goals", done / len(pending))
                    self._settle(index, round_number)

    def _settle(self, index: int, round_number: int) -> None:
        monitors, goal = self.monitors, self.monitors.goals[index]
        if round_number == 0 and (dead := self._dead_transition(goal)):
            self._rule_out(index, Finding(None, proved=True, dead=dead))
            return
        finding = self.prover.attempt(goal, round_number)
        if finding.proved:
            self._rule_out(index, finding)
        if finding.end is None:
            return
        # The prover's monitors had only this goal, so its data goal has another bit here.
        own = monitors.bit(index) >> 1
        strides = [s._replace(met=own) if s.met else s for s in finding.end.strides()]
        end = self.explorer.follow(monitors, strides)
        if end is None:
            return
        spare = self.options.max_steps if end.length > LONG_RUN else 0
        limit = max(self.options.max_steps, end.length + spare)
        prefix = end
        while prefix.parent and prefix.parent.progress & monitors.bit(index):
            prefix = prefix.parent
        runs = [self._run(end, limit), self._build(self.open, limit, prefix.strides())]
        runs.append(self._build(self.open, limit))
        holders = [run for run in runs if run and run.met & monitors.bit(index)]
        self._keep(max(holders, key=lambda run: (run.met & self.open).bit_count()))

    def _dead_transition(self, goal: AnyGoal) -> str | None:
        """One proof that a transition never fires settles every goal that needs it."""
        if isinstance(goal, Goal):
            steps = [min(each) for each in goal.milestones if len(each) == 1]
            steps = steps if len(goal.milestones) > 1 else []
        else:
            steps = [goal.transition.id] if goal.answer == "fire" else []
        for step in steps:
            if step not in self._fired and step not in self._dead:
                alone = Goal(Subject("transition", transition=step), (frozenset((step,)),))
                self._dead[step] = self.prover.attempt(alone, 0).proved
        return next((step for step in steps if self._dead.get(step)), None)

    def _improve(self, share_of_time: float) -> None:
        work, effort = self.work, self.options.effort
        timed = work.seconds_left is not None
        reserve = (work.seconds_left or 0) * (1 - share_of_time)
        allowance = effort * (IMPROVEMENT_WORK + 2 * self._building)
        began, stale = work.used, 0
        patience = PATIENCE_PER_GOAL * len(self.monitors.goals) * (100 if timed else effort)
        pool = {run.met: run for run in self.runs}
        while self.runs and stale < patience and not work.stopped:
            if (work.seconds_left or 0) <= reserve if timed else work.used - began >= allowance:
                break
            report_progress(
                "Shortening the tests", None if timed else (work.used - began) / allowance
            )
            stale += 1
            work.spend(10)
            if (rebuilt := self._rebuilt()) is None:
                continue
            for run in rebuilt if len(pool) < MAX_POOL else ():
                pool[run.met] = min(pool.get(run.met, run), run, key=lambda run: len(run.strides))
            if _size(rebuilt) < _size(self.runs):
                stale = 0
            if _size(rebuilt) <= _size(self.runs):
                self.runs = rebuilt
        if len(self.runs) > 1 and effort and not work.stopped:
            self.runs = min(self.runs, self._fewest([*self.runs, *pool.values()]), key=_size)

    def _rebuilt(self) -> list[Run] | None:
        """The plan with up to three of its runs made anew, one perhaps from part of the way."""
        random = self.random
        dropped = random.sample(self.runs, random.randint(1, min(3, len(self.runs))))
        runs = [run for run in self.runs if run not in dropped]
        wanted = _union(dropped) & ~_union(runs)
        limits = sorted(run.limit for run in dropped)
        strides = dropped[0].strides
        prefix = strides[: random.randrange(len(strides))] if random.random() < 0.6 else ()
        while wanted:
            run = self._build(wanted, limits.pop(), prefix) if limits else None
            if run is None:
                return None
            runs.append(self._shortened(run, runs) if random.random() < 0.3 else run)
            wanted, prefix = wanted & ~run.met, ()
        return _without_spare(runs)

    def _shortened(self, run: Run, plan: Iterable[Run]) -> Run:
        """The run without the loops and the tail that no goal needs, given the rest of the plan."""
        explorer, monitors = self.explorer, self.monitors
        needed = run.met & ~_union(other for other in plan if other is not run)
        strides, here = list(run.strides), explorer.begin(monitors)
        while here.length < len(strides) and not self.work.stopped:
            for later in self._loop_ends(strides, here):
                end = explorer.follow(monitors, strides[later:], here)
                if end and end.length and end.progress & needed == needed:
                    del strides[here.length : later]
                    run = replace(run, strides=tuple(strides), met=end.progress & monitors.all)
                    break
            else:
                following = explorer.follow(monitors, [strides[here.length]], here)
                if following is None:
                    break
                here = following
        return run

    def _loop_ends(self, strides: Sequence[Stride], here: Position) -> list[int]:
        """Where a cut that starts here could end. A long run is only cut near its end."""
        place, exits = here.situation.place, self.explorer.system.exits
        if len(strides) - here.length > LONG_RUN:
            return []
        ends = [i + 1 for i in range(here.length, len(strides)) if strides[i].move.target == place]
        return [len(strides)] * (not exits or place in exits) + ends[:3]

    def _fewest(self, runs: Sequence[Run]) -> list[Run]:
        if len(runs) < 2:
            return list(runs)
        holders = holders_of(self.monitors.indices(run.met) for run in runs)
        cover = minimum_cover(holders, [len(run.strides) for run in runs], effort=0.1)
        return [runs[index] for index in cover.chosen]


def _union(runs: Iterable[Run]) -> int:
    return reduce(or_, (run.met for run in runs), 0)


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
