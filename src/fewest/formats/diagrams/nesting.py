"""Works out which state lies in which, from the statements of a Mermaid or PlantUML diagram."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from fewest.core.errors import Location, ModelError
from fewest.formats.diagrams.statements import (
    TERMINAL,
    BlockEnd,
    DiagramStatement,
    RegionDivider,
    Remark,
    StateStatement,
    TransitionStatement,
)
from fewest.machines.statecharts.chart import (
    MAX_STATE_DEPTH,
    StateKind,
    StateNode,
    fresh_name,
    too_deep,
)

_KINDS = {
    **dict.fromkeys(
        ("choice", "fork", "join", "start", "entrypoint", "exitpoint"), StateKind.CHOICE
    ),
    **dict.fromkeys(
        ("inputpin", "outputpin", "expansioninput", "expansionoutput"), StateKind.CHOICE
    ),
    "end": StateKind.FINAL,
    "history": StateKind.SHALLOW_HISTORY,
    "history*": StateKind.DEEP_HISTORY,
}
_HISTORY = re.compile(r"(.*)\[H(\*?)\]", re.IGNORECASE)


class _Region(NamedTuple):
    owner: StateNode
    # None for the history of the whole state, across its regions.
    region: int | None


@dataclass
class Hierarchy:
    """The states in place. Transitions and descriptions still have their labels as text."""

    root: StateNode
    links: list[tuple[StateNode, StateNode, TransitionStatement]] = field(default_factory=list)
    descriptions: list[tuple[StateNode, StateStatement]] = field(default_factory=list)
    stereotypes: dict[StateNode, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def build_hierarchy(
    statements: Iterable[DiagramStatement], location: Location, *, last_mention_places: bool
) -> Hierarchy:
    """Mermaid draws a state in the last block that mentions it, and PlantUML in the first."""
    builder = _HierarchyBuilder(location, last_mention_places)
    for statement in statements:
        builder.take(statement)
    return builder.finish()


class _HierarchyBuilder:
    def __init__(self, location: Location, last_mention_places: bool) -> None:
        self.hierarchy = Hierarchy(StateNode("", location=location))
        self.last_mention_places = last_mention_places
        self.open = [_Region(self.hierarchy.root, 0)]
        self.opened_at: list[Location] = []
        self.named: dict[str, StateNode] = {}
        self.unnamed: dict[tuple[_Region, str], StateNode] = {}
        self.places: dict[StateNode, _Region] = {}

    def take(self, statement: DiagramStatement) -> None:
        match statement:
            case TransitionStatement(_, source, target):
                location = statement.location
                ends = self._end(source, "start", location), self._end(target, "end", location)
                self.hierarchy.links.append((*ends, statement))
            case StateStatement():
                self._state(statement)
            case Remark(text):
                self.hierarchy.warnings.append(text)
            case RegionDivider():
                owner, region = self.open.pop()
                self.open.append(_Region(owner, (region or 0) + 1))
            case BlockEnd(location):
                if not self.opened_at:
                    raise ModelError("This '}' closes nothing.", location)
                del self.open[-1], self.opened_at[-1]

    def _state(self, statement: StateStatement) -> None:
        state = self._named(statement.name, statement.location, statement.declares)
        if statement.stereotype.lower() in _KINDS:
            self.hierarchy.stereotypes[state] = statement.stereotype.lower()
            state.kind, state.unnamed = _KINDS[statement.stereotype.lower()], True
        if statement.description:
            self.hierarchy.descriptions.append((state, statement))
        if statement.opens:
            self.open.append(_Region(state, 0))
            self.opened_at.append(statement.location)
            if len(self.opened_at) > MAX_STATE_DEPTH:
                raise too_deep(statement.location)

    def _end(self, text: str, role: str, location: Location) -> StateNode:
        block = self.open[-1]
        if history := _HISTORY.fullmatch(text):
            role = f"history{history[2]}"
            block = _Region(self._named(history[1], location), None) if history[1] else block
        elif text != TERMINAL:
            return self._named(text, location)
        if (block, role) not in self.unnamed:
            state = self.unnamed[block, role] = StateNode(
                role, _KINDS[role], location, implied=True, unnamed=True
            )
            self.hierarchy.stereotypes[state] = role
            self.places[state] = block
        return self.unnamed[block, role]

    def _named(self, name: str, location: Location, declares: bool = False) -> StateNode:
        is_new = name not in self.named
        state = self.named.setdefault(name, StateNode(name, location=location))
        moves = len(self.open) > 1 and (declares or self.last_mention_places)
        if is_new or (moves and state not in self._enclosing(location)):
            self.places[state] = self.open[-1]
        return state

    def _enclosing(self, location: Location) -> list[StateNode]:
        states = [self.open[-1].owner]
        while states[-1] in self.places:
            states.append(self.places[states[-1]].owner)
            if len(states) > 2 * MAX_STATE_DEPTH:
                raise too_deep(location)
        return states + [block.owner for block in self.open]

    def finish(self) -> Hierarchy:
        if self.opened_at:
            raise ModelError("This '{' is never closed.", self.opened_at[-1])
        members: defaultdict[StateNode, dict[int | None, list[StateNode]]] = defaultdict(dict)
        for state, (owner, region) in self.places.items():
            members[owner].setdefault(region, []).append(state)
        taken = set(self.named)
        owners = [self.hierarchy.root]
        for owner in owners:
            for container, states in self._containers(owner, members[owner], taken):
                for state in states:
                    if state.implied:
                        state.name = fresh_name(f"{container.name}.{state.name}".lstrip("."), taken)
                        taken.add(state.name)
                    owners.append(container.adopt(state))
        return self.hierarchy

    def _containers(
        self, owner: StateNode, regions: dict[int | None, list[StateNode]], taken: set[str]
    ) -> Iterable[tuple[StateNode, list[StateNode]]]:
        if regions and owner.kind is not StateKind.STATE:
            raise ModelError(f"'{owner.name}' cannot have states inside it.", owner.location)
        numbers = sorted(number for number in regions if number is not None)
        if len(numbers) < 2:
            return [(owner, states) for states in regions.values()]
        if owner is self.hierarchy.root:
            owner = owner.adopt(StateNode(fresh_name("top", taken), implied=True))
        owner.kind = StateKind.PARALLEL
        found = [(owner, regions.get(None, []))]
        for number in numbers:
            region = StateNode(fresh_name(f"{owner.name}.{number + 1}", taken), implied=True)
            found.append((owner.adopt(region), regions[number]))
        return found
