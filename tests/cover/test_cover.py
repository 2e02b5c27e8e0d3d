from fractions import Fraction
from itertools import combinations
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from fewest.engines.set_cover import presolve
from fewest.engines.set_cover.exact import minimum_cover
from fewest.engines.set_cover.greedy import greedy_choices, greedy_cover, greedy_max_coverage
from fewest.engines.set_cover.holders import holders_of, mask_of, members
from fewest.engines.set_cover.local_search import shrink_cover
from fewest.engines.set_cover.matrix import Matrix
from fewest.engines.set_cover.stand_ins import stand_ins

families = st.lists(st.frozensets(st.integers(0, 11), max_size=5), max_size=10)


def union(sets, indices):
    return set().union(*(sets[index] for index in indices))


def covers(sets):
    everything = union(sets, range(len(sets)))
    for size in range(len(sets) + 1):
        for choice in combinations(range(len(sets)), size):
            if union(sets, choice) == everything:
                yield choice


def random_sets(seed, count, items, size):
    random = Random(seed)
    return [frozenset(random.sample(range(items), size)) for _ in range(count)]


@given(st.sets(st.integers(0, 300)))
def test_masks_round_trip(indices):
    assert members(mask_of(indices)) == sorted(indices)


@given(families)
def test_greedy_follows_the_rule_in_fractions(sets):
    uncovered, expected = union(sets, range(len(sets))), []
    while uncovered:
        totals = [
            sum(Fraction(1, sum(item in other for other in sets)) for item in items & uncovered)
            for items in sets
        ]
        expected.append(totals.index(max(totals)))
        uncovered -= sets[expected[-1]]
    assert greedy_cover(holders_of(sets)) == expected


@given(families, st.randoms(use_true_random=False))
def test_minimum_has_the_fewest_sets_and_then_the_least_cost(sets, random):
    costs = [random.randint(1, 5) for _ in sets]
    cover = minimum_cover(holders_of(sets), costs)
    prices = {choice: (len(choice), sum(costs[i] for i in choice)) for choice in covers(sets)}
    assert cover.optimal
    assert prices[tuple(cover.chosen)] == min(prices.values())


def test_instances_that_need_the_solver_agree_with_brute_force():
    for seed in range(8):
        sets = random_sets(seed, count=14, items=14, size=4)
        cover = minimum_cover(holders_of(sets))
        assert len(cover.chosen) == cover.lower_bound == len(next(covers(sets)))
        assert union(sets, cover.chosen) == union(sets, range(len(sets)))


def test_a_spent_budget_gives_a_cover_and_claims_no_proof():
    sets = random_sets(1, count=150, items=120, size=8)
    cover = minimum_cover(holders_of(sets), effort=0.01)
    assert union(sets, cover.chosen) == union(sets, range(len(sets)))
    assert not cover.optimal
    assert cover == minimum_cover(holders_of(sets), effort=0.01)


def test_an_instance_too_large_to_shrink_is_still_covered(monkeypatch):
    monkeypatch.setattr(presolve, "WORK", 4)
    sets = random_sets(2, count=14, items=14, size=4)
    cover = minimum_cover(holders_of(sets))
    assert union(sets, cover.chosen) == union(sets, range(len(sets)))
    assert cover.lower_bound <= len(next(covers(sets)))


@given(families)
def test_stand_ins_hold_all_that_a_dropped_set_held(sets):
    holders = holders_of(sets)
    chosen = greedy_cover(holders)
    found = stand_ins(holders, chosen, len(sets))
    assert sorted([*found, *chosen]) == list(range(len(sets)))
    for dropped, kept in found.items():
        assert set(kept) <= set(chosen)
        assert sets[dropped] <= union(sets, kept)
        if any(sets[dropped] <= sets[index] for index in chosen):
            assert len(kept) <= 1


def test_the_search_finds_a_planted_cover_that_the_greedy_rule_misses():
    planted = [frozenset(range(start, 120, 12)) for start in range(12)]
    sets = random_sets(3, count=60, items=120, size=13) + planted
    matrix = Matrix(list(holders_of(sets)))
    start = greedy_choices(matrix)
    chosen = shrink_cover(matrix, start, floor=0, effort=1)
    assert len(chosen) <= len(planted) < len(start)
    assert union(sets, chosen) == set(range(120))


@given(families.filter(bool), st.integers(1, 3))
def test_greedy_maximum_coverage_keeps_its_guarantee(sets, size):
    indices = range(len(sets))
    chosen = list(greedy_max_coverage([indices] * size, sets.__getitem__, lambda index: index))
    best = max(len(union(sets, some)) for some in combinations(indices, min(size, len(sets))))
    assert len(union(sets, chosen)) >= (1 - (1 - Fraction(1, size)) ** size) * best
    assert chosen[0] == max(indices, key=lambda index: (len(sets[index]), index))
