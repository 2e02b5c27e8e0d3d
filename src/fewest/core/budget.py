"""What a job may spend: counted work, an optional deadline, and cancellation from any thread.

Work is counted, not timed, so that a search ends at the same point on every computer. A command
applies its budget to all that it calls, and every solver call consults `Budget.current()`.
"""

from __future__ import annotations

import math
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass
from time import monotonic

from fewest.core.errors import LimitError
from fewest.core.options import MAX_COUNT, MAX_EFFORT, require_number

# A job that must stop still needs a solver to finish its result, for instance to choose the inputs
# of the tests that it has found. Such calls are nearly all quick, and are allowed this long.
QUICK_CALL_SECONDS = 0.05
# The slower ones share this much more. Each may take half of what is left.
GRACE_SECONDS = 0.6

_current: ContextVar[Budget | None] = ContextVar("budget", default=None)


class UndecidedError(LimitError):
    """A solver's budget ran out before it found either a solution or a proof that none exists."""


@dataclass
class _Shared:
    """What a budget has in common with its parts."""

    grace_seconds: float
    cancelled: bool = False


class Budget:
    """How long a command may search, and a way to stop it early.

    `effort` multiplies the usual amount of work. Work is counted rather than timed, so the result
    does not depend on the speed of the computer. With `time`, the search goes on for that many
    seconds instead, counted from the moment that the budget is made.

    A search that runs out, or is cancelled, gives the best result so far. It calls a goal that it
    could not settle unknown, never impossible. If it could not even tell whether the model has a
    test, it raises `LimitError`.

        budget = fewest.Budget(time=60)
        stop_button.on_click(budget.cancel)
        suite = fewest.generate("model.yaml", budget=budget)
    """

    def __init__(self, *, effort: float = 1, time: float | None = None) -> None:
        require_number("effort", "None" if effort is None else effort, 0, MAX_EFFORT, float)
        require_number("time", time, 0, MAX_COUNT, float)
        self.effort = effort
        self.deadline = None if time is None else monotonic() + time
        # Whether a search should go on until the deadline, however much work that is.
        self.is_timed = time is not None
        # In units of about ten microseconds.
        self.used = 0
        # Seconds that are set aside for what must follow the present stage.
        self.reserved = 0.0
        self._shared = _Shared(GRACE_SECONDS)

    def cancel(self) -> None:
        """Stop the search soon, with the best result so far. Any thread may call this."""
        self._shared.cancelled = True

    @property
    def cancelled(self) -> bool:
        """Whether `cancel` has been called."""
        return self._shared.cancelled

    @property
    def seconds_left(self) -> float | None:
        """The time that remains, never below 0, or None if there is no deadline."""
        if self.deadline is None:
            return None
        return max(self.deadline - self.reserved - monotonic(), 0)

    @property
    def stopped(self) -> bool:
        """Whether the time is up or the budget was cancelled."""
        return self.cancelled or self.seconds_left == 0

    @staticmethod
    def current() -> Budget:
        """The budget of the running command, or else the default one."""
        return _current.get() or Budget()

    @contextmanager
    def applied(self) -> Iterator[Budget]:
        """Make this the current budget inside the block."""
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)

    def part(self, share: float = 1, *, effort: float | None = None) -> Budget:
        """A budget for one stage: `share` of the time left, and its own count of work.

        It is cancelled with this one. Given an `effort`, the stage ends when that work is done.
        """
        part = copy(self)
        part.used, part.reserved = 0, 0.0
        if (left := self.seconds_left) is not None:
            part.deadline = monotonic() + share * left
        if effort is not None:
            part.effort, part.is_timed = effort, False
        return part

    def spend(self, units: int) -> None:
        """Count some work as done."""
        self.used += units

    @property
    def out_of_grace(self) -> bool:
        """Whether slow calls have used up the grace, so that only essential ones should follow."""
        return self._shared.grace_seconds < QUICK_CALL_SECONDS and self.stopped

    @contextmanager
    def catching_interrupts(self) -> Iterator[None]:
        """Inside the block, the first Ctrl-C only cancels, and the second interrupts as usual.

        An exception would be lost inside Z3's bindings, and the result so far with it.
        """
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        pressed = False

        def note(*_: object) -> None:
            nonlocal pressed
            if self.cancelled:
                raise KeyboardInterrupt
            pressed = True
            self.cancel()

        previous = signal.signal(signal.SIGINT, note)
        try:
            yield
        except UndecidedError:
            if pressed:
                raise KeyboardInterrupt from None
            raise
        finally:
            signal.signal(signal.SIGINT, previous)


class SolverCall:
    """Says when one call to a solver must end. Enter it for the length of the call."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._late_since: float | None = None
        self._was_overdue = False

    def is_overdue(self) -> bool:
        """Whether the budget has stopped and the call has had its grace. Any thread may ask."""
        if not self._was_overdue and self._budget.stopped:
            if self._late_since is None:
                self._late_since = monotonic()
            self._was_overdue = monotonic() - self._late_since > self._grace_seconds
        return self._was_overdue

    @property
    def time_limit(self) -> float:
        """Seconds until the deadline makes the call overdue, for a solver with its own clock."""
        left = self._budget.seconds_left
        return math.inf if left is None else left + self._grace_seconds

    @property
    def _grace_seconds(self) -> float:
        return max(QUICK_CALL_SECONDS, self._budget._shared.grace_seconds / 2)

    def __enter__(self) -> SolverCall:
        return self

    def __exit__(self, *_: object) -> None:
        if self._late_since is not None:
            late = monotonic() - self._late_since
            if late > QUICK_CALL_SECONDS:
                self._budget._shared.grace_seconds -= late
