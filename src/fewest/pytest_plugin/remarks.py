"""Gets a remark on a test function into the summary. Under xdist, only reports arrive there."""

from collections.abc import Generator

import pytest

from fewest.pytest_plugin import REMARK_FIELD


def remark_on(metafunc: pytest.Metafunc, remark: str) -> None:
    metafunc.config.pluginmanager.register(_Remark(metafunc.definition.nodeid, remark))


class _Remark:
    def __init__(self, function: str, remark: str) -> None:
        self.function, self.remark = function, remark

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if item.nodeid.startswith(f"{self.function}["):
            setattr(report, REMARK_FIELD, f"{self.function}: {self.remark}")
        return report
