"""The flat machine does what a plain statechart interpreter does."""

from random import Random

import pytest

from fewest.core.errors import LimitError, ModelError
from fewest.machines import interpreter
from fewest.machines.statecharts import flattening
from tests.diagrams.plain_statechart import INPUTS, PlainInterpreter, as_scxml, random_chart
from tests.diagrams.support import mermaid, read, scxml

SIDE = f"events: [{', '.join(INPUTS)}]"


@pytest.fixture(autouse=True)
def _give_up_sooner(monkeypatch):
    monkeypatch.setattr(flattening, "MAX_WORK", 20_000)


def compare_on(seed):
    """Whether the chart was lowered. One with a loop that waits for no event is refused."""
    rng = Random(seed)
    chart = random_chart(rng)
    try:
        machine = read(as_scxml(chart), "scxml", SIDE)
    except ModelError as error:
        assert "no transitions" in error.cause
        return False
    except LimitError:
        return False
    for _ in range(6):
        plain, now = PlainInterpreter(chart), interpreter.start(machine)
        for event in ["start", *rng.choices(INPUTS, k=15)]:
            if event != "start":
                plain.send(event)
            assert len(interpreter.enabled(machine, now, event, {})) <= 1
            reaction = interpreter.react(machine, now, event, {})
            now = reaction.after
            assert now.state == "+".join(leaf.name for leaf in plain.leaves), seed
            assert list(reaction.outputs) == plain.outputs, seed
            assert {name: now.variables[name] for name in "xy"} == plain.values, seed
    return True


def test_random_charts_run_as_the_standard_says():
    assert sum(map(compare_on, range(100))) >= 50


def test_a_state_explosion_is_refused():
    regions = "--\n".join(f"a{n} --> b{n} : e{n}\nb{n} --> a{n} : e{n}\n" for n in range(30))
    with pytest.raises(LimitError, match="regions of 'Big'"):
        mermaid(f"\nstate Big {{\n{regions}}}")


def test_a_loop_without_events_is_refused():
    with pytest.raises(LimitError, match="waits for no event"):
        scxml('<state id="a"><transition target="a"/></state>')


def test_conditions_that_cannot_hold_together_make_no_transition():
    machine = mermaid("""
        state P {
            a --> b : go [n > 5]
            --
            c --> d : go [n < 3]
        }""")
    assert {each.target for each in machine.leaving["a+c"]} == {"b+c", "a+d"}


def test_an_arrow_that_never_fires_is_kept_for_the_report():
    machine = scxml("""
        <state id="a">
          <transition event="go" target="b"/>
          <transition event="go" target="c"/>
        </state>
        <state id="b"/><state id="c"/>""")
    dead = [each for each in machine.transitions if each.guard.value is False]
    assert [each.location.line for each in dead] == [4]
    assert "c" in machine.states


def test_names_do_not_depend_on_the_order_of_the_arrows():
    lines = ["[*] --> a", "a --> b : go [n > 1]", "a --> b : go [n < 0]", "b --> a : back"]
    first, second = (mermaid("\n" + "\n".join(order)) for order in (lines, lines[::-1]))
    assert first.by_id == second.by_id
    assert set(first.by_id) == {"a.go.b.1", "a.go.b.2", "b.back.a"}
    assert not any(each.named for each in first.transitions)
