"""The suite that the tabu search changes, with its move scores kept up incrementally.

Invariants: every row but the given ones is valid; `loss[row, parameter]` is the weight of the
tuples that only this row holds through this cell; and `weights` lists as uncovered exactly the
tuples that the starting suite held and this one does not.
"""

import numpy as np

from fewest.core.progress import report_progress
from fewest.engines.covering_arrays.logic.formula import Formula, starts_of
from fewest.engines.covering_arrays.native import (
    Bytes,
    Ints,
    Longs,
    Struct,
    at,
    byte_array,
    entry,
    ints,
    kernel,
    longs,
)
from fewest.engines.covering_arrays.search.tuple_weights import (
    TupleWeights,
    add_entry,
    key_of,
    mark_covered,
    mark_uncovered,
    slot_of,
    weight_of,
    worth_of,
)
from fewest.engines.covering_arrays.space import TupleSpace
from fewest.engines.covering_arrays.stopping import Checkpoint
from fewest.engines.covering_arrays.tuples.enumeration import (
    ANY_NUMBER,
    TupleEnumerator,
    begin,
    gather,
    proceed,
)
from fewest.engines.covering_arrays.tuples.row_bitsets import (
    NONE,
    RowBitsets,
    clear_bit,
    list_holders,
    rows_of,
    set_bit,
)

# Tuples handled at a time: few enough to stay in the processor's cache.
ENUMERATOR_CAPACITY = 4096

# The work of one changed tuple and one decayed entry, and the hash slots that one unit clears.
WORK_PER_TUPLE, WORK_PER_ENTRY, SLOTS_PER_WORK = 14, 20, 8


class SearchState(Struct):
    formula: Formula
    bitsets: RowBitsets
    enumerator: TupleEnumerator
    weights: TupleWeights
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

    def __init__(
        self, space: TupleSpace, cells: Ints, weights: TupleWeights, checkpoint: Checkpoint
    ) -> None:
        super().__init__()
        self.formula = formula = space.formula
        self.weights = weights
        self.rows, self.cells = len(cells), cells.ravel().copy()
        self.bitsets = RowBitsets(formula.values, cells)
        self.enumerator = TupleEnumerator(
            self.bitsets, formula.values, space.width, ENUMERATOR_CAPACITY
        )
        self.enumerator.counted = self.other_rows = longs(self.bitsets.stride, -1)
        self.enumerator.most = 1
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
            for _ in self.enumerator.batches(layer, formula.owner, self.other_rows, 1):
                checkpoint()
                report_progress("Weighing the tests")
                _add_initial_losses(self)


@kernel
def _add_loss(state: SearchState, row: int, values: Ints, weight: int) -> None:
    loss, owner = at(state.loss, row * state.formula.parameters), state.formula.owner
    for place in range(state.enumerator.width):
        if values[place] != NONE:
            loss[owner[values[place]]] += weight
    state.row_loss[row] += weight


@entry
def _add_initial_losses(state: SearchState) -> None:
    enumerator = state.enumerator
    for index in range(enumerator.found_count):
        values = at(enumerator.found, index * enumerator.width)
        _add_loss(state, enumerator.found_holder[index], values, worth_of(state.weights, values))
    enumerator.work += WORK_PER_TUPLE * enumerator.found_count


@kernel
def _update_losses(state: SearchState, row: int, value: int, depth: int, sign: int) -> None:
    """The row gains (+1) or loses (-1) the tuples of `value` with the gathered values."""
    enumerator, weights = state.enumerator, state.weights
    begin(enumerator, value, rows_of(state.bitsets, value), depth)
    finished = False
    while not finished:
        enumerator.found_count = 0
        finished = proceed(enumerator, ANY_NUMBER)
        for index in range(enumerator.found_count):
            values = at(enumerator.found, index * enumerator.width)
            key = key_of(weights, values)
            known = weights.slots[slot_of(weights, key)]
            weight = worth_of(weights, values) if known == NONE else weight_of(weights, known)
            if enumerator.found_holder[index] != NONE:
                _add_loss(state, enumerator.found_holder[index], values, -sign * weight)
                continue
            _add_loss(state, row, values, sign * weight)
            if sign > 0:
                if known != NONE:
                    mark_covered(weights, known)
            elif known != NONE:
                mark_uncovered(weights, known)
            elif weights.entries < weights.capacity:
                mark_uncovered(weights, add_entry(weights, key, values, weight))
            else:
                weights.overflowed = True
        enumerator.work += WORK_PER_TUPLE * (1 + enumerator.found_count)


@kernel
def change(state: SearchState, row: int, values: Ints, count: int, replace: bool) -> None:
    """Put `values` in the row in place of what it has, or just empty their cells."""
    formula, enumerator, changing = state.formula, state.enumerator, state.changing
    cells = at(state.cells, row * formula.parameters)
    members = state.layer_parameters
    clear_bit(state.other_rows, row)
    for place in range(count):
        changing[formula.owner[values[place]]] = 1
        set_bit(rows_of(state.bitsets, values[place]), row)
    for layer in range(state.layers):
        wanted = at(state.layer_has, layer * formula.values)
        touched = 0
        for place in range(count):
            touched |= wanted[values[place]] | wanted[cells[formula.owner[values[place]]]]
        if not touched:
            continue
        listed, unchanged = enumerator.values, 0
        for member in range(state.layer_start[layer], state.layer_start[layer + 1]):
            value = cells[members[member]]
            listed[unchanged] = value
            unchanged += wanted[value] > changing[members[member]]
        gather(enumerator, 0, unchanged)
        for side in range(1 + replace):
            enumerator.size = unchanged
            for place in range(count):
                value = values[place] if side else cells[formula.owner[values[place]]]
                if wanted[value]:
                    _update_losses(state, row, value, state.layer_strength[layer] - 1, 2 * side - 1)
                    if place + 1 < count:
                        listed[enumerator.size] = value
                        gather(enumerator, enumerator.size, enumerator.size + 1)
    for place in range(count):
        parameter = formula.owner[values[place]]
        changing[parameter] = 0
        clear_bit(rows_of(state.bitsets, cells[parameter]), row)
        cells[parameter] = values[place]
    set_bit(state.other_rows, row)
    state.unsaved[row] = 1


@entry
def delete_row(state: SearchState, row: int) -> None:
    """Take the row out. The last row takes its place."""
    parameters, last = state.formula.parameters, state.rows - 1
    change(state, row, at(state.cells, row * parameters), parameters, False)
    if row != last:
        for parameter in range(parameters):
            value = state.cells[last * parameters + parameter]
            clear_bit(rows_of(state.bitsets, value), last)
            set_bit(rows_of(state.bitsets, value), row)
            state.cells[row * parameters + parameter] = value
            state.loss[row * parameters + parameter] = state.loss[last * parameters + parameter]
        state.row_loss[row] = state.row_loss[last]
    state.rows = last
    state.bitsets.words = max(1, (last + 63) >> 6)


@kernel
def decay_weights(state: SearchState) -> None:
    """Halve the weight that each tuple has gained, and drop covered tuples that keep none."""
    weights, width = state.weights, state.weights.width
    entries, missing = weights.entries, weights.uncovered_count
    while weights.uncovered_count:
        mark_covered(weights, weights.uncovered[0])
    for slot in range(weights.slot_mask + 1):
        weights.slots[slot] = NONE
    weights.entries = 0
    for old in range(entries):
        values = at(weights.values, old * width)
        worth = worth_of(weights, values)
        earned = weights.weight[old] - worth
        kept = earned // 2
        holders = list_holders(state.bitsets, values, width, state.two_rows, 2)
        if holders == 1:
            length = 0
            for place in range(width):
                length += values[place] != NONE
            for layer in range(state.layers):
                inside = state.layer_strength[layer] == length
                for place in range(length):
                    inside &= state.layer_has[layer * state.formula.values + values[place]] > 0
                if inside:
                    _add_loss(state, state.two_rows[0], values, kept - earned)
        if kept or not holders:
            renewed = add_entry(weights, weights.keys[old], values, worth + kept)
            if not holders:
                mark_uncovered(weights, renewed)
    state.enumerator.work += (entries + missing) * (
        WORK_PER_ENTRY + state.bitsets.words
    ) + weights.slot_mask // SLOTS_PER_WORK
