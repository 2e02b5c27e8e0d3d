"""One of the searches that race to shrink a suite, each by its own plan.

A contender shares nothing with the others, so all that it does follows from its seed and its work.
"""

from random import Random

import numpy as np

from fewest.core.progress import report_progress
from fewest.engines.covering_arrays.algebra.starts import Shape
from fewest.engines.covering_arrays.bounds.exact import fewer_rows, is_small
from fewest.engines.covering_arrays.bounds.lower import densest_projection, larger_exclusive_set
from fewest.engines.covering_arrays.building.construct import Construction, construct
from fewest.engines.covering_arrays.logic.sat_fallback import UndecidedError
from fewest.engines.covering_arrays.native import Ints
from fewest.engines.covering_arrays.portfolio.shrinking import Shrinking
from fewest.engines.covering_arrays.portfolio.task import Task
from fewest.engines.covering_arrays.space import Space
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE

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
        start = self._algebraic_start() if self.number % 2 else self.task.built
        core = self._core(start)
        self._polish(self._from_core(*core) if core else self._shrinking(start.cells), 0)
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

    def _construct(self, advice: Ints) -> Construction:
        task = self.task
        built = construct(task.space, task.given, task.seeds, self.random, advice)
        self.work += built.work
        if built.unknown or task.built.unknown:
            return task.built
        self._offer(built.cells)
        self.history.append((self.work, len(self.best)))
        return built

    def _algebraic_start(self) -> Construction:
        task, allowance, start = self.task, self.task.allowance, self.task.built
        if len(task.given) or len(task.seeds) or 3 * start.work > allowance.work:
            return start
        shape, rows = Shape(task.space, self.random), len(start.cells)
        work = (
            allowance.work // 10
            if allowance.deadline
            else min(allowance.patience, allowance.work // 6)
        )
        for advice in shape.searched_arrays(rows, work):
            self.work += work
            start = min(start, self._construct(advice), key=lambda each: len(each.cells))
        roomy = [each for each in shape.exact_arrays(int(ROOMY * rows)) if len(each) > rows / ROOMY]
        wide = roomy and (roomy[-1] != NONE).any(axis=0).sum() > shape.strength + 1
        return self._construct(roomy[-1]) if wide and start is task.built else start

    def _core(self, start: Construction) -> tuple[Space, Ints] | None:
        task, space = self.task, self.task.space
        if len(space.groups) > 1 or len(task.seeds) or 5 * start.work > task.allowance.work:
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
        advice = np.where(core.space.counted[cells], cells, NONE)
        whole = self._shrinking(self._construct(advice).cells)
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
