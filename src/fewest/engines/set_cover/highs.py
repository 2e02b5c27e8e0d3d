"""Set cover as an integer program, which HiGHS solves by branch and bound.

It stops at a limit on work, or when the budget does, with the best cover and bound so far.
"""

import math
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from fewest.core.budget import Budget, SolverCall
from fewest.engines.set_cover.holders import contents_of

# HiGHS asks whether to stop at fixed points of its search. The work between two of them grows
# with the matrix, so a run may ask WORK / (entries + OVERHEAD) times.
WORK = 3_000_000
OVERHEAD = 1_000
# Branching does not close a gap of more than this many sets and this share of the cover within
# that work, so such an instance gets the bound of its linear program and no more.
HOPELESS_GAP = 4
HOPELESS_SHARE = 0.2
# How far a bound may lie above a whole number through rounding alone.
TOLERANCE = 1e-6

_OPTIONS = {
    "output_flag": False,
    "parallel": "off",
    "threads": 1,
    "mip_rel_gap": 0.0,
    # Strong branching does much work between two checks of the limit.
    "mip_pscost_minreliable": 0,
    # These solve smaller programs, which cannot be cancelled. The local search does their job.
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_root_reduced_cost": False,
}


def solve_cover(
    masks: Sequence[int], start: Sequence[int], effort: float, costs: Sequence[int] | None = None
) -> tuple[list[int], int]:
    """A cover no worse than `start`, and a lower bound on its objective.

    Without `costs` the objective is the number of sets. With them it is the total cost, among
    covers of no more sets than `start`.
    """
    # HiGHS swallows a KeyboardInterrupt in a callback, so the signal is held back until it returns.
    ctrl_c = Budget()
    with ctrl_c.catching_interrupts(), _highs() as solver, SolverCall(Budget.current()) as call:
        # Some of its stages heed the time limit but ask no callback.
        solver.setOptionValue("time_limit", call.time_limit)
        result = _solve(
            solver, lambda: ctrl_c.cancelled or call.is_overdue(), masks, start, effort, costs
        )
    if ctrl_c.cancelled:
        signal.raise_signal(signal.SIGINT)
    return result


@contextmanager
def _highs() -> Iterator[Any]:
    """A solver that starts no threads: a forked child would wait for them for ever."""
    import highspy

    solver = highspy.Highs()
    for option, value in _OPTIONS.items():
        solver.setOptionValue(option, value)
    # The number of threads is fixed by the first run on this thread, which may be the user's.
    highspy.Highs.resetGlobalScheduler(False)
    try:
        yield solver
    finally:
        highspy.Highs.resetGlobalScheduler(False)


def _solve(
    solver: Any,
    must_stop: Callable[[], bool],
    masks: Sequence[int],
    start: Sequence[int],
    effort: float,
    costs: Sequence[int] | None,
) -> tuple[list[int], int]:
    import highspy

    solver.cbSimplexInterrupt.subscribe(lambda event: event.interrupt(must_stop()))
    contents = contents_of(masks)
    for _ in masks:
        solver.addRow(1, highspy.kHighsInf, 0, [], [])
    for index, items in contents.items():
        solver.addCol(costs[index] if costs else 1, 0, 1, len(items), items, [1] * len(items))
    bound = 0
    if costs:
        solver.addRow(0, len(start), len(contents), list(range(len(contents))), [1] * len(contents))
    else:
        solver.run()
        if solver.getModelStatus() == highspy.HighsModelStatus.kOptimal:
            bound = _rounded_up(solver.getInfo().objective_function_value)
        if not 0 < len(start) - bound <= effort * max(HOPELESS_GAP, HOPELESS_SHARE * len(start)):
            return list(start), bound

    for column in range(len(contents)):
        solver.changeColIntegrality(column, highspy.HighsVarType.kInteger)
    known, started = highspy.HighsSolution(), set(start)
    known.col_value = [float(index in started) for index in contents]
    solver.setSolution(known)

    checks_left = effort * WORK / (sum(map(len, contents.values())) + OVERHEAD)

    def stop_when_spent(event: Any) -> None:
        nonlocal checks_left
        checks_left -= 1
        if checks_left < 0 or must_stop():
            event.interrupt()

    solver.cbMipInterrupt.subscribe(stop_when_spent)
    solver.run()

    solution = solver.getSolution()
    chosen = list(start)
    if solution.value_valid:
        chosen = [index for index, x in zip(contents, solution.col_value, strict=True) if round(x)]
    return chosen, max(bound, _rounded_up(solver.getInfo().mip_dual_bound))


def _rounded_up(bound: float) -> int:
    return math.ceil(bound - TOLERANCE) if math.isfinite(bound) else 0
