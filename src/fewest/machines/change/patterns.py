"""Interaction patterns (Korel, Tahat and Vaysburg, 2002; Chen, 2009): the dependences around a
modification that one test exercises. Tests with the same patterns are redundant in a reduction.

Two steps are linked when their transitions are related. Only their order matters: a write in
between does not break a link. So of several visits to a transition, the first one reached
has every link that the later ones have, and one pass over the test finds a whole pattern.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from fewest.core.grouping import grouped
from fewest.machines.change.new_dependences import Impact
from fewest.machines.goals.goal import Subject

PatternType = Literal["affecting", "affected", "side-effect"]


class PatternLink(NamedTuple):
    type: str
    """dd, cd, gdd or gcd."""
    earlier: str
    later: str
    variable: str | None = None

    def to_json(self) -> dict[str, str | None]:
        return dict(zip(("type", "from", "to", "variable"), self, strict=True))


class Pattern(NamedTuple):
    modification: str
    type: PatternType
    links: tuple[int, ...]
    """Ascending positions in `PatternFinder.links`."""


class _NewDependence(NamedTuple):
    """A new dependence, as the steps that make an occurrence of it."""

    modification: str
    type: PatternType
    steps: tuple[str, ...]
    link: PatternLink


_Onward = dict[str, list[tuple[str, int]]]
"""For each transition, the (other end, number) of its links in one direction."""


class PatternFinder:
    def __init__(self, impact: Impact) -> None:
        self._impact = impact
        self._numbers: dict[PatternLink, int] = {}
        self._decided: dict[str, frozenset[str]] = {}
        self._by_ends: dict[str, dict[str, list[_NewDependence]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for dependence in map(_as_steps, impact.dependences):
            self._by_ends[dependence.link.later][dependence.link.earlier].append(dependence)

    @property
    def links(self) -> list[PatternLink]:
        """Every link seen so far."""
        return list(self._numbers)

    def patterns(self, path: Sequence[str]) -> list[Pattern]:
        """The patterns that one test shows."""
        forwards, backwards = _IndexedPath(path), _IndexedPath(path[::-1])
        occurring = grouped(
            (dependence.modification, dependence) for dependence in self._occurring(forwards)
        )
        if not occurring:
            return []
        shared = list(self._model_links(forwards))
        shared_onward = {False: self._onward(shared, False), True: self._onward(shared, True)}
        found = []
        for modification, own in occurring.items():
            own_links = [dependence.link for dependence in own if dependence.type != "side-effect"]
            for kind in dict.fromkeys(dependence.type for dependence in own):
                reverse = kind == "affecting"
                walk = backwards if reverse else forwards
                chosen = [dependence for dependence in own if dependence.type == kind]
                starts = {
                    walk.end_of(dependence.steps[:: -1 if reverse else 1]) for dependence in chosen
                }
                links = walk.follow(
                    starts, shared_onward[reverse], self._onward(own_links, reverse)
                )
                links.update(self._number(dependence.link) for dependence in chosen)
                found.append(Pattern(modification, kind, tuple(sorted(links))))
        return found

    def _occurring(self, walk: "_IndexedPath") -> Iterator[_NewDependence]:
        for later in walk.last_at:
            if by_earlier := self._by_ends.get(later):
                for earlier in sorted(by_earlier.keys() & walk.last_at.keys()):
                    for dependence in by_earlier[earlier]:
                        if walk.end_of(dependence.steps) is not None:
                            yield dependence

    def _model_links(self, walk: "_IndexedPath") -> Iterator[PatternLink]:
        """The new model's dependences between an earlier and a later step."""
        edges, data = self._impact.new.edges, self._impact.new_data
        writers: dict[str, dict[str, None]] = defaultdict(dict)
        deciders: dict[str, dict[str, None]] = defaultdict(dict)
        visited = {edges[step].source for step in walk.last_at if step in edges}
        for index, step in enumerate(walk.path):
            if (edge := edges.get(step)) is None:
                continue
            if walk.last_at[step] == index:
                for decider in deciders.get(edge.source, ()):
                    yield PatternLink("cd", decider, step)
                for variable in edge.reads:
                    if variable in writers:
                        reaching = data.writes_reaching(edge.source, variable)
                        for writer in writers[variable]:
                            if data.writes.has(reaching, (writer, variable)):
                                yield PatternLink("dd", writer, step, variable)
            for variable in edge.writes:
                writers[variable][step] = None
            for state in self._states_decided_by(step) & visited:
                deciders[state][step] = None

    def _states_decided_by(self, step: str) -> frozenset[str]:
        if step not in self._decided:
            control, edge = self._impact.new_control, self._impact.new.edges[step]
            decided = control.decided(edge.source, edge.target)
            self._decided[step] = frozenset(control.states.members(decided))
        return self._decided[step]

    def _number(self, link: PatternLink) -> int:
        return self._numbers.setdefault(link, len(self._numbers))

    def _onward(self, links: list[PatternLink], reverse: bool) -> _Onward:
        if reverse:
            return grouped((link.later, (link.earlier, self._number(link))) for link in links)
        return grouped((link.earlier, (link.later, self._number(link))) for link in links)


def _as_steps(dependence: Subject) -> _NewDependence:
    role, link_type = dependence.kind.split("-")
    cause, earlier, later = map(
        str, (dependence.modification, dependence.earlier, dependence.later)
    )
    link = PatternLink(link_type, earlier, later, dependence.variable)
    if role != "activation":
        kind: PatternType = "affecting" if role == "affecting" else "affected"
        return _NewDependence(cause, kind, (earlier, later), link)
    steps = (earlier, cause, later) if dependence.variable else (earlier, later)
    return _NewDependence(cause, "side-effect", steps, link)


class _IndexedPath:
    """A test's steps, read in one direction."""

    def __init__(self, path: Sequence[str]) -> None:
        self.path = path
        self.last_at = {step: index for index, step in enumerate(path)}

    def end_of(self, steps: Sequence[str]) -> int | None:
        """The earliest index by which all of `steps` have been taken in order."""
        index = -1
        for step in steps:
            if self.last_at.get(step, -1) <= index:
                return None
            index = self.path.index(step, index + 1)
        return index

    def follow(self, starts: set[int | None], *relations: _Onward) -> set[int]:
        """The links that can be reached from the steps at `starts`."""
        links, linked, followed = set(), set(), set()
        for index, step in enumerate(self.path):
            if (step in linked or index in starts) and step not in followed:
                followed.add(step)
                for relation in relations:
                    for other, link in relation.get(step, ()):
                        if self.last_at[other] > index:
                            links.add(link)
                            linked.add(other)
        return links
