"""Sorts items into lists by key."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")


def grouped(pairs: Iterable[tuple[Key, Item]]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for key, item in pairs:
        groups[key].append(item)
    return dict(groups)
