"""A machine's suite as a table: one step a row or, with a `path` column, one test a row."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fewest.core.errors import SuiteError, did_you_mean
from fewest.core.tables import ReadTable, Record
from fewest.formats.machines.suite_data import is_true, step_from_fields
from fewest.formats.machines.suite_lines import distinct, steps_in
from fewest.machines.existing.given_suite import STEP_COLUMNS, GivenSuite, GivenTest
from fewest.machines.existing.step_cells import read_inputs
from fewest.machines.grouping import grouped

_ID_COLUMNS = ("test", "test id", "test case", "id")
COLUMNS = (
    *STEP_COLUMNS,
    *_ID_COLUMNS,
    *("path", "note", "taken", "deleted", "refused", "has_deleted", "configuration"),
)


class _Row(NamedTuple):
    record: Record
    columns: Mapping[str, int]

    def __call__(self, column: str) -> str:
        return self.record.cells[self.columns[column]] if column in self.columns else ""

    @property
    def number(self) -> float | None:
        try:
            return float(self("step"))
        except ValueError:
            return None


def suite_from_table(table: ReadTable) -> GivenSuite:
    columns = {name: index for index, name in enumerate(table.header) if name in COLUMNS}
    rows = [_Row(record, columns) for record in table.records]
    id_column = next((name for name in _ID_COLUMNS if name in columns), "")
    if "transition" in columns or "event" in columns:
        by_test = grouped(_with_test_ids(rows, id_column))
        tests = [
            _test(name, _in_step_order(name, own), table.header) for name, own in by_test.items()
        ]
    elif "path" in columns:
        tests = [
            GivenTest(
                row(id_column) or str(number),
                steps_in(row("path")),
                row.record.location,
                rows=[row.record.exact],
            )
            for number, row in enumerate(rows, 1)
        ]
    else:
        cause = "The table needs a column 'transition', 'event' or 'path'."
        raise SuiteError(cause + did_you_mean("transition", table.header), table.location)
    return GivenSuite(distinct(tests), "table", table.header)


def _with_test_ids(rows: list[_Row], id_column: str) -> Iterator[tuple[str, _Row]]:
    """An empty id continues the test above. With no ids at all, each step 1 starts a test."""
    name, count = "", 0
    for row in rows:
        if id_column:
            name = row(id_column) or name
        elif not name or row.number == 1:
            count += 1
            name = str(count)
        if not name:
            raise SuiteError(f"The first row needs an id under '{id_column}'.", row.record.location)
        yield name, row


def _in_step_order(name: str, rows: list[_Row]) -> list[_Row]:
    """Sorting a sheet shuffles its rows, but not their step numbers."""
    numbered: dict[float, _Row] = {}
    for row in rows:
        if (number := row.number) is None:
            return rows
        if numbered.setdefault(number, row) is not row:
            raise SuiteError(f"Test {name} has two steps {row('step')}.", row.record.location)
    return [numbered[number] for number in sorted(numbered)]


def _test(name: str, rows: list[_Row], header: Sequence[str]) -> GivenTest:
    steps = []
    for record, columns in rows:
        fields = {column: record.cells[index] for column, index in columns.items()}
        if step := step_from_fields(fields, record.location):
            steps.append(step)
    first = rows[0]
    # A column that is named after a constant configures the test. Only the model can tell.
    cells = zip(header, first.record.cells, strict=True)
    settings = {column: cell for column, cell in cells if cell and column not in first.columns}
    return GivenTest(
        name,
        steps,
        first.record.location,
        rows=[row.record.exact for row in rows],
        configuration=read_inputs(first("configuration"), first.record.location),
        other_cells=settings,
        as_before=is_true(first("has_deleted")),
    )
