"""A set-cover instance as a matrix of bits, for the methods that read all of it many times."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]

# Bytes of the matrix that are worked on at a time, so that they stay in the cache.
_CHUNK_BYTES = 1 << 19
_BITS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], 1, bitorder="little") * 1.0


class Matrix:
    """A row for each item, with a bit for each set."""

    def __init__(self, masks: Sequence[int]) -> None:
        width = max(masks).bit_length() // 8 + 1
        octets = b"".join(mask.to_bytes(width, "little") for mask in masks)
        self.items, self.sets = len(masks), 8 * width
        self._rows = np.frombuffer(octets, np.uint8).reshape(-1, width)
        self._step = max(_CHUNK_BYTES // width, 1)
        self._columns = np.empty((width, self.items), np.uint8)
        for start in range(0, self.items, self._step):
            chunk = slice(start, start + self._step)
            self._columns[:, chunk] = self._rows[chunk].T
        self._contents: dict[int, NDArray[np.int32]] = {}
        # How many sets hold each item.
        self.sizes = np.bitwise_count(self._rows).sum(axis=1, dtype=np.int64)

    def contents(self, index: int) -> Numbers:
        """The items of a set."""
        if index not in self._contents:
            held = self._columns[index >> 3] & (1 << (index & 7)) != 0
            self._contents[index] = held.nonzero()[0].astype(np.int32)
        return self._contents[index].astype(np.int64)

    def holders(self, item: int) -> Numbers:
        """The sets that hold an item."""
        return np.unpackbits(self._rows[item], bitorder="little").nonzero()[0]

    def held(self, items: Numbers, sets: Numbers) -> NDArray[np.integer]:
        """For each of some items, a 1 for each of some sets that holds it."""
        return (self._rows[items].take(sets >> 3, axis=1) >> (sets & 7).astype(np.uint8)) & 1

    def totals(self, items: Numbers, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each set, the weight that it holds of these items. Whole weights add up exactly."""
        totals = np.zeros((self.sets // 8, 8))
        for start in range(0, len(items), self._step):
            chunk = items[start : start + self._step]
            rows = self._rows[chunk]
            used = np.flatnonzero(rows.any(axis=0))
            # Eight sets at a time: the weight of each value that a byte of a row can have.
            keys = rows.take(used, axis=1) + 256 * np.arange(len(used))
            by_byte = np.bincount(keys.ravel(), weights[chunk].repeat(len(used)), 256 * len(used))
            totals[used] += by_byte.reshape(-1, 256) @ _BITS_OF_BYTE
        return totals.ravel()
