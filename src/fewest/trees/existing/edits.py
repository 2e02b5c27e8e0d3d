"""What was edited between two versions of a tree."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from fewest.trees.existing.correspondence import Correspondence
from fewest.trees.expected import Column, columns_of
from fewest.trees.model import TreeModel
from fewest.trees.nodes import NodeKind
from fewest.trees.parameters import Parameter


class ModelEdit(NamedTuple):
    change: Literal["added", "removed", "changed"]
    kind: str
    name: str
    detail: str = ""

    def __str__(self) -> str:
        return ": ".join(filter(None, (f"{self.change} {self.kind} {self.name}", self.detail)))


def model_edits(old: TreeModel, new: TreeModel) -> Iterator[ModelEdit]:
    matched = Correspondence(old, new)
    before_of = {after: before for before, after in matched.parameters.items()}
    for parameter in old.parameters:
        if parameter not in matched.parameters:
            yield ModelEdit("removed", "parameter", parameter.column, ", ".join(parameter.labels))
    for parameter in new.parameters:
        if parameter in before_of:
            yield from _parameter_edits(matched, before_of[parameter], parameter)
        else:
            yield ModelEdit("added", "parameter", parameter.column, ", ".join(parameter.labels))
    was, now = _statements(old), _statements(new)
    yield from (ModelEdit("removed", *each) for each in was if each not in now)
    yield from (ModelEdit("added", *each) for each in now if each not in was)
    if old.strength != new.strength:
        yield ModelEdit("changed", "setting", "strength", f"from {old.strength} to {new.strength}")
    outcomes = {each.name: _outline(each) for each in columns_of(old) if not each.result}
    for each in columns_of(new):
        if not each.result and outcomes.get(each.name, _outline(each)) != _outline(each):
            yield ModelEdit("changed", "expected result", each.name)


def _parameter_edits(
    matched: Correspondence, before: Parameter, after: Parameter
) -> Iterator[ModelEdit]:
    if before.node.path.casefold() != after.node.path.casefold():
        moved = f"moved from {before.node.path} to {after.node.path}"
        yield ModelEdit("changed", "parameter", after.column, moved)
    if before.node.strength != after.node.strength:
        was, now = (p.node.strength or "the suite's" for p in (before, after))
        yield ModelEdit("changed", "parameter", after.column, f"strength from {was} to {now}")
    staying = set()
    for index, label in enumerate(before.labels):
        name = f"{after.column} = {label}"
        if (before.index, index) not in matched.values:
            yield ModelEdit("removed", "value", name)
            continue
        _, value = matched.values[before.index, index]
        staying.add(value)
        traits = zip(_traits(before, index), _traits(after, value), strict=True)
        if changed := [f"{now}, was {was}" for was, now in traits if was != now]:
            yield ModelEdit("changed", "value", name, "; ".join(changed))
    for index, label in enumerate(after.labels):
        if index not in staying:
            yield ModelEdit("added", "value", f"{after.column} = {label}")


def _traits(parameter: Parameter, value: int) -> list[str]:
    aliases = ", ".join(parameter.values[value].aliases)
    return [
        "invalid" if parameter.is_invalid(value) else "valid",
        f"weight {parameter.weight(value):g}",
        f"also called {aliases}" if aliases else "without aliases",
    ]


def _statements(model: TreeModel) -> dict[tuple[str, str], None]:
    """The parts of a model that are known only by what they say, each with its kind."""
    found = [("rule", " ".join(rule.text.split())) for rule in model.rules]
    found += [
        ("leaf", node.path)
        for node in model.nodes
        if node.kind is NodeKind.LEAF and node.parent and node.parent.kind is NodeKind.AND
    ]
    for focus in model.focuses:
        columns = sorted(model.parameter_of[node].column for node in focus.parameters)
        found.append(("focus", f"strength {focus.strength} on {', '.join(columns)}"))
    for test in model.included:
        found.append(("included test", ", ".join(sorted(node.path for node in test.values))))
    found += [("expected result", each.column) for each in model.expectations]
    return dict.fromkeys(found)


def _outline(column: Column) -> str:
    """Nodes are equal only to themselves, but they print as their paths."""
    return repr((column.cases, column.term))
