"""`--cover inputs` and `--configurations`, against brute force."""

from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewest
from fewest.core.errors import LimitError, ModelError
from fewest.machines import interpreter
from fewest.machines.criteria.inputs import input_goals

NAMES = ["a", "b", "c", "d"]
GUARDS = ["a != b", "a + b + c <= 3", "c == 2 or d == 0", "a < d", "b * c != 2", "a + d > 9"]


def one_transition(variables, **more):
    transition = {"from": "s", "to": "s", "input": f"Go({', '.join(variables)})", **more}
    return {"start": "s", "variables": variables, "transitions": {"t": transition}}


def sent(suite, transition):
    return [step.inputs for test in suite for step in test.steps if step.transition == transition]


@settings(max_examples=12)
@given(st.sets(st.sampled_from(GUARDS), max_size=3), st.integers(1, 3))
def test_every_allowed_combination_is_sent(guards, strength):
    guard = " and ".join(f"({each})" for each in sorted(guards))
    machine = fewest.load(one_transition(dict.fromkeys(NAMES, "int 0..2"), guard=guard))
    everything = [dict(zip(NAMES, row, strict=True)) for row in product(range(3), repeat=4)]
    start = interpreter.start(machine)
    allowed = [inputs for inputs in everything if interpreter.enabled(machine, start, "Go", inputs)]

    def tuples(rows):
        return {each for row in rows for each in combinations(row.items(), strength)}

    suite = fewest.generate(machine, cover="inputs", strength=strength, effort=0)
    assert tuples(sent(suite, "t")) == tuples(allowed)


def test_classes_come_from_the_comparisons():
    variables = {"n": "int", "wide": "int 0..99", "free": "real", "word": "str"}
    machine = fewest.load(
        one_transition(
            variables,
            guard="n != 7 and word != 'no'",
            output="Show(3 <= n, word == 'hi', n > wide)",
        )
    )
    assert {goal.subject.detail for goal in input_goals(machine, machine.transitions, 1)} == {
        *("n < 3", "n >= 3 and n < 7", "n > 7"),
        *("wide == 0", "wide > 0 and wide < 99", "wide == 99"),
        *("free < 0", "free == 0", "free > 0"),
        *("word == 'hi'", "word != 'no' and word != 'hi'"),
        *("n > wide", "not n > wide"),
    }


def test_what_a_path_rules_out_does_not_take_other_pairs_with_it():
    model = one_transition(dict.fromkeys(NAMES, "int 0..2"), guard="a <= cap")
    suite = fewest.generate(model | {"initial": {"cap": 1}}, cover="inputs")
    pairs = {each for row in sent(suite, "t") for each in combinations(row.items(), 2)}
    assert len(pairs) == 6 * 9 - 3 * 3
    assert {each.status for each in suite.coverage.outcomes} == {"covered", "impossible"}


def test_the_steps_are_about_as_few_as_the_rows_of_an_array():
    model = one_transition({f"p{n}": "int 0..2" for n in range(10)})
    assert len(sent(fewest.generate(model, cover="inputs"), "t")) <= 18


def test_too_many_combinations_are_refused():
    model = one_transition({f"p{n}": "int 0..7" for n in range(30)})
    with pytest.raises(LimitError, match="combinations"):
        fewest.generate(model, cover="inputs", strength=4)


FLAGS = ["A", "B", "C", "D", "E"]
FLAGGED = {
    "start": "s",
    "constants": dict.fromkeys(FLAGS, False) | {"SIZE": 1},
    "initial": {"left": "SIZE"},
    "transitions": {
        "plain": {"from": "s", "to": "t", "input": "Go", "output": "Show(SIZE, left)"},
        "rare": {"from": "s", "to": "t", "input": "Rare", "guard": "A and B and not C and D"},
        "never": {"from": "s", "to": "t", "input": "Never", "guard": "C and E"},
    },
}
SETUPS = {
    "tree": {name.lower(): [False, True] for name in FLAGS} | {"size": [2, 3], "os": ["x", "y"]},
    "constraints": ["c.True mex e.True"],
}


def test_tests_are_spread_over_the_configurations():
    suite = fewest.generate(FLAGGED, configurations=SETUPS, cover="transitions")
    statuses = {each.subject.transition: each.status for each in suite.coverage.outcomes}
    assert statuses == {"plain": "covered", "rare": "covered", "never": "impossible"}
    pairs = {pair for test in suite for pair in combinations(test.configuration.items(), 2)}
    assert len(pairs) == 21 * 4 - 1
    assert len(suite) <= len(fewest.generate(SETUPS)) + 1
    for test in suite:
        setting, (step,) = test.configuration, test.steps
        if step.transition == "plain":
            assert step.outputs == (("Show", setting["SIZE"], setting["SIZE"]),)
        else:
            assert [setting[name] for name in "ABCD"] == [True, True, False, True]


def test_a_cut_suite_says_what_it_lost():
    suite = fewest.generate(FLAGGED, configurations=SETUPS, max_tests=2)
    assert (len(suite), suite.shortfall) == (2, False)
    assert "Left out: transition rare" in suite.summary()
    assert "max_tests leaves 5 configurations without a test." in suite.warnings


@pytest.mark.parametrize(
    ("tree", "cause"),
    [({"size": [1, "big"]}, "'big' does not fit"), ({"left": [1, 2]}, "only constants")],
)
def test_a_configuration_must_fit(tree, cause):
    with pytest.raises(ModelError, match=cause):
        fewest.generate(FLAGGED, configurations=tree)
