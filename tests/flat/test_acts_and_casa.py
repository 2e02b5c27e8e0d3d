from itertools import product

import pytest
from pysat.solvers import Minisat22

import fewest
from fewest import LimitError, ModelError
from fewest.trees.constraints.cnf import encode
from tests.flat.meaning import valid_rows
from tests.flat.readers import read_acts, read_casa

HEAD = """\
[System]
Name: shop
[Parameter]
-- a comment
pay (enum) : card, cash,
items (int) : -7, 1, 20  -- another
gift(bool): TRUE, FALSE
"""


@pytest.mark.parametrize(
    ("constraint", "holds"),
    [
        (
            'pay = "cash" => items * 2 < 20 && !gift',
            lambda p, n, g: p != "cash" or (n < 10 and not g),
        ),
        ("C1: pay != cash || gift = true", lambda p, n, g: p != "cash" or g),
        ('"card" == PAY', lambda p, n, g: p == "card"),
        ("gift || items>1 && pay=card", lambda p, n, g: g or (n > 1 and p == "card")),
        ("gift => items = 1 => pay = cash", lambda p, n, g: not g or n != 1 or p == "cash"),
        ("items / 2 = -3 && items % 2 = -1", lambda p, n, g: n == -7),
        ("items != 5 && !(items = -7)", lambda p, n, g: n != -7),
        ("gift = (items >= 1)", lambda p, n, g: g == (n >= 1)),
    ],
)
def test_constraints(constraint, holds):
    rows = product(["card", "cash"], ["-7", "1", "20"], ["TRUE", "FALSE"])
    expected = {(p, n, g) for p, n, g in rows if holds(p, int(n), g == "TRUE")}
    assert valid_rows(read_acts(f"{HEAD}[Constraint]\n{constraint}")) == expected


@pytest.mark.parametrize("tests", ["gift,pay,items\ntrue, cash, *", "cash,*,true,"])
def test_relations_and_test_sets(tests):
    text = f"{HEAD}[Relation]\nR1 : (pay, items, gift, 3)\n[Test Set]\n{tests}"
    suite = fewest.generate(read_acts(text))
    assert len(suite) == 12
    first, *_ = suite
    assert (first["pay"], first["gift"]) == ("cash", True)
    assert {case["items"] for case in suite} == {-7, 1, 20}


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("[Constrain]", "m:8:1: [Constrain] is not a section. Did you mean 'Constraint'?"),
        ("pay (enum) : x", "m:8:1: 'pay' is already a parameter"),
        ("size (int) : 1, big", "takes only whole numbers"),
        ("size (int) : 1, 01", "has the value '01' twice"),
        ("size (float) : 1", "'float' is not a type"),
        ('[Constraint]\npay = "cach"', "m:9:7: 'cach' is not a value of pay. Did you mean 'cash'?"),
        ("[Constraint]\nitem > 1", "'item' is not a parameter. Did you mean 'items'?"),
        ("[Constraint]\npay > 1", "Only numbers have an order"),
        ("[Constraint]\nitems", "items is not a condition"),
        ("[Constraint]\ngift &&", "ends too soon"),
        ("[Relation]\nR1 : (pay, gift)", "is not a relation"),
        ("[Test Set]\ncash,1", "Expected 3 values, but found 2"),
        ("[Test Set]\npay,itens\ncash,1", "'itens' is not a parameter"),
    ],
)
def test_acts_faults(rest, message):
    with pytest.raises(ModelError) as raised:
        read_acts(HEAD + rest, "m")
    assert message in str(raised.value)


def test_casa():
    model = read_casa("3\n2\n2 3\n", "m", "2\n2\n- 0 - 2\n2\n-1 +4\n")
    assert model.strength == 3
    assert valid_rows(model) == {("0", "1"), ("0", "2"), ("1", "2")}


@pytest.mark.parametrize(
    ("sizes", "clauses", "message"),
    [
        ("2\n3\n2 2", "0", "m:3:3: Expected the number of values of p2"),
        ("2\n1\n2 2", "0", "m:3:3: Expected nothing after the last parameter"),
        ("2\n1\n2", "1\n1\n- 2", "c:3:3: There is no value 2"),
        ("2\n1\n2", "2\n1\n- 1", "c:3:3: Expected the length of a clause"),
        ("2\n1\n999999999999", "0", "more than 300,000 values"),
    ],
)
def test_casa_faults(sizes, clauses, message):
    with pytest.raises((ModelError, LimitError)) as raised:
        read_casa(sizes, "m", clauses)
    assert message in str(raised.value)


def implies(one, other):
    """Whether every test case of a model is one of another with the same values."""
    premise, conclusion = encode(one), encode(other)
    clauses, diagrams = conclusion.for_engine()
    assert not diagrams
    assert all(abs(v) <= sum(conclusion.sizes) for clause in clauses for v in clause)
    with Minisat22(bootstrap_with=premise.hard) as solver:
        return not any(solver.solve([-v for v in clause]) for clause in clauses)


def test_each_benchmark_means_the_same_as_its_pict_form(shared):
    folder = shared / "benchmarks" / "flat"
    paths = sorted([*folder.glob("*.acts"), *folder.glob("*.citmodel")])
    assert len(paths) == 52
    for path in paths:
        models = fewest.load(path), fewest.load(path.with_suffix(".pict"))
        one, other = ([(p.column, list(p.labels)) for p in model.parameters] for model in models)
        assert one == other, path.name
        assert implies(*models), path.name
        assert implies(*reversed(models)), path.name
