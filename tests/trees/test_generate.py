import csv
from itertools import combinations, product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewest
from tests.support import PUBLISHED, examples
from tests.trees.brute import model_of, random_trees

EXAMPLES = Path(__file__).parents[2] / "examples"
QUICK = 0.001


@examples(100)
@given(tree=random_trees(nodes=26), strength=st.integers(1, 4))
def test_suites_are_valid_complete_and_rightly_counted(tree, strength):
    if not tree.selections:
        return
    suite = fewest.generate(model_of(tree.data), strength=strength, effort=QUICK)
    selections = [tree.selection_with(case.leaves) for case in suite]
    required = tree.tuples(tree.selections, strength)
    assert tree.tuples(selections, strength) == required
    assert suite.covered == suite.required == len(required)
    assert 1 <= suite.lower_bound <= len(suite)
    for length, gain in enumerate(suite.gains):
        before, after = (tree.tuples(selections[:n], strength) for n in (length, length + 1))
        assert gain == len(after - before)
    assert suite.gains == sorted(suite.gains, reverse=True)

    size = min(strength, len(tree.parameters))
    candidates = {
        tuple(sorted(values))
        for some in combinations(tree.parameters.values(), size)
        for values in product(*some)
    }
    assert suite.impossible == len(candidates - required - {()})


def test_the_running_example_of_the_paper():
    model = fewest.load(EXAMPLES / "activate-task.yaml")
    suite = fewest.generate(model)
    assert suite.summary() == "12 tests cover all 45 possible pairs. No smaller suite exists."
    assert suite.table().header == ["Execution level", "Preemptive", "TaskID", "Status", "Priority"]
    report = fewest.check(model).to_json()
    assert report["test_cases"] == 24
    level = "Subject.Execution level"
    assert report["dead"] == [
        f"{level}.ISR",
        f"{level}.ISR.ISR1",
        f"{level}.ISR.ISR2",
        "Object.TaskID.invalid",
    ]
    assert report["killed_by"][f"{level}.ISR"] == [{"rule": "ISR mex Priority", "line": 17}]
    assert len(suite.warnings) == 2


def test_every_published_count():
    folder = PUBLISHED / "trees"
    with (folder / "expected.csv").open(encoding="utf-8") as file:
        for line in csv.DictReader(file):
            model = fewest.load(folder / f"{line['model']}.yaml")
            report = fewest.check(model, strength=int(line["strength"])).to_json()
            found = {
                "nodes": len(model.nodes),
                "depth": max(len(node.names) for node in model.nodes),
                "constraints": len(model.rules),
                "parameters": len(report["parameters"]),
                "dead_nodes": len(report["dead"]),
                "test_cases": report["test_cases"],
                "required_tuples": report["goals"]["covered"],
            }
            assert found == {key: int(line[key]) for key in found}, line["model"]


def test_a_value_in_no_pair_still_appears():
    suite = fewest.generate(model_of({"Mode": ["off", {"on": {"Speed": ["low", "high"]}}]}))
    assert sorted(map(tuple, suite.table().rows)) == [("off", ""), ("on", "high"), ("on", "low")]


def test_cases_are_mappings_of_the_original_objects():
    options = {"retries": 3, "hosts": ["a"]}
    data = {"options": [options, [1, 2], None], "db": ["sqlite", {"pg": {"version": [15]}}]}
    suite = fewest.generate(model_of(data))
    assert {"options": options, "db": "pg", "version": 15} in suite
    assert {"options": None, "db": "sqlite"} in suite
    assert any(case["options"] is options for case in suite)
    assert {case.get("version") for case in suite} == {None, 15}
    assert [case.id for case in suite][:2] == ["T1", "T2"]


def test_json_holds_values_and_leaves():
    result = fewest.generate(model_of({"a": {"fixed": None, "b": [{"on": {"c": [1]}}]}})).to_json()
    assert result["tests"] == [
        {"id": "T1", "values": {"b": "on", "c": "1"}, "leaves": ["a.fixed", "a.b.on.c.1"]}
    ]
    assert result["goals"] == {"covered": 1, "impossible": 0, "unknown": 0}


def test_a_tree_without_choices_has_one_test():
    model = model_of({"only": None})
    assert [case.leaves for case in fewest.generate(model)] == [["only"]]
    assert [case.leaves for case in fewest.generate(model, strength="all")] == [["only"]]


def test_kept_rows_come_first_and_the_old_models_pairs_count_as_covered():
    tree = {"a": [0, 1], "b": [0, 1], "c": [0, 1]}
    old = {"tree": tree, "constraints": ["a.1 mex b.1", "a.1 mex c.0", "b.1 mex c.0"]}
    suite = fewest.generate(tree, since=old, keep=[{"a": 1, "c": 0}])
    assert list(suite) == [{"a": 1, "b": 1, "c": 0}]
    assert suite.covered == 3


@pytest.mark.parametrize("size", [1, 4, 8])
def test_a_cut_suite_says_what_it_leaves_out(size):
    model = model_of({name: [0, 1, 2] for name in "abc"})
    suite = fewest.generate(model, max_tests=size)
    held = {pair for case in suite for pair in combinations(case.labels.items(), 2)}
    lost = {tuple(pair.items()) for pair in suite.to_json()["left_out"]}
    assert (len(suite), len(held), len(lost), len(held | lost)) == (
        size,
        3 * size,
        27 - 3 * size,
        27,
    )
    assert f"{3 * size} of 27 possible pairs" in suite.summary()
    assert "Left out: " in suite.summary()
    assert not suite.minimal
