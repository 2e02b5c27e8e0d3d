"""Finite fields, as tables of sums and products."""

from dataclasses import dataclass
from functools import cache
from itertools import count, product

import numpy as np

from fewest.engines.covering_arrays.native import Ints


@dataclass(frozen=True)
class Field:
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
