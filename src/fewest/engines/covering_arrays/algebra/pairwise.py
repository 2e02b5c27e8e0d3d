"""Pairwise arrays for any number of columns, straight from a formula."""

from itertools import combinations, count, islice
from math import comb

import numpy as np

from fewest.engines.covering_arrays.algebra.fields import all_vectors, field
from fewest.engines.covering_arrays.native import Ints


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
