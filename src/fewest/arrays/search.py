"""The local search that covers a suite's tuples again after a row is deleted.

A step looks at a few uncovered tuples and at the rows that are one cell away from holding each.
It makes the move with the best gain less loss, mending the row where clauses demand it. When
even that improves nothing, every uncovered tuple gains weight, so hard tuples come to count most.
"""

from dataclasses import dataclass
from random import Random

import numpy as np

from fewest.arrays.board import Board, change, delete_row, fade_weights
from fewest.arrays.chance import Chance, below
from fewest.arrays.holdings import NONE, rows_of
from fewest.arrays.ledger import Ledger
from fewest.arrays.native import Bytes, Ints, Longs, State, byte_array, entry, ints, kernel, longs
from fewest.arrays.native.primitives import at, lowest_bit
from fewest.arrays.repair import POSSIBLE, Solver, assume, list_changes, mend, undo
from fewest.arrays.space import Space

NEVER = 1 << 62
MOST_CANDIDATES = 4096
PATIENCE = 10


@dataclass(frozen=True)
class Style:
    samples: int = 6
    tenure: int = 2
    mendings: int = 8
    far_odds: int = 1000
    fade_after: int = 1 << 40
    fade_percent: int = 50
    heat: int = 0
    reset_percent: int = 100
    spread: int = 2


class Search(State):
    board: Board
    solver: Solver
    chance: Chance
    given: int  # rows before this one never change
    seeded: int  # rows before this one are never deleted
    seeds: Ints  # their fixed cells
    target: int
    shrinking: bool  # otherwise the number of rows is fixed, and the most worth is wanted
    best: Ints
    best_rows: int
    best_missing: int
    improved_at: int
    steps: int
    changed_at: Longs
    work: int
    # The style.
    samples: int
    tenure: int
    mendings: int
    far_odds: int
    fade_after: int
    fade_percent: int
    heat: int
    reset_percent: int
    spread: int
    faded_at: int
    # Scratch for one step.
    near: Longs
    gain: Longs
    candidates: int
    candidate_row: Ints
    candidate_entry: Ints
    candidate_score: Longs
    trial: Ints
    in_trial: Bytes
    move: Ints
    move_size: int
    move_row: int
    move_score: int
    move_age: int

    def __init__(
        self,
        space: Space,
        cells: Ints,
        given: int,
        seeds: Ints,
        random: Random,
        ledger: Ledger,
        style: Style,
    ) -> None:
        super().__init__()
        parameters = space.formula.parameters
        self.board = Board(space, cells, ledger)
        self.solver, self.chance = space.solver(random), Chance(random)
        self.given, self.seeded, self.seeds = given, given + len(seeds), seeds.ravel()
        self.best, self.best_rows, self.best_missing = cells.ravel().copy(), len(cells), NEVER
        self.changed_at = longs(cells.size, -NEVER)
        self.changed_at[given * parameters + np.flatnonzero(seeds != NONE)] = NEVER
        self.near, self.gain = longs(self.board.holdings.stride), longs(len(cells) + 64)
        self.candidate_row, self.candidate_entry = ints(MOST_CANDIDATES), ints(MOST_CANDIDATES)
        self.candidate_score = longs(MOST_CANDIDATES)
        self.trial, self.move = ints(parameters), ints(parameters)
        self.in_trial = byte_array(space.formula.values)
        for name, setting in vars(style).items():
            setattr(self, name, setting)

    def best_cells(self) -> Ints:
        return self.best.reshape(-1, self.board.formula.parameters)[: self.best_rows].copy()


@entry
def work_done(search: Search) -> int:
    return search.work + search.board.sweep.work + search.solver.work


@kernel
def _propose(search: Search, row: int, count: int, score: int, age: int) -> None:
    """Make the trial the step's move if it is the best so far, the oldest cell on a tie."""
    if score > search.move_score or (score == search.move_score and age < search.move_age):
        search.move_row, search.move_size = row, count
        search.move_score, search.move_age = score, age
        for place in range(count):
            search.move[place] = search.trial[place]


@kernel
def _shortlist(search: Search, row: int, entry: int, score: int) -> None:
    if search.candidates < MOST_CANDIDATES:
        search.candidate_row[search.candidates] = row
        search.candidate_entry[search.candidates] = entry
        search.candidate_score[search.candidates] = score
        search.candidates += 1


@kernel
def _holding_the_rest(search: Search, values: Ints, value: int, word: int) -> int:
    rows = -1
    for place in range(search.board.ledger.width):
        if values[place] != NONE and values[place] != value:
            rows &= rows_of(search.board.holdings, values[place])[word]
    return rows


@kernel
def _weigh_near_rows(search: Search, entry: int, value: int, fresh: int) -> None:
    """Score putting `value` in each row that holds the rest of the entry's tuple."""
    board, near, gain = search.board, search.near, search.gain
    ledger, formula, words = board.ledger, board.formula, board.holdings.words
    width, parameter = ledger.width, formula.owner[value]
    for word in range(words):
        near[word] = _holding_the_rest(search, at(ledger.values, entry * width), value, word)
    work = 10 + 2 * words
    place = ledger.first_place[value] + 0
    while place != NONE:
        other = place // width
        if other != entry:
            weight = ledger.weight[other] + ledger.clock
            for word in range(words):
                rows = near[word]
                if rows:
                    rows &= _holding_the_rest(search, at(ledger.values, other * width), value, word)
                while rows:
                    gain[word * 64 + lowest_bit(rows)] += weight
                    rows &= rows - 1
                    work += 2
            work += 8 + 2 * words
        place = ledger.next_place[place]
    weight = ledger.weight[entry] + ledger.clock
    search.trial[0] = value
    for word in range(words):
        rows = near[word]
        while rows:
            row = word * 64 + lowest_bit(rows)
            rows &= rows - 1
            score = weight + gain[row]
            gain[row] = 0
            work += 3
            if row < search.given or row >= board.rows:
                continue
            cell = row * formula.parameters + parameter
            score -= board.loss[cell]
            if score < search.move_score or search.changed_at[cell] > fresh:
                continue
            if formula.constrained[parameter]:
                _shortlist(search, row, entry, score)
            else:
                _propose(search, row, 1, score, search.changed_at[cell])
    search.work += work


@kernel
def _weigh_far_rows(search: Search, entry: int) -> None:
    """Shortlist rows, however many cells away, by what the tuple's own cells would lose."""
    board = search.board
    ledger, formula = board.ledger, board.formula
    movable = board.rows - search.given
    start = below(search.chance, movable)
    for turn in range(min(movable, MOST_CANDIDATES // 8)):
        row = search.given + (start + turn) % movable
        score = ledger.weight[entry] + ledger.clock
        for place in range(entry * ledger.width, (entry + 1) * ledger.width):
            value = ledger.values[place]
            if value != NONE:
                cell = row * formula.parameters + formula.owner[value]
                if board.cells[cell] != value:
                    score -= NEVER >> 16 if search.changed_at[cell] == NEVER else board.loss[cell]
        _shortlist(search, row, entry, score)
        search.work += 10


@kernel
def force(search: Search, row: int, values: Ints, width: int) -> int:
    """Write to `trial` the changes that give the row `values` and keep it valid; count them."""
    board, solver = search.board, search.solver
    formula = board.formula
    cells = at(board.cells, row * formula.parameters)
    possible = True
    if row < search.seeded:
        seed = at(search.seeds, (row - search.given) * formula.parameters)
        for parameter in range(formula.parameters):
            if seed[parameter] != NONE:
                assume(solver, seed[parameter])
    for place in range(width):
        if values[place] != NONE and not assume(solver, values[place]):
            possible = False
    count = 0
    costs = at(board.loss, row * formula.parameters)
    if possible and mend(solver, cells, costs, PATIENCE) == POSSIBLE:
        count = list_changes(solver, search.trial)
    undo(solver, 0)
    search.work += 30
    return count


@kernel
def _trial_gain(search: Search, row: int, count: int) -> int:
    """The weight of the uncovered tuples that the row would hold after the trial's changes."""
    board, in_trial = search.board, search.in_trial
    ledger, owner, width = board.ledger, board.formula.owner, board.ledger.width
    cells = at(board.cells, row * board.formula.parameters)
    # 1 marks a value that the row loses, or one whose tuples are counted; 2, a new value.
    for index in range(count):
        in_trial[cells[owner[search.trial[index]]]] = 1
        in_trial[search.trial[index]] = 2
    gain = 0
    for index in range(count):
        place = ledger.first_place[search.trial[index]] + 0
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
            search.work += 8
        in_trial[search.trial[index]] = 1
    for index in range(count):
        in_trial[cells[owner[search.trial[index]]]] = 0
        in_trial[search.trial[index]] = 0
    return gain


@kernel
def _try_shortlist(search: Search, fresh: int, mendings: int) -> None:
    """Mend the most promising rows, to learn what their moves really score."""
    board, scores = search.board, search.candidate_score
    ledger, formula = board.ledger, board.formula
    for _ in range(min(mendings, search.candidates)):
        pick = 0
        for index in range(search.candidates):
            if scores[index] > scores[pick]:
                pick = index
        search.work += search.candidates
        if scores[pick] < search.move_score:
            break
        scores[pick] = -NEVER
        row = search.candidate_row[pick]
        values = at(ledger.values, search.candidate_entry[pick] * ledger.width)
        count = force(search, row, values, ledger.width)
        loss, age = 0, -NEVER
        for place in range(count):
            cell = row * formula.parameters + formula.owner[search.trial[place]]
            loss += board.loss[cell]
            age = max(age, search.changed_at[cell])
        if count and age <= fresh:
            _propose(search, row, count, _trial_gain(search, row, count) - loss, age)
    search.candidates = 0


@kernel
def _step(search: Search) -> None:
    board, chance = search.board, search.chance
    ledger = board.ledger
    search.steps += 1
    search.work += 60
    search.move_size, search.move_score = 0, 1 - NEVER
    fresh = search.steps - search.tenure - 1 - below(chance, search.spread)
    uncovered = ledger.uncovered_count
    if below(chance, search.far_odds):
        for turn in range(min(search.samples, uncovered)):
            entry = ledger.uncovered[
                turn if uncovered <= search.samples else below(chance, uncovered)
            ]
            for place in range(entry * ledger.width, (entry + 1) * ledger.width):
                if ledger.values[place] != NONE:
                    _weigh_near_rows(search, entry, ledger.values[place], fresh)
        _try_shortlist(search, fresh, search.mendings)
    if not search.move_size:
        _weigh_far_rows(search, ledger.uncovered[below(chance, uncovered)])
        _try_shortlist(search, fresh, search.mendings)
    if search.move_size and (search.shrinking or search.move_score >= 0 or not below(chance, 1000)):
        change(board, search.move_row, search.move, search.move_size, True)
        row_start = search.move_row * board.formula.parameters
        for place in range(search.move_size):
            search.changed_at[row_start + board.formula.owner[search.move[place]]] = search.steps
    if search.shrinking and search.move_score <= 0:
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
    search.work += board.rows
    search.improved_at = work_done(search)


@entry
def run(search: Search, work_limit: int) -> None:
    """Search until the work is spent, the target is met or the ledger overflows."""
    board, ledger = search.board, search.board.ledger
    while work_done(search) < work_limit and not ledger.overflowed:
        if not ledger.uncovered_count:
            _save(search)
            if not search.shrinking or board.rows <= max(search.target, search.seeded, 1):
                return
            if search.reset_percent < 100:
                fade_weights(board, search.reset_percent)
            cheapest = search.seeded
            for row in range(search.seeded, board.rows):
                if board.row_loss[row] <= board.row_loss[cheapest]:
                    cheapest = row
            delete_row(board, cheapest)
            continue
        if board.rows == search.given:
            return
        if not search.shrinking and ledger.uncovered_worth < search.best_missing:
            _save(search)
        if 4 * ledger.entries > 3 * ledger.capacity:
            fade_weights(board, search.fade_percent)
            ledger.overflowed = 2 * ledger.entries > ledger.capacity
        elif ledger.clock - search.faded_at > search.fade_after:
            fade_weights(board, search.fade_percent)
            search.faded_at = ledger.clock
        _step(search)
