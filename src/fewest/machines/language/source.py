"""Finds the line and column of a place inside a guard, an action or a label."""

from dataclasses import replace
from typing import NamedTuple

from fewest.core.errors import Location


def moved(start: Location, columns: int) -> Location:
    """A place further right. One without a column stays as it is."""
    if start.column is None:
        return start
    return Location(start.file, start.line, start.column + columns)


class SourceText(NamedTuple):
    """A text, and where its first character stands.

    A reader leaves the column out where the file spells the text differently, as with escapes.
    Every place in such a text is known by the text's line alone.
    """

    text: str
    location: Location

    def at(self, offset: int) -> Location:
        """Where `text[offset]` stands."""
        start, last_break = self.location, self.text.rfind("\n", 0, offset)
        if last_break < 0 or start.line is None or start.column is None:
            return moved(start, offset)
        return Location(
            start.file, start.line + self.text.count("\n", 0, offset), offset - last_break
        )

    def part(self, text: str) -> "SourceText":
        """A text that was taken from this one. It has a column if it stands there exactly once."""
        offset = self.text.find(text)
        if offset < 0 or offset != self.text.rfind(text):
            return SourceText(text, replace(self.location, column=None))
        return SourceText(text, self.at(offset))
