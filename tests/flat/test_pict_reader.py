from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewest import LimitError, ModelError
from fewest.formats.flat.pict import parse_pict
from fewest.formats.flat.pict_parameters import PictDialect
from tests.flat.meaning import valid_rows
from tests.flat.readers import read_pict


def values(line, **dialect):
    model = parse_pict(line, None, PictDialect(**dialect))
    return [(v.name, *v.aliases, v.invalid, v.weight) for v in model.root.children[-1].children]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("A, x, y", [("x", False, 1), ("y", False, 1)]),
        ("A: x | y ( 3 ), ~ z|w", [("x", "y", False, 3), ("z", "w", True, 1)]),
        ("A: f(0), g(x), h(2) (1)", [("f(0)", False, 1), ("g(x)", False, 1), ("h(2)", False, 1)]),
        ("A: x, x (2), X", [("x", False, 3), ("X", False, 1)]),
        ("A: x,", [("x", False, 1), ("", False, 1)]),
        ("B: ~x, y\nA: <b>, <C>", [("x", True, 1), ("y", False, 1), ("<C>", False, 1)]),
        ("Iface: eth[0]", [("eth[0]", False, 1)]),
        ("if: a[0]", [("a[0]", False, 1)]),
        ("[A]: x", [("x", False, 1)]),
        ("NOT: x", [("x", False, 1)]),
    ],
)
def test_values(line, expected):
    assert values(line) == expected


def test_other_separators():
    dialect = {"separator": ";", "alias_separator": "/", "negative_marker": "!"}
    assert values("A: x,y/z; !w", **dialect) == [("x,y", "z", False, 1), ("w", True, 1)]


def test_own_strength_and_names_that_hold_an_at_sign():
    nodes = read_pict("A @ 3: x\nB/@Name: x\nC@1@2: x\n$D: x").root.children
    assert [(node.name, node.strength, node.result) for node in nodes] == [
        ("A", 3, False),
        ("B/@Name", None, False),
        ("C@1@2", None, False),
        ("$D", None, True),
    ]


NUMBERS = {"-1": -1, "2.0": 2, "0x10": 16, "1e1": 10}
WORDS = ["ab", "B]", "10", "5", "é"]


@pytest.mark.parametrize(
    ("constraint", "holds"),
    [
        ("[N] > 2;", lambda n, m, w: n > 2),
        ("[n] = 2;", lambda n, m, w: n == 2),
        ("NOT [N] = 2 AND [M] = 1 OR [M] = 3;", lambda n, m, w: (n != 2 and m == 1) or m == 3),
        ("IF [N] < 0 THEN [M] = 1 ELSE [M] <> 1;", lambda n, m, w: (n < 0) == (m == 1)),
        ("if\n[N]<[M]\nthen[M]=2\n;", lambda n, m, w: n >= m or m == 2),
        ("[N] NOT IN {-1, 16};", lambda n, m, w: n not in (-1, 16)),
        ('[W] < "5";', lambda n, m, w: w == "10"),
        ('[W] IN {"AB", "É"};', lambda n, m, w: w in ("ab", "é")),
        ('[W] LIKE "?]";', lambda n, m, w: w == "B]"),
        ('[W] NOT LIKE "*b*";', lambda n, m, w: w not in ("ab", "B]")),
        ("IsNegative(M) OR [N] = 2;", lambda n, m, w: m == 3 or n == 2),
        ("IF IsPositive() THEN [N] = 2;", lambda n, m, w: m == 3 or n == 2),
        ("[N] + [M] * 2 <= 6;", lambda n, m, w: n + m * 2 <= 6),
        ("12 = ([N] + [M]);", lambda n, m, w: n + m == 12),
        ("-[N] / 4 < -[M] % 2;", lambda n, m, w: -n / 4 < -m % 2),
        ("[N] - [M] IN {0, 1};", lambda n, m, w: n - m in (0, 1)),
    ],
)
def test_constraints(constraint, holds):
    text = f"N: {', '.join(NUMBERS)}\nM: 1, 2, ~3\nW: {', '.join(WORDS)}\n{constraint}"
    rows = product(NUMBERS, "123", WORDS)
    expected = {(n, m, w) for n, m, w in rows if holds(NUMBERS[n], int(m), w)}
    assert valid_rows(read_pict(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "m: The model has no parameters"),
        ("A: 1\na: 2", "m:2:1: 'a' is already a parameter, at line 1"),
        ("A: ~1", "m:1:1: Every value of 'A' is negative"),
        ("A: 1\nstray", "m:2:1: 'stray' is not a parameter"),
        ("Size: 1\n\n[Sise] = 1;", "m:3:1: There is no parameter 'Sise'. Did you mean 'Size'?"),
        ("Size: 1\n{ Sise }", "m:2:3: There is no parameter 'Sise'"),
        ("A: 1\n{ A } @ 0", "m:2:7: A sub-model ends with '@'"),
        ("A: 1\n[A] = 1;\n[A] = 1", "m:3:8: This constraint does not end with ';'"),
        ("A: 1\n[A] = 1; # why", "A comment needs its own line"),
        ('A: 1\n[A] = "1";', 'Cannot compare [A], a number, with "1", a text'),
        ("A: x\n[A] + 1 = 2;", "Arithmetic needs numbers"),
        ("A: 1\n[A] = [a];", "compared with itself"),
        ("A: 1\n[A];", "[A] is not a condition"),
    ],
)
def test_faults(text, message):
    with pytest.raises(ModelError) as raised:
        read_pict(text, "m")
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("A: x,", "is empty"),
        ('A: "x,y"', "Quotes do not protect"),
        ("A: x, y # note", "'y # note' is one value"),
        ("A: f(2)", "is read as 'f' with a weight"),
        ('A: xy, z\n[A] = "x\ny";', 'which gives "xy"'),
        ('A: x, y\n[A] <> "z";', "is always true"),
        ("A: 1, 2\n[A] < 0 OR [A] = 1;", "is always false"),
    ],
)
def test_traps_draw_warnings(text, warning):
    (found,) = read_pict(text, "m").warnings
    assert warning in found


@pytest.mark.parametrize(("opening", "depth"), [("NOT ([A] = 1 OR ", 500), ("(", 20_000)])
def test_deep_nesting_is_refused(opening, depth):
    text = "A: 1, 2\n" + opening * depth + "[A] = 2" + ")" * depth + ";"
    with pytest.raises(LimitError, match="levels deep"):
        read_pict(text)


@given(st.lists(st.sampled_from([*"*?[]!a-\\", "^"]), max_size=6).map("".join))
def test_like_knows_only_two_wildcards(pattern):
    literal = pattern.replace("*", "").replace("?", "z")
    escaped = pattern.replace("\\", "\\\\")
    model = read_pict(f'A: x{literal}, y\n[A] LIKE "x{escaped}";')
    assert valid_rows(model) == {(f"x{literal}",)}
