"""Groups, which ask for tuples of at most t values, as layers that ask for exactly so many."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewest.engines.covering_arrays.native import Ints
from fewest.engines.covering_arrays.problem import Group, Problem

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Layer:
    """Every valid tuple of `strength` of these values, which stand in parameter order."""

    values: Ints
    strength: int


def counted_values(problem: Problem, values: int) -> Flags:
    counted = np.arange(values) < problem.offsets[-1]
    counted[[problem.offsets[parameter] + value for parameter, value in problem.uncounted]] = False
    return counted


def essential_groups(groups: Sequence[Group]) -> list[Group]:
    """The groups without those that another implies, strongest first."""
    wanted = [
        (min(group.strength, len(members)), members)
        for group in groups
        if (members := frozenset(group.parameters)) and group.strength > 0
    ]
    kept = []
    kept_with: dict[int, list[frozenset[int]]] = defaultdict(list)
    for strength, members in sorted(wanted, key=lambda pair: (-pair[0], -len(pair[1]))):
        if not any(members <= other for other in min(map(kept_with.__getitem__, members), key=len)):
            kept.append(Group(sorted(members), strength))
            for parameter in members:
                kept_with[parameter].append(members)
    return kept


def strengths(strength: int, parameters: int, always_counted: int) -> Iterator[int]:
    """The sizes of tuple to cover, largest first.

    A smaller tuple comes free with the larger ones unless a row can have no more counted values.
    """
    yield from range(min(strength, parameters), max(1, min(strength, always_counted)) - 1, -1)


def values_of(parameters: Sequence[int], owner: Ints, wanted: Flags) -> Ints:
    member = np.zeros(len(owner), np.bool_)
    member[list(parameters)] = True
    return np.flatnonzero(member[owner] & wanted).astype(np.int32)
