"""Chooses the tabu search's next move: the best way to put an uncovered tuple into some row.

A move scores the weight of the uncovered tuples that it covers, less the loss of the cells that it
changes. One that touches a constrained parameter needs a repair of the row, which is costly. Such
moves wait in a heap by their score before repair, and are repaired only while they could still
win. The chosen move always leaves its row valid, and changes no tabu cell and no cell of a seed.
"""

from random import Random

import numpy as np

from fewest.engines.covering_arrays.logic.propagation import RepairSolver, assume, undo
from fewest.engines.covering_arrays.logic.repair import POSSIBLE, list_changes, repair
from fewest.engines.covering_arrays.native import (
    Bytes,
    Ints,
    Longs,
    Struct,
    at,
    byte_array,
    ints,
    kernel,
    longs,
    lowest_bit,
)
from fewest.engines.covering_arrays.rng import Xorshift, below
from fewest.engines.covering_arrays.search.state import SearchState, change
from fewest.engines.covering_arrays.space import TupleSpace
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE, rows_of

# A power of two, since a key holds the score above the index.
CAPACITY = 8192


class MoveHeap(Struct):
    """A binary max-heap of moves that may need a repair."""

    size: int
    keys: Longs
    row: Ints
    entry: Ints  # the uncovered tuple that the row would take
    gain: Longs

    def __init__(self) -> None:
        super().__init__()
        self.keys, self.gain = longs(CAPACITY + 1), longs(CAPACITY)
        self.row, self.entry = ints(CAPACITY), ints(CAPACITY)


@kernel
def add(heap: MoveHeap, row: int, entry: int, gain: int, loss: int) -> None:
    """Only before the first `pop`. A move that finds the heap full is dropped."""
    index = place = heap.size
    if index == CAPACITY:
        return
    heap.size += 1
    heap.row[index], heap.entry[index], heap.gain[index] = row, entry, gain
    keys, key = heap.keys, (gain - loss) * CAPACITY + index
    while place and keys[(place - 1) >> 1] < key:
        keys[place] = keys[(place - 1) >> 1]
        place = (place - 1) >> 1
    keys[place] = key


@kernel
def top_score(heap: MoveHeap) -> int:
    return int(heap.keys[0] // CAPACITY)


@kernel
def pop(heap: MoveHeap) -> int:
    """Remove the most promising move, and return its index."""
    assert heap.size > 0, "the heap is empty"
    heap.size -= 1
    keys, size = heap.keys, heap.size
    top, key, place = keys[0], keys[size], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += keys[child + 1] > keys[child]
        if keys[child] <= key:
            break
        keys[place] = keys[child]
        place = child
    keys[place] = key
    return int(top % CAPACITY)


# Beyond any step or score.
NEVER = 1 << 62

# Under heavy constraints most rows are costly to repair, and only trying many finds the cheap one.
MOST_REPAIRS = 256
# A repair with more conflicts than this changes too many cells to be a good move.
CONFLICTS_PER_ROW = 10
# A repair may cost this percentage of the move's gain, since the cells that it changes gain too.
REPAIR_GAIN_PERCENT = 150

# The work of each operation, in proportion to its time.
WORK_PER_SCORING, WORK_PER_SCORED_WORD, WORK_PER_SCORED_CELL = 20, 8, 4
WORK_PER_GAIN_TUPLE, WORK_PER_GAIN_WORD, WORK_PER_GAIN_ROW = 12, 4, 2
WORK_PER_PUSH, WORK_PER_REPAIR, WORK_PER_TRIAL_TUPLE = 10, 80, 8

# Marks in `in_trial`: a value that the row loses, or whose tuples are counted; and a new value.
EXCLUDED, ADDED = 1, 2


class MoveSelector(Struct):
    state: SearchState
    solver: RepairSolver
    rng: Xorshift
    given: int  # rows before this one never change
    seeded: int  # rows from `given` to this one have fixed cells
    seeds: Ints
    changed_at: Longs  # the step at which each cell last changed
    tabu_after: int  # cells that changed after this step are tabu
    work: int
    # The best move so far.
    row: int
    values: Ints
    size: int
    score: int
    age: int  # the last step at which one of its cells changed
    # Scratch.
    near_rows: Longs
    gain: Longs
    heap: MoveHeap
    trial: Ints
    in_trial: Bytes

    def __init__(
        self, space: TupleSpace, state: SearchState, given: int, seeds: Ints, random: Random
    ) -> None:
        super().__init__()
        parameters = space.formula.parameters
        self.state, self.solver, self.rng = state, space.solver(random), Xorshift(random)
        self.given, self.seeded, self.seeds = given, given + len(seeds), seeds.ravel()
        self.changed_at = longs(len(state.cells), -NEVER)
        self.changed_at[given * parameters + np.flatnonzero(seeds != NONE)] = NEVER
        self.values, self.trial = ints(parameters), ints(parameters)
        self.near_rows, self.gain = longs(state.bitsets.stride), longs(64 * state.bitsets.stride)
        self.heap, self.in_trial = MoveHeap(), byte_array(space.formula.values)


@kernel
def start_choosing(moves: MoveSelector, tabu_after: int) -> None:
    moves.size, moves.score, moves.tabu_after = 0, 1 - NEVER, tabu_after


@kernel
def make_move(moves: MoveSelector, step: int) -> None:
    formula = moves.state.formula
    change(moves.state, moves.row, moves.values, moves.size, True)
    for place in range(moves.size):
        moves.changed_at[moves.row * formula.parameters + formula.owner[moves.values[place]]] = step


@kernel
def _improves(moves: MoveSelector, score: int, age: int) -> bool:
    return score > moves.score or (score == moves.score and age < moves.age)


@kernel
def _propose(moves: MoveSelector, row: int, count: int, score: int, age: int) -> None:
    """Make the trial the chosen move if it is the best so far, the oldest cell on a tie."""
    if _improves(moves, score, age):
        moves.row, moves.size = row, count
        moves.score, moves.age = score, age
        for place in range(count):
            moves.values[place] = moves.trial[place]


@kernel
def _holding_the_rest(moves: MoveSelector, values: Ints, value: int, word: int) -> int:
    """One word of the rows that hold all of the tuple's `values` but `value`."""
    rows = -1
    for place in range(moves.state.weights.width):
        if values[place] != NONE and values[place] != value:
            rows &= rows_of(moves.state.bitsets, values[place])[word]
    return rows


@kernel
def _add_other_gains(moves: MoveSelector, entry: int, value: int) -> None:
    """Credit each of `near_rows` with the other uncovered tuples that `value` would give it."""
    weights, words = moves.state.weights, moves.state.bitsets.words
    width, gain, work = weights.width, moves.gain, 0
    holding = rows_of(moves.state.bitsets, value)
    place = weights.first_place[value]
    while place != NONE:
        other = place // width
        if other != entry:
            weight = weights.weight[other] + weights.clock
            for word in range(words):
                rows = moves.near_rows[word] & ~holding[word]
                if rows:
                    rows &= _holding_the_rest(moves, at(weights.values, other * width), value, word)
                while rows:
                    gain[word * 64 + lowest_bit(rows)] += weight
                    rows &= rows - 1
                    work += WORK_PER_GAIN_ROW
            work += WORK_PER_GAIN_TUPLE + WORK_PER_GAIN_WORD * words
        place = weights.next_place[place]
    moves.work += work


@kernel
def score_moves(moves: MoveSelector, entry: int, far: bool) -> None:
    """Score giving the tuple to each row that is one cell away from it, or if `far` to any row."""
    state, near_rows = moves.state, moves.near_rows
    weights, formula, words = state.weights, state.formula, state.bitsets.words
    values, length = at(weights.values, entry * weights.width), 0
    while length < weights.width and values[length] != NONE:
        length += 1
    for word in range(words):
        rows = 0
        for place in range(length):
            rows |= _holding_the_rest(moves, values, values[place], word)
        near_rows[word] = -1 if far else rows
    for place in range(length):
        _add_other_gains(moves, entry, values[place])
    weight, work = (
        weights.weight[entry] + weights.clock,
        WORK_PER_SCORING + WORK_PER_SCORED_WORD * words,
    )
    start = below(moves.rng, words)
    for turn in range(words):
        word = start + turn - (words if start + turn >= words else 0)
        rows = near_rows[word]
        while rows:
            row = word * 64 + lowest_bit(rows)
            rows &= rows - 1
            gain = weight + moves.gain[row]
            moves.gain[row] = 0
            if row < moves.given or row >= state.rows:
                continue
            count, loss, age, constrained = 0, 0, -NEVER, 0
            for place in range(length):
                parameter = formula.owner[values[place]]
                cell = row * formula.parameters + parameter
                differs = state.cells[cell] != values[place]
                moves.trial[count] = values[place]
                count += differs
                loss += state.loss[cell] * differs
                age = max(age, moves.changed_at[cell] if differs else -NEVER)
                constrained |= formula.constrained[parameter] & differs
            work += WORK_PER_SCORED_CELL * length
            if age > moves.tabu_after or not _improves(moves, gain - loss, age):
                continue
            if constrained:
                add(moves.heap, row, entry, gain, loss)
                work += WORK_PER_PUSH
            else:
                _propose(moves, row, count, gain - loss, age)
    moves.work += work


@kernel
def force(moves: MoveSelector, row: int, values: Ints, width: int, cost_limit: int) -> int:
    """Write to `trial` the changes that give the row `values` and keep it valid; count them."""
    state, solver = moves.state, moves.solver
    formula = state.formula
    cells = at(state.cells, row * formula.parameters)
    possible = True
    if row < moves.seeded:
        seed = at(moves.seeds, (row - moves.given) * formula.parameters)
        for parameter in range(formula.parameters):
            if seed[parameter] != NONE:
                assume(solver, seed[parameter])
    for place in range(width):
        if values[place] != NONE and not assume(solver, values[place]):
            possible = False
    count = 0
    solver.costs = at(state.loss, row * formula.parameters)
    if possible and repair(solver, cells, CONFLICTS_PER_ROW, cost_limit) == POSSIBLE:
        count = list_changes(solver, moves.trial)
    undo(solver, 0)
    moves.work += WORK_PER_REPAIR
    return count


@kernel
def _trial_gain(moves: MoveSelector, row: int, count: int) -> int:
    """The weight of the uncovered tuples that the row would hold after the trial's changes."""
    state, in_trial = moves.state, moves.in_trial
    weights, owner, width = state.weights, state.formula.owner, state.weights.width
    cells = at(state.cells, row * state.formula.parameters)
    for index in range(count):
        in_trial[cells[owner[moves.trial[index]]]] = EXCLUDED
        in_trial[moves.trial[index]] = ADDED
    gain = 0
    for index in range(count):
        place = weights.first_place[moves.trial[index]]
        while place != NONE:
            entry = place // width
            held = True
            for value_place in range(entry * width, (entry + 1) * width):
                value = weights.values[value_place]
                if value != NONE and in_trial[value] != ADDED:
                    held &= in_trial[value] == 0 and cells[owner[value]] == value
            if held:
                gain += weights.weight[entry] + weights.clock
            place = weights.next_place[place]
            moves.work += WORK_PER_TRIAL_TUPLE
        in_trial[moves.trial[index]] = EXCLUDED
    for index in range(count):
        in_trial[cells[owner[moves.trial[index]]]] = 0
        in_trial[moves.trial[index]] = 0
    return gain


@kernel
def repair_best_moves(moves: MoveSelector) -> None:
    """Repair the most promising rows, to learn what their moves really score."""
    state, heap = moves.state, moves.heap
    weights, formula = state.weights, state.formula
    for _ in range(min(MOST_REPAIRS, heap.size)):
        if top_score(heap) < moves.score + (moves.score > 0):
            break
        pick = pop(heap)
        row, values = heap.row[pick], at(weights.values, heap.entry[pick] * weights.width)
        cost_limit = heap.gain[pick] * REPAIR_GAIN_PERCENT // 100 - moves.score
        count = force(moves, row, values, weights.width, cost_limit)
        loss, age = 0, -NEVER
        for place in range(count):
            cell = row * formula.parameters + formula.owner[moves.trial[place]]
            loss += state.loss[cell]
            age = max(age, moves.changed_at[cell])
        if count and age <= moves.tabu_after:
            _propose(moves, row, count, _trial_gain(moves, row, count) - loss, age)
    heap.size = 0
