"""The engine's front door."""

from collections.abc import Sequence
from random import Random
from time import monotonic

from fewest.arrays.bounds import binary_bound, densest_projection, larger_exclusive_set
from fewest.arrays.census import count_candidates, count_tuples, holder_sets, new_tuples
from fewest.arrays.construct import construct
from fewest.arrays.ledger import Ledger
from fewest.arrays.limits import refuse_what_cannot_fit
from fewest.arrays.priority import prioritise
from fewest.arrays.problem import Budget, Problem, Row, Solution
from fewest.arrays.refine import best_rows, favour_weights
from fewest.arrays.search import Search, Style, run, work_done
from fewest.arrays.space import Space, as_rows, numbered

__all__ = [
    "best_rows",
    "count_candidates",
    "count_tuples",
    "holder_sets",
    "new_tuples",
    "prioritise",
    "solve",
]


def solve(
    problem: Problem,
    budget: Budget = Budget(),  # noqa: B008
    *,
    seeds: Sequence[Row] = (),
    given: Sequence[Row] = (),
) -> Solution:
    started = monotonic()
    space, random = Space(problem), Random(budget.seed)
    sizes = space.per_parameter(space.counted).tolist()
    for group in space.groups:
        free = [sizes[p] for p in group.parameters if not space.formula.constrained[p]]
        refuse_what_cannot_fit([sizes[p] for p in group.parameters], free, group.strength)
    columns = space.formula.parameters
    fixed, seeded = numbered(problem, given, columns), numbered(problem, seeds, columns)
    built = construct(space, fixed, seeded, random)
    cells = built.cells
    exclusive = densest_projection(space, cells, len(given))
    bound = max(len(exclusive), len(seeds), 0 if len(given) else max(1, binary_bound(space)))
    if len(cells) - len(given) > bound and budget.effort:
        ledger = Ledger(space.formula.values, space.width, 1 << 16, None)
        search = Search(space, cells, len(given), seeded, random, ledger, Style())
        search.shrinking, search.target = True, len(given) + bound
        run(search, work_done(search) + int(budget.effort * 1e8))
        cells = search.best_cells()
        bound = max(bound, len(larger_exclusive_set(space, cells, len(given), exclusive, 1000000)))
    if problem.weights:
        cells = favour_weights(space, cells, len(given), seeded, random)
    return Solution(as_rows(problem, cells[len(given) :]), bound, built.unknown)
