import csv
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewest
from fewest import LimitError, ModelError
from tests.flat.meaning import selections
from tests.flat.readers import read_dimacs, read_uvl

OPTIONS = "features\n\tR\n\t\toptional\n\t\t\tA {cost 3}\n\t\t\tB {cost 4.5}\n\t\t\tC\n"


@pytest.mark.parametrize(
    ("group", "expected"),
    [
        ("mandatory", "ABC"),
        ("optional", " A B C AB AC BC ABC"),
        ("or", "A B C AB AC BC ABC"),
        ("alternative", "A B C"),
        ("[2]", "AB AC BC"),
        ("[0..1]", " A B C"),
        ("[2..*]", "AB AC BC ABC"),
    ],
)
def test_groups(group, expected):
    text = f"features\n R\n  optional\n   P\n    {group}\n     A\n     B\n     C"
    assert selections(read_uvl(text)) == {"R", *("RP" + s for s in expected.split(" "))}


@pytest.mark.parametrize(
    ("constraint", "holds"),
    [
        ("A | !B & C", lambda a, b, c: a or (not b and c)),
        ('!"A" => B <=> C', lambda a, b, c: (a or b) == c),
        ("A => B => C", lambda a, b, c: (a and not b) or c),
        ("!(A |\n B) | !!C // why", lambda a, b, c: not (a or b) or c),
        ("sum(cost) < 5", lambda a, b, c: not (a and b)),
        ("C & !(A.cost + B.cost) * 2 >= 9 | A", lambda a, b, c: (c and not b) or a),
    ],
)
def test_constraints(constraint, holds):
    model = read_uvl(f"{OPTIONS}constraints\n\t{constraint}")
    flags = product([False, True], repeat=3)
    assert selections(model) == {
        "R" + "A" * a + "B" * b + "C" * c for a, b, c in flags if holds(a, b, c)
    }


FORMULAS = st.recursive(
    st.sampled_from("ABC"),
    lambda inner: (
        st.builds("!{}".format, inner)
        | st.builds("({})".format, inner)
        | st.builds("{} {} {}".format, inner, st.sampled_from("&|"), inner)
    ),
)


@given(FORMULAS)
def test_precedence_is_pythons(formula):
    model = read_uvl(f"{OPTIONS}constraints\n\t{formula}")
    python = formula.replace("!", " not ").replace("&", "and").replace("|", "or").strip()
    chosen = map("".join, product(("A", ""), ("B", ""), ("C", "")))
    expected = {"R" + s for s in chosen if eval(python, {name: name in s for name in "ABC"})}
    assert selections(model) == expected


SHOP = """\
namespace Shop
include
    Boolean.*
/* Two
   lines */
features
    Boolean "R, //" {abstract, note "it's {odd}", nested {a [1, 2]}}
        optional
            A {abstract false, constraints [A => B, !C]}
                optional
                    B
            C {abstract true,
               constraint C | A}
"""


def test_attributes_and_covers():
    model = read_uvl(SHOP)
    covers = {word: [node.name for node in nodes] for word, nodes in model.covers.items()}
    assert covers == {"concrete": ["A", "B"], "leaves": ["B", "C"], "all": ["R, //", "A", "B", "C"]}
    assert [dict(case) for case in fewest.generate(model)] == [
        {"R, //": True, "A": True, "B": True, "C": False}
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "m: Expected 'features'"),
        (
            "feature\n\tR",
            "m:1:1: 'feature' is not a section of a UVL model. Did you mean 'features'?",
        ),
        ("imports\n\tother as o\n" + OPTIONS, "m:1:1: Imports are not supported"),
        (OPTIONS + "\t\t\tInteger D", "m:7:4: Integer features are not supported"),
        (OPTIONS + "\t\t\tD cardinality [1..3]", "m:7:4: Feature cardinalities are not supported"),
        (OPTIONS + "\t\t\tA", "m:7:4: 'A' is already a feature, at line 4"),
        (OPTIONS + "\t\t\tor", "m:7:4: Expected a feature"),
        (OPTIONS + "\t\toptionl\n\t\t\tD", "Did you mean 'optional'?"),
        (OPTIONS + "\t\t[2..3]\n\t\t\tD", "m:7:3: No choice among"),
        (OPTIONS + "\t\t  D", "m:7:5: The indentation matches no line"),
        (OPTIONS + "\tS", "m:7:2: A model has one root"),
        (OPTIONS + "/* open", "m:7:1: This comment is never closed"),
        (OPTIONS + "constraints\n\t(A\n\tB", "m:8:2: A bracket on this line is never closed"),
        (OPTIONS + "constraints\n\tA => b", "m:8:7: There is no feature 'b'. Did you mean 'B'?"),
        (OPTIONS + "constraints\n\tavg(cost) < 1", "m:8:2: The function 'avg' is not supported"),
        (OPTIONS + "constraints\n\tC.cost < 1", "m:8:2: The feature 'C' has no attribute 'cost'"),
        ("".join(" " * n + "F\n" for n in range(999)), "nest more than 100 levels"),
    ],
    ids=lambda text: text[-25:],
)
def test_uvl_faults(text, message):
    with pytest.raises((ModelError, LimitError)) as raised:
        read_uvl(text, "m")
    assert message in str(raised.value)


def test_dimacs():
    model = read_dimacs("c a remark\nc 1 A\nc 2$ B\np cnf 3 2\n1\n-2 0 -1 3 0\n%\n0\n")
    assert selections(model) == {"", "3", "A3", "AB3"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2 0", "m:1:1: Expected the header"),
        ("p cnf 2 2\n1 2 0", "m:1:1: The header promises 2 clauses, but the file has 1"),
        ("p cnf 2 1\n1 3 0", "m:2:3: There is no variable 3"),
        ("p cnf 2 1\n1 x 0", "m:2:3: 'x' is not a literal"),
        ("c 1 A\nc 2 A\np cnf 2 0", "m:2:5: Two variables are named 'A'"),
        ("p cnf 99999999999 0", "more than 100,000 variables"),
    ],
)
def test_dimacs_faults(text, message):
    with pytest.raises((ModelError, LimitError)) as raised:
        read_dimacs(text, "m")
    assert message in str(raised.value)


@pytest.mark.parametrize("name", ["apl", "gpl", "berkeleydb", "axtls", "fiasco-2017", "e-shop"])
def test_published_pairs(shared, name):
    folder = shared / "benchmarks" / "features"
    lines = csv.DictReader((folder / "expected.csv").read_text().splitlines())
    expected = next(line for line in lines if line["model"] == name)
    suite = fewest.generate(folder / expected["file"], cover="leaves", effort=0)
    assert len(next(iter(suite))) == int(expected["features"])
    assert suite.covered == int(expected["valid_pairs"])
