"""A suite being searched, with what changing each of its cells would cost.

Invariants: every row but the given ones is valid; `loss[row, parameter]` is the weight of the
tuples that only this row holds through this cell; and the ledger lists as uncovered exactly the
tuples that the starting suite held and this one does not.
"""

import numpy as np

from fewest.core.progress import report_progress
from fewest.engines.covering_arrays.logic.formula import Formula, starts_of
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
from fewest.engines.covering_arrays.native.primitives import at
from fewest.engines.covering_arrays.search.tuple_weights import (
    Ledger,
    enter,
    key_of,
    mark_covered,
    mark_uncovered,
    slot_of,
    weight_of,
    worth_of,
)
from fewest.engines.covering_arrays.space import Space
from fewest.engines.covering_arrays.tuples.enumeration import (
    ANY_NUMBER,
    Sweep,
    begin,
    gather,
    proceed,
)
from fewest.engines.covering_arrays.tuples.row_bitsets import (
    NONE,
    Holdings,
    clear_bit,
    list_holders,
    rows_of,
    set_bit,
)

SWEEP_CAPACITY = 4096

# Roughly the nanoseconds that one changed tuple takes, so that work follows time.
WORK_PER_TUPLE = 14


class Board(State):
    formula: Formula
    holdings: Holdings
    sweep: Sweep
    ledger: Ledger
    rows: int
    cells: Ints
    loss: Longs
    row_loss: Longs
    unsaved: Bytes  # rows changed since the suite was last saved
    other_rows: Longs  # all ones, but for the row being changed
    layers: int
    layer_strength: Ints
    layer_start: Ints
    layer_parameters: Ints
    layer_has: Bytes  # by layer and value
    changing: Bytes
    two_rows: Ints

    def __init__(self, space: Space, cells: Ints, ledger: Ledger) -> None:
        super().__init__()
        self.formula = formula = space.formula
        self.ledger = ledger
        self.rows, self.cells = len(cells), cells.ravel().copy()
        self.holdings = Holdings(formula.values, cells)
        self.sweep = Sweep(self.holdings, formula.values, space.width, SWEEP_CAPACITY)
        self.sweep.counted = self.other_rows = longs(self.holdings.stride, -1)
        self.sweep.most = 1
        self.loss, self.row_loss = longs(cells.size), longs(len(cells))
        self.unsaved = byte_array(len(cells))
        self.changing, self.two_rows = byte_array(formula.parameters), ints(2)
        layers = space.layers()
        members = [
            np.flatnonzero(np.bincount(formula.owner[layer.values])).astype(np.int32)
            for layer in layers
        ]
        self.layers = len(layers)
        self.layer_strength = np.array([layer.strength for layer in layers], np.int32)
        self.layer_start = starts_of(np.array([len(each) for each in members]))
        self.layer_parameters = np.concatenate([ints(0), *members])
        self.layer_has = byte_array(len(layers) * formula.values)
        for number, layer in enumerate(layers):
            self.layer_has[number * formula.values + layer.values.astype(np.int64)] = 1
            for _ in self.sweep.batches(layer, formula.owner, self.other_rows, 1):
                report_progress("Weighing the tests")
                _charge_sole_holders(self)


@kernel
def _charge(board: Board, row: int, values: Ints, weight: int) -> None:
    loss, owner = at(board.loss, row * board.formula.parameters), board.formula.owner
    for place in range(board.sweep.width):
        if values[place] != NONE:
            loss[owner[values[place]]] += weight
    board.row_loss[row] += weight


@entry
def _charge_sole_holders(board: Board) -> None:
    sweep = board.sweep
    for index in range(sweep.found_count):
        values = at(sweep.found, index * sweep.width)
        _charge(board, sweep.found_holder[index], values, worth_of(board.ledger, values))
    sweep.work += WORK_PER_TUPLE * sweep.found_count


@kernel
def _account(board: Board, row: int, value: int, depth: int, sign: int) -> None:
    """Book the tuples of `value` and the gathered values as gained (+1) or lost (-1) by the row."""
    sweep, ledger = board.sweep, board.ledger
    begin(sweep, value, rows_of(board.holdings, value), depth)
    finished = False
    while not finished:
        sweep.found_count = 0
        finished = proceed(sweep, ANY_NUMBER)
        for index in range(sweep.found_count):
            values = at(sweep.found, index * sweep.width)
            key = key_of(ledger, values)
            known = ledger.slots[slot_of(ledger, key)] + 0
            weight = worth_of(ledger, values) if known == NONE else weight_of(ledger, known)
            if sweep.found_holder[index] != NONE:
                _charge(board, sweep.found_holder[index], values, -sign * weight)
                continue
            _charge(board, row, values, sign * weight)
            if sign > 0:
                if known != NONE:
                    mark_covered(ledger, known)
            elif known != NONE:
                mark_uncovered(ledger, known)
            elif ledger.entries < ledger.capacity:
                mark_uncovered(ledger, enter(ledger, key, values, weight))
            else:
                ledger.overflowed = True
        sweep.work += WORK_PER_TUPLE * (1 + sweep.found_count)


@kernel
def change(board: Board, row: int, values: Ints, count: int, replace: bool) -> None:
    """Put `values` in the row in place of what it has, or just empty their cells."""
    formula, sweep, changing = board.formula, board.sweep, board.changing
    cells = at(board.cells, row * formula.parameters)
    members = board.layer_parameters
    clear_bit(board.other_rows, row)
    for place in range(count):
        changing[formula.owner[values[place]]] = 1
        set_bit(rows_of(board.holdings, values[place]), row)
    for layer in range(board.layers):
        wanted = at(board.layer_has, layer * formula.values)
        touched = 0
        for place in range(count):
            touched |= wanted[values[place]] | wanted[cells[formula.owner[values[place]]]]
        if not touched:
            continue
        listed, unchanged = sweep.values, 0
        for member in range(board.layer_start[layer], board.layer_start[layer + 1]):
            value = cells[members[member]]
            listed[unchanged] = value
            unchanged += wanted[value] > changing[members[member]]
        gather(sweep, 0, unchanged)
        for side in range(1 + replace):
            sweep.size = unchanged
            for place in range(count):
                value = values[place] if side else cells[formula.owner[values[place]]]
                if wanted[value]:
                    _account(board, row, value, board.layer_strength[layer] - 1, 2 * side - 1)
                    if place + 1 < count:
                        listed[sweep.size] = value
                        gather(sweep, sweep.size, sweep.size + 1)
    for place in range(count):
        parameter = formula.owner[values[place]]
        changing[parameter] = 0
        clear_bit(rows_of(board.holdings, cells[parameter]), row)
        cells[parameter] = values[place]
    set_bit(board.other_rows, row)
    board.unsaved[row] = 1


@entry
def delete_row(board: Board, row: int) -> None:
    """Take the row out. The last row takes its place."""
    parameters, last = board.formula.parameters, board.rows - 1
    change(board, row, at(board.cells, row * parameters), parameters, False)
    if row != last:
        for parameter in range(parameters):
            value = board.cells[last * parameters + parameter]
            clear_bit(rows_of(board.holdings, value), last)
            set_bit(rows_of(board.holdings, value), row)
            board.cells[row * parameters + parameter] = value
            board.loss[row * parameters + parameter] = board.loss[last * parameters + parameter]
        board.row_loss[row] = board.row_loss[last]
    board.rows = last
    board.holdings.words = max(1, (last + 63) >> 6)


@kernel
def fade_weights(board: Board) -> None:
    """Halve each earned weight, and drop the entries that then say nothing."""
    ledger, width = board.ledger, board.ledger.width
    entries, missing = ledger.entries, ledger.uncovered_count
    while ledger.uncovered_count:
        mark_covered(ledger, ledger.uncovered[0])
    for slot in range(ledger.slot_mask + 1):
        ledger.slots[slot] = NONE
    ledger.entries = 0
    for old in range(entries):
        values = at(ledger.values, old * width)
        worth = worth_of(ledger, values)
        earned = ledger.weight[old] - worth
        kept = earned // 2
        holders = list_holders(board.holdings, values, width, board.two_rows, 2)
        if holders == 1:
            length = 0
            for place in range(width):
                length += values[place] != NONE
            for layer in range(board.layers):
                inside = board.layer_strength[layer] == length
                for place in range(length):
                    inside &= board.layer_has[layer * board.formula.values + values[place]] > 0
                if inside:
                    _charge(board, board.two_rows[0], values, kept - earned)
        if kept or not holders:
            renewed = enter(ledger, ledger.keys[old], values, worth + kept)
            if not holders:
                mark_uncovered(ledger, renewed)
    board.sweep.work += (entries + missing) * (20 + board.holdings.words) + ledger.slot_mask // 8
