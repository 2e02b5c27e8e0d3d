"""Corners of the language on which `generate`, `check` and the adapter must agree."""

import warnings
from types import SimpleNamespace

import pytest

import fewest
from fewest.machines.replay import fails_on
from tests.machines.brute_force import Eager
from tests.machines.sketches import sketch


def counter(limit=2):
    return sketch(
        "a a | Inc() | | n += 1",
        f"a b | | n >= {limit} | | Full()",
        "a c | Peek() | n >= 3 | | Three()",
        "b a | Reset() | | n = 0",
        initial={"n": 0},
    )


def outcomes(suite):
    return {str(each.subject): each for each in suite.coverage.outcomes}


def given(*steps):
    return {"tests": [{"id": "T1", "steps": list(steps)}]}


def test_a_transition_without_input_fires_before_any_further_input():
    suite = fewest.generate(counter(), cover=["transitions", "pairs"])
    assert outcomes(suite)["transition t3"].status == "impossible"
    assert "t2 needs no input" in outcomes(suite)["transition t3"].reason
    for test in suite:
        test.run(Eager(counter()))


def test_a_test_does_not_end_while_a_transition_without_input_is_due():
    (test,) = fewest.generate(sketch("a b | Go()", "b b | | n < 3 | n += 1 | Tick()"))
    assert [step.transition for step in test.steps] == ["t1", "t2", "t2", "t2"]


def test_inputs_avoid_a_fault_that_would_follow_by_itself():
    machine = sketch("a b | Go(x)", "b c | | x > 10 | y = x", variables={"y": "int 0..5"})
    (test,) = fewest.generate(machine, cover="transitions")
    assert test.steps[0].inputs["x"] <= 10


def test_a_given_test_may_leave_out_the_steps_without_input():
    inc, full = {"event": "Inc"}, {"event": "Inc", "outputs": "Full()", "state": "b"}
    result = fewest.check(counter(), given(inc, full, {"event": "Reset"})).to_json()
    assert (result["invalid"], result["changed"], result["totals"]["missed"]) == ([], [], 0)


def test_a_given_test_that_overlooks_a_step_without_input_is_wrong():
    inc = {"transition": "t1", "outputs": []}
    (stale,) = fewest.check(counter(), given(inc, inc)).to_json()["changed"]
    assert "the model gives Full()" in stale["reason"]
    (invalid,) = fewest.check(counter(), given(inc, inc, inc)).to_json()["invalid"]
    assert (invalid["step"], "t2 fires without input" in invalid["reason"]) == (3, True)


@pytest.mark.parametrize(("before", "after"), [(2, 3), (3, 2)])
def test_a_moved_guard_of_a_transition_without_input_fails_the_old_system(before, after):
    suite = fewest.generate(counter(after), since=counter(before))
    (witness, *_) = (test for test in suite if fails_on(counter(before), test.steps))
    with pytest.raises(AssertionError):
        witness.run(Eager(counter(before)))


@pytest.mark.parametrize("suffix", ["json", "csv"])
@pytest.mark.parametrize("factor", [3, 7, 49])
def test_a_real_with_no_decimal_form_is_sent_only_if_doubles_agree(tmp_path, factor, suffix):
    machine = sketch(f"a b | Go(x) | {factor} * x == 1 | | Ok()", variables={"x": "real"})
    suite = fewest.generate(machine)
    if factor * (1 / factor) != 1:
        assert outcomes(suite)["transition t1"].status == "unknown"
        return
    suite[0].run(SimpleNamespace(Go=lambda x: "Ok" if factor * x == 1 else None))
    fewest.save(suite, path := tmp_path / f"suite.{suffix}")
    assert not fewest.check(machine, path).shortfall


@pytest.mark.parametrize("character", ["\U00030ede", "\U0010ffff", "\U0002ffff", "\U0001f600"])
def test_every_character_can_be_an_input(character):
    guard = f"len(s) == 2 and s.startswith('{character}') and not s.endswith('\U00020000')"
    (test,) = fewest.generate(
        sketch(f"a b | Go(s) | {guard}", variables={"s": "str"}), cover="transitions"
    )
    assert test.steps[0].inputs["s"][0] == character


def test_a_transition_that_leads_away_from_every_exit_is_tested_all_the_same():
    lines = "a a | Ban() | | n = 1", "a b | Login() | n == 0", "b z | Logout()", "b c | Lose()"
    suite = fewest.generate(sketch(*lines, exit="z"), cover="transitions")
    assert {each.status for each in suite.coverage.outcomes} == {"covered"}
    assert sorted(test.steps[-1].event for test in suite) == ["Ban", "Logout", "Lose"]


def test_a_scenario_that_compares_nothing_says_so():
    (test,) = fewest.generate(sketch("a b | Go()"))
    with pytest.warns(UserWarning, match="T1 compares nothing") as caught:
        test.run(SimpleNamespace(Go=lambda: None))
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        test.run(SimpleNamespace(Go=lambda: None, current_state="b"))
