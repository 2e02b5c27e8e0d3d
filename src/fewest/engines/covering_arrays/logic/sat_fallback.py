"""A full SAT solver, for the first valid row and for questions too hard for the kernels."""

from collections.abc import Iterable, Iterator
from itertools import count, pairwise

import numpy as np

from fewest.engines.covering_arrays.logic.formula import Formula
from fewest.engines.covering_arrays.native import Ints
from fewest.engines.covering_arrays.problem import Diagram, at_most_one

# Enough for seconds of search. A tuple that is still open after that is reported as unknown.
CONFLICT_BUDGET = 200_000
CONFLICTS_BETWEEN_SIGNALS = 10_000


class UndecidedError(Exception):
    """The budget ran out."""


def dimacs(literals: Ints) -> list[int]:
    numbers = (literals >> 1) + 1
    return list(np.where(literals & 1, -numbers, numbers).tolist())


def plain_clauses(
    formula: Formula, parameters: Iterable[int], fresh: Iterator[int]
) -> Iterator[list[int]]:
    """The formula in DIMACS form, with "one value at most" spelt out for `parameters`."""
    literals = dimacs(formula.literals)
    clauses = [literals[start:end] for start, end in pairwise(formula.clause_start.tolist())]
    yield from clauses[: formula.clauses]
    of_value, first_value = dimacs(formula.literal_of), formula.first_value.tolist()
    for diagram, unless in zip(formula.as_given, clauses[formula.clauses :], strict=True):
        renumbered = Diagram(diagram.nodes, unless)
        yield from renumbered.clauses(lambda p, value: of_value[first_value[p] + value], fresh)
    for parameter in parameters:
        values = of_value[first_value[parameter] : first_value[parameter + 1]]
        if len(values) > 2:
            yield from at_most_one(values, fresh)


def row_of(formula: Formula, model: list[int], variables: int) -> Ints:
    """The row that the first variables of a model describe, with first values elsewhere."""
    signs = np.array(model[:variables], np.int64)
    chosen = formula.value_of[2 * np.arange(len(signs)) + (signs < 0)]
    row = formula.first_value[:-1].copy()
    row[formula.owner[chosen[chosen >= 0]]] = chosen[chosen >= 0]
    return row


class Referee:
    def __init__(self, formula: Formula, clauses: Iterable[list[int]] | None = None) -> None:
        """Takes the formula's own clauses unless others are given."""
        from pysat.solvers import Solver

        if clauses is None:
            constrained = np.flatnonzero(formula.constrained).tolist()
            clauses = plain_clauses(formula, constrained, count(formula.variables + 1))
        self._formula, self._solver = formula, Solver(name="glucose4", bootstrap_with=clauses)

    def model(self, assumptions: list[int], budget: int) -> list[int] | None:
        for left in range(budget, 0, -CONFLICTS_BETWEEN_SIGNALS):
            self._solver.conf_budget(min(left, CONFLICTS_BETWEEN_SIGNALS))
            # This way python-sat leaves signals to Python, and lets other threads run.
            possible = self._solver.solve_limited(assumptions, expect_interrupt=True)
            if possible is not None:
                return list(self._solver.get_model()) if possible else None
        raise UndecidedError

    def row_with(self, values: Ints, budget: int = CONFLICT_BUDGET) -> Ints | None:
        """A valid row that holds `values`, or None when there is none."""
        formula = self._formula
        bound = values[formula.constrained[formula.owner[values]] > 0]
        model = self.model(dimacs(formula.literal_of[bound]), budget)
        if model is None:
            return None
        row = row_of(formula, model, formula.constrained_variables)
        row[formula.owner[values]] = values
        return row
