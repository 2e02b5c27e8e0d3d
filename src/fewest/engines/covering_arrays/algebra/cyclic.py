"""Pairwise arrays developed from one starter row, after Meagher and Stevens (2005).

The rows are the starter under every rotation of the columns and every shift of the moving symbols.
So it is enough that, at each distance, the starter shows every difference of two moving symbols,
and each fixed symbol both before and after a moving one. Simulated annealing finds such a starter.
Afterwards the array covers every pair but those of two fixed symbols.
"""

from random import Random

import numpy as np

from fewest.engines.covering_arrays.native import Ints, Struct, entry, ints, kernel
from fewest.engines.covering_arrays.rng import Xorshift, below
from fewest.engines.covering_arrays.stopping import WORK_BETWEEN_CHECKS, Checkpoint

# The temperature: a move that loses n pairs is taken once in ODDS_PER_LOSS ** n tries.
ODDS_PER_LOSS = 18
# A move compares the changed cell with each column of the starter.
WORK_PER_COLUMN = 11


class Starter(Struct):
    rng: Xorshift
    symbols: Ints
    length: int
    moving: int
    fixed: int
    shown: Ints  # by distance and kind of pair
    missing: int

    def __init__(self, length: int, moving: int, fixed: int, random: Random) -> None:
        super().__init__()
        self.rng, self.length, self.moving, self.fixed = Xorshift(random), length, moving, fixed
        self.symbols = ints(length)
        self.shown = ints(length * (moving + 2 * fixed))
        self.shown[:: moving + 2 * fixed] = length
        self.missing = (length - 1) * (moving + 2 * fixed - 1)


def cyclic_array(
    length: int, moving: int, fixed: int, work: int, random: Random, checkpoint: Checkpoint
) -> Ints | None:
    """`length * moving` rows of `length` columns, if a starter is found within the work."""
    starter = Starter(length, moving, fixed, random)
    moves, at_once = (each // (WORK_PER_COLUMN * length) for each in (work, WORK_BETWEEN_CHECKS))
    while not _anneal(starter, min(moves, at_once)):
        moves -= at_once
        if moves <= 0:
            return None
        checkpoint()
    rotations = np.stack([np.roll(starter.symbols, turn) for turn in range(length)])
    shifts = [
        np.where(rotations < moving, (rotations + by) % moving, rotations) for by in range(moving)
    ]
    return np.concatenate(shifts)


@kernel
def _count_pair(starter: Starter, distance: int, first: int, second: int, sign: int) -> None:
    moving = starter.moving
    if first < moving and second < moving:
        kind = second - first + (moving if second < first else 0)
    elif first < moving:
        kind = second
    elif second < moving:
        kind = first + starter.fixed
    else:
        return
    index = distance * (moving + 2 * starter.fixed) + kind
    starter.missing -= starter.shown[index] == 0
    starter.shown[index] += sign
    starter.missing += starter.shown[index] == 0


@kernel
def _replace(starter: Starter, place: int, symbol: int) -> None:
    length, old = starter.length, starter.symbols[place]
    for distance in range(1, length):
        other = starter.symbols[place + distance - (length if place + distance >= length else 0)]
        _count_pair(starter, distance, old, other, -1)
        _count_pair(starter, length - distance, other, old, -1)
        _count_pair(starter, distance, symbol, other, 1)
        _count_pair(starter, length - distance, other, symbol, 1)
    starter.symbols[place] = symbol


@entry
def _anneal(starter: Starter, moves: int) -> bool:
    rng = starter.rng
    for _ in range(moves):
        place, before = below(rng, starter.length), starter.missing
        old = starter.symbols[place]
        _replace(starter, place, below(rng, starter.moving + starter.fixed))
        if not starter.missing:
            return True
        # Each pair is counted from both of its ends.
        for _loss in range((starter.missing - before) // 2):
            if below(rng, ODDS_PER_LOSS):
                _replace(starter, place, old)
                break
    return False
