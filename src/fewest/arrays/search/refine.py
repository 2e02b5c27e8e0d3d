"""Searches that keep the number of rows: the best few rows, and weighted values in free cells."""

from collections.abc import Sequence
from contextlib import suppress
from random import Random
from time import monotonic

import numpy as np

from fewest.arrays.building.construct import completed
from fewest.arrays.chance import below
from fewest.arrays.native import Ints, Longs, entry, ints
from fewest.arrays.native.primitives import at
from fewest.arrays.problem import Budget, Problem, Row
from fewest.arrays.search.board import Board, change, delete_row
from fewest.arrays.search.ledger import MOST_WORTH, WORTH_SCALE, Ledger
from fewest.arrays.search.moves import Moves, force
from fewest.arrays.search.steps import Search, run, work_done
from fewest.arrays.space import Space, as_rows, numbered
from fewest.arrays.tuples.holdings import NONE

# With more tuples than this left out, the search could not improve much on the greedy choice.
MOST_MISSING = 1 << 20
WORK_PER_EFFORT = 150_000_000
SLICE = 30_000_000


def _worth(space: Space) -> Longs:
    worth = np.full(space.formula.values, WORTH_SCALE, np.int64)
    for (parameter, value), weight in space.problem.weights.items():
        worth[space.problem.offsets[parameter] + value] = min(
            max(1, weight * WORTH_SCALE), MOST_WORTH
        )
    return worth


def best_rows(
    problem: Problem,
    rows: Sequence[Row],
    count: int,
    budget: Budget,
    *,
    seeds: Sequence[Row] = (),
    given: Sequence[Row] = (),
) -> list[list[int]]:
    """`count` valid rows that cover much weight, from a complete suite in priority order."""
    started = monotonic()
    if not 0 < count < len(rows) or (budget.seconds is None and not budget.effort):
        return [list(row) for row in rows[:count]]
    space, random = Space(problem), Random(budget.seed)
    columns = space.formula.parameters
    fixed = numbered(problem, given, columns)
    cells = completed(space, fixed, numbered(problem, rows, columns), random)
    worth = _worth(space) if problem.weights else None
    ledger = Ledger(space.formula.values, space.width, 2 * MOST_MISSING, worth)
    search = Search(
        space, cells, len(given), numbered(problem, seeds[:count], columns), random, ledger
    )
    while search.board.rows > len(given) + count and ledger.entries < MOST_MISSING:
        delete_row(search.board, search.board.rows - 1)
    if ledger.entries < MOST_MISSING:
        limit = work_done(search) + budget.effort * WORK_PER_EFFORT
        with suppress(KeyboardInterrupt):
            while search.best_missing and not ledger.overflowed:
                run(search, work_done(search) + SLICE)
                if budget.seconds is None and work_done(search) > limit:
                    break
                if budget.seconds is not None and monotonic() - started > budget.seconds:
                    break
    return as_rows(problem, search.best_cells()[len(given) : len(given) + count])


def favour_weights(space: Space, cells: Ints, given: int, seeds: Ints, random: Random) -> Ints:
    """Draw again, by weight, each cell that no tuple depends on."""
    board = Board(space, cells, Ledger(space.formula.values, space.width, 1, None))
    weighted = np.array(sorted({parameter for parameter, _ in space.problem.weights}), np.int32)
    moves = Moves(space, board, given, seeds, random)
    _redraw(moves, weighted, len(weighted), _worth(space) * space.live, ints(1))
    return board.cells.reshape(cells.shape)


@entry
def _redraw(moves: Moves, parameters: Ints, count: int, worth: Longs, drawn: Ints) -> None:
    board, formula = moves.board, moves.board.formula
    for row in range(moves.given, board.rows):
        for place in range(count):
            parameter = parameters[place]
            if at(board.loss, row * formula.parameters)[parameter]:
                continue
            total, drawn[0] = 0, NONE
            for value in range(formula.first_value[parameter], formula.first_value[parameter + 1]):
                total += worth[value]
                if below(moves.chance, total) < worth[value]:
                    drawn[0] = value
            if force(moves, row, drawn, 1, 0) == 1:
                change(board, row, drawn, 1, True)
