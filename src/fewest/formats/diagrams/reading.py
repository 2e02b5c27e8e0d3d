"""The one way in for state diagrams: tells the formats apart, and lowers each to a machine."""

import re
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fewest.core.errors import Location, ModelError, UsageError

if TYPE_CHECKING:
    from fewest.machines.model import Machine

# The text and name of a side file, or of a further GraphWalker file.
Companion = tuple[str, str | None]

_XML = r"\A\s*<"
_JSON = r"\A\s*\{"
# A format's text matches each of its patterns.
_SIGNS = {
    "scxml": [_XML, r"<(\w+:)?scxml[\s>]"],
    "graphwalker": [_JSON, r'"models"\s*:\s*\[', r'"(vertices|edges)"\s*:'],
    "plantuml": [r"(?im)^[ \t]*(@startuml\b|(```|~~~)[`~ \t]*(plantuml|puml)\b)"],
    "mermaid": [r"(?im)^[ \t>]*stateDiagram(-v2)?[ \t;]*\r?$"],
}
_NOT_READ = [
    (
        "yEd GraphML",
        "GraphWalker's 'convert' command can save it as JSON",
        [_XML, r"<graphml[\s>]"],
    ),
    (
        "an XState machine",
        "Draw it in Mermaid, PlantUML or SCXML",
        [_JSON, r'"states"\s*:\s*\{', r'"(initial|type)"\s*:\s*"', r'\A(?!(?s:.*)"tree"\s*:)'],
    ),
    (
        "a Sismic statechart",
        "Draw it in Mermaid, PlantUML or SCXML",
        [r"(?m)^statechart[ \t]*:", r"(?m)^[ \t]+root state[ \t]*:", r"\A(?!(?s:.*)```)"],
    ),
]


def sniff_diagram(text: str, file: str | None) -> str | None:
    """The diagram format that `text` is in, if any. A format that is not read is refused."""

    def shows(signs: list[str]) -> bool:
        return all(re.search(sign, text) for sign in signs)

    for name, advice, signs in _NOT_READ:
        if shows(signs):
            raise ModelError(
                f"This is {name}, which Fewest does not read. {advice}.", Location(file)
            )
    return next((name for name, signs in _SIGNS.items() if shows(signs)), None)


def read_diagram(
    text: str, file: str | None, format: str, companions: Sequence[Companion] = ()
) -> "Machine":
    from fewest.formats.diagrams.side_file_reader import read_side_file
    from fewest.formats.yaml_nodes import parse_yaml
    from fewest.machines.statecharts.lowering import lower
    from fewest.machines.statecharts.side_file import SideFile

    if not text.strip():
        raise ModelError("The file is empty.", Location(file))
    text = _composed(text)
    side = SideFile()
    models: list[Companion] = [(text, file)]
    for other, name in companions:
        if sniff_diagram(other, name) is None:
            read_side_file(parse_yaml(_composed(other), name), side)
        elif format == "graphwalker":
            models.append((_composed(other), name))
        else:
            raise UsageError("Only GraphWalker models can span several files.", Location(name))

    sniff_diagram(text, file)
    if format == "graphwalker":
        from fewest.formats.diagrams.graphwalker import read_graphwalker_chart

        return lower(read_graphwalker_chart(models), side)
    if format == "scxml":
        from fewest.formats.diagrams.scxml import read_scxml_chart

        return lower(read_scxml_chart(text, file), side)
    from fewest.formats.diagrams.text_diagram_reader import read_text_diagram

    return read_text_diagram(text, file, format, side)


def _composed(text: str) -> str:
    """An accented name is the same name however the editor spelt its accent."""
    return unicodedata.normalize("NFC", text)
