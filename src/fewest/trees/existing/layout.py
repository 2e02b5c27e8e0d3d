"""Writes tests back in the shape of the table that they came from."""

from collections.abc import Iterator, Sequence
from typing import Any

from fewest.core.tables import Table
from fewest.trees.existing.matching import ExistingSuite, ExistingTest


def table_like(
    suite: ExistingSuite, rendered: Table, origins: Sequence[ExistingTest | None]
) -> Table:
    """The model's columns from `rendered`, with the user's own from each row's origin.

    Columns keep their order. Those that the table lacked follow the last one of the model's.
    """
    model, columns = suite.model, suite.columns
    width = len(rendered.header)
    source = {position: index for index, position in columns.parameters.items()}
    for index, expectation in enumerate(model.expectations, start=len(model.parameters)):
        if expectation.column in columns.expectations:
            source[columns.expectations[expectation.column]] = index
    # Indices into the rendered row followed by the original one.
    order = [source.get(position, width + position) for position in range(len(suite.table.header))]
    after = max(source, default=-1) + 1
    order[after:after] = sorted(set(range(width)) - set(source.values()))
    blank = [""] * len(suite.table.header)

    def arranged(cells: Sequence[str], original: Sequence[str]) -> list[str]:
        both = [*cells, *original]
        return [both[index] for index in order]

    def rows() -> Iterator[list[str]]:
        for cells, origin in zip(rendered.rows, origins, strict=True):
            yield arranged(cells, origin.record.exact if origin else blank)

    return Table(arranged(rendered.header, suite.table.header), list(rows()))


def own_cells(suite: ExistingSuite, test: ExistingTest) -> dict[str, Any]:
    """What a test's JSON gains from the user's own columns."""
    cells: dict[str, str] = {}
    for position in suite.columns.own:
        name = suite.table.header[position]
        if name == "id" and position == suite.id_position:
            continue
        # JSON has no room for two columns of one name, nor for a column without one.
        unique = name if name and name not in cells else f"{name} (column {position + 1})".strip()
        cells[unique] = test.record.exact[position]
    return {"columns": cells} if cells else {}


def typed_values(suite: ExistingSuite, test: ExistingTest) -> dict[str, Any]:
    """The cells of a test under the model's columns, as JSON holds them."""
    model = suite.model
    values: dict[str, Any] = {}
    for parameter, cell in zip(model.parameters, test.cells, strict=True):
        if cell.value >= 0 and model.is_feature_model:
            values[parameter.column] = parameter.values[cell.value].data
        elif cell.value >= 0 and parameter.is_invalid(cell.value):
            values[parameter.column] = cell.text.removeprefix(model.invalid_marker)
        elif cell.text or cell.value >= 0:
            values[parameter.column] = cell.text
    for column, position in suite.columns.expectations.items():
        if test.record.cells[position]:
            values[column] = test.record.cells[position]
    return values


def typed_row(suite: ExistingSuite, test: ExistingTest) -> list[str]:
    """A test's row of the table, with its values spelt as the model spells them."""
    cells = list(test.record.exact)
    for index, position in suite.columns.parameters.items():
        cells[position] = test.cells[index].text
    return cells
