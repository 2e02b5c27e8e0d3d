"""Runs a search in slices, so that it can be watched and stopped."""

from random import Random

from fewest.engines.covering_arrays.native import Ints
from fewest.engines.covering_arrays.portfolio.task import Task
from fewest.engines.covering_arrays.search.steps import Search, run, work_done
from fewest.engines.covering_arrays.search.tuple_weights import Ledger
from fewest.engines.covering_arrays.space import Space

SMALLEST_SLICE, LARGEST_SLICE = 500_000, 15_000_000
LEDGER_ENTRIES = range(1 << 8, 1 << 17)
LARGEST_LEDGER = 1 << 24


class Shrinking:
    def __init__(self, task: Task, space: Space, cells: Ints, random: Random) -> None:
        self.task, self.space, self.best, self.random = task, space, cells, random
        self._capacity = min(max(2 * space.candidates, LEDGER_ENTRIES.start), LEDGER_ENTRIES.stop)
        self._search: Search | None = None

    @property
    def rows(self) -> int:
        return len(self.best)

    def advance(self, target: int) -> int:
        """Search for one slice, and return the work that it took."""
        before = work_done(self._search) if self._search else 0
        search = self._search = self._search or self._new_search()
        search.shrinking, search.target = True, target
        run(search, work_done(search) + min(max(before // 8, SMALLEST_SLICE), LARGEST_SLICE))
        if search.best_rows < self.rows:
            self.best = search.best_cells()
        if search.board.ledger.overflowed:
            self._search, self._capacity = None, min(4 * self._capacity, LARGEST_LEDGER)
        return max(work_done(search) - before, SMALLEST_SLICE)

    def _new_search(self) -> Search:
        space, task = self.space, self.task
        ledger = Ledger(space.formula.values, space.width, self._capacity, None)
        return Search(space, self.best, len(task.given), task.seeds, self.random, ledger)
