"""Which parameters and values of one version of a tree are which of another."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

from fewest.engines.covering_arrays.problem import FREE, Row, Value
from fewest.trees.model import TreeModel
from fewest.trees.parameters import Parameter

Item = TypeVar("Item")


class Correspondence:
    """Matches by name. Whatever is in doubt counts as removed and added, so it is tested anew."""

    def __init__(self, old: TreeModel, new: TreeModel) -> None:
        self.old, self.new = old, new
        pairs = _paired(
            old.parameters,
            new.parameters,
            [
                lambda each: each.node.path,
                lambda each: each.node.path.casefold(),
                lambda each: each.column.casefold(),
                lambda each: each.node.name.casefold(),
            ],
        )
        self.parameters = {before: after for before, after in pairs if _same_place(before, after)}
        self.values: dict[Value, Value] = {
            (before.index, was): (after.index, now)
            for before, after in self.parameters.items()
            for was, now in _paired_values(before, after)
        }

    @cached_property
    def _unchanged(self) -> dict[Value, Value]:
        """A value that has become invalid, or valid, makes a different test."""
        was_invalid, is_invalid = set(self.old.invalid_values), set(self.new.invalid_values)
        return {
            was: now
            for was, now in self.values.items()
            if (was in was_invalid) == (now in is_invalid)
        }

    def carried(self, rows: Iterable[Row]) -> list[list[int]]:
        """Rows of the old model in the new one's terms, FREE where it has no such value."""
        lost = [value for value in self.old.invalid_values if value not in self._unchanged]
        carried = []
        for row in rows:
            # Without its invalid value, a negative test would pass for a test of the others.
            if any(row[p] == v for p, v in lost):
                continue
            cells = [FREE] * len(self.new.parameters)
            for value in enumerate(row):
                if now := self._unchanged.get(value):
                    cells[now[0]] = now[1]
            carried.append(cells)
        return carried


def _same_place(before: Parameter, after: Parameter) -> bool:
    """Whether a parameter was only regrouped or nested, rather than put under another value."""
    if before.condition is None and after.condition is None:
        return True
    shorter, longer = sorted((p.node.path.casefold().split(".") for p in (before, after)), key=len)
    return set(shorter) <= set(longer)


def _paired_values(before: Parameter, after: Parameter) -> list[tuple[int, int]]:
    pairs = _paired(
        [(before, index) for index in range(len(before.values))],
        [(after, index) for index in range(len(after.values))],
        [
            lambda value: (value[0].labels[value[1]], value[0].is_invalid(value[1])),
            lambda value: value[0].labels[value[1]],
            lambda value: value[0].values[value[1]].names[len(value[0].node.names) :],
        ],
    )
    return [(was, now) for (_, was), (_, now) in pairs]


def _paired(
    old: Sequence[Item], new: Sequence[Item], keys: Iterable[Callable[[Item], Hashable]]
) -> list[tuple[Item, Item]]:
    """The pairs that alone share a key, trying each kind of key on what the last one left."""
    pairs: list[tuple[Item, Item]] = []
    for key in keys:
        sides: defaultdict[Hashable, tuple[list[Item], list[Item]]] = defaultdict(lambda: ([], []))
        for side, items in enumerate((old, new)):
            for item in items:
                sides[key(item)][side].append(item)
        old, new = [], []
        for before, after in sides.values():
            if len(before) == len(after) == 1:
                pairs.append((before[0], after[0]))
            else:
                old += before
                new += after
    return pairs
