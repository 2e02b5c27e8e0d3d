"""Counts the test cases exactly, without listing them.

This is model counting (#SAT) with component caching, as in Thurley's sharpSAT (2006). The search
fixes a variable, propagates, splits what is left into components that share no variable, and
multiplies their counts. It remembers the count of every component that it has met. Variables are
fixed in the order of a tree decomposition, so that components fall apart early.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set
from heapq import heapify, heappop, heappush
from itertools import chain
from math import prod
from typing import NamedTuple, TypeAlias

from fewest.engines.set_cover.holders import members
from fewest.trees.constraints.cnf import encode
from fewest.trees.constraints.mdd import Decision, Mdd, decisions_in
from fewest.trees.model import TreeModel

# Visits to a constraint's variables; a few seconds' worth.
MAX_WORK = 15_000_000
# Splitting into components costs about this many visits to each variable of each constraint.
_VISITS_TO_SPLIT = 3
# The decomposition stops at bags of this many variables, as branching on more would never end.
MAX_TREE_WIDTH = 200

# The mask of the values that each variable has left.
Domains: TypeAlias = dict[int, int]


class _OpenConstraint(NamedTuple):
    """A constraint that is not yet decided, and the variables that may still decide it."""

    literals: tuple[tuple[int, int], ...]
    diagram: Decision | None
    variables: frozenset[int]


def _open(literals: Iterable[tuple[int, int]], diagram: Decision | None) -> _OpenConstraint:
    clause = dict(literals)
    below = diagram.order[diagram.level :] if diagram else ()
    return _OpenConstraint(tuple(clause.items()), diagram, frozenset(chain(clause, below)))


class _OutOfWorkError(Exception):
    pass


def count_test_cases(model: TreeModel, work: int = MAX_WORK) -> int | None:
    """How many test cases there are, or None if the work runs out first."""
    encoding = encode(model)
    hidden = {parameter.index for parameter in model.parameters if parameter.node.result}
    if hidden:
        # Tseitin variables may depend on results, so they must not multiply the count either.
        hidden.update(range(len(encoding.sizes), len(encoding.domain_sizes)))
    domains = {variable: (1 << size) - 1 for variable, size in enumerate(encoding.domain_sizes)}
    constraints = [
        _open(sorted(clause.items()), diagram) for clause, diagram, _ in encoding.constraints
    ]
    try:
        return _ModelCounter(hidden, work).count(list(dict.fromkeys(constraints)), domains)
    except (_OutOfWorkError, RecursionError):
        return None


class _ModelCounter:
    """Solutions that differ only in `hidden` variables count as one."""

    def __init__(self, hidden: set[int], work: int) -> None:
        self.hidden = hidden
        self.work = work
        self.known: dict[object, int] = {}
        self.levels: dict[int, int] = {}

    def count(self, constraints: list[_OpenConstraint], domains: Domains) -> int:
        remaining = self._simplified(constraints, domains, None)
        self.levels = _separator_levels(item.variables for item in remaining or ())
        return self._count_components(remaining, domains)

    def _count_components(self, remaining: list[_OpenConstraint] | None, domains: Domains) -> int:
        if remaining is None:
            return 0
        total = 1
        for part, variables in self._components(remaining):
            total *= self._count_component(
                part, {variable: domains.pop(variable) for variable in variables}
            )
            if not total:
                return 0
        for variable, mask in domains.items():
            total *= 1 if variable in self.hidden else mask.bit_count()
        return total

    def _count_component(self, constraints: list[_OpenConstraint], domains: Domains) -> int:
        literals, diagram, variables = constraints[0]
        if len(constraints) == 1 and self.hidden.isdisjoint(variables):
            failing = domains | {variable: domains[variable] & ~mask for variable, mask in literals}
            return _size(domains) - self._rejected(diagram, failing)
        key = frozenset(constraints), frozenset(domains.items())
        if key not in self.known:
            variable = self._choose(constraints, domains)
            total = 0
            for mask in _alike_values(variable, domains[variable], constraints):
                narrowed = domains | {variable: mask}
                remaining = self._simplified(constraints, narrowed, {variable})
                total += self._count_components(remaining, narrowed)
                if total and variable in self.hidden:
                    break
            self.known[key] = total
        return self.known[key]

    def _rejected(self, diagram: Decision | None, domains: Domains) -> int:
        """How many of the combinations within `domains` the diagram rejects, or all without one."""
        everything = _size(domains)
        if diagram is None or not everything:
            return everything
        rejected: dict[Mdd, int] = {0: everything, 1: 0}
        for decision in reversed(decisions_in(diagram)):
            self._spend(len(decision.children))
            ways = [decision.children[value] for value in members(domains[decision.parameter])]
            rejected[decision] = sum(rejected[child] for child in ways) // len(ways)
        return rejected[diagram]

    def _choose(self, constraints: list[_OpenConstraint], domains: Domains) -> int:
        """Of the variables nearest the decomposition's centre, the one in most open constraints."""
        waiting = Counter([variable for item in constraints for variable, _ in item.literals])
        waiting.update(item.diagram.parameter for item in constraints if item.diagram)
        candidates: Iterable[int] = waiting
        if self.hidden:
            shown = [v for v in domains if v not in self.hidden and domains[v].bit_count() > 1]
            candidates = shown or waiting
        return min(candidates, key=lambda v: (self.levels.get(v, 0), -waiting[v], v))

    def _simplified(
        self, constraints: list[_OpenConstraint], domains: Domains, changed: set[int] | None
    ) -> list[_OpenConstraint] | None:
        """Unit propagation: narrows `domains`, and returns what stays open; None on a conflict."""
        while changed is None or changed:
            self._spend(len(constraints))
            narrowed: set[int] = set()
            remaining = []
            for item in constraints:
                if changed is not None and changed.isdisjoint(item.variables):
                    remaining.append(item)
                    continue
                self._spend(len(item.variables))
                literals = [
                    (v, mask & domains[v]) for v, mask in item.literals if mask & domains[v]
                ]
                diagram = _advanced(item.diagram, domains)
                if diagram == 1 or any(mask == domains[v] for v, mask in literals):
                    continue
                if isinstance(diagram, Decision):
                    remaining.append(_open(literals, diagram))
                elif len(literals) > 1:
                    remaining.append(_open(literals, None))
                elif literals:
                    variable, domains[variable] = literals[0]
                    narrowed.add(variable)
                else:
                    return None
            constraints, changed = remaining, narrowed
        return constraints

    def _components(
        self, constraints: list[_OpenConstraint]
    ) -> list[tuple[list[_OpenConstraint], set[int]]]:
        """The constraints in groups that share no variable, the smallest first."""
        at = defaultdict(list)
        for item in constraints:
            for variable in item.variables:
                at[variable].append(item)
        self._spend(_VISITS_TO_SPLIT * sum(map(len, at.values())))
        parts = []
        while at:
            start = next(reversed(at))
            variables, waiting = {start}, [start]
            part: dict[int, _OpenConstraint] = {}
            while waiting:
                for item in at.pop(waiting.pop()):
                    if id(item) not in part:
                        part[id(item)] = item
                        waiting += item.variables - variables
                        variables |= item.variables
            parts.append((list(part.values()), variables))
        return sorted(parts, key=lambda found: len(found[0]))

    def _spend(self, work: int) -> None:
        self.work -= work
        if self.work < 0:
            raise _OutOfWorkError


def _size(domains: Domains) -> int:
    return prod(mask.bit_count() for mask in domains.values())


def _advanced(diagram: Mdd, domains: Domains) -> Mdd:
    """The diagram, less its top decisions where all remaining values lead to one child."""
    while isinstance(diagram, Decision):
        ways = {diagram.children[value] for value in members(domains[diagram.parameter])}
        if len(ways) > 1:
            break
        diagram = ways.pop()
    return diagram


def _alike_values(variable: int, domain: int, constraints: list[_OpenConstraint]) -> Iterator[int]:
    """The domain in classes of values that every constraint treats alike."""
    masks: set[int] = set()
    for item in constraints:
        if variable in item.variables:
            if item.diagram and variable in item.diagram.order[item.diagram.level :]:
                return (1 << value for value in members(domain))
            masks.update(mask for named, mask in item.literals if named == variable)
    classes = [domain]
    for mask in masks:
        classes = [part for whole in classes for part in (whole & mask, whole & ~mask) if part]
    return iter(classes)


def _separator_levels(scopes: Iterable[Set[int]]) -> dict[int, int]:
    """Level 0 for the variables that cut the constraints in half, 1 for those that cut the halves.

    These are the bags of a tree decomposition, taken from its centre outwards.
    """
    bags, joined = _decomposition(scope for scope in scopes if len(scope) <= MAX_TREE_WIDTH)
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
    """A tree decomposition, by the minimum-degree heuristic.

    It eliminates the variable with the fewest neighbours, joins those to each other, and repeats.
    Returns each variable's bag, which is its neighbours at that time, and the forest over the bags.
    """
    neighbours: defaultdict[int, set[int]] = defaultdict(set)
    for scope in scopes:
        for variable in scope:
            neighbours[variable] |= scope
    queue = [(len(around), variable) for variable, around in neighbours.items()]
    heapify(queue)
    bags: dict[int, set[int]] = {}
    while queue and queue[0][0] <= MAX_TREE_WIDTH:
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
    """The centroid of the tree around `start`: its removal leaves no piece of over half."""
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
