"""Strengths, invalid values, weights, aliases, included tests and expected results."""

from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewest import ModelError, UsageError, generate
from fewest.trees.constraints.counting import count_test_cases
from fewest.trees.formulas import Rule, implies, negation
from fewest.trees.goals import TupleGoals
from fewest.trees.model import TreeModel
from fewest.trees.nodes import Node, NodeKind, feature
from fewest.trees.sat_queries import ContradictionError
from tests.support import examples
from tests.trees.brute import model_of, random_trees

QUICK = 0.001
SIX = {name: [0, 1] for name in "abcdef"}


def wanted_sets(model, strength):
    return {
        "".join(model.parameters[index].column for index in some)
        for group in TupleGoals(model, strength).groups
        for size in range(1, group.strength + 1)
        for some in combinations(group.parameters, size)
    }


@given(
    own=st.dictionaries(st.sampled_from("abcdef"), st.integers(0, 4)),
    strength=st.integers(1, 3),
)
def test_a_set_of_parameters_is_covered_at_its_lowest_strength(own, strength):
    assert wanted_sets(model_of({"tree": SIX, "strength": own}), strength) == {
        "".join(some)
        for size in range(1, 7)
        for some in combinations("abcdef", size)
        if min(own.get(name, strength) for name in some) >= size
    }


@given(first=st.integers(1, 3), second=st.integers(1, 2), strength=st.integers(1, 4))
def test_an_exclusive_focus_limits_how_many_of_its_parameters_meet(first, second, strength):
    model = model_of({"tree": SIX, "focus": {"a, b, c": f"only {first}", "d, e": f"only {second}"}})
    assert wanted_sets(model, strength) == {
        "".join(some)
        for size in range(1, 7)
        for some in map(sorted, combinations("abcdef", size))
        if len({*some} & {*"abc"}) <= first and len({*some} & {*"de"}) <= second
        if size <= strength or {*some} <= {*"abc"} or {*some} <= {*"de"}
    }


@pytest.mark.parametrize("key", ["strength", "focus"])
def test_a_subtree_can_have_a_higher_strength(key):
    tree = {"net": {name: [0, 1] for name in "abc"}, "d": [0, 1], "e": [0, 1]}
    suite = generate(model_of({"tree": tree, key: {"net": 3}}), effort=QUICK)
    assert len({(case["a"], case["b"], case["c"]) for case in suite}) == 8
    assert suite.required == 40 + 8


def test_a_strength_that_changes_nothing_draws_a_warning():
    assert (
        "changes nothing for a"
        in generate({"tree": SIX, "strength": {"a": 3}}, effort=0).warnings[0]
    )


@examples(100)
@given(tree=random_trees(nodes=26, rules=2), strength=st.integers(1, 3))
def test_invalid_values_come_one_to_a_test_and_hide_no_valid_tuple(tree, strength):
    values = [value for some in tree.parameters.values() for value in some]
    invalid = set(tree.random.sample(values, min(3, len(values) // 2)))
    model = model_of(tree.data | {"invalid": sorted(invalid)})
    allowed = [s for s in tree.selections if len(s & invalid) <= 1]
    positive = [s for s in allowed if not s & invalid]
    assert count_test_cases(model) == len(allowed)
    if not positive:
        with pytest.raises(ContradictionError):
            generate(model)
        return
    suite = generate(model, strength=strength, effort=QUICK)
    chosen = [tree.selection_with(case.leaves) for case in suite]
    assert set(chosen) <= set(allowed)
    assert tree.tuples(set(chosen) & set(positive), strength) == tree.tuples(positive, strength)
    assert tree.tuples(chosen, strength) == tree.tuples(allowed, strength)
    assert suite.covered == len(tree.tuples(allowed, strength))


def test_heavy_values_come_first():
    suite = generate(model_of({"tree": SIX | {"os": ["bsd", "linux"]}, "weights": {"linux": 50}}))
    assert [case["os"] for case in suite][:2] == ["linux", "linux"]


def test_aliases_take_turns():
    data = {"tree": {"os": ["win"], "n": [1, 2, 3, 4]}, "aliases": {"win": ["w10", "w11"]}}
    assert [case["os"] for case in generate(model_of(data))] == ["win", "w10", "w11", "win"]


def test_included_tests_open_the_suite_in_order():
    tree = {"age": [-1, 30], "db": ["lite", {"pg": {"version": [15, 16]}}], "tls": [True, False]}
    included = [{"age": -1, "tls": False}, {"version": 16, "tls": True}]
    model = model_of({"tree": tree, "invalid": {"age": -1}, "include": included})
    suite = generate(model)
    first, second, *_ = suite
    assert first.items() >= included[0].items()
    assert (first.invalid, second.invalid) == ("age", None)
    assert suite.to_json()["tests"][0]["invalid"] == "age"
    assert second == {"age": 30, "db": "pg", "version": 16, "tls": True}
    assert len(generate(model, max_tests=2)) == 2
    with pytest.raises(UsageError, match="at least 2 tests"):
        generate(model, max_tests=1)


def test_none_can_be_included():
    model = model_of({"tree": SIX | {"limit": [5, None]}, "include": [{"limit": None}]})
    assert next(iter(generate(model, effort=QUICK)))["limit"] is None


def test_an_impossible_included_test_names_the_rule():
    model = model_of({"tree": SIX, "constraints": ["a = b"], "include": [{"a": 0, "b": 1}]})
    with pytest.raises(ModelError, match="No test can hold a = 0, b = 1, because of: a = b"):
        generate(model)
    lenient = replace(model, included=[replace(model.included[0], binding=False)])
    assert "It is left out" in generate(lenient, effort=QUICK).warnings[0]


def test_expected_results_are_computed_for_each_test():
    expected = {
        "error": {ValueError: "n < 0", None: "otherwise"},
        "note": {"odd": "n % 2 = 1", "negative": "n < 0"},
        "share": "1 / n",
    }
    suite = generate(model_of({"tree": {"n": [-2, -1, 0]}, "expect": expected}), strength=1)
    assert sorted(suite, key=lambda case: case["n"]) == [
        {"n": -2, "error": ValueError, "note": "negative", "share": Fraction(-1, 2)},
        {"n": -1, "error": ValueError, "note": "odd", "share": -1},
        {"n": 0, "error": None},
    ]
    assert ["-2", "ValueError", "negative", "-0.5"] in suite.table().rows


def test_a_result_parameter_shows_the_one_value_left():
    data = {
        "tree": {"n": [1, 2, 3], "verdict": ["pass", "fail"]},
        "constraints": ["n = 1 -> pass", "n = 2 -> fail"],
        "results": ["verdict"],
    }
    assert sorted(generate(model_of(data)).table().rows) == [
        ["1", "pass"],
        ["2", "fail"],
        ["3", "?"],
    ]


def test_features_are_true_or_false_and_cover_chooses_among_them():
    a, b, c, d = features = [feature(name) for name in "abcd"]
    rules = [
        Rule(implies(a.children[0], b.children[0]), "a needs b"),
        Rule(negation(d.children[0]), "never d"),
    ]
    covers = {"concrete": [a, c], "all": features}
    model = TreeModel(Node("", NodeKind.AND, features), rules, covers=covers)
    suite = generate(model)
    assert (suite.required, generate(model, cover=["all"]).required) == (4, 17)
    assert [entry.name for entry in suite.dead] == ["d"]
    values = {"a": True, "b": True, "c": False, "d": False}
    tests = suite.to_json()["tests"]
    assert [test["leaves"] for test in tests if test["values"] == values] == [["a", "b"]]
    with pytest.raises(UsageError, match="Did you mean 'concrete'"):
        generate(model, cover=["concret"])
