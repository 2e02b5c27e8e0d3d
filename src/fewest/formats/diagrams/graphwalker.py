"""Reads GraphWalker's JSON models, from one file or several, into one statechart."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fewest.core.errors import Location, ModelError, did_you_mean
from fewest.core.option_names import option
from fewest.core.source_text import SourceText, warning_at
from fewest.formats.diagrams.script import parse_code, parse_expression
from fewest.formats.json_data import parse_json
from fewest.machines.language.expressions import (
    Assign,
    Block,
    Expression,
    Statement,
    Variable,
    map_expressions,
    rewrite_block,
    substitute,
    variables_in,
)
from fewest.machines.statecharts.chart import Arrow, Chart, Semantics, StateNode, fresh_name
from fewest.machines.statecharts.chart_code import NULL, UNDEFINED

_GLOBAL = "global."
_ELEMENT_KEYS = ("id", "name", "actions", "requirements", "properties", "description")
_KEYS = {
    "vertices": (*_ELEMENT_KEYS, "sharedState"),
    "edges": (*_ELEMENT_KEYS, "sourceVertexId", "targetVertexId", "guard", "weight", "dependency"),
}


@dataclass(eq=False)
class _Item:
    """A model, a vertex or an edge."""

    data: dict[str, Any]
    location: Location
    model: "_Item | None" = None

    @property
    def is_blocked(self) -> bool:
        properties = self.data.get("properties")
        return isinstance(properties, dict) and properties.get("blocked") is True

    def text(self, key: str) -> str:
        value = self.data.get(key)
        if isinstance(value, list | dict):
            raise ModelError(f"'{key}' must be text.", self.location)
        return (
            "" if value is None else value.strip() if isinstance(value, str) else json.dumps(value)
        )

    def texts(self, key: str) -> list[str]:
        value = self.data.get(key) or []
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(each, str) for each in values):
            raise ModelError(f"'{key}' must be a list of text.", self.location)
        return [each.strip() for each in values if each.strip()]


def read_graphwalker_chart(files: Sequence[tuple[str, str | None]]) -> Chart:
    """`files` are the text and name of each file, which meet in their shared states."""
    models: dict[_Item, dict[str, list[_Item]]] = {}
    for text, file in files:
        models |= _read_models(text, file)
    return _GraphWalkerReader(models).chart()


def _read_models(text: str, file: str | None) -> dict[_Item, dict[str, list[_Item]]]:
    text = _without_comments(text)
    document = parse_json(text, file)
    lines = _object_lines(text)
    line_of = {id(each): next(lines) for each in _objects(document)}

    def items(holder: Any, key: str, model: _Item | None) -> list[_Item]:
        listed = holder.get(key) or [] if isinstance(holder, dict) else None
        if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
            place = model.location if model else Location(file)
            raise ModelError(f"'{key}' must be a list of objects.", place)
        found = [_Item(each, Location(file, line_of[id(each)]), model) for each in listed]
        for item in found if model else ():
            _check_keys(item, _KEYS[key])
        return found

    models = items(document, "models", None)
    if not models:
        raise ModelError("This is not a GraphWalker file: it has no 'models'.", Location(file))
    return {
        model: _unblocked(model, *(items(model.data, key, model) for key in _KEYS))
        for model in models
    }


def _without_comments(text: str) -> str:
    """GraphWalker's JSON parser allows them. Everything else keeps its line and column."""
    return re.sub(
        r'("(?:[^"\\]|\\.)*+"?)|/\*(?s:.*?)(?:\*/|\Z)|(?://|#).*',
        lambda found: found[1] or re.sub(r".", " ", found[0]),
        text,
    )


def _unblocked(model: _Item, vertices: list[_Item], edges: list[_Item]) -> dict[str, list[_Item]]:
    """GraphWalker leaves out what is blocked, and the edges at a blocked vertex."""
    gone = {vertex.text("id") for vertex in vertices if vertex.is_blocked} - {""}
    ends = ("sourceVertexId", "targetVertexId")
    kept = {
        "vertices": [vertex for vertex in vertices if not vertex.is_blocked],
        "edges": [e for e in edges if not e.is_blocked and gone.isdisjoint(map(e.text, ends))],
    }
    start = model.text("startElementId")
    for item in {*vertices, *edges}.difference(*kept.values()):
        if start and item.text("id") == start:
            raise ModelError(f"The start element '{start}' is blocked.", model.location)
    return kept


def _check_keys(item: _Item, known: Sequence[str]) -> None:
    """GraphWalker ignores other keys, so only what looks like a slip is refused."""
    for key in item.data:
        if key not in known and (hint := did_you_mean(key, known)):
            raise ModelError(f"Unknown key '{key}'.{hint}", item.location)


def _objects(document: Any) -> Iterator[dict[str, Any]]:
    """Every object, in the order of its opening brace."""
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            yield value
            pending += reversed(value.values())
        elif isinstance(value, list):
            pending += reversed(value)


def _object_lines(text: str) -> Iterator[int]:
    line = 1
    for token in re.finditer(r'"(?:[^"\\]|\\.)*+"|[{\n]', text):
        if token[0] == "{":
            yield line
        elif token[0] == "\n":
            line += 1


class _GraphWalkerReader:
    def __init__(self, models: dict[_Item, dict[str, list[_Item]]]) -> None:
        self.models = models
        self.root = StateNode("", location=next(iter(models)).location)
        self.states: dict[_Item, StateNode] = {}
        self.vertices = [vertex for parts in models.values() for vertex in parts["vertices"]]
        self.idle_events: list[str] = []
        self.model_names: dict[_Item, str] = {}
        self.scopes: defaultdict[str, set[str]] = defaultdict(set)
        for model, parts in models.items():
            taken = ["global", *self.model_names.values()]
            self.model_names[model] = fresh_name(model.text("name") or "model", taken)
            for item in (model, *parts["vertices"], *parts["edges"]):
                for script in (*item.texts("actions"), item.text("guard")):
                    for word in re.findall(r"[\w$.]+", script.replace(_GLOBAL, "")):
                        self.scopes[word].add(self._scope_name(item, script))
        self.by_id: dict[tuple[_Item | None, str], _Item] = {}
        for vertex in self.vertices:
            if self.by_id.setdefault((vertex.model, vertex.text("id")), vertex) is not vertex:
                raise ModelError(
                    f"Two vertices have the id '{vertex.text('id')}'.", vertex.location
                )

    def chart(self) -> Chart:
        self._add_states()
        edges = [edge for parts in self.models.values() for edge in parts["edges"]]
        start = self._start_element(edges)
        arrows = {edge: self._arrow(edge, is_start=edge is start) for edge in edges}
        for arrow in arrows.values():
            arrow.source.arrows.append(arrow)
        first = self.states.get(start) or self._before(arrows[start])
        self.root.default = Arrow(self.root, (first,))
        setup = tuple(each for model in self.models for each in self._code(model))
        name = " + ".join(filter(None, (model.text("name") for model in self.models)))
        chart = Chart(name, self.root, Semantics(whole_division=False, javascript=True), setup)
        chart.idle_events = self.idle_events
        for model in self.models:
            if not (path := self._predefined_path(model, arrows)):
                continue
            if model is not start.model:
                cause = "This predefined path is no test, since the run starts in another model."
                chart.warnings.append(warning_at(model.location, cause))
            elif start in arrows:
                # The path starts after the start edge.
                chart.predefined_paths.append([*first.arrows, *path[path[0] is arrows[start] :]])
            else:
                chart.predefined_paths.append(path)
        return chart

    def _predefined_path(self, model: _Item, arrows: dict[_Item, Arrow]) -> list[Arrow]:
        named = {edge.text("id"): arrows[edge] for edge in self.models[model]["edges"]}
        ids = model.texts("predefinedPathEdgeIds")
        for name in ids:
            if name not in named:
                cause = f"The predefined path has '{name}', which is no edge or is blocked."
                raise ModelError(cause + did_you_mean(name, named), model.location)
        return [named[name] for name in ids]

    def _add_states(self) -> None:
        """Vertices that share a state become one, unless passing between them runs actions."""
        sharing: defaultdict[str, list[_Item]] = defaultdict(list)
        for vertex in self.vertices:
            sharing[vertex.text("sharedState")].append(vertex)
        linked = [g for name, g in sharing.items() if name and len({v.model for v in g}) > 1]
        merged = {
            v: group
            for group in linked
            for v in group
            if not any(w.texts("actions") for w in group)
        }
        groups = [merged.get(v, [v]) for v in self.vertices if merged.get(v, [v])[0] is v]
        wanted = [_name_of(group) for group in groups]
        uses = Counter(wanted)
        taken: set[str] = set()
        for group, name in zip(groups, wanted, strict=True):
            model = group[0].model
            if uses[name] > 1 and len(self.models) > 1 and len(group) == 1 and model:
                name = f"{model.text('name')}.{name}"
            state = self.root.adopt(StateNode(fresh_name(name, taken), location=group[0].location))
            state.unnamed = not any(v.text("name") or v.text("sharedState") for v in group)
            state.on_entry = self._code(group[0])
            state.requirements = tuple(
                tag for vertex in group for tag in vertex.texts("requirements")
            )
            taken.add(state.name)
            self.states |= dict.fromkeys(group, state)
        for group in (group for group in linked if group[0] not in merged):
            for here, there in ((a, b) for a in group for b in group if a.model is not b.model):
                source, target = self.states[here], self.states[there]
                jump = Arrow(source, (target,), (self._idle(target),), location=here.location)
                source.arrows.append(jump)

    def _start_element(self, edges: list[_Item]) -> _Item:
        elements = self.vertices + edges
        for own_only in (True, False):
            for model in self.models:
                if wanted := model.text("startElementId"):
                    for each in elements:
                        if each.text("id") == wanted and (each.model is model or not own_only):
                            return each
        for model in self.models:
            if wanted := model.text("startElementId"):
                raise ModelError(
                    f"The start element '{wanted}' is not in the model.", model.location
                )
        for edge in edges:
            if not edge.text("sourceVertexId"):
                return edge
        raise ModelError(
            "No model has a 'startElementId'. If another file has it, add that with"
            f" {option('with_files')}.",
            self.root.location,
        )

    def _vertex(self, edge: _Item, key: str) -> StateNode:
        vertex = self.by_id.get((edge.model, edge.text(key)))
        if vertex is None:
            raise ModelError(f"'{key}' names no vertex: '{edge.text(key)}'.", edge.location)
        return self.states[vertex]

    def _arrow(self, edge: _Item, *, is_start: bool) -> Arrow:
        target = self._vertex(edge, "targetVertexId")
        source = edge.text("sourceVertexId")
        has_source = (edge.model, source) in self.by_id if is_start and source else bool(source)
        return Arrow(
            self._vertex(edge, "sourceVertexId") if has_source else self._new_start(edge.location),
            (target,),
            (edge.text("name") or self._idle(target),),
            guard=self._guard(edge),
            code=self._code(edge),
            requirements=tuple(edge.texts("requirements")),
            location=edge.location,
            written_guard=edge.text("guard"),
        )

    def _idle(self, target: StateNode) -> str:
        """The event of a move for which GraphWalker runs nothing."""
        self.idle_events.append(f"to_{target.name}")
        return self.idle_events[-1]

    def _new_start(self, location: Location) -> StateNode:
        name = fresh_name("Start", {state.name for state in self.root.children})
        return self.root.adopt(StateNode(name, location=location, unnamed=True))

    def _before(self, first: Arrow) -> StateNode:
        """A state whose only way out is the start edge."""
        source = first.source
        if source.arrows == [first] and not source.on_entry:
            return source
        start = self._new_start(first.location)
        start.arrows.append(replace(first, source=start))
        return start

    def _code(self, item: _Item) -> Block:
        code: Block = ()
        for script in item.texts("actions"):
            code += _renamed_block(
                parse_code(SourceText(script, item.location)), self._scope(item, script)
            )
        return code

    def _guard(self, edge: _Item) -> Expression | None:
        if not (script := edge.text("guard")):
            return None
        return _renamed(
            parse_expression(SourceText(script, edge.location)), self._scope(edge, script)
        )

    def _scope(self, item: _Item, script: str) -> Callable[[str], str]:
        """A variable is named after its model only where another scope has one of that name."""

        def rename(written: str) -> str:
            name = written.removeprefix(_GLOBAL)
            if len(self.scopes[name]) < 2 or written in (NULL.name, UNDEFINED.name):
                return name
            return f"{self._scope_name(item, script)}.{name}"

        return rename

    def _scope_name(self, item: _Item, script: str) -> str:
        """A script that mentions `global.` anywhere runs wholly in the global scope."""
        return "global" if _GLOBAL in script else self.model_names[item.model or item]


def _renamed(term: Expression, rename: Callable[[str], str]) -> Expression:
    return substitute(term, {name: Variable(rename(name)) for name in variables_in(term)})


def _renamed_block(code: Block, rename: Callable[[str], str]) -> Block:
    def renamed(statement: Statement) -> Block:
        if isinstance(statement, Assign):
            statement = replace(statement, variable=rename(statement.variable))
        return (map_expressions(statement, lambda term: _renamed(term, rename)),)

    return rewrite_block(code, renamed)


def _name_of(group: list[_Item]) -> str:
    names = {vertex.text("name") for vertex in group} - {""}
    return names.pop() if len(names) == 1 else group[0].text("sharedState") or group[0].text("id")
