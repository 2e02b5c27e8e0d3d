"""UVL text as an outline: lines without comments, joined inside brackets, nested by indent."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from fewest.core.errors import LimitError, Location, ModelError
from fewest.trees.nodes import MAX_DEPTH

# A level of features takes two levels of indentation: the group's and the feature's.
MAX_INDENTS = 2 * MAX_DEPTH

# A quote straight after a letter belongs to a name, as in `x'`.
_QUOTED = r""""[^"\n]*"|(?<!\w)'[^'\n]*'"""
_COMMENTS = re.compile(rf"({_QUOTED})|//[^\n]*|/\*(?s:.*?)(\*/|\Z)")
_PUNCTUATION = re.compile(rf"{_QUOTED}|([][(){{}},])")


@dataclass(slots=True)
class UvlLine:
    text: str
    location: Location
    indent: int
    children: list["UvlLine"] = field(default_factory=list)


def outline(text: str, file: str | None) -> list[UvlLine]:
    """The outermost lines, each with those indented beneath it."""
    path = [UvlLine("", Location(file), -1)]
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


def items_of(bracketed: str) -> list[str]:
    """What the commas divide between the first and the last character of `bracketed`."""
    items, start, depth = [], 1, 0
    for mark in _PUNCTUATION.finditer(bracketed, 1, len(bracketed) - 1):
        depth += _depth_change(mark[1])
        if mark[1] == "," and depth == 0:
            items.append(bracketed[start : mark.start()])
            start = mark.end()
    return [item.strip() for item in (*items, bracketed[start:-1]) if item.strip()]


def _depth_change(mark: str | None) -> int:
    return 1 if mark in ("(", "[", "{") else -1 if mark in (")", "]", "}") else 0


def _lines(text: str, file: str | None) -> Iterator[UvlLine]:
    def blanked(found: re.Match[str]) -> str:
        if found[2] == "":
            line = text.count("\n", 0, found.start()) + 1
            raise ModelError("This comment is never closed.", Location(file, line))
        return found[1] or "\n" * found[0].count("\n")

    pieces: list[str] = []
    depth = first = 0
    for number, piece in enumerate(_COMMENTS.sub(blanked, text).split("\n"), 1):
        if not piece.strip():
            continue
        first = first if pieces else number
        pieces.append(piece)
        depth += sum(map(_depth_change, _PUNCTUATION.findall(piece)))
        if depth <= 0:
            indent = len(pieces[0].expandtabs()) - len(pieces[0].expandtabs().lstrip())
            yield UvlLine(" ".join(map(str.strip, pieces)), Location(file, first), indent)
            pieces, depth = [], 0
    if pieces:
        raise ModelError("A bracket on this line is never closed.", Location(file, first))
