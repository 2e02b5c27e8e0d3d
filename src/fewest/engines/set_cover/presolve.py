"""Presolve: shrinks a set-cover instance by the classic reductions, until none applies.

A set that alone holds some item is taken. An item that is covered whenever another is, is dropped
(row dominance). So is a set whose items all lie in one that costs no more (column dominance).
The sets taken, with a best cover of what remains, are a best cover of the whole.
"""

from collections.abc import Iterable, Sequence

from fewest.core.grouping import grouped
from fewest.engines.set_cover.holders import contents_of, mask_of, members

# A long chain can give way one link a round, and each round reads the whole instance.
MAX_ROUNDS = 20
# Entries of the matrix that the rounds may read in all. An instance with more is dense, and
# hardly shrinks.
WORK = 3_000_000


def _take_forced(masks: Sequence[int]) -> tuple[int, list[int]]:
    """The sets that alone hold some item, and the items that they leave, rarest first."""
    forced = mask_of(mask.bit_length() - 1 for mask in masks if mask.bit_count() == 1)
    return forced, sorted((mask for mask in masks if not mask & forced), key=int.bit_count)


def presolve(masks: Sequence[int], costs: Sequence[int] | None) -> tuple[int, list[int]]:
    """Sets that some best cover takes, and the instance that remains to be solved."""
    taken, left = _take_forced(masks)
    work = 0
    for _ in range(MAX_ROUNDS):
        work += sum(mask.bit_count() for mask in left)
        if not left or work > WORK:
            break
        forced, smaller = _take_forced(
            _without_dominated_sets(_without_dominated_items(left), costs)
        )
        taken |= forced
        if smaller == left:
            break
        left = smaller
    return taken, left


def _without_dominated_items(masks: list[int]) -> list[int]:
    """Drop each item that is covered whenever a rarer one is."""
    columns = {index: mask_of(items) for index, items in contents_of(masks).items()}
    implied: set[int] = set()
    needed = []
    for item, mask in enumerate(masks):
        if item not in implied:
            needed.append(mask)
            alongside = (columns[index] for index in members(mask))
            implied.update(members(_common(alongside, ~(1 << item))))
    return needed


def _without_dominated_sets(masks: list[int], costs: Sequence[int] | None) -> list[int]:
    """Drop each set whose items all lie in another that costs no more. Of equals, one stays."""
    contents = contents_of(masks)
    by_cost = grouped((costs[index] if costs else 0, index) for index in contents)
    affordable = 0
    for cost in sorted(by_cost):
        affordable |= mask_of(by_cost[cost])
        for index in reversed(by_cost[cost]):
            others = affordable ^ (1 << index)
            if _common((masks[item] for item in contents[index]), others):
                affordable = others
    return [mask & affordable for mask in masks]


def _common(masks: Iterable[int], among: int) -> int:
    """The bits of `among` that every mask has. The first few masks usually leave none."""
    for mask in masks:
        among &= mask
        if not among:
            break
    return among
