"""Explains why a set was dropped, by naming its *stand-ins*: kept sets that hold all its items.

They are a hitting set of those items' holders, found greedily: few, but not always the fewest.
"""

from collections.abc import Iterable

from fewest.engines.set_cover.holders import Holders, contents_of, mask_of


def stand_ins(holders: Holders, chosen: Iterable[int], count: int) -> dict[int, list[int]]:
    """For each of `count` sets not in the cover `chosen`, a few chosen ones that hold its items.

    Where one chosen set holds them all, it stands alone.
    """
    kept = sorted(chosen)
    kept_mask, is_kept = mask_of(kept), set(kept)
    masks = sorted(holders, key=lambda mask: (mask & kept_mask).bit_count())
    keepers = [mask & kept_mask for mask in masks]
    contents = contents_of(mask & ~kept_mask for mask in masks)
    return {
        index: _hitting_set([keepers[item] for item in contents.get(index, ())])
        for index in range(count)
        if index not in is_kept
    }


def _hitting_set(masks: list[int]) -> list[int]:
    """A few sets that meet every mask. The masks come rarest first."""
    found = []
    while masks:
        common, left = masks[0], []
        for mask in masks:
            if both := common & mask:
                common = both
            else:
                left.append(mask)
        found.append((common & -common).bit_length() - 1)
        masks = left
    return sorted(found)
