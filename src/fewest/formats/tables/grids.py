"""Finds the table in rows of cells: its header, under any titles, and its records."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice, pairwise

from fewest.core.errors import Location, SuiteError, did_you_mean
from fewest.core.names import NameIndex, without_spaces
from fewest.core.tables import Extras, Form, ReadTable, Record, quoted_line
from fewest.core.wording import counted

# A row of cells, after its line number.
GridRow = tuple[int | None, Sequence[str]]

# Rows that may stand above a header, not counting empty ones.
MAX_TITLE_ROWS = 50

_NAMES_SHOWN = 6
# How much of a row is searched for a misspelt name, which is slow.
_HINT_CELLS = 20
_HINT_CHARACTERS = 200


class ExpectedColumns:
    """The column names that a caller expects, matched in any case and spacing."""

    def __init__(self, expected: Collection[str]) -> None:
        self.exact = dict.fromkeys(expected)
        self._index = NameIndex(((name, name) for name in self.exact), [without_spaces])

    def match(self, cell: str) -> str | None:
        for typed in cell, cell.strip():
            if typed in self.exact:
                return typed
        # Names that differ only in case must be typed exactly.
        return self._index.only(cell)

    def score(self, cells: Iterable[str]) -> int:
        """How many expected names a row holds."""
        return len({self.match(cell) for cell in cells} - {None})

    def spelt(self, cells: Iterable[str]) -> list[str]:
        return [self.match(cell) or cell.strip() for cell in cells]

    def is_rival(self, cells: Sequence[str], header: Sequence[str]) -> bool:
        """Whether a row reads as the header of another table of the same tests."""
        own = set(self.spelt(cells)) - {""}
        shared = own.intersection(self.spelt(header))
        return self.score(shared) > 0 and (len(shared) > 1 or shared == own)


def is_filled(row: GridRow) -> bool:
    return any(map(str.strip, row[1]))


def header_score(rows: Iterable[GridRow], names: ExpectedColumns) -> int:
    """How many expected names the likeliest header holds. It reads only the first rows."""
    top = islice(filter(is_filled, rows), MAX_TITLE_ROWS + 1)
    return max((names.score(cells) for _, cells in top), default=0)


def find_table(
    grid: Iterable[GridRow], names: ExpectedColumns, file: str | None, form: Form | None = None
) -> tuple[ReadTable, list[int]]:
    """The table whose header holds the most expected names, and its columns' places in the grid.

    Cells to the right of the header are an error, as a stray separator causes them, except in a
    workbook.
    """
    rows = list(grid)
    filled = [index for index, row in enumerate(rows) if is_filled(row)]
    if not filled:
        raise SuiteError("The file is empty.", Location(file))
    scores = [names.score(rows[index][1]) for index in filled[: MAX_TITLE_ROWS + 1]]
    if names.exact and not max(scores):
        raise _no_header(rows[filled[0]], names, file)
    titles = scores.index(max(scores))
    start = filled[titles]
    header_line, typed = rows[start][0], list(rows[start][1])
    location = Location(file, header_line)
    _require_distinct(names.spelt(typed), names, location)
    for index in _likely_headers(filled, titles):
        other = rows[index][1]
        # Below the header, its repetition is a remark, and a lone name may be a value.
        is_row = index > start and (_trimmed(other) == _trimmed(typed) or len(_trimmed(other)) < 2)
        if not is_row and names.is_rival(other, typed):
            raise two_headers(rows[min(index, start)], rows[max(index, start)], file)

    body = [rows[index] for index in filled[titles + 1 :]]
    if form == "xlsx":
        typed += [""] * (max((len(cells) for _, cells in body), default=0) - len(typed))
    padded = [_pad(cells, len(typed), Location(file, line)) for line, cells in body]
    used = [i for i, name in enumerate(typed) if name.strip() or any(r[i].strip() for r in padded)]
    if len(used) < len(typed):
        padded, typed = [[cells[i] for i in used] for cells in padded], [typed[i] for i in used]
    records = [
        Record(list(map(str.strip, cells)), cells, Location(file, line))
        for (line, _), cells in zip(body, padded, strict=True)
    ]
    header = names.spelt(typed)
    shown = [
        name if name == cell else cell.strip() for name, cell in zip(header, typed, strict=True)
    ]
    parts = [quoted_line(*rows[index]) for index in filled[:titles]]
    extras = Extras(form, parts, before=[cells for _, cells in rows[filled[0] : start]])
    blanks = _blanks(rows, start, used, file, form) if len(body) < len(rows) - start - 1 else []
    return ReadTable(header, records, location, shown, extras, blanks), used


def _likely_headers(filled: Sequence[int], titles: int) -> Iterator[int]:
    """The rows that have another right beneath, and stand above the header or below a gap."""
    has_gaps = filled[-1] - filled[titles] >= len(filled) - titles
    for number, (index, following) in enumerate(pairwise(filled if has_gaps else filled[:titles])):
        is_apart = number > titles and filled[number - 1] < index - 1
        if following == index + 1 and (number < titles - 1 or is_apart):
            yield index


def _trimmed(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def two_headers(first: GridRow, second: GridRow, file: str | None) -> SuiteError:
    return SuiteError(
        f"There are two tables of tests, with the headers {quoted_line(*first)} and "
        f"{quoted_line(*second)}. Put all tests under one header, or each table in its own file.",
        Location(file, second[0]),
    )


def _blanks(
    rows: Sequence[GridRow], start: int, used: Sequence[int], file: str | None, form: Form | None
) -> list[tuple[int, Record]]:
    """The first row with each pattern of spaces. An empty line has no cells, unless one is all."""
    found: dict[tuple[str, ...], tuple[int, Record]] = {}
    above = 0
    for row in rows[start + 1 :]:
        line, cells = row
        if is_filled(row):
            above += 1
        elif cells if form == "xlsx" else max(len(cells), 1) > used[-1]:
            exact = [cells[at] if at < len(cells) else "" for at in used]
            record = Record([""] * len(used), exact, Location(file, line))
            found.setdefault(tuple(exact), (above, record))
    return list(found.values())


def _pad(cells: Sequence[str], width: int, location: Location) -> list[str]:
    if any(map(str.strip, cells[width:])):
        raise SuiteError(
            f"This row has {counted(len(cells), 'cell')}, but the header has {width}. "
            "Put double quotes around a value that holds the separator.",
            location,
        )
    return [*cells[:width], *[""] * (width - len(cells))]


def _require_distinct(header: Sequence[str], names: ExpectedColumns, location: Location) -> None:
    seen = set()
    for name in header:
        if name in seen and name in names.exact:
            raise SuiteError(f"The header has two columns for '{name}'.", location)
        seen.add(name)


def _no_header(first: GridRow, names: ExpectedColumns, file: str | None) -> SuiteError:
    line, cells = first
    shown = ", ".join(islice(names.exact, _NAMES_SHOWN))
    if len(names.exact) > _NAMES_SHOWN:
        shown += ", ..."
    cause = f"No row is a header: none names an expected column ({shown})."
    for cell in cells[:_HINT_CELLS]:
        if hint := did_you_mean(cell.strip()[:_HINT_CHARACTERS], names.exact):
            return SuiteError(f"{cause} This row has '{cell.strip()}'.{hint}", Location(file, line))
    return SuiteError(cause, Location(file, line))
