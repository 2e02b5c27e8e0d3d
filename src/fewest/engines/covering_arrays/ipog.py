"""The kernels of IPOG (in-parameter-order, general: Lei et al., 2007), which add one parameter.

They work on a partial array: in each row some cells are settled and the rest are open. Horizontal
growth gives each row the new parameter's value that covers most missing tuples. Vertical growth
puts each tuple that is still missing into open cells, or into a new row.

Every row always has a valid completion. After both steps each tuple of the pool is in some row,
proved impossible, or marked TOO_HARD.
"""

from random import Random

import numpy as np

from fewest.engines.covering_arrays.logic.formula import Formula
from fewest.engines.covering_arrays.logic.propagation import (
    MOST_CONFLICTS,
    RepairSolver,
    assume,
    commit,
    propagate_units,
    undo,
)
from fewest.engines.covering_arrays.logic.repair import IMPOSSIBLE, POSSIBLE, list_changes, repair
from fewest.engines.covering_arrays.native import (
    Bytes,
    Ints,
    Longs,
    Struct,
    at,
    bit_count,
    byte_array,
    entry,
    ints,
    kernel,
    longs,
    lowest_bit,
)
from fewest.engines.covering_arrays.rng import below
from fewest.engines.covering_arrays.space import TupleSpace
from fewest.engines.covering_arrays.tuples.enumeration import TupleEnumerator
from fewest.engines.covering_arrays.tuples.row_bitsets import (
    NONE,
    RowBitsets,
    all_holders,
    clear_bit,
    has_bit,
    holders_in,
    row_mask,
    rows_of,
    set_bit,
)

# Rows that are added at the least when the array grows: one word of each bitset.
LEAST_NEW_ROWS = 64


class PartialArray(Struct):
    formula: Formula
    solver: RepairSolver
    rows: int
    room: int
    bitsets: RowBitsets  # the settled cells
    admitting: RowBitsets  # the rows where a value is not yet known to be ruled out
    cells: Ints  # for each row, a valid completion
    truths: Bytes  # for each row, what its settled cells imply
    truth_size: int
    facts: Bytes
    some_row: Ints
    changes: Ints

    def __init__(self, space: TupleSpace, given: Ints, random: Random) -> None:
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
        self.bitsets = RowBitsets(formula.values, given)
        self.admitting = RowBitsets(formula.values, given[:0], len(given))
        self.room = len(given)
        self.make_room(len(given) + LEAST_NEW_ROWS)

    def make_room(self, rows: int) -> None:
        """Allow `rows` rows, and one more on which a tuple is tried before it gets a row."""
        formula, nothing = self.formula, ints(0).reshape(0, 1)
        bitsets, admitting = (RowBitsets(formula.values, nothing, rows + 1) for _ in range(2))
        for larger, smaller in ((bitsets, self.bitsets), (admitting, self.admitting)):
            larger.by_value()[:, : smaller.stride] = smaller.by_value()
            larger.words = self.bitsets.words
        admitting.by_value()[self.live] |= row_mask(slice(self.rows, None), admitting.stride)
        self.bitsets, self.admitting = bitsets, admitting
        self.cells = np.resize(self.cells, (rows + 1) * formula.parameters)
        self.truths = np.resize(self.truths, (rows + 1) * self.truth_size)
        self.room = rows

    def completed(self) -> Ints:
        return self.cells.reshape(self.room + 1, self.formula.parameters)[: self.rows]


@kernel
def _settle(array: PartialArray, row: int, value: int) -> None:
    formula = array.formula
    parameter = formula.owner[value]
    array.cells[row * formula.parameters + parameter] = value
    set_bit(rows_of(array.bitsets, value), row)
    for other in range(formula.first_value[parameter], formula.first_value[parameter + 1]):
        if other != value:
            clear_bit(rows_of(array.admitting, other), row)


@entry
def clear_spare_row(array: PartialArray, completion: Ints) -> None:
    """Ready the row after the last, in which nothing is settled yet."""
    parameters, truths = array.formula.parameters, at(array.truths, array.rows * array.truth_size)
    cells, facts = at(array.cells, array.rows * parameters), array.facts
    for parameter in range(parameters):
        cells[parameter] = completion[parameter]
    for literal in range(array.truth_size):
        truths[literal] = facts[literal]


@entry
def take_spare_row(array: PartialArray) -> None:
    assert array.rows < array.room, "no room for another row"
    array.rows += 1
    array.bitsets.words = array.admitting.words = (array.rows + 63) >> 6


@kernel
def try_values(array: PartialArray, row: int, values: Ints, count: int, conflict_limit: int) -> int:
    """Whether the row can take the values. If so, its completion is changed to hold them.

    The solver is left with what they imply, for the caller to commit or undo.
    """
    formula, solver = array.formula, array.solver
    cells = at(array.cells, row * formula.parameters)
    solver.truth = at(array.truths, row * array.truth_size)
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
    if not propagate_units(solver):
        return IMPOSSIBLE
    implied = solver.assigned
    outcome = repair(solver, cells, conflict_limit, 0)
    if outcome == POSSIBLE:
        for place in range(list_changes(solver, array.changes)):
            cells[formula.owner[array.changes[place]]] = array.changes[place]
    undo(solver, implied)
    return outcome


@entry
def put(array: PartialArray, row: int, values: Ints, count: int, conflict_limit: int) -> int:
    """Settle the values in the row, with all that they imply, if the row can take them."""
    formula, solver = array.formula, array.solver
    outcome = try_values(array, row, values, count, conflict_limit)
    if outcome != POSSIBLE:
        undo(solver, 0)
        return outcome
    for place in range(solver.assigned):
        literal = solver.trail[place]
        if formula.value_of[literal] == NONE:
            clear_bit(rows_of(array.admitting, formula.value_of[literal ^ 1]), row)
        else:
            _settle(array, row, formula.value_of[literal])
    commit(solver)
    for place in range(count):
        if values[place] != NONE:
            _settle(array, row, values[place])
    return POSSIBLE


# After this many conflicts in one row, a tuple is better off in another.
CONFLICTS_PER_ROW = 20
# After this many rows have rejected a tuple, a new row is cheaper than trying on.
MOST_REJECTIONS = 100

# A tuple that more rows than this could take weighs as if just this many could: next to nothing.
MOST_CHANCES = 256

# What has become of a tuple in the pool.
MISSING, SETTLED, TOO_HARD = 0, 1, 2


class TuplePool(Struct):
    """Missing tuples, which each begin with a value of the new parameter."""

    array: PartialArray
    enumerator: TupleEnumerator  # its `found` tuples are the pool
    status: Bytes
    chances: Ints  # how many rows ahead could still take a tuple
    next_waiting: Ints  # the tuples that wait at one row form a list
    first_waiting: Ints
    miss_odds: Longs  # that a tuple stays missing, by the number of chances left
    score: Longs
    single: Ints
    done: int

    def __init__(self, array: PartialArray, enumerator: TupleEnumerator) -> None:
        super().__init__()
        self.array, self.enumerator = array, enumerator
        self.status = byte_array(enumerator.capacity)
        self.chances, self.next_waiting = ints(enumerator.capacity), ints(enumerator.capacity)
        self.score, self.single = longs(array.formula.values), ints(1)


@entry
def keep_compatible(array: PartialArray, value: int, values: Ints, count: int, kept: Ints) -> int:
    """Copy those of `values` that propagation does not rule out beside `value`."""
    formula, solver = array.formula, array.solver
    solver.truth = array.facts
    if formula.constrained[formula.owner[value]]:
        assume(solver, value)
        propagate_units(solver)
    size = 0
    for place in range(count):
        kept[size] = values[place]
        size += solver.truth[formula.literal_of[values[place]] ^ 1] == 0
    undo(solver, 0)
    return size


@kernel
def _offer(pool: TuplePool, row: int, value: int) -> bool:
    """Settle one value in the row, or note that the row will not take it."""
    array = pool.array
    pool.single[0] = value
    if has_bit(rows_of(array.admitting, value), row):
        if put(array, row, pool.single, 1, CONFLICTS_PER_ROW) == POSSIBLE:
            return True
        clear_bit(rows_of(array.admitting, value), row)
    return False


@entry
def assign_at_random(pool: TuplePool, values: Ints, count: int, start: int, end: int) -> None:
    """Give each of these rows one of the values, at random."""
    for row in range(start, end):
        first = below(pool.array.solver.rng, count)
        for turn in range(count):
            if _offer(pool, row, values[(first + turn) % count]):
                break


@entry
def assign_hints(pool: TuplePool, row: int, values: Ints, count: int) -> None:
    """Settle as many of the values as the row will take."""
    if put(pool.array, row, values, count, CONFLICTS_PER_ROW) != POSSIBLE:
        for place in range(count):
            if values[place] != NONE:
                _offer(pool, row, values[place])


@kernel
def _candidate_rows(pool: TuplePool, values: Ints, word: int) -> int:
    """Rows that hold a tuple's context and might take its first value."""
    array = pool.array
    context = holders_in(array.bitsets, at(values, 1), pool.enumerator.width - 1, word)
    return int(context & rows_of(array.admitting, values[0])[word])


@kernel
def _enqueue(pool: TuplePool, index: int, start: int) -> None:
    """Queue a tuple at the first row from `start` on that might take it."""
    values = at(pool.enumerator.found, index * pool.enumerator.width)
    ahead = -1 << (start & 63)
    for word in range(start >> 6, pool.array.bitsets.words):
        candidates = _candidate_rows(pool, values, word) & ahead
        if candidates:
            row = word * 64 + lowest_bit(candidates)
            if row < pool.array.rows:
                pool.next_waiting[index] = pool.first_waiting[row]
                pool.first_waiting[row] = index
            return
        ahead = -1


@entry
def grow_horizontally(pool: TuplePool, parameter: int) -> None:
    """Give each row in turn the value that covers most, favouring tuples with few chances left."""
    array, found, width = pool.array, pool.enumerator.found, pool.enumerator.width
    first, end = array.formula.first_value[parameter], array.formula.first_value[parameter + 1]
    for index in range(pool.enumerator.found_count):
        context = all_holders(array.bitsets, at(found, index * width + 1), width - 1)
        admitting, chances = rows_of(array.admitting, found[index * width]), 0
        for word in range(array.bitsets.words):
            chances += bit_count(context[word] & admitting[word])
        pool.chances[index] = chances
        if chances:
            _enqueue(pool, index, 0)
    for row in range(array.rows):
        if pool.first_waiting[row] == NONE:
            continue
        index = pool.first_waiting[row]
        while index != NONE:
            pool.chances[index] -= 1
            pool.score[found[index * width]] += pool.miss_odds[
                min(pool.chances[index], MOST_CHANCES - 1)
            ]
            index = pool.next_waiting[index]
        chosen = NONE
        while chosen == NONE:
            best, ties = first, 0
            for value in range(first, end):
                if pool.score[value] > pool.score[best]:
                    best, ties = value, 1
                elif pool.score[value] == pool.score[best] and pool.score[value]:
                    ties += 1
                    if below(array.solver.rng, ties) == 0:
                        best = value
            if not pool.score[best]:
                break
            pool.score[best] = 0
            if _offer(pool, row, best):
                chosen = best
        index = pool.first_waiting[row]
        while index != NONE:
            following = pool.next_waiting[index]
            pool.score[found[index * width]] = 0
            if found[index * width] == chosen:
                pool.status[index] = SETTLED
            elif pool.chances[index]:
                _enqueue(pool, index, row + 1)
            index = following


@kernel
def _try_alone(pool: TuplePool, values: Ints, like: int) -> int:
    """Whether any valid row holds the tuple. The search starts from row `like`, if there is one."""
    array = pool.array
    start = array.some_row if like == NONE else at(array.cells, like * array.formula.parameters)
    clear_spare_row(array, start)
    outcome = try_values(array, array.rows, values, pool.enumerator.width, MOST_CONFLICTS)
    undo(array.solver, 0)
    return outcome


@kernel
def _find_room(pool: TuplePool, values: Ints) -> int:
    """Put a tuple in a row that has room for it, best one that holds its first value."""
    array, width = pool.array, pool.enumerator.width
    started = rows_of(array.bitsets, values[0])
    for word in range(array.bitsets.words):
        if started[word] and holders_in(array.bitsets, values, width, word):
            return SETTLED
    rejections = 0
    # First the rows that hold the first value, and then, with all bits flipped, the others.
    for flip in (0, -1):
        for word in range(array.bitsets.words):
            rows = started[word] ^ flip
            if rows:
                rows &= holders_in(array.admitting, values, width, word)
            while rows and rejections < MOST_REJECTIONS:
                row = word * 64 + lowest_bit(rows)
                rows &= rows - 1
                if row >= array.rows:
                    break
                if put(array, row, values, width, CONFLICTS_PER_ROW) == POSSIBLE:
                    return SETTLED
                if not rejections and _try_alone(pool, values, row) == IMPOSSIBLE:
                    return SETTLED
                rejections += 1
    return MISSING


@entry
def grow_vertically(pool: TuplePool, batch: int) -> None:
    """Place up to `batch` more missing tuples, in new rows if need be, while there is room."""
    array, width = pool.array, pool.enumerator.width
    while pool.done < pool.enumerator.found_count and array.rows < array.room and batch:
        index = pool.done
        pool.done += 1
        if pool.status[index] != MISSING:
            continue
        batch -= 1
        values = at(pool.enumerator.found, index * width)
        if _find_room(pool, values) == MISSING:
            outcome = _try_alone(pool, values, NONE)
            if outcome == POSSIBLE:
                put(array, array.rows, values, width, 0)
                take_spare_row(array)
            elif outcome != IMPOSSIBLE:
                pool.status[index] = TOO_HARD
