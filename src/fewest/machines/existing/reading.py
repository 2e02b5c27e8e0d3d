"""Reads a machine's suite in any of its three forms.

These are JSON or Python data; a table, with one step a row or, with a `path` column, one test a
row; and lines of `ID: t1 t4 t8`, where `#` starts a comment.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import zip_longest
from math import inf
from typing import Any, NamedTuple

from fewest.core.errors import NOWHERE, Location, SuiteError, did_you_mean
from fewest.core.grouping import grouped
from fewest.core.kind import SuiteSource
from fewest.core.suite_json import extras_in
from fewest.core.tables import Extras, ReadTable, Record, quoted_line
from fewest.machines.existing.given_suite import GivenStep, GivenSuite, GivenTest
from fewest.machines.step_cells import ID_COLUMNS, STEP_COLUMNS, read_inputs

_COLUMNS = (
    *STEP_COLUMNS,
    *ID_COLUMNS,
    *("path", "note", "taken", "deleted", "refused", "has_deleted", "configuration"),
)
_ANSWERED = "answered by "
_LINE = re.compile(
    r'(?:(?:"((?:[^"]|"")*+)"|([^:#"]*+))\s*+:)?((?:"[^"]*+"|\S[^\s"]*+|\s++(?!#))*+)'
)
_NAME = re.compile(r'"((?:[^"]|"")*)"|((?:(?!->)[^\s,;\u2192])+)')


def read_suite(source: SuiteSource) -> GivenSuite:
    match source.form(("transition", "event", "path")):
        case "data":
            return _suite_from_data(source.data(), source.file)
        case "table":
            return _suite_from_table(source.table(_COLUMNS))
    return _suite_from_lines(source.text(), source.file)


def id_column(table: ReadTable) -> str | None:
    return next((name for name in ID_COLUMNS if name in table.header), None)


def _suite_from_data(data: Any, file: str | None = None) -> GivenSuite:
    """A list of tests, a mapping with `tests`, or a mapping from ids to paths."""
    place, extras = Location(file), Extras("json")
    if isinstance(data, Mapping):
        if "tests" in (fields := _folded(data)):
            data, extras = fields["tests"], extras_in(data)
        elif not all(isinstance(path, str | list | tuple) for path in data.values()):
            cause = "A suite is a list of tests, or has one under 'tests'."
            raise SuiteError(cause + did_you_mean("tests", map(str, data)), place)
    if isinstance(data, Mapping):
        data = [
            {**test, "id": name} if isinstance(test, Mapping) else {"id": name, "steps": test}
            for name, test in data.items()
        ]
    if isinstance(data, str) or not isinstance(data, Iterable):
        raise SuiteError("A suite is a list of tests, or has one under 'tests'.", place)
    tests = [_test_from_data(test, number, place) for number, test in enumerate(data, 1)]
    return GivenSuite(_distinct(tests), extras)


def _test_from_data(data: Any, number: int, place: Location) -> GivenTest:
    if not isinstance(data, Mapping):
        data = {"id": number, "steps": data}
    fields = _folded(data)
    name = str(fields.get("id", number)).strip()
    listed = fields.get("steps", fields.get("path"))
    if isinstance(listed, str):
        steps = _steps_in(listed)
    elif isinstance(listed, list | tuple):
        steps = [_step(step, name, place) for step in listed]
    else:
        raise SuiteError(f"Test {name} needs a list of 'steps'.", place)
    return GivenTest(
        name,
        steps,
        place,
        data=data,
        configuration=read_inputs(fields.get("configuration"), place),
        as_before=_is_true(fields.get("has_deleted")),
    )


def _step(data: Any, test: str, place: Location) -> GivenStep:
    if isinstance(data, str | int):
        return _bare_step(str(data).strip())
    if not isinstance(data, Mapping):
        raise SuiteError(f"A step of test {test} is neither an id nor an object.", place)
    if (step := _step_from_fields(_folded(data), place)) is None:
        raise SuiteError(f"A step of test {test} needs a 'transition' or an 'event'.", place)
    return step


def _step_from_fields(fields: Mapping[str, Any], place: Location = NOWHERE) -> GivenStep | None:
    """The step in a JSON object or a table row, unless it names no transition and no event."""
    transition, event, state, taken = (
        None if (value := fields.get(key)) is None else str(value).strip() or None
        for key in ("transition", "event", "state", "taken")
    )
    notes = str(fields.get("note") or "").split("; ")
    refused = _is_true(fields.get("refused")) or "refused" in notes
    answering = (note.removeprefix(_ANSWERED) for note in notes if note.startswith(_ANSWERED))
    taken = taken or next(answering, None)
    # A refusal with no event says that no transition fires by itself.
    if transition is None and event is None and not (refused or taken):
        return None
    return GivenStep(
        transition,
        event,
        fields.get("inputs"),
        fields.get("outputs"),
        state,
        taken,
        deleted=_is_true(fields.get("deleted")) or "deleted" in notes,
        refused=refused,
        location=place,
    )


def _is_true(value: object) -> bool:
    return value is not None and str(value).strip().lower() in ("true", "yes", "1")


def _folded(data: Mapping[Any, Any]) -> Mapping[str, Any]:
    return {str(key).strip().lower(): value for key, value in data.items()}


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


def _suite_from_table(table: ReadTable) -> GivenSuite:
    columns = {name: index for index, name in enumerate(table.header) if name in _COLUMNS}
    ids = id_column(table) or ""
    table = table.with_remarks(list(_remarks(table, columns, ids)))
    rows = [_Row(record, columns) for record in table.records]
    if "transition" in columns or "event" in columns:
        by_test = grouped(_with_test_ids(rows, ids))
        tests = [
            _test(name, _in_step_order(name, own), table.header) for name, own in by_test.items()
        ]
    elif "path" in columns:
        tests = [
            GivenTest(
                row(ids) or str(number),
                _steps_in(row("path")),
                row.record.location,
                records=[row.record],
            )
            for number, row in enumerate(rows, 1)
        ]
    else:
        cause = "The table needs a column 'transition', 'event' or 'path'."
        raise SuiteError(cause + did_you_mean("transition", table.header), table.location)
    return GivenSuite(_distinct(tests), table.extras, table)


def _remarks(table: ReadTable, columns: Mapping[str, int], ids: str) -> Iterator[Record]:
    """The rows of no test: notes before the first, headings, comments, totals, the header again."""
    keys = [columns[name] for name in ("transition", "event", "path") if name in columns]
    stepless = table.records
    for at in keys:
        stepless = [each for each in stepless if not each.cells[at]]
    if not stepless and not any(map(table.repeats_header, table.records)):
        return
    apart = set(map(id, stepless))
    named = {_Row(each, columns)(ids) for each in table.records if id(each) not in apart}
    has_begun = False
    for record, following in zip_longest(table.records, table.records[1:]):
        is_remark = table.repeats_header(record)
        if id(record) in apart and not is_remark:
            name = _Row(record, columns)(ids)
            is_loose = not name and (not has_begun or not {"transition", "event"} & columns.keys())
            # Words alone in a row name no test, unless its steps follow without an id.
            is_followed = following is not None and not _Row(following, columns)(ids)
            is_heading = bool(name) and record.lone_words > 1 and not is_followed
            is_apart = record.is_aside or is_heading
            is_remark = is_loose or (is_apart and not (name and name in named))
        if is_remark:
            yield record
        else:
            has_begun = True


def _with_test_ids(rows: list[_Row], ids: str) -> Iterator[tuple[str, _Row]]:
    """An empty id continues the test above. With no ids at all, each step 1 starts a test."""
    name, count = "", 0
    for row in rows:
        if ids:
            name = row(ids) or name
        elif not name or row.number == 1:
            count += 1
            name = str(count)
        if not name:
            raise SuiteError(f"The first row needs an id under '{ids}'.", row.record.location)
        yield name, row


def _in_step_order(name: str, rows: list[_Row]) -> list[_Row]:
    """Sorting a sheet shuffles its rows, but not their step numbers."""
    numbers = [number for row in rows if (number := row.number) is not None]
    unnumbered = [row for row in rows if row.number is None]
    is_repeating = len(set(numbers)) < len(numbers)
    if any(is_repeating or row("transition") or row("event") for row in unnumbered):
        return rows
    # A row that is no step and has no number stays after the one above it.
    groups: dict[float, list[_Row]] = {}
    above = -inf
    for row in rows:
        if row.number in groups:
            raise SuiteError(f"Test {name} has two steps {row('step')}.", row.record.location)
        above = above if row.number is None else row.number
        groups.setdefault(above, []).append(row)
    return [row for number in sorted(groups) for row in groups[number]]


def _test(name: str, rows: list[_Row], header: Sequence[str]) -> GivenTest:
    steps = []
    for record, columns in rows:
        fields = {column: record.cells[index] for column, index in columns.items()}
        if step := _step_from_fields(fields, record.location):
            steps.append(step._replace(record=record))
    first = rows[0]
    # What holds for the whole test may stand in any of its rows, as after a new first step.
    by_column = zip(*(row.record.cells for row in rows), strict=True)
    whole = [next(filter(None, column), "") for column in by_column]
    configuration = (
        whole[first.columns["configuration"]] if "configuration" in first.columns else ""
    )
    # A column that is named after a constant configures the test. Only the model can tell.
    cells = zip(header, whole, strict=True)
    settings = {column: cell for column, cell in cells if cell and column not in first.columns}
    return GivenTest(
        name,
        steps,
        first.record.location,
        records=[row.record for row in rows],
        configuration=read_inputs(configuration, first.record.location),
        other_cells=settings,
        as_before=_is_true(first("has_deleted")),
    )


def _suite_from_lines(text: str, file: str | None) -> GivenSuite:
    tests: list[GivenTest] = []
    numbered = list(enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1))
    comments = [(number, line) for number, line in numbered if line.startswith("#")]
    lines = [
        (number, line, match)
        for number, line in numbered
        if line and not line.startswith("#") and (match := _LINE.match(line))
    ]
    if not text.strip():
        raise SuiteError("The file is empty.", Location(file))
    has_ids = any(match[1] or match[2] for _, _, match in lines)
    for number, line, match in lines:
        name, place = (
            (match[2] or (match[1] or "").replace('""', '"')).strip(),
            Location(file, number),
        )
        if has_ids and not name:
            cause = "This line has no id. Write a test as 'ID: t1 t4 t8', and a comment after '#'."
            raise SuiteError(cause, place)
        name, note = name or str(len(tests) + 1), line[match.end() :].strip()[1:].strip()
        tests.append(GivenTest(name, _steps_in(match[3]), place, line=line, note=note))
    extras = Extras("lines", [quoted_line(number, [line]) for number, line in comments])
    return GivenSuite(_distinct(tests), extras, comments=comments)


def _steps_in(path: str) -> list[GivenStep]:
    """Transition ids with spaces, commas or arrows between them."""
    return [
        _bare_step(name or quoted.replace('""', '"'))
        for quoted, name in _NAME.findall(path)
        if quoted or name != ">"
    ]


@lru_cache(maxsize=1 << 16)  # A large suite repeats few ids very often.
def _bare_step(transition: str) -> GivenStep:
    return GivenStep(transition)


def _distinct(tests: list[GivenTest]) -> list[GivenTest]:
    """The tests, once it is known that no two share an id."""
    seen: dict[str, GivenTest] = {}
    for test in tests:
        if (first := seen.setdefault(test.id, test)) is not test:
            also = f"; the first is on line {first.location.line}" if first.location.line else ""
            raise SuiteError(f"Two tests have the id '{test.id}'{also}.", test.location)
    return tests
