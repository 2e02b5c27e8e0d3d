from textwrap import dedent

import pytest


@pytest.fixture
def run(pytester):
    """Runs a test module in this process; the result also lists the `ids` that were collected."""

    def run_module(source, *arguments):
        pytester.makepyfile(test_it=f"import fewest, pytest\n{dedent(source)}")
        result = pytester.runpytest_inprocess("-p", "no:hypothesispytest", *arguments)
        collected = result.reprec.getcalls("pytest_itemcollected")
        result.ids = [call.item.name.partition("[")[2][:-1] for call in collected]
        return result

    return run_module
