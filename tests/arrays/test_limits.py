"""What happens when a budget, a pool or the user's patience runs out."""

import os
from itertools import combinations

import pytest
from hypothesis import given

from fewest.core.budget import Budget
from fewest.core.errors import LimitError
from fewest.core.progress import listening
from fewest.engines.covering_arrays import construction, portfolio
from fewest.engines.covering_arrays.engine import count_candidates, count_tuples, solve
from fewest.engines.covering_arrays.problem import Group, Problem
from tests.arrays.brute import problems, tuples_of, valid_rows

UNPROVABLE = Problem([4] * 12, [Group(range(12), 2)])


def pigeons(holes):
    """Value 1 of the first parameter asks for more different values than there are."""
    bare = Problem([2, 2, *[holes] * (holes + 1)], [Group([0, 1], 2)])
    clauses = [
        [-bare.variable(0, 1), -bare.variable(one, hole), -bare.variable(other, hole)]
        for one, other in combinations(range(2, holes + 3), 2)
        for hole in range(holes)
    ]
    return Problem(bare.sizes, bare.groups, clauses)


def test_a_tuple_too_hard_for_the_kernel_is_decided_by_the_sat_solver():
    solution = solve(pigeons(7))
    assert sorted(row[:2] for row in solution.rows) == [[0, 0], [0, 1]]
    assert solution.unknown == 0


def test_a_tuple_too_hard_for_the_sat_solver_is_reported(monkeypatch):
    monkeypatch.setattr(construction, "MOST_UNDECIDED", 0)
    assert solve(pigeons(10), Budget(effort=0)).unknown > 0


@given(problems())
def test_tiny_pools_and_weight_tables_lose_nothing(problem):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(construction, "POOLED_AT_ONCE", range(1, 1))
        patch.setattr(portfolio, "WEIGHT_ENTRIES", range(2, 2))
        rows = solve(problem, Budget(effort=0.05)).rows
    assert tuples_of(problem, rows) == tuples_of(problem, valid_rows(problem))


def test_a_request_that_cannot_fit_is_refused_with_the_numbers():
    with pytest.raises(LimitError, match=r"2\.1e\+19 combinations and at least 1,000,000 tests"):
        solve(Problem([10] * 500, [Group(range(500), 6)]))


def test_an_interrupt_keeps_the_best_suite():
    def interrupt(stage, _done):
        if stage.startswith("Shrinking"):
            raise KeyboardInterrupt

    with listening(interrupt):
        solution = solve(UNPROVABLE, Budget(time=600))
    assert solution.interrupted
    assert count_tuples(UNPROVABLE, solution.rows) == count_candidates(UNPROVABLE)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="cannot choose the cores")
@pytest.mark.parametrize(
    "problem", [UNPROVABLE, Problem([6, 6, 5, 5, 4] * 2, [Group(range(10), 2)])]
)
def test_one_core_gives_the_same_rows_as_all(problem):
    on_all, cores = solve(problem, Budget(effort=0.3)), os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert solve(problem, Budget(effort=0.3)) == on_all
    finally:
        os.sched_setaffinity(0, cores)
