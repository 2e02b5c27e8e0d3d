"""Local search for a smaller cover, for instances that are too hard to prove."""

from collections.abc import Sequence
from random import Random

from fewest.cover.holders import contents_of, members

# Counted in score updates, of which Python does some millions a second.
WORK = 8_000_000
# A small instance has shown all that it has long before the work runs out.
STEPS_PER_SET = 40


class _Search:
    """A choice of sets, with weights on the items that grow while they stay uncovered.

    The score of a chosen set is the weight that only it covers. That of any other is the
    uncovered weight that it holds.
    """

    def __init__(self, masks: Sequence[int]) -> None:
        self.holders = [members(mask) for mask in masks]
        self.contents = contents_of(masks)
        self.weights = [1] * len(masks)
        self.counts = [0] * len(masks)
        # The sum of an item's chosen holders names the holder whenever there is only one.
        self.sums = [0] * len(masks)
        self.scores = {index: len(items) for index, items in self.contents.items()}
        self.moved = dict.fromkeys(self.contents, 0)
        self.uncovered = set(range(len(masks)))
        self.chosen: set[int] = set()
        self.work = 0

    def add(self, index: int) -> None:
        self.chosen.add(index)
        own = self.scores[index]
        for item in self.contents[index]:
            if self.counts[item] == 0:
                self.uncovered.remove(item)
                self.offer(item, -self.weights[item])
            elif self.counts[item] == 1:
                self.scores[self.sums[item]] -= self.weights[item]
            self.counts[item] += 1
            self.sums[item] += index
        self.scores[index] = own
        self.work += 6 * len(self.contents[index])

    def remove(self, index: int) -> None:
        self.chosen.remove(index)
        own = self.scores[index]
        for item in self.contents[index]:
            self.counts[item] -= 1
            self.sums[item] -= index
            if self.counts[item] == 0:
                self.uncovered.add(item)
                self.offer(item, self.weights[item])
            elif self.counts[item] == 1:
                self.scores[self.sums[item]] += self.weights[item]
        self.scores[index] = own

    def offer(self, item: int, weight: int) -> None:
        scores = self.scores
        for index in self.holders[item]:
            scores[index] += weight
        self.work += len(self.holders[item])

    def cheapest(self, spared: int) -> int:
        self.work += 3 * len(self.chosen)
        return min((i == spared, self.scores[i], self.moved[i], i) for i in self.chosen)[3]

    def best_for(self, item: int, barred: int) -> int:
        return min((i == barred, -self.scores[i], self.moved[i], i) for i in self.holders[item])[3]


def shrink_cover(
    masks: Sequence[int], start: Sequence[int], floor: int, effort: float
) -> list[int]:
    """A cover no larger than `start`. The search stops at `floor` sets."""
    search, random = _Search(masks), Random(0)
    for index in start:
        search.add(index)
    best, added = sorted(start), -1
    for step in range(1, int(effort * STEPS_PER_SET * len(search.contents))):
        if not search.uncovered:
            best = sorted(search.chosen)
        if len(best) <= max(floor, 1) or search.work > effort * WORK:
            break
        removed = search.cheapest(spared=added)
        search.remove(removed)
        search.moved[removed] = step
        if search.uncovered and len(search.chosen) < len(best) - 1:
            added = search.best_for(random.choice(sorted(search.uncovered)), barred=removed)
            search.add(added)
            search.moved[added] = step
        for item in search.uncovered:
            search.weights[item] += 1
            search.offer(item, 1)
    return best
