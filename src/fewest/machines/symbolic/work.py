"""Counts effort in units of work, so that a budget ends at the same point on every computer."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Work:
    """A unit is about ten microseconds. `seconds` is an optional limit on wall time."""

    def __init__(self, seconds: float | None = None) -> None:
        self.used = 0
        self.interrupted = False
        # Seconds that are set aside for what must follow the present stage.
        self.reserved = 0.0
        self._deadline = None if seconds is None else time.monotonic() + seconds

    def spend(self, units: int) -> None:
        self.used += units

    @property
    def seconds_left(self) -> float | None:
        if self._deadline is None:
            return None
        return self._deadline - self.reserved - time.monotonic()

    @property
    def stopped(self) -> bool:
        """Whether the time is up or the user has pressed Ctrl-C."""
        left = self.seconds_left
        return self.interrupted or (left is not None and left <= 0)

    @contextmanager
    def catching_interrupts(self) -> Iterator[None]:
        """The first Ctrl-C only sets a flag: an exception would be lost inside Z3's bindings."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return

        def note(*_: object) -> None:
            if self.interrupted:
                raise KeyboardInterrupt
            self.interrupted = True

        previous = signal.signal(signal.SIGINT, note)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)
