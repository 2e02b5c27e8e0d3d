"""A suite as the user gave it. What Fewest does not understand is kept, to be written back."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any, NamedTuple

from fewest.core.errors import NOWHERE, Location
from fewest.core.tables import Extras, NewRow, ReadTable, Record, Table, beside, cell_of
from fewest.machines.interpreter import Output
from fewest.machines.step_cells import (
    ID_COLUMNS,
    STEP_COLUMNS,
    STEP_FIELDS,
    cell_of_inputs,
    cell_of_outputs,
    own_cells,
    read_inputs,
    read_outputs,
)

# The key in a test's JSON for the rows of its table that are no steps.
OTHER_ROWS = "other rows"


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
    """It was written as JSON `data`, as table `records`, or as one `line` with a `note`."""

    id: str
    steps: Sequence[GivenStep]
    location: Location = NOWHERE
    data: Mapping[str, Any] | None = None
    records: Sequence[Record] = ()
    line: str | None = None
    note: str = ""
    configuration: Mapping[str, object] = field(default_factory=dict)
    other_cells: Mapping[str, str] = field(default_factory=dict)
    as_before: bool = False
    """Whether it says that it shows a deleted transition's old behaviour."""


@dataclass(frozen=True, slots=True)
class GivenSuite:
    """It was read from a `table`, from JSON, or from lines with numbered `comments`."""

    tests: Sequence[GivenTest]
    extras: Extras
    table: ReadTable | None = None
    comments: Sequence[tuple[int, str]] = ()

    @property
    def remarks(self) -> Sequence[Record]:
        return self.table.remarks if self.table else ()

    def as_data(self, test: GivenTest) -> dict[str, Any]:
        """A test as JSON, with every field or column that it came with."""
        if test.data is not None:
            return {**test.data, "id": test.id}
        if self.table is None:
            path = [{"transition": step.transition} for step in test.steps]
            return {"id": test.id, "steps": path} | ({"note": test.note} if test.note else {})
        header = self.table.header
        if not {"transition", "event"}.intersection(header):
            row = self.table.cells_by_name(test.records[0], range(len(header)))
            return {"id": test.id} | beside({"steps": ()}, _without_id(row, test))
        steps, others = self.cells_of(test, range(len(header)))
        steps = [{key: row[key] for key in row if key not in ("test", "step")} for row in steps]
        return {"id": test.id, "steps": steps} | ({OTHER_ROWS: others} if others else {})

    def cells_of(
        self, test: GivenTest, positions: Sequence[int]
    ) -> tuple[list[dict[str, str]], list[dict[str, str]]]:
        """Some cells of a test's rows: of each step, and of each row that is no step."""
        assert self.table
        stepped = [step.record for step in test.steps if step.record]
        ids = set(map(id, stepped))
        others = [record for record in test.records if id(record) not in ids]
        named = self.table.cells_by_name
        return [named(r, positions) for r in stepped], [named(r, positions) for r in others]

    def as_table(self, tests: Sequence[GivenTest], constants: Iterable[str]) -> Table:
        """Some of the tests as a table, with every field or column that they came with."""
        if self.table:
            kept = (NewRow(test.id, {}, record) for test in tests for record in test.records)
            # These cells say what a test is, so a workbook must keep the values of their formulas.
            read = {*ID_COLUMNS, *STEP_COLUMNS, *STEP_FIELDS, "path", "configuration"}
            positions = {name: at for at, name in enumerate(self.table.header) if name in read}
            return self.table.rewritten((), positions, kept)
        rows = [row for test in tests for row in self._rows(test, constants)]
        used = dict.fromkeys((*STEP_COLUMNS[:3], *(key for row in rows for key in row)))
        header = list(dict.fromkeys((*(key for key in STEP_COLUMNS if key in used), *used)))
        return Table(header, ([row.get(key, "") for key in header] for row in rows))

    def _rows(self, test: GivenTest, constants: Iterable[str]) -> Iterator[dict[str, str]]:
        data = self.as_data(test)
        path = "steps" if any(str(key).lower() == "steps" for key in data) else "path"
        own = {key: data[key] for key in data if str(key).lower() not in ("id", path)}
        fields = chain(listed_steps(data), repeat({}))
        for number, (step, given) in enumerate(zip(test.steps, fields, strict=False), 1):
            cells = {"test": test.id, "step": str(number), "transition": step.transition or ""}
            read = {key: str(key).strip().lower() for key in given}
            read = {key: name for key, name in read.items() if name in STEP_FIELDS}
            cells |= {name: cell_of(given[key]) for key, name in read.items() if name not in cells}
            if step.raw_inputs is not None:
                cells["inputs"] = cell_of_inputs(step.raw_inputs, step.location)
            if step.raw_outputs is not None:
                cells["outputs"] = cell_of_outputs(step.raw_outputs, step.location)
            of_step = {key: given[key] for key in given if key not in read}
            yield cells | own_cells(of_step, own if number == 1 else {}, constants)

    def among_comments(self, lines: Iterable[tuple[GivenTest | None, str]]) -> Iterator[str]:
        """The lines of some tests, new ones last, with the comments where they stood."""
        comments = deque(self.comments)
        for test, line in lines:
            while comments and (test is None or comments[0][0] < (test.location.line or 0)):
                yield comments.popleft()[1]
            yield line
        yield from (text for _, text in comments)

    def beyond_steps(self, tests: Sequence[GivenTest], only_paths: bool) -> list[str]:
        """The columns or fields in use that steps do not hold, or that paths do not."""
        held = {"id", "test", "step", "steps", "path", "transition", "covers"}
        held.update(() if only_paths else (*STEP_FIELDS, "configuration", "also_enabled"))
        objects = (
            each for data in map(self.as_data, tests) for each in chain([data], listed_steps(data))
        )
        used = {str(key): None for each in objects for key in each if each[key] not in ("", None)}
        return [name for name in used if name.lower() not in held]


def _without_id(row: Mapping[str, str], test: GivenTest) -> dict[str, str]:
    """A row's cells. One under `id` is the user's own, if the test is named elsewhere."""
    is_own = row.get("id", "").strip() not in ("", test.id)
    return beside({"id": ""}, row) if is_own else {key: row[key] for key in row if key != "id"}


def listed_steps(data: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """The fields of each step."""
    steps = next((data[key] for key in data if str(key).lower() == "steps"), ())
    listed = steps if isinstance(steps, list | tuple) else ()
    return [step if isinstance(step, Mapping) else {} for step in listed]
