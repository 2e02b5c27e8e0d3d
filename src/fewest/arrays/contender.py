"""One of the searches that race to shrink a suite, each by its own plan.

A contender shares nothing with the others, so all that it does follows from its seed and its work.
"""

from dataclasses import dataclass
from random import Random

import numpy as np

from fewest.arrays.allowance import Allowance
from fewest.arrays.bounds import densest_projection, larger_exclusive_set
from fewest.arrays.construct import Construction, construct
from fewest.arrays.exact import fewer_rows, is_small
from fewest.arrays.holdings import NONE
from fewest.arrays.ledger import Ledger
from fewest.arrays.native import Ints
from fewest.arrays.referee import UndecidedError
from fewest.arrays.search import Search, Style, run, work_done
from fewest.arrays.space import Space
from fewest.arrays.starts import Shape
from fewest.progress import report_progress

SMALLEST_SLICE, LARGEST_SLICE = 500_000, 15_000_000
LEDGER_ENTRIES = range(1 << 8, 1 << 17)
LARGEST_LEDGER = 1 << 24

# The widest parameters form a core when they alone need this part of the rows. The core is quick to
# search, and the other parameters mostly fit into its rows afterwards.
CORE_ROWS = (0.85, 0.97)
FIRST_CORE_SHARE = 0.3

# Bounds get at most this part of the work, and only while the search is stuck.
BOUND_SHARE = 8
WORK_PER_CONFLICT = 20_000


@dataclass(frozen=True)
class Task:
    space: Space
    given: Ints
    seeds: Ints
    built: Construction
    exclusive: Ints  # tuples that each need a row of their own
    least: int  # rows that are surely needed, the given ones included
    allowance: Allowance


class Contender:
    def __init__(self, task: Task, number: int, seed: int) -> None:
        self.task, self.number, self.random = task, number, Random(f"{seed} {number}")
        self.best, self.least, self.exclusive = task.built.cells, task.least, task.exclusive
        self.work = 0
        self.history = [(0, len(self.best))]
        self.next_bound_at = task.allowance.patience // 16
        self.asked_exactly = 0

    @property
    def proved(self) -> bool:
        return len(self.best) <= self.least

    def race(self) -> None:
        """Shrink until the allowance is over. Progress reports let the caller stop it sooner."""
        start = self._algebraic_start() if self.number % 2 else None
        if start is not None:
            self._offer(start)
        core = None if start is not None else self._core()
        shrinking = (
            Shrinking(self, self.task.space, self.best) if core is None else self._from_core(*core)
        )
        while not (self.proved or self.task.allowance.is_over(self.work, self.history)):
            self._advance(shrinking)
            if self.work - self.history[-1][0] >= self.next_bound_at:
                self._raise_bound()
                if len(self.best) < shrinking.rows:
                    shrinking = Shrinking(self, self.task.space, self.best)

    def _offer(self, cells: Ints) -> None:
        if len(cells) < len(self.best):
            self.best = cells
            self.history.append((self.work, len(cells)))

    def _advance(self, shrinking: "Shrinking") -> None:
        if shrinking.advance(self.least):
            self._offer(shrinking.best)

    def _construct(self, advice: Ints) -> Ints:
        built = construct(self.task.space, self.task.given, self.task.seeds, self.random, advice)
        self.work += built.work
        return self.best if built.unknown else built.cells

    def _algebraic_start(self) -> Ints | None:
        task, best = self.task, None
        if len(task.given) or len(task.seeds) or 3 * task.built.work > task.allowance.work:
            return None
        work = min(task.allowance.patience, task.allowance.work // 6)
        if task.allowance.deadline is not None:
            work = task.allowance.work // 10
        for advice in Shape(task.space).searched_arrays(len(self.best), work, self.random):
            self.work += work
            cells = self._construct(advice)
            if len(cells) < len(self.best if best is None else best):
                best = cells
        return best

    def _core(self) -> tuple[Space, Ints] | None:
        task = self.task
        space, rows_after = task.space, task.built.rows_after
        if len(space.groups) > 1 or len(task.seeds) or 5 * task.built.work > task.allowance.work:
            return None
        sizes = space.per_parameter(space.counted)
        rows_by_size = {int(sizes[parameter]): rows for parameter, rows in rows_after.items()}
        enough = CORE_ROWS[self.number % 2] * len(task.built.cells)
        narrowest = max(size for size, rows in rows_by_size.items() if rows >= enough)
        if 2 * (sizes >= narrowest).sum() > len(rows_after):
            return None
        core = space.without(sizes[space.formula.owner] < narrowest)
        return core, self.best[: rows_by_size[narrowest]]

    def _from_core(self, core: Space, cells: Ints) -> "Shrinking":
        """Shrink the core and extend it, and again if the core turns out to be what holds back."""
        allowance, given = self.task.allowance, len(self.task.given)
        inner = Shrinking(self, core, cells)
        floor = max(self.least, given + len(densest_projection(core, cells, given)))

        def shrink_core(until: float) -> None:
            improved_at = self.work
            while inner.rows > floor and allowance.spent(self.work) < until:
                if inner.advance(floor):
                    improved_at = self.work
                elif (
                    self.work - improved_at > self.task.allowance.patience // 2
                    and not allowance.deadline
                ):
                    return

        def extend() -> Shrinking:
            advice = np.where(core.counted[inner.best], inner.best, NONE)[given:].astype(np.int32)
            outer = Shrinking(self, self.task.space, self._construct(advice))
            self._offer(outer.best)
            self.history.append((self.work, len(self.best)))
            while outer.rows > inner.rows and not allowance.is_over(self.work, self.history):
                self._advance(outer)
            return outer

        shrink_core(FIRST_CORE_SHARE)
        before = allowance.spent(self.work)
        outer = extend()
        shrink_core(1 - 2 * (allowance.spent(self.work) - before) - 0.02)
        return extend() if inner.rows < outer.rows and allowance.spent(self.work) < 1 else outer

    def _raise_bound(self) -> None:
        task, given = self.task, len(self.task.given)
        work = self.next_bound_at // BOUND_SHARE
        self.next_bound_at *= 4
        if 4 * work < task.built.work // 8:
            return
        self.work += work
        self.exclusive = larger_exclusive_set(
            task.space, self.best, given, self.exclusive, work, self.random
        )
        self.least = max(self.least, given + len(self.exclusive))
        rows = len(self.best) - given
        if self.proved or self.number or len(task.seeds) or not is_small(task.space, rows):
            return
        try:
            while not self.proved:
                fewer = fewer_rows(
                    task.space,
                    self.best,
                    given,
                    self.exclusive,
                    300 + 4 * work // WORK_PER_CONFLICT,
                )
                if fewer is None:
                    self.least = len(self.best)
                else:
                    self._offer(fewer)
        except UndecidedError:
            self.work += 4 * work


class Shrinking:
    """A search in slices, which charges its work to a contender."""

    def __init__(self, contender: Contender, space: Space, cells: Ints) -> None:
        self.contender, self.space, self.best = contender, space, cells
        self.capacity = min(max(2 * space.candidates, LEDGER_ENTRIES.start), LEDGER_ENTRIES.stop)
        self.search: Search | None = None

    @property
    def rows(self) -> int:
        return len(self.best)

    def advance(self, target: int) -> bool:
        """Returns whether the suite shrank."""
        contender, task = self.contender, self.contender.task
        report_progress("Shrinking")
        before = work_done(self.search) if self.search else 0
        if self.search is None:
            ledger = Ledger(self.space.formula.values, self.space.width, self.capacity, None)
            given = len(task.given)
            self.search = Search(
                self.space,
                self.best,
                given,
                task.seeds,
                contender.random,
                ledger,
                STYLES[contender.number % len(STYLES)],
            )
        search = self.search
        search.shrinking, search.target = True, target
        run(
            search, work_done(search) + min(max(contender.work // 8, SMALLEST_SLICE), LARGEST_SLICE)
        )
        contender.work += max(work_done(search) - before, SMALLEST_SLICE)
        if search.board.ledger.overflowed:
            self.search, self.capacity = None, min(4 * self.capacity, LARGEST_LEDGER)
        if search.best_rows == self.rows:
            return False
        self.best = search.best_cells()
        return True


STYLES = [Style(), Style()]
