"""Searches for many tuples of which no two fit in one row. Each needs a row of its own."""

from random import Random

from fewest.engines.covering_arrays.logic.solver import Solver, assume, deduce, undo
from fewest.engines.covering_arrays.native import (
    Bytes,
    Ints,
    Longs,
    State,
    byte_array,
    entry,
    ints,
    kernel,
    longs,
)
from fewest.engines.covering_arrays.native.primitives import at, bit_count, lowest_bit
from fewest.engines.covering_arrays.rng import below
from fewest.engines.covering_arrays.space import Space
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE, has_bit, set_bit, words_for

TENURE = 7
# Steps without a better set after which the search starts again from one tuple.
RESTART_AFTER = 400


class Clique(State):
    solver: Solver
    tuples: Ints
    count: int
    width: int
    words: int
    implying: Longs  # for each literal, the tuples that imply it
    rivals: Longs  # for each tuple, those that cannot share its row
    degree: Ints
    member: Bytes
    size: int
    clashes: Ints  # how many members could share a row with each tuple
    barred_until: Ints
    best: Bytes
    best_size: int

    def __init__(self, space: Space, tuples: Ints, random: Random) -> None:
        super().__init__()
        count = len(tuples)
        self.solver = space.solver(random)
        self.tuples, self.count, self.width = tuples.ravel(), count, tuples.shape[1]
        self.words = words_for(count)
        self.implying = longs(2 * space.formula.variables * self.words)
        self.rivals = longs(count * self.words)
        self.degree, self.clashes, self.barred_until = ints(count), ints(count), ints(count)
        self.member, self.best = byte_array(count), byte_array(count)


def exclusive_tuples(
    space: Space, tuples: Ints, known: int, enough: int, work: int, random: Random
) -> Ints:
    """A large exclusive set among valid `tuples`, of which the first `known` are one already."""
    clique = Clique(space, tuples, random)
    _find_rivals(clique)
    _grow(clique, known, enough, work)
    return tuples[clique.best > 0]


@entry
def _find_rivals(clique: Clique) -> None:
    """Two tuples are rivals when one implies a literal and the other its opposite."""
    solver, words = clique.solver, clique.words
    for second_pass in range(2):
        for index in range(clique.count):
            for place in range(index * clique.width, (index + 1) * clique.width):
                if clique.tuples[place] != NONE:
                    assume(solver, clique.tuples[place])
            deduce(solver)
            rivals = at(clique.rivals, index * words)
            for place in range(solver.assigned):
                if second_pass:
                    opposed = at(clique.implying, (solver.trail[place] ^ 1) * words)
                    for word in range(words):
                        rivals[word] |= opposed[word]
                else:
                    set_bit(at(clique.implying, solver.trail[place] * words), index)
            undo(solver, 0)
            for word in range(words * second_pass):
                clique.degree[index] += bit_count(rivals[word])


@kernel
def _toggle(clique: Clique, index: int) -> None:
    sign = 1 - 2 * clique.member[index]
    clique.member[index] += sign
    clique.size += sign
    for word in range(clique.words):
        friends = ~clique.rivals[index * clique.words + word]
        while friends:
            other = word * 64 + lowest_bit(friends)
            friends &= friends - 1
            if other < clique.count:
                clique.clashes[other] += sign


@entry
def _grow(clique: Clique, known: int, enough: int, work: int) -> None:
    """Add the tuple with most rivals while one fits; otherwise swap one in, as a tabu search."""
    chance, count = clique.solver.chance, clique.count
    for index in range(known):
        _toggle(clique, index)
    step = stalled = 0
    while True:
        step += 1
        pick, pick_rank = below(chance, count), -1
        for index in range(count):
            if clique.clashes[index] > 1 or clique.member[index]:
                continue
            if not clique.clashes[index]:
                rank = (1 << 32) + clique.degree[index]
            else:
                rank = below(chance, 1 << 30) if clique.barred_until[index] < step else -1
            if rank > pick_rank:
                pick, pick_rank = index, rank
        if pick_rank < 1 << 32:
            stalled += 1
            if clique.size > clique.best_size:
                clique.best_size, stalled = clique.size, 0
                for index in range(count):
                    clique.best[index] = clique.member[index]
            if clique.best_size >= enough or step * count > work:
                return
            restart = stalled % RESTART_AFTER == 1
            if restart:
                pick = below(chance, count)
            rivals = at(clique.rivals, pick * clique.words)
            for index in range(count):
                if clique.member[index] and (restart or not has_bit(rivals, index)):
                    _toggle(clique, index)
                    clique.barred_until[index] = step + TENURE + below(chance, TENURE)
        _toggle(clique, pick)
