"""Brings a user's suite for a machine up to date: renews its expectations, and adds to it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from fewest.core.coverage import Finding
from fewest.core.kind import Generated, SuiteSource, Upkeep
from fewest.core.options import Options
from fewest.core.tables import ReadTable, Record, Table
from fewest.machines.change.comparison import Change
from fewest.machines.existing.given_suite import GivenSuite, GivenTest
from fewest.machines.existing.reading import id_column, read_suite
from fewest.machines.existing.running import configuration_of
from fewest.machines.existing.verdicts import Judge
from fewest.machines.generate import KeptTest, plan_suite
from fewest.machines.goals.data_goals import AnyGoal
from fewest.machines.model import Machine
from fewest.machines.scenario import Scenario, ScenarioList, step_rows
from fewest.machines.step_cells import STEP_COLUMNS
from fewest.machines.steps import Step

# What Fewest writes anew, and so does not carry over as the user's own.
_FLAGS = ("taken", "deleted", "refused", "has_deleted")
_OUR_COLUMNS = {*STEP_COLUMNS, *_FLAGS, "path", "covers", "requirements", "configuration"}
_OUR_FIELDS = {*_OUR_COLUMNS, "id", "steps", "also_enabled"}
_OUR_NOTES = ("deleted", "refused", "answered by ", "also enables ")


def updated_suite(
    machine: Machine,
    change: Change | None,
    goals: Sequence[AnyGoal],
    options: Options,
    source: SuiteSource,
) -> Generated[Scenario]:
    suite, judge = read_suite(source), Judge(machine, change)
    origins, kept, changed, invalid = [], [], {}, []
    for test in suite.tests:
        verdict = judge.run(judge.follow(test), choose_inputs=True)
        if verdict.run is None:
            reason = "the suite has too many steps without inputs"
            unsolved = Finding(f"test {test.id}", reason, {"id": test.id, "reason": reason})
            invalid.append(verdict.finding(verdict.invalid) if verdict.invalid else unsolved)
            continue
        if verdict.stale:
            changed[test.id] = verdict.finding(verdict.stale)
        origins.append(test)
        kept.append(KeptTest(_renewed(machine, suite, test, verdict.run), verdict.route.first_jump))
    planned = plan_suite(machine, change, goals, options, kept, [test.id for test in suite.tests])
    tests, table = planned.coverage.tests, suite.table
    upkeep = Upkeep(
        staying=[test.id for test in origins],
        changed=changed,
        invalid=invalid,
        own_columns=[table.header[at] for at in _own_columns(table)] if table else (),
        own_fields=suite.own_fields,
    )
    if table is None:
        return planned.generated(ScenarioList(machine, tests), upkeep)
    return planned.generated(_KeptTable(machine, tests, table, origins), upkeep)


def _renewed(machine: Machine, suite: GivenSuite, test: GivenTest, run: Sequence[Step]) -> Scenario:
    """The test with the model's answers as its expectations, and the user's own fields."""
    run = [
        # Without the old model, the run knows nothing of a path from a deleted transition on.
        replace(step, transition=name, deleted=name is not None and name not in machine.by_id)
        for given, step in zip(test.steps, run, strict=True)
        for name in [step.transition or given.transition]
    ]
    of_steps: Sequence[Mapping[str, Any]]
    if table := suite.table:
        columns = _own_columns(table)
        stepped = [step.record for step in test.steps if step.record]
        of_steps = [table.cells_by_name(record, columns) for record in stepped]
        others = [
            table.cells_by_name(each, columns) for each in test.records if each not in stepped
        ]
        # A row without a step is the whole test, or else a remark between steps.
        of_test: Mapping[str, Any] = {"other rows": others} if stepped and others else {}
        of_test = of_test if stepped else others[0]
    else:
        data = suite.as_data(test)
        listed = data.get("steps")
        of_steps = list(map(_own_fields, listed)) if isinstance(listed, list) else []
        of_test = _own_fields(data)
    if len(of_steps) == len(run):
        run = [replace(s, own_fields=_own_notes(own)) for s, own in zip(run, of_steps, strict=True)]
    configuration = configuration_of(machine, test)
    return Scenario(test.id, run, configuration=configuration, own_fields=_own_notes(of_test))


def _own_columns(table: ReadTable) -> list[int]:
    ours = {*_OUR_COLUMNS, id_column(table)}
    return [
        at
        for at, name in enumerate(table.header)
        if name not in ours and (name != "note" or _has_own_note(table, at))
    ]


def _has_own_note(table: ReadTable, position: int) -> bool:
    return any(_own_notes({"note": record.exact[position]}) for record in table.records)


def _own_fields(fields: object) -> dict[str, Any]:
    if not isinstance(fields, Mapping):
        return {}
    return {key: value for key, value in fields.items() if str(key).lower() not in _OUR_FIELDS}


def _own_notes(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields, without the parts of a note that Fewest wrote."""
    own = dict(fields)
    notes = str(own.pop("note", None) or "").split("; ")
    note = "; ".join(each for each in notes if not each.startswith(_OUR_NOTES))
    return own | ({"note": note} if note else {})


class _KeptTable(ScenarioList):
    """Tests that are written into the user's table. The first come from `origins`."""

    def __init__(
        self,
        machine: Machine,
        tests: Sequence[Scenario],
        table: ReadTable,
        origins: Sequence[GivenTest],
    ) -> None:
        super().__init__(machine, tests)
        self._table, self._origins = table, origins

    def table(self) -> Table:
        header = [*STEP_COLUMNS, "note", "covers"]
        if any(test.requirements for test in self):
            header.append("requirements")
        names = {name: name for name in (*header, *_FLAGS)} | {"test": id_column(self._table)}
        given = {name: at for at, name in reversed(list(enumerate(self._table.header)))}
        positions = {name: given[column] for name, column in names.items() if column in given}
        pairs = zip_longest(self, self._origins)
        return self._table.rewritten(header, positions, (row for p in pairs for row in _rows(*p)))


def _rows(
    test: Scenario, origin: GivenTest | None
) -> Iterator[tuple[dict[str, str], Record | None]]:
    """A test's rows, each with the record that it replaces. Rows without a step stay in place."""
    rows = [
        {"covers": "", **cells, **_flags(step)}
        for cells, step in zip(step_rows(test), test.steps, strict=True)
    ]
    records = origin.records if origin else ()
    stepped = [step.record for step in origin.steps if step.record] if origin else []
    if not stepped:
        yield from zip_longest(rows or [{"test": test.id}], records[:1])
        yield from (({"test": test.id}, record) for record in records[1:])
        return
    by_record = {id(record): cells for record, cells in zip(stepped, rows, strict=True)}
    for record in records:
        cells = by_record.get(id(record), {"test": test.id})
        if len(stepped) < len(records):
            # The other rows may have numbers too, which the steps must not take.
            cells.pop("step", None)
        yield cells, record


def _flags(step: Step) -> dict[str, str]:
    data = step.to_json()
    return {name: str(data.get(name, "")) for name in _FLAGS}
