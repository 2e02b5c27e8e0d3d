"""Keeps a workbook's formulas, and the values saved with them, true to an edited sheet."""

import html
import re
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from fewest.formats.tables.workbooks.references import (
    BROKEN,
    Area,
    RowMoves,
    area_of,
    areas_in,
    copied,
    text_of_area,
)
from fewest.formats.tables.workbooks.sheet_xml import (
    FORMULA,
    MAX_COLUMNS,
    MAX_ROWS,
    VALUE,
    Cell,
    SheetXml,
    attributes_in,
    column_letters,
    tag,
)

# What reads cells that it does not name: a table's column, or an address that is worked out.
_INDIRECT = re.compile(r"\[(?!\d+\])|\b(?:INDIRECT|OFFSET)\(")
_TOTAL = re.compile(r"\b(?:SUM|COUNT|SUBTOTAL|AVERAGE)\w*\((?!.*#This Row)")
_WORD = re.compile(r"[\w.]+")


@dataclass(slots=True)
class Formula:
    sheet: str
    row: int
    column: int
    cell: Cell
    text: str
    attributes: dict[str, str]

    def __str__(self) -> str:
        return f"{self.sheet}!{column_letters(self.column)}{self.row} (={self.text})"

    @property
    def sums_up(self) -> bool:
        """Whether it is a total of the rows above it, or of whole columns."""
        if not _TOTAL.search(self.text):
            return False
        areas = (
            area for name, area in areas_in(self.text, self.sheet) if name == self.sheet.casefold()
        )
        return all(area.bottom < self.row or area.bottom == MAX_ROWS for area in areas)

    def freeze(self) -> None:
        """Leave only the value that it last gave."""
        self.cell.content = FORMULA.sub("", self.cell.content)
        self.cell.attributes.pop("cm", None)

    def forget_value(self) -> None:
        self.cell.content = VALUE.sub("", self.cell.content)
        self.cell.attributes.pop("t", None)

    def write(self, text: str, prefix: str) -> None:
        element = tag(f"{prefix}f", self.attributes, html.escape(text, quote=False))
        self.cell.content = FORMULA.sub(lambda _: element, self.cell.content)


def formulas_of(name: str, sheet: SheetXml) -> Iterator[Formula]:
    """Each formula, spelt out where the sheet shares one among several cells."""
    shared: dict[str, tuple[str, int, int]] = {}
    for number, row in sheet.rows.items():
        for column, cell, found in row.formulas():
            attributes, text = attributes_in(found[1]), html.unescape(found[2] or "")
            if attributes.get("t") == "shared":
                first, top, left = shared.setdefault(attributes["si"], (text, number, column))
                text, attributes = text or copied(first, number - top, column - left), {}
            yield Formula(name, number, column, cell, text, attributes)


class _Changes:
    """The cells whose values change, by the numbers that they had. Column 0 is a whole row."""

    def __init__(self) -> None:
        self._rows: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))

    def add(self, sheet: str, row: int, column: int = 0) -> None:
        insort(self._rows[sheet.casefold()][column], row)

    def touch(self, sheet: str, area: Area) -> bool:
        return any(
            bisect_left(rows, area.top) < bisect_left(rows, area.bottom + 1)
            for column, rows in self._rows[sheet].items()
            if not column or area.left <= column <= area.right
        )


class Recalculation:
    """`frozen` are the formulas that had to give way to their values. The `broken` had none."""

    def __init__(self, moves: RowMoves, names: Mapping[str, str]) -> None:
        self._moves, self._names, self._changes = moves, names, _Changes()
        self.frozen: list[Formula] = []
        self.broken: list[Formula] = []

    def note_edits(self, cells: Iterable[tuple[int, int]]) -> None:
        for row, column in sorted(cells):
            self._changes.add(self._moves.sheet, row, column)

    def update(
        self,
        formulas: Collection[Formula],
        prefixes: Mapping[str, str],
        tested: tuple[Collection[int], Collection[int]],
    ) -> None:
        """Move references, and drop the saved values that the edits outdate.

        The cells in the `tested` rows and columns say what a test is, so their values must stay.
        """
        moves, pending = self._moves, []
        for formula in formulas:
            moved = moves.formula(formula.text, formula.sheet)
            is_home = formula.sheet.casefold() == moves.sheet
            if is_home and (block := formula.attributes.get("ref")):
                formula.attributes["ref"] = text_of_area(
                    moves.area(area_of(block)) or area_of(block)
                )
            formula.write(moved, prefixes[formula.sheet])
            is_broken = moved.count(BROKEN) > formula.text.count(BROKEN)
            if formula.cell.value is None:
                self._changes.add(formula.sheet, formula.row, formula.column)
                if is_broken:
                    self.broken.append(formula)
            elif is_broken:
                self._freeze(formula)
            else:
                pending.append((formula, self._inputs(formula)))
        while pending:
            sound = []
            for formula, inputs in pending:
                is_home = formula.sheet.casefold() == moves.sheet
                has_moved = is_home and moves.row(formula.row) != formula.row
                if not (
                    (has_moved and "ROW(" in formula.text)
                    or any(self._changes.touch(*each) for each in inputs)
                ):
                    sound.append((formula, inputs))
                elif is_home and formula.row in tested[0] and formula.column in tested[1]:
                    self._freeze(formula)
                else:
                    formula.forget_value()
                    self._changes.add(formula.sheet, formula.row, formula.column)
            # Going back and forth follows a chain of formulas quickly in either direction.
            pending = sound[::-1] if len(sound) < len(pending) else []

    def _freeze(self, formula: Formula) -> None:
        formula.freeze()
        self.frozen.append(formula)

    def _inputs(self, formula: Formula) -> list[tuple[str, Area]]:
        words = _WORD.findall(formula.text.casefold()) if self._names else ()
        text = " ".join([formula.text, *(self._names.get(word, "") for word in words)])
        inputs = areas_in(text, formula.sheet)
        if _INDIRECT.search(text):
            rows = (formula.row, formula.row) if "#This Row" in text else (1, MAX_ROWS)
            inputs.append((self._moves.sheet, Area(*rows, 1, MAX_COLUMNS)))
        return inputs
