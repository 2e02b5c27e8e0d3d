"""From a problem to the fewest rows: construct, bound, shrink, and count again."""

from collections.abc import Sequence
from random import Random
from time import monotonic

import numpy as np

from fewest.core.budget import Budget
from fewest.engines.covering_arrays.algebra.starts import AlgebraicStarts
from fewest.engines.covering_arrays.bounds import binary_bound, densest_projection
from fewest.engines.covering_arrays.construction import Construction, construct
from fewest.engines.covering_arrays.limits import refuse_what_cannot_fit
from fewest.engines.covering_arrays.native import Ints
from fewest.engines.covering_arrays.portfolio import Task, race
from fewest.engines.covering_arrays.problem import FREE, Problem, Row, Solution
from fewest.engines.covering_arrays.search.refine import favour_weights
from fewest.engines.covering_arrays.space import TupleSpace, as_rows, numbered
from fewest.engines.covering_arrays.stopping import StoppingRule
from fewest.engines.covering_arrays.tuples.counting import CoveredTuples
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE

# Ordering, checking and writing the suite take about this much of the time that building it did.
AFTERMATH = 1.0


def solve(
    problem: Problem,
    budget: Budget | None = None,
    *,
    seed: int = 0,
    seeds: Sequence[Row] = (),
    given: Sequence[Row] = (),
) -> Solution:
    """Valid rows that, with the `given` ones, hold every wanted tuple.

    The `seeds` are partial rows that can be completed. They come first, with their cells unchanged.
    The `given` rows need be neither valid nor complete, and are not returned.
    """
    space = TupleSpace(problem)
    _refuse_if_too_large(space)
    if not len(given):
        # A value that every row has adds nothing to a tuple.
        space = space.without(space.per_parameter(space.live)[space.formula.owner] == 1)
    whole = [seed for seed in seeds if FREE not in seed]
    partial = [seed for seed in seeds if FREE in seed]
    columns = space.formula.parameters
    fixed, seeded = (
        numbered(problem, [*given, *whole], columns),
        numbered(problem, partial, columns),
    )
    solution = _solve(space, fixed, seeded, budget or Budget.current(), seed)
    rows = iter(solution.rows)
    first = [next(rows) if FREE in seed else list(seed) for seed in seeds]
    return Solution(
        [*first, *rows], len(whole) + solution.lower_bound, solution.unknown, solution.interrupted
    )


def _solve(space: TupleSpace, given: Ints, seeds: Ints, budget: Budget, seed: int) -> Solution:
    random, building = Random(seed), monotonic()
    built = plain = construct(space, given, seeds, random)
    reserve = AFTERMATH * (monotonic() - building)
    exclusive = densest_projection(space, built.cells, len(given))
    least = len(given) + max(len(exclusive), len(seeds), 0 if len(given) else binary_bound(space))
    least = max(least, 1)
    if len(built.cells) > least and not len(given) + len(seeds):
        built = _with_algebra(space, built, random)
    cells, interrupted = built.cells, False
    deadline = budget.deadline - reserve if budget.is_timed and budget.deadline else None
    if len(cells) > least and (budget.effort if deadline is None else deadline > monotonic()):
        allowance = StoppingRule.of(budget, deadline, space.width, space.candidates, built.work)
        task = Task(space, given, seeds, built, plain.rows_after, exclusive, least, allowance)
        winner, least, interrupted = race(task, seed)
        cells = winner.best
    if space.problem.weights and not interrupted:
        cells = favour_weights(space, cells, len(given), seeds, random)
    if (
        cells is not built.cells
        and CoveredTuples(space, cells).count() < CoveredTuples(space, built.cells).count()
    ):
        raise AssertionError("A fault in Fewest: shrinking the suite lost a combination.")
    rows = as_rows(space.problem, cells[len(given) :])
    return Solution(rows, least - len(given), built.unknown, interrupted)


def _refuse_if_too_large(space: TupleSpace) -> None:
    sizes = space.per_parameter(space.counted).tolist()
    for group in space.groups:
        free = [sizes[p] for p in group.parameters if not space.formula.constrained[p]]
        refuse_what_cannot_fit([sizes[p] for p in group.parameters], free, group.strength)


def _with_algebra(space: TupleSpace, built: Construction, random: Random) -> Construction:
    nothing = built.cells[:0]
    plain = built
    for hints in reversed(list(AlgebraicStarts(space, random).exact_arrays(len(plain.cells)))):
        # Building again pays only if these parameters are to blame for a good part of the excess.
        hinted = np.flatnonzero((hints != NONE).any(axis=0)).tolist()
        excess = max(plain.rows_after[parameter] for parameter in hinted) - len(hints)
        if len(built.cells) > len(hints) and 3 * excess >= len(plain.cells) - len(hints):
            other = construct(space, nothing, nothing, random, hints)
            built = min(built, other, key=lambda each: (each.unknown, len(each.cells)))
    return built
