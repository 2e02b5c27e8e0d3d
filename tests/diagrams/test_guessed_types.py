"""A guess at a type or an initial value does not make a goal impossible in silence."""

import pytest

import fewest
from tests.diagrams.support import mermaid, run, scxml


def sent(machine):
    suite = fewest.generate(machine, cover="transitions")
    assert {each.status for each in suite.coverage.outcomes} == {"covered"}
    return [step.inputs for test in suite for step in test.steps if step.inputs]


@pytest.mark.parametrize(
    "body",
    [
        "a --> b : report [p > 0 && p < 1]",
        "a --> b : report [2 * p == 1]",
        "a --> b : report / kept = p\nb --> c : look [0 < kept < 1]",
        "a --> b : report [p > 0] / kept = p\nb --> c : wait\nc --> d : look [kept < 1]",
        "a --> b : report(p) [p > 0]\nb --> b : wait\nb --> c : look [p < 1]",
        "a --> b : report [p <= 0]\na --> c : report [p >= 1]\na --> d : report [else]",
    ],
)
def test_an_input_is_real_where_a_guard_needs_it(body):
    assert {"p": 0.5} in sent(mermaid("\n" + body))


def test_in_other_formats_too():
    transition = (
        '<transition event="e" cond="_event.data.p &gt; 0 &amp;&amp; _event.data.p &lt; 1"/>'
    )
    assert sent(scxml(f'<state id="a">{transition}</state>')) == [{"p": 0.5}]
    only = {"from": "a", "to": "b", "input": "Report(p, n)", "guard": "0 < p < 1 and n == 3"}
    machine = fewest.load({"start": "a", "transitions": [only]})
    assert {name: str(of) for name, of in machine.variables.items()} == {"p": "real", "n": "int"}


def test_a_quotient_keeps_its_remainder_beside_a_fraction():
    machine = mermaid("\na --> b : go [done / total > 0.5]")
    assert run(machine, ("go", {"done": 3, "total": 4})) == ["b"]
    machine = mermaid("\na --> b : go [0 < done / total < 1]")
    assert "`/` drops the remainder" in fewest.generate(machine).warnings[-1]


def test_a_declared_type_stands():
    machine = mermaid("\na --> b : report [0 < p < 1]", "inputs: {p: int}")
    assert "is never true" in fewest.generate(machine).warnings[-1]


@pytest.mark.parametrize(
    ("body", "assumption"),
    [
        (
            "a --> b : x [p > 0] / kept = p\na --> b : z / kept = 2\nb --> c : y [kept < 1]",
            "p is a whole number",
        ),
        ("a --> a : spend [credit > 0] / credit--", "credit starts at 0"),
    ],
)
def test_a_proof_names_the_guess_that_it_rests_on(body, assumption):
    assert f"assuming that {assumption}" in fewest.generate(mermaid("\n" + body)).warnings[-1]
