from dataclasses import replace
from itertools import combinations, product
from math import prod

from hypothesis import given, settings
from hypothesis import strategies as st

from fewest.core.budget import Budget
from fewest.engines.covering_arrays import engine
from fewest.engines.covering_arrays.problem import Group, Problem
from fewest.engines.covering_arrays.tuples import priority
from fewest.engines.covering_arrays.tuples.layers import essential_groups
from tests.arrays.brute import problems, tuples_of, valid_rows


def some_rows(problem, **limits):
    return st.lists(st.sampled_from(valid_rows(problem)), **limits)


def wanted(problem, rows):
    """Tuples of full strength, and shorter ones that no row extends."""
    found = set()
    for group in essential_groups(problem.groups):
        held = tuples_of(replace(problem, groups=[group]), rows)
        found |= held - {part for t in held for part in combinations(t, len(t) - 1)}
    return found


@settings(max_examples=150)
@given(problems(most_groups=1), st.data())
def test_counts_and_lists_agree_with_enumeration(problem, data):
    rows, old = data.draw(some_rows(problem, min_size=1)), data.draw(some_rows(problem))
    assert engine.count_tuples(problem, rows) == max(1, len(wanted(problem, rows)))
    new = wanted(problem, rows + old) - tuples_of(problem, old)
    assert sorted(engine.new_tuples(problem, rows, old, 10**6)) == sorted(new)


@settings(max_examples=100)
@given(problems(most_groups=4))
def test_a_tuple_of_several_groups_counts_once(problem):
    problem = Problem(problem.sizes, essential_groups(problem.groups))
    rows = list(product(*map(range, problem.sizes)))
    expected = len(tuples_of(problem, rows, full_strength_only=True))
    assert engine.count_candidates(problem) == expected
    assert engine.count_tuples(problem, rows) == expected


@given(problems(), st.data())
def test_holder_sets_say_which_subsets_keep_the_coverage(problem, data):
    rows = data.draw(some_rows(problem, min_size=1, max_size=6))
    masks = engine.holder_sets(problem, rows)
    for subset in range(1, 1 << len(rows)):
        kept = [row for index, row in enumerate(rows) if subset >> index & 1]
        same = tuples_of(problem, kept) == tuples_of(problem, rows)
        assert same == all(mask & subset for mask in masks)


@given(problems(most_groups=1), st.data())
def test_each_row_in_priority_order_adds_the_most_weight(problem, data):
    problem = replace(
        problem, uncounted=frozenset(), weights={(0, 0): data.draw(st.sampled_from([1, 5]))}
    )
    rows = data.draw(some_rows(problem, min_size=1, max_size=12))
    order, gains = engine.prioritise(problem, rows, fixed=1)
    assert order[0] == 0
    assert sorted(order) == list(range(len(rows)))
    held = [tuples_of(problem, [row], full_strength_only=True) for row in rows]
    covered = set()

    def adds(tuples):
        return sum(prod(problem.weights.get(v, 1) for v in t) for t in tuples - covered)

    for row, gain in zip(order, gains, strict=True):
        assert gain == len(held[row] - covered)
        assert row == 0 or adds(held[row]) == max(map(adds, held))
        covered |= held[row]


def test_a_suite_too_large_to_order_exactly_is_ordered_on_samples():
    problem = Problem([2] * 110, [Group(range(110), 3)])
    assert engine.count_candidates(problem) > priority.MOST_TUPLES
    rows = engine.solve(problem, Budget(effort=0)).rows
    order, gains = engine.prioritise(problem, [rows[0]] * 5 + rows)
    assert sorted(order) == list(range(len(rows) + 5))
    assert sum(gains) == engine.count_candidates(problem)
    assert all(gains[: len(rows) // 2])


@given(problems(most_groups=1), st.integers(1, 4))
def test_the_best_rows_are_valid_and_no_worse_than_the_first(problem, count):
    rows = engine.solve(problem, Budget(effort=0)).rows
    best = engine.best_rows(problem, rows, count, Budget(effort=0.01))
    assert len(best) == min(count, len(rows))
    assert all(row in valid_rows(problem) for row in best)
    if not problem.uncounted:
        assert engine.count_tuples(problem, best) >= engine.count_tuples(problem, rows[:count])


def test_free_cells_follow_the_weights():
    problem = Problem([10, 10, 2], [Group(range(3), 2)], weights={(2, 0): 10})
    rows = engine.solve(problem).rows
    assert engine.count_tuples(problem, rows) == 140
    assert sum(row[2] == 0 for row in rows) > 70
