"""The benchmarks' checker must notice a bad suite, or their figures mean nothing."""

from itertools import combinations, product
from random import Random

import pytest

from benchmarks.suites import models, random_models
from benchmarks.suites.checking import check

TREE = """
tree:
  Mode:
    - off
    - on:
        Speed: [low, high]
  Fuel:
    - gas
    - battery: [small, large]
constraints:
  - high req battery
  - off mex large
"""
UVL = """features
\troot {abstract}
\t\talternative
\t\t\ta
\t\t\t"b"
\t\toptional
\t\t\tc
constraints
\tc & !b => !a | b
"""
# A model, its strength, a complete suite that needs its last row, its tuples, and an invalid row.
CASES = {
    "pict": (
        lambda: models.read_pict('A: x, y\nB: 1, 2\n\nIF [A] = "x" THEN [B] < 2;'),
        2,
        ["A,B", "x,1", "y,1", "y,2"],
        3,
        "x,2",
    ),
    "casa": (
        lambda: models.read_casa("2\n2\n2 2", "1\n2\n- 0 + 3"),
        2,
        ["p1,p0", "1,0", "0,1", "1,1"],
        3,
        "0,0",
    ),
    "tree": (
        lambda: models.read_tree(TREE),
        3,
        [
            "Mode,Speed,Fuel",
            *("on,low,gas", "on,low,small", "on,low,large", "on,high,small", "on,high,large"),
            *("off,,gas", "off,,small"),
        ],
        7,
        "on,,gas",
    ),
    "uvl": (
        lambda: models.read_uvl(UVL),
        2,
        ["root,a,b,c", "true,true,false,false", "true,false,true,false", "true,false,true,true"],
        8,
        "true,true,false,true",
    ),
    "dimacs": (
        lambda: models.read_dimacs("c 1 a\nc 2 b\np cnf 2 1\n-1 2 0\n"),
        2,
        ["a,b", "false,false", "false,true", "true,true"],
        3,
        "true,false",
    ),
}


def judged(model, lines, strength):
    return check(model, "\n".join(lines).replace(",", "\t"), strength)


@pytest.mark.parametrize(
    ("read", "strength", "lines", "tuples", "invalid"), CASES.values(), ids=CASES
)
def test_planted_faults_are_found(read, strength, lines, tuples, invalid):
    sound = judged(read(), lines, strength)
    assert (sound.faults, sound.tuples) == ([], tuples)
    assert judged(read(), [*lines, invalid], strength).faults == [f"invalid row {len(lines)}"]
    assert judged(read(), lines[:-1], strength).faults[0].startswith("missing: ")
    assert judged(read(), [*lines, "?"], strength).faults[0].startswith("unreadable row")


@pytest.mark.parametrize("seed", range(30))
def test_the_checker_agrees_with_brute_force(seed):
    random, strength = Random(seed), 1 + seed % 4
    model = random_models.flat(random, 6, (2, 3), 4, (2, 3))
    valid = [
        row
        for row in product(*(column.items() for column in model.columns.values()))
        if not any({-x for x in clause} <= {value for _, value in row} for clause in model.clauses)
    ]

    def tuples_of(rows):
        return {each for row in rows for each in combinations(row, strength)}

    for share in 0.05, 0.3, 0.6, 1:
        rows = random.sample(valid, max(round(share * len(valid)), 1))
        lines = [",".join(model.columns), *(",".join(cell for cell, _ in row) for row in rows)]
        verdict = judged(model, lines, strength)
        assert verdict.tuples == len(tuples_of(rows))
        assert bool(verdict.faults) == (tuples_of(rows) != tuples_of(valid))
