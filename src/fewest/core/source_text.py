"""Text that remembers where each of its characters stands in the file, as it is cut and joined."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

from fewest.core.errors import NOWHERE, Location

_OFFSET = itemgetter(0)


def moved(start: Location, columns: int) -> Location:
    """A place further right. One without a column stays as it is."""
    if start.column is None:
        return start
    return Location(start.file, start.line, start.column + columns)


class SourceText(NamedTuple):
    """`text` starts at `location`, and stands as in the file up to the first of `jumps`.

    A jump is an offset in `text`, with the place from which the text goes on there. A reader
    leaves the column out where the file spells the text differently, as with escapes. Every place
    in such a text is known by the text's line alone.
    """

    text: str
    location: Location = NOWHERE
    jumps: Sequence[tuple[int, Location]] = ()

    def at(self, offset: int) -> Location:
        """Where the character at `offset` was written."""
        passed = bisect_right(self.jumps, offset, key=_OFFSET) if self.jumps else 0
        start, place = self.jumps[passed - 1] if passed else (0, self.location)
        if place.line is None or place.column is None or offset == start:
            return place
        if (last_break := self.text.rfind("\n", start, offset)) < 0:
            return moved(place, offset - start)
        line = place.line + self.text.count("\n", start, offset)
        return Location(place.file, line, offset - last_break)

    def part(self, text: str) -> "SourceText":
        """A text that was taken from this one. It has a column if it stands there exactly once."""
        offset = self.text.find(text)
        if offset < 0 or offset != self.text.rfind(text):
            return SourceText(text, replace(self.location, column=None))
        return SourceText(text, self.at(offset))

    def slice(self, start: int, end: int | None = None) -> "SourceText":
        if not self.jumps:
            return SourceText(self.text[start:end], self.at(start) if start else self.location)
        end = len(self.text) if end is None else end
        first = bisect_right(self.jumps, start, key=_OFFSET)
        last = bisect_right(self.jumps, end - 1, first, key=_OFFSET)
        jumps = [(offset - start, place) for offset, place in self.jumps[first:last]]
        return SourceText(self.text[start:end], self.at(start), jumps)

    def stripped(self, start: int = 0, end: int | None = None) -> "SourceText":
        """A slice, without the white space around it."""
        piece = self.text[start:end]
        rest = piece.lstrip()
        if rest.rstrip() == self.text and not start:
            return self
        start += len(piece) - len(rest)
        return self.slice(start, start + len(rest.rstrip()))

    def split(self, separator: str) -> Iterator["SourceText"]:
        start = 0
        for piece in self.text.split(separator):
            yield self.slice(start, start + len(piece))
            start += len(piece) + len(separator)

    def sub(
        self, pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str]
    ) -> "SourceText":
        """As `pattern.sub`. A replacement stands where its match started."""
        pieces: list[SourceText] = []
        start = 0
        for found in pattern.finditer(self.text):
            if (text := replacement(found)) != found[0]:
                pieces += self.slice(start, found.start()), SourceText(text, self.at(found.start()))
                start = found.end()
        return joined([*pieces, self.slice(start)]) if pieces else self


def joined(pieces: Iterable[SourceText], glue: str = "") -> SourceText:
    texts: list[str] = []
    jumps: list[tuple[int, Location]] = []
    start = 0
    for piece in pieces:
        texts.append(piece.text)
        jumps.append((start, piece.location))
        jumps += [(start + offset, place) for offset, place in piece.jumps]
        start += len(piece.text) + len(glue)
    return SourceText(glue.join(texts), jumps[0][1] if jumps else NOWHERE, jumps[1:])


def lines_of(text: str, file: str | None) -> Iterator[SourceText]:
    for number, line in enumerate(text.split("\n"), 1):
        yield SourceText(line, Location(file, number, 1))


def location_in(text: str, offset: int, file: str | None) -> Location:
    """The line and column of an offset in a whole file."""
    return SourceText(text, Location(file, 1, 1)).at(offset)


def warning_at(location: Location, message: str) -> str:
    """A warning names its line, where it has one, and no column."""
    return f"{location}: {message}" if str(location) else message
