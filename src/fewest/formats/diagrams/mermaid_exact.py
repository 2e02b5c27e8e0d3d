"""Reads back the Mermaid that Fewest writes, whose labels are in the machine's own language.

Such a diagram is flat, and keeps its types and constants in comments. Nothing in it is guessed.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from fewest.core.errors import Location, ModelError
from fewest.formats.diagrams.markdown_blocks import Passage
from fewest.formats.diagrams.mermaid import plain_text, scan_mermaid
from fewest.formats.diagrams.statements import TERMINAL, Link, Mention
from fewest.formats.machines.yaml_reader import machine_from_nodes
from fewest.formats.yaml_nodes import ListNode, MapNode, Node, Scalar, as_entries, parse_yaml
from fewest.machines.language.expressions import Emit
from fewest.machines.model import Machine, Transition
from fewest.machines.statecharts.side_file import SideFile

DECLARATION = "%% fewest:"
# Before an arrow: an id that the label need not show, since no user chose it.
MADE_UP_ID = "%% id:"
# Indents code, where Mermaid would drop a space.
NO_BREAK_SPACE = "\xa0"

_LABEL = re.compile(r"(?:([^|\[/]*)\|)?([^|\[/]*)(?:\[([^\]]*)\]\s*)?(?:/(.*))?")


def is_exact(passage: Passage) -> bool:
    return any(line.startswith(DECLARATION) for _, line in passage.numbered())


def read_exact(passage: Passage, side: SideFile) -> Machine:
    if side != SideFile(diagram=side.diagram):
        cause = f"This diagram takes no side file: its '{DECLARATION}' lines declare everything."
        raise ModelError(cause, passage.location)
    declared = {key.text: node for key, node in as_entries(_declarations(passage), DECLARATION)}
    fixed = {key.text: node for key, node in as_entries(declared.pop("fixed", None), "'fixed'")}
    titles, links = _flat_marks(passage)
    lines = dict(passage.numbered())

    def state(name: str, location: Location) -> Scalar:
        return Scalar(titles.get(name, name), location)

    transitions: list[Node] = []
    exits: list[Node] = []
    made_up: set[str] = set()
    for link in links:
        place = link.location
        if link.source == TERMINAL:
            if "start" in declared or link.label:
                raise ModelError("This diagram takes one start, without a label.", place)
            declared["start"] = state(link.target, place)
        elif link.target == TERMINAL and not link.label:
            exits.append(state(link.source, place))
        else:
            fields = dict(_label_fields(link))
            above = lines.get(Location(place.file, (place.line or 0) - 1), "")
            if "id" not in fields and above.startswith(MADE_UP_ID):
                fields["id"] = Scalar(plain_text(above.removeprefix(MADE_UP_ID)), place)
                made_up.add(fields["id"].text)
            nodes: dict[str, Node] = {"from": state(link.source, place), **fields}
            nodes["to"] = state(link.target, place)
            if "id" in fields and fields["id"].text in fixed:
                nodes["fixed"] = fixed[fields["id"].text]
            transitions.append(_mapping(nodes, place))
    declared["transitions"] = ListNode(transitions, passage.location)
    declared["exit"] = ListNode(exits)
    declared["states"] = ListNode([Scalar(title) for title in titles.values()])
    machine = machine_from_nodes(_mapping(declared, passage.location))
    restored = (_restored(each, each.id not in made_up) for each in machine.transitions)
    return replace(machine, transitions=tuple(restored))


def _restored(transition: Transition, may_be_named: bool) -> Transition:
    """A label has one list of statements. The outputs that end it are the transition's `output`."""
    body = transition.body
    split = max((n for n, each in enumerate(body, 1) if not isinstance(each, Emit)), default=0)
    named = transition.named and may_be_named
    return replace(transition, action=body[:split], output=body[split:], named=named)


def _declarations(passage: Passage) -> Node:
    """The comments as YAML, each on the line that it has in the file."""
    padding = "\n" * ((passage.location.line or 1) - 1)
    lines = (
        line.removeprefix(DECLARATION).strip() if line.startswith(DECLARATION) else ""
        for _, line in passage.numbered()
    )
    return parse_yaml(padding + "\n".join(lines), passage.location.file)


def _flat_marks(passage: Passage) -> tuple[dict[str, str], list[Link]]:
    titles: dict[str, str] = {}
    links = []
    for mark in scan_mermaid(passage, str.strip):
        if isinstance(mark, Link):
            links.append(mark)
        elif isinstance(mark, Mention) and not (mark.opens or mark.stereotype or mark.description):
            titles[mark.name] = plain_text(mark.title) or titles.get(mark.name, mark.name)
        else:
            raise ModelError(
                f"A diagram with '{DECLARATION}' lines can have only plain states and arrows.",
                mark.location,
            )
    return titles, links


def _label_fields(link: Link) -> Iterator[tuple[str, Scalar]]:
    parts = _LABEL.fullmatch(link.label)
    if parts is None:
        raise ModelError("Write this label as 'id | event [guard] / action'.", link.location)
    for key, text in zip(("id", "input", "guard", "action"), parts.groups(), strict=True):
        if text and text.strip():
            plain = re.sub(
                f"(?m)^{NO_BREAK_SPACE}+", lambda indent: " " * len(indent[0]), plain_text(text)
            )
            yield key, Scalar(plain, link.location)


def _mapping(entries: dict[str, Node], location: Location) -> MapNode:
    return MapNode([(Scalar(key, location), node) for key, node in entries.items()], location)
