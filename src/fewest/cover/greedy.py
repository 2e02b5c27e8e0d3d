"""Rampone's greedy rule, as Chen (2009) uses it to reduce suites."""

import heapq
from math import lcm

from fewest.cover.holders import Holders, contents_of, members


def greedy_cover(holders: Holders) -> list[int]:
    """The sets that the rule takes, in order.

    An uncovered item weighs 1 / (the number of sets that hold it), and the heaviest set is taken,
    the earliest on a tie. Weights are scaled to whole numbers, so that ties are exact.
    """
    masks = list(holders)
    scale = lcm(*{mask.bit_count() for mask in masks})
    weights = [holders[mask] * scale // mask.bit_count() for mask in masks]
    contents = contents_of(masks)
    totals = {index: sum(weights[item] for item in items) for index, items in contents.items()}

    # Totals only fall, so an entry that is up to date when it reaches the top is the best.
    queue = [(-total, index) for index, total in totals.items()]
    heapq.heapify(queue)
    chosen = []
    uncovered = set(range(len(masks)))
    while uncovered:
        recorded, best = heapq.heappop(queue)
        if -recorded != totals[best]:
            heapq.heappush(queue, (-totals[best], best))
            continue
        chosen.append(best)
        for item in uncovered.intersection(contents[best]):
            uncovered.remove(item)
            for index in members(masks[item]):
                totals[index] -= weights[item]
    return chosen
