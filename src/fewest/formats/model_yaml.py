"""Fewest's own format, in which the top-level keys tell a tree from a machine."""

import re
from difflib import get_close_matches

from fewest.core.errors import Location, ModelError, did_you_mean
from fewest.formats.json_data import parse_json
from fewest.formats.registry import Model
from fewest.formats.yaml_nodes import MapNode, YamlNode, as_list, from_python, parse_yaml
from fewest.trees.model import TreeModel


def read_yaml(text: str, file: str | None) -> Model:
    root = parse_yaml(text, file)
    keys = _top_level(root)
    if "tree" in keys:
        return _tree(root)
    if "transitions" in keys:
        return _machine(root)
    from fewest.formats.diagrams.reading import sniff_diagram

    # This raises if the file is in the YAML of another tool.
    sniff_diagram(text, file)
    raise _neither(root)


def read_json(text: str, file: str | None) -> Model:
    """JSON is read as YAML, which knows line numbers, once it is known to be sound."""
    data = parse_json(text, file)
    if isinstance(data, dict) and "tests" in data:
        raise ModelError("Expected a model here, but this is a suite.", Location(file))
    return read_yaml(_ESCAPE.sub(_joined_surrogates, text), file)


def read_data(data: object) -> Model:
    """Python data may leave out `tree`, and so may have a parameter called "transitions"."""
    root = from_python(data)
    transitions = _top_level(root).get("transitions")
    return _machine(root) if transitions and _has_edges(transitions) else _tree(root)


def write_yaml(model: Model) -> str:
    if isinstance(model, TreeModel):
        from fewest.formats.trees.yaml_writer import write_tree_yaml

        return write_tree_yaml(model)
    from fewest.formats.machines.yaml_writer import write_machine

    return write_machine(model)


# JSON spells a character beyond U+FFFF as two escapes, which YAML does not accept.
_ESCAPE = re.compile(r"\\\\|(\\ud[89ab]\w\w\\ud[c-f]\w\w)", re.IGNORECASE)


def _joined_surrogates(found: re.Match[str]) -> str:
    return str(parse_json(f'"{found[1]}"', None)) if found[1] else found[0]


def _top_level(node: YamlNode) -> dict[str, YamlNode]:
    entries = node.entries if isinstance(node, MapNode) else []
    return {key.text.strip().casefold(): value for key, value in entries}


def _has_edges(transitions: YamlNode) -> bool:
    items = [*_top_level(transitions).values(), *as_list(transitions)]
    return any({"from", "to"} & _top_level(item).keys() for item in items)


def _tree(root: YamlNode) -> Model:
    from fewest.formats.trees.yaml_reader import tree_from_nodes

    return tree_from_nodes(root)


def _machine(root: YamlNode) -> Model:
    from fewest.formats.machines.yaml_reader import machine_from_nodes

    return machine_from_nodes(root)


def _neither(root: YamlNode) -> ModelError:
    cause = "A model needs the key 'tree', above its parameters, or 'transitions' if a machine."
    for key, _ in root.entries if isinstance(root, MapNode) else []:
        if get_close_matches(key.text.casefold(), ["tree", "transitions"], cutoff=0.75):
            hint = did_you_mean(key.text, ["tree", "transitions"])
            return ModelError(f"A model has an unknown key '{key.text}'.{hint}", key.location)
    return ModelError(cause, root.location)
