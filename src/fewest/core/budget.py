"""What a job may spend: counted work, an optional deadline, and cancellation from any thread.

Work is counted, not timed, so that a search ends at the same point on every computer. A command
applies its budget to all that it calls, and every solver call consults `Budget.current()`.
"""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from time import monotonic

_current: ContextVar[Budget | None] = ContextVar("budget", default=None)


class Budget:
    """`effort` times the usual work, or else `time` seconds from now."""

    def __init__(self, *, effort: float = 1, time: float | None = None) -> None:
        self.effort = effort
        self.deadline = None if time is None else monotonic() + time
        # Whether a search should go on until the deadline, however much work that is.
        self.is_timed = time is not None
        # In units of about ten microseconds.
        self.used = 0
        # Seconds that are set aside for what must follow the present stage.
        self.reserved = 0.0
        self._cancellation = threading.Event()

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
            part.deadline = monotonic() + share * max(left, 0)
        if effort is not None:
            part.effort, part.is_timed = effort, False
        return part

    def spend(self, units: int) -> None:
        self.used += units

    def cancel(self) -> None:
        """Stop the job soon, with the best result so far. Any thread may call this."""
        self._cancellation.set()

    @property
    def cancelled(self) -> bool:
        return self._cancellation.is_set()

    @property
    def seconds_left(self) -> float | None:
        return None if self.deadline is None else self.deadline - self.reserved - monotonic()

    @property
    def stopped(self) -> bool:
        """Whether the time is up or the job was cancelled."""
        left = self.seconds_left
        return self.cancelled or (left is not None and left <= 0)

    @contextmanager
    def catching_interrupts(self) -> Iterator[None]:
        """The first Ctrl-C only cancels: an exception would be lost inside Z3's bindings."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return

        def note(*_: object) -> None:
            if self.cancelled:
                raise KeyboardInterrupt
            self.cancel()

        previous = signal.signal(signal.SIGINT, note)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)
