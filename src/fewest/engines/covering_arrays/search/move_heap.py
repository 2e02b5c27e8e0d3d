"""Moves that may need mending, in a heap by what each scores at best."""

from fewest.engines.covering_arrays.native import Ints, Longs, State, ints, kernel, longs

# A power of two, since a key holds the score above the index.
CAPACITY = 8192


class Shortlist(State):
    size: int
    keys: Longs
    row: Ints
    entry: Ints  # the uncovered tuple that the row would take
    gain: Longs

    def __init__(self) -> None:
        super().__init__()
        self.keys, self.gain = longs(CAPACITY + 1), longs(CAPACITY)
        self.row, self.entry = ints(CAPACITY), ints(CAPACITY)


@kernel
def add(shortlist: Shortlist, row: int, entry: int, gain: int, loss: int) -> None:
    """Only before the first `pop`. A move that finds the list full is dropped."""
    index = place = shortlist.size
    if index == CAPACITY:
        return
    shortlist.size += 1
    shortlist.row[index], shortlist.entry[index], shortlist.gain[index] = row, entry, gain
    keys, key = shortlist.keys, (gain - loss) * CAPACITY + index
    while place and keys[(place - 1) >> 1] < key:
        keys[place] = keys[(place - 1) >> 1]
        place = (place - 1) >> 1
    keys[place] = key


@kernel
def top_score(shortlist: Shortlist) -> int:
    return int(shortlist.keys[0] // CAPACITY)


@kernel
def pop(shortlist: Shortlist) -> int:
    """Remove the most promising move, and return its index."""
    shortlist.size -= 1
    keys, size = shortlist.keys, shortlist.size
    top, key, place = keys[0], keys[size], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += keys[child + 1] > keys[child]
        if keys[child] <= key:
            break
        keys[place] = keys[child]
        place = child
    keys[place] = key
    return int(top % CAPACITY)
