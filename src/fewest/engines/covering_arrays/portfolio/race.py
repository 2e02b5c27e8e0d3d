"""Runs the contenders side by side and picks the winner.

Under a budget of work there are always two, and a proof wins by the work that it took rather than
by when it came. So the number of cores changes nothing but the time.
"""

import os
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from math import inf

from fewest.core.progress import listening, report_progress
from fewest.core.results import counted
from fewest.engines.covering_arrays.portfolio.task import Task
from fewest.engines.covering_arrays.portfolio.worker import Contender

# Each has its own copy of the search, and little is gained past this many.
MOST_CONTENDERS = 16
SECONDS_BETWEEN_REPORTS = 0.05


class _CalledOffError(Exception):
    pass


def race(task: Task, seed: int) -> tuple[Contender, int, bool]:
    """The winner, the best bound that anyone proved, and whether Ctrl-C ended the race."""
    allowance = task.allowance
    entrants = 2 if allowance.deadline is None else min(_cores(), MOST_CONTENDERS)
    contenders = [Contender(task, number, seed) for number in range(entrants)]
    finish_line = [inf]

    def run(contender: Contender) -> None:
        def check(_stage: str, _done: float | None) -> None:
            late = allowance.deadline is not None and allowance.spent(0) > 1
            if late or contender.work > min(finish_line):
                raise _CalledOffError

        with suppress(_CalledOffError), listening(check):
            contender.race()
        if contender.proved:
            finish_line.append(contender.work if allowance.deadline is None else -1)

    interrupted = False
    with ThreadPoolExecutor(entrants) as pool:
        try:
            runs = [pool.submit(run, contender) for contender in contenders]
            while wait(runs, SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION).not_done:
                rows = min(len(contender.best) for contender in contenders) - len(task.given)
                done = allowance.spent(min(contender.work for contender in contenders))
                report_progress(f"Shrinking from {counted(rows, 'test')}", min(done, 0.99))
            for each in runs:
                each.result()
        except KeyboardInterrupt:
            interrupted = True
        finally:
            finish_line.append(-1)
    winner = min(
        contenders, key=lambda each: (not each.proved, each.work * each.proved, len(each.best))
    )
    return winner, max(contender.least for contender in contenders), interrupted


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
