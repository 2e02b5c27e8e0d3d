"""Minimum set cover, proved where a fixed amount of work can prove it.

Presolve settles most instances. For the rest, the greedy rule and a local search find a cover, and
an integer program over the rarest items bounds it from below. However early the budget ends, the
result is a cover, no larger than the greedy one, and its bound is a true one.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from fewest.core.progress import report_progress
from fewest.engines.set_cover.greedy import greedy_choices, greedy_cover
from fewest.engines.set_cover.highs import solve_cover
from fewest.engines.set_cover.holders import Holders, mask_of, members
from fewest.engines.set_cover.presolve import presolve

# HiGHS cannot be stopped inside its first linear program, so that must be small.
PROOF_ENTRIES = 30_000
# The share of the effort that goes to finding the cheapest among the smallest covers.
COST_EFFORT = 0.5


@dataclass(frozen=True, slots=True)
class Cover:
    """The chosen sets, ascending, and a size that no cover can go below."""

    chosen: list[int]
    lower_bound: int

    @property
    def optimal(self) -> bool:
        return len(self.chosen) <= self.lower_bound


def minimum_cover(
    holders: Holders, costs: Sequence[int] | None = None, *, effort: float = 1
) -> Cover:
    """The fewest sets that hold every item; where that is proved, the cheapest as few."""
    report_progress("Choosing the fewest tests")
    taken, left = presolve(list(holders), costs)
    chosen, bound = _solve(left, costs, effort) if left else ([], 0)
    cover = Cover(members(taken | mask_of(chosen)), taken.bit_count() + bound)
    if cover.optimal or len(left) == len(holders) == sum(holders.values()):
        return cover
    # Presolve changes the greedy rule's weights, so on the whole instance the rule may do better.
    return Cover(min(cover.chosen, sorted(greedy_cover(holders)), key=len), cover.lower_bound)


def _solve(left: list[int], costs: Sequence[int] | None, effort: float) -> tuple[list[int], int]:
    """A cover of items that come rarest first, and a lower bound."""
    from fewest.engines.set_cover.local_search import shrink_cover
    from fewest.engines.set_cover.matrix import Matrix

    matrix = Matrix(left)
    bound = _disjoint_items(left)
    chosen = shrink_cover(matrix, greedy_choices(matrix), bound, effort)
    provable = _rarest(left, effort * PROOF_ENTRIES)
    if len(chosen) > bound:
        found, proved = solve_cover(provable, chosen, effort)
        bound = max(bound, proved)
        found_mask = mask_of(found)
        if len(found) < len(chosen) and all(mask & found_mask for mask in left):
            chosen = found
    if costs and len(provable) == len(left) and len(chosen) <= bound:
        chosen, _ = solve_cover(left, chosen, effort * COST_EFFORT, costs)
    return chosen, bound


def _rarest(masks: list[int], entries: float) -> list[int]:
    sizes = list(accumulate(mask.bit_count() for mask in masks))
    return masks[: max(1, bisect_right(sizes, entries))]


def _disjoint_items(masks: list[int]) -> int:
    """How many items can be found of which no set holds two. Each needs a set of its own."""
    used = count = 0
    for mask in masks:
        if not mask & used:
            used |= mask
            count += 1
    return count
