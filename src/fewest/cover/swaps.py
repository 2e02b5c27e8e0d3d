"""Local search for a smaller cover, for instances that are too hard to prove."""

from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

from fewest.cover.holders import contents_of, members

# Counted in entries of the matrix visited, of which NumPy does some 100 million a second.
WORK = 200_000_000
# What one step costs besides, in the same unit.
STEP_WORK = 12_000
# A small instance has shown all that it has long before the work runs out.
STEPS_PER_SET = 40

Numbers = NDArray[np.int64]


class _Search:
    """A choice of sets, with weights on the items that grow while they stay uncovered."""

    def __init__(self, masks: Sequence[int]) -> None:
        self.holders = [np.array(members(mask)) for mask in masks]
        self.sizes = np.array([len(holders) for holders in self.holders])
        self.contents = {index: np.array(items) for index, items in contents_of(masks).items()}
        self.weights = np.ones(len(masks), np.int64)
        self.counts = np.zeros(len(masks), np.int64)
        # The sum of an item's chosen holders names the holder whenever there is only one.
        self.sums = np.zeros(len(masks), np.int64)
        self.sets = max(self.contents) + 1
        self.chosen: list[int] = []
        self.moved = np.zeros(self.sets, np.int64)
        self.work = 0

    def flip(self, index: int, change: int, step: int) -> None:
        """Add a set (`change` is 1) or remove it (-1)."""
        (self.chosen.append if change > 0 else self.chosen.remove)(index)
        self.counts[self.contents[index]] += change
        self.sums[self.contents[index]] += change * index
        self.moved[index] = step

    def uncovered(self) -> Numbers:
        return np.flatnonzero(self.counts == 0)

    def cheapest(self, spared: int) -> int:
        """The chosen set that alone covers the least weight."""
        sole = self.counts == 1
        losses = np.bincount(self.sums[sole], self.weights[sole], self.sets)
        self.work += STEP_WORK + len(sole) + self.sets + 8 * len(self.chosen)
        return self._best(np.array(self.chosen), -losses, spared)

    def richest(self, item: int, uncovered: Numbers, barred: int) -> int:
        """The holder of an item that holds the most uncovered weight."""
        holders = np.concatenate([self.holders[each] for each in uncovered.tolist()])
        weights = np.repeat(self.weights[uncovered], self.sizes[uncovered])
        self.work += len(holders) + 20 * len(uncovered)
        return self._best(self.holders[item], np.bincount(holders, weights, self.sets), barred)

    def _best(self, sets: Numbers, scores: NDArray[np.number], barred: int) -> int:
        """On a tie, the one that has rested longest."""
        own = np.where(sets == barred, -np.inf, scores[sets])
        tied = sets[own == own.max()]
        return int(tied[self.moved[tied].argmin()])


def shrink_cover(
    masks: Sequence[int], start: Sequence[int], floor: int, effort: float
) -> list[int]:
    """A cover no larger than `start`. The search stops at `floor` sets."""
    search, random = _Search(masks), Random(0)
    for index in start:
        search.flip(index, 1, step=0)
    best, added = sorted(start), -1
    for step in range(1, int(effort * STEPS_PER_SET * len(search.contents))):
        if search.counts.all():
            best = sorted(search.chosen)
        if len(best) <= max(floor, 1) or search.work > effort * WORK:
            break
        removed = search.cheapest(spared=added)
        search.flip(removed, -1, step)
        uncovered = search.uncovered()
        if len(uncovered) and len(search.chosen) < len(best) - 1:
            item = int(uncovered[random.randrange(len(uncovered))])
            added = search.richest(item, uncovered, barred=removed)
            search.flip(added, 1, step)
        search.weights[search.uncovered()] += 1
    return best
