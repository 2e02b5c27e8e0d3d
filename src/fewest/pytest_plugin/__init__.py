"""The pytest plugin. Every run loads this module, so it imports the rest only for marked tests."""

from collections.abc import Generator
from typing import Any

import pytest

THINNING_MARK = "fewest"
MODEL_MARK = "fewest_model"
SCENARIOS_MARK = "fewest_scenarios"
ROW_MARK = "fewest_row"
# The attribute of a test's report that carries its row, also from an xdist worker.
REPORT_FIELD = "fewest"
# And the one that carries a remark on its function.
REMARK_FIELD = "fewest_remark"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("fewest").addoption(
        "--fewest-strength",
        metavar="N|all",
        type=strength,
        help="Cover every combination of N values in this run, or run them all.",
    )


def strength(text: str) -> int | str:
    if text.lower() == "all":
        return "all"
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def pytest_configure(config: pytest.Config) -> None:
    for line in (
        f"{THINNING_MARK}(strength=2): run only enough of the test's parametrize combinations to "
        "cover every `strength` values together.",
        f"{MODEL_MARK}: set by @fewest.parametrize.",
        f"{SCENARIOS_MARK}: set by @fewest.scenarios.",
        f"{ROW_MARK}: set by Fewest on each test that it chooses.",
    ):
        config.addinivalue_line("markers", line)


@pytest.hookimpl(wrapper=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> Generator[None, Any, Any]:
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    if marks.isdisjoint((THINNING_MARK, MODEL_MARK, SCENARIOS_MARK)):
        return (yield)
    from fewest.pytest_plugin.collection import generating_tests

    with generating_tests(metafunc):
        return (yield)


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    everything = (each for group in terminalreporter.stats.values() for each in group)
    for remark in sorted({getattr(each, REMARK_FIELD, "") for each in everything} - {""}):
        terminalreporter.line(remark)
    if "failed" in terminalreporter.stats or "error" in terminalreporter.stats:
        reports = [
            report
            for reports in terminalreporter.stats.values()
            for report in reports
            if hasattr(report, REPORT_FIELD)
        ]
        if reports:
            from fewest.pytest_plugin.summary import write_summary

            write_summary(terminalreporter, reports, verbose=config.get_verbosity() > 0)
