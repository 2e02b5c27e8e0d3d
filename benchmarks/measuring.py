"""What the benchmarks share: the outside models' folder, timed processes and Markdown tables."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from threading import Timer

SHARED = Path(__file__).resolve().parents[2] / "shared"
FEWEST = [sys.executable, "-m", "fewest"]


@dataclass(frozen=True)
class Finished:
    status: int
    output: str
    errors: str
    wall: float
    cpu: float
    megabytes: int


def run_process(command, *, limit=None, folder=None):
    """Run `command` to its end, or kill it after `limit` seconds.

    Linux starts a child's peak memory at its parent's, so call this from a small process.
    """
    with TemporaryFile("w+", encoding="utf-8") as out, TemporaryFile("w+", encoding="utf-8") as err:
        began = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=out, stderr=err)
        timer = Timer(limit, child.kill)
        timer.start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - began
            child.returncode = os.waitstatus_to_exitcode(status)
        finally:
            timer.cancel()
            child.kill()
        out.seek(0)
        err.seek(0)
        cpu, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024
        return Finished(child.returncode, out.read(), err.read(), wall, cpu, megabytes)


def print_row(cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(titles, labels=1):
    """The first `labels` columns hold text, and the others numbers."""
    print_row(titles)
    print(f"|{'---|' * labels}{'--:|' * (len(titles) - labels)}")
