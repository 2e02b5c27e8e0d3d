"""Tells the user's own columns and fields in a machine's suite from those that Fewest wrote."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from fewest.core.tables import ReadTable, beside
from fewest.machines.existing.given_suite import OTHER_ROWS, GivenSuite, GivenTest, listed_steps
from fewest.machines.existing.reading import id_column
from fewest.machines.model import Machine
from fewest.machines.step_cells import STEP_COLUMNS, STEP_FIELDS

_OUR_NOTE = re.compile(r"deleted|refused|(answered by|also enables) .*", re.DOTALL)
_OF_TESTS = ("has_deleted", "configuration")
_OF_STEPS = (*STEP_FIELDS, "also_enabled")
_GOAL_LABEL = re.compile(r"[a-z][a-z_-]* (.*)", re.DOTALL)


class OwnData:
    """`covers` and `requirements` are Fewest's only where they read as Fewest writes them."""

    def __init__(self, machine: Machine, suite: GivenSuite) -> None:
        self.machine, self.suite = machine, suite

    @cached_property
    def columns(self) -> list[int]:
        """The positions of the user's own columns in a table. A `note` may be shared."""
        if (table := self.suite.table) is None:
            return []
        ours = {*STEP_COLUMNS, *STEP_FIELDS, *_OF_TESTS, id_column(table)}
        if not {"transition", "event"}.intersection(table.header):
            ours.add("path")
        written = self.written_columns.values()
        return [
            at
            for at, name in enumerate(table.header)
            if name not in ours
            and at not in written
            and (name != "note" or any(_own_note(each.exact[at]) for each in table.records))
        ]

    @property
    def column_names(self) -> list[str]:
        table = self.suite.table
        return [table.typed_header[at] for at in self.columns] if table else []

    @cached_property
    def written_columns(self) -> dict[str, int]:
        """The positions of the columns `covers` and `requirements` that Fewest wrote."""
        table, found = self.suite.table, {}
        if table is None or not {*STEP_COLUMNS[1:], "note"} <= set(table.header):
            return {}
        for name, separator in ("covers", "; "), ("requirements", ", "):
            for at, column in enumerate(table.header):
                if column in (name, spare_name(name)) and self._holds_ours(
                    table, at, name, separator
                ):
                    found[name] = at
        return found if "covers" in found else {}

    def _holds_ours(self, table: ReadTable, at: int, name: str, separator: str) -> bool:
        cells = {record.cells[at] for record in table.records} - {""}
        return all(self._is_ours(name, cell.split(separator)) for cell in cells)

    def _is_ours(self, name: str, items: object) -> bool:
        if not isinstance(items, list | tuple) or not all(isinstance(x, str) for x in items):
            return False
        if name == "requirements":
            return all(item in self.machine.requirements.requirements for item in items)
        labels = map(_GOAL_LABEL.fullmatch, items)
        return all(label and self._model_names.search(label[1]) for label in labels)

    @cached_property
    def _model_names(self) -> re.Pattern[str]:
        """Finds what a goal may name, in this version of the model or in the suite's."""
        steps = {step[:2] + step[4:6] for test in self.suite.tests for step in test.steps}
        names = {name for step in steps for name in step}
        names.update(n for t in self.machine.transitions for n in (t.id, t.source, t.target))
        names.update(self.machine.constants, self.machine.variables, ["between the versions"])
        choices = "|".join(re.escape(str(name)) for name in names if name)
        return re.compile(rf"(?<!\w)(?:{choices})(?!\w)|->")

    def fields_of(self, test: GivenTest) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """The user's fields of a test, and of each of its steps."""
        of_test: Mapping[str, Any]
        if self.suite.table:
            of_steps, others = self.suite.cells_of(test, self.columns)
            # A row without a step is the whole test, or else a remark between steps.
            is_whole = not of_steps and len(others) == 1
            of_test = others[0] if is_whole else {OTHER_ROWS: others} if others else {}
        else:
            data = self.suite.as_data(test)
            of_steps = [_without(_OF_STEPS, step) for step in listed_steps(data)]
            path = "steps" if any(str(key).strip().lower() == "steps" for key in data) else "path"
            written = [
                key for key in ("covers", "requirements") if self._is_ours(key, data.get(key))
            ]
            of_test = _without(("id", path, *_OF_TESTS), data)
            of_test = {key: value for key, value in of_test.items() if key not in written}
        reserved = dict.fromkeys(_OF_STEPS)
        of_steps = [beside(reserved, _with_own_note(each)) for each in of_steps]
        of_steps += ({} for _ in test.steps[len(of_steps) :])
        return dict(of_test), of_steps


def spare_name(name: str) -> str:
    """What one of Fewest's columns is called where the user has one of that name."""
    return f"{name} (Fewest)"


def _without(names: tuple[str, ...], fields: Mapping[Any, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if str(key).strip().lower() not in names}


def _own_note(note: str) -> str:
    return "; ".join(each for each in note.split("; ") if not _OUR_NOTE.fullmatch(each))


def _with_own_note(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields, without the parts of a note that Fewest wrote."""
    if not isinstance(note := fields.get("note"), str):
        return fields
    own = fields | {"note": _own_note(note)}
    return own if own["note"] else _without(("note",), own)
