"""An error names the line and column at which its cause stands in the file."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewest.core.errors import FewestError, Location
from fewest.core.source_text import joined, lines_of
from fewest.formats.model_reader import ModelReader

TREE = "tree: {OS: [en-US, mac], N: [1, 2]}\n"
PICT = "OS: linux, mac\nN: 1, 2\n"
ACTS = "[Parameter]\nOS (enum): linux, mac\nN (int): 1, 2\n"
UVL = "features\n\tRoot\n\t\toptional\n\t\t\tA\n\t\t\tB"

# The error must point at the character after the caret.
CASES = [
    ("yaml", TREE + "  ^oops: 1"),
    ("yaml", TREE + "^constrains: []"),
    ("yaml", "tree: {Größe😀: [a, b, ^a]}"),
    ("yaml", "tree: {a: [x, ^!y z]}"),
    ("yaml", "tree: {a: [x, ^\x01]}"),
    ("yaml", TREE + "constraints:\n  - OS = mac -> ^M = 1"),
    ("yaml", TREE + "constraints:\n  - &rule   OS = mac -> ^M = 1"),
    ("yaml", TREE + "constraints:\n  - !!str OS = mac -> ^M = 1"),
    ("yaml", TREE + "constraints: [ ' OS = ^mca' ]"),
    ("yaml", TREE + "constraints:\n  - OS = en-US or OS = en-US -> N = 1 ^? 2"),
    ("yaml", TREE + "constraints:\n  - OS = mac ->^"),
    ("yaml", TREE + "constraints:\n  - N > 1 and N < ^1 / 0"),
    ("yaml", "tree: {A: [x, y], B: [x, y]}\nconstraints:\n  - A  req  ^x"),
    ("yaml", TREE + "expect: {Twice: 2 * ^M}"),
    ("yaml", "start: a\ntransitions:\n  - {from: a, to: a, ^gaurd: x}"),
    ("yaml", "start: a\ntransitions:\n  - {from: a, to: a, guard: '  x > 0 and ^y.z'}"),
    ("yaml", "start: a\ntransitions:\n  - {from: a, to: a, action: [ x = ^y.z ]}"),
    ("json", '{"tree": {"a": [1, 2]},\n  ^}'),
    ("json", '{"tree": {"a": [1, 2], "^a": [3]}}'),
    ("json", '{"tree": {"\\ud83d\\ude00": [1, 2], "b": [1]}, "constraints": ["b = ^x"]}'),
    ("pict", PICT + "  ^OS: a, b"),
    ("pict", PICT + "{ OS,  ^M } @ 2"),
    ("pict", PICT + "{ OS, N } ^@ x"),
    ("pict", PICT + '[N] = 1; IF [OS] = "mac"\n# why\n   THEN ^[M] = 1;'),
    ("pict", PICT + 'IF [OS] = "mac"\n THEN [N] ^!= 1;'),
    ("pict", PICT + '[N] = 1 OR ^[N] = "one";'),
    ("acts", ACTS + "  B ( ^float ): 1"),
    ("acts", ACTS + 'B: x, y,  "^x" -- twice'),
    ("acts", ACTS + "[Constraint]\n C1 :  N > 1 => OS = ^mca"),
    ("acts", ACTS + "[Constraint]\nN > 1 => ^M > 1"),
    ("acts", ACTS + "[Relation]\nR1 : (OS, ^M, 2)"),
    ("acts", ACTS + "[Test Set]\nOS, N\nmac, ^3"),
    ("acts", ACTS + "  ^[Relatoin]"),
    ("uvl", UVL + "\n\t\t\t^A"),
    ("uvl", UVL + "\nconstraints\n\tA /* one\n two */\n\tA /* x */ => B & ! ^C // y"),
    ("uvl", UVL + "\nconstraints\n\t(A =>\n\t\t  B | ^C)"),
    ("uvl", UVL + " {abstract, constraints [A, B => ^C]}"),
    ("uvl", UVL + " {constraint A => ^C}"),
    ("uvl", UVL + " ^/* never closed"),
    ("dimacs", "p cnf 2 1\n  1  -2 ^x 0"),
    ("dimacs", "p cnf 2 1\n\t1 1 ^-3 0"),
    ("dimacs", "c 1 A\n c 2  ^A\np cnf 2 0"),
    ("casa", "2\n2\n 3  ^0"),
]


def fault(format, text, **options):
    with pytest.raises(FewestError) as raised:
        ModelReader(format, **options).read_text(text, "m")
    return raised.value


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("format", "marked"), CASES)
def test_an_error_points_at_its_cause(format, marked, line_end):
    above = marked[: marked.index("^")].split("\n")
    error = fault(format, marked.replace("^", "").replace("\n", line_end))
    assert str(error).startswith(f"m:{len(above)}:{len(above[-1]) + 1}: ")


def test_casa_constraints_have_columns(tmp_path):
    (tmp_path / "c").write_text("1\n2 - 0 + 9")
    error = fault("casa", "2 2 2 2", with_files=tmp_path / "c")
    assert error.location == Location(str(tmp_path / "c"), 2, 9)


@pytest.mark.parametrize(
    "rule", ['"OS = \\"mac\\" -> M"', "'OS = ''mac'' -> M'", "OS = mac\n    -> M", ">\n    M"]
)
def test_a_rule_that_yaml_rewrites_has_no_column_rather_than_a_wrong_one(rule):
    assert fault("yaml", f"{TREE}constraints:\n  - {rule}").location == Location("m", 3)


@given(st.text("ab ,#\n", max_size=30))
def test_cut_and_joined_text_knows_where_each_character_was(text):
    lines = text.split("\n")
    whole = joined(line.stripped() for line in lines_of(text, None))
    for piece in whole.sub(re.compile("#b*"), lambda _: "").split(","):
        for offset, character in enumerate(piece.text):
            place = piece.at(offset)
            assert lines[place.line - 1][place.column - 1] == character
