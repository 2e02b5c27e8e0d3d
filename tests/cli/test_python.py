import itertools
import re
from enum import Enum
from pathlib import Path

import numpy as np
import pytest

import fewest

DATA = {"os": ["linux", "mac"], "db": ["sqlite", {"postgres": {"version": [15, 16]}}]}


def test_cases_hold_the_objects_that_were_given():
    suite = fewest.generate(DATA)
    assert len(suite) == 6
    assert {case.get("version") for case in suite} == {None, 15, 16}


@pytest.mark.parametrize("model", [DATA, "tree.yaml", Path("machine.yaml")])
def test_a_suite_may_be_a_result_its_json_or_a_saved_file(model):
    loaded = fewest.load(model)
    suite = fewest.generate(loaded)
    fewest.save(suite, "suite.xlsx")
    for given in suite, list(suite), suite.to_json(), "suite.xlsx", fewest.reduce(loaded, suite):
        assert not fewest.check(loaded, given).shortfall


def test_a_model_may_be_its_own_past():
    suite = fewest.generate({**DATA, "os": ["linux", "mac", "bsd"]}, since=DATA)
    assert [case["os"] for case in suite] == ["bsd"] * 3


def test_data_is_a_machine_only_if_its_transitions_join_states():
    machine = {"start": "a", "transitions": [{"from": "a", "to": "b", "input": "Go()"}]}
    assert [step.event for test in fewest.generate(machine) for step in test.steps] == ["Go"]
    assert len(fewest.generate({"start": [1, 2], "transitions": ["fade", "cut"]})) == 4


@pytest.mark.parametrize("model", ["tree.yaml", "machine.yaml"])
def test_converting_to_yaml_changes_nothing(model):
    Path("copy.yaml").write_text(fewest.convert(model))
    assert fewest.generate("copy.yaml").to_json() == fewest.generate(model).to_json()


@pytest.mark.parametrize(
    "options", [{"strength": 2.5}, {"strength": True}, {"seed": "1"}, {"time": float("inf")}]
)
def test_a_bad_option_shows_its_value(options):
    with pytest.raises(fewest.UsageError, match=f"not {next(iter(options.values()))!r}"):
        fewest.generate(DATA, **options)


def test_what_is_no_model_or_no_name():
    with pytest.raises(fewest.UsageError, match="not 3"):
        fewest.load(3)
    assert not hasattr(fewest, "generat")


class Colour(Enum):
    RED = 1
    BLUE = 2


@pytest.mark.parametrize(
    ("given", "values"),
    [
        (Colour, [Colour.RED, Colour.BLUE]),
        ({"b", "a"}, ["a", "b"]),
        ({"x": 1, "y": 2}.keys(), ["x", "y"]),
        (map(str, range(2)), ["0", "1"]),
        (np.arange(2), [0, 1]),
        ("a, b", ["a, b"]),
        (re.I | re.M, [re.I | re.M]),
    ],
)
def test_any_collection_is_a_list_of_values(given, values):
    assert [case["p"] for case in fewest.generate({"p": given}, strength="all")] == values


def test_an_endless_list_of_values_is_refused():
    with pytest.raises(fewest.LimitError, match="200,000 items"):
        fewest.generate({"p": itertools.count()})


@pytest.mark.parametrize("extra", [{"strength": 3}, {"invalid": ["a.1"]}])
def test_a_key_of_the_model_is_not_taken_for_a_parameter(extra):
    with pytest.raises(fewest.ModelError, match="under the key 'tree'"):
        fewest.generate({"a": [1, 2], "b": [1, 2]} | extra)


@pytest.mark.parametrize("copy", [lambda case: case, dict])
def test_a_list_of_generated_tests_is_a_suite(copy):
    model = {"a": [None, 2], "b": ["x", {"y": {"c": ["", "z"]}}]}
    assert not fewest.check(model, list(map(copy, fewest.generate(model)))).shortfall


def test_values_that_print_alike_stay_apart_in_a_list_of_tests():
    model = {"a": [1, "1"], "b": [object(), object()]}
    assert not fewest.check(model, list(fewest.generate(model))).shortfall
