from enum import Enum
from fractions import Fraction
from types import SimpleNamespace

import pytest

import fewest
from fewest.machines.steps import Step

MACHINE = """
start: Off
transitions:
  t1: {from: Off, to: On, input: turn-on(level), guard: level > 0, output: Glow(level)}
  t2: {from: On, to: Off, input: Press(), output: Click()}
"""
Sound = Enum("Sound", "Beep")


def step(event, *outputs, state="s", **inputs):
    return Step(f"t_{event}", event, inputs, outputs, state, taken=f"t_{event}")


def scenario(*steps, **fields):
    return fewest.Scenario("T1", steps, **fields)


@pytest.mark.parametrize(
    ("expected", "returned"),
    [
        ([], None),
        ([], []),
        ([("Beep",)], "Beep"),
        ([("Beep",)], Sound.Beep),
        ([("Show", "PIN")], ("Show", "PIN")),
        ([("Show", 1)], ["Show", 1]),
        ([("Beep",), ("Eject",)], ["Beep", "Eject"]),
        ([("Show", 1), ("Beep",)], [["Show", 1], "Beep"]),
        ([("Show", 1), ("Beep",)], (("Show", 1), ("Beep",))),
        ([("Show", Fraction(3, 10))], [("Show", 0.1 + 0.2)]),
    ],
)
def test_outputs_may_be_returned_in_any_natural_shape(expected, returned):
    adapter = SimpleNamespace(Go=lambda: returned)
    scenario(step("Go", *expected)).run(adapter)
    with pytest.raises(AssertionError):
        scenario(step("Go", *expected, ("More",))).run(adapter)


@pytest.mark.parametrize("returned", [None, [("Show",)], [("Show", "1")], [("Show", 1, 2)], True])
def test_other_outputs_fail(returned):
    with pytest.raises(AssertionError, match=r"expected: Show\(1\)"):
        scenario(step("Go", ("Show", 1))).run(SimpleNamespace(Go=lambda: returned))


def test_inputs_go_by_name_or_else_in_order():
    test = scenario(step("Insert card", ("Got", 1, 2), a=1, b=2))
    test.run(SimpleNamespace(insert_card=lambda b, a: ("Got", a, b)))
    test.run(SimpleNamespace(InsertCard=lambda x, y: ("Got", x, y)))


def test_a_failure_shows_the_steps_the_difference_and_the_purpose():
    steps = step("Card", ("Prompt", "PIN"), pin=7), step("Pay", ("Cash", 5), w=5), step("Exit")
    adapter = SimpleNamespace(card=lambda pin: [("Prompt", "PIN")], pay=lambda w: [("Cash", 4)])
    with pytest.raises(AssertionError) as failure:
        scenario(*steps, covers=("change of t_Card", "change of t_Pay")).run(adapter)
    assert str(failure.value).splitlines() == [
        "T1 fails at step 2 of 3, Pay(w=5).",
        "  expected: Cash(5)",
        "  actual:   Cash(4)",
        "Steps so far:",
        "  1. t_Card Card(pin=7) -> Prompt('PIN')",
        "> 2. t_Pay Pay(w=5)",
        "This test is for:",
        "  change of t_Pay",
        "  change of t_Card",
    ]


def test_states_are_compared_if_the_adapter_tells_them():
    with pytest.raises(AssertionError, match="expected state: s\n  actual state:   other"):
        scenario(step("Go")).run(SimpleNamespace(Go=lambda: None, current_state="other"))


def test_an_exception_keeps_its_type_and_gains_the_steps():
    with pytest.raises(ZeroDivisionError, match="T1 fails at step 1"):
        scenario(step("Go")).run(SimpleNamespace(Go=lambda: 1 / 0))


def test_a_missing_method_is_named():
    with pytest.raises(AssertionError, match=r"needs a method turn_on\(self, level\)"):
        scenario(step("turn-on", level=1)).run(object())


def test_steps_without_an_input_join_a_call_or_have_their_own():
    test = scenario(step("", ("A",)), step("Go", ("B",)), step("", ("C",)), step("Stop"))
    test.run(SimpleNamespace(Go=lambda: ["A", "B", "C"], Stop=lambda: None))
    test.run(SimpleNamespace(advance=iter("AC").__next__, Go=lambda: "B", Stop=lambda: None))


def test_the_skeleton_runs_once_it_is_filled_in(pytester, run):
    pytester.makefile(".yaml", lamp=MACHINE)
    skeleton = fewest.convert("lamp.yaml", "pytest")
    assert "def turn_on(self, level: int):" in skeleton
    assert run(skeleton).ret == pytest.ExitCode.TESTS_FAILED
    for outputs in "('Glow', level) if level > 0 else None", "'Click'":
        skeleton = skeleton.replace("raise NotImplementedError", f"return {outputs}", 1)
    run(skeleton).assert_outcomes(passed=1)


@pytest.mark.parametrize("name", ['a"""b', "class", "1st", "x; import os", "é ü", "²", "--"])
def test_any_name_gives_a_skeleton_that_compiles(name):
    transition = {"from": "a", "to": "a", "input": f"{name}()"}
    for model in {"start": "a", "transitions": [transition]}, {name: [1, 2]}:
        code = fewest.convert(model, "pytest")
        compile(code, "skeleton", "exec")
        assert "import os" not in code


def test_no_change_is_a_skip_that_says_why(pytester, run):
    pytester.makefile(".yaml", lamp=MACHINE)
    source = "@fewest.scenarios('lamp.yaml', since='lamp.yaml')\ndef test_it(scenario): pass"
    run(source).assert_outcomes(skipped=1)


def test_the_wrong_decorator_names_the_right_one(pytester, run):
    pytester.makefile(".yaml", lamp=MACHINE)
    result = run("@fewest.parametrize('lamp.yaml')\ndef test_it(case): pass")
    result.stdout.fnmatch_lines(["*lamp.yaml: This is a machine, so use @fewest.scenarios."])
