"""Machine instructions for kernels. These bodies say what they mean; `lowering` emits them."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fewest.engines.covering_arrays.native.state import Longs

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


def in_every_lane(word: int) -> Longs:
    return np.full(LANES, word, np.int64)


def load_lanes(words: Longs, start: int) -> Longs:
    """A vector, on which `&`, `|` and `-` work lane by lane."""
    return words[start : start + LANES]


def empty_lanes(vector: Longs) -> int:
    """One bit for each lane that is zero."""
    return sum(1 << lane for lane in range(LANES) if not vector[lane])
