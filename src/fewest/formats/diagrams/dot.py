"""Writes a machine or a tree in Graphviz's DOT language."""

import re
from collections.abc import Callable, Mapping

from fewest.formats.diagrams.graph_model import GraphModel, Shape, draw
from fewest.machines.model import Machine
from fewest.trees.model import TreeModel

# Further Graphviz attributes for the node or edge with a given key.
Attributes = Callable[[str], Mapping[str, str]]

_SHAPES: dict[Shape, dict[str, str]] = {
    "start": {"shape": "point", "width": "0.15"},
    "state": {"shape": "box", "style": "rounded"},
    "exit": {"shape": "box", "style": "rounded", "peripheries": "2"},
    "and": {"shape": "box"},
    "xor": {"shape": "box", "style": "rounded"},
    "leaf": {"shape": "plaintext"},
    "note": {"shape": "note"},
}
# Graphviz cannot scan a quoted string of more than 16,384 bytes, but joins shorter ones.
_LONGEST_PIECE = 2_000


def write_dot(
    model: Machine | TreeModel | GraphModel,
    *,
    node_attributes: Attributes | None = None,
    edge_attributes: Attributes | None = None,
) -> str:
    drawing = model if isinstance(model, GraphModel) else draw(model)
    lines = [
        f"rankdir={'LR' if isinstance(model, TreeModel) else 'TB'}",
        'node [fontname="Helvetica", fontsize=12]',
        'edge [fontname="Helvetica", fontsize=10]',
    ]
    for number, node in enumerate(drawing.nodes):
        extra = node_attributes(node.key) if node_attributes and node.key else {}
        lines.append(f"n{number} {_listed({'label': node.label, **_SHAPES[node.shape], **extra})}")
    for edge in drawing.edges:
        own = {"label": edge.label, "style": "dashed" if edge.dashed else ""}
        extra = edge_attributes(edge.key) if edge_attributes and edge.key else {}
        attributes = {name: value for name, value in own.items() if value} | dict(extra)
        lines.append(f"n{edge.source} -> n{edge.target} {_listed(attributes)}".rstrip())
    body = "".join(f"    {line}\n" for line in lines)
    return f"digraph {_quoted(drawing.title or 'model')} {{\n{body}}}\n"


def _listed(attributes: Mapping[str, str]) -> str:
    pairs = ", ".join(f"{name}={_quoted(value)}" for name, value in attributes.items())
    return f"[{pairs}]" if pairs else ""


def _quoted(text: str) -> str:
    """Graphviz gives a meaning to backslashes and to HTML entities, even inside quotes."""
    text = re.sub(r"[\x00-\x09\x0b-\x1f]", " ", text)
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"})
    pieces = [text[at : at + _LONGEST_PIECE] for at in range(0, len(text) or 1, _LONGEST_PIECE)]
    return " + ".join(f'"{piece.translate(escapes)}"' for piece in pieces)
