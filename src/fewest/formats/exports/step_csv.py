"""CSV for test-management tools: a row to each step, with its action and its expected result.

The suite's own columns follow those, so that Fewest reads the file back as the same suite.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from fewest.core.results import Result
from fewest.core.tables import Table
from fewest.formats.exports.step_texts import machine_of, step_text
from fewest.formats.tables.delimited import csv_chunks
from fewest.machines.model import Machine

_LEADING = ("test", "title", "step", "action", "expected result")


def write_steps(result: Result) -> Iterator[str]:
    machine, table = machine_of(result), result.table()
    rows = _steps(machine, table) if machine else _one_step_each(result, table)
    taken = set() if machine else {each.column.casefold() for each in _columns_of(result)}
    leading = [f"{name} (for the tester)" if name in taken else name for name in _LEADING]
    is_own_export = set(leading) <= set(table.header)
    # Where the suite has one of these columns already, its own cells win.
    kept = [index for index, name in enumerate(table.header) if name not in leading]
    header = [*leading, *(table.header[index] for index in kept)]

    def merged(made: Sequence[str], cells: Sequence[str]) -> list[str]:
        given = dict(zip(table.header, cells, strict=True))
        if is_own_export:
            # The row may have been repaired since.
            del given[leading[3]]
        first = [given.get(name) or text for name, text in zip(leading, made, strict=True)]
        return [*first, *(cells[index] for index in kept)]

    return csv_chunks(Table(header, (merged(made, cells) for made, cells in rows)))


def _columns_of(result: Any) -> list[Any]:
    return [*result.model.parameters, *result.model.expectations]


def _steps(machine: Machine, table: Table) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
    name = ""
    for cells in table.rows:
        fields = dict(zip(table.header, cells, strict=True))
        name = fields.get("test") or fields.get("id") or name
        step = step_text(machine, fields)
        made = name, f"{machine.name} {name}", fields.get("step", ""), step.action
        yield (*made, "; ".join(step.expectations)), cells


def _one_step_each(result: Any, table: Table) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
    model = result.model
    inputs = [each.column for each in model.parameters if not each.node.result]
    outcomes = [each.column for each in _columns_of(result) if each.column not in inputs]
    for test, cells in zip(result.to_json()["tests"], table.rows, strict=True):
        values = dict(zip(table.header, cells, strict=True))
        action, expected = _settings(values, inputs), _settings(values, outcomes)
        yield (
            (
                test["id"],
                f"{PurePath(model.file or 'Test').stem} {test['id']}",
                "1",
                action,
                expected,
            ),
            cells,
        )


def _settings(values: Mapping[str, str], columns: Sequence[str]) -> str:
    return "; ".join(f"{column} = {values[column]}" for column in columns if values.get(column))
