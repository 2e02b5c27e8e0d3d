"""Orthogonal arrays, which hold each tuple once and so cannot be beaten."""

from collections.abc import Iterator
from math import prod

import numpy as np

from fewest.engines.covering_arrays.algebra.fields import (
    Field,
    all_vectors,
    field,
    next_field_size,
    prime_powers,
)
from fewest.engines.covering_arrays.native import Ints

# Field tables grow with the square of this.
WIDEST = 512


def orthogonal_arrays(sizes: list[int], strength: int, most_rows: int) -> Iterator[Ints]:
    """Arrays for the first few of the falling `sizes`. Symbols past a size stand for any value."""
    if prod(sizes[:strength]) <= most_rows:
        rows = all_vectors(sizes[:strength])
        yield np.column_stack([rows, rows.sum(axis=1, dtype=np.int32) % sizes[strength]])
    if sizes[0] > WIDEST:
        return
    for symbols in sorted({sizes[0], next_field_size(sizes[0])}):
        fields = [field(prime**exponent) for prime, exponent in prime_powers(symbols)]
        arrays = [
            _bush(each, strength, len(sizes)) for each in fields if symbols**strength <= most_rows
        ]
        columns = min((array.shape[1] for array in arrays), default=0)
        if columns > strength + 1:
            # MacNeish's product joins the arrays of the prime-power factors.
            joined = np.zeros((1, columns), np.int32)
            for each, array in zip(fields, arrays, strict=True):
                joined = (joined[:, None] * each.size + array[:, :columns]).reshape(-1, columns)
            yield joined


def _bush(numbers: Field, strength: int, most_columns: int) -> Ints:
    """Each row is a polynomial, and each column its value at one point (Bush, 1952)."""
    points = np.ones((numbers.size, strength), np.int32)
    for power in range(1, strength):
        points[:, power] = numbers.times[points[:, power - 1], np.arange(numbers.size)]
    coefficients = [strength - 1, 1] if strength == 3 and numbers.size % 2 == 0 else [strength - 1]
    points = np.concatenate([points, np.eye(strength, dtype=np.int32)[coefficients]])
    return numbers.dot(all_vectors([numbers.size] * strength), points[:most_columns])
