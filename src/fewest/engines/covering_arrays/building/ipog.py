"""The two steps that give a draft one more parameter, after IPOG (Lei et al., 2007).

Each works on a pool of missing tuples, which begin with a value of the new parameter. The rest of
a tuple is its context.
"""

from fewest.engines.covering_arrays.building.partial_array import (
    Draft,
    clear_spare_row,
    put,
    take_spare_row,
    try_values,
)
from fewest.engines.covering_arrays.logic.repair import IMPOSSIBLE, POSSIBLE
from fewest.engines.covering_arrays.logic.solver import MOST_CONFLICTS, assume, deduce, undo
from fewest.engines.covering_arrays.native import (
    Bytes,
    Ints,
    Longs,
    State,
    byte_array,
    entry,
    ints,
    kernel,
    longs,
)
from fewest.engines.covering_arrays.native.primitives import at, bit_count, lowest_bit
from fewest.engines.covering_arrays.rng import below
from fewest.engines.covering_arrays.tuples.enumeration import Sweep
from fewest.engines.covering_arrays.tuples.row_bitsets import (
    NONE,
    all_holders,
    clear_bit,
    has_bit,
    holders_in,
    rows_of,
)

# Conflicts, and refusals, after which a tuple is better off in another row.
PATIENCE = 20
MOST_REFUSALS = 100

URGENCIES = 256

# What has become of a tuple in the pool.
MISSING, DEALT_WITH, TOO_HARD = 0, 1, 2


class Pool(State):
    draft: Draft
    sweep: Sweep  # whose answer is the pool
    fate: Bytes
    chances: Ints  # how many rows ahead could still take a tuple
    next_waiting: Ints  # the tuples that wait at one row form a list
    first_waiting: Ints
    urgency: Longs  # by the number of chances left
    score: Longs
    single: Ints
    done: int

    def __init__(self, draft: Draft, sweep: Sweep) -> None:
        super().__init__()
        self.draft, self.sweep = draft, sweep
        self.fate = byte_array(sweep.capacity)
        self.chances, self.next_waiting = ints(sweep.capacity), ints(sweep.capacity)
        self.score, self.single = longs(draft.formula.values), ints(1)


@entry
def keep_compatible(draft: Draft, value: int, values: Ints, count: int, kept: Ints) -> int:
    """Copy those of `values` that propagation does not rule out beside `value`."""
    formula, solver = draft.formula, draft.solver
    solver.truth = draft.facts
    if formula.constrained[formula.owner[value]]:
        assume(solver, value)
        deduce(solver)
    size = 0
    for place in range(count):
        kept[size] = values[place]
        size += solver.truth[formula.literal_of[values[place]] ^ 1] == 0
    undo(solver, 0)
    return size


@kernel
def _offer(pool: Pool, row: int, value: int) -> bool:
    """Settle one value in the row, or note that the row will not take it."""
    draft = pool.draft
    pool.single[0] = value
    if has_bit(rows_of(draft.admitting, value), row):
        if put(draft, row, pool.single, 1, PATIENCE) == POSSIBLE:
            return True
        clear_bit(rows_of(draft.admitting, value), row)
    return False


@entry
def scatter(pool: Pool, values: Ints, count: int, start: int, end: int) -> None:
    """Give each of these rows one of the values, at random."""
    for row in range(start, end):
        first = below(pool.draft.solver.chance, count)
        for turn in range(count):
            if _offer(pool, row, values[(first + turn) % count]):
                break


@entry
def suggest(pool: Pool, row: int, values: Ints, count: int) -> None:
    """Settle as many of the values as the row will take."""
    if put(pool.draft, row, values, count, PATIENCE) != POSSIBLE:
        for place in range(count):
            if values[place] != NONE:
                _offer(pool, row, values[place])


@kernel
def _takers(pool: Pool, values: Ints, word: int) -> int:
    """Rows that hold a tuple's context and might take its first value."""
    draft = pool.draft
    context = holders_in(draft.holdings, at(values, 1), pool.sweep.width - 1, word)
    return int(context & rows_of(draft.admitting, values[0])[word])


@kernel
def _wait(pool: Pool, index: int, start: int) -> None:
    """Queue a tuple at the first row from `start` on that might take it."""
    values = at(pool.sweep.found, index * pool.sweep.width)
    ahead = -1 << (start & 63)
    for word in range(start >> 6, pool.draft.holdings.words):
        takers = _takers(pool, values, word) & ahead
        if takers:
            row = word * 64 + lowest_bit(takers)
            if row < pool.draft.rows:
                pool.next_waiting[index] = pool.first_waiting[row]
                pool.first_waiting[row] = index
            return
        ahead = -1


@entry
def grow_across(pool: Pool, parameter: int) -> None:
    """Give each row in turn the value that covers most, favouring tuples with few chances left."""
    draft, found, width = pool.draft, pool.sweep.found, pool.sweep.width
    first, end = draft.formula.first_value[parameter], draft.formula.first_value[parameter + 1]
    for index in range(pool.sweep.found_count):
        context = all_holders(draft.holdings, at(found, index * width + 1), width - 1)
        admitting, chances = rows_of(draft.admitting, found[index * width]), 0
        for word in range(draft.holdings.words):
            chances += bit_count(context[word] & admitting[word])
        pool.chances[index] = chances
        if chances:
            _wait(pool, index, 0)
    for row in range(draft.rows):
        if pool.first_waiting[row] == NONE:
            continue
        index = pool.first_waiting[row] + 0
        while index != NONE:
            pool.chances[index] -= 1
            pool.score[found[index * width]] += pool.urgency[
                min(pool.chances[index], URGENCIES - 1)
            ]
            index = pool.next_waiting[index]
        chosen = NONE
        while chosen == NONE:
            best, ties = first + 0, 0
            for value in range(first, end):
                if pool.score[value] > pool.score[best]:
                    best, ties = value, 1
                elif pool.score[value] == pool.score[best] and pool.score[value]:
                    ties += 1
                    if below(draft.solver.chance, ties) == 0:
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
                pool.fate[index] = DEALT_WITH
            elif pool.chances[index]:
                _wait(pool, index, row + 1)
            index = following


@kernel
def _try_alone(pool: Pool, values: Ints, like: int) -> int:
    """Whether any valid row holds the tuple. The search starts from row `like`, if there is one."""
    draft = pool.draft
    start = draft.some_row if like == NONE else at(draft.cells, like * draft.formula.parameters)
    clear_spare_row(draft, start)
    outcome = try_values(draft, draft.rows, values, pool.sweep.width, MOST_CONFLICTS)
    undo(draft.solver, 0)
    return outcome


@kernel
def _find_room(pool: Pool, values: Ints) -> int:
    """Put a tuple in a row that has room for it, best one that holds its first value."""
    draft, width = pool.draft, pool.sweep.width
    started = rows_of(draft.holdings, values[0])
    for word in range(draft.holdings.words):
        if started[word] and holders_in(draft.holdings, values, width, word):
            return DEALT_WITH
    refusals = 0
    for flip in (0, -1):
        for word in range(draft.holdings.words):
            rows = started[word] ^ flip
            if rows:
                rows &= holders_in(draft.admitting, values, width, word)
            while rows and refusals < MOST_REFUSALS:
                row = word * 64 + lowest_bit(rows)
                rows &= rows - 1
                if row >= draft.rows:
                    break
                if put(draft, row, values, width, PATIENCE) == POSSIBLE:
                    return DEALT_WITH
                if not refusals and _try_alone(pool, values, row) == IMPOSSIBLE:
                    return DEALT_WITH
                refusals += 1
    return MISSING


@entry
def grow_down(pool: Pool, batch: int) -> None:
    """Place up to `batch` more missing tuples, in new rows if need be, while there is room."""
    draft, width = pool.draft, pool.sweep.width
    while pool.done < pool.sweep.found_count and draft.rows < draft.room and batch:
        index = pool.done
        pool.done += 1
        if pool.fate[index] != MISSING:
            continue
        batch -= 1
        values = at(pool.sweep.found, index * width)
        if _find_room(pool, values) == MISSING:
            outcome = _try_alone(pool, values, NONE)
            if outcome == POSSIBLE:
                put(draft, draft.rows, values, width, 0)
                take_spare_row(draft)
            elif outcome != IMPOSSIBLE:
                pool.fate[index] = TOO_HARD
