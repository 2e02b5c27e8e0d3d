"""Reads a table in any format, told apart by content. Line numbers in a workbook are its rows."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from fewest.core.errors import Location, SuiteError
from fewest.core.tables import ReadTable
from fewest.core.tests import Test
from fewest.formats.files import decode
from fewest.formats.json_data import parse_json
from fewest.formats.tables.delimited import parse_delimited
from fewest.formats.tables.grids import ExpectedColumns, GridRow, find_table
from fewest.formats.tables.markdown import has_markdown_table, markdown_rows
from fewest.formats.yaml_nodes import name_of

_ZIP_MARK = b"PK\x03\x04"
_OLD_EXCEL_MARK = b"\xd0\xcf\x11\xe0"
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{])')


def is_workbook(data: bytes) -> bool:
    """Whether these bytes are a workbook, and so must not be decoded as text."""
    return data.startswith((_ZIP_MARK, _OLD_EXCEL_MARK))


def read_table(
    data: bytes, file: str | None, expected: Collection[str], encoding: str | None = None
) -> ReadTable:
    """The table in a file's bytes. Its header is the row that holds the most `expected` names."""
    if data.startswith(_OLD_EXCEL_MARK):
        cause = "This workbook is an old .xls, or has a password. Save it as plain .xlsx or CSV."
        raise SuiteError(cause, Location(file))
    if is_workbook(data):
        from fewest.formats.tables.xlsx import read_xlsx

        return read_xlsx(data, file, ExpectedColumns(expected))
    return parse_table(decode(data, file, encoding, keep_line_ends=True), file, expected)


def parse_table(text: str, file: str | None, expected: Collection[str]) -> ReadTable:
    """As `read_table`, for JSON, Markdown, CSV or TSV that is already text."""
    text = _unfenced(text)
    name = (file or "").lower()
    is_delimited = name.endswith((".csv", ".tsv"))
    if name.endswith(".json") or (not is_delimited and _JSON_START.match(text)):
        return table_from_python(
            parse_json(text, file, SuiteError, numbers_as_text=True), expected, file
        )
    if not is_delimited and has_markdown_table(text):
        return find_table(markdown_rows(text), ExpectedColumns(expected), file)
    return parse_delimited(text, file, ExpectedColumns(expected))


def _unfenced(text: str) -> str:
    """Without the code fence that a table pasted from a chat or a ticket has around it."""
    opening = re.match(r"```\w*(?=[\r\n])", text)
    is_fenced = opening and text.rstrip().endswith(("\n```", "\r```"))
    return text.rstrip()[opening.end() : -3] if opening and is_fenced else text


def table_from_python(tests: Any, expected: Collection[str], file: str | None = None) -> ReadTable:
    """A table from a result's JSON, a list of mappings, or a list of rows under a header."""
    if isinstance(tests, Mapping):
        tests = tests.get("tests", tests.get("include"))
    if isinstance(tests, str | Mapping) or not isinstance(tests, Iterable):
        raise SuiteError("A suite is a list of tests, or has one under 'tests'.", Location(file))
    tests = list(tests)
    names = ExpectedColumns(expected)
    if not tests:
        return ReadTable(list(expected), [], Location(file))
    if all(isinstance(test, list | tuple) for test in tests):
        return find_table([(None, list(map(_text, test))) for test in tests], names, file)
    return find_table(_grid(tests, names, file), names, file)


def _grid(tests: list[Any], names: ExpectedColumns, file: str | None) -> Iterator[GridRow]:
    rows = []
    for number, test in enumerate(tests, start=1):
        if not isinstance(test, Mapping):
            raise SuiteError(f"Test {number} must map names to values.", Location(file))
        cells = _cells(test, names)
        rows.append({names.match(str(key)) or str(key): _text(cells[key]) for key in cells})
    header = list({name: None for row in rows for name in row})
    yield None, header
    for row in rows:
        yield None, [row.get(name, "") for name in header]


def _cells(test: Mapping[Any, Any], names: ExpectedColumns) -> Mapping[Any, Any]:
    """A test as Fewest writes it has an id, and mappings of cells; any other is its cells."""
    if isinstance(test, Test):
        return test.as_row()
    if not isinstance(test.get("values"), Mapping):
        return test
    # The test's id must not pass for the value of a parameter that is called "id".
    cells = {"id": test["id"]} if "id" in test and not names.match("id") else {}
    for key, value in test.items():
        if isinstance(value, Mapping) and key != "values":
            cells.update(value)
    return {**cells, **test["values"]}


def _text(value: Any) -> str:
    return "" if value is None else name_of(value)
