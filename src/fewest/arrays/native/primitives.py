"""Machine instructions for kernels. These bodies say what they mean; `lowering` emits them."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fewest.arrays.native.state import Longs

Array = TypeVar("Array", bound=NDArray[Any])

# Words that one vector instruction works on. LLVM splits them where registers are narrower.
LANES = 8


def at(array: Array, start: int) -> Array:
    """The array from `start` on."""
    return array[start:]  # type: ignore[return-value]


def bit_count(word: int) -> int:
    return (word % 2**64).bit_count()


def lowest_bit(word: int) -> int:
    return (word & -word).bit_length() - 1


def no_lanes() -> Longs:
    return np.zeros(LANES, np.int64)


def add_shared_bits(totals: Longs, lanes: Longs, word: int) -> Longs:
    """Add to each total the number of bits that its lane shares with `word`."""
    return totals + [bit_count(int(lane) & word) for lane in lanes[:LANES]]


def lanes_at_most(totals: Longs, most: int) -> int:
    """One bit for each total that is at most `most`."""
    return sum(1 << lane for lane in range(LANES) if totals[lane] <= most)
