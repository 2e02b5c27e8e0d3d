"""Reads a Mermaid or PlantUML state diagram, alone in its file or among Markdown."""

from fewest.core.errors import Location, ModelError
from fewest.core.wording import counted
from fewest.formats.diagrams.chart_builder import build_chart
from fewest.formats.diagrams.markdown_blocks import TextBlock, between_uml_tags, fenced, whole
from fewest.formats.diagrams.mermaid import HEADER, body_lines, scan_mermaid
from fewest.formats.diagrams.mermaid_exact import is_exact, read_exact
from fewest.formats.diagrams.nesting import build_hierarchy
from fewest.formats.diagrams.plantuml import scan_plantuml
from fewest.machines.model import Machine
from fewest.machines.statecharts.lowering import lower
from fewest.machines.statecharts.side_file import SideFile


def read_text_diagram(text: str, file: str | None, format: str, side: SideFile) -> Machine:
    format, block = _chosen(_diagrams(whole(text, file), format), side, file)
    is_mermaid = format == "mermaid"
    if is_mermaid and is_exact(block):
        return read_exact(block, side)
    statements = scan_mermaid(block) if is_mermaid else scan_plantuml(block)
    drawn = build_hierarchy(statements, block.location, last_mention_places=is_mermaid)
    name = "" if is_mermaid else block.tag
    return lower(build_chart(name, drawn, side, statesmith=not is_mermaid), side)


def _diagrams(document: TextBlock, format: str) -> list[tuple[str, TextBlock]]:
    blocks = list(fenced(document))
    found = [("plantuml", block) for block in between_uml_tags(document)]
    for block in blocks:
        if block.tag in ("mermaid", "mmd", ""):
            first = next(body_lines(block), (None, ""))[1] if block.tag or _is_headed(block) else ""
            found += [("mermaid", block)] if HEADER.match(first) else []
        elif block.tag in ("plantuml", "puml") and not any(between_uml_tags(block)):
            found.append(("plantuml", TextBlock(block.lines, block.location)))
    if not found and not blocks:
        return [(format, document)]
    return sorted(found, key=lambda each: each[1].location.line or 0)


def _is_headed(block: TextBlock) -> bool:
    return any(HEADER.match(line) for _, line in block.numbered())


def _chosen(
    diagrams: list[tuple[str, TextBlock]], side: SideFile, file: str | None
) -> tuple[str, TextBlock]:
    if not diagrams:
        raise ModelError("No code block holds a Mermaid or PlantUML state diagram.", Location(file))
    number = side.diagram or (1 if len(diagrams) == 1 else 0)
    if not 1 <= number <= len(diagrams):
        lines = ", ".join(str(block.location.line) for _, block in diagrams)
        raise ModelError(
            f"The file holds {counted(len(diagrams), 'diagram')} (line {lines}). Choose one in a"
            " side file, as in 'diagram: 1'.",
            Location(file),
        )
    return diagrams[number - 1]
