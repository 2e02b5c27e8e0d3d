"""Multi-valued decision diagrams (MDDs), reduced and ordered, as in Bryant (1986).

A diagram is a function of some parameters: start at its top and follow the child that each
parameter's value picks, down to the result. Within one builder, equal functions are the same
object, and no decision has all of its children equal.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

from fewest.trees.formulas import Scalar

# Maps parameters to masks of values. It holds if each of them has a value in its mask.
Cube: TypeAlias = dict[int, int]


@dataclass(frozen=True, eq=False, slots=True)
class Decision:
    """Goes on to the child that the value of parameter `order[level]` picks."""

    order: Sequence[int]
    level: int
    children: tuple["Mdd", ...]

    @property
    def parameter(self) -> int:
        return self.order[self.level]

    def edges(self) -> dict["Mdd", int]:
        """Each distinct child, with the mask of the values that lead to it."""
        return value_masks(self.children)


# A diagram of a formula ends in 0 and 1, and one of a term in that term's values.
Mdd: TypeAlias = Decision | Scalar | None
_Operation: TypeAlias = Callable[[Any, Any], Mdd]


class TooLargeError(Exception):
    """The work allowed for a diagram, or for its clauses, ran out."""


def value_masks(outcomes: Sequence[Any]) -> dict[Any, int]:
    """For each distinct outcome, the mask of the positions that have it."""
    masks: dict[Any, int] = {}
    for value, outcome in enumerate(outcomes):
        masks[outcome] = masks.get(outcome, 0) | 1 << value
    return masks


def decisions_in(diagram: Mdd) -> list[Decision]:
    """Every decision of a diagram, each before those that it leads to."""
    found = [diagram] if isinstance(diagram, Decision) else []
    seen = set(found)
    for decision in found:
        for child in dict.fromkeys(decision.children):
            if isinstance(child, Decision) and child not in seen:
                seen.add(child)
                found.append(child)
    return sorted(found, key=lambda decision: decision.level)


class MddBuilder:
    """Builds diagrams that test parameters in one order. Equal diagrams are the same object."""

    def __init__(self, order: Sequence[int], sizes: Sequence[int], steps: int) -> None:
        self.order = order
        self.sizes = [sizes[parameter] for parameter in order]
        self.level_of = {parameter: level for level, parameter in enumerate(order)}
        self.steps = steps
        self._unique: dict[tuple[int, tuple[Mdd, ...]], Decision] = {}
        self._combined: dict[tuple[object, Mdd, Mdd], Mdd] = {}

    def decision(self, level: int, children: Sequence[Mdd]) -> Mdd:
        self.steps -= len(children)
        if self.steps < 0:
            raise TooLargeError
        if children.count(children[0]) == len(children):
            return children[0]
        key = level, tuple(children)
        if key not in self._unique:
            self._unique[key] = Decision(self.order, *key)
        return self._unique[key]

    def split(self, left: Mdd, right: Mdd) -> tuple[int, list[tuple[Mdd, Mdd]]]:
        """The first level that either tests, and what both become under each value there."""
        level = min([side.level for side in (left, right) if isinstance(side, Decision)])
        lefts, rights = self._children(left, level), self._children(right, level)
        return level, list(zip(lefts, rights, strict=True))

    def _children(self, diagram: Mdd, level: int) -> Sequence[Mdd]:
        if isinstance(diagram, Decision) and diagram.level == level:
            return diagram.children
        return [diagram] * self.sizes[level]

    def combine(self, function: _Operation, left: Mdd, right: Mdd) -> Mdd:
        """The diagram of `function` applied to the outcomes of two diagrams."""
        if not isinstance(left, Decision) and not isinstance(right, Decision):
            return function(left, right)
        return self._descend(function, lambda a, b: self.combine(function, a, b), left, right)

    def _descend(self, name: object, step: _Operation, left: Mdd, right: Mdd) -> Mdd:
        key = name, left, right
        if key not in self._combined:
            level, pairs = self.split(left, right)
            self._combined[key] = self.decision(level, [step(a, b) for a, b in pairs])
        return self._combined[key]

    def both(self, left: Mdd, right: Mdd) -> Mdd:
        if not isinstance(left, Decision) or left is right:
            return left and right
        if not isinstance(right, Decision):
            return right and left
        return self._descend("both", self.both, left, right)

    def either(self, left: Mdd, right: Mdd) -> Mdd:
        if not isinstance(left, Decision) or left is right:
            return left or right
        if not isinstance(right, Decision):
            return right or left
        return self._descend("either", self.either, left, right)

    def without(self, left: Mdd, right: Mdd) -> Mdd:
        """Where `left` holds and `right` does not."""
        if not left or left is right:
            return 0
        if not isinstance(right, Decision):
            return 0 if right else left
        return self._descend("without", self.without, left, right)


class IrredundantCover:
    """Few, wide cubes that together make up a diagram.

    This is Minato and Morreale's irredundant sum of products, for parameters of many values.
    """

    def __init__(self, diagrams: MddBuilder, most: int) -> None:
        self.diagrams = diagrams
        self.most = most
        self._known: dict[tuple[Mdd, Mdd], tuple[list[Cube], Mdd]] = {}

    def between(self, needed: Mdd, allowed: Mdd) -> tuple[list[Cube], Mdd]:
        """Cubes that hold all of `needed` and stay within `allowed`, and their union."""
        if not needed:
            return [], 0
        if not isinstance(allowed, Decision):
            return [{}], 1
        if (needed, allowed) not in self._known:
            self._known[needed, allowed] = self._split(needed, allowed)
        return self._known[needed, allowed]

    def _split(self, needed: Mdd, allowed: Mdd) -> tuple[list[Cube], Mdd]:
        diagrams = self.diagrams
        level, pairs = diagrams.split(needed, allowed)
        masks = value_masks(pairs)
        allowed_always = reduce(diagrams.both, [pair[1] for pair in masks])

        # First what only cubes that name this parameter can hold, then the rest without it.
        named: dict[tuple[tuple[int, int], ...], int] = {}
        held: dict[tuple[Mdd, Mdd], Mdd] = {}
        rest: Mdd = 0
        for pair, mask in masks.items():
            cubes, held[pair] = self.between(diagrams.without(pair[0], allowed_always), pair[1])
            rest = diagrams.either(rest, diagrams.without(pair[0], held[pair]))
            for cube in cubes:
                key = tuple(cube.items())
                named[key] = named.get(key, 0) | mask
            if len(named) > self.most:
                raise TooLargeError
        unnamed, held_always = self.between(rest, allowed_always)
        if len(named) + len(unnamed) > self.most:
            raise TooLargeError

        parameter = diagrams.order[level]
        cubes = [{parameter: mask} | dict(key) for key, mask in named.items()]
        union = [diagrams.either(held[pair], held_always) for pair in pairs]
        return cubes + unnamed, diagrams.decision(level, union)


def _rejecting_paths(diagram: Mdd) -> Iterator[Cube]:
    if isinstance(diagram, Decision):
        for child, mask in diagram.edges().items():
            for cube in _rejecting_paths(child):
                yield {diagram.parameter: mask} | cube
    elif not diagram:
        yield {}


def forbidden_cubes(diagrams: MddBuilder, diagram: Mdd, most: int) -> list[Cube] | None:
    """At most `most` cubes that together make up what `diagram` rejects, if they can be found."""
    with suppress(TooLargeError, RecursionError):
        rejected = diagrams.without(1, diagram)
        return IrredundantCover(diagrams, most).between(rejected, rejected)[0]
    paths: dict[Mdd, int] = {0: 1, 1: 0}
    for decision in reversed(decisions_in(diagram)):
        paths[decision] = sum(paths[child] for child in set(decision.children))
    return list(_rejecting_paths(diagram)) if paths[diagram] <= most else None
