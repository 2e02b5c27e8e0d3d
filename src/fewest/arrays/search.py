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
from fewest.arrays.repair import POSSIBLE, list_changes, mend
from fewest.arrays.solver import Solver, assume, undo
from fewest.arrays.space import Space

NEVER = 1 << 62
MOST_CANDIDATES = 8192
PATIENCE = 10


@dataclass(frozen=True)
class Style:
    samples: int = 2
    tenure: int = 2
    mendings: int = 256
    far_odds: int = 1000
    fade_after: int = 1 << 40
    fade_percent: int = 50
    heat: int = 1
    tick: int = 3
    slack: int = 150
    far_below: int = 0
    gain_work: int = 1 << 40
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
    tick: int
    slack: int
    far_below: int
    gain_work: int
    reset_percent: int
    spread: int
    faded_at: int
    # Scratch for one step.
    reach: Longs
    gain: Longs
    candidates: int
    candidate_row: Ints
    candidate_entry: Ints
    candidate_gain: Longs
    heap: Longs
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
        self.reach, self.gain = longs(self.board.holdings.stride), longs(len(cells) + 64)
        self.candidate_row, self.candidate_entry = ints(MOST_CANDIDATES), ints(MOST_CANDIDATES)
        self.candidate_gain, self.heap = longs(MOST_CANDIDATES), longs(MOST_CANDIDATES + 1)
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
def _improves(search: Search, score: int, age: int) -> bool:
    return score > search.move_score or (score == search.move_score and age < search.move_age)


@kernel
def _propose(search: Search, row: int, count: int, score: int, age: int) -> None:
    """Make the trial the step's move if it is the best so far, the oldest cell on a tie."""
    if _improves(search, score, age):
        search.move_row, search.move_size = row, count
        search.move_score, search.move_age = score, age
        for place in range(count):
            search.move[place] = search.trial[place]


@kernel
def _shortlist(search: Search, row: int, entry: int, gain: int, loss: int) -> None:
    """Keep a move that may need mending, in a heap by what it scores at best."""
    index = place = search.candidates
    if index == MOST_CANDIDATES:
        return
    search.candidates += 1
    search.candidate_row[index], search.candidate_entry[index] = row, entry
    search.candidate_gain[index] = gain
    heap, key = search.heap, (gain - loss) * MOST_CANDIDATES + index
    while place and heap[(place - 1) >> 1] < key:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = key
    search.work += 10


@kernel
def _pop_shortlist(search: Search) -> int:
    search.candidates -= 1
    heap, size = search.heap, search.candidates
    top, key, place = heap[0], heap[size], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += heap[child + 1] > heap[child]
        if heap[child] <= key:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = key
    return int(top)


@kernel
def _holding_the_rest(search: Search, values: Ints, value: int, word: int) -> int:
    rows = -1
    for place in range(search.board.ledger.width):
        if values[place] != NONE and values[place] != value:
            rows &= rows_of(search.board.holdings, values[place])[word]
    return rows


@kernel
def _add_other_gains(search: Search, entry: int, value: int) -> None:
    """Credit each row in reach with the other uncovered tuples that `value` would give it."""
    ledger, words = search.board.ledger, search.board.holdings.words
    width, gain, work = ledger.width, search.gain, 0
    holding = rows_of(search.board.holdings, value)
    place = ledger.first_place[value] + 0
    while place != NONE and work < search.gain_work:
        other = place // width
        if other != entry:
            weight = ledger.weight[other] + ledger.clock
            for word in range(words):
                rows = search.reach[word] & ~holding[word]
                if rows:
                    rows &= _holding_the_rest(search, at(ledger.values, other * width), value, word)
                while rows:
                    gain[word * 64 + lowest_bit(rows)] += weight
                    rows &= rows - 1
                    work += 2
            work += 12 + 4 * words
        place = ledger.next_place[place]
    search.work += work


@kernel
def _weigh_rows(search: Search, entry: int, fresh: int, far: bool) -> None:
    """Score giving the tuple to each row that is one cell away from it, or if `far` to any row."""
    board, reach = search.board, search.reach
    ledger, formula, words = board.ledger, board.formula, board.holdings.words
    values, length = at(ledger.values, entry * ledger.width), 0
    while length < ledger.width and values[length] != NONE:
        length += 1
    for word in range(words):
        rows = 0
        for place in range(length):
            rows |= _holding_the_rest(search, values, values[place], word)
        reach[word] = -1 if far else rows
    for place in range(length):
        _add_other_gains(search, entry, values[place])
    weight, work = ledger.weight[entry] + ledger.clock, 20 + 8 * words
    start = below(search.chance, words)
    for turn in range(words):
        word = start + turn - (words if start + turn >= words else 0)
        rows = reach[word]
        while rows:
            row = word * 64 + lowest_bit(rows)
            rows &= rows - 1
            gain = weight + search.gain[row]
            search.gain[row] = 0
            if row < search.given or row >= board.rows:
                continue
            count, loss, age, constrained = 0, 0, -NEVER, 0
            for place in range(length):
                parameter = formula.owner[values[place]]
                cell = row * formula.parameters + parameter
                differs = board.cells[cell] != values[place]
                search.trial[count] = values[place]
                count += differs
                loss += board.loss[cell] * differs
                age = max(age, search.changed_at[cell] if differs else -NEVER)
                constrained |= formula.constrained[parameter] & differs
            work += 4 * length
            if age > fresh or not _improves(search, gain - loss, age):
                continue
            if constrained:
                _shortlist(search, row, entry, gain, loss)
            else:
                _propose(search, row, count, gain - loss, age)
    search.work += work


@kernel
def force(search: Search, row: int, values: Ints, width: int, allowance: int) -> int:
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
    solver.costs = at(board.loss, row * formula.parameters)
    if possible and mend(solver, cells, PATIENCE, allowance) == POSSIBLE:
        count = list_changes(solver, search.trial)
    undo(solver, 0)
    search.work += 80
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
    board = search.board
    ledger, formula = board.ledger, board.formula
    for _ in range(min(mendings, search.candidates)):
        key = _pop_shortlist(search)
        pick = key & (MOST_CANDIDATES - 1)
        if (key - pick) // MOST_CANDIDATES < search.move_score + (search.move_score > 0):
            break
        row = search.candidate_row[pick]
        values = at(ledger.values, search.candidate_entry[pick] * ledger.width)
        allowance = search.candidate_gain[pick] * search.slack // 100 - search.move_score
        count = force(search, row, values, ledger.width, allowance)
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
    far = not below(chance, search.far_odds)
    if not far:
        for turn in range(min(search.samples, uncovered)):
            pick = turn if uncovered <= search.samples else below(chance, uncovered)
            _weigh_rows(search, ledger.uncovered[pick], fresh, False)
        _try_shortlist(search, fresh, search.mendings)
    if not search.move_size or search.move_score < search.far_below:
        _weigh_rows(search, ledger.uncovered[below(chance, uncovered)], fresh, True)
        _try_shortlist(search, fresh, search.mendings)
    if search.move_size and (search.move_score >= 0 or not below(chance, search.heat)):
        change(board, search.move_row, search.move, search.move_size, True)
        row_start = search.move_row * board.formula.parameters
        for place in range(search.move_size):
            search.changed_at[row_start + board.formula.owner[search.move[place]]] = search.steps
    if search.shrinking and search.move_score <= 0 and not below(chance, search.tick):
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
            ledger.overflowed = 2 * ledger.uncovered_count > ledger.capacity
        elif ledger.clock - search.faded_at > search.fade_after:
            fade_weights(board, search.fade_percent)
            search.faded_at = ledger.clock
        _step(search)
