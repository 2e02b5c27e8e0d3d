"""Finds the table in rows of cells: its header, under any titles, and its records."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from fewest.core.errors import Location, SuiteError, did_you_mean
from fewest.core.names import NameIndex, without_spaces
from fewest.core.tables import ReadTable, Record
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


def _filled(rows: Iterable[GridRow]) -> Iterator[GridRow]:
    return (row for row in rows if any(map(str.strip, row[1])))


def header_score(rows: Iterable[GridRow], names: ExpectedColumns) -> int:
    """How many expected names the likeliest header holds. It reads only the first rows."""
    top = islice(_filled(rows), MAX_TITLE_ROWS + 1)
    return max((names.score(cells) for _, cells in top), default=0)


def find_table(
    grid: Iterable[GridRow],
    names: ExpectedColumns,
    file: str | None,
    *,
    unnamed_columns: bool = False,
) -> ReadTable:
    """The table whose header holds the most expected names.

    Cells to the right of the header are an error, as a stray separator causes them, unless
    `unnamed_columns` says that the format has no separators.
    """
    rows = list(_filled(grid))
    if not rows:
        raise SuiteError("The file is empty.", Location(file))
    scores = [names.score(cells) for _, cells in rows[: MAX_TITLE_ROWS + 1]]
    if names.exact and not max(scores):
        raise _no_header(rows[0], names, file)
    start = scores.index(max(scores))
    header_line, typed_header = rows[start]
    location = Location(file, header_line)
    header = [names.match(cell) or cell.strip() for cell in typed_header]
    _require_distinct(header, names, location)

    body = rows[start + 1 :]
    if unnamed_columns:
        header += [""] * (max((len(cells) for _, cells in body), default=0) - len(header))
    padded = [_pad(cells, len(header), Location(file, line)) for line, cells in body]
    used = [i for i, name in enumerate(header) if name or any(r[i].strip() for r in padded)]
    if len(used) < len(header):
        padded = [[cells[i] for i in used] for cells in padded]
    records = [
        Record(list(map(str.strip, cells)), cells, Location(file, line))
        for (line, _), cells in zip(body, padded, strict=True)
    ]
    return ReadTable([header[i] for i in used], records, location)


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
