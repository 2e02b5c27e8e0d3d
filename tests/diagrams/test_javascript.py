"""The code of SCXML and GraphWalker gives the values that JavaScript gives."""

from xml.sax.saxutils import escape, quoteattr

import pytest

import fewest
from fewest.core.errors import ModelError
from fewest.machines import interpreter
from fewest.machines.language.values import to_plain
from tests.diagrams.support import content, read, scxml

SETUP = "three = 3; zero = 0; tenth = 0.1; yes = true; word = 'a'; blank = ''; minus = -7;"


def chart(code, setup=SETUP, guard="true"):
    return scxml(f"""
        <script>{escape(setup)}</script>
        <state id="a">
          <transition event="go"><script>{escape(code)}</script></transition>
          <transition event="end" cond={quoteattr(guard)} target="b"/>
        </state>
        <state id="b"/>""")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("out(three || 1, zero || 1, three && 5, zero && 5, blank || 'b')", [3, 1, 5, 0, "b"]),
        ("out(zero || word, yes && three, !three, !!word)", ["a", 3, False, True]),
        ("out(yes == 1, yes === 1, three == '3', three === '3')", [True, False, True, False]),
        ("out(three == true, zero == '', zero == null)", [False, True, False]),
        ("out(null == undefined, null === undefined, null >= 0)", [True, False, True]),
        ("x = 3; x = null; out(x == 3, x || 4, x + 1, typeof x)", [False, 4, 1, "object"]),
        ("x = 3; x = undefined; y = x + 1; out(y == y, y < 1, '' + y)", [False, False, "NaN"]),
        ("x = 1; x = 'one'; y = x; out(y, typeof y)", ["one", "string"]),
        ("out(word + three, minus + word, 1 + 2 + word, word + yes)", ["a3", "-7a", "3a", "atrue"]),
        ("out(minus / 2, minus % 3, 7 % -3, 5.5 % 2, yes + yes)", [-3.5, -1, 1, 1.5, 2]),
        ("out(tenth + 0.2, tenth * 3 == 0.3, 1 / three)", [0.30000000000000004, False, 1 / 3]),
        ("out(010, 0o17, 1e3, 9007199254740993, +'12', +yes)", [8, 15, 1000, 2**53, 12, 1]),
        ("x = 9007199254740992; x++; out(x)", [2**53]),
        ("out('\\u{41}\\b', '\\ud83d\\ude00')", ["A\b", "\U0001f600"]),
        ("out(three > 2 > 1, 5 < three < 9)", [False, True]),
        ("out(Math.floor(-tenth), Math.ceil(tenth), Math.round(minus / 2))", [-1, 1, -3]),
        ("console.log(three); print(word); out(1)", [1]),
    ],
)
def test_values(code, expected):
    machine = chart(code)
    (output,) = interpreter.react(machine, interpreter.start(machine), "go", {}).outputs
    found = list(map(to_plain, output[1:]))
    assert found == expected
    assert [each is True for each in found] == [each is True for each in expected]


@pytest.mark.parametrize("form", ["yaml", "mermaid"])
def test_a_conversion_keeps_the_meaning(form):
    machine = chart("tenth += 0.1; x = x ? null : word + three % 2", SETUP + "x = null")
    assert content(read(fewest.convert(machine, format=form), form)) == content(machine)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("out(word * 2)", "text as a number"),
        ("out(word < blank)", "Ordering texts"),
        ("out(word + tenth)", "may have a fraction"),
        ("out(x); x = 1", "can hold null"),
        ("out(Infinity)", "not supported"),
        ("if (given === 1 || given === 'one') out()", "values of different types"),
    ],
)
def test_what_has_no_counterpart_is_refused(code, cause):
    with pytest.raises(ModelError, match=cause) as refusal:
        chart(code, SETUP + "x = null")
    assert refusal.value.location.line == 4


@pytest.mark.parametrize(("guard", "dimes"), [("paid >= 1", 11), ("paid > 0.95 && paid < 1", 10)])
def test_a_suite_holds_on_doubles(guard, dimes):
    (test,) = fewest.generate(chart("paid += 0.1", "paid = 0", guard), cover="transitions")
    assert [step.event for step in test.steps] == ["go"] * dimes + ["end"]


def test_a_sum_that_only_exact_numbers_reach_gets_no_test():
    suite = fewest.generate(
        chart("if (paid < 2) paid += 0.1", "paid = 0", "paid == 1"), effort=0, cover="transitions"
    )
    assert all(step.event == "go" for test in suite for step in test.steps)


def test_an_input_is_found_for_a_number_inside_a_text():
    (test,) = fewest.generate(
        chart("label = 'n' + 2 * n + '!'", "label = ''", "label == 'n14!'"), cover="transitions"
    )
    assert [step.inputs for step in test.steps] == [{"n": 7}, {}]
