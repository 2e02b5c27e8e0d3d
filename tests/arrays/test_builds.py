"""The builds that FEWEST_KERNELS chooses. `.ci/run` runs this folder again with the checked one."""

import os
import subprocess
import sys
from random import Random

import numpy as np
import pytest

from fewest.engines.covering_arrays import ipog
from fewest.engines.covering_arrays.engine import solve
from fewest.engines.covering_arrays.native import ints
from fewest.engines.covering_arrays.native.language import BUILD
from fewest.engines.covering_arrays.problem import Group, Problem
from fewest.engines.covering_arrays.space import TupleSpace
from fewest.engines.covering_arrays.tuples.enumeration import TupleEnumerator
from fewest.engines.covering_arrays.tuples.row_bitsets import RowBitsets

checked_only = pytest.mark.skipif(BUILD != "checked", reason="needs FEWEST_KERNELS=checked")

SCRIPT = """
import sys
from fewest.core.budget import Budget
from fewest.engines.covering_arrays.engine import prioritise, solve
from fewest.engines.covering_arrays.problem import ACCEPT, REJECT, Diagram, Group, Problem

rule = Diagram([(0, [1, ACCEPT, ACCEPT]), (4, [REJECT, ACCEPT, ACCEPT])])
for strength in 2, 4:
    problem = Problem([3] * 5, [Group(range(5), strength)], [[-1, -4], [-5, -8]], diagrams=[rule])
    rows = solve(problem, Budget(effort=0.0001 * (strength == 2))).rows
    print(rows, prioritise(problem, rows))
print("numba" in sys.modules)
"""


def run_with(build):
    environment = os.environ | {"FEWEST_KERNELS": build}
    command = [sys.executable, "-W", "error", "-c", SCRIPT]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_kernels_give_the_same_rows_as_python_and_neither_imports_numba():
    compiled, interpreted = run_with(BUILD), run_with("python")
    assert compiled.stderr == interpreted.stderr == ""
    assert compiled.stdout == interpreted.stdout
    assert compiled.stdout.endswith("False\n")


def test_an_unknown_build_is_refused():
    assert "must be fast, checked or python, not 'safe'" in run_with("safe").stderr


@checked_only
@pytest.mark.parametrize(("value", "name"), [(2, "set_bit"), (3, "rows_of"), (-2, "rows_of")])
def test_an_index_out_of_range_names_its_kernel(value, name):
    with pytest.raises(IndexError, match=rf"In kernel {name}, under .*\._hold_rows"):
        RowBitsets(2, np.array([[value]], np.int32))


@checked_only
@pytest.mark.parametrize(
    ("field", "size", "name"),
    [("suspects", 0, "_screen"), ("lanes", 7, "_screen"), ("found", 1, "_record")],
)
def test_an_array_that_is_too_short_fails_a_search(monkeypatch, field, size, name):
    attach = TupleEnumerator.attach

    def attach_and_cut(self, bitsets):
        attach(self, bitsets)
        setattr(self, field, getattr(self, field)[:size])

    monkeypatch.setattr(TupleEnumerator, "attach", attach_and_cut)
    with pytest.raises(IndexError, match=f"In kernel {name},"):
        solve(Problem([2] * 3, [Group(range(3), 2)]))


@checked_only
def test_a_false_assertion_names_its_kernel():
    array = ipog.PartialArray(TupleSpace(Problem([2], [])), ints(0).reshape(0, 1), Random(0))
    array.rows = array.room
    with pytest.raises(AssertionError, match=r"In kernel take_spare_row, .*no room"):
        ipog.take_spare_row(array)
