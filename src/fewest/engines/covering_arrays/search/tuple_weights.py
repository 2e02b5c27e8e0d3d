"""The tuples that the search has met uncovered, with the weight that each has earned.

All other tuples are covered and have their plain worth, so they need no entry. Every uncovered
tuple gains weight when the clock ticks; its entry holds its weight less the clock.
"""

from random import Random

import numpy as np

from fewest.engines.covering_arrays.native import Ints, Longs, State, ints, kernel, longs
from fewest.engines.covering_arrays.native.primitives import at
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE

# A value's worth is in units of 1 / WORTH_SCALE.
WORTH_SCALE = 16
MOST_WORTH = 1 << 24


class Ledger(State):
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
def worth_of(ledger: Ledger, values: Ints) -> int:
    if not ledger.worth_varies:
        return 1
    worth = WORTH_SCALE
    for place in range(ledger.width):
        if values[place] != NONE:
            worth = min(MOST_WORTH, worth * ledger.value_worth[values[place]] // WORTH_SCALE)
    return max(1, worth)


@kernel
def key_of(ledger: Ledger, values: Ints) -> int:
    key = 0
    for place in range(ledger.width):
        if values[place] != NONE:
            key ^= ledger.value_key[values[place]]
    return key


@kernel
def slot_of(ledger: Ledger, key: int) -> int:
    """The slot that has, or would get, this key's entry."""
    slot = key & ledger.slot_mask
    while ledger.slots[slot] != NONE and ledger.keys[ledger.slots[slot]] != key:
        slot = (slot + 1) & ledger.slot_mask
    return slot


@kernel
def weight_of(ledger: Ledger, entry: int) -> int:
    return int(ledger.weight[entry] + (0 if ledger.position[entry] == NONE else ledger.clock))


@kernel
def enter(ledger: Ledger, key: int, values: Ints, weight: int) -> int:
    """Make an entry for a covered tuple that has none."""
    entry = ledger.entries
    ledger.entries += 1
    ledger.slots[slot_of(ledger, key)] = entry
    ledger.keys[entry] = key
    ledger.weight[entry] = weight
    ledger.position[entry] = NONE
    for place in range(ledger.width):
        ledger.values[entry * ledger.width + place] = values[place]
    return entry


@kernel
def mark_uncovered(ledger: Ledger, entry: int) -> None:
    if ledger.position[entry] != NONE:
        return
    ledger.weight[entry] -= ledger.clock
    ledger.position[entry] = ledger.uncovered_count
    ledger.uncovered[ledger.uncovered_count] = entry
    ledger.uncovered_count += 1
    ledger.uncovered_worth += worth_of(ledger, at(ledger.values, entry * ledger.width))
    for place in range(entry * ledger.width, (entry + 1) * ledger.width):
        value = ledger.values[place]
        if value != NONE:
            following = ledger.first_place[value]
            ledger.next_place[place] = following
            ledger.previous_place[place] = NONE
            if following != NONE:
                ledger.previous_place[following] = place
            ledger.first_place[value] = place


@kernel
def mark_covered(ledger: Ledger, entry: int) -> None:
    position = ledger.position[entry]
    if position == NONE:
        return
    ledger.weight[entry] += ledger.clock
    ledger.uncovered_count -= 1
    ledger.uncovered_worth -= worth_of(ledger, at(ledger.values, entry * ledger.width))
    last = ledger.uncovered[ledger.uncovered_count]
    ledger.uncovered[position] = last
    ledger.position[last] = position
    ledger.position[entry] = NONE
    for place in range(entry * ledger.width, (entry + 1) * ledger.width):
        value = ledger.values[place]
        if value != NONE:
            previous, following = ledger.previous_place[place], ledger.next_place[place]
            if previous == NONE:
                ledger.first_place[value] = following
            else:
                ledger.next_place[previous] = following
            if following != NONE:
                ledger.previous_place[following] = previous
