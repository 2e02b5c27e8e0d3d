"""The formats that models come in. A reader or writer is imported only when it is used."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from fewest.core.errors import Location, ModelError, UsageError
from fewest.formats.format_names import by_extension, by_name

if TYPE_CHECKING:
    from fewest.machines.model import Machine
    from fewest.trees.model import TreeModel

Model: TypeAlias = "TreeModel | Machine"

_SIDE_FILE = ".fewest.yaml"
_DIAGRAM_READER = "diagrams.reading:read_diagram"


class Source(NamedTuple):
    text: str
    file: str | None


@dataclass(frozen=True)
class ModelFormat:
    """`reader` and `writer` name functions in this package.

    `companion` is the extension of a file that belongs to the model if it lies beside it.
    """

    name: str
    extensions: Sequence[str]
    reader: str | None
    writer: str | None = None
    companion: str | None = None
    trees_only: bool = False

    def read(self, main: Source, companions: Sequence[Source]) -> Model:
        reader = resolve_name(f"fewest.formats.{self.reader}")
        most = len(companions) if self.reader == _DIAGRAM_READER else int(bool(self.companion))
        if len(companions) > most:
            cause = f"A model in {self.name} format takes no further file by --with."
            raise UsageError(cause, Location(companions[most].file))
        rest = (self.name, companions) if self.reader == _DIAGRAM_READER else companions
        model: Model = reader(main.text, main.file, *rest)
        return model

    def write(self, model: Model) -> str:
        text: str = resolve_name(f"fewest.formats.{self.writer}")(model)
        return text

    def companion_of(self, path: str) -> str | None:
        return self.companion and os.path.splitext(path)[0] + self.companion


MODEL_FORMATS = (
    ModelFormat("yaml", [".yaml", ".yml"], "model_yaml:read_yaml", "model_yaml:write_yaml"),
    ModelFormat("json", [".json"], "model_yaml:read_json"),
    ModelFormat(
        "pict", [".pict"], "flat.pict:read_pict", "flat.pict_writer:write_pict", trees_only=True
    ),
    ModelFormat(
        "acts", [".acts"], "flat.acts:read_acts", "flat.acts_writer:write_acts", trees_only=True
    ),
    ModelFormat("casa", [".citmodel"], "flat.casa:read_casa", companion=".constraints"),
    ModelFormat("uvl", [".uvl"], "features.uvl:read_uvl"),
    ModelFormat("dimacs", [".cnf", ".dimacs"], "features.dimacs:read_dimacs"),
    ModelFormat(
        "mermaid",
        [".mmd", ".mermaid", ".md", ".markdown"],
        _DIAGRAM_READER,
        "diagrams.mermaid_writer:write_mermaid",
        _SIDE_FILE,
    ),
    ModelFormat(
        "plantuml",
        [".puml", ".plantuml", ".pu", ".iuml", ".wsd"],
        _DIAGRAM_READER,
        None,
        _SIDE_FILE,
    ),
    ModelFormat("scxml", [".scxml"], _DIAGRAM_READER, None, _SIDE_FILE),
    ModelFormat("graphwalker", [], _DIAGRAM_READER, None, _SIDE_FILE),
    ModelFormat("dot", [".dot", ".gv"], None, "diagrams.dot:write_dot"),
    ModelFormat("pytest", [".py"], None, "exports.pytest_skeleton:write_skeleton"),
)
READABLE = tuple(each for each in MODEL_FORMATS if each.reader)
WRITABLE = tuple(each for each in MODEL_FORMATS if each.writer)

# What only a file of each format has on a line of its own. PICT has nothing of the kind.
_TELLING_LINES = {
    "acts": r"\[(system|parameter)\][ \t]*(--.*)?",
    "dimacs": r"p +cnf +\d+ +\d+",
    "uvl": r"features[ \t]*(//.*)?",
    "yaml": r"(tree|transitions):[ \t]*([#{\[].*)?",
}
_NOT_MODELS = (".csv", ".tsv", ".xlsx", ".xls", ".html", ".dot", ".gv", ".constraints", ".py")


def format_named(name: str) -> ModelFormat:
    return by_name(READABLE, name, "Fewest reads models from")


def require_model_extension(file: str) -> None:
    """Catch a suite or a report in the model's place, as when two arguments are swapped."""
    extension = os.path.splitext(file)[1].lower()
    if extension in _NOT_MODELS:
        cause = f"Expected a model here, not a {extension} file. If it is one, use --from FORMAT."
        raise ModelError(cause, Location(file))


def format_of(source: Source) -> ModelFormat:
    """By extension, and by content where formats share the extension or it is unknown."""
    usual = by_extension(READABLE, source.file or "")
    if usual and usual.name != "json":
        return usual
    from fewest.formats.diagrams.reading import sniff_diagram

    if diagram := sniff_diagram(source.text, source.file):
        return format_named(diagram)
    if usual or re.match(r'\s*\{\s*"', source.text):
        return format_named("json")
    for name, line in _TELLING_LINES.items():
        if re.search(rf"^[ \t]*{line}[ \t]*$", source.text, re.IGNORECASE | re.MULTILINE):
            return format_named(name)
    return format_named("casa" if re.fullmatch(r"\s*\d[\d\s]*", source.text) else "pict")
