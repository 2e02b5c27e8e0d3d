"""Reads SCXML, the W3C's State Chart XML, into a statechart."""

from itertools import combinations

from fewest.core.errors import ModelError, did_you_mean
from fewest.formats.diagrams.scxml_code import (
    assignment,
    check_attributes,
    condition_of,
    is_standard,
    read_code,
    unsupported,
    written_condition,
)
from fewest.formats.diagrams.xml_elements import Element, parse_xml
from fewest.machines.statecharts.chart import (
    Arrow,
    Chart,
    Semantics,
    StateKind,
    StateNode,
    fresh_name,
)
from fewest.machines.statecharts.structure import ANY_EVENT, can_be_together

_KINDS = {"state": StateKind.STATE, "parallel": StateKind.PARALLEL, "final": StateKind.FINAL}
_BEHAVIOUR = {"onentry", "onexit", "transition", "datamodel", "history"}
_CONTENT = {
    "scxml": {*_KINDS, "datamodel", "script"},
    "state": {*_KINDS, *_BEHAVIOUR, "initial"},
    "parallel": {"state", "parallel", *_BEHAVIOUR},
    "final": {"onentry", "onexit"},
    "history": {"transition"},
}
_JAVASCRIPT = ("ecmascript", "javascript", "js")
_C_LIKE = ("jexl", "groovy", "cplusplus", "null", "minimal")


def read_scxml_chart(text: str, file: str | None) -> Chart:
    document = parse_xml(text, file)
    if document.tag != "scxml":
        raise ModelError(f"This is not SCXML: its root is <{document.tag}>.", document.location)
    language = document.attributes.get("datamodel", "ecmascript").partition(":")[0].strip().lower()
    if language not in _JAVASCRIPT + _C_LIKE:
        raise ModelError(f"The datamodel '{language}' is not supported.", document.location)
    semantics = Semantics(
        whole_division=language not in (*_JAVASCRIPT, "groovy"),
        dotted_events=True,
        javascript=language in _JAVASCRIPT,
    )
    root = StateNode("", location=document.location)
    chart = Chart(document.attributes.get("name", ""), root, semantics)
    _ScxmlReader(chart, document).read()
    return chart


class _ScxmlReader:
    def __init__(self, chart: Chart, document: Element) -> None:
        self.chart = chart
        self.document = document
        self.elements = {chart.root: document}
        self.named: dict[str, StateNode] = {}

    def read(self) -> None:
        self._add_states(self.chart.root)
        if not self.chart.root.children:
            raise ModelError("The document has no states.", self.document.location)
        for state, element in self.elements.items():
            if not state.name and state.parent:
                wanted = f"{state.parent.name}.{element.tag}".lstrip(".")
                state.name, state.unnamed = fresh_name(wanted, self.named), True
                self.named[state.name] = state
        for state, element in self.elements.items():
            self._add_behaviour(state, element)
            self._add_default(state, element)
        # Data is set before the document's own script runs, wherever each is written.
        scripts = [child for child in self.document.children if child.tag == "script"]
        self.chart.setup += read_code(self.document, scripts)

    def _add_states(self, state: StateNode) -> None:
        element = self.elements[state]
        check_attributes(element)
        # Editors keep their layout in elements of their own, which the standard says to ignore.
        for child in filter(is_standard, element.children):
            if child.tag not in _CONTENT[element.tag]:
                raise unsupported(child, element)
            if child.tag in _CONTENT:
                name = child.attributes.get("id", "").strip()
                if name in self.named:
                    first = self.named[name].location.line
                    raise ModelError(f"The id '{name}' is also on line {first}.", child.location)
                is_deep = child.attributes.get("type", "").strip().lower() == "deep"
                history = StateKind.DEEP_HISTORY if is_deep else StateKind.SHALLOW_HISTORY
                inner = state.adopt(StateNode(name, _KINDS.get(child.tag, history), child.location))
                self.elements[inner] = child
                self.named |= {name: inner} if name else {}
                self._add_states(inner)

    def _add_behaviour(self, state: StateNode, element: Element) -> None:
        for child in filter(is_standard, element.children):
            match child.tag:
                case "onentry":
                    state.on_entry += read_code(child)
                case "onexit":
                    state.on_exit += read_code(child)
                case "transition" if not state.is_history:
                    state.arrows.append(self._arrow(state, child))
                case "datamodel":
                    self._add_data(child, element)

    def _add_data(self, datamodel: Element, owner: Element) -> None:
        if owner is not self.document and self.document.attributes.get("binding") == "late":
            raise ModelError("Data with late binding is not supported.", datamodel.location)
        for data in filter(is_standard, datamodel.children):
            if data.tag != "data":
                raise unsupported(data, datamodel)
            check_attributes(data)
            self.chart.setup += assignment(data, "id")

    def _arrow(self, source: StateNode, element: Element) -> Arrow:
        check_attributes(element)
        attributes = element.attributes
        events = (
            each.removesuffix(".*").rstrip(".") for each in attributes.get("event", "").split()
        )
        return Arrow(
            source,
            targets=self._targets(attributes.get("target", ""), element),
            events=tuple(event or ANY_EVENT for event in events),
            guard=condition_of(element) if attributes.get("cond", "").strip() else None,
            code=read_code(element, [c for c in element.children if c.tag != "editorinfo"]),
            rank=len(source.arrows),
            local=attributes.get("type", "").strip().lower() == "internal",
            location=element.location,
            written_guard=written_condition(element),
        )

    def _targets(self, names: str, element: Element) -> tuple[StateNode, ...]:
        for name in names.split():
            if name not in self.named:
                hint = did_you_mean(name, self.named)
                raise ModelError(f"No state has the id '{name}'.{hint}", element.location)
        targets = tuple(self.named[name] for name in dict.fromkeys(names.split()))
        for first, second in combinations(targets, 2):
            if not can_be_together(first, second):
                raise ModelError(
                    f"'{first.name}' and '{second.name}' are not in different regions of one"
                    " <parallel>, so they cannot be targets together.",
                    element.location,
                )
        return targets

    def _add_default(self, state: StateNode, element: Element) -> None:
        initial = [child for child in element.children if child.tag == "initial"]
        owner = state.parent if state.is_history and state.parent else state
        holders = [element] if state.is_history else initial
        written = [c for holder in holders for c in holder.children if c.tag == "transition"]
        if written:
            default = self._arrow(state, written[0])
        else:
            named = self._targets(element.attributes.get("initial", ""), element)
            default = Arrow(state, named, location=element.location)
        if len(written) > 1 or default.events or default.guard:
            raise ModelError(
                "Only one transition, without event or cond, fits here.", default.location
            )
        for target in default.targets:
            if not target.is_inside(owner) or (state.is_history and target.is_history):
                raise ModelError(
                    f"'{target.name}' is no state inside '{owner.name}'.", default.location
                )
        if not default.targets and state.children + holders and not owner.substates:
            raise ModelError(f"'{owner.name}' has no states inside it.", default.location)
        if not default.targets and state.is_history:
            raise ModelError("A <history> needs a <transition> to its default.", default.location)
        default.targets = default.targets or tuple(state.substates[:1])
        if default.targets and state.kind is not StateKind.PARALLEL:
            state.default = default
