"""The fewest cells to give up so that a row can be completed to a valid test."""

from collections import Counter
from collections.abc import Sequence

from fewest.engines.covering_arrays.problem import FREE, Row
from fewest.engines.sat import SatSolver
from fewest.engines.set_cover.exact import minimum_cover
from fewest.engines.set_cover.holders import mask_of
from fewest.trees.constraints.cnf import encode
from fewest.trees.model import TreeModel

# A usual row takes one or two rounds. One that takes more than this gets a repair in which every
# edit is needed, though another might have fewer.
MAX_ROUNDS = 50
# The hitting sets are small, and there is one for each round of each row.
HITTING_SET_EFFORT = 0.1


class Repairer:
    """Finds repairs by implicit hitting sets, on one solver for all the rows of a suite.

    Each conflict is a set of cells that cannot all stay, so no repair is smaller than the fewest
    cells that meet every conflict. Once giving those up is enough, the repair is the smallest.
    """

    def __init__(self, model: TreeModel, rows: Sequence[Row]) -> None:
        self._model = model
        self._encoding = encode(model)
        self._solver = SatSolver("glucose4", self._encoding.hard)
        self._uses = Counter(value for row in rows for value in enumerate(row))
        self._rows = len(rows)

    def repaired(self, row: Row, preferred: Sequence[tuple[int, int]] = ()) -> list[int]:
        """`row` with FREE in the cells that must change, and the `preferred` values that fit."""
        variable = self._encoding.variable
        cells = {variable(p, v): p for p, v in enumerate(row) if v != FREE}
        # A repair never turns a test of valid values into a test of an invalid one.
        fixed = [-variable(p, v) for p, v in self._model.invalid_values if row[p] != v]
        # Between repairs of one size, give up the values that the suite has most of.
        costs = [self._rows - self._uses[value] for value in enumerate(row)]

        conflicts: dict[int, int] = {}
        given_up: set[int] = set()
        for _ in range(MAX_ROUNDS):
            found = self._conflicts(fixed, cells, given_up)
            if not found:
                break
            conflicts |= dict.fromkeys(map(mask_of, found), 1)
            given_up = set(minimum_cover(conflicts, costs, effort=HITTING_SET_EFFORT).chosen)
        else:
            given_up = given_up.union(*self._conflicts(fixed, cells, given_up))
            preferred = [*((p, row[p]) for p in sorted(given_up)), *preferred]

        repaired = [FREE if p in given_up else v for p, v in enumerate(row)]
        fixed += [literal for literal, p in cells.items() if p not in given_up]
        for p, v in preferred:
            if repaired[p] == FREE and self._solver.solve([*fixed, variable(p, v)]):
                fixed.append(variable(p, v))
                repaired[p] = v
        return repaired

    def _conflicts(
        self, fixed: list[int], cells: dict[int, int], given_up: set[int]
    ) -> list[list[int]]:
        """Conflicts among the other cells that share no cell, and without which the rest fit."""
        left = {literal: p for literal, p in cells.items() if p not in given_up}
        found = []
        while not self._solver.solve([*fixed, *left]):
            found.append([left.pop(each) for each in self._solver.core() if each in left])
        return found
