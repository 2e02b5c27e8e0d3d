"""What the engine is asked, and what it answers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

# One value index per parameter. FREE marks a cell without a value.
Row = Sequence[int]
FREE = -1

# A parameter and one of its values, by index.
Value = tuple[int, int]


@dataclass(frozen=True)
class Group:
    """Asks for every valid tuple of at most `strength` counted values of these parameters."""

    parameters: Sequence[int]
    strength: int


def at_most_one(variables: Sequence[int], fresh: Iterator[int]) -> Iterator[list[int]]:
    """The ladder encoding, which stays linear on wide parameters."""
    so_far = variables[0]
    for variable in variables[1:]:
        yield [-so_far, -variable]
        rung = next(fresh)
        yield [-so_far, rung]
        yield [-variable, rung]
        so_far = rung


# Where a path through a diagram ends.
REJECT, ACCEPT = -1, -2


@dataclass(frozen=True)
class Diagram:
    """A rule that would take too many clauses: `unless` holds, or else the diagram accepts.

    Each node is a parameter and, for each of its values, the later node to go to or an ending.
    The first node is the root, and no path meets a parameter twice.
    """

    nodes: Sequence[tuple[int, Sequence[int]]]
    unless: Sequence[int] = ()

    def clauses(
        self, variable: Callable[[int, int], int], fresh: Iterator[int]
    ) -> Iterator[list[int]]:
        """The rule for a SAT solver, with a `fresh` variable for each node that the path meets."""
        met = [next(fresh) for _ in self.nodes]
        yield [*self.unless, met[0]]
        for name, (parameter, children) in zip(met, self.nodes, strict=True):
            for value, child in enumerate(children):
                if child != ACCEPT:
                    yield [
                        -name,
                        -variable(parameter, value),
                        *([met[child]] if child >= 0 else []),
                    ]
            if ACCEPT not in children:
                # Implied, but lets a solver see a dead end before it picks a value.
                yield [-name, *(met[child] for child in dict.fromkeys(children) if child >= 0)]


@dataclass(frozen=True)
class Problem:
    """Parameters that each take exactly one value, clauses on them, and the tuples wanted.

    Clauses are in DIMACS form. Variable `variable(p, v)` says that parameter `p` has value `v`;
    "exactly one value" is implied and needs no clauses. Higher variables are auxiliary. The
    search is fastest without them, and next fastest when each is defined by an equivalence.
    """

    sizes: Sequence[int]
    groups: Sequence[Group]
    clauses: Sequence[Sequence[int]] = ()
    # Values that belong to no tuple, such as "absent".
    uncounted: frozenset[Value] = frozenset()
    # A tuple weighs the product of its values' weights, which default to 1.
    weights: Mapping[Value, float] = field(default_factory=dict)
    diagrams: Sequence[Diagram] = ()

    @cached_property
    def offsets(self) -> list[int]:
        """How many values come before each parameter's, and last how many there are in all."""
        return list(accumulate(self.sizes, initial=0))

    def variable(self, parameter: int, value: int) -> int:
        return self.offsets[parameter] + value + 1


@dataclass(frozen=True)
class Solution:
    """Rows that hold every wanted tuple, but for `unknown` ones that no budget could decide."""

    rows: list[list[int]]
    lower_bound: int
    unknown: int = 0
    interrupted: bool = False
