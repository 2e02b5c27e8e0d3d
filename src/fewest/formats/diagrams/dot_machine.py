"""Reads a Mealy machine from DOT, with edges labelled `input/output`."""

from collections.abc import Iterable
from pathlib import PurePath

from fewest.core.errors import ModelError
from fewest.formats.diagrams.dot import FONTS, MEALY_MARK
from fewest.formats.diagrams.dot_syntax import Attributes, DotEdge, DotGraph, parse_dot
from fewest.machines.build import MachineDeclaration, TransitionDeclaration, build_machine
from fewest.machines.language.expressions import Emit
from fewest.machines.model import Machine

START_NODE = "__start0"


def read_dot(text: str, file: str | None) -> Machine:
    graph = parse_dot(text, file)
    if all(line in text for line in FONTS) and not any(map(_has_mark, graph.nodes.values())):
        raise ModelError(
            "This is a picture that 'fewest convert' drew, which leaves out too much to be read"
            " back. Give the model that it was drawn from.",
            graph.location,
        )
    marks = {
        name
        for name, attributes in graph.nodes.items()
        if name == START_NODE or _value(attributes, "shape").lower() == "point"
    }
    edges = [
        each
        for each in graph.edges
        if each.source in marks or "invis" not in _value(each.attributes, "style")
    ]
    if stray := next((each for each in edges if each.target in marks), None):
        cause = f"'{stray.target}' only marks the start, so no edge can lead to it."
        raise ModelError(cause, stray.location)
    names = _state_names(graph, [name for name in graph.nodes if name not in marks])
    declared = MachineDeclaration(
        start=names[_start(graph, (each for each in edges if each.source in marks))],
        transitions=[_transition(each, names) for each in edges if each.source not in marks],
        name=PurePath(file).stem if file else graph.name,
        states=list(names.values()),
        location=graph.location,
    )
    return build_machine(declared)


def _value(attributes: Attributes, name: str) -> str:
    return attributes[name].text.strip() if name in attributes else ""


def _has_mark(attributes: Attributes) -> bool:
    return all(_value(attributes, name) == value for name, value in MEALY_MARK.items())


def _state_names(graph: DotGraph, nodes: list[str]) -> dict[str, str]:
    """The labels that a picture shows, if they are plain and all differ, or else the ids."""
    shown = {}
    for node in nodes:
        label = graph.nodes[node].get("label")
        is_plain = label is not None and not label.is_markup and label.text != r"\N"
        shown[node] = " ".join((label.text if label and is_plain else node).split())
    if all(shown.values()) and len(set(shown.values())) == len(nodes):
        return shown
    return {node: node for node in nodes}


def _start(graph: DotGraph, entrances: Iterable[DotEdge]) -> str:
    start = None
    for edge in entrances:
        if "/" in _value(edge.attributes, "label"):
            cause = f"'{edge.source}' only marks the start, so its edge has no input or output."
            raise ModelError(cause, edge.location)
        if start not in (None, edge.target):
            cause = f"Both '{start}' and '{edge.target}' are marked as the start."
            raise ModelError(cause, edge.location)
        start = edge.target
    if start is None:
        cause = f"No start is marked. Add an edge such as {START_NODE} -> s0."
        raise ModelError(cause, graph.location)
    return start


def _transition(edge: DotEdge, names: dict[str, str]) -> TransitionDeclaration:
    subject, form = f"The edge {edge.source} -> {edge.target}", 'label="input/output"'
    if (label := edge.attributes.get("label")) is None:
        raise ModelError(f"{subject} needs a label, as in [{form}].", edge.location)
    if label.is_markup:
        raise ModelError(f"{subject} has an HTML label. Write it as {form}.", label.location)
    event, slash, output = (part.strip() for part in label.text.partition("/"))
    if not (event and slash):
        missing = "input before its '/'" if slash else "'/'"
        cause = f'{subject} has no {missing}. Write {form}, or label="input/" for no output.'
        raise ModelError(cause, label.location)
    if "\n" in event or "/" in output.partition("\n")[2]:
        cause = f"{subject} has a label of several lines. Give each input an edge of its own."
        raise ModelError(cause, label.location)
    return TransitionDeclaration(
        names[edge.source],
        names[edge.target],
        event,
        output=[Emit(output)] if output else [],
        location=edge.location,
    )
