"""The one walk over tuples, which construction, search, counting and bounds all use.

A sweep visits each choice of `depth` values of different parameters from a gathered list, with
the AND of their bitsets built up prefix by prefix. It finds the tuples that some row holds but
at most `most` of the `counted` rows do. No table of tuples is ever kept.
"""

from collections.abc import Iterator

from fewest.engines.covering_arrays.native import Ints, Longs, State, entry, ints, kernel, longs
from fewest.engines.covering_arrays.native.primitives import (
    LANES,
    at,
    bit_count,
    empty_lanes,
    in_every_lane,
    load_lanes,
    lowest_bit,
)
from fewest.engines.covering_arrays.tuples.layers import Layer
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE, Holdings

ANY_NUMBER = 1 << 60

# Python acts on Ctrl-C only between kernel calls.
WORK_BETWEEN_SIGNALS = 100_000_000

# Testing for an early exit after every word costs more in mispredictions than it saves.
WORDS_BETWEEN_EXITS = 8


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
    doubts: Longs
    # The answer: `width` values a tuple, each with its first counted holder or NONE.
    found: Ints
    found_holder: Ints
    found_count: int
    width: int
    capacity: int
    passed_over: int  # tuples with more holders than `most`
    tallying: bool  # then tuples are not recorded, but counted by their first holder
    tally: Longs
    work: int

    def __init__(self, holdings: Holdings, values: int, width: int, capacity: int) -> None:
        super().__init__()
        self.values = ints(values + 1)
        self.next_parameter = ints(values + 1)
        self.pitch = (values // LANES + 1) * LANES
        self.doubts = longs(self.pitch // LANES + 1)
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
        lanes = longs(holdings.stride * self.pitch + LANES)
        self.lanes = lanes[-lanes.ctypes.data // 8 % LANES :]  # on a cache line
        self.prefix = longs(holdings.stride * (self.width + 1))
        self.prefix_word = ints(holdings.stride * (self.width + 1))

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
def gather(sweep: Sweep, start: int, end: int) -> None:
    """End the list with the values written from `start` to `end`, each of its own parameter."""
    values, bits, stride = sweep.values, sweep.holdings.bits, sweep.holdings.stride
    for word in range(sweep.holdings.words):
        lanes = at(sweep.lanes, word * sweep.pitch)
        for place in range(start, end):
            lanes[place] = bits[values[place] * stride + word]
    next_parameter = sweep.next_parameter
    for place in range(start, end):
        next_parameter[place] = place + 1
    sweep.size = end
    sweep.work += (4 + end - start) * (2 + sweep.holdings.words) // 2


@entry
def gather_all(sweep: Sweep, values: Ints, count: int, owner: Ints) -> None:
    """Make `values` the list. Those of one parameter must stand together."""
    for place in range(count):
        sweep.values[place] = values[place]
    gather(sweep, 0, count)
    for place in range(count - 2, -1, -1):
        if owner[values[place]] == owner[values[place + 1]]:
            sweep.next_parameter[place] = sweep.next_parameter[place + 1]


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
def _screen(sweep: Sweep, level: int) -> int:
    """List the vectors of last values in which the prefix's first three words leave a doubt.

    Most tuples have many holders, and the OR of a few words shows it. This loop is where a search
    spends its time, so it has no branch.
    """
    start, size = level * sweep.holdings.stride, sweep.prefix_size[level]
    prefix, words = at(sweep.prefix, start), at(sweep.prefix_word, start)
    second, third = min(1, size - 1), min(2, size - 1)
    bounded = -(sweep.most != ANY_NUMBER)
    rows_1 = in_every_lane(prefix[0] & sweep.counted[words[0]] & bounded)
    rows_2 = in_every_lane(prefix[second] & sweep.counted[words[second]] & bounded)
    rows_3 = in_every_lane(prefix[third] & sweep.counted[words[third]] & bounded)
    lanes_1 = at(sweep.lanes, words[0] * sweep.pitch)
    lanes_2 = at(sweep.lanes, words[second] * sweep.pitch)
    lanes_3 = at(sweep.lanes, words[third] * sweep.pitch)
    doubts, most, end = sweep.doubts, in_every_lane(sweep.most), sweep.size
    place = sweep.cursor[level] & -LANES
    count = 0
    while place < end:
        seen = load_lanes(lanes_1, place) & rows_1 | load_lanes(lanes_2, place) & rows_2
        seen |= load_lanes(lanes_3, place) & rows_3
        doubts[count] = place
        count += empty_lanes(seen & (seen - most)) != 0
        place += LANES
    return count


@kernel
def _finish_prefix(sweep: Sweep, level: int) -> None:
    """Try every value that can end the prefix, a vector of them at a time."""
    start, size = level * sweep.holdings.stride, sweep.prefix_size[level]
    prefix, words = at(sweep.prefix, start), at(sweep.prefix_word, start)
    counted, pitch, first, end = sweep.counted, sweep.pitch, sweep.cursor[level], sweep.size
    passed_over = max(0, end - first)
    work = 20 + passed_over // LANES * 2
    for doubt in range(_screen(sweep, level)):
        place = sweep.doubts[doubt]
        rare = ((1 << min(LANES, end - place)) - 1) & (-1 << max(0, first - place))
        lanes = at(sweep.lanes, place)
        held = seen = twice = in_every_lane(0)
        i = 0
        while i < size and rare:
            stop = min(size, i + WORDS_BETWEEN_EXITS)
            while i < stop:
                holders = load_lanes(lanes, words[i] * pitch) & in_every_lane(prefix[i])
                held |= holders
                holders = holders & in_every_lane(counted[words[i]])
                twice |= seen & holders
                seen |= holders
                i += 1
            if sweep.most != ANY_NUMBER:
                rare &= empty_lanes(twice | seen & (seen - in_every_lane(sweep.most)))
        passed_over -= bit_count(rare)
        rare &= ~empty_lanes(held)
        uncounted = empty_lanes(seen)
        work += 15 + 3 * i
        while rare:
            lane = lowest_bit(rare)
            rare &= rare - 1
            holder, i = NONE, size if (uncounted >> lane) & 1 else 0
            while i < size and holder == NONE:
                rows = lanes[words[i] * pitch + lane] & prefix[i] & counted[words[i]]
                if rows:
                    holder = words[i] * 64 + lowest_bit(rows)
                i += 1
            work += 15 + size
            sweep.chosen[sweep.lead + level] = sweep.values[place + lane]
            _record(sweep, sweep.lead + level + 1, holder)
    sweep.passed_over += passed_over
    sweep.work += work


@kernel
def _tally_prefix(sweep: Sweep, level: int) -> None:
    start, size = level * sweep.holdings.stride, sweep.prefix_size[level]
    prefix, words = at(sweep.prefix, start), at(sweep.prefix_word, start)
    lanes, pitch, tally = sweep.lanes, sweep.pitch, sweep.tally
    for place in range(sweep.cursor[level], sweep.size):
        for i in range(size):
            rows = lanes[words[i] * pitch + place] & prefix[i]
            if rows:
                tally[words[i] * 64 + lowest_bit(rows)] += 1
                break
    sweep.work += 20 + 3 * (sweep.size - sweep.cursor[level])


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
            elif sweep.tallying:
                _tally_prefix(sweep, level)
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
