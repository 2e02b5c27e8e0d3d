"""Finds the best way to give an uncovered tuple to some row.

A move scores the weight of the uncovered tuples that it covers, less the loss of its cells.
"""

from random import Random

import numpy as np

from fewest.engines.covering_arrays.logic.repair import POSSIBLE, list_changes, mend
from fewest.engines.covering_arrays.logic.solver import Solver, assume, undo
from fewest.engines.covering_arrays.native import (
    Bytes,
    Ints,
    Longs,
    State,
    byte_array,
    ints,
    kernel,
    longs,
)
from fewest.engines.covering_arrays.native.primitives import at, lowest_bit
from fewest.engines.covering_arrays.rng import Chance, below
from fewest.engines.covering_arrays.search.move_heap import Shortlist, add, pop, top_score
from fewest.engines.covering_arrays.search.state import Board, change
from fewest.engines.covering_arrays.space import Space
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE, rows_of

NEVER = 1 << 62

# Under heavy constraints most rows are costly to mend, and only trying many finds the cheap one.
MOST_MENDINGS = 256
PATIENCE = 10


class Moves(State):
    board: Board
    solver: Solver
    chance: Chance
    given: int  # rows before this one never change
    seeded: int  # rows from `given` to this one have fixed cells
    seeds: Ints
    changed_at: Longs  # the step at which each cell last changed
    fresh: int  # cells that changed after this step are left alone
    work: int
    # The best move so far.
    row: int
    values: Ints
    size: int
    score: int
    age: int
    # Scratch.
    reach: Longs
    gain: Longs
    shortlist: Shortlist
    trial: Ints
    in_trial: Bytes

    def __init__(self, space: Space, board: Board, given: int, seeds: Ints, random: Random) -> None:
        super().__init__()
        parameters = space.formula.parameters
        self.board, self.solver, self.chance = board, space.solver(random), Chance(random)
        self.given, self.seeded, self.seeds = given, given + len(seeds), seeds.ravel()
        self.changed_at = longs(len(board.cells), -NEVER)
        self.changed_at[given * parameters + np.flatnonzero(seeds != NONE)] = NEVER
        self.values, self.trial = ints(parameters), ints(parameters)
        self.reach, self.gain = longs(board.holdings.stride), longs(64 * board.holdings.stride)
        self.shortlist, self.in_trial = Shortlist(), byte_array(space.formula.values)


@kernel
def start_choosing(moves: Moves, fresh: int) -> None:
    moves.size, moves.score, moves.fresh = 0, 1 - NEVER, fresh


@kernel
def make_move(moves: Moves, step: int) -> None:
    formula = moves.board.formula
    change(moves.board, moves.row, moves.values, moves.size, True)
    for place in range(moves.size):
        moves.changed_at[moves.row * formula.parameters + formula.owner[moves.values[place]]] = step


@kernel
def _improves(moves: Moves, score: int, age: int) -> bool:
    return score > moves.score or (score == moves.score and age < moves.age)


@kernel
def _propose(moves: Moves, row: int, count: int, score: int, age: int) -> None:
    """Make the trial the chosen move if it is the best so far, the oldest cell on a tie."""
    if _improves(moves, score, age):
        moves.row, moves.size = row, count
        moves.score, moves.age = score, age
        for place in range(count):
            moves.values[place] = moves.trial[place]


@kernel
def _holding_the_rest(moves: Moves, values: Ints, value: int, word: int) -> int:
    rows = -1
    for place in range(moves.board.ledger.width):
        if values[place] != NONE and values[place] != value:
            rows &= rows_of(moves.board.holdings, values[place])[word]
    return rows


@kernel
def _add_other_gains(moves: Moves, entry: int, value: int) -> None:
    """Credit each row in reach with the other uncovered tuples that `value` would give it."""
    ledger, words = moves.board.ledger, moves.board.holdings.words
    width, gain, work = ledger.width, moves.gain, 0
    holding = rows_of(moves.board.holdings, value)
    place = ledger.first_place[value] + 0
    while place != NONE:
        other = place // width
        if other != entry:
            weight = ledger.weight[other] + ledger.clock
            for word in range(words):
                rows = moves.reach[word] & ~holding[word]
                if rows:
                    rows &= _holding_the_rest(moves, at(ledger.values, other * width), value, word)
                while rows:
                    gain[word * 64 + lowest_bit(rows)] += weight
                    rows &= rows - 1
                    work += 2
            work += 12 + 4 * words
        place = ledger.next_place[place]
    moves.work += work


@kernel
def weigh_rows(moves: Moves, entry: int, far: bool) -> None:
    """Score giving the tuple to each row that is one cell away from it, or if `far` to any row."""
    board, reach = moves.board, moves.reach
    ledger, formula, words = board.ledger, board.formula, board.holdings.words
    values, length = at(ledger.values, entry * ledger.width), 0
    while length < ledger.width and values[length] != NONE:
        length += 1
    for word in range(words):
        rows = 0
        for place in range(length):
            rows |= _holding_the_rest(moves, values, values[place], word)
        reach[word] = -1 if far else rows
    for place in range(length):
        _add_other_gains(moves, entry, values[place])
    weight, work = ledger.weight[entry] + ledger.clock, 20 + 8 * words
    start = below(moves.chance, words)
    for turn in range(words):
        word = start + turn - (words if start + turn >= words else 0)
        rows = reach[word]
        while rows:
            row = word * 64 + lowest_bit(rows)
            rows &= rows - 1
            gain = weight + moves.gain[row]
            moves.gain[row] = 0
            if row < moves.given or row >= board.rows:
                continue
            count, loss, age, constrained = 0, 0, -NEVER, 0
            for place in range(length):
                parameter = formula.owner[values[place]]
                cell = row * formula.parameters + parameter
                differs = board.cells[cell] != values[place]
                moves.trial[count] = values[place]
                count += differs
                loss += board.loss[cell] * differs
                age = max(age, moves.changed_at[cell] if differs else -NEVER)
                constrained |= formula.constrained[parameter] & differs
            work += 4 * length
            if age > moves.fresh or not _improves(moves, gain - loss, age):
                continue
            if constrained:
                add(moves.shortlist, row, entry, gain, loss)
                work += 10
            else:
                _propose(moves, row, count, gain - loss, age)
    moves.work += work


@kernel
def force(moves: Moves, row: int, values: Ints, width: int, allowance: int) -> int:
    """Write to `trial` the changes that give the row `values` and keep it valid; count them."""
    board, solver = moves.board, moves.solver
    formula = board.formula
    cells = at(board.cells, row * formula.parameters)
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
    solver.costs = at(board.loss, row * formula.parameters)
    if possible and mend(solver, cells, PATIENCE, allowance) == POSSIBLE:
        count = list_changes(solver, moves.trial)
    undo(solver, 0)
    moves.work += 80
    return count


@kernel
def _trial_gain(moves: Moves, row: int, count: int) -> int:
    """The weight of the uncovered tuples that the row would hold after the trial's changes."""
    board, in_trial = moves.board, moves.in_trial
    ledger, owner, width = board.ledger, board.formula.owner, board.ledger.width
    cells = at(board.cells, row * board.formula.parameters)
    # 1 marks a value that the row loses, or one whose tuples are counted; 2, a new value.
    for index in range(count):
        in_trial[cells[owner[moves.trial[index]]]] = 1
        in_trial[moves.trial[index]] = 2
    gain = 0
    for index in range(count):
        place = ledger.first_place[moves.trial[index]] + 0
        while place != NONE:
            entry = place // width
            held = True
            for value_place in range(entry * width, (entry + 1) * width):
                value = ledger.values[value_place]
                if value != NONE and in_trial[value] != 2:
                    held &= in_trial[value] == 0 and cells[owner[value]] == value
            if held:
                gain += ledger.weight[entry] + ledger.clock
            place = ledger.next_place[place]
            moves.work += 8
        in_trial[moves.trial[index]] = 1
    for index in range(count):
        in_trial[cells[owner[moves.trial[index]]]] = 0
        in_trial[moves.trial[index]] = 0
    return gain


@kernel
def mend_shortlist(moves: Moves) -> None:
    """Mend the most promising rows, to learn what their moves really score."""
    board, shortlist = moves.board, moves.shortlist
    ledger, formula = board.ledger, board.formula
    for _ in range(min(MOST_MENDINGS, shortlist.size)):
        if top_score(shortlist) < moves.score + (moves.score > 0):
            break
        pick = pop(shortlist)
        row, values = shortlist.row[pick], at(ledger.values, shortlist.entry[pick] * ledger.width)
        # The cells that mending changes may gain something too.
        allowance = shortlist.gain[pick] * 3 // 2 - moves.score
        count = force(moves, row, values, ledger.width, allowance)
        loss, age = 0, -NEVER
        for place in range(count):
            cell = row * formula.parameters + formula.owner[moves.trial[place]]
            loss += board.loss[cell]
            age = max(age, moves.changed_at[cell])
        if count and age <= moves.fresh:
            _propose(moves, row, count, _trial_gain(moves, row, count) - loss, age)
    shortlist.size = 0
