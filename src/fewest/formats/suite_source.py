"""A suite as the user gave it: a file in any format, an earlier result, or Python data."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from fewest.core.errors import SuiteError
from fewest.core.results import Result
from fewest.core.tables import ReadTable
from fewest.formats.files import FilePath, decode, read_bytes
from fewest.formats.json_data import parse_json
from fewest.formats.tables.grids import MAX_TITLE_ROWS
from fewest.formats.tables.reading import is_workbook, read_table, table_from_python

_TABLE_EXTENSIONS = (".csv", ".tsv", ".tab", ".md")
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{"])')


@dataclass(frozen=True)
class SuiteFile:
    content: bytes
    file: str
    encoding: str | None

    def form(self, key_columns: Collection[str]) -> Literal["data", "table", "lines"]:
        if is_workbook(self.content):
            return "table"
        text, name = self.text(), self.file.lower()
        if name.endswith(".json") or _JSON_START.match(text):
            return "data"
        key = "|".join(map(re.escape, key_columns))
        header = re.compile(rf'(^|[,;\t|])[ "]*({key})[ "]*($|[,;\t|])', re.IGNORECASE)
        top = re.split(r"[\r\n]+", text, maxsplit=MAX_TITLE_ROWS + 1)[: MAX_TITLE_ROWS + 1]
        has_header = any(header.search(line) for line in top if not line.startswith("#"))
        return "table" if has_header or name.endswith(_TABLE_EXTENSIONS) else "lines"

    def table(self, columns: Collection[str]) -> ReadTable:
        return read_table(self.content, self.file, columns, self.encoding)

    def data(self) -> Any:
        return parse_json(self.text(), self.file, SuiteError)

    def text(self) -> str:
        return decode(self.content, self.file, self.encoding, keep_line_ends=True)


@dataclass(frozen=True)
class SuiteData:
    given: Any
    file = None

    def form(self, key_columns: Collection[str]) -> Literal["data"]:
        return "data"

    def table(self, columns: Collection[str]) -> ReadTable:
        if isinstance(self.given, Result):
            table = self.given.table()
            return table_from_python([list(table.header), *map(list, table.rows)], columns)
        return table_from_python(self.given, columns)

    def data(self) -> Any:
        return self.given.to_json() if isinstance(self.given, Result) else self.given

    def text(self) -> str:
        raise TypeError("Python data has no text.")


GivenSuite: TypeAlias = FilePath | Result | Mapping[str, Any] | Iterable[Any]


def suite_source(
    given: "GivenSuite | SuiteFile | SuiteData", encoding: str | None
) -> SuiteFile | SuiteData:
    if isinstance(given, SuiteFile | SuiteData):
        return given
    if isinstance(given, str | os.PathLike):
        return SuiteFile(read_bytes(given), os.fspath(given), encoding)
    return SuiteData(list(given) if isinstance(given, Iterator) else given)
