"""Every test case of a model, as a stream."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from fewest.core.results import JSON_FORMAT, Suite
from fewest.core.tables import Table
from fewest.core.wording import counted
from fewest.engines.covering_arrays.problem import FREE
from fewest.engines.set_cover.holders import members
from fewest.trees.constraints.compiler import Constraint
from fewest.trees.constraints.counting import count_test_cases
from fewest.trees.constraints.mdd import Decision, Mdd
from fewest.trees.dead import dead_nodes, dead_warnings
from fewest.trees.model import TreeModel
from fewest.trees.rendering import Rendering, TestCase
from fewest.trees.sat_queries import SatQueries
from fewest.trees.validity import confirm

# Rows are confirmed and rendered in batches of about this many cells.
BATCH_CELLS = 100_000


def every_case(model: TreeModel) -> "AllCases":
    return AllCases(model)


class AllCases(Suite):
    """The test cases in the order of their values. Each pass over them lists them anew."""

    def __init__(self, model: TreeModel) -> None:
        self.model = model
        self._oracle = SatQueries(model)
        self._oracle.require_satisfiable()
        self._rendering = Rendering(model)
        self._listed: int | None = None

    @property
    def count(self) -> int | None:
        """How many there are; None if that is known neither by counting nor by a finished pass."""
        return self._counted if self._listed is None else self._listed

    @cached_property
    def _counted(self) -> int | None:
        return count_test_cases(self.model)

    def _batches(self) -> Iterator[list[list[int]]]:
        rows = _Walk(self._oracle).rows()
        size = 1 + BATCH_CELLS // (1 + len(self.model.parameters))
        listed = 0
        while batch := list(islice(rows, size)):
            confirm(self.model, batch)
            listed += len(batch)
            yield batch
        self._listed = listed

    def __iter__(self) -> Iterator[TestCase]:
        number = 1
        for batch in self._batches():
            yield from self._rendering.cases(batch, number)
            number += len(batch)

    def __len__(self) -> int:
        if self.count is None:
            raise TypeError("These test cases cannot be counted without listing them.")
        return self.count

    def table(self) -> Table:
        rows = (row for batch in self._batches() for row in self._rendering.cells(batch))
        return Table(self._rendering.header, rows)

    def to_json(self) -> dict[str, Any]:
        count = self.count
        return {
            "format": JSON_FORMAT,
            "strength": "all",
            "lower_bound": count,
            "goals": {"covered": count, "impossible": 0, "unknown": 0},
            "tests": (test.to_json() for test in self),
        }

    def summary(self) -> str:
        if self.count is None:
            return "These are all the test cases."
        return f"{counted(self.count, 'test')}: the model has no other test case."

    @cached_property
    def warnings(self) -> Sequence[str]:
        return [*self.model.warnings, *dead_warnings(dead_nodes(self._oracle))]


class _Walk:
    """Gives each parameter in turn every value that the constraints which it completes allow."""

    def __init__(self, oracle: SatQueries) -> None:
        self.oracle = oracle
        encoding = oracle.encoding
        self.sizes = encoding.sizes
        self.shown = [p.index for p in oracle.model.parameters if not p.node.result]
        self.row = [0] * len(self.sizes)
        self.completed_by: dict[int, list[Constraint]] = {index: [] for index in self.shown}
        # Results, and names of subformulas, are left to the SAT solver.
        self.needs_solver = len(self.shown) < len(encoding.domain_sizes)
        for constraint in encoding.constraints:
            variables = [
                *constraint.clause,
                *(constraint.diagram.order if constraint.diagram else ()),
            ]
            if all(variable in self.completed_by for variable in variables):
                self.completed_by[max(variables)].append(constraint)

    def rows(self) -> Iterator[list[int]]:
        shown, row = self.shown, self.row
        choices: list[Iterator[int]] = []
        # The first `proved` parameters have values that some test case holds together.
        proved = 0
        while True:
            if len(choices) < len(shown):
                choices.append(self._allowed(shown[len(choices)]))
            elif found := self._finished():
                yield found[0]
                proved = len(shown)
            while choices and (value := next(choices[-1], FREE)) == FREE:
                choices.pop()
                # After a dead end, the solver says how far back the search went wrong.
                while len(choices) > proved + 1 and not self._possible(len(choices) - 1):
                    choices.pop()
                proved = max(proved, len(choices) - 1)
            if not choices:
                return
            row[shown[len(choices) - 1]] = value
            proved = min(proved, len(choices) - 1)

    def _held(self, length: int) -> list[tuple[int, int]]:
        return [(index, self.row[index]) for index in self.shown[:length]]

    def _possible(self, length: int) -> bool:
        return self.oracle.allows(self._held(length))

    def _finished(self) -> list[list[int]]:
        """The row, if the values so far make one."""
        row = (
            self.oracle.find(self._held(len(self.shown))) if self.needs_solver else self.row.copy()
        )
        return [] if row is None else [row]

    def _allowed(self, parameter: int) -> Iterator[int]:
        row = self.row
        allowed = (1 << self.sizes[parameter]) - 1
        for clause, diagram, _ in self.completed_by[parameter]:
            for variable, mask in clause.items():
                if mask >> row[variable] & 1 and variable != parameter:
                    break
            else:
                accepted = self._accepted(diagram, parameter) if diagram else 0
                allowed &= clause.get(parameter, 0) | accepted
        return iter(members(allowed))

    def _accepted(self, diagram: Mdd, parameter: int) -> int:
        """The mask of the parameter's values under which the diagram accepts the row."""
        while isinstance(diagram, Decision):
            if diagram.parameter == parameter:
                edges = diagram.edges().items()
                return sum(mask for child, mask in edges if self._accepted(child, parameter))
            diagram = diagram.children[self.row[diagram.parameter]]
        return -1 if diagram else 0
