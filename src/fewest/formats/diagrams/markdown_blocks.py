"""Finds the diagrams in a file, which may be Markdown, keeping the file's lines and columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fewest.core.errors import Location, ModelError

_FENCE = re.compile(r"((?:\s*>)*)\s*(`{3,}|~{3,}|:{3,})\s*\{?\.?([\w-]*)[^`]*")


@dataclass(frozen=True)
class TextBlock:
    lines: Sequence[str]
    # Of the first line.
    location: Location
    # A fence's language, or the name after `@startuml`.
    tag: str = ""

    def numbered(self) -> Iterator[tuple[Location, str]]:
        """Each line without the space around it, and where it then starts."""
        for number, line in enumerate(self.lines, self.location.line or 1):
            column = 1 + len(line) - len(line.lstrip())
            yield Location(self.location.file, number, column), line.strip()


def whole(text: str, file: str | None) -> TextBlock:
    return TextBlock(re.split(r"\r\n?|\n", text), Location(file, 1))


def fenced(document: TextBlock) -> Iterator[TextBlock]:
    """Markdown's code blocks, also within quotations and lists."""
    lines = document.numbered()
    for location, line in lines:
        if opening := _FENCE.fullmatch(line):
            quoted, fence, language = opening.groups()
            if fence[0] == ":" and language.lower() != "mermaid":
                continue
            body = []
            for start, written in lines:
                inner = written.lstrip("> \t") if quoted else written
                if inner.startswith(fence) and not inner.strip(fence[0]):
                    break
                body.append(_in_place(inner.rjust(len(written)), start))
            yield TextBlock(body, _after(location), language.lower())


def between_uml_tags(document: TextBlock) -> Iterator[TextBlock]:
    lines = document.numbered()
    for location, line in lines:
        if opening := re.fullmatch(r"(?i)@startuml\b(.*)", line):
            body = []
            for start, inner in lines:
                if inner.lower().startswith("@enduml"):
                    break
                body.append(_in_place(inner, start))
            else:
                raise ModelError("This '@startuml' has no '@enduml'.", location)
            yield TextBlock(body, _after(location), opening[1].strip(' \t"'))


def _in_place(line: str, location: Location) -> str:
    return " " * ((location.column or 1) - 1) + line


def _after(location: Location) -> Location:
    return Location(location.file, (location.line or 0) + 1)


def skip_until(lines: Iterator[tuple[Location, str]], pattern: str, opened: Location) -> str:
    """Use up the lines of a note or a comment, and return the last."""
    for _, line in lines:
        if re.fullmatch(pattern, line, re.IGNORECASE):
            return line
    raise ModelError("The block that starts here is never closed.", opened)
