"""A suite as the user gave it. What Fewest does not understand is kept, to be written back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from fewest.core.errors import NOWHERE, Location
from fewest.core.tables import ReadTable, Record, Table
from fewest.machines.interpreter import Output
from fewest.machines.step_cells import (
    STEP_COLUMNS,
    cell_of,
    cell_of_inputs,
    cell_of_outputs,
    read_inputs,
    read_outputs,
)


class GivenStep(NamedTuple):
    """None stands for whatever the suite does not say. Inputs and outputs are read on demand."""

    transition: str | None = None
    event: str | None = None
    raw_inputs: object = None
    raw_outputs: object = None
    state: str | None = None
    taken: str | None = None
    deleted: bool = False
    refused: bool = False
    location: Location = NOWHERE
    record: Record | None = None

    @property
    def inputs(self) -> Mapping[str, object]:
        return read_inputs(self.raw_inputs, self.location)

    @property
    def outputs(self) -> tuple[Output, ...] | None:
        return None if self.raw_outputs is None else read_outputs(self.raw_outputs, self.location)


@dataclass(frozen=True, slots=True)
class GivenTest:
    """It was written as JSON `data`, as table `records`, or as one `line`."""

    id: str
    steps: Sequence[GivenStep]
    location: Location = NOWHERE
    data: Mapping[str, Any] | None = None
    records: Sequence[Record] = ()
    line: str | None = None
    configuration: Mapping[str, object] = field(default_factory=dict)
    other_cells: Mapping[str, str] = field(default_factory=dict)
    as_before: bool = False
    """Whether it says that it shows a deleted transition's old behaviour."""


@dataclass(frozen=True, slots=True)
class GivenSuite:
    """It was read from `table`, or from JSON with the user's top-level `own_fields`."""

    tests: Sequence[GivenTest]
    form: Literal["json", "table", "lines"]
    table: ReadTable | None = None
    own_fields: Mapping[str, Any] = field(default_factory=dict)

    def as_data(self, test: GivenTest) -> dict[str, Any]:
        """A test as JSON, with every field or column that it came with."""
        if test.data is not None:
            return {**test.data, "id": test.id}
        if self.table is None:
            _, mark, note = (test.line or "").partition(" #")
            steps = [{"transition": step.transition} for step in test.steps]
            return {"id": test.id, "steps": steps} | ({"note": note.strip()} if mark else {})
        header = self.table.header
        rows = [self.table.cells_by_name(each, range(len(header))) for each in test.records]
        if "path" in header and "transition" not in header:
            return {**rows[0], "id": test.id}
        steps = [{key: row[key] for key in row if key not in ("test", "step")} for row in rows]
        return {"id": test.id, "steps": steps}

    def as_table(self, tests: Sequence[GivenTest]) -> Table:
        """Some of the tests as a table, with every field or column that they came with."""
        if self.table:
            return Table(self.table.header, (each.exact for t in tests for each in t.records))
        rows = [row for test in tests for row in self._rows(test)]
        used = dict.fromkeys((*STEP_COLUMNS[:3], *(key for row in rows for key in row)))
        header = list(dict.fromkeys((*(key for key in STEP_COLUMNS if key in used), *used)))
        return Table(header, ([row.get(key, "") for key in header] for row in rows))

    def _rows(self, test: GivenTest) -> Iterator[dict[str, str]]:
        data = self.as_data(test)
        own = {
            key: cell_of(data[key]) for key in data if key.lower() not in ("id", "steps", "path")
        }
        for number, (step, given) in enumerate(zip(test.steps, _steps_of(data), strict=False), 1):
            cells = {key: cell_of(given[key]) for key in given}
            cells |= {"test": test.id, "step": str(number), "transition": step.transition or ""}
            if step.raw_inputs is not None:
                cells["inputs"] = cell_of_inputs(step.raw_inputs, step.location)
            if step.raw_outputs is not None:
                cells["outputs"] = cell_of_outputs(step.raw_outputs, step.location)
            if number == 1:
                cells |= {f"test {key}" if key in cells else key: own[key] for key in own}
            yield cells


def _steps_of(data: Mapping[str, Any]) -> Iterable[Mapping[str, Any]]:
    """The fields of each step, and then no end of empty ones."""
    steps = next((data[key] for key in data if key.lower() == "steps"), ())
    if isinstance(steps, list | tuple):
        yield from (step if isinstance(step, Mapping) else {} for step in steps)
    while True:
        yield {}
