"""Interrupts a solver that does not return to Python until it has an answer.

One thread watches all such calls of the process. It starts with the first, and ends when there
have been none for a while. Python runs its Ctrl-C handler only once the main thread is back, so
the watcher learns of the key through `signal.set_wakeup_fd`.
"""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from fewest.core.budget import Budget, SolverCall

SECONDS_BETWEEN_LOOKS = 0.02
IDLE_LOOKS_BEFORE_ENDING = 25

_NO_DESCRIPTOR = -1


@dataclass(eq=False)
class _Watched:
    call: SolverCall
    interrupt: Callable[[], object]
    on_main_thread: bool
    saw_ctrl_c: bool = False


class _Watchdog:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watched: set[_Watched] = set()
        self._idle_looks = 0
        # Where signals are announced. None while the thread is not running.
        self._signals: socket.socket | None = None

    @contextmanager
    def watching(self, watched: _Watched) -> Iterator[None]:
        try:
            with self._lock:
                self._watched.add(watched)
                self._idle_looks = 0
                signals = self._signals = self._signals or self._start()
            with _announcing_signals(signals, watched.on_main_thread):
                yield
        finally:
            # Under the lock, so that no interrupt can come later and hit another call.
            with self._lock:
                self._watched.discard(watched)

    def _start(self) -> socket.socket:
        reader, writer = socket.socketpair()
        reader.setblocking(False)
        writer.setblocking(False)
        threading.Thread(
            target=self._run, args=(reader, writer), name="fewest-watchdog", daemon=True
        ).start()
        return writer

    def _run(self, reader: socket.socket, writer: socket.socket) -> None:
        with reader, writer:
            while True:
                time.sleep(SECONDS_BETWEEN_LOOKS)
                with self._lock:
                    self._look(reader)
                    self._idle_looks = 0 if self._watched else self._idle_looks + 1
                    if self._idle_looks > IDLE_LOOKS_BEFORE_ENDING:
                        self._signals = None
                        return

    def _look(self, reader: socket.socket) -> None:
        ctrl_c = False
        with suppress(BlockingIOError):
            ctrl_c = signal.SIGINT in reader.recv(4096)
        for watched in self._watched:
            watched.saw_ctrl_c |= ctrl_c and watched.on_main_thread
            # Again at each look: a solver ignores an interrupt that comes before it has begun.
            if watched.saw_ctrl_c or watched.call.is_overdue():
                # Z3's bindings raise here the error that the interrupted call has just left.
                with suppress(Exception):
                    watched.interrupt()


@contextmanager
def _announcing_signals(writer: socket.socket, on_main_thread: bool) -> Iterator[None]:
    if not on_main_thread:
        yield
        return
    previous = signal.set_wakeup_fd(writer.fileno())
    try:
        if previous != _NO_DESCRIPTOR:
            # An event loop is listening, and must not miss a signal.
            signal.set_wakeup_fd(previous)
        yield
    finally:
        signal.set_wakeup_fd(previous)


_watchdog = _Watchdog()
if hasattr(os, "register_at_fork"):
    # A forked child has no watcher, and the lock may have been held.
    os.register_at_fork(after_in_child=lambda: _Watchdog.__init__(_watchdog))


@contextmanager
def interrupting(budget: Budget, interrupt: Callable[[], object]) -> Iterator[None]:
    """Call `interrupt` from another thread if the block outlasts the budget, or on Ctrl-C."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    with SolverCall(budget) as call, _watchdog.watching(_Watched(call, interrupt, on_main_thread)):
        yield
