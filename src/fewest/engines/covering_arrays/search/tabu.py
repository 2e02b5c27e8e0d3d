"""Shrinks a suite by tabu search with tuple weighting, in the family of TCA (Lin et al., 2015).

It deletes the row that alone holds the least weight, and changes cells until every tuple is covered
again. A step scores the moves for a few uncovered tuples, first in the rows that are one cell away
from holding them. It makes the best move, even a bad one, and the changed cells are then tabu for a
few steps. While moves improve nothing the uncovered tuples gain weight, so hard ones count most.

When shrinking, `best` is always a valid suite with all the tuples of the one it started from.
"""

from random import Random

from fewest.engines.covering_arrays.native import Ints, Struct, entry, kernel
from fewest.engines.covering_arrays.rng import below
from fewest.engines.covering_arrays.search.moves import (
    NEVER,
    MoveSelector,
    make_move,
    repair_best_moves,
    score_moves,
    start_choosing,
)
from fewest.engines.covering_arrays.search.state import SearchState, decay_weights, delete_row
from fewest.engines.covering_arrays.search.tuple_weights import TupleWeights
from fewest.engines.covering_arrays.space import TupleSpace
from fewest.engines.covering_arrays.stopping import Checkpoint

# Uncovered tuples scored in a step. More make each step better, but not by as much as it costs.
SAMPLES = 2
# A changed cell is tabu for this many steps, and up to as many again.
TENURE = 3
# Weights rise on one in so many of the steps that improve nothing.
STEPS_PER_TICK = 2
# With a fixed number of rows there are no weights, so one bad move in this many gives the way out.
ODDS_OF_A_BAD_MOVE = 1000
# Weights decay when their table is this full. If it then stays this full, it is too small.
DECAY_PERCENT, OVERFLOW_PERCENT = 75, 50

# The work of a step besides its moves, and of looking whether a row must be saved.
WORK_PER_STEP, WORK_PER_SAVED_ROW = 60, 2


class TabuSearch(Struct):
    state: SearchState
    moves: MoveSelector
    shrinking: bool  # otherwise the number of rows is fixed, and the most worth is wanted
    target: int
    best: Ints
    best_rows: int
    best_missing: int
    steps: int

    def __init__(
        self,
        space: TupleSpace,
        cells: Ints,
        given: int,
        seeds: Ints,
        random: Random,
        weights: TupleWeights,
        checkpoint: Checkpoint,
    ) -> None:
        super().__init__()
        self.state = SearchState(space, cells, weights, checkpoint)
        self.moves = MoveSelector(space, self.state, given, seeds, random)
        self.best, self.best_rows, self.best_missing = cells.ravel().copy(), len(cells), NEVER

    def best_cells(self) -> Ints:
        return self.best.reshape(-1, self.state.formula.parameters)[: self.best_rows].copy()


@entry
def work_done(search: TabuSearch) -> int:
    return search.moves.work + search.state.enumerator.work + search.moves.solver.work


@kernel
def _step(search: TabuSearch) -> None:
    moves, weights, rng = search.moves, search.state.weights, search.moves.rng
    search.steps += 1
    moves.work += WORK_PER_STEP
    start_choosing(moves, search.steps - TENURE - 1 - below(rng, TENURE + 1))
    uncovered = weights.uncovered_count
    for turn in range(min(SAMPLES, uncovered)):
        pick = turn if uncovered <= SAMPLES else below(rng, uncovered)
        score_moves(moves, weights.uncovered[pick], False)
    repair_best_moves(moves)
    if moves.score < 0:
        score_moves(moves, weights.uncovered[below(rng, uncovered)], True)
        repair_best_moves(moves)
    if moves.size and (search.shrinking or moves.score >= 0 or not below(rng, ODDS_OF_A_BAD_MOVE)):
        make_move(moves, search.steps)
    if search.shrinking and moves.score <= 0 and not below(rng, STEPS_PER_TICK):
        weights.clock += 1


@kernel
def _save(search: TabuSearch) -> None:
    state, parameters = search.state, search.state.formula.parameters
    for row in range(state.rows):
        if state.unsaved[row]:
            state.unsaved[row] = 0
            for cell in range(row * parameters, (row + 1) * parameters):
                search.best[cell] = state.cells[cell]
    search.best_rows, search.best_missing = state.rows, state.weights.uncovered_worth
    search.moves.work += WORK_PER_SAVED_ROW * state.rows


@entry
def run(search: TabuSearch, work_limit: int) -> None:
    """Search until the work is spent, the target is met or the table of weights overflows."""
    state, weights, seeded = search.state, search.state.weights, search.moves.seeded
    while work_done(search) < work_limit and not weights.overflowed:
        if not weights.uncovered_count:
            _save(search)
            if not search.shrinking or state.rows <= max(search.target, seeded, 1):
                return
            cheapest = seeded
            for row in range(seeded, state.rows):
                if state.row_loss[row] <= state.row_loss[cheapest]:
                    cheapest = row
            delete_row(state, cheapest)
            continue
        if state.rows == search.moves.given:
            return
        if not search.shrinking and weights.uncovered_worth < search.best_missing:
            _save(search)
        if 100 * weights.entries > DECAY_PERCENT * weights.capacity:
            decay_weights(state)
            weights.overflowed = 100 * weights.uncovered_count > OVERFLOW_PERCENT * weights.capacity
        _step(search)
