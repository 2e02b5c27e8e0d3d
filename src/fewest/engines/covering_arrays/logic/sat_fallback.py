"""A full SAT solver, for the first valid row and for questions too hard for the kernels."""

from collections.abc import Iterable, Iterator
from itertools import count, pairwise

import numpy as np

from fewest.engines.covering_arrays.logic.formula import Formula
from fewest.engines.covering_arrays.native import Ints
from fewest.engines.covering_arrays.problem import Diagram, at_most_one
from fewest.engines.sat import SatSolver

# Enough for seconds of search. A tuple that is still open after that is reported as unknown.
TUPLE_CONFLICTS = 200_000


def dimacs(literals: Ints) -> list[int]:
    """The kernels' literals, `2 * variable + is_negated`, as signed numbers from 1."""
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


class SatFallback:
    """Its questions raise UndecidedError after so many `conflicts`, or when the budget stops."""

    def __init__(self, formula: Formula, clauses: Iterable[list[int]] | None = None) -> None:
        """Takes the formula's own clauses unless others are given."""
        if clauses is None:
            constrained = np.flatnonzero(formula.constrained).tolist()
            clauses = plain_clauses(formula, constrained, count(formula.variables + 1))
        self._formula, self._solver = formula, SatSolver("glucose4", clauses)

    def model(self, assumptions: list[int], conflicts: int | None) -> list[int] | None:
        """A solution in DIMACS form, or None when there is none."""
        return self._solver.model() if self._solver.solve(assumptions, conflicts) else None

    def row_with(self, values: Ints, conflicts: int | None = TUPLE_CONFLICTS) -> Ints | None:
        """A valid row that holds `values`, or None when there is none."""
        formula = self._formula
        bound = values[formula.constrained[formula.owner[values]] > 0]
        model = self.model(dimacs(formula.literal_of[bound]), conflicts)
        if model is None:
            return None
        row = row_of(formula, model, formula.constrained_variables)
        row[formula.owner[values]] = values
        return row
