"""UVL text as an outline: lines without comments, joined inside brackets, nested by indent."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from fewest.core.errors import LimitError, Location, ModelError
from fewest.core.source_text import SourceText, joined, lines_of, location_in
from fewest.trees.nodes import MAX_DEPTH

# A level of features takes two levels of indentation: the group's and the feature's.
MAX_INDENTS = 2 * MAX_DEPTH

# A quote straight after a letter belongs to a name, as in `x'`.
_QUOTED = r""""[^"\n]*"|(?<!\w)'[^'\n]*'"""
_COMMENTS = re.compile(rf"({_QUOTED})|//[^\n]*|/\*(?s:.*?)(\*/|\Z)")
_PUNCTUATION = re.compile(rf"{_QUOTED}|([][(){{}},])")


@dataclass(slots=True)
class UvlLine:
    source: SourceText
    indent: int
    children: list["UvlLine"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.source.text

    @property
    def location(self) -> Location:
        return self.source.location


def outline(text: str, file: str | None) -> list[UvlLine]:
    """The outermost lines, each with those indented beneath it."""
    path = [UvlLine(SourceText("", Location(file)), -1)]
    for line in _lines(text, file):
        while path[-1].indent >= line.indent:
            path.pop()
        siblings = path[-1].children
        if siblings and siblings[-1].indent != line.indent:
            raise ModelError("The indentation matches no line above this one.", line.location)
        if len(path) > MAX_INDENTS:
            raise LimitError(f"Features nest more than {MAX_DEPTH} levels deep.", line.location)
        siblings.append(line)
        path.append(line)
    return path[0].children


def items_of(bracketed: SourceText) -> list[SourceText]:
    """What the commas divide between the first and the last character of `bracketed`."""
    items, start, depth = [], 1, 0
    end = len(bracketed.text) - 1
    for mark in _PUNCTUATION.finditer(bracketed.text, 1, end):
        depth += _depth_change(mark[1])
        if mark[1] == "," and depth == 0:
            items.append(bracketed.stripped(start, mark.start()))
            start = mark.end()
    return [item for item in (*items, bracketed.stripped(start, end)) if item.text]


def _depth_change(mark: str | None) -> int:
    return 1 if mark in ("(", "[", "{") else -1 if mark in (")", "]", "}") else 0


def _lines(text: str, file: str | None) -> Iterator[UvlLine]:
    def blanked(found: re.Match[str]) -> str:
        if found[2] == "":
            place = location_in(text, found.start(), file)
            raise ModelError("This comment is never closed.", place)
        return found[1] or "\n" * found[0].count("\n")

    lines = lines_of(text, file)
    # Only a block comment can move the text after it, and keeping track of that takes time.
    if "/*" in text:
        lines = joined(lines, "\n").sub(_COMMENTS, blanked).split("\n")
    elif "//" in text:
        lines = lines_of(_COMMENTS.sub(blanked, text), file)
    pieces: list[SourceText] = []
    depth = indent = 0
    for line in lines:
        if not line.text.strip():
            continue
        if not pieces:
            spaced = line.text.expandtabs()
            indent = len(spaced) - len(spaced.lstrip())
        pieces.append(line.stripped())
        depth += sum(map(_depth_change, _PUNCTUATION.findall(line.text)))
        if depth <= 0:
            yield UvlLine(joined(pieces, " ") if len(pieces) > 1 else pieces[0], indent)
            pieces, depth = [], 0
    if pieces:
        raise ModelError("A bracket on this line is never closed.", pieces[0].location)
