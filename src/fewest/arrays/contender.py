"""One of the searches that race to shrink a suite, each by its own plan.

A contender shares nothing with the others, so all that it does follows from its seed and its work.
"""

from random import Random

import numpy as np

from fewest.arrays.bounds import densest_projection, larger_exclusive_set
from fewest.arrays.construct import construct
from fewest.arrays.exact import fewer_rows, is_small
from fewest.arrays.holdings import NONE
from fewest.arrays.native import Ints
from fewest.arrays.referee import UndecidedError
from fewest.arrays.shrinking import Shrinking
from fewest.arrays.space import Space
from fewest.arrays.starts import Shape
from fewest.arrays.task import Task
from fewest.progress import report_progress

# The widest parameters form a core when they alone need this part of the rows. The core is quick to
# search, and the other parameters mostly fit into its rows afterwards.
CORE_ROWS = (0.85, 0.97)
# The core is first extended after the lesser of these, so that an early stop has something to show.
FIRST_CORE_SHARE, FIRST_CORE_WORK = 0.3, 200_000_000

# Bounds are tried once the search has been stuck for this much work, and then ever more rarely.
FIRST_BOUND_AFTER = 20_000_000
MOST_BOUND_WORK = 150_000_000
WORK_PER_CONFLICT = 15_000


class Contender:
    def __init__(self, task: Task, number: int, seed: int) -> None:
        self.task, self.number, self.random = task, number, Random(f"{seed} {number}")
        self.best, self.least, self.exclusive = task.built.cells, task.least, task.exclusive
        self.work = 0
        self.history = [(0, len(self.best))]
        self.bounded = False
        self.bound_after = max(
            min(task.allowance.patience // 8, FIRST_BOUND_AFTER), task.built.work // 8
        )

    @property
    def proved(self) -> bool:
        return len(self.best) <= self.least

    def race(self) -> None:
        """Shrink until the allowance is over. Progress reports let the caller stop it sooner."""
        if self.number % 2:
            self._try_algebra()
        core = self._core() if self.best is self.task.built.cells else None
        self._polish(self._from_core(*core) if core else self._shrinking(self.best), 0)
        if not (self.proved or self.bounded):
            self._raise_bound()

    def _polish(self, shrinking: Shrinking, enough: int) -> None:
        while shrinking.rows > enough and not (self.proved or self._is_over()):
            self._advance(shrinking)
            if self.work - self.history[-1][0] >= self.bound_after:
                self._raise_bound()

    def _is_over(self) -> bool:
        return self.task.allowance.is_over(self.work, self.history)

    def _shrinking(self, cells: Ints, space: Space | None = None) -> Shrinking:
        return Shrinking(self.task, space or self.task.space, cells, self.random)

    def _offer(self, cells: Ints) -> None:
        if len(cells) < len(self.best):
            self.best = cells
            self.history.append((self.work, len(cells)))

    def _advance(self, shrinking: Shrinking, target: int = 0) -> None:
        report_progress("Shrinking")
        self.work += shrinking.advance(max(target, self.least))
        if shrinking.space is self.task.space:
            self._offer(shrinking.best)

    def _construct(self, advice: Ints) -> Ints:
        built = construct(self.task.space, self.task.given, self.task.seeds, self.random, advice)
        self.work += built.work
        cells = self.best if built.unknown or self.task.built.unknown else built.cells
        self._offer(cells)
        return cells

    def _try_algebra(self) -> None:
        task, allowance = self.task, self.task.allowance
        if len(task.given) or len(task.seeds) or 3 * task.built.work > allowance.work:
            return
        work = (
            allowance.work // 10
            if allowance.deadline
            else min(allowance.patience, allowance.work // 6)
        )
        for advice in Shape(task.space).searched_arrays(len(self.best), work, self.random):
            self.work += work
            self._construct(advice)
        self.history.append((self.work, len(self.best)))

    def _core(self) -> tuple[Space, Ints] | None:
        task = self.task
        space, rows_after = task.space, task.built.rows_after
        if len(space.groups) > 1 or len(task.seeds) or 5 * task.built.work > task.allowance.work:
            return None
        sizes = space.per_parameter(space.counted)
        rows_by_size = {int(sizes[parameter]): rows for parameter, rows in rows_after.items()}
        enough = CORE_ROWS[self.number % 2] * len(self.best)
        narrowest = max(size for size, rows in rows_by_size.items() if rows >= enough)
        if 2 * (sizes >= narrowest).sum() > len(rows_after):
            return None
        core = space.without(sizes[space.formula.owner] < narrowest)
        return core, self.best[: rows_by_size[narrowest]]

    def _from_core(self, space: Space, cells: Ints) -> Shrinking:
        """Shrink the core and extend it; and again, while the core is what holds the suite back."""
        allowance, given = self.task.allowance, len(self.task.given)
        core = self._shrinking(cells, space)
        floor = max(self.least, given + len(densest_projection(space, cells, given)))
        until = min(FIRST_CORE_SHARE, FIRST_CORE_WORK / max(1, allowance.work))
        self._shrink_core(core, floor, until)
        before = allowance.spent(self.work)
        whole = self._extend(core)
        last_call = 0.98 - 2 * (allowance.spent(self.work) - before)
        while not self.proved and max(until, allowance.spent(self.work)) < last_call:
            until = min(4 * until, last_call)
            self._shrink_core(core, floor, until)
            if core.rows < whole.rows:
                whole = self._extend(core)
        return whole

    def _shrink_core(self, core: Shrinking, floor: int, until: float) -> None:
        allowance = self.task.allowance
        rows, improved_at = core.rows, self.work
        while core.rows > floor and allowance.spent(self.work) < until:
            self._advance(core, floor)
            if core.rows < rows:
                rows, improved_at = core.rows, self.work
            elif not allowance.deadline and self.work - improved_at > allowance.patience // 2:
                return

    def _extend(self, core: Shrinking) -> Shrinking:
        cells = core.best[len(self.task.given) :]
        whole = self._shrinking(self._construct(np.where(core.space.counted[cells], cells, NONE)))
        self.history.append((self.work, len(self.best)))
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
