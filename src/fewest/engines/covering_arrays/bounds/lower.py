"""Lower bounds on the number of rows, read off a complete suite."""

from collections.abc import Iterator
from itertools import combinations, islice
from math import prod
from random import Random

import numpy as np

from fewest.engines.covering_arrays.algebra.pairwise import binary_rows
from fewest.engines.covering_arrays.bounds.clique import exclusive_tuples
from fewest.engines.covering_arrays.native import Ints, ints
from fewest.engines.covering_arrays.space import Space
from fewest.engines.covering_arrays.tuples.held import Held
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE

# How many sets of parameters to try, and how many cells to read over all of them.
MOST_PROJECTIONS = 300
PROJECTION_CELLS = 2_000_000

MOST_RARE_TUPLES = 1 << 19
MOST_CANDIDATES = 12_000
CANDIDATES_PER_ROW = 24


def densest_projection(space: Space, cells: Ints, given: int) -> Ints:
    """The most tuples on one set of parameters that the first `given` rows do not hold."""
    sizes = space.per_parameter(space.counted).tolist()
    best = ints(0).reshape(0, space.width)
    tries = max(1, min(MOST_PROJECTIONS, PROJECTION_CELLS // (len(cells) * space.width)))
    for group in space.groups:
        widest = sorted(group.parameters, key=lambda parameter: -sizes[parameter])
        for chosen in islice(_widest_first(widest, group.strength), tries):
            if prod(sizes[parameter] for parameter in chosen) <= len(best):
                continue
            part = cells[:, chosen]
            rows = np.flatnonzero((space.counted[part] & (part != NONE)).all(axis=1))
            rows = rows[np.lexsort(part[rows].T)]
            first = rows[np.diff(part[rows], axis=0, prepend=NONE).any(axis=1)]
            tuples = part[first[first >= given]]
            if len(tuples) > len(best):
                best = np.pad(
                    tuples, ((0, 0), (0, space.width - len(chosen))), constant_values=NONE
                )
    return best


def _widest_first(parameters: list[int], size: int) -> Iterator[list[int]]:
    for last in range(size - 1, len(parameters)):
        for others in combinations(parameters[:last], size - 1):
            yield [*others, parameters[last]]


def binary_bound(space: Space) -> int:
    """What free parameters need, even if each had only two values.

    Each value of the widest t - 2 parameters needs such rows of its own for the others.
    """
    sizes = space.per_parameter(space.counted)
    bound = 0
    for group in space.groups:
        free = [p for p in group.parameters if sizes[p] > 1 and not space.formula.constrained[p]]
        if 2 <= group.strength <= len(free):
            widest = sorted(sizes[free].tolist(), reverse=True)[: group.strength - 2]
            bound = max(bound, binary_rows(len(free) - len(widest)) * prod(widest))
    return bound


def larger_exclusive_set(
    space: Space, cells: Ints, given: int, known: Ints, work: int, random: Random
) -> Ints:
    """Try to improve on `known`.

    If a suite has as many rows as the set has tuples, each tuple has one holder. So only tuples
    with one holder are candidates, those of rare values first.
    """
    rows = len(cells) - given
    if len(known) > MOST_CANDIDATES // 2 or rows > MOST_CANDIDATES:
        return known
    held = Held(space, cells)
    tuples, holders = held.rare(slice(None), 1, MOST_RARE_TUPLES)
    tuples, holders = tuples[holders >= given], holders[holders >= given]
    frequency = np.append(held.frequencies(), 1)
    order = np.lexsort((frequency[tuples].astype(float).prod(axis=1), holders))
    rank = np.arange(len(order)) - np.searchsorted(holders[order], holders[order])
    room = min(MOST_CANDIDATES - len(known), max(1000, CANDIDATES_PER_ROW * rows))
    candidates = np.concatenate([known, tuples[order[np.argsort(rank, kind="stable")[:room]]]])
    if len(candidates) == len(known):
        return known
    return exclusive_tuples(space, candidates, len(known), rows, work // 2, random)
