"""The one way in for state diagrams: tells the formats apart, and lowers each to a machine."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fewest.errors import Location, ModelError, UsageError

if TYPE_CHECKING:
    from fewest.machines.model import Machine

# The text and name of a side file, or of a further GraphWalker file.
Companion = tuple[str, str | None]

_SIGNS = {
    "scxml": r"<(\w+:)?scxml[\s>]",
    "plantuml": r"(?im)^[ \t]*(@startuml\b|(`{3,}|~{3,})[ \t]*(plantuml|puml)\b)",
    "mermaid": r"(?im)^[ \t>]*stateDiagram(-v2)?[ \t;]*\r?$",
    "graphwalker": r'\A\s*\{(?=(?s:.*)"(?:vertices|edges)"\s*:)(?s:.*)"models"\s*:',
}
_UNREAD = {
    r"<graphml[\s>]": "yEd GraphML, which Fewest does not read. GraphWalker's 'convert' command"
    " can save it as JSON",
    r'\A\s*\{(?!(?s:.*)"(?:tree|start)"\s*:\s*[{"](?s:.*)"(?:transitions|constraints)")'
    r'(?=(?s:.*)"states"\s*:\s*\{)(?s:.*)"initial"\s*:\s*"': "an XState machine, which Fewest"
    " does not read. Export it as SCXML or Mermaid",
    r"(?m)^statechart[ \t]*:(?s:.*)^\s+root state[ \t]*:": "a Sismic statechart, which Fewest"
    " does not read. Sismic can export it as PlantUML",
}


def sniff_diagram(text: str, file: str | None) -> str | None:
    """The diagram format that `text` is in, if any. A format that is not read is refused."""
    for sign, what in _UNREAD.items():
        if re.search(sign, text):
            raise ModelError(f"This is {what}.", Location(file))
    return next((name for name, sign in _SIGNS.items() if re.search(sign, text)), None)


def read_diagram(
    text: str, file: str | None, format: str, companions: Sequence[Companion] = ()
) -> "Machine":
    from fewest.formats.statecharts.lowering import lower
    from fewest.formats.statecharts.side_file import SideFile
    from fewest.formats.yaml_nodes import parse_yaml

    if not text.strip():
        raise ModelError("The file is empty.", Location(file))
    side = SideFile()
    models: list[Companion] = [(text, file)]
    for other, name in companions:
        if sniff_diagram(other, name) is None:
            side.add(parse_yaml(other, name))
        elif format == "graphwalker":
            models.append((other, name))
        else:
            raise UsageError("Only GraphWalker models can span several files.", Location(name))

    sniff_diagram(text, file)
    if format == "graphwalker":
        from fewest.formats.graphwalker import read_graphwalker_chart

        return lower(read_graphwalker_chart(models), side)
    if format == "scxml":
        from fewest.formats.scxml import read_scxml_chart

        return lower(read_scxml_chart(text, file), side)
    from fewest.formats.drawn import read_drawn

    return read_drawn(text, file, format, side)
