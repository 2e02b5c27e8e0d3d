"""Every call to a SAT solver, under a limit on work and the current `Budget`.

The solver runs in slices of a fraction of a second, and keeps what it has learnt between them.
Python acts on Ctrl-C between two slices, and the budget is consulted there. Slices are counted in
conflicts and propagations, so a limit ends a call at the same point on every computer.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from fewest.core.budget import Budget, SolverCall, UndecidedError
from fewest.core.option_names import option

# A slice ends at whichever comes first. Large formulas have few conflicts in a second.
SLICE_CONFLICTS = 10_000
SLICE_PROPAGATIONS = 1_000_000
# A slice once the budget has run out. Questions about real models rarely need a hundred.
SHORT_SLICE_CONFLICTS = 500
# What the hard questions to one solver may take together at the default effort: some ten seconds.
# A question that is answered within its first slice is not counted.
HARD_CONFLICTS = 1_000_000

Backend = Literal["minisat22", "glucose4"]


class SatSolver:
    """An incremental solver for clauses in DIMACS form."""

    def __init__(self, backend: Backend, clauses: Iterable[Sequence[int]]) -> None:
        from pysat.solvers import Glucose4, Minisat22

        self._solver: Any = Glucose4() if backend == "glucose4" else Minisat22()
        self._hard_conflicts = 0
        self.add(clauses)

    def add(self, clauses: Iterable[Sequence[int]]) -> None:
        for clause in clauses:
            self._solver.add_clause(clause)

    def solve(self, assumptions: Sequence[int] = (), conflicts: int | None = None) -> bool:
        """Whether the clauses and the assumed literals can all hold.

        Raises UndecidedError after so many `conflicts`, or when the budget stops. Without a limit
        of its own, the call may use what is left of `HARD_CONFLICTS`, or go on until a deadline.
        """
        budget = Budget.current()
        left = self._allowance(budget) if conflicts is None else conflicts
        with SolverCall(budget) as call:
            while left > 0 and not call.is_overdue():
                size = int(min(left, SHORT_SLICE_CONFLICTS if budget.stopped else SLICE_CONFLICTS))
                self._solver.conf_budget(size)
                self._solver.prop_budget(SLICE_PROPAGATIONS)
                # This way python-sat lets other threads run, and leaves signals to Python. Its own
                # handler for Ctrl-C crashes on Windows.
                answer: bool | None = self._solver.solve_limited(assumptions, expect_interrupt=True)
                if answer is not None:
                    return answer
                left -= size
                self._hard_conflicts += size
        raise UndecidedError(_why_undecided(budget))

    def _allowance(self, budget: Budget) -> float:
        if budget.is_timed:
            return math.inf
        # A low effort asks for a quick search, not for an error.
        allowed = HARD_CONFLICTS * max(budget.effort, 1)
        return max(allowed - self._hard_conflicts, SHORT_SLICE_CONFLICTS)

    def model(self) -> list[int]:
        """After the answer True: a literal for each variable, in order."""
        return list(self._solver.get_model())

    def core(self) -> list[int]:
        """After the answer False: some of the assumptions that cannot hold together."""
        return list(self._solver.get_core() or ())

    def prefer(self, literals: Sequence[int]) -> None:
        """Have the solver try these literals first."""
        self._solver.set_phases(literals)


def _why_undecided(budget: Budget) -> str:
    question = "the solver could decide which tests the rules allow"
    if budget.cancelled:
        return f"The search was cancelled before {question}."
    if budget.stopped:
        return f"The time ran out before {question}. Raise {option('time')}, or simplify the rules."
    return f"The work ran out before {question}. Raise {option('effort')}, or simplify the rules."
