"""A user's script that follows the manual passes `mypy --strict`, and a mistaken one does not."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import fewest
from tests.test_docs import BLOCK, PAGES

# Every attribute that the manual names in its text and tables, with the type that it must have.
ATTRIBUTES = """
from collections.abc import Mapping, Sequence
from typing import Any, assert_type

import fewest

model: fewest.TreeModel | fewest.Machine = fewest.loads("tree: {a: [1, 2]}", name="m.yaml")
budget = fewest.Budget(time=1)
budget.cancel()
suite: fewest.Suite
for suite in fewest.generate(model, budget=budget), fewest.reduce("m.yaml", "suite.csv"):
    counts = suite.covered, suite.required, suite.impossible, suite.unknown, suite.lower_bound
    assert_type(counts, tuple[int, int, int, int, int])
    assert_type((suite.minimal, suite.shortfall, suite.summary()), tuple[bool, bool, str])
    assert_type(suite.gains, list[int])
    assert_type(suite.warnings, Sequence[str])
    assert_type(suite.to_json(), dict[str, Any])
    assert_type(suite.table().header, Sequence[str])
    assert_type(suite.dead[0].name, str)
    print(suite.dead[0].rules, len(suite), suite[1:])
    test = suite[0]
    assert_type(test, fewest.Test)
    assert_type((test.id, test.invalid), tuple[str, str | None])
    assert_type(test.labels, Mapping[str, str])
    assert_type([test.leaves, test.covers, test.requirements], list[Sequence[str]])
    print(test["id"], test.get("os"), test.configuration["N"])
    step = test.steps[0]
    assert_type((step.event, step.state, step.transition), tuple[str, str, str | None])
    print(step.inputs["pin"], step.outputs[0][0], step.deleted, step.taken, step.also_enabled)
    test.run(object())
    fewest.save(suite, "suite.csv", format="csv")
assert_type(fewest.reduce("m.yaml", [{"a": 1}]).dropped, dict[str, list[str]])
assert_type(fewest.check(model).test_cases, int | None)
assert_type(fewest.check(model, suite).covered, int)
assert_type(fewest.check(model, suite, mutants=True).mutants.survivors[0].hint, str)
assert_type(fewest.diff("main", model).modifications, Mapping[str, str])
assert_type(fewest.convert(model, format="pict"), str)
print(fewest.Leaf({"key": 1}, "name"))
try:
    fewest.load("m.yaml")
except (fewest.ModelError, fewest.SuiteError, fewest.UsageError, fewest.LimitError) as error:
    assert_type((error.cause, error.location.column), tuple[str, int | None])


@fewest.scenarios("m.yaml", since="main")
def test_machine(scenario: fewest.Scenario) -> None:
    assert_type(scenario.steps[0], fewest.Step)
    scenario.run(object())


for each in fewest.generate("m.yaml"):
    test_machine(each)
    steps: list[fewest.Step] = list(each.steps)


@fewest.parametrize("m.yaml", strength=3)
def test_tree(case: fewest.Case) -> None:
    print(case["os"], case.labels)
"""
MISTAKES = [
    "fewest.generat('m.yaml')",
    "fewest.generate('m.yaml', strenght=3)",
    "fewest.generate('m.yaml').coverd",
    "fewest.generate('m.yaml')[0].stpes",
    "fewest.generate('m.yaml')[0].steps[0].input",
    "fewest.check('m.yaml').mutants",
]


def manual_scripts():
    """Each page's Python blocks, but for its test functions, which have no annotations."""
    for page in PAGES:
        blocks = BLOCK.finditer(page.read_text(encoding="utf-8"))
        code = [each["body"] for each in blocks if each["language"] == "python"]
        if script := "\n".join(each for each in code if "def test_" not in each):
            yield re.sub(r"\W", "_", f"page_{page.stem}"), script


def test_the_manual_passes_strict_mypy_and_mistakes_do_not(tmp_path):
    pytest.importorskip("mypy")
    scripts = dict(manual_scripts())
    assert len(scripts) >= 5
    scripts |= {"attributes": ATTRIBUTES, "mistakes": "\n".join(["import fewest", *MISTAKES])}
    for name, script in scripts.items():
        (tmp_path / f"{name}.py").write_text(script, encoding="utf-8")
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--no-error-summary", "."],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(fewest.__file__).parents[1])},
        capture_output=True,
        text=True,
    )
    places = set(re.findall(r"^(\S+):(\d+): error", checked.stdout, re.MULTILINE))
    expected = {("mistakes.py", str(line)) for line in range(2, 2 + len(MISTAKES))}
    assert places == expected, checked.stdout + checked.stderr


def test_every_public_name_can_be_had():
    assert all(getattr(fewest, name).__name__ == name for name in fewest.__all__)
