"""The one walk over tuples, which construction, search, counting and bounds all use.

A sweep visits each choice of `depth` values of different parameters from a gathered list, with
the AND of their bitsets built up prefix by prefix. It finds the tuples that some row holds but
at most `most` of the `counted` rows do. No table of tuples is ever kept.
"""

from collections.abc import Iterator

from fewest.arrays.holdings import NONE, Holdings, rows_of
from fewest.arrays.layers import Layer
from fewest.arrays.native import Ints, Longs, State, entry, ints, kernel, longs
from fewest.arrays.native.primitives import (
    LANES,
    add_shared_bits,
    at,
    lanes_at_most,
    lowest_bit,
    no_lanes,
)

ANY_NUMBER = 1 << 60

# Python acts on Ctrl-C only between kernel calls.
WORK_BETWEEN_SIGNALS = 100_000_000

# Testing for an early exit after every word costs more in mispredictions than it saves.
WORDS_BETWEEN_EXITS = 4


class Sweep(State):
    holdings: Holdings
    # The gathered list.
    values: Ints
    next_parameter: Ints  # where the values of the following parameter begin
    size: int
    lanes: Longs  # their bitsets, word-major, so that the innermost loop reads contiguously
    pitch: int
    # The question.
    counted: Longs
    most: int
    depth: int
    # The walk. Each level keeps only the words of its prefix that are not zero.
    level: int
    cursor: Ints
    chosen: Ints
    lead: int  # 1 when each tuple begins with a head value, else 0
    prefix: Longs
    prefix_word: Ints
    prefix_size: Ints
    counted_prefix: Longs
    # The answer: `width` values a tuple, each with its first counted holder or NONE.
    found: Ints
    found_holder: Ints
    found_count: int
    width: int
    capacity: int
    passed_over: int  # tuples with more holders than `most`
    work: int

    def __init__(self, holdings: Holdings, values: int, width: int, capacity: int) -> None:
        super().__init__()
        self.values = ints(values + 1)
        self.next_parameter = ints(values + 1)
        self.pitch = values + LANES
        self.width = width
        self.cursor = ints(width + 1)
        self.chosen = ints(width + 1)
        self.prefix_size = ints(width + 1)
        self.capacity = capacity + values + 1
        self.found = ints(self.capacity * width)
        self.found_holder = ints(self.capacity)
        self.attach(holdings)

    def attach(self, holdings: Holdings) -> None:
        self.holdings = holdings
        self.lanes = longs(holdings.stride * self.pitch)
        self.prefix = longs(holdings.stride * (self.width + 1))
        self.prefix_word = ints(holdings.stride * (self.width + 1))
        self.counted_prefix = longs(holdings.stride)

    def found_tuples(self) -> Ints:
        return self.found[: self.found_count * self.width].reshape(-1, self.width)

    def batches(self, layer: Layer, owner: Ints, counted: Longs, most: int) -> Iterator[Ints]:
        """The layer's tuples that are found. Each batch is overwritten by the next."""
        gather_all(self, layer.values, len(layer.values), owner)
        self.counted, self.most = counted, most
        begin(self, NONE, longs(self.holdings.words, -1), layer.strength)
        finished = False
        while not finished:
            self.found_count = 0
            finished = proceed(self, self.work + WORK_BETWEEN_SIGNALS)
            yield self.found_tuples()


@kernel
def gather(sweep: Sweep, value: int) -> None:
    """Add to the list a value whose parameter has no other there."""
    place, pitch, lanes = sweep.size, sweep.pitch, sweep.lanes
    rows = rows_of(sweep.holdings, value)
    for word in range(sweep.holdings.words):
        lanes[word * pitch + place] = rows[word]
    sweep.values[place] = value
    sweep.next_parameter[place] = place + 1
    sweep.size = place + 1


@entry
def gather_all(sweep: Sweep, values: Ints, count: int, owner: Ints) -> None:
    """Make `values` the list. Those of one parameter must stand together."""
    sweep.size = 0
    for place in range(count):
        gather(sweep, values[place])
    for place in range(count - 2, -1, -1):
        if owner[values[place]] == owner[values[place + 1]]:
            sweep.next_parameter[place] = sweep.next_parameter[place + 1]
    sweep.work += count * sweep.holdings.words


@kernel
def _record(sweep: Sweep, length: int, holder: int) -> None:
    record, chosen = at(sweep.found, sweep.found_count * sweep.width), sweep.chosen
    for place in range(sweep.width):
        record[place] = chosen[place] if place < length else NONE
    sweep.found_holder[sweep.found_count] = holder
    sweep.found_count += 1


@entry
def begin(sweep: Sweep, head: int, within: Longs, depth: int) -> None:
    """Start on the tuples that rows `within` hold, each to be recorded behind `head`, if any."""
    size = 0
    for word in range(sweep.holdings.words):
        sweep.prefix[size] = within[word]
        sweep.prefix_word[size] = word
        size += within[word] != 0
    sweep.prefix_size[0] = size
    sweep.chosen[0] = head
    sweep.lead = head != NONE
    sweep.cursor[0] = 0
    sweep.depth = depth
    sweep.level = 0 if size else -1


@kernel
def _finish_prefix(sweep: Sweep, level: int) -> None:
    """Try every value that can end the prefix, a vector of them at a time."""
    start = level * sweep.holdings.stride
    prefix, words, size = (
        at(sweep.prefix, start),
        at(sweep.prefix_word, start),
        sweep.prefix_size[level],
    )
    counted, most, pitch, end = sweep.counted_prefix, sweep.most, sweep.pitch, sweep.size
    for i in range(size):
        counted[i] = prefix[i] & sweep.counted[words[i]]
    place = sweep.cursor[level] + 0
    sweep.passed_over += max(0, end - place)
    reads = size
    while place < end:
        lanes = at(sweep.lanes, place)
        rare = (1 << min(LANES, end - place)) - 1
        totals = no_lanes()
        i = 0
        while i < size and rare:
            stop = min(size, i + WORDS_BETWEEN_EXITS)
            while i < stop:
                totals = add_shared_bits(totals, at(lanes, words[i] * pitch), counted[i])
                i += 1
            rare &= lanes_at_most(totals, most)
        reads += i + 1
        unheld = rare & lanes_at_most(totals, 0)
        if unheld:
            totals = no_lanes()
            for i in range(size):
                totals = add_shared_bits(totals, at(lanes, words[i] * pitch), prefix[i])
            nowhere = unheld & lanes_at_most(totals, 0)
            rare ^= nowhere
            while nowhere:
                sweep.passed_over -= 1
                nowhere &= nowhere - 1
        while rare:
            lane = lowest_bit(rare)
            rare &= rare - 1
            holder = NONE
            if not (unheld >> lane) & 1:
                i = 0
                while not lanes[words[i] * pitch + lane] & counted[i]:
                    i += 1
                holder = words[i] * 64 + lowest_bit(lanes[words[i] * pitch + lane] & counted[i])
            sweep.chosen[sweep.lead + level] = sweep.values[place + lane]
            sweep.passed_over -= 1
            _record(sweep, sweep.lead + level + 1, holder)
        place += LANES
    sweep.work += 12 + reads


@kernel
def _finish_head(sweep: Sweep) -> None:
    """At depth zero the head is the only tuple."""
    holders, holder = 0, NONE
    for i in range(sweep.prefix_size[0]):
        rows = sweep.prefix[i] & sweep.counted[sweep.prefix_word[i]]
        while rows and holders <= sweep.most:
            if not holders:
                holder = sweep.prefix_word[i] * 64 + lowest_bit(rows)
            holders += 1
            rows &= rows - 1
    if holders <= sweep.most:
        _record(sweep, 1, holder)


@entry
def proceed(sweep: Sweep, work_limit: int) -> bool:
    """Walk on. False means that the answer is full, or the work spent, before the end."""
    level, last = sweep.level, sweep.depth - 1
    cursor, stride, pitch = sweep.cursor, sweep.holdings.stride, sweep.pitch
    while level >= 0:
        if level >= last:
            if sweep.found_count + sweep.size >= sweep.capacity or sweep.work > work_limit:
                sweep.level = level
                return False
            if last < 0:
                _finish_head(sweep)
            else:
                _finish_prefix(sweep, level)
            level -= 1
            continue
        place = cursor[level]
        if place + last - level >= sweep.size:
            level -= 1
            continue
        cursor[level] = place + 1
        prefix, words = at(sweep.prefix, level * stride), at(sweep.prefix_word, level * stride)
        lanes = at(sweep.lanes, place)
        size = 0
        for i in range(sweep.prefix_size[level]):
            rows = prefix[i] & lanes[words[i] * pitch]
            prefix[stride + size] = rows
            words[stride + size] = words[i]
            size += rows != 0
        sweep.work += sweep.prefix_size[level]
        if size:
            sweep.chosen[sweep.lead + level] = sweep.values[place]
            level += 1
            sweep.prefix_size[level] = size
            cursor[level] = sweep.next_parameter[place]
    sweep.level = level
    return True
