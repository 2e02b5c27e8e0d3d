"""References to cells, and how they follow when rows are deleted and inserted."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import NamedTuple

from fewest.formats.tables.workbooks.sheet_xml import (
    MAX_COLUMNS,
    MAX_ROWS,
    column_letters,
    column_number,
)

BROKEN = "#REF!"

_COLUMN, _ROW = r"\$?[A-Z]{1,3}", r"\$?\d{1,7}"
_AREA = rf"{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})?|{_ROW}:{_ROW}|{_COLUMN}:{_COLUMN}"
# Text and the columns of tables are matched only to be skipped.
_TOKEN = re.compile(
    r"""("(?:[^"]|"")*")|(?<![\w.$])(?:('(?:[^']|'')+'|(?:\[\d+\])?[\w.]+)!)?"""
    rf"({_AREA})(?![\w.(!\[])|\[(?:[^\[\]]|\[[^\]]*\])*\]"
)
_CORNER = re.compile(r"(\$?)([A-Z]*)(\$?)(\d*)")


class Area(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int


def area_of(text: str) -> Area:
    corners = [_CORNER.findall(corner)[0] for corner in text.split(":")]
    rows = [int(row) for *_, row in corners if row] or [1, MAX_ROWS]
    columns = [column_number(column) for _, column, *_ in corners if column] or [1, MAX_COLUMNS]
    return Area(min(rows), max(rows), min(columns), max(columns))


def text_of_area(area: Area) -> str:
    corners = (area.left, area.top), (area.right, area.bottom)
    return ":".join(dict.fromkeys(f"{column_letters(column)}{row}" for column, row in corners))


def replace_areas(formula: str, home: str, change: Callable[[str, str], str]) -> str:
    """Each area as `change` gives it, from its sheet's name and its text."""

    def replaced(token: re.Match[str]) -> str:
        if token[3] is None:
            return token[0]
        sheet = home if token[2] is None else re.sub(r"^'|'$", "", token[2]).replace("''", "'")
        return token[0].removesuffix(token[3]) + change(sheet.casefold(), token[3])

    return _TOKEN.sub(replaced, formula)


def areas_in(formula: str, home: str) -> list[tuple[str, Area]]:
    found = []

    def note(sheet: str, text: str) -> str:
        found.append((sheet, area_of(text)))
        return text

    replace_areas(formula, home, note)
    return found


def copied(formula: str, down: int, right: int) -> str:
    """The formula as it reads when it is copied so many cells further."""

    def moved(corner: str) -> str:
        first_sign, column, second_sign, row = _CORNER.findall(corner)[0]
        if column and not first_sign:
            column = column_letters(max(column_number(column) + right, 1))
        if row and not (second_sign if column else first_sign):
            row = str(int(row) + down)
        return f"{first_sign}{column}{second_sign}{row}"

    return replace_areas(formula, "", lambda _, text: ":".join(map(moved, text.split(":"))))


class RowMoves:
    """On one sheet, some rows are `deleted`, and a row is inserted after each of the `anchors`."""

    def __init__(self, sheet: str, deleted: Iterable[int], anchors: Iterable[int]) -> None:
        self.sheet, self.deleted, self._anchors = sheet.casefold(), set(deleted), sorted(anchors)
        self._in_order = sorted(self.deleted)

    def __bool__(self) -> bool:
        return bool(self.deleted or self._anchors)

    def row(self, number: int) -> int:
        """Where a row goes, or for a deleted one, what follows it."""
        moved = number - bisect_left(self._in_order, number) + bisect_left(self._anchors, number)
        return MAX_ROWS if number >= MAX_ROWS else min(moved, MAX_ROWS)

    def area(self, area: Area) -> Area | None:
        """None if all its rows are deleted."""
        gone = bisect_left(self._in_order, area.bottom + 1) - bisect_left(self._in_order, area.top)
        if gone > area.bottom - area.top:
            return None
        bottom = self.row(area.bottom) - (area.bottom in self.deleted)
        return area._replace(top=self.row(area.top), bottom=bottom)

    def formula(self, formula: str, home: str, *, is_rule: bool = False) -> str:
        """A rule for many cells is written for the first, whose place the next one takes."""

        def change(sheet: str, text: str) -> str:
            if sheet != self.sheet:
                return text
            old = area_of(text)
            if (new := self.area(old)) is None and not is_rule:
                return BROKEN
            rows = iter(new[:2] if new else [self.row(old.top)] * 2)
            return text if new == old else re.sub(r"\d+", lambda _: str(next(rows)), text)

        return replace_areas(formula, home, change) if self else formula
