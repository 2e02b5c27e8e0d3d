from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewest
from fewest import FewestError, SuiteError
from fewest.core.errors import NOWHERE
from fewest.machines.step_cells import read_inputs, read_outputs
from fewest.machines.steps import show_inputs, show_outputs
from tests.support import saved

LOOPS = {
    "start": "a",
    "transitions": {
        name: {"from": "a", "to": "a", "input": f"On_{name}()"} for name in ("t1", "t4")
    },
}


def paths(text):
    suite = fewest.generate(LOOPS, keep=saved(text, "suite.txt"), effort=0).to_json()
    return {test["id"]: [step["transition"] for step in test["steps"]] for test in suite["tests"]}


@pytest.mark.parametrize(
    "text",
    [
        "1: t1 t4\n2: t1\n",
        "\ufeff# A title: here\r\n\r\n 1 :  t1, t4  # why\r\n2:t1",
        "t1 -> t4\nt1\n",
        '"1": "t1"\tt4\n2: t1',
        "test,step,transition\n1,1,t1\n1,2,t4\n2,1,t1\n",
        "Suite: weekly\n\nTest ID; Step ;TRANSITION\n1;2;t4\n2;1;t1\n;;\n1;1;t1\n",
        "id\ttransition\n1\tt1\n\tt4\n2\tt1\n",
        "step,transition\n1,t1\n2,t4\n1,t1\n",
        "| test | path |\n|---|---|\n| 1 | t1 t4 |\n| 2 | t1 |\n",
        '{"tests": [{"id": 1, "steps": [{"transition": "t1"}, "t4"]}, {"ID": "2", "path": "t1"}]}',
        '{"1": ["t1", "t4"], "2": "t1"}',
        '[["t1", "t4"], ["t1"]]',
    ],
)
def test_every_form(text):
    assert paths(text) == {"1": ["t1", "t4"], "2": ["t1"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "suite.txt: The file is empty"),
        ("1: t1\n1: t2\n", "suite.txt:2: Two tests have the id '1'; the first is on line 1"),
        ("1: t1\nt2 t3\n", "suite.txt:2: This line has no id"),
        ("test,step,transition\n1,1,t1\n1,1,t2\n", "suite.txt:3: Test 1 has two steps 1"),
        ("test,transition\n,t1\n", "suite.txt:2: The first row needs an id"),
        ('{"tests": [{"id": "a"}]}', "Test a needs a list of 'steps'"),
        ('{"tests": [{"steps": [{"inputs": {}}]}]}', "needs a 'transition' or an 'event'"),
        ('{"format": 1, "test": []}', "has one under 'tests'"),
        ('{"tests": [', "suite.txt:1:12: Invalid JSON"),
    ],
)
def test_bad_suites(text, message):
    with pytest.raises(SuiteError, match=message):
        paths(text)


def test_cells_as_people_type_them():
    assert read_inputs("a = 1; b: two words, c=\u2018x,y\u2019", NOWHERE) == {
        "a": "1",
        "b": "two words",
        "c": "x,y",
    }
    assert list(read_inputs("7, 100", NOWHERE).values()) == ["7", "100"]
    wanted = (("Show", "menu", Fraction(-3, 2), True), ("Eject",))
    for cell in ("Show(menu, -1.5, TRUE); Eject", '[["Show", "menu", -1.5, true], "Eject"]'):
        assert read_outputs(cell, NOWHERE) == wanted


@given(st.lists(st.text(max_size=8), max_size=3))
def test_cells_read_back(texts):
    inputs = {f"p{number}": text for number, text in enumerate(texts)}
    assert read_inputs(show_inputs(inputs), NOWHERE) == inputs
    outputs = (("open-door", *texts), ("Done",))
    assert read_outputs(show_outputs(outputs), NOWHERE) == outputs


@given(st.lists(st.sampled_from([*"\"'\\:#,;=()[]{}\n \t|1", "->", "t1", "path", "event", "null"])))
def test_nothing_crashes_a_reader(pieces):
    text = "".join(pieces)
    for read in (paths, lambda t: read_inputs(t, NOWHERE), lambda t: read_outputs(t, NOWHERE)):
        with suppress(FewestError):
            read(text)
