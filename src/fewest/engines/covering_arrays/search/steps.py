"""The local search that covers a suite's tuples again after a row is deleted.

A step looks at a few uncovered tuples, and first at the rows that are one cell away from holding
each. It makes the best move, even a bad one. While moves improve nothing, the uncovered tuples gain
weight, so the hard ones come to count most.
"""

from random import Random

from fewest.engines.covering_arrays.native import Ints, State, entry, kernel
from fewest.engines.covering_arrays.rng import below
from fewest.engines.covering_arrays.search.moves import (
    NEVER,
    Moves,
    make_move,
    mend_shortlist,
    start_choosing,
    weigh_rows,
)
from fewest.engines.covering_arrays.search.state import Board, delete_row, fade_weights
from fewest.engines.covering_arrays.search.tuple_weights import Ledger
from fewest.engines.covering_arrays.space import Space

SAMPLES = 2
# A changed cell rests for this many steps, and up to as many again.
TENURE = 3
STEPS_PER_TICK = 2
# With a fixed number of rows there are no weights, so one bad move in this many gives the way out.
ODDS_OF_A_BAD_MOVE = 1000


class Search(State):
    board: Board
    moves: Moves
    shrinking: bool  # otherwise the number of rows is fixed, and the most worth is wanted
    target: int
    best: Ints
    best_rows: int
    best_missing: int
    steps: int

    def __init__(
        self, space: Space, cells: Ints, given: int, seeds: Ints, random: Random, ledger: Ledger
    ) -> None:
        super().__init__()
        self.board = Board(space, cells, ledger)
        self.moves = Moves(space, self.board, given, seeds, random)
        self.best, self.best_rows, self.best_missing = cells.ravel().copy(), len(cells), NEVER

    def best_cells(self) -> Ints:
        return self.best.reshape(-1, self.board.formula.parameters)[: self.best_rows].copy()


@entry
def work_done(search: Search) -> int:
    return search.moves.work + search.board.sweep.work + search.moves.solver.work


@kernel
def _step(search: Search) -> None:
    moves, ledger, chance = search.moves, search.board.ledger, search.moves.chance
    search.steps += 1
    moves.work += 60
    start_choosing(moves, search.steps - TENURE - 1 - below(chance, TENURE + 1))
    uncovered = ledger.uncovered_count
    for turn in range(min(SAMPLES, uncovered)):
        pick = turn if uncovered <= SAMPLES else below(chance, uncovered)
        weigh_rows(moves, ledger.uncovered[pick], False)
    mend_shortlist(moves)
    if moves.score < 0:
        weigh_rows(moves, ledger.uncovered[below(chance, uncovered)], True)
        mend_shortlist(moves)
    if moves.size and (
        search.shrinking or moves.score >= 0 or not below(chance, ODDS_OF_A_BAD_MOVE)
    ):
        make_move(moves, search.steps)
    if search.shrinking and moves.score <= 0 and not below(chance, STEPS_PER_TICK):
        ledger.clock += 1


@kernel
def _save(search: Search) -> None:
    board, parameters = search.board, search.board.formula.parameters
    for row in range(board.rows):
        if board.unsaved[row]:
            board.unsaved[row] = 0
            for cell in range(row * parameters, (row + 1) * parameters):
                search.best[cell] = board.cells[cell]
    search.best_rows, search.best_missing = board.rows, board.ledger.uncovered_worth
    search.moves.work += 2 * board.rows


@entry
def run(search: Search, work_limit: int) -> None:
    """Search until the work is spent, the target is met or the ledger overflows."""
    board, ledger, seeded = search.board, search.board.ledger, search.moves.seeded
    while work_done(search) < work_limit and not ledger.overflowed:
        if not ledger.uncovered_count:
            _save(search)
            if not search.shrinking or board.rows <= max(search.target, seeded, 1):
                return
            cheapest = seeded
            for row in range(seeded, board.rows):
                if board.row_loss[row] <= board.row_loss[cheapest]:
                    cheapest = row
            delete_row(board, cheapest)
            continue
        if board.rows == search.moves.given:
            return
        if not search.shrinking and ledger.uncovered_worth < search.best_missing:
            _save(search)
        if 4 * ledger.entries > 3 * ledger.capacity:
            fade_weights(board)
            ledger.overflowed = 2 * ledger.uncovered_count > ledger.capacity
        _step(search)
