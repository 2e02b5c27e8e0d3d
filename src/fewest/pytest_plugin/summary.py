"""The section after a failing run: which combinations to suspect, and what was covered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pytest

from fewest.core.wording import counted, percent
from fewest.engines.fault_localisation import Row, count_combinations, suspects
from fewest.formats.tables.terminal import printable
from fewest.pytest_plugin import REPORT_FIELD
from fewest.pytest_plugin.rows import Plan, RowReport

# Every pair of a test with seven parameters.
_SUSPECTS_SHOWN = 21


def write_summary(terminal: Any, reports: Sequence[pytest.TestReport], *, verbose: bool) -> None:
    by_function: dict[str, list[pytest.TestReport]] = defaultdict(list)
    for report in sorted(reports, key=lambda report: report.nodeid):
        by_function[_record(report)["function"]].append(report)
    lines = [line for each in by_function.items() for line in _lines(*each, verbose=verbose)]
    if lines:
        terminal.section("fewest")
    for line in lines:
        terminal.line(printable(line, keep_newlines=False))


def _record(report: pytest.TestReport) -> RowReport:
    record: RowReport = getattr(report, REPORT_FIELD)
    return record


def _lines(function: str, reports: Sequence[pytest.TestReport], *, verbose: bool) -> Iterator[str]:
    sent = next(filter(None, (_record(report)["plan"] for report in reports)), None)
    failed = {report.nodeid: _record(report) for report in reports if report.failed}
    if not sent or not failed:
        return
    passed = {r.nodeid: _record(r) for r in reports if r.passed and r.nodeid not in failed}
    plan = Plan(**sent)
    planned = [
        {
            column: label
            for column, label in zip(plan.columns, row, strict=True)
            if label is not None
        }
        for row in plan.rows
    ]
    passing, failing = (
        [planned[record["row"]] | record["others"] for record in records.values()]
        for records in (passed, failed)
    )
    yield f"{function}: {len(failed):,} of {counted(len(failed) + len(passed), 'test')} failed."
    yield from _suspect_lines(passing, failing, plan, verbose=verbose)
    ran = {_record(r)["row"] for r in reports if r.when == "call" and not r.skipped}
    yield f"  {_coverage([planned[row] for row in ran], planned, plan)}"


def _suspect_lines(
    passing: Sequence[Row], failing: Sequence[Row], plan: Plan, *, verbose: bool
) -> Iterator[str]:
    if not passing:
        yield "  No test passed, so no combination stands out."
        return
    found = list(suspects(passing, failing).items())
    if not found:
        yield "  No small combination appears only in failing tests."
        return
    yield "  The smallest combinations that appear only in failing tests:"
    shown = found if verbose else found[:_SUSPECTS_SHOWN]
    for combination, failures in shown:
        values = ", ".join(f"{column}={label}" for column, label in combination)
        yield f"    {values}  (in {counted(failures, 'failure')})"
    if len(shown) < len(found):
        yield f"    and {len(found) - len(shown):,} more, which -v shows"
    is_tie = len(found) > 1 and found[0][1] == found[1][1]
    if is_tie and isinstance(plan.strength, int) and plan.strength < len(plan.columns):
        yield f"  To tell them apart, run with --fewest-strength {plan.strength + 1}."


def _coverage(ran: Sequence[Row], planned: Sequence[Row], plan: Plan) -> str:
    strength = min(plan.strength if isinstance(plan.strength, int) else 2, len(plan.columns))
    whole = count_combinations(planned, strength)
    if whole is None:
        return f"{len(ran):,} of the {len(planned):,} chosen combinations ran."
    part = count_combinations(ran, strength) or 0
    goals = counted(whole, "pair" if strength == 2 else f"{strength}-wise combination")
    return f"The tests that ran cover {part:,} of {goals} ({percent(part, whole)})."
