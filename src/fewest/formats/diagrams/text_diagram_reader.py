"""Reads a Mermaid or PlantUML state diagram, alone in its file or among Markdown."""

from fewest.core.errors import Location, ModelError
from fewest.core.results import counted
from fewest.formats.diagrams.chart_builder import chart_from_outline
from fewest.formats.diagrams.markdown_blocks import Passage, between_uml_tags, fenced, whole
from fewest.formats.diagrams.mermaid import HEADER, body_lines, scan_mermaid
from fewest.formats.diagrams.mermaid_exact import is_exact, read_exact
from fewest.formats.diagrams.nesting import outline
from fewest.formats.diagrams.plantuml import scan_plantuml
from fewest.machines.model import Machine
from fewest.machines.statecharts.lowering import lower
from fewest.machines.statecharts.side_file import SideFile


def read_text_diagram(text: str, file: str | None, format: str, side: SideFile) -> Machine:
    format, passage = _chosen(_diagrams(whole(text, file), format), side, file)
    is_mermaid = format == "mermaid"
    if is_mermaid and is_exact(passage):
        return read_exact(passage, side)
    marks = scan_mermaid(passage) if is_mermaid else scan_plantuml(passage)
    drawn = outline(marks, passage.location, last_mention_places=is_mermaid)
    name = "" if is_mermaid else passage.tag
    return lower(chart_from_outline(name, drawn, side, statesmith=not is_mermaid), side)


def _diagrams(document: Passage, format: str) -> list[tuple[str, Passage]]:
    blocks = list(fenced(document))
    found = [("plantuml", passage) for passage in between_uml_tags(document)]
    for block in blocks:
        if block.tag in ("mermaid", "mmd", ""):
            first = next(body_lines(block), (None, ""))[1] if block.tag or _is_headed(block) else ""
            found += [("mermaid", block)] if HEADER.match(first) else []
        elif block.tag in ("plantuml", "puml") and not any(between_uml_tags(block)):
            found.append(("plantuml", Passage(block.lines, block.location)))
    if not found and not blocks:
        return [(format, document)]
    return sorted(found, key=lambda each: each[1].location.line or 0)


def _is_headed(block: Passage) -> bool:
    return any(HEADER.match(line) for line in block.lines)


def _chosen(
    diagrams: list[tuple[str, Passage]], side: SideFile, file: str | None
) -> tuple[str, Passage]:
    if not diagrams:
        raise ModelError("No code block holds a Mermaid or PlantUML state diagram.", Location(file))
    number = side.diagram or (1 if len(diagrams) == 1 else 0)
    if not 1 <= number <= len(diagrams):
        lines = ", ".join(str(passage.location.line) for _, passage in diagrams)
        raise ModelError(
            f"The file holds {counted(len(diagrams), 'diagram')} (line {lines}). Choose one in a"
            " side file, as in 'diagram: 1'.",
            Location(file),
        )
    return diagrams[number - 1]
