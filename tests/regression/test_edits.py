"""A regression suite fails on the old version, and on a system that lacks any one edit."""

from itertools import product
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewest
from fewest.machines.existing import noticing
from fewest.machines.interpreter import react, start
from fewest.machines.mutation.faults import faults_for
from fewest.machines.replay import fails_on
from tests.machines.sketches import sketch
from tests.support import examples, statuses

PLACES = [("a", "Put"), ("a", "Get"), ("b", "Put"), ("b", "Get"), ("c", "Put"), ("c", "Get")]
# A version is one choice for each slot, and an edit is another choice for one slot.
OF_MACHINE = {"K": [1, 2, 3], "x": [0, 1, 2], "n": [2, 3], "start": ["a", "a", "b"]}
OF_TRANSITION = {
    "exists": [True, True, True, False],
    "to": ["a", "b", "c"],
    "relation": ["<=", "<", "!=", ">="],
    "bound": ["K", "2", "y"],
    "also": ["", " and y != 1"],
    "step": [1, 2, 3],
    "copy": ["", "y = x"],
    "shown": ["x", "y", "K", None],
}
INPUTS = [*(("Put", {"n": n}) for n in range(4)), *product(["Get", "On", "Back"], [{}])]
SLOTS = {**OF_MACHINE, **{(n, k): v for n in range(6) for k, v in OF_TRANSITION.items()}}


def machine_of(slots):
    transitions = {"back": {"from": "c", "to": "a", "input": "Back()"}}
    transitions["on"] = {"from": "a", "to": "b", "input": "On()"}
    transitions["last"] = {"from": "b", "to": "c", "input": "On()"}
    for number, (source, event) in enumerate(PLACES):
        own = {key: slots[number, key] for key in OF_TRANSITION}
        left = "n" if event == "Put" else "x"
        if own["exists"]:
            transitions[f"t{number}"] = {
                "from": source,
                "to": own["to"],
                "input": "Put(n)" if event == "Put" else "Get()",
                "guard": f"{left} {own['relation']} {own['bound']}{own['also']}",
                "action": f"x = ({left} + {own['step']}) % 4\n{own['copy']}",
                "output": f"Show({own['shown']})" if own["shown"] else "",
            }
    variables = {"x": "int 0..3", "y": "int 0..3", "n": f"int 0..{slots['n']}"}
    return fewest.load(
        {
            "start": slots["start"],
            "constants": {"K": slots["K"]},
            "variables": variables,
            "initial": {"x": slots["x"]},
            "transitions": transitions,
        }
    )


@st.composite
def changes(draw):
    old = {slot: draw(st.sampled_from(values)) for slot, values in SLOTS.items()}
    slots = st.sampled_from(list(OF_MACHINE)) | st.sampled_from(list(SLOTS))
    edits = {
        slot: draw(st.sampled_from([each for each in SLOTS[slot] if each != old[slot]]))
        for slot in draw(st.lists(slots, min_size=1, max_size=3, unique=True))
    }
    # A transition that comes or goes is one edit, whatever it holds.
    whole = {slot[0] for slot in edits if slot[1:] == ("exists",)}
    return old, {s: v for s, v in edits.items() if s[0] not in whole or s[1:] == ("exists",)}


def can_differ(new, other, *, states):
    """By trying every input in every pair of configurations."""
    pairs, seen = [(start(new), start(other))], set()
    for ours, theirs in pairs:
        for event, values in INPUTS:
            one, two = react(new, ours, event, values), react(other, theirs, event, values)
            if one.transition is None and two.transition is None:
                continue
            if one.outputs != two.outputs or (states and one.after.state != two.after.state):
                return True
            key = [(each.after.state, *map(each.after.variables.get, "xy")) for each in (one, two)]
            if tuple(key) not in seen:
                seen.add(tuple(key))
                pairs.append((one.after, two.after))
    return False


def lacking(old, edits):
    """The old version, and the new one without each edit."""
    yield machine_of(old)
    for slot in edits if len(edits) > 1 else ():
        yield machine_of(old | edits | {slot: old[slot]})


def notices(suite, other, *, states):
    return any(fails_on(other, test.steps, states=states) for test in suite)


@examples(25)
@given(changes(), st.sampled_from(["transitions", ()]))
def test_the_suite_fails_on_every_system_that_lacks_an_edit(change, cover):
    old, edits = change
    new = machine_of(old | edits)
    suite = fewest.generate(new, since=machine_of(old), cover=cover, effort=0.1)
    assert not notices(suite, new, states=True)
    for other, states in product(lacking(old, edits), (False, True)):
        assert notices(suite, other, states=states) == can_differ(new, other, states=states)


def random_suite(data, machine):
    """Walks that also send inputs which the machine refuses."""
    tests = []
    for walk in data.draw(st.lists(st.lists(st.sampled_from(INPUTS), min_size=1), min_size=4)):
        now, steps = start(machine), []
        for event, values in walk:
            if any(each.event == event for each in machine.leaving[now.state]):
                reaction = react(machine, now, event, values)
                now, outputs = reaction.after, [list(each) for each in reaction.outputs]
                step = {"event": event, "inputs": values, "outputs": outputs, "state": now.state}
                steps.append(step | ({} if reaction.transition else {"refused": True}))
        tests += [{"id": f"T{len(tests)}", "steps": steps}] if steps else []
    return tests


@examples(25)
@given(changes(), st.data(), st.booleans(), st.sampled_from([0, 10**6]))
def test_reduce_loses_no_edit_and_no_mutant_that_the_suite_noticed(change, data, greedy, few):
    old, edits = change
    new = machine_of(old | edits)
    tests = random_suite(data, new)
    whole = [test for each in tests for test in fewest.reduce(new, [each])]
    with patch.object(noticing, "FEW_STEPS", few):
        regressing = fewest.reduce(new, tests, since=machine_of(old), greedy=greedy)
        reduced = fewest.reduce(new, tests, greedy=greedy)
    assert not reduced.shortfall
    for other, states in product(lacking(old, edits), (False, True)):
        assert notices(regressing, other, states=states) >= notices(whole, other, states=states)
    for mutant, states in product(faults_for(new)[::7], (False, True)):
        other = mutant.applied(new)
        assert notices(reduced, other, states=states) >= notices(whole, other, states=states)


def walks(event, **tests):
    return {
        name: [{"event": event, "inputs": each} for each in sent] for name, sent in tests.items()
    }


def test_reduce_keeps_the_tests_at_a_boundary():
    machine = sketch("s s | Pay(n) | n <= 50 | | Accept()", "s s | Pay(n) | n > 50 | | Review()")
    tests = walks("Pay", **{f"at{n}": [{"n": n}] for n in (10, 90, 50, 51)})
    assert {"at50", "at51"} <= {test.id for test in fewest.reduce(machine, tests)}


def test_reduce_runs_tests_whose_events_have_no_parameters():
    old, new = (sketch(f"s s | Wrong() | | n += 1 | Say(n >= {most})") for most in (3, 4))
    kept = fewest.reduce(new, walks("Wrong", short=[{}] * 2, long=[{}] * 3), since=old)
    assert [test.id for test in kept] == ["long"]


def test_a_test_that_cannot_run_covers_nothing_in_reduce():
    old, new = (sketch(f"s s | Pay(n) | n <= {most} | | Paid(n)") for most in (100, 50))
    suite = fewest.reduce(new, {"T1": [{"transition": "t1", "inputs": {"n": 80}}]}, since=old)
    assert (len(suite), suite.covered, suite.shortfall) == (0, 0, True)


def regression(old, new):
    return fewest.generate(new, since=old, cover="transitions")


def test_each_changed_constant_has_its_witness():
    def version(limit, rate):
        line = "s s | Pay(n) | n > LIMIT | | Fee(n // RATE)"
        return sketch(line, constants={"LIMIT": limit, "RATE": rate})

    suite = regression(version(100, 10), version(200, 5))
    assert notices(suite, version(100, 5), states=False)
    assert notices(suite, version(200, 10), states=False)
    assert "edit LIMIT = 200, was 100" in suite[0].covers


def test_a_transition_that_was_not_deleted_is_noticed_under_the_new_constant():
    stay, go = "a a | Put(n) | n < K | | Ok()", "a a | Get(n) | n == K | | Ok()"
    suite = regression(sketch(stay, go, constants={"K": 5}), sketch(stay, constants={"K": 9}))
    assert notices(suite, sketch(stay, go, constants={"K": 9}), states=False)


def test_edits_that_cancel_out_are_each_tested():
    def version(stored, shown):
        return sketch(f"a b | Put(n) | | x = n * {stored}", f"b a | Get() | | | Show(x // {shown})")

    suite = regression(version(1, 1), version(100, 100))
    assert notices(suite, version(1, 100), states=False)
    assert notices(suite, version(100, 1), states=False)


def test_a_guard_that_was_not_narrowed_is_noticed_though_another_takes_the_rest():
    wide, narrow = "a a | Put(n) | | | Ok()", "a a | Put(n) | n < 9 | | Ok()"
    suite = regression(sketch(wide), sketch(narrow, "a a | Put(n) | n >= 9 | | No()"))
    assert set(statuses(suite).values()) == {"covered"}
    assert notices(suite, sketch(narrow), states=False)


def test_a_state_with_a_new_name_is_entered():
    old, new = (sketch(f"a {end} | Timeout()", "a b | Edit()", "b a | Send()") for end in "yz")
    suite = regression(old, new)
    assert statuses(suite) == {"state z": "covered"}
    assert notices(suite, old, states=True)


def test_a_new_start_is_told_from_the_old():
    lines = "a b | Play() | | | Sound()", "a a | Info()", "b b | Info()", "b a | Stop()"
    suite = regression(sketch(*lines), sketch(*lines, start="b"))
    assert set(statuses(suite).values()) == {"covered"}
    assert notices(suite, sketch(*lines), states=False)


def test_a_new_exit_is_tested():
    lines = "a y | Ok()", "a z | No() | | | Err()"
    (test,) = regression(sketch(*lines, exit="y"), sketch(*lines, exit=["y", "z"]))
    assert test.steps[-1].state == "z"


@pytest.mark.parametrize(
    ("was", "now", "edits"),
    [
        (
            "n < 3 | | Show(n)",
            "n <= 4 | | Show(n)",
            ["has `n <= 4`, was `n < 4`", "has `4`, was `3`"],
        ),
        ("n < 3 | x = n | Show(x)", "n < 3 and x | | Show(x)", ["gained `x != 0`", "lost `x = n`"]),
        ("| | if n: A()", "| | if n: B()\nelse: C()", ["has `B()`, was `A()`", "gained `C()`"]),
    ],
)
def test_the_goals_name_each_edit(was, now, edits):
    old, new = (sketch(f"a a | Put(n) | {each}", initial={"x": 1}) for each in (was, now))
    goals = regression(old, new).to_json()["goals"]
    assert [goal["detail"] for goal in goals if goal["kind"] == "edit"] == edits


@pytest.mark.parametrize(("delay", "changed"), [("50s", True), ("5000ms", False)])
def test_a_timers_delay_is_a_change(delay, changed, tmp_path):
    def version(delay):
        chart = f"""<scxml xmlns="http://www.w3.org/2005/07/scxml" initial="a">
          <state id="a"><transition event="go" target="b"/></state>
          <state id="b"><onentry><send event="expire" delay="{delay}"/></onentry>
            <transition event="expire" target="a"/></state></scxml>"""
        return fewest.loads(chart, with_files=[tmp_path / "side.yaml"])

    (tmp_path / "side.yaml").write_text("events: [expire]")
    old, new = version("5s"), version(delay)
    assert ("its delay was 5 s and is now 50 s" in fewest.diff(old, new).prose()) == changed
    suite = regression(old, new)
    assert any("that expire takes 50 s" in each for each in suite.warnings) == changed
    assert [step.event for test in suite for step in test.steps] == ["go", "expire"] * changed
