"""The rows and cells of a sheet as XML text. A tree of a large sheet would be too slow."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from fewest.core.errors import LimitError

# Excel's own limits.
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767

# Characters that XML cannot carry, and text that looks like the escape for one.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def _element(name: str) -> re.Pattern[str]:
    """Matches an element that does not nest, with its attributes and its content."""
    tag = rf"(?:\w+:)?{name}"
    content = rf"(?:[^<]++|<(?!/{tag}\s*>))*+"
    return re.compile(rf"<{tag}((?:\s[^>]*?)?)(?:/>|>({content})</{tag}\s*>)")


_DATA, _ROW, _CELL, FORMULA, VALUE = map(_element, ("sheetData", "row", "c", "f", "v"))
_ANY_FORMULA = re.compile(r"<(?:\w+:)?f[\s/>]")
_ATTRIBUTE = re.compile(r"""([\w:]+)\s*=\s*(["'])(.*?)\2""", re.DOTALL)
_ROW_OF_CELL = re.compile(r"""(<(?:\w+:)?c(?:\s[^>]*?)?\sr=["'][A-Z]+)\d+""")


def require_room(rows: int = 0, columns: int = 0, length: int = 0) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or length > MAX_CELL_LENGTH:
        raise LimitError(
            f"A workbook holds at most {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and "
            f"{MAX_CELL_LENGTH:,} characters in a cell. Write CSV instead."
        )


@cache
def column_letters(number: int) -> str:
    before, last = divmod(number - 1, 26)
    return (column_letters(before) if before else "") + chr(ord("A") + last)


@cache
def column_number(letters: str) -> int:
    return 26 * column_number(letters[:-1]) + ord(letters[-1]) - ord("A") + 1 if letters else 0


def inline_text(text: str, prefix: str = "") -> str:
    """The content of a cell that holds `text`, which is never taken for a formula."""
    require_room(length=len(text))
    safe = html.escape(_NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text), False)
    return f'<{prefix}is><{prefix}t xml:space="preserve">{safe}</{prefix}t></{prefix}is>'


def attributes_in(xml: str) -> dict[str, str]:
    return {name: value.replace('"', "&quot;") for name, _, value in _ATTRIBUTE.findall(xml)}


def tag(name: str, attributes: dict[str, str], content: str) -> str:
    opening = name + "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{opening}>{content}</{name}>" if content else f"<{opening}/>"


@dataclass(slots=True)
class Cell:
    attributes: dict[str, str]
    content: str = ""

    @property
    def is_number(self) -> bool:
        return self.attributes.get("t", "n") == "n" and bool(self.value)

    @property
    def value(self) -> str | None:
        """The value as saved: for a formula, what it last gave. None if there is none."""
        found = VALUE.search(self.content)
        is_text = self.attributes.get("t") == "str"
        return (found[2] or ("" if is_text else None)) if found else None


class SheetRow:
    """Its cells are parsed only when they are asked for."""

    __slots__ = ("_cells", "_content", "_with_formulas", "attributes")

    def __init__(self, attributes: str = "", content: str = "") -> None:
        self.attributes, self._content = attributes_in(attributes), content
        self._cells: dict[int, Cell] | None = None
        self._with_formulas: dict[int, Cell] = {}

    @property
    def cells(self) -> dict[int, Cell]:
        if self._cells is None:
            self._cells, column = {}, 0
            for opening, content in _CELL.findall(self._content):
                attributes = attributes_in(opening)
                column = column_number(attributes.pop("r", "").rstrip("0123456789")) or column + 1
                self._cells[column] = Cell(attributes, content)
            self._cells |= self._with_formulas
        return self._cells

    def formulas(self) -> Iterator[tuple[int, Cell, re.Match[str]]]:
        if self._cells is None and not self._with_formulas:
            self._find_formulas()
        for column, cell in (self._cells or self._with_formulas).items():
            if found := FORMULA.search(cell.content):
                yield column, cell, found

    def _find_formulas(self) -> None:
        """Parse just the cells that have formulas, if these say where they are."""
        for formula in _ANY_FORMULA.finditer(self._content):
            cell = _CELL.match(self._content, self._content.rfind("<", 0, formula.start()))
            if cell is None or "r" not in (attributes := attributes_in(cell[1])):
                self._cells = self.cells
                return
            column = column_number(attributes.pop("r").rstrip("0123456789"))
            self._with_formulas[column] = Cell(attributes, cell[2])

    def xml(self, number: int, prefix: str) -> str:
        content = self._content
        if self._cells is not None or self._with_formulas:
            self.attributes.pop("spans", None)
            content = "".join(
                tag(f"{prefix}c", {"r": f"{column_letters(at)}{number}", **c.attributes}, c.content)
                for at, c in sorted(self.cells.items())
            )
        elif self.attributes.get("r") != str(number):
            content = _ROW_OF_CELL.sub(lambda found: f"{found[1]}{number}", content)
        return tag(f"{prefix}row", self.attributes | {"r": str(number)}, content)


class SheetXml:
    """A sheet's `rows` by number, and its `frame`: all the rest, with no rows."""

    def __init__(self, part: bytes) -> None:
        text = part.decode()
        data = _DATA.search(text)
        self.prefix = text[data.start() + 1 : text.index("sheetData", data.start())] if data else ""
        self._hole = f"<{self.prefix}sheetData/>"
        self.frame = text[: data.start()] + self._hole + text[data.end() :] if data else text
        self.rows: dict[int, SheetRow] = {}
        number = 0
        for attributes, content in _ROW.findall(data[2] or "") if data else ():
            row = SheetRow(attributes, content)
            number = int(row.attributes.get("r", number + 1))
            self.rows[number] = row

    def part(self) -> bytes:
        rows = "".join(self.rows[number].xml(number, self.prefix) for number in sorted(self.rows))
        return self.frame.replace(self._hole, tag(f"{self.prefix}sheetData", {}, rows), 1).encode()


def has_formulas(part: bytes) -> bool:
    return _ANY_FORMULA.search(part.decode(errors="replace")) is not None
