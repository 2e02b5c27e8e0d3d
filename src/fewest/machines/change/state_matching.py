"""Recognises the states that were renamed between two versions of a machine.

Each state gets a fingerprint of its surroundings by colour refinement (Weisfeiler and Leman).
Matches then spread from the known states to their neighbours, the strongest clues first.

Any one-to-one answer is safe, since whatever still differs afterwards is a modification.
A better answer only makes the list of modifications shorter.
"""

from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from fewest.core.grouping import grouped
from fewest.machines.model import Machine

# How many steps around a state its fingerprint takes in.
FINGERPRINT_DEPTH = 4


class _Arc(NamedTuple):
    """A transition, seen from one of its states."""

    leaves: bool
    far_end: str
    content: int
    event: str
    id: str | None


class StateGraph:
    """A machine's graph. `contents` gives equal numbers to transitions that do the same."""

    def __init__(self, machine: Machine, contents: Mapping[str, int]) -> None:
        self.start = machine.start
        self.arcs: dict[str, list[_Arc]] = {state: [] for state in machine.states}
        for each in machine.transitions:
            label = contents[each.id], each.event, each.id if each.named else None
            self.arcs[each.source].append(_Arc(True, each.target, *label))
            self.arcs[each.target].append(_Arc(False, each.source, *label))
        self.fingerprints = {
            state: 2 * (state == machine.start) + (state in machine.exits) for state in self.arcs
        }
        for _ in range(FINGERPRINT_DEPTH):
            self.fingerprints = {state: self._refined(state) for state in self.arcs}

    def _refined(self, state: str) -> int:
        around = ((a.leaves, a.content, self.fingerprints[a.far_end]) for a in self.arcs[state])
        return hash((self.fingerprints[state], *sorted(around)))

    def clue(self, arc: _Arc, strength: str) -> Hashable:
        match strength:
            case "surroundings" | "symmetric":
                return arc.content, self.fingerprints[arc.far_end]
            case "content" | "order":
                return arc.content
        return arc.id if strength == "id" else arc.event


# Strongest first. The last two pair several alike states in order; the others need one a side.
_CLUES = ("surroundings", "content", "id", "event", "symmetric", "order")


def match_states(old: StateGraph, new: StateGraph, known: Iterable[str]) -> dict[str, str]:
    """Old names to new ones, grown outwards from the `known` states, which keep their names."""
    matcher = _StateMatcher(old, new)
    for state in known:
        matcher.pair(state, state)
    matcher.pair(old.start, new.start)
    matcher.grow()
    alike = grouped((mark, state) for state, mark in new.fingerprints.items())
    for state, mark in old.fingerprints.items():
        while state not in matcher.names and alike.get(mark):
            matcher.pair(state, alike[mark].pop(0))
        matcher.grow()
    return matcher.names


class _StateMatcher:
    def __init__(self, old: StateGraph, new: StateGraph) -> None:
        self.old, self.new = old, new
        self.names: dict[str, str] = {}
        self.taken: set[str] = set()
        self.waiting: dict[str, deque[str]] = {clue: deque() for clue in _CLUES}

    def pair(self, before: str, after: str) -> None:
        if before not in self.names and after not in self.taken:
            self.names[before] = after
            self.taken.add(after)
            for queue in self.waiting.values():
                queue.append(before)

    def grow(self) -> None:
        while clue := next((clue for clue in _CLUES if self.waiting[clue]), None):
            for before, after in self._neighbours(self.waiting[clue].popleft(), clue):
                if self._resemble(before, after):
                    self.pair(before, after)

    def _neighbours(self, state: str, clue: str) -> Iterator[tuple[str, str]]:
        ours = grouped(
            ((arc.leaves, self.old.clue(arc, clue)), arc.far_end)
            for arc in self.old.arcs[state]
            if arc.far_end not in self.names
        )
        theirs = grouped(
            ((arc.leaves, self.new.clue(arc, clue)), arc.far_end)
            for arc in (self.new.arcs[self.names[state]] if ours else ())
            if arc.far_end not in self.taken
        )
        for key, others in theirs.items():
            before, after = dict.fromkeys(ours.get(key, ())), dict.fromkeys(others)
            if key[1] is not None and (len(before) == len(after) == 1 or clue in _CLUES[-2:]):
                yield from zip(before, after, strict=False)

    def _resemble(self, before: str, after: str) -> bool:
        """Whether most of the events that enter and leave the two states are the same."""
        ours, theirs = (
            Counter((arc.leaves, arc.event) for arc in arcs)
            for arcs in (self.old.arcs[before], self.new.arcs[after])
        )
        return 2 * (ours & theirs).total() > min(ours.total(), theirs.total())
