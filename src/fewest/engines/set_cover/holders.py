"""A set-cover instance, as the rows of its incidence matrix.

An item's *holders* are the sets that contain it. They are kept as a bitmask, a Python integer.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping

# Bit i of a key says that set i holds an item. Items held by the same sets are interchangeable,
# so only their number is kept. A choice of sets is a cover when it meets every key.
Holders = Mapping[int, int]

# Up to this many members, peeling bits off beats a search of the binary digits.
_FEW = 8


def holders_of(sets: Iterable[Iterable[Hashable]]) -> Holders:
    """The instance in which every item of any of these sets must be covered."""
    indices: defaultdict[Hashable, list[int]] = defaultdict(list)
    for index, items in enumerate(sets):
        for item in set(items):
            indices[item].append(index)
    alike = Counter(map(tuple, indices.values()))
    # Sorted, so that nothing depends on how the items hash.
    return {mask_of(group): alike[group] for group in sorted(alike)}


def mask_of(indices: Iterable[int]) -> int:
    listed = list(indices)
    octets = bytearray(max(listed, default=0) // 8 + 1)
    for index in listed:
        octets[index >> 3] |= 1 << (index & 7)
    return int.from_bytes(octets, "little")


def members(mask: int) -> list[int]:
    """The positions of the set bits, ascending."""
    found = []
    if mask.bit_count() <= _FEW:
        while mask:
            found.append(mask.bit_length() - 1)
            mask ^= 1 << found[-1]
        return found[::-1]
    digits = f"{mask:b}"[::-1]
    position = digits.find("1")
    while position >= 0:
        found.append(position)
        position = digits.find("1", position + 1)
    return found


def contents_of(masks: Iterable[int]) -> dict[int, list[int]]:
    """For each set that holds anything, in order, the positions of the masks that it is in."""
    contents: defaultdict[int, list[int]] = defaultdict(list)
    for item, mask in enumerate(masks):
        for index in members(mask):
            contents[index].append(item)
    return dict(sorted(contents.items()))
