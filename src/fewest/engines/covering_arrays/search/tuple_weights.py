"""The tabu search's weights: a table, by Zobrist hashing, of tuples that have been uncovered.

A tuple starts at its worth, which is 1 or the product of the model's weights for its values, and
gains weight while it is uncovered. A tuple without an entry is covered and weighs its worth.
All uncovered tuples gain at once when `clock` is raised, as their entries hold weight less `clock`.
"""

from random import Random

import numpy as np

from fewest.engines.covering_arrays.native import Ints, Longs, Struct, at, ints, kernel, longs
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE

# A value's worth is in units of 1 / WORTH_SCALE.
WORTH_SCALE = 16
# Leaves room in 64 bits to add up the worth of many tuples.
MOST_WORTH = 1 << 24


class TupleWeights(Struct):
    width: int
    capacity: int
    entries: int
    overflowed: bool
    value_key: Longs  # a tuple's key is the XOR of its values' keys
    slots: Ints
    slot_mask: int
    keys: Longs
    values: Ints
    weight: Longs
    clock: int
    uncovered: Ints
    uncovered_count: int
    uncovered_worth: int
    position: Ints  # in `uncovered`, or NONE
    # For each value, a doubly linked list of the places where it stands in an uncovered tuple.
    first_place: Ints
    next_place: Ints
    previous_place: Ints
    value_worth: Longs
    worth_varies: bool

    def __init__(self, values: int, width: int, capacity: int, worth: Longs | None) -> None:
        super().__init__()
        self.width, self.capacity = width, capacity
        self.value_key = np.frombuffer(Random(0).randbytes(8 * values), "<i8").astype(np.int64)
        self.slots = ints(2 << capacity.bit_length(), NONE)
        self.slot_mask = len(self.slots) - 1
        self.keys, self.weight = longs(capacity), longs(capacity)
        self.uncovered, self.position = ints(capacity), ints(capacity)
        self.values = ints(capacity * width)
        self.next_place, self.previous_place = ints(capacity * width), ints(capacity * width)
        self.first_place = ints(values, NONE)
        if worth is not None:
            self.value_worth, self.worth_varies = worth, True


@kernel
def worth_of(weights: TupleWeights, values: Ints) -> int:
    if not weights.worth_varies:
        return 1
    worth = WORTH_SCALE
    for place in range(weights.width):
        if values[place] != NONE:
            worth = min(MOST_WORTH, worth * weights.value_worth[values[place]] // WORTH_SCALE)
    return max(1, worth)


@kernel
def key_of(weights: TupleWeights, values: Ints) -> int:
    key = 0
    for place in range(weights.width):
        if values[place] != NONE:
            key ^= weights.value_key[values[place]]
    return key


@kernel
def slot_of(weights: TupleWeights, key: int) -> int:
    """The slot that has, or would get, this key's entry."""
    slot = key & weights.slot_mask
    while weights.slots[slot] != NONE and weights.keys[weights.slots[slot]] != key:
        slot = (slot + 1) & weights.slot_mask
    return slot


@kernel
def weight_of(weights: TupleWeights, entry: int) -> int:
    return int(weights.weight[entry] + (0 if weights.position[entry] == NONE else weights.clock))


@kernel
def add_entry(weights: TupleWeights, key: int, values: Ints, weight: int) -> int:
    """Make an entry for a covered tuple that has none."""
    assert weights.slots[slot_of(weights, key)] == NONE, "the tuple has an entry already"
    entry = weights.entries
    weights.entries += 1
    weights.slots[slot_of(weights, key)] = entry
    weights.keys[entry] = key
    weights.weight[entry] = weight
    weights.position[entry] = NONE
    for place in range(weights.width):
        weights.values[entry * weights.width + place] = values[place]
    return entry


@kernel
def mark_uncovered(weights: TupleWeights, entry: int) -> None:
    if weights.position[entry] != NONE:
        return
    weights.weight[entry] -= weights.clock
    weights.position[entry] = weights.uncovered_count
    weights.uncovered[weights.uncovered_count] = entry
    weights.uncovered_count += 1
    weights.uncovered_worth += worth_of(weights, at(weights.values, entry * weights.width))
    for place in range(entry * weights.width, (entry + 1) * weights.width):
        value = weights.values[place]
        if value != NONE:
            following = weights.first_place[value]
            weights.next_place[place] = following
            weights.previous_place[place] = NONE
            if following != NONE:
                weights.previous_place[following] = place
            weights.first_place[value] = place


@kernel
def mark_covered(weights: TupleWeights, entry: int) -> None:
    position = weights.position[entry]
    if position == NONE:
        return
    weights.weight[entry] += weights.clock
    weights.uncovered_count -= 1
    weights.uncovered_worth -= worth_of(weights, at(weights.values, entry * weights.width))
    last = weights.uncovered[weights.uncovered_count]
    weights.uncovered[position] = last
    weights.position[last] = position
    weights.position[entry] = NONE
    for place in range(entry * weights.width, (entry + 1) * weights.width):
        value = weights.values[place]
        if value != NONE:
            previous, following = weights.previous_place[place], weights.next_place[place]
            if previous == NONE:
                weights.first_place[value] = following
            else:
                weights.next_place[previous] = following
            if following != NONE:
                weights.previous_place[following] = previous
