"""What a set of passing and failing tests says about combinations of values."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from math import comb

Row = Mapping[str, str]
Combination = tuple[tuple[str, str], ...]

# Combinations looked at for one test function: about a second.
MAX_WORK = 2_000_000


def suspects(passing: Sequence[Row], failing: Sequence[Row]) -> dict[Combination, int]:
    """Each failing test's smallest combinations that no passing test holds.

    They map to the number of failing tests that hold them, and the likeliest come first.
    """
    in_passing, in_failing = _holders(passing), _holders(failing)
    found: dict[Combination, None] = {}
    unexplained, size, work = list(failing), 0, 0
    while unexplained:
        size += 1
        work += sum(comb(len(test), size) for test in unexplained)
        if work > MAX_WORK:
            break
        remaining = []
        for test in unexplained:
            own = [c for c in combinations(test.items(), size) if not _common(in_passing, c)]
            found.update(dict.fromkeys(own))
            if not own and size < len(test):
                remaining.append(test)
        unexplained = remaining
    counts = {each: _common(in_failing, each).bit_count() for each in found}
    return dict(sorted(counts.items(), key=lambda entry: (-entry[1], len(entry[0]))))


def count_combinations(tests: Sequence[Row], strength: int) -> int | None:
    """The distinct combinations of `strength` values; a test with fewer values is one.

    None if there are too many to count. The engine could, but a cached run has not loaded it.
    """
    if sum(comb(len(test), strength) for test in tests) > MAX_WORK:
        return None
    return len({c for test in tests for c in combinations(test.items(), min(strength, len(test)))})


def _holders(tests: Iterable[Row]) -> Mapping[tuple[str, str], int]:
    """For each value, a bit for each test that holds it."""
    holders: dict[tuple[str, str], int] = defaultdict(int)
    for index, test in enumerate(tests):
        for value in test.items():
            holders[value] |= 1 << index
    return holders


def _common(holders: Mapping[tuple[str, str], int], combination: Combination) -> int:
    common = -1
    for value in combination:
        common &= holders[value]
    return common
