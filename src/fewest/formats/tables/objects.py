"""Reads a table from JSON or Python data, with the user's own fields of any type."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from fewest.core.errors import Location, SuiteError
from fewest.core.suite_json import extras_in
from fewest.core.tables import ReadTable, Record, cell_of, own_name
from fewest.core.tests import Test
from fewest.formats.json_data import WrittenFloat
from fewest.formats.tables.grids import ExpectedColumns, find_table
from fewest.formats.yaml_nodes import name_of

_STATUSES = ("kept", "changed", "new")


def table_from_python(given: Any, expected: Collection[str], file: str | None = None) -> ReadTable:
    """A table from a result's JSON, a list of mappings, or a list of rows under a header."""
    tests, place = given, Location(file)
    if isinstance(given, Mapping):
        tests = given.get("tests", given.get("include"))
    if isinstance(tests, str | Mapping) or not isinstance(tests, Iterable):
        raise SuiteError("A suite is a list of tests, or has one under 'tests'.", place)
    tests, names, extras = list(tests), ExpectedColumns(expected), extras_in(given)
    if not tests:
        return ReadTable(list(expected), [], place, list(expected), extras)
    if all(isinstance(test, list | tuple) for test in tests):
        table, _ = find_table([(None, list(map(_text, test))) for test in tests], names, file)
        return replace(table, extras=replace(extras, parts=[*extras.parts, *table.extras.parts]))
    reader = _ObjectReader(names, place)
    rows = [reader.row(test, number) for number, test in enumerate(tests, start=1)]
    header = list({name: None for row in rows for name in row})
    # Tests without any value still are tests.
    header += [] if names.score(header) or not reader.has_values else list(expected)[:1]
    find_table([(None, header)], names, file)
    # A value is named as the model names it. A list or mapping of the user's own becomes JSON.
    writers = [(name, _text if name in names.exact else _own_text) for name in header]
    cells = ([write(row.get(name)) for name, write in writers] for row in rows)
    records = [
        Record(list(map(str.strip, exact)), exact, place, row)
        for exact, row in zip(cells, rows, strict=True)
    ]
    return ReadTable(header, records, place, header, extras, test_keys=reader.test_keys)


class _ObjectReader:
    def __init__(self, names: ExpectedColumns, place: Location) -> None:
        self._names, self._place = names, place
        self._spellings: dict[object, str] = {}
        # The test's id must not pass for the value of a parameter that is called "id".
        self._id_column = "test id" if names.match("id") else "id"
        self.test_keys: dict[str, str] = {}
        self.has_values = False

    def row(self, test: object, number: int) -> dict[str, Any]:
        """A test as Fewest writes it has an id, and mappings of cells; any other is its cells."""
        if not isinstance(test, Mapping):
            raise SuiteError(f"Test {number} must map names to values.", self._place)
        if isinstance(test, Test):
            return self._spelt(test.as_row())
        if not isinstance(test.get("values"), Mapping):
            return self._spelt(test)
        self.has_values = True
        row = {self._id_column: test["id"]} if "id" in test else {}
        values, fields = self._spelt(test["values"]), {}
        for key, value in test.items():
            if _is_ours(key, test):
                continue
            if isinstance(value, Mapping) and (
                key == "columns" or self._names.score(map(str, value))
            ):
                row |= {own_name(n, values): cell for n, cell in self._spelt(value).items()}
            else:
                fields[str(key)] = value
        row |= values
        for key, value in fields.items():
            column = own_name(key, [*row, key] if self._names.match(key) else row)
            row[column], self.test_keys[column] = value, key
        return row

    def _spelt(self, cells: Mapping[Any, Any]) -> dict[str, Any]:
        spellings, row = self._spellings, dict[str, Any]()
        for key, value in cells.items():
            if key not in spellings:
                spellings[key] = self._names.match(str(key)) or str(key)
            if spellings[key] in row:
                raise SuiteError(f"A test has two values for '{spellings[key]}'.", self._place)
            row[spellings[key]] = value
        return row


def _is_ours(key: object, test: Mapping[Any, Any]) -> bool:
    """Whether Fewest wrote this field of a test, and so writes it anew."""
    match key, test[key]:
        case ("id" | "values", _) | ("leaves", list()):
            return True
        case "invalid", str(column):
            return column in test["values"]
        case "status", status:
            return status in _STATUSES and "leaves" in test
        case (("edits" | "reasons"), list()):
            edits = test.get("edits")
            first = edits[0] if isinstance(edits, list) and edits else None
            return isinstance(first, Mapping) and first.keys() == {"column", "from", "to"}
    return False


def _own_text(value: Any) -> str:
    return cell_of(value) if isinstance(value, list | dict) else _text(value)


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value if type(value) is str else name_of(value)
    if isinstance(value, WrittenFloat):
        return value.text
    return "" if value is None else name_of(value)
