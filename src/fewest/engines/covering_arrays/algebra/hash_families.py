"""Arrays from covering perfect hash families, after Sherwood, Martirosyan and Colbourn (2006).

The array is a few blocks of rows. In each, a column is a point of an affine space and a row is a
linear function, so the block covers the sets of columns whose points are independent. Each set
needs that in only one block, and the search for such points is far smaller than the search for the
array. The result is always a covering array, though it may have fewer columns than were asked for.
"""

from itertools import combinations
from math import comb
from random import Random

import numpy as np

from fewest.engines.covering_arrays.algebra.orthogonal import Field, all_vectors
from fewest.engines.covering_arrays.native import Ints
from fewest.engines.covering_arrays.stopping import Checkpoint

# Roughly the work of one table look-up in NumPy, and of the calls in one choice.
WORK_PER_LOOKUP = 8
WORK_PER_CHOICE = 200_000
# For one new column. Past this the tables outgrow the cache, and the search gets nowhere.
MOST_LOOKUPS = 2_000_000
# Passes over the blocks in choosing a column's points. It has mostly converged by then.
PASSES = 4


def rows_in_blocks(symbols: int, strength: int, blocks: int) -> int:
    return int(blocks * (symbols**strength - symbols) + symbols)


def linear_blocks(
    numbers: Field,
    strength: int,
    blocks: int,
    columns: int,
    work: int,
    random: Random,
    checkpoint: Checkpoint,
) -> Ints:
    """A covering array with as many of `columns` as the work allows."""
    size = numbers.size
    functions = all_vectors([size] * strength)
    space = functions[functions[:, 0] == 1]
    affine_weights = all_vectors([size] * (strength - 1))
    affine_weights = affine_weights[
        numbers.dot(affine_weights, np.ones((1, strength - 1), np.int32))[:, 0] == 1
    ]
    # The first columns take the origin and the unit points, which are independent.
    chosen = np.tile([0, *size ** np.arange(strength - 1)], (blocks, 1))
    best, cautious = chosen, True
    while work > 0 and (best.shape[1] < columns):
        checkpoint()
        lookups = (
            comb(chosen.shape[1], strength - 1)
            * blocks
            * (len(space) + len(affine_weights) * strength**2)
        )
        if lookups > MOST_LOOKUPS:
            break
        work -= WORK_PER_CHOICE + WORK_PER_LOOKUP * lookups
        subsets = np.array(list(combinations(range(chosen.shape[1]), strength - 1)))
        dependent = np.stack(
            [_flats(numbers, space[points[subsets]], affine_weights) for points in chosen]
        )
        picks, failing = _least_dependent(dependent, random)
        chosen = np.column_stack([chosen, picks])
        # Dropping a column of each set that failed keeps the others a covering array.
        dropped: set[int] = set()
        for subset in subsets[failing].tolist():
            if dropped.isdisjoint(subset):
                dropped.add(random.choice(subset))
        # On every second turn, lose no more than two columns: the new one and one at random.
        if len(dropped) > 1 and cautious:
            dropped = {chosen.shape[1] - 1, random.randrange(chosen.shape[1] - 1)}
        if chosen.shape[1] - len(dropped) < strength:
            dropped = {chosen.shape[1] - 1}
        chosen = np.delete(chosen, sorted(dropped), axis=1)
        if chosen.shape[1] > best.shape[1]:
            best = chosen
        cautious = not cautious
    # The constant functions come first, and are the same in every block.
    parts = [numbers.dot(functions, space[points]) for points in best]
    return np.concatenate([parts[0], *(part[size:] for part in parts[1:])])


def _flats(numbers: Field, subsets: Ints, affine_weights: Ints) -> np.ndarray:
    """For each subset of points, which points depend on it. All do, if it is dependent itself."""
    count, length, _ = subsets.shape
    members = np.zeros((count, len(affine_weights)), np.int64)
    for axis in range(length):
        members += numbers.dot(subsets[:, :, axis + 1], affine_weights) * numbers.size**axis
    flats = np.zeros((count, numbers.size**length), np.bool_)
    np.put_along_axis(flats, members, True, axis=1)
    flats[flats.sum(axis=1) < len(affine_weights)] = True
    return flats


def _least_dependent(dependent: np.ndarray, random: Random) -> tuple[list[int], np.ndarray]:
    """A point in each block, such that few subsets depend on it in all; and those subsets."""
    blocks, _, points = dependent.shape
    picks = [random.randrange(points) for _ in range(blocks)]
    for turn in range(PASSES * blocks):
        block = turn % blocks
        others = [dependent[other, :, picks[other]] for other in range(blocks) if other != block]
        failing = np.all(others, axis=0)
        failures = dependent[block, failing].sum(axis=0)
        picks[block] = random.choice(np.flatnonzero(failures == failures.min()).tolist())
        if not failures.min():
            break
    return picks, failing & dependent[block, :, picks[block]]
