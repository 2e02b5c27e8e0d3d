"""Rows under construction: some cells settled, the rest open, and always a valid way to finish."""

from random import Random

import numpy as np

from fewest.engines.covering_arrays.logic.formula import Formula
from fewest.engines.covering_arrays.logic.repair import IMPOSSIBLE, POSSIBLE, list_changes, mend
from fewest.engines.covering_arrays.logic.solver import Solver, assume, commit, deduce, undo
from fewest.engines.covering_arrays.native import Bytes, Ints, State, entry, ints, kernel
from fewest.engines.covering_arrays.native.primitives import at
from fewest.engines.covering_arrays.space import Space
from fewest.engines.covering_arrays.tuples.row_bitsets import (
    NONE,
    Holdings,
    clear_bit,
    row_mask,
    rows_of,
    set_bit,
)


class Draft(State):
    formula: Formula
    solver: Solver
    rows: int
    room: int
    holdings: Holdings  # the settled cells
    admitting: Holdings  # the rows where a value is not yet known to be ruled out
    cells: Ints  # for each row, a valid completion
    truths: Bytes  # for each row, what its settled cells imply
    truth_size: int
    facts: Bytes
    some_row: Ints
    changes: Ints

    def __init__(self, space: Space, given: Ints, random: Random) -> None:
        super().__init__()
        self.formula = formula = space.formula
        self.solver = space.solver(random)
        self.live = space.live
        self.facts, self.truth_size = space.facts.copy(), 2 * formula.constrained_variables
        self.some_row = space.some_row
        self.changes = ints(formula.parameters)
        self.rows = len(given)
        self.cells = given.ravel()
        self.truths = np.zeros(len(given) * self.truth_size, np.int8)
        self.holdings = Holdings(formula.values, given)
        self.admitting = Holdings(formula.values, given[:0], len(given))
        self.room = len(given)
        self.make_room(len(given) + 64)

    def make_room(self, rows: int) -> None:
        """Allow `rows` rows, and one more on which a tuple is tried before it gets a row."""
        formula, nothing = self.formula, ints(0).reshape(0, 1)
        holdings, admitting = (Holdings(formula.values, nothing, rows + 1) for _ in range(2))
        for larger, smaller in ((holdings, self.holdings), (admitting, self.admitting)):
            larger.by_value()[:, : smaller.stride] = smaller.by_value()
            larger.words = self.holdings.words
        admitting.by_value()[self.live] |= row_mask(slice(self.rows, None), admitting.stride)
        self.holdings, self.admitting = holdings, admitting
        self.cells = np.resize(self.cells, (rows + 1) * formula.parameters)
        self.truths = np.resize(self.truths, (rows + 1) * self.truth_size)
        self.room = rows

    def completed(self) -> Ints:
        return self.cells.reshape(self.room + 1, self.formula.parameters)[: self.rows]


@kernel
def _settle(draft: Draft, row: int, value: int) -> None:
    formula = draft.formula
    parameter = formula.owner[value]
    draft.cells[row * formula.parameters + parameter] = value
    set_bit(rows_of(draft.holdings, value), row)
    for other in range(formula.first_value[parameter], formula.first_value[parameter + 1]):
        if other != value:
            clear_bit(rows_of(draft.admitting, other), row)


@entry
def clear_spare_row(draft: Draft, completion: Ints) -> None:
    """Ready the row after the last, in which nothing is settled yet."""
    parameters, truths = draft.formula.parameters, at(draft.truths, draft.rows * draft.truth_size)
    cells, facts = at(draft.cells, draft.rows * parameters), draft.facts
    for parameter in range(parameters):
        cells[parameter] = completion[parameter]
    for literal in range(draft.truth_size):
        truths[literal] = facts[literal]


@entry
def take_spare_row(draft: Draft) -> None:
    draft.rows += 1
    draft.holdings.words = draft.admitting.words = (draft.rows + 63) >> 6


@kernel
def try_values(draft: Draft, row: int, values: Ints, count: int, patience: int) -> int:
    """Whether the row can take the values. If so, its completion is changed to hold them.

    The solver is left with what they imply, for the caller to commit or undo.
    """
    formula, solver = draft.formula, draft.solver
    cells = at(draft.cells, row * formula.parameters)
    solver.truth = at(draft.truths, row * draft.truth_size)
    for place in range(count):
        value = values[place]
        if (
            value != NONE
            and formula.constrained[formula.owner[value]]
            and not assume(solver, value)
        ):
            return IMPOSSIBLE
    if not solver.assigned:
        return POSSIBLE
    if not deduce(solver):
        return IMPOSSIBLE
    implied = solver.assigned
    outcome = mend(solver, cells, patience, 0)
    if outcome == POSSIBLE:
        for place in range(list_changes(solver, draft.changes)):
            cells[formula.owner[draft.changes[place]]] = draft.changes[place]
    undo(solver, implied)
    return outcome


@entry
def put(draft: Draft, row: int, values: Ints, count: int, patience: int) -> int:
    """Settle the values in the row, with all that they imply, if the row can take them."""
    formula, solver = draft.formula, draft.solver
    outcome = try_values(draft, row, values, count, patience)
    if outcome != POSSIBLE:
        undo(solver, 0)
        return outcome
    for place in range(solver.assigned):
        literal = solver.trail[place]
        if formula.value_of[literal] == NONE:
            clear_bit(rows_of(draft.admitting, formula.value_of[literal ^ 1]), row)
        else:
            _settle(draft, row, formula.value_of[literal])
    commit(solver)
    for place in range(count):
        if values[place] != NONE:
            _settle(draft, row, values[place])
    return POSSIBLE
