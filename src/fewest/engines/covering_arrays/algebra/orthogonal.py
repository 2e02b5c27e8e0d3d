"""Covering arrays that a formula gives, and the finite fields that they need.

An orthogonal array (Bush, 1952, and MacNeish's product) holds each tuple exactly once, and so
cannot be beaten. For pairs there are also the optimal two-valued array of Katona, Kleitman and
Spencer, and the product of orthogonal arrays, which both take any number of columns. Every array
that is returned covers all tuples of its columns.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, count, islice, product
from math import comb, prod

import numpy as np

from fewest.engines.covering_arrays.native import Ints


@dataclass(frozen=True)
class Field:
    """A finite field, as tables of sums and products."""

    size: int
    plus: Ints
    times: Ints

    def dot(self, left: Ints, right: Ints) -> Ints:
        """The scalar product of each of the `left` vectors with each of the `right` ones."""
        total = np.zeros((len(left), len(right)), np.int32)
        for first, second in zip(left.T, right.T, strict=True):
            total = self.plus[total, self.times[first[:, None], second]]
        return total


def prime_powers(number: int) -> list[tuple[int, int]]:
    """The number's prime factors, each with its exponent."""
    factors = []
    for prime in range(2, number + 1):
        exponent = 0
        while number % prime == 0:
            number, exponent = number // prime, exponent + 1
        if exponent:
            factors.append((prime, exponent))
    return factors


def next_field_size(size: int) -> int:
    return next(number for number in count(size) if len(prime_powers(number)) == 1)


def all_vectors(sizes: list[int]) -> Ints:
    """Every choice of a number below each size, with the first changing fastest."""
    return np.indices(sizes[::-1], np.int32).reshape(len(sizes), -1)[::-1].T


@cache
def field(size: int) -> Field:
    """Elements are polynomials over a prime, reduced by the first modulus that is irreducible."""
    ((prime, degree),) = prime_powers(size)
    digits = all_vectors([prime] * degree)
    places = prime ** np.arange(degree)
    plus = (digits[:, None] + digits) % prime @ places
    for modulus in product(range(prime), repeat=degree):
        total, shifted = np.zeros((size, size, degree), np.int64), digits
        for power in range(degree):
            total += digits[:, None, power, None] * shifted
            carried = shifted[:, -1:] * np.array(modulus)
            shifted = (np.pad(shifted[:, :-1], ((0, 0), (1, 0))) - carried) % prime
        times = total % prime @ places
        if times[1:, 1:].all():
            break
    return Field(size, plus.astype(np.int32), times.astype(np.int32))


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


def binary_rows(columns: int) -> int:
    """The fewest rows for two-valued columns, by the theorem of Katona, Kleitman and Spencer."""
    return next(rows for rows in count(4) if comb(rows - 1, (rows + 1) // 2) >= columns)


def binary_array(columns: int) -> Ints:
    """Columns are different sets of just over half the rows, none with the first row."""
    rows = binary_rows(columns)
    array = np.zeros((rows, columns), np.int32)
    ones = np.array(list(islice(combinations(range(1, rows), (rows + 1) // 2), columns)))
    array[ones.T, np.arange(columns)] = 1
    return array


def stacked_blocks(symbols: int, columns: int) -> int:
    return next(blocks for blocks in count(1) if symbols**blocks >= columns)


def stacked_array(symbols: int, columns: int) -> Ints:
    """An orthogonal array for each digit of a column's number: two numbers differ in some digit."""
    points = np.column_stack([np.ones(symbols, np.int32), np.arange(symbols, dtype=np.int32)])
    square = field(symbols).dot(all_vectors([symbols] * 2), points)
    digits = range(stacked_blocks(symbols, columns))
    blocks = [square[:, np.arange(columns) // symbols**digit % symbols] for digit in digits]
    # The first rows of every block are the same constant ones.
    return np.concatenate([blocks[0], *(block[symbols:] for block in blocks[1:])])
