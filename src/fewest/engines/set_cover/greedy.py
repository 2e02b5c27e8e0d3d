"""The greedy rules: take the set that adds most, again and again.

`greedy_cover` weighs rare items more. This is Rampone's rule, as Chen (2009) uses it to reduce
suites, and gives a cover that need not be the smallest. `greedy_max_coverage` is the plain rule for
maximum coverage: its first k sets hold at least 1 - 1/e of the items that the best k do.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from fewest.engines.set_cover.holders import Holders

if TYPE_CHECKING:
    from fewest.engines.set_cover.matrix import Matrix

# Floats add whole numbers exactly, in any order, while the sum stays under twice this.
_EXACT = 2.0**52

_Set = TypeVar("_Set")


def greedy_max_coverage(
    rounds: Iterable[Iterable[_Set]],
    items_of: Callable[[_Set], Iterable[Hashable]],
    tie_break: Callable[[_Set], Any],
) -> Iterator[_Set]:
    """From the candidates of each round, the one with most items that no earlier choice has.

    Among those it is the first with the highest `tie_break`. A round is read only once the choice
    before it has been taken, so both may depend on that choice.
    """
    covered: set[Hashable] = set()

    def worth(candidate: _Set) -> tuple[int, Any]:
        return sum(item not in covered for item in items_of(candidate)), tie_break(candidate)

    for candidates in rounds:
        best = max(candidates, key=worth)
        covered.update(items_of(best))
        yield best


def greedy_cover(holders: Holders) -> list[int]:
    """The sets that the rule takes, in order.

    An uncovered item weighs 1 / (the number of sets that hold it), and the heaviest set is taken,
    the earliest on a tie.
    """
    if not holders:
        return []
    from fewest.engines.set_cover.matrix import Matrix

    return greedy_choices(Matrix(list(holders)), list(holders.values()))


def greedy_choices(matrix: "Matrix", copies: list[int] | int = 1) -> list[int]:
    """As `greedy_cover`, where each item of the matrix stands for so many `copies`."""
    import numpy as np

    shares = np.asarray(copies) / matrix.sizes
    weights = np.rint(shares * (_EXACT / int(np.ceil(shares).sum()))).clip(1)
    totals = matrix.totals(np.arange(matrix.items), weights)
    uncovered, left, chosen = np.ones(matrix.items, np.bool_), matrix.items, []
    while left:
        # Each weight was rounded by less than 1, so totals as close as this are a tie.
        chosen.append(int((totals >= max(totals.max() - left, 1)).argmax()))
        items = matrix.contents(chosen[-1])
        items = items[uncovered[items]]
        uncovered[items] = False
        left -= len(items)
        totals -= matrix.totals(items, weights)
    return chosen
