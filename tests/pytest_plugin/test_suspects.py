from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from fewest.engines.fault_localisation import suspects

tests = st.lists(
    st.fixed_dictionaries({}, optional=dict.fromkeys("abcd", st.sampled_from("01"))).map(
        lambda test: dict(sorted(test.items()))
    ),
    max_size=8,
)


@given(tests, tests)
def test_suspects_agree_with_brute_force(passing, failing):
    def holding(combination, among):
        return sum(set(combination) <= test.items() for test in among)

    expected = {}
    for test in failing:
        parts = [each for size in range(1, 5) for each in combinations(test.items(), size)]
        parts = [each for each in parts if not holding(each, passing)]
        expected |= {each: holding(each, failing) for each in parts if len(each) == len(parts[0])}
    found = suspects(passing, failing)
    assert found == expected
    assert list(found.values()) == sorted(found.values(), reverse=True)
