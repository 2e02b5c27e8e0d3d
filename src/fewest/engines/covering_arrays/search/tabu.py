"""The local search that covers a suite's tuples again after a row is deleted.

A step looks at a few uncovered tuples, and first at the rows that are one cell away from holding
each. It makes the best move, even a bad one. While moves improve nothing, the uncovered tuples gain
weight, so the hard ones come to count most.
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

SAMPLES = 2
# A changed cell rests for this many steps, and up to as many again.
TENURE = 3
STEPS_PER_TICK = 2
# With a fixed number of rows there are no weights, so one bad move in this many gives the way out.
ODDS_OF_A_BAD_MOVE = 1000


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
    ) -> None:
        super().__init__()
        self.state = SearchState(space, cells, weights)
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
    moves.work += 60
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
    search.moves.work += 2 * state.rows


@entry
def run(search: TabuSearch, work_limit: int) -> None:
    """TabuSearch until the work is spent, the target is met or the weights overflows."""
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
        if 4 * weights.entries > 3 * weights.capacity:
            decay_weights(state)
            weights.overflowed = 2 * weights.uncovered_count > weights.capacity
        _step(search)
