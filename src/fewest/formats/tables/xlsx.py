"""Excel workbooks. Every value is written as a text cell, and read as the sheet shows it."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape
from openpyxl.writer.excel import ExcelWriter

from fewest.core.errors import FewestError, LimitError, Location, SuiteError
from fewest.core.tables import ReadTable, Table
from fewest.formats.files import MAX_FILE_BYTES
from fewest.formats.tables.grids import ExpectedColumns, GridRow, find_table, header_score

# Excel's own limits.
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767

# Characters that XML cannot carry, and text that looks like the escape for one.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_PLAIN_NUMBER_FORMAT = re.compile(r"(0+)(?:\.(0+))?(%?)")
_ROWS_THAT_SET_WIDTHS = 200
_WIDEST_COLUMN = 60
_COLUMN_MARGIN = 3
_CELLS_CACHED = 4096


def xlsx_bytes(table: Table) -> bytes:
    """One sheet with a frozen header. The same table always gives the same bytes."""
    rows = list(islice(chain([table.header], table.rows), MAX_ROWS + 1))
    longest = max(map(len, chain.from_iterable(rows)), default=0)
    if len(rows) > MAX_ROWS or len(table.header) > MAX_COLUMNS or longest > MAX_CELL_LENGTH:
        raise LimitError(
            f"A workbook holds at most {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and "
            f"{MAX_CELL_LENGTH:,} characters in a cell. Write CSV instead."
        )
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Tests")
    sheet.freeze_panes = "A2"
    # A reader goes through the whole sheet an extra time if its size is not recorded. A
    # write-only sheet has no such method, but openpyxl's writer calls one if it is there.
    corner = f"{get_column_letter(max(len(table.header), 1))}{len(rows)}"
    sheet.calculate_dimension = lambda: f"A1:{corner}"
    for number, column in enumerate(zip(*rows[:_ROWS_THAT_SET_WIDTHS], strict=False), start=1):
        width = min(max(map(len, column)), _WIDEST_COLUMN) + _COLUMN_MARGIN
        sheet.column_dimensions[get_column_letter(number)].width = width
    header = [_text_cell(sheet, name) for name in table.header]
    for cell in header:
        cell.font = Font(name="Calibri", size=11, bold=True)
    sheet.append(header)
    # Each cell is written as it is appended, so one object serves every use of a value.
    cell_for = lru_cache(maxsize=_CELLS_CACHED)(partial(_text_cell, sheet))
    for row in rows[1:]:
        sheet.append([cell_for(text) if text else None for text in row])
    return _saved(workbook)


def _text_cell(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
    cell.data_type = "s"
    # Without this format, Excel turns the text into a number or formula when it is next edited.
    cell.number_format = "@"
    return cell


def _saved(workbook: Workbook) -> bytes:
    workbook.properties.creator = "Fewest"
    workbook.properties.created = workbook.properties.modified = datetime(2000, 1, 1)
    dated, undated = io.BytesIO(), io.BytesIO()
    ExcelWriter(workbook, zipfile.ZipFile(dated, "w")).save()
    with zipfile.ZipFile(dated) as source, zipfile.ZipFile(undated, "w") as archive:
        for name in source.namelist():
            archive.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()


def read_xlsx(data: bytes, file: str | None, names: ExpectedColumns) -> ReadTable:
    """The table on whichever sheet has the best header."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                cause = f"The workbook unpacks to over the limit of {MAX_FILE_BYTES >> 20} MB."
                raise LimitError(cause, Location(file))
        rows = _best_sheet(data, file, names)
    except FewestError:
        raise
    except Exception as fault:  # openpyxl lets out whatever its parts raise on a damaged file.
        cause = f"This is not a readable xlsx workbook ({fault.__cause__ or fault})."
        raise SuiteError(cause, Location(file)) from None
    return find_table(rows, names, file, unnamed_columns=True)


def _best_sheet(data: bytes, file: str | None, names: ExpectedColumns) -> list[GridRow]:
    # openpyxl warns of the styles and extensions that it skips, and none of them holds a value.
    with (
        warnings.catch_warnings(action="ignore"),
        closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as workbook,
    ):
        sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        scores = [header_score(_rows(sheet), names) for sheet in sheets]
        best = [sheet for sheet, score in zip(sheets, scores, strict=True) if score == max(scores)]
        if len(best) > 1 and max(scores):
            raise SuiteError(
                f"The sheets '{best[0].title}' and '{best[1].title}' both hold a suite. "
                "Save the one to use as a file of its own.",
                Location(file),
            )
        return list(_rows(best[0]))


def _rows(sheet: Any) -> Iterator[GridRow]:
    # Some programs record a wrong size for the sheet, and rows past it would be lost.
    sheet.reset_dimensions()
    for number, cells in enumerate(islice(sheet.iter_rows(), MAX_ROWS), start=1):
        if cells:
            yield number, [_shown(cell) for cell in cells]


def _shown(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case str(text):
            return unescape(text)
        case bool(truth):
            return "TRUE" if truth else "FALSE"
        case int(number) | float(number):
            return _shown_number(number, cell.number_format)
        case datetime() as moment if moment.time() == time():
            return moment.date().isoformat()
    return str(cell.value)


def _shown_number(number: float, number_format: str) -> str:
    """With the zeros and percent sign of a format such as `0.00`, `000` or `0%`; never rounded."""
    digits, decimals, percent = "", "", ""
    if found := _PLAIN_NUMBER_FORMAT.fullmatch(number_format):
        digits, decimals, percent = found.groups("")
    text = f"{number * 100 if percent else number:.15g}"
    if "e" in text:
        return str(number)
    whole, _, fraction = text.partition(".")
    fraction = fraction.ljust(len(decimals), "0")
    return whole.zfill(len(digits)) + (f".{fraction}" if fraction else "") + percent
