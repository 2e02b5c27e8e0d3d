"""When a search stops, as the command's `Budget` decides.

The engine counts its work in the steps that its kernels take. Without a time limit that count
alone ends a search, so a result repeats exactly. Cancellation and a deadline end any search.
"""

from collections.abc import Callable

from fewest.core.budget import Budget

# A unit of the engine's work takes about two nanoseconds, and one of a `Budget` ten microseconds.
WORK_PER_BUDGET_UNIT = 5_000
WORK_PER_SECOND = 100_000 * WORK_PER_BUDGET_UNIT

# Python cannot stop a running kernel, so a long job returns to it after about this much work.
WORK_BETWEEN_CHECKS = 100_000_000

# The work at effort 1. Pairwise suites should come in about a second; higher strengths gain more
# from waiting.
PAIRWISE_WORK = 550_000_000
HIGHER_WORK = 1_800_000_000

# A search that has not improved for this much work a tuple is unlikely to.
PATIENCE_PER_TUPLE = 100_000
LEAST_PATIENCE = 15_000_000

# A search may take up to MOST_OVERTIME times its work, while it still makes progress: that is,
# while the latest 1 / PROGRESS_WINDOW of the usual work removed this share, and number, of rows.
MOST_OVERTIME = 6
PROGRESS_WINDOW = 4
WORTHWHILE_SHARE, WORTHWHILE_ROWS = 0.01, 2

# Long jobs call one of these between kernels. It ends the job by raising.
Checkpoint = Callable[[], None]


class StoppedError(Exception):
    """Raised by a checkpoint, to abandon a job that the result can do without."""


def never_stop() -> None:
    """The checkpoint of a job that must finish."""


def stop_on_cancel(budget: Budget) -> Checkpoint:
    """The checkpoint of a short job that is worth finishing even past the deadline."""

    def checkpoint() -> None:
        if budget.cancelled:
            raise StoppedError

    return checkpoint


def charge(budget: Budget, work: int) -> None:
    """Count the engine's `work` in the budget's own unit."""
    budget.spend(work // WORK_PER_BUDGET_UNIT)


class StoppingRule:
    """Stops a timed search at the deadline, and any other on a work limit or on stagnation."""

    def __init__(self, budget: Budget, strength: int, tuples: int, construction_work: int) -> None:
        self.budget, self.is_timed = budget, budget.is_timed
        self._seconds = max(budget.seconds_left or 0, 0)
        work = max(PAIRWISE_WORK if strength <= 2 else HIGHER_WORK, construction_work)
        patience = min(work, max(LEAST_PATIENCE, PATIENCE_PER_TUPLE * tuples))
        # The work that each worker can expect to do, and how much of it may bring no improvement.
        if self.is_timed:
            self.work, self.patience = int(self._seconds * WORK_PER_SECOND), patience
        else:
            self.work, self.patience = int(work * budget.effort), int(patience * budget.effort)

    def checkpoint(self) -> None:
        if self.budget.stopped:
            raise StoppedError

    def spent(self, work: int) -> float:
        """The share of the time or work that is gone, once a search has done this much work."""
        if not self.is_timed:
            return work / max(1, self.work)
        return 1 - (self.budget.seconds_left or 0) / self._seconds if self._seconds else 1

    def is_over(self, work: int, history: list[tuple[int, int]]) -> bool:
        """`history` has the work done, and the number of rows, at each improvement."""
        if self.is_timed or self.budget.stopped:
            return self.budget.stopped
        improved_at, rows = history[-1]
        if work - improved_at > self.patience:
            return True
        if work < self.work:
            return False
        window_start = work - self.work // PROGRESS_WINDOW
        earlier = [size for done, size in history if done <= window_start] or [rows]
        worthwhile = max(WORTHWHILE_ROWS, WORTHWHILE_SHARE * rows)
        return work > MOST_OVERTIME * self.work or earlier[-1] - rows < worthwhile
