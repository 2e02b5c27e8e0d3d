"""Reads the `functions` and `requirements` sections of a machine."""

from collections.abc import Collection

from fewest.core.errors import ModelError, did_you_mean
from fewest.formats.yaml_nodes import (
    MapNode,
    Scalar,
    YamlNode,
    as_entries,
    as_fields,
    as_list,
    as_text,
)
from fewest.machines.model import Requirements


def read_requirements(
    functions: YamlNode | None, requirements: YamlNode | None, transitions: Collection[str]
) -> Requirements:
    """An entry is a list of its parts, or a mapping that may also have `text` and `fixed`."""
    notes: dict[str, dict[str, str]] = {"text": {}, "fixed": {}}

    def section(
        node: YamlNode | None, kind: str, keys: tuple[str, ...], known: Collection[str]
    ) -> dict[str, tuple[str, ...]]:
        links = {}
        for key, entry in as_entries(node, f"'{kind}s'"):
            name = key.text.strip()
            what = f"{kind.capitalize()} {name}"
            if name in known:
                raise ModelError(f"{what} has the name of a transition or function.", key.location)
            fields = {keys[0]: entry}
            if isinstance(entry, MapNode):
                fields = as_fields(entry, what, (*keys, *notes))
            for field in notes.keys() & fields.keys():
                notes[field][name] = as_text(fields[field], f"'{field}' of {kind} {name}").strip()
            parts = [part for field in keys for part in as_list(fields.get(field))]
            links[name] = _parts(key, parts, what, " or ".join(k[:-1] for k in keys), known)
        return links

    of_functions = section(functions, "function", ("transitions",), transitions)
    of_requirements = section(
        requirements, "requirement", ("functions", "transitions"), {*transitions, *of_functions}
    )
    return Requirements(of_requirements, of_functions, notes["fixed"], notes["text"])


def _parts(
    key: Scalar, nodes: list[YamlNode], what: str, wanted: str, known: Collection[str]
) -> tuple[str, ...]:
    if not nodes:
        raise ModelError(f"{what} needs at least one {wanted}.", key.location)
    names = tuple(as_text(node, f"A part of {what}").strip() for node in nodes)
    for name, node in zip(names, nodes, strict=True):
        if name not in known:
            cause = f"{what} lists '{name}', which is no {wanted}." + did_you_mean(name, known)
            raise ModelError(cause, node.location)
    return names
