"""The smallest cover, proved where a fixed amount of work can prove it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from fewest.cover.greedy import greedy_cover
from fewest.cover.highs import solve_cover
from fewest.cover.holders import Holders, mask_of, members
from fewest.cover.kernel import kernel, take_forced
from fewest.progress import report_progress

# An item with many holders is nearly always covered in passing. So the search sees the rarest
# items, up to this many entries of the matrix, and the others only once a cover misses them.
SEARCH_ENTRIES = 1_500_000
MAX_ROUNDS = 3
# HiGHS cannot be stopped inside its first linear program, so that must be small.
PROOF_ENTRIES = 30_000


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
    forced, wanted = take_forced(list(holders))
    seen: list[int] = []
    missed, chosen, bound = wanted, 0, 0
    for _ in range(MAX_ROUNDS):
        if not missed:
            break
        seen += _rarest(missed, SEARCH_ENTRIES)
        chosen, proved = _solve(seen, costs, effort)
        bound = max(bound, proved)
        missed = [mask for mask in wanted if not mask & chosen]
    chosen |= mask_of(greedy_cover(dict.fromkeys(missed, 1)))
    cover = Cover(members(forced | chosen), forced.bit_count() + bound)
    if cover.optimal or len(seen) < len(wanted):
        return cover
    # A search that is cut short must not lose to the plain rule.
    return Cover(min(cover.chosen, sorted(greedy_cover(holders)), key=len), cover.lower_bound)


def _solve(masks: list[int], costs: Sequence[int] | None, effort: float) -> tuple[int, int]:
    taken, left = kernel(masks, costs)
    if not left:
        return taken, taken.bit_count()
    bound = _disjoint_items(left)
    chosen = greedy_cover(dict.fromkeys(left, 1))
    if len(chosen) > bound:
        from fewest.cover.swaps import shrink_cover

        chosen = shrink_cover(left, chosen, bound, effort)
    provable = _rarest(left, effort * PROOF_ENTRIES)
    if len(chosen) > bound:
        found, proved = solve_cover(provable, chosen, effort)
        bound = max(bound, proved)
        found_mask = mask_of(found)
        if len(found) < len(chosen) and all(mask & found_mask for mask in left):
            chosen = found
    if costs and len(provable) == len(left) and len(chosen) <= bound:
        chosen, _ = solve_cover(left, chosen, effort / 2, costs)
    return taken | mask_of(chosen), taken.bit_count() + bound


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
