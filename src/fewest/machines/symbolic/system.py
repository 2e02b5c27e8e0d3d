"""A graph whose edges carry a condition and updates as terms. Search and proofs work on this."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from fewest.machines.grouping import grouped
from fewest.machines.language.values import Value
from fewest.machines.model import Transition
from fewest.machines.symbolic.effects import Emission
from fewest.machines.symbolic.terms import Node, Term, unknowns_in

# A state of a machine, or a pair of states where two machines run side by side.
Place = Hashable

# The indices of the unknowns that stand for a variable before a move, and for the move's input.
VARIABLE = -1
INPUT = -2


@dataclass(frozen=True, slots=True, eq=False)
class Move:
    """`letter` is what goals see. A refusal has none, and `transition` only gives its input."""

    letter: str | None
    source: Place
    target: Place
    transition: Transition
    inputs: Mapping[str, Node]
    condition: Term
    updates: Mapping[Node, Term]
    outputs: Sequence[Emission] = ()
    # Whether no other transition accepts the input.
    alone: Term = True


@dataclass(frozen=True, eq=False)
class System:
    """Runs must end at one of `exits`, if there are any. `partial` means that moves are missing."""

    start: Place
    moves: Sequence[Move]
    initial: Mapping[Node, Value]
    exits: frozenset[Place] = frozenset()
    partial: bool = False

    @cached_property
    def leaving(self) -> Mapping[Place, list[Move]]:
        return defaultdict(list, grouped((move.source, move) for move in self.moves))

    @cached_property
    def entering(self) -> Mapping[Place, list[Move]]:
        return defaultdict(list, grouped((move.target, move) for move in self.moves))

    @cached_property
    def from_start(self) -> Mapping[Place, int]:
        """The fewest moves to each place that a path reaches, nearest first."""
        return self._distances([self.start], backwards=False)

    @cached_property
    def to_exit(self) -> Mapping[Place, int]:
        """The fewest moves from each place to where a run may end."""
        return self._distances(self.exits or self.from_start, backwards=True)

    def needed(self, watched: Mapping[Move, Iterable[Term]]) -> dict[Place, set[Node]]:
        """At each place, the variables that can still affect a condition or a `watched` term."""
        needed: dict[Place, set[Node]] = defaultdict(set)
        waiting: dict[Place, set[Node]] = defaultdict(set)

        def need(place: Place, unknowns: Iterable[Node]) -> None:
            if new := {each for each in unknowns if each in self.initial} - needed[place]:
                needed[place] |= new
                waiting[place] |= new

        for move in self.moves:
            for term in (move.condition, move.alone, *watched.get(move, ())):
                need(move.source, unknowns_in(term))
        while waiting:
            new = waiting.pop(place := next(iter(waiting)))
            for move in self.entering[place]:
                written = new.intersection(move.updates)
                sources = (unknowns_in(move.updates[variable]) for variable in written)
                need(move.source, (new - written).union(*sources))
        return needed

    def _distances(self, origins: Iterable[Place], *, backwards: bool) -> dict[Place, int]:
        distances = dict.fromkeys(origins, 0)
        order = list(distances)
        for place in order:
            for move in (self.entering if backwards else self.leaving)[place]:
                neighbour = move.source if backwards else move.target
                if neighbour not in distances:
                    distances[neighbour] = distances[place] + 1
                    order.append(neighbour)
        return distances
