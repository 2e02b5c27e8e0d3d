from fractions import Fraction

import pytest

from fewest import FewestError
from fewest.formats.machines.yaml_writer import write_machine
from fewest.formats.model_yaml import read_yaml
from tests.machines.sketches import sketch
from tests.support import PUBLISHED


def machine_with(field, head=""):
    text = (
        f"start: a\ntransitions:\n  t1:\n    from: a\n    to: b\n    input: Put(x)\n    {field}\n"
    )
    return read_yaml(text + head, "m.yaml")


@pytest.mark.parametrize(
    ("line", "types"),
    [
        ("a b | Put(x) | x > 0", {"x": "int"}),
        ("a b | Put(x) | x > 0.5", {"x": "real"}),
        ("a b | Put(x) | 2 * x == 3.5", {"x": "real"}),
        ("a b | Put(x) | x | y = x", {"x": "bool", "y": "bool"}),
        ("a b | Put(x) | x | y = x + 1", {"x": "int", "y": "int"}),
        ("a b | Put(x) | | y = 0; z = y; y = x / 2", {"x": "int", "y": "real", "z": "real"}),
        ("a b | Put(x) | x == 'admin'", {"x": "str"}),
        ("a b | Put(x) | x != Idle | mode = Busy", {"x": "str", "mode": "str"}),
        ("a b | Put(x) | x == TRUE", {"x": "bool"}),
    ],
)
def test_types_are_inferred(line, types):
    assert {name: str(of) for name, of in sketch(line).variables.items()} == types


def test_words_that_yaml_would_convert_stay_as_typed():
    head = "variables: {x: [on, off, NO]}\nconstants: {v: 1.10, w: '1.10'}\ninitial: {x: off}"
    machine = machine_with("guard: x == NO", head)
    assert machine.variables["x"].symbols == ("on", "off", "NO")
    assert (machine.initial, machine.constants) == (
        {"x": "off"},
        {"v": Fraction(11, 10), "w": "1.10"},
    )


@pytest.mark.parametrize(
    ("field", "head", "line", "cause"),
    [
        ("gaurd: x > 0", "", 7, "Did you mean 'guard'"),
        ("guard: x > balanse", "variables: {balance: int}", 7, "Did you mean 'balance'"),
        ("guard: x == balanse", "variables: {balance: int}", 7, "Did you mean 'balance'"),
        ("guard: x = 1", "", 7, "Compare with '=='"),
        ("guard: x > 0 && x < 9", "", 7, "Write 'and'"),
        ("guard: __import__('os')", "", 7, "unknown function '__import__'"),
        ("guard: x.real > 0", "", 7, "not supported"),
        ("guard: x > 9 ** 9 ** 9 ** 9", "", 7, "exponent"),
        ("guard: x > (9 ** 64) ** 64", "", 7, "more than 100 digits"),
        ("guard: x > 1e999", "", 7, "at most 100 digits"),
        ("guard: x > " + "(" * 20_000 + "1" + ")" * 20_000, "", 7, "nested"),
        ("guard: x > " + "-" * 20_000 + "1", "", 7, "nested"),
        ("guard: x > " + "1 + " * 20_000 + "1", "", 7, "nested"),
        ("guard: x == Gren", "variables: {x: [Red, Green]}", 7, "Did you mean 'Green'"),
        ("guard: x == 'Blue'", "variables: {x: [Red, Green]}", 7, "never 'Blue'"),
        ("guard: x + 1 > 0", "variables: {x: bool}", 7, "'x' is a bool"),
        ("action: n = x / 2", "variables: {n: int}", 7, "Use //"),
        ("action: 'while x: pass'", "", 7, "not an assignment"),
        ("action: Max = 1", "constants: {Max: 3}", 3, "writes the constant"),
        ("guard: x > 0", "variables: {x: itn}", 8, "Did you mean 'int'"),
        ("guard: x > 0", "variables: {x: int 9..1}", 8, "is empty"),
        ("guard: x > 0", "variables: {x: int 0..5}\ninitial: {x: 6}", 9, "not in its type"),
        ("guard: x > 0", "exit: B", 8, "Did you mean 'b'"),
        ("guard: x > 0\n  t2: {from: a, to: b, input: Put(x, y)}", "", 8, "comma inside braces"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_machine_gets_one_message_with_its_line(field, head, line, cause):
    with pytest.raises(FewestError) as raised:
        machine_with(field, head)
    assert str(raised.value).startswith(f"m.yaml:{line}:")
    assert cause in str(raised.value)
    assert len(str(raised.value)) < 300


def assert_reads_back(machine):
    again = read_yaml(write_machine(machine), None)
    for part in (
        "start",
        "exits",
        "transitions",
        "variables",
        "initial",
        "constants",
        "requirements",
    ):
        assert getattr(again, part) == getattr(machine, part)


def test_what_is_written_reads_back_the_same():
    assert_reads_back(
        sketch(
            "on off | open (all)(x) | x > -Low and m == Busy | if x: 'a: b'(1.5)\nelse: y = -x",
            "off no | | s != Name | | Say('yes', s)",
            exit=["no", "off"],
            constants={"Low": -2.5, "Name": "12"},
            variables={"m": ["Idle", "Busy"], "x": "real ..9.5"},
            initial={"s": "true"},
            requirements={"R1": ["t1"]},
        )
    )


def test_every_study_reads_back_the_same():
    files = list(PUBLISHED.glob("regression/*/*.yaml"))
    assert files
    for file in files:
        assert_reads_back(read_yaml(file.read_text(), str(file)))


def test_an_initial_value_follows_the_constant_that_it_names():
    machine = sketch("a b | Go() | left > 0", constants={"Limit": 3}, initial={"left": "Limit"})
    again = read_yaml(write_machine(machine), None)
    assert again.with_constants({"Limit": 5}).start_values == {"left": 5}
