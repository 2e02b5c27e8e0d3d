"""Lower bounds: proofs that no complete suite can have fewer rows. The cheapest come first.

- A projection: the tuples on one set of parameters each need a row of their own.
- The theorem of Katona, Kleitman and Spencer, for the parameters that no rule bears on.
- A clique in the conflict graph, whose vertices are tuples, with an edge between two that no valid
  row can both hold. A tabu search for the maximum clique finds a large one.
- For small problems, a SAT encoding of "one row less is enough".

Tuples are called exclusive when no two of them fit in one row.
"""

from collections.abc import Iterator
from itertools import combinations, count, islice
from math import prod
from random import Random

import numpy as np

from fewest.engines.covering_arrays.algebra.orthogonal import binary_rows
from fewest.engines.covering_arrays.logic.propagation import (
    RepairSolver,
    assume,
    propagate_units,
    undo,
)
from fewest.engines.covering_arrays.logic.sat_fallback import (
    SatFallback,
    dimacs,
    plain_clauses,
    row_of,
)
from fewest.engines.covering_arrays.native import (
    Bytes,
    Ints,
    Longs,
    Struct,
    at,
    bit_count,
    byte_array,
    entry,
    ints,
    kernel,
    longs,
    lowest_bit,
)
from fewest.engines.covering_arrays.rng import below
from fewest.engines.covering_arrays.space import TupleSpace
from fewest.engines.covering_arrays.tuples.counting import CoveredTuples
from fewest.engines.covering_arrays.tuples.enumeration import ANY_NUMBER
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE, has_bit, set_bit, words_for

# How many sets of parameters to try, and how many cells to read over all of them.
MOST_PROJECTIONS = 300
PROJECTION_CELLS = 2_000_000

# The conflict graph's vertices are chosen from about this many tuples.
MOST_RARE_TUPLES = 1 << 19
# Its matrix has a bit for each pair of vertices: 18 MB at the most.
LEAST_CANDIDATES, MOST_CANDIDATES = 1000, 12_000
# A clique takes one tuple from each row at most, so each row should offer a choice.
CANDIDATES_PER_ROW = 24


def densest_projection(space: TupleSpace, cells: Ints, given: int) -> Ints:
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


def binary_bound(space: TupleSpace) -> int:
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
    space: TupleSpace, cells: Ints, given: int, known: Ints, work: int, random: Random
) -> Ints:
    """Try to improve on `known`.

    If a suite has as many rows as the set has tuples, each tuple has one holder. So only tuples
    with one holder are candidates, those of rare values first.
    """
    rows = len(cells) - given
    if len(known) > MOST_CANDIDATES // 2 or rows > MOST_CANDIDATES:
        return known
    held = CoveredTuples(space, cells)
    tuples, holders = held.rare(slice(None), 1, MOST_RARE_TUPLES)
    tuples, holders = tuples[holders >= given], holders[holders >= given]
    frequency = np.append(held.frequencies(), 1)
    order = np.lexsort((frequency[tuples].astype(float).prod(axis=1), holders))
    rank = np.arange(len(order)) - np.searchsorted(holders[order], holders[order])
    room = min(MOST_CANDIDATES - len(known), max(LEAST_CANDIDATES, CANDIDATES_PER_ROW * rows))
    candidates = np.concatenate([known, tuples[order[np.argsort(rank, kind="stable")[:room]]]])
    if len(candidates) == len(known):
        return known
    return exclusive_tuples(space, candidates, len(known), rows, work // WORK_PER_VERTEX, random)


# A vertex that leaves the clique is tabu for this many steps, and up to as many again.
TENURE = 7
# Steps without a better set after which the search starts again from one tuple.
RESTART_AFTER = 400
# Swaps get a random rank below SWAP_RANKS. A vertex that can be added outranks them all.
SWAP_RANKS, ADD_RANK = 1 << 30, 1 << 32
# Looking at one vertex in one step.
WORK_PER_VERTEX = 2


class CliqueSearch(Struct):
    solver: RepairSolver
    tuples: Ints
    count: int
    width: int
    words: int
    implying: Longs  # for each literal, the tuples that imply it
    neighbours: Longs  # for each tuple, those that cannot share its row
    degree: Ints
    member: Bytes
    size: int
    non_neighbours: Ints  # how many members could share a row with each tuple
    tabu_until: Ints
    best: Bytes
    best_size: int

    def __init__(self, space: TupleSpace, tuples: Ints, random: Random) -> None:
        super().__init__()
        count = len(tuples)
        self.solver = space.solver(random)
        self.tuples, self.count, self.width = tuples.ravel(), count, tuples.shape[1]
        self.words = words_for(count)
        self.implying = longs(2 * space.formula.variables * self.words)
        self.neighbours = longs(count * self.words)
        self.degree, self.non_neighbours, self.tabu_until = ints(count), ints(count), ints(count)
        self.member, self.best = byte_array(count), byte_array(count)


def exclusive_tuples(
    space: TupleSpace, tuples: Ints, known: int, enough: int, work: int, random: Random
) -> Ints:
    """A large exclusive set among valid `tuples`, of which the first `known` are one already."""
    clique = CliqueSearch(space, tuples, random)
    _build_conflict_graph(clique)
    _grow(clique, known, enough, work)
    return tuples[clique.best > 0]


@entry
def _build_conflict_graph(clique: CliqueSearch) -> None:
    """Join two tuples by an edge when one implies a literal and the other its opposite."""
    solver, words = clique.solver, clique.words
    for second_pass in range(2):
        for index in range(clique.count):
            for place in range(index * clique.width, (index + 1) * clique.width):
                if clique.tuples[place] != NONE:
                    assume(solver, clique.tuples[place])
            propagate_units(solver)
            neighbours = at(clique.neighbours, index * words)
            for place in range(solver.assigned):
                if second_pass:
                    opposed = at(clique.implying, (solver.trail[place] ^ 1) * words)
                    for word in range(words):
                        neighbours[word] |= opposed[word]
                else:
                    set_bit(at(clique.implying, solver.trail[place] * words), index)
            undo(solver, 0)
            for word in range(words * second_pass):
                clique.degree[index] += bit_count(neighbours[word])


@kernel
def _toggle(clique: CliqueSearch, index: int) -> None:
    sign = 1 - 2 * clique.member[index]
    clique.member[index] += sign
    clique.size += sign
    for word in range(clique.words):
        compatible = ~clique.neighbours[index * clique.words + word]
        while compatible:
            other = word * 64 + lowest_bit(compatible)
            compatible &= compatible - 1
            if other < clique.count:
                clique.non_neighbours[other] += sign


@entry
def _grow(clique: CliqueSearch, known: int, enough: int, work: int) -> None:
    """Add the vertex of highest degree while one fits; otherwise swap one in that is not tabu."""
    rng, count = clique.solver.rng, clique.count
    for index in range(known):
        _toggle(clique, index)
    step = stalled = 0
    while True:
        step += 1
        pick, pick_rank = below(rng, count), -1
        for index in range(count):
            if clique.non_neighbours[index] > 1 or clique.member[index]:
                continue
            if not clique.non_neighbours[index]:
                rank = ADD_RANK + clique.degree[index]
            else:
                rank = below(rng, SWAP_RANKS) if clique.tabu_until[index] < step else -1
            if rank > pick_rank:
                pick, pick_rank = index, rank
        if pick_rank < ADD_RANK:
            stalled += 1
            if clique.size > clique.best_size:
                clique.best_size, stalled = clique.size, 0
                for index in range(count):
                    clique.best[index] = clique.member[index]
            if clique.best_size >= enough or step * count > work:
                return
            restart = stalled % RESTART_AFTER == 1
            if restart:
                pick = below(rng, count)
            neighbours = at(clique.neighbours, pick * clique.words)
            for index in range(count):
                if clique.member[index] and (restart or not has_bit(neighbours, index)):
                    _toggle(clique, index)
                    clique.tabu_until[index] = step + TENURE + below(rng, TENURE)
        _toggle(clique, pick)


# Rows times the clauses for each. Past this a proof is very rare, and writing them takes too long.
MOST_CLAUSES = 12_000


def is_small(space: TupleSpace, rows: int) -> bool:
    formula = space.formula
    per_row = (
        space.candidates * (space.width + 1)
        + formula.clauses
        + len(formula.children)
        + 3 * formula.values  # the ladder encoding of "one value at most"
    )
    return rows * per_row <= MOST_CLAUSES


def fewer_rows(
    space: TupleSpace, cells: Ints, given: int, exclusive: Ints, conflicts: int
) -> Ints | None:
    """A complete suite with one row less than `cells`, or None when there is none.

    Raises UndecidedError after so many conflicts. The `exclusive` tuples are each put in a row of
    their own, which rules out most reorderings of the rows.
    """
    formula, rows = space.formula, len(cells) - given - 1
    fresh = count(formula.variables + 1)
    one_row = list(plain_clauses(formula, range(formula.parameters), fresh))
    for parameter in np.flatnonzero(formula.constrained == 0).tolist():
        first, end = formula.first_value[parameter : parameter + 2]
        one_row.append(dimacs(formula.literal_of[first:end]))
    holds = []
    for values in CoveredTuples(space, cells).rare(slice(given), 0, ANY_NUMBER)[0]:
        holds.append(next(fresh))
        one_row += ([-holds[-1], x] for x in dimacs(formula.literal_of[values[values != NONE]]))
    span = next(fresh)

    def in_row(clause: list[int], row: int) -> list[int]:
        return [x + row * span if x > 0 else x - row * span for x in clause]

    clauses = [in_row(clause, row) for row in range(rows) for clause in one_row]
    clauses += (list(range(x, rows * span, span)) for x in holds)
    for row, values in enumerate(exclusive):
        clauses += (in_row([x], row) for x in dimacs(formula.literal_of[values[values != NONE]]))
    model = SatFallback(formula, clauses).model([], conflicts)
    if model is None:
        return None
    found = [row_of(formula, model[row * span :], formula.variables) for row in range(rows)]
    return np.vstack([cells[:given], *found])
