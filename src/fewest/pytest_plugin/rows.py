"""Puts each test's row on its report, which is all that reaches the summary under xdist."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import pytest

from fewest.formats.yaml_nodes import name_of
from fewest.pytest_plugin import REPORT_FIELD, ROW_MARK

_RECORDER = "fewest-rows"


@dataclass(frozen=True, eq=False)
class Plan:
    """The tests chosen for one function. A row has a label for each column, or None if absent."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str | None]]
    strength: int | str


class RowReport(TypedDict):
    """`others` are the test's further parameters. Only a worker's first failure has the plan."""

    function: str
    row: int
    others: dict[str, str]
    plan: dict[str, Any] | None


@dataclass(frozen=True, repr=False)
class _MarkedRow:
    function: str
    plan: Plan
    index: int
    arguments: Sequence[str]


def row_marks(
    metafunc: pytest.Metafunc, plan: Plan, arguments: Sequence[str]
) -> list[pytest.MarkDecorator]:
    """A mark for each row of `plan`, which fills these `arguments` of the test."""
    plugins = metafunc.config.pluginmanager
    if not plugins.has_plugin(_RECORDER):
        plugins.register(_Recorder(), _RECORDER)
    function, mark = metafunc.definition.nodeid, getattr(pytest.mark, ROW_MARK)
    return [mark(_MarkedRow(function, plan, index, arguments)) for index in range(len(plan.rows))]


class _Recorder:
    def __init__(self) -> None:
        self.sent: set[Plan] = set()

    # Outermost, to see the outcome after xfail has had its say.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        mark = item.get_closest_marker(ROW_MARK)
        if mark and isinstance(item, pytest.Function) and (report.when == "call" or report.failed):
            row: _MarkedRow = mark.args[0]
            given = item.callspec.params
            others = {name: name_of(given[name]) for name in given if name not in row.arguments}
            record = RowReport(function=row.function, row=row.index, others=others, plan=None)
            if report.failed and row.plan not in self.sent:
                self.sent.add(row.plan)
                record["plan"] = vars(row.plan)
            setattr(report, REPORT_FIELD, record)
        return report
