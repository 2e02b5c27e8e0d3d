"""CSV and TSV. Both quote as spreadsheets do, and only the cells that need it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain

from fewest.core.errors import Location, SuiteError
from fewest.core.tables import ReadTable, Table
from fewest.formats.files import MAX_FILE_BYTES
from fewest.formats.tables.grids import ExpectedColumns, GridRow, find_table, header_score

SEPARATORS = ("\t", ",", ";", "|")

# What a spreadsheet would run. Such a cell behind apostrophes gets one more, to read back exactly.
_FORMULA = re.compile(r"'*\s*(=|[-+@].*[(|!])", re.DOTALL)
_FORMULA_SIGN = re.compile(r"[=(|!]")
_DECLARED_SEPARATOR = re.compile(r'"?sep=([^"\r\n])"?[ \t,;]*(?=[\r\n]|$)', re.IGNORECASE)
# No text holds a NUL, so this is a row of its own unless a quote was left open.
_END = "\0"


def csv_chunks(table: Table) -> Iterator[str]:
    for cells in chain([table.header], table.rows):
        if _FORMULA_SIGN.search("".join(cells)):
            cells = [f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells]
        yield _line(cells, ",")


def tsv_chunks(table: Table) -> Iterator[str]:
    return (_line(cells, "\t") for cells in chain([table.header], table.rows))


# The standard writer would quote `5" disk` and leave ` padded` bare, and both come out wrong:
# the first in `cut` and `awk`, the second in a reader that forgives spaces after separators.
_NEEDS_QUOTES = {",": re.compile(r'[,"\r\n]|^ '), "\t": re.compile(r'[\t\r\n]|^[ "]')}
_MAY_NEED_QUOTES = re.compile(r'["\r\n]|^ |[,\t] ')


def _line(cells: Sequence[str], separator: str) -> str:
    line = separator.join(cells)
    if _MAY_NEED_QUOTES.search(line) or line.count(separator) >= len(cells):
        needs_quotes = _NEEDS_QUOTES[separator].search
        line = separator.join(
            '"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in cells
        )
    return line + "\n"


def parse_delimited(text: str, file: str | None, names: ExpectedColumns) -> ReadTable:
    """The table in `text`, split at whichever separator gives the best header."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))
    if declared := _DECLARED_SEPARATOR.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        usual = "," if file and file.lower().endswith(".csv") else "\t"
        candidates = dict.fromkeys([usual, *(each for each in SEPARATORS if each in text)])
        separator = max(candidates, key=lambda each: _score(text, each, names))
    rows = list(_rows(f"{text}\n{_END}", separator))
    line, last = rows.pop()
    if last != [_END]:
        raise SuiteError("A double quote opens in this row and never closes.", Location(file, line))
    if separator != "\t" and "'" in text:
        rows = [(line, [_unguarded(cell) for cell in cells]) for line, cells in rows]
    return find_table(rows, names, file)


def _score(text: str, separator: str, names: ExpectedColumns) -> int:
    if names.exact:
        return header_score(_rows(text, separator), names)
    return text.lstrip().partition("\n")[0].count(separator)


def _rows(text: str, separator: str) -> Iterator[GridRow]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    start = 1
    for cells in reader:
        yield start, cells
        start = reader.line_num + 1


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
