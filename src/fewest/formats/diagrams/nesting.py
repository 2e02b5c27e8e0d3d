"""Works out which state lies in which, from the marks of a Mermaid or PlantUML diagram."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from fewest.core.errors import Location, ModelError
from fewest.formats.diagrams.statements import TERMINAL, Closer, Divider, Link, Mark, Mention
from fewest.machines.statecharts.chart import MAX_STATE_DEPTH, Kind, State, fresh_name, too_deep

_KINDS = {
    **dict.fromkeys(("choice", "fork", "join", "start", "entrypoint", "exitpoint"), Kind.CHOICE),
    **dict.fromkeys(("inputpin", "outputpin", "expansioninput", "expansionoutput"), Kind.CHOICE),
    "end": Kind.FINAL,
    "history": Kind.SHALLOW_HISTORY,
    "history*": Kind.DEEP_HISTORY,
}
_HISTORY = re.compile(r"(.*)\[H(\*?)\]", re.IGNORECASE)


class _Block(NamedTuple):
    owner: State
    # None for the history of the whole state, across its regions.
    region: int | None


@dataclass
class Outline:
    """The states in place. Links and descriptions still have their labels as text."""

    root: State
    links: list[tuple[State, State, Link]] = field(default_factory=list)
    descriptions: list[tuple[State, Mention]] = field(default_factory=list)
    stereotypes: dict[State, str] = field(default_factory=dict)


def outline(marks: Iterable[Mark], location: Location, *, last_mention_places: bool) -> Outline:
    """Mermaid draws a state in the last block that mentions it, and PlantUML in the first."""
    builder = _Builder(location, last_mention_places)
    for mark in marks:
        builder.take(mark)
    return builder.finish()


class _Builder:
    def __init__(self, location: Location, last_mention_places: bool) -> None:
        self.outline = Outline(State("", location=location))
        self.last_mention_places = last_mention_places
        self.open = [_Block(self.outline.root, 0)]
        self.opened_at: list[Location] = []
        self.named: dict[str, State] = {}
        self.unnamed: dict[tuple[_Block, str], State] = {}
        self.places: dict[State, _Block] = {}

    def take(self, mark: Mark) -> None:
        match mark:
            case Link(location, source, target):
                ends = self._end(source, "start", location), self._end(target, "end", location)
                self.outline.links.append((*ends, mark))
            case Mention():
                self._mention(mark)
            case Divider():
                owner, region = self.open.pop()
                self.open.append(_Block(owner, (region or 0) + 1))
            case Closer(location):
                if not self.opened_at:
                    raise ModelError("This '}' closes nothing.", location)
                del self.open[-1], self.opened_at[-1]

    def _mention(self, mark: Mention) -> None:
        state = self._named(mark.name, mark.location, mark.declares)
        if mark.stereotype.lower() in _KINDS:
            self.outline.stereotypes[state] = mark.stereotype.lower()
            state.kind = _KINDS[mark.stereotype.lower()]
        if mark.description:
            self.outline.descriptions.append((state, mark))
        if mark.opens:
            self.open.append(_Block(state, 0))
            self.opened_at.append(mark.location)
            if len(self.opened_at) > MAX_STATE_DEPTH:
                raise too_deep(mark.location)

    def _end(self, text: str, role: str, location: Location) -> State:
        block = self.open[-1]
        if history := _HISTORY.fullmatch(text):
            role = f"history{history[2]}"
            block = _Block(self._named(history[1], location), None) if history[1] else block
        elif text != TERMINAL:
            return self._named(text, location)
        if (block, role) not in self.unnamed:
            state = self.unnamed[block, role] = State(role, _KINDS[role], location, implied=True)
            self.outline.stereotypes[state] = role
            self.places[state] = block
        return self.unnamed[block, role]

    def _named(self, name: str, location: Location, declares: bool = False) -> State:
        is_new = name not in self.named
        state = self.named.setdefault(name, State(name, location=location))
        moves = len(self.open) > 1 and (declares or self.last_mention_places)
        if is_new or (moves and state not in self._enclosing(location)):
            self.places[state] = self.open[-1]
        return state

    def _enclosing(self, location: Location) -> list[State]:
        states = [self.open[-1].owner]
        while states[-1] in self.places:
            states.append(self.places[states[-1]].owner)
            if len(states) > 2 * MAX_STATE_DEPTH:
                raise too_deep(location)
        return states + [block.owner for block in self.open]

    def finish(self) -> Outline:
        if self.opened_at:
            raise ModelError("This '{' is never closed.", self.opened_at[-1])
        members: defaultdict[State, dict[int | None, list[State]]] = defaultdict(dict)
        for state, (owner, region) in self.places.items():
            members[owner].setdefault(region, []).append(state)
        taken = set(self.named)
        owners = [self.outline.root]
        for owner in owners:
            for container, states in self._containers(owner, members[owner], taken):
                for state in states:
                    if state.implied:
                        state.name = fresh_name(f"{container.name}.{state.name}".lstrip("."), taken)
                        taken.add(state.name)
                    owners.append(container.adopt(state))
        return self.outline

    def _containers(
        self, owner: State, regions: dict[int | None, list[State]], taken: set[str]
    ) -> Iterable[tuple[State, list[State]]]:
        if regions and owner.kind is not Kind.STATE:
            raise ModelError(f"'{owner.name}' cannot have states inside it.", owner.location)
        numbers = sorted(number for number in regions if number is not None)
        if len(numbers) < 2:
            return [(owner, states) for states in regions.values()]
        if owner is self.outline.root:
            owner = owner.adopt(State(fresh_name("top", taken), implied=True))
        owner.kind = Kind.PARALLEL
        found = [(owner, regions.get(None, []))]
        for number in numbers:
            region = State(fresh_name(f"{owner.name}.{number + 1}", taken), implied=True)
            found.append((owner.adopt(region), regions[number]))
        return found
