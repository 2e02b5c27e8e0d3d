"""Reads a machine's suite, in whichever of its three forms the content shows."""

import re

from fewest.core.errors import SuiteError
from fewest.formats.files import decode
from fewest.formats.json_data import parse_json
from fewest.formats.machines.suite_data import suite_from_data
from fewest.formats.machines.suite_lines import suite_from_lines
from fewest.formats.machines.suite_table import COLUMNS, suite_from_table
from fewest.formats.tables.grids import MAX_TITLE_ROWS
from fewest.formats.tables.reading import is_workbook, parse_table, read_table
from fewest.machines.existing.given_suite import GivenSuite

_TABLE_EXTENSIONS = (".csv", ".tsv", ".tab", ".md")
_HEADER = re.compile(r'(^|[,;\t|])[ "]*(transition|event|path)[ "]*($|[,;\t|])', re.IGNORECASE)


def read_machine_suite(data: bytes, file: str | None, encoding: str | None = None) -> GivenSuite:
    """JSON, a table with one step a row, or lines of `ID: t1 t4 t8`."""
    if is_workbook(data):
        return suite_from_table(read_table(data, file, COLUMNS))
    text = decode(data, file, encoding, keep_line_ends=True)
    name = (file or "").lower()
    if name.endswith(".json") or re.match(r'\s*(\{\s*["}]|\[\s*[\[\]{"])', text):
        return suite_from_data(parse_json(text, file, SuiteError), file)
    top = re.split(r"[\r\n]+", text, maxsplit=MAX_TITLE_ROWS + 1)[: MAX_TITLE_ROWS + 1]
    has_header = any(_HEADER.search(line) for line in top if not line.startswith("#"))
    if has_header or name.endswith(_TABLE_EXTENSIONS):
        return suite_from_table(parse_table(text, file, COLUMNS))
    return suite_from_lines(text, file)
