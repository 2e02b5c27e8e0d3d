"""When the making of a complete suite gives up. Part of such a suite would guarantee nothing."""

import math

from fewest.core.budget import Budget
from fewest.core.errors import LimitError

MAX_STEPS = 1_000_000


class TooLargeError(LimitError):
    """The suite would pass `MAX_STEPS`. `steps` is a lower bound, where one is known."""

    def __init__(self, steps: int | None = None) -> None:
        super().__init__(f"A complete suite would have more than {MAX_STEPS:,} steps.")
        self.steps = steps


def require_time() -> None:
    """As there is no suite without the first construction, only a cancellation ends that."""
    if Budget.current().cancelled:
        raise LimitError("The search was interrupted before it had a complete suite.")


class OutOfWorkError(Exception):
    """Ends the search for a smaller suite."""


class Meter:
    """Counts the search's work, in units of about a tenth of a microsecond."""

    def __init__(self, limit: float = math.inf) -> None:
        self.limit, self.work, self._budget = limit, 0, Budget.current()
        # How far the work may pass the limit.
        self.overrun = 0.0

    def check(self) -> None:
        if self.work > self.limit + self.overrun or self._budget.stopped:
            raise OutOfWorkError
