"""Enumerates tuples by depth-first search over bitsets of rows, as Eclat does for itemsets (Zaki).

The search visits each choice of `depth` values of different parameters from a gathered list, and
builds up the AND of their bitsets prefix by prefix. It finds exactly the tuples that some row holds
but at most `most` of the `counted` rows do. Construction, search, counting and bounds all use it,
so no table of tuples is ever kept.
"""

from collections.abc import Iterator

from fewest.engines.covering_arrays.native import (
    LANES,
    Ints,
    Longs,
    Struct,
    at,
    bit_count,
    empty_lanes,
    entry,
    in_every_lane,
    ints,
    kernel,
    load_lanes,
    longs,
    lowest_bit,
)
from fewest.engines.covering_arrays.stopping import WORK_BETWEEN_CHECKS
from fewest.engines.covering_arrays.tuples.layers import Layer
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE, RowBitsets

ANY_NUMBER = 1 << 60

# Testing for an early exit after every word costs more in mispredictions than it saves.
WORDS_BETWEEN_EXITS = 8

# The work of each operation, in proportion to its time. Starting to gather counts as so many more
# values, and writing a value as so many more words.
GATHER_VALUES, GATHER_WORDS, WORDS_PER_WORK = 4, 2, 2
WORK_PER_PREFIX, WORK_PER_SCREENED, WORK_PER_SUSPECT, WORK_PER_WORD = 20, 2, 15, 3
WORK_PER_FOUND, WORK_PER_TALLIED = 15, 3


class TupleEnumerator(Struct):
    bitsets: RowBitsets
    # The gathered list.
    values: Ints
    next_parameter: Ints  # where the values of the following parameter begin
    size: int
    lanes: Longs  # their bitsets, word-major, so that the innermost loop reads contiguously
    pitch: int
    # What to find.
    counted: Longs
    most: int  # 0, 1 or ANY_NUMBER
    depth: int
    # The walk. Each level keeps only the words of its prefix that are not zero.
    level: int
    cursor: Ints
    chosen: Ints
    lead: int  # 1 when each tuple begins with a head value, else 0
    prefix: Longs
    prefix_word: Ints
    prefix_size: Ints
    suspects: Longs
    # What was found: `width` values a tuple, each with its first counted holder or NONE.
    found: Ints
    found_holder: Ints
    found_count: int
    width: int
    capacity: int
    passed_over: int  # tuples with more holders than `most`
    tallying: bool  # then tuples are not recorded, but counted by their first holder
    tally: Longs
    work: int

    def __init__(self, bitsets: RowBitsets, values: int, width: int, capacity: int) -> None:
        super().__init__()
        self.values = ints(values + 1)
        self.next_parameter = ints(values + 1)
        self.pitch = (values // LANES + 1) * LANES
        self.suspects = longs(self.pitch // LANES + 1)
        self.width = width
        self.cursor = ints(width + 1)
        self.chosen = ints(width + 1)
        self.prefix_size = ints(width + 1)
        self.capacity = capacity + values + 1
        self.found = ints(self.capacity * width)
        self.found_holder = ints(self.capacity)
        self.attach(bitsets)

    def attach(self, bitsets: RowBitsets) -> None:
        self.bitsets = bitsets
        lanes = longs(bitsets.stride * self.pitch + LANES)
        self.lanes = lanes[-lanes.ctypes.data // 8 % LANES :]  # on a cache line
        self.prefix = longs(bitsets.stride * (self.width + 1))
        self.prefix_word = ints(bitsets.stride * (self.width + 1))

    @property
    def is_full(self) -> bool:
        """Whether the tuples of one more prefix might not fit in `found`."""
        return self.found_count + self.size >= self.capacity

    def found_tuples(self) -> Ints:
        return self.found[: self.found_count * self.width].reshape(-1, self.width)

    def batches(self, layer: Layer, owner: Ints, counted: Longs, most: int) -> Iterator[Ints]:
        """The layer's tuples that are found. Each batch is overwritten by the next."""
        gather_all(self, layer.values, len(layer.values), owner)
        self.counted, self.most = counted, most
        begin(self, NONE, longs(self.bitsets.words, -1), layer.strength)
        finished = False
        while not finished:
            self.found_count = 0
            finished = proceed(self, self.work + WORK_BETWEEN_CHECKS)
            yield self.found_tuples()


@kernel
def gather(enumerator: TupleEnumerator, start: int, end: int) -> None:
    """End the list with the values written from `start` to `end`, each of its own parameter."""
    values, bits, stride = enumerator.values, enumerator.bitsets.bits, enumerator.bitsets.stride
    for word in range(enumerator.bitsets.words):
        lanes = at(enumerator.lanes, word * enumerator.pitch)
        for place in range(start, end):
            lanes[place] = bits[values[place] * stride + word]
    next_parameter = enumerator.next_parameter
    for place in range(start, end):
        next_parameter[place] = place + 1
    enumerator.size = end
    enumerator.work += (
        (GATHER_VALUES + end - start) * (GATHER_WORDS + enumerator.bitsets.words) // WORDS_PER_WORK
    )


@entry
def gather_all(enumerator: TupleEnumerator, values: Ints, count: int, owner: Ints) -> None:
    """Make `values` the list. Those of one parameter must stand together."""
    for place in range(count):
        enumerator.values[place] = values[place]
    gather(enumerator, 0, count)
    for place in range(count - 2, -1, -1):
        if owner[values[place]] == owner[values[place + 1]]:
            enumerator.next_parameter[place] = enumerator.next_parameter[place + 1]


@kernel
def _record(enumerator: TupleEnumerator, length: int, holder: int) -> None:
    record, chosen = (
        at(enumerator.found, enumerator.found_count * enumerator.width),
        enumerator.chosen,
    )
    for place in range(enumerator.width):
        record[place] = chosen[place] if place < length else NONE
    enumerator.found_holder[enumerator.found_count] = holder
    enumerator.found_count += 1


@entry
def begin(enumerator: TupleEnumerator, head: int, within: Longs, depth: int) -> None:
    """Start on the tuples that rows `within` hold, each to be recorded behind `head`, if any."""
    size = 0
    for word in range(enumerator.bitsets.words):
        enumerator.prefix[size] = within[word]
        enumerator.prefix_word[size] = word
        size += within[word] != 0
    enumerator.prefix_size[0] = size
    enumerator.chosen[0] = head
    enumerator.lead = head != NONE
    enumerator.cursor[0] = 0
    enumerator.depth = depth
    enumerator.level = 0 if size else -1


@kernel
def _screen(enumerator: TupleEnumerator, level: int) -> int:
    """List as `suspects` the vectors of last values that might end a tuple with few holders.

    Most tuples have many holders, and the OR of the prefix's first three words shows it. This loop
    is where a search spends its time, so it has no branch.
    """
    start, size = level * enumerator.bitsets.stride, enumerator.prefix_size[level]
    prefix, words = at(enumerator.prefix, start), at(enumerator.prefix_word, start)
    second, third = min(1, size - 1), min(2, size - 1)
    bounded = -(enumerator.most != ANY_NUMBER)
    rows_1 = in_every_lane(prefix[0] & enumerator.counted[words[0]] & bounded)
    rows_2 = in_every_lane(prefix[second] & enumerator.counted[words[second]] & bounded)
    rows_3 = in_every_lane(prefix[third] & enumerator.counted[words[third]] & bounded)
    lanes_1 = at(enumerator.lanes, words[0] * enumerator.pitch)
    lanes_2 = at(enumerator.lanes, words[second] * enumerator.pitch)
    lanes_3 = at(enumerator.lanes, words[third] * enumerator.pitch)
    suspects, most, end = enumerator.suspects, in_every_lane(enumerator.most), enumerator.size
    place = enumerator.cursor[level] & -LANES
    count = 0
    while place < end:
        seen = load_lanes(lanes_1, place) & rows_1 | load_lanes(lanes_2, place) & rows_2
        seen = seen | load_lanes(lanes_3, place) & rows_3
        suspects[count] = place
        # `x & (x - 1)` is zero when x has at most one bit, and `x & (x - 0)` when it has none.
        count += empty_lanes(seen & (seen - most)) != 0
        place += LANES
    return count


@kernel
def _finish_prefix(enumerator: TupleEnumerator, level: int) -> None:
    """Try every value that can end the prefix, a vector of them at a time."""
    start, size = level * enumerator.bitsets.stride, enumerator.prefix_size[level]
    prefix, words = at(enumerator.prefix, start), at(enumerator.prefix_word, start)
    counted, pitch, first, end = (
        enumerator.counted,
        enumerator.pitch,
        enumerator.cursor[level],
        enumerator.size,
    )
    passed_over = max(0, end - first)
    work = WORK_PER_PREFIX + passed_over // LANES * WORK_PER_SCREENED
    for suspect in range(_screen(enumerator, level)):
        place = enumerator.suspects[suspect]
        rare = ((1 << min(LANES, end - place)) - 1) & (-1 << max(0, first - place))
        lanes = at(enumerator.lanes, place)
        held = seen = twice = in_every_lane(0)
        i = 0
        while i < size and rare:
            stop = min(size, i + WORDS_BETWEEN_EXITS)
            while i < stop:
                holders = load_lanes(lanes, words[i] * pitch) & in_every_lane(prefix[i])
                held = held | holders
                holders = holders & in_every_lane(counted[words[i]])
                twice = twice | seen & holders
                seen = seen | holders
                i += 1
            if enumerator.most != ANY_NUMBER:
                rare &= empty_lanes(twice | seen & (seen - in_every_lane(enumerator.most)))
        passed_over -= bit_count(rare)
        rare &= ~empty_lanes(held)
        uncounted = empty_lanes(seen)
        work += WORK_PER_SUSPECT + WORK_PER_WORD * i
        while rare:
            lane = lowest_bit(rare)
            rare &= rare - 1
            holder, i = NONE, size if (uncounted >> lane) & 1 else 0
            while i < size and holder == NONE:
                rows = lanes[words[i] * pitch + lane] & prefix[i] & counted[words[i]]
                if rows:
                    holder = words[i] * 64 + lowest_bit(rows)
                i += 1
            work += WORK_PER_FOUND + size
            enumerator.chosen[enumerator.lead + level] = enumerator.values[place + lane]
            _record(enumerator, enumerator.lead + level + 1, holder)
    enumerator.passed_over += passed_over
    enumerator.work += work


@kernel
def _tally_prefix(enumerator: TupleEnumerator, level: int) -> None:
    start, size = level * enumerator.bitsets.stride, enumerator.prefix_size[level]
    prefix, words = at(enumerator.prefix, start), at(enumerator.prefix_word, start)
    lanes, pitch, tally = enumerator.lanes, enumerator.pitch, enumerator.tally
    for place in range(enumerator.cursor[level], enumerator.size):
        for i in range(size):
            rows = lanes[words[i] * pitch + place] & prefix[i]
            if rows:
                tally[words[i] * 64 + lowest_bit(rows)] += 1
                break
    enumerator.work += WORK_PER_PREFIX + WORK_PER_TALLIED * (
        enumerator.size - enumerator.cursor[level]
    )


@kernel
def _finish_head(enumerator: TupleEnumerator) -> None:
    """At depth zero the head is the only tuple."""
    holders, holder = 0, NONE
    for i in range(enumerator.prefix_size[0]):
        rows = enumerator.prefix[i] & enumerator.counted[enumerator.prefix_word[i]]
        while rows and holders <= enumerator.most:
            if not holders:
                holder = enumerator.prefix_word[i] * 64 + lowest_bit(rows)
            holders += 1
            rows &= rows - 1
    if holders <= enumerator.most:
        _record(enumerator, 1, holder)


@entry
def proceed(enumerator: TupleEnumerator, work_limit: int) -> bool:
    """Go on. False means that `found` is full, or the work spent, before the end."""
    level, last = enumerator.level, enumerator.depth - 1
    cursor, stride, pitch = enumerator.cursor, enumerator.bitsets.stride, enumerator.pitch
    while level >= 0:
        if level >= last:
            if (
                enumerator.found_count + enumerator.size >= enumerator.capacity
                or enumerator.work > work_limit
            ):
                enumerator.level = level
                return False
            if last < 0:
                _finish_head(enumerator)
            elif enumerator.tallying:
                _tally_prefix(enumerator, level)
            else:
                _finish_prefix(enumerator, level)
            level -= 1
            continue
        place = cursor[level]
        if place + last - level >= enumerator.size:
            level -= 1
            continue
        cursor[level] = place + 1
        prefix, words = (
            at(enumerator.prefix, level * stride),
            at(enumerator.prefix_word, level * stride),
        )
        lanes = at(enumerator.lanes, place)
        size = 0
        for i in range(enumerator.prefix_size[level]):
            rows = prefix[i] & lanes[words[i] * pitch]
            prefix[stride + size] = rows
            words[stride + size] = words[i]
            size += rows != 0
        enumerator.work += enumerator.prefix_size[level]
        if size:
            enumerator.chosen[enumerator.lead + level] = enumerator.values[place]
            level += 1
            enumerator.prefix_size[level] = size
            cursor[level] = enumerator.next_parameter[place]
    enumerator.level = level
    return True
