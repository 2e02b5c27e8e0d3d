"""An order in which fixing variables soon cuts a set of constraints into independent parts."""

from collections import defaultdict
from collections.abc import Iterable, Set
from heapq import heapify, heappop, heappush

# No search gets through a separator this wide unless values force each other, so none is sought.
WIDEST = 200


def separator_levels(scopes: Iterable[Set[int]]) -> dict[int, int]:
    """Level 0 for the variables that cut the constraints in half, 1 for those that cut the halves.

    These are the bags of a tree decomposition, taken from its centre outwards.
    """
    bags, joined = _decomposition(scope for scope in scopes if len(scope) <= WIDEST)
    levels: dict[int, int] = {}
    taken: set[int] = set()
    pieces = [(variable, 0) for variable, bag in bags.items() if bags.keys().isdisjoint(bag)]
    for start, level in pieces:
        centre = _centre(start, joined, taken)
        taken.add(centre)
        for variable in (centre, *bags[centre]):
            levels.setdefault(variable, level)
        pieces += [(other, level + 1) for other in joined[centre] if other not in taken]
    return levels


def _decomposition(scopes: Iterable[Set[int]]) -> tuple[dict[int, set[int]], dict[int, list[int]]]:
    """Remove the variable with the fewest neighbours, over and over, joining those to each other.

    Returns the neighbours that each had then, and a forest that links each to the next to go.
    """
    neighbours: defaultdict[int, set[int]] = defaultdict(set)
    for scope in scopes:
        for variable in scope:
            neighbours[variable] |= scope
    queue = [(len(around), variable) for variable, around in neighbours.items()]
    heapify(queue)
    bags: dict[int, set[int]] = {}
    while queue and queue[0][0] <= WIDEST:
        degree, variable = heappop(queue)
        if variable not in bags and degree == len(neighbours[variable]):
            bag = bags[variable] = neighbours.pop(variable) - {variable}
            for other in bag:
                neighbours[other] |= bag
                neighbours[other].remove(variable)
                heappush(queue, (len(neighbours[other]), other))

    turn = {variable: position for position, variable in enumerate(bags)}
    joined: dict[int, list[int]] = {variable: [] for variable in bags}
    for variable, bag in bags.items():
        if later := [other for other in bag if other in turn]:
            following = min(later, key=turn.__getitem__)
            joined[variable].append(following)
            joined[following].append(variable)
    return bags, joined


def _centre(start: int, joined: dict[int, list[int]], taken: Set[int]) -> int:
    """The vertex whose removal leaves no piece with over half of the tree around `start`."""
    above = {start: start}
    found = [start]
    for vertex in found:
        for other in joined[vertex]:
            if other not in above and other not in taken:
                above[other] = vertex
                found.append(other)
    size = dict.fromkeys(found, 1)
    for vertex in reversed(found[1:]):
        size[above[vertex]] += size[vertex]
    return next(vertex for vertex in reversed(found) if 2 * size[vertex] > len(found))
