from itertools import combinations, product

from hypothesis import given, settings
from hypothesis import strategies as st

from fewest.core.budget import Budget
from fewest.engines.covering_arrays.engine import solve
from fewest.engines.covering_arrays.problem import FREE
from tests.arrays.brute import partial_rows, problems, tuples_of, valid_rows

QUICK = st.builds(Budget, effort=st.sampled_from([0, 0.02]))


@settings(max_examples=300)
@given(problems(), QUICK)
def test_suites_are_valid_and_complete(problem, budget):
    valid = valid_rows(problem)
    solution = solve(problem, budget)
    assert all(row in valid for row in solution.rows)
    assert tuples_of(problem, solution.rows) == tuples_of(problem, valid)
    assert 1 <= solution.lower_bound <= len(solution.rows)
    assert solution.unknown == 0


@settings(max_examples=200)
@given(problems(), QUICK, st.data())
def test_seeds_stay_and_given_rows_count(problem, budget, data):
    valid = valid_rows(problem)
    any_rows = list(product(*map(range, problem.sizes)))
    seeds = data.draw(partial_rows(valid, max_size=4))
    old = data.draw(partial_rows(any_rows, max_size=4))
    solution = solve(problem, budget, seeds=seeds, given=old)
    assert all(row in valid for row in solution.rows)
    assert solution.lower_bound <= len(solution.rows) >= len(seeds)
    for seed, row in zip(seeds, solution.rows, strict=False):
        assert all(wanted in (FREE, value) for wanted, value in zip(seed, row, strict=True))
    assert tuples_of(problem, solution.rows + old) >= tuples_of(problem, valid)


@settings(max_examples=150)
@given(problems(most_parameters=4, most_values=2), QUICK, st.data())
def test_no_suite_is_smaller_than_the_bound(problem, budget, data):
    valid = valid_rows(problem)
    old = data.draw(partial_rows(valid, max_size=2))
    wanted = tuples_of(problem, valid) - tuples_of(problem, old)
    bound = solve(problem, budget, given=old).lower_bound
    held = [tuples_of(problem, [row]) for row in valid]
    if bound > 1 or (old and bound):
        assert not any(wanted <= set().union(*few) for few in combinations(held, bound - 1))
