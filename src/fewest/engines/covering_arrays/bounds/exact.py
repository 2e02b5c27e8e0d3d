"""For small problems, asks a SAT solver outright whether fewer rows can do."""

from itertools import count

import numpy as np

from fewest.engines.covering_arrays.logic.sat_fallback import Referee, dimacs, plain_clauses, row_of
from fewest.engines.covering_arrays.native import Ints
from fewest.engines.covering_arrays.space import Space
from fewest.engines.covering_arrays.tuples.enumeration import ANY_NUMBER
from fewest.engines.covering_arrays.tuples.held import Held
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE

# Rows times the clauses for each. Past this a proof is very rare, and writing them takes too long.
MOST_CLAUSES = 12_000


def is_small(space: Space, rows: int) -> bool:
    formula = space.formula
    per_row = (
        space.candidates * (space.width + 1)
        + formula.clauses
        + len(formula.children)
        + 3 * formula.values
    )
    return rows * per_row <= MOST_CLAUSES


def fewer_rows(
    space: Space, cells: Ints, given: int, exclusive: Ints, conflicts: int
) -> Ints | None:
    """A complete suite with one row less than `cells`, or None when there is none.

    Raises UndecidedError after so many conflicts. The `exclusive` tuples are each put in a row of
    their own, which rules out most reorderings of the rows.
    """
    formula, rows = space.formula, len(cells) - given - 1
    fresh = count(formula.variables + 1)
    one_row = list(plain_clauses(formula, range(formula.parameters), fresh))
    for parameter in np.flatnonzero(formula.constrained == 0).tolist():
        first, end = formula.first_value[parameter : parameter + 2]
        one_row.append(dimacs(formula.literal_of[first:end]))
    holds = []
    for values in Held(space, cells).rare(slice(given), 0, ANY_NUMBER)[0]:
        holds.append(next(fresh))
        one_row += ([-holds[-1], x] for x in dimacs(formula.literal_of[values[values != NONE]]))
    span = next(fresh)

    def in_row(clause: list[int], row: int) -> list[int]:
        return [x + row * span if x > 0 else x - row * span for x in clause]

    clauses = [in_row(clause, row) for row in range(rows) for clause in one_row]
    clauses += (list(range(x, rows * span, span)) for x in holds)
    for row, values in enumerate(exclusive):
        clauses += (in_row([x], row) for x in dimacs(formula.literal_of[values[values != NONE]]))
    model = Referee(formula, clauses).model([], conflicts)
    if model is None:
        return None
    found = [row_of(formula, model[row * span :], formula.variables) for row in range(rows)]
    return np.vstack([cells[:given], *found])
