"""What every search in a race starts from.

Runs the workers side by side and picks the winner.

Under a budget of work there are always two, and a proof wins by the work that it took rather than
by when it came. So the number of cores changes nothing but the time.

One of the searches that race to shrink a suite, each by its own plan.

A worker shares nothing with the others, so all that it does follows from its seed and its work.

Runs a search in slices, so that it can be watched and stopped.
"""

from __future__ import annotations

import os
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from random import Random

import numpy as np

from fewest.core.budget import UndecidedError
from fewest.core.progress import listening, report_progress
from fewest.core.wording import counted
from fewest.engines.covering_arrays.algebra.starts import AlgebraicStarts
from fewest.engines.covering_arrays.bounds import (
    densest_projection,
    fewer_rows,
    is_small,
    larger_exclusive_set,
)
from fewest.engines.covering_arrays.construction import Construction, construct
from fewest.engines.covering_arrays.native import Ints
from fewest.engines.covering_arrays.search.tabu import TabuSearch, run, work_done
from fewest.engines.covering_arrays.search.tuple_weights import TupleWeights
from fewest.engines.covering_arrays.space import TupleSpace
from fewest.engines.covering_arrays.stopping import StoppingRule
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE


@dataclass(frozen=True)
class Task:
    space: TupleSpace
    given: Ints
    seeds: Ints
    built: Construction
    rows_after: dict[int, int]  # as in a construction without algebra
    exclusive: Ints  # tuples that each need a row of their own
    least: int  # rows that are surely needed, the given ones included
    stopping: StoppingRule


# Each has its own copy of the search, and little is gained past this many.
MOST_WORKERS = 16
SECONDS_BETWEEN_REPORTS = 0.05


class _CalledOffError(Exception):
    pass


def race(task: Task, seed: int) -> tuple[Worker, int, bool]:
    """The winner, the best bound that anyone proved, and whether Ctrl-C ended the race."""
    stopping = task.stopping
    entrants = 2 if stopping.deadline is None else min(_cores(), MOST_WORKERS)
    workers = [Worker(task, number, seed) for number in range(entrants)]
    finish_line = [inf]

    def run(worker: Worker) -> None:
        def check(_stage: str, _done: float | None) -> None:
            late = stopping.deadline is not None and stopping.spent(0) > 1
            if late or worker.work > min(finish_line):
                raise _CalledOffError

        with suppress(_CalledOffError), listening(check):
            worker.race()
        if worker.proved:
            finish_line.append(worker.work if stopping.deadline is None else -1)

    interrupted = False
    with ThreadPoolExecutor(entrants) as pool:
        try:
            runs = [pool.submit(run, worker) for worker in workers]
            while wait(runs, SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION).not_done:
                rows = min(len(worker.best) for worker in workers) - len(task.given)
                done = stopping.spent(min(worker.work for worker in workers))
                report_progress(f"Shrinking from {counted(rows, 'test')}", min(done, 0.99))
            for each in runs:
                each.result()
        except KeyboardInterrupt:
            interrupted = True
        finally:
            finish_line.append(-1)
    winner = min(
        workers, key=lambda each: (not each.proved, each.work * each.proved, len(each.best))
    )
    return winner, max(worker.least for worker in workers), interrupted


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


# The widest parameters form a core when they alone need this part of the rows. The core is quick to
# search, and the other parameters mostly fit into its rows afterwards.
CORE_ROWS = (0.85, 0.97)
# The core is first extended after the lesser of these, so that an early stop has something to show.
FIRST_CORE_SHARE, FIRST_CORE_WORK = 0.3, 200_000_000

# An orthogonal array over more symbols than there are values leaves many cells free. It shrinks
# further than a plain construction does, even when it starts this much larger.
ROOMY = 1.25

# Bounds are tried once the search has been stuck for this much work, and then ever more rarely.
FIRST_BOUND_AFTER = 20_000_000
MOST_BOUND_WORK = 150_000_000
WORK_PER_CONFLICT = 15_000


class Worker:
    def __init__(self, task: Task, number: int, seed: int) -> None:
        self.task, self.number, self.random = task, number, Random(f"{seed} {number}")
        self.best, self.least, self.exclusive = task.built.cells, task.least, task.exclusive
        self.work = 0
        self.history = [(0, len(self.best))]
        self.bounded = False
        self.bound_after = max(
            min(task.stopping.patience // 8, FIRST_BOUND_AFTER), task.built.work // 8
        )

    @property
    def proved(self) -> bool:
        return len(self.best) <= self.least

    def race(self) -> None:
        """Shrink until the stopping is over. Progress reports let the caller stop it sooner."""
        start = self._algebraic_start() if self.number % 2 else self.task.built
        core = self._core(start)
        self._polish(self._from_core(*core) if core else self._shrinker(start.cells), 0)
        if not (self.proved or self.bounded):
            self._raise_bound()

    def _polish(self, shrinker: Shrinker, enough: int) -> None:
        while shrinker.rows > enough and not (self.proved or self._is_over()):
            self._advance(shrinker)
            if self.work - self.history[-1][0] >= self.bound_after:
                self._raise_bound()

    def _is_over(self) -> bool:
        return self.task.stopping.is_over(self.work, self.history)

    def _shrinker(self, cells: Ints, space: TupleSpace | None = None) -> Shrinker:
        return Shrinker(self.task, space or self.task.space, cells, self.random)

    def _offer(self, cells: Ints) -> None:
        if len(cells) < len(self.best):
            self.best = cells
            self.history.append((self.work, len(cells)))

    def _advance(self, shrinker: Shrinker, target: int = 0) -> None:
        report_progress("Shrinking")
        self.work += shrinker.advance(max(target, self.least))
        if shrinker.space is self.task.space:
            self._offer(shrinker.best)

    def _construct(self, hints: Ints) -> Construction:
        task = self.task
        built = construct(task.space, task.given, task.seeds, self.random, hints)
        self.work += built.work
        if built.unknown or task.built.unknown:
            return task.built
        self._offer(built.cells)
        self.history.append((self.work, len(self.best)))
        return built

    def _algebraic_start(self) -> Construction:
        task, stopping, start = self.task, self.task.stopping, self.task.built
        if len(task.given) or len(task.seeds) or 3 * start.work > stopping.work:
            return start
        shape, rows = AlgebraicStarts(task.space, self.random), len(start.cells)
        work = (
            stopping.work // 10 if stopping.deadline else min(stopping.patience, stopping.work // 6)
        )
        for hints in shape.searched_arrays(rows, work):
            self.work += work
            start = min(start, self._construct(hints), key=lambda each: len(each.cells))
        roomy = [each for each in shape.exact_arrays(int(ROOMY * rows)) if len(each) > rows / ROOMY]
        wide = roomy and (roomy[-1] != NONE).any(axis=0).sum() > shape.strength + 1
        return self._construct(roomy[-1]) if wide and start is task.built else start

    def _core(self, start: Construction) -> tuple[TupleSpace, Ints] | None:
        task, space = self.task, self.task.space
        if len(space.groups) > 1 or len(task.seeds) or 5 * start.work > task.stopping.work:
            return None
        sizes = space.per_parameter(space.counted)
        last_of_size = {int(sizes[parameter]): parameter for parameter in task.rows_after}
        enough = CORE_ROWS[self.number % 2] * max(task.rows_after.values())
        narrowest = max(
            size for size, last in last_of_size.items() if task.rows_after[last] >= enough
        )
        if 2 * (sizes >= narrowest).sum() > len(task.rows_after):
            return None
        core = space.without(sizes[space.formula.owner] < narrowest)
        return core, start.cells[: start.rows_after[last_of_size[narrowest]]]

    def _from_core(self, space: TupleSpace, cells: Ints) -> Shrinker:
        """Shrink the core and extend it; and again, while the core is what holds the suite back."""
        stopping, given = self.task.stopping, len(self.task.given)
        core = self._shrinker(cells, space)
        floor = max(self.least, given + len(densest_projection(space, cells, given)))
        until = min(FIRST_CORE_SHARE, FIRST_CORE_WORK / max(1, stopping.work))
        self._shrink_core(core, floor, until)
        before = stopping.spent(self.work)
        whole = self._extend(core)
        last_call = 0.98 - 2 * (stopping.spent(self.work) - before)
        while not self.proved and max(until, stopping.spent(self.work)) < last_call:
            until = min(4 * until, last_call)
            self._shrink_core(core, floor, until)
            if core.rows < whole.rows:
                whole = self._extend(core)
        return whole

    def _shrink_core(self, core: Shrinker, floor: int, until: float) -> None:
        stopping = self.task.stopping
        rows, improved_at = core.rows, self.work
        while core.rows > floor and stopping.spent(self.work) < until:
            self._advance(core, floor)
            if core.rows < rows:
                rows, improved_at = core.rows, self.work
            elif not stopping.deadline and self.work - improved_at > stopping.patience // 2:
                return

    def _extend(self, core: Shrinker) -> Shrinker:
        cells = core.best[len(self.task.given) :]
        hints = np.where(core.space.counted[cells], cells, NONE)
        whole = self._shrinker(self._construct(hints).cells)
        self._polish(whole, core.rows)
        return whole

    def _raise_bound(self) -> None:
        space, given = self.task.space, len(self.task.given)
        report_progress("Bounding")
        work = min(self.bound_after // 3, MOST_BOUND_WORK)
        self.bounded, self.bound_after = True, 3 * self.bound_after
        self.work += work
        self.exclusive = larger_exclusive_set(
            space, self.best, given, self.exclusive, work, self.random
        )
        self.least = max(self.least, given + len(self.exclusive))
        if self.number or len(self.task.seeds) or not is_small(space, len(self.best) - given):
            return
        try:
            while not self.proved:
                conflicts = 500 + work // WORK_PER_CONFLICT
                fewer = fewer_rows(space, self.best, given, self.exclusive, conflicts)
                if fewer is None:
                    self.least = len(self.best)
                else:
                    self._offer(fewer)
        except UndecidedError:
            self.work += work


SMALLEST_SLICE, LARGEST_SLICE = 500_000, 15_000_000
WEIGHT_ENTRIES = range(1 << 8, 1 << 17)
MOST_WEIGHT_ENTRIES = 1 << 24


class Shrinker:
    def __init__(self, task: Task, space: TupleSpace, cells: Ints, random: Random) -> None:
        self.task, self.space, self.best, self.random = task, space, cells, random
        self._capacity = min(max(2 * space.candidates, WEIGHT_ENTRIES.start), WEIGHT_ENTRIES.stop)
        self._search: TabuSearch | None = None

    @property
    def rows(self) -> int:
        return len(self.best)

    def advance(self, target: int) -> int:
        """TabuSearch for one slice, and return the work that it took."""
        before = work_done(self._search) if self._search else 0
        search = self._search = self._search or self._new_search()
        search.shrinking, search.target = True, target
        run(search, work_done(search) + min(max(before // 8, SMALLEST_SLICE), LARGEST_SLICE))
        if search.best_rows < self.rows:
            self.best = search.best_cells()
        if search.state.weights.overflowed:
            self._search, self._capacity = None, min(4 * self._capacity, MOST_WEIGHT_ENTRIES)
        return max(work_done(search) - before, SMALLEST_SLICE)

    def _new_search(self) -> TabuSearch:
        space, task = self.space, self.task
        weights = TupleWeights(space.formula.values, space.width, self._capacity, None)
        return TabuSearch(space, self.best, len(task.given), task.seeds, self.random, weights)
