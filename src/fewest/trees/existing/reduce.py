"""`reduce`: the fewest of a suite's tests that cover as much."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from fewest.core.results import JSON_FORMAT, Suite
from fewest.core.tables import ReadTable, Table
from fewest.core.wording import reduction_summary, section
from fewest.engines.covering_arrays.problem import FREE
from fewest.engines.set_cover.exact import minimum_cover
from fewest.engines.set_cover.greedy import greedy_cover
from fewest.engines.set_cover.holders import mask_of, members
from fewest.trees.existing.coverage import Coverage, Pass, measure
from fewest.trees.existing.faults import InvalidTest, holders_of_included, sort_out
from fewest.trees.existing.layout import own_cells, typed_row, typed_values
from fewest.trees.existing.matching import ExistingSuite, ExistingTest
from fewest.trees.goals import Goals
from fewest.trees.model import TreeModel


def reduce_suite(
    model: TreeModel,
    table: ReadTable,
    *,
    since: TreeModel | None = None,
    strength: int | None = None,
    cover: Sequence[str] = (),
    greedy: bool = False,
    effort: float = 1,
) -> "Reduction":
    suite = ExistingSuite(model, table)
    goals = Goals(model, strength, cover)
    valid, invalid = sort_out(suite, goals.oracle)
    coverage = measure(goals, [test.row for test in valid], since, strength, cover)
    holders = _holders(coverage, every_goal=greedy)
    holders.update(mask_of(found) for _, found in holders_of_included(suite, valid) if found)
    if valid and not goals.groups:
        # With nothing to combine, one test will do.
        holders[mask_of(range(len(valid)))] += 1
    if greedy:
        chosen, bound = greedy_cover(holders), None
    else:
        minimum = minimum_cover(holders, effort=effort)
        chosen, bound = minimum.chosen, minimum.lower_bound
    return Reduction(suite, valid, invalid, coverage, chosen, bound, since is not None)


def _holders(coverage: Coverage, every_goal: bool) -> Counter[int]:
    """The rows that hold each goal, over both the tests with an invalid value and the others."""
    from fewest.engines.covering_arrays.engine import holder_sets

    holders: Counter[int] = Counter()
    for each in coverage.passes():
        # The engine skips the tuples of a row that must stay anyway, and no row with a twin must.
        rows = each.rows * (2 if every_goal else 1)
        originals = (1 << len(each.rows)) - 1
        for mask, count in holder_sets(each.problem, rows, given=each.given).items():
            if len(each.rows) == len(coverage.rows):
                holders[mask & originals] += count
            else:
                holders[mask_of(each.indices[i] for i in members(mask & originals))] += count
    return holders


def _stand_ins(each: Pass, chosen: Collection[int]) -> Iterator[tuple[int, list[int]]]:
    """For each row of a pass that is not chosen, a few chosen ones that hold its tuples."""
    import numpy as np

    from fewest.engines.covering_arrays.engine import prioritise

    rows = dict(zip(each.indices, each.rows, strict=True))
    kept = [index for index in rows if index in chosen]
    cells = np.array([*(rows[index] for index in kept), *each.given], np.int32)

    @cache
    def covering(dropped: tuple[int, ...]) -> list[int]:
        shared: Any = np.where(cells == dropped, cells, FREE)
        order, gains = prioritise(each.problem, shared[: len(kept)], given=shared[len(kept) :])
        return sorted(kept[at] for at, gain in zip(order, gains, strict=True) if gain)

    for index, row in rows.items():
        if index not in chosen:
            yield index, covering(tuple(row)) if kept else []


@dataclass(frozen=True, eq=False, repr=False)
class Reduction(Suite):
    """`chosen` are positions in `valid`, as they were picked. The greedy rule gives no bound."""

    suite: ExistingSuite
    valid: list[ExistingTest]
    invalid: list[InvalidTest]
    coverage: Coverage
    chosen: list[int]
    lower_bound: int | None
    only_new: bool

    @property
    def model(self) -> TreeModel:
        return self.suite.model

    @property
    def optimal(self) -> bool:
        return self.lower_bound is not None and len(self.chosen) <= self.lower_bound

    @cached_property
    def kept(self) -> list[ExistingTest]:
        """The tests that stay, in the order that they had."""
        return [self.valid[index] for index in sorted(self.chosen)]

    @cached_property
    def dropped(self) -> dict[str, list[str]]:
        """The id of each valid test that goes, and the ids of kept ones that hold its tuples."""
        chosen = set(self.chosen)
        found = dict(pair for each in self.coverage.passes() for pair in _stand_ins(each, chosen))
        return {
            test.id: [self.valid[other].id for other in found.get(index, ())]
            for index, test in enumerate(self.valid)
            if index not in chosen
        }

    def __len__(self) -> int:
        return len(self.chosen)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each kept test as a mapping from column to value, the user's own columns included."""
        header = self.suite.table.header
        for test in self.kept:
            yield {header[i]: test.record.exact[i] for i in self.suite.columns.own} | {
                parameter.column: parameter.values[cell.value].data
                for parameter, cell in zip(self.model.parameters, test.cells, strict=True)
                if cell.value >= 0
            }

    def __repr__(self) -> str:
        return f"<Reduction: {self.summary()}>"

    def table(self) -> Table:
        return Table(self.suite.table.header, [typed_row(self.suite, test) for test in self.kept])

    def to_json(self) -> dict[str, Any]:
        coverage = self.coverage
        result: dict[str, Any] = {"format": JSON_FORMAT, "optimal": self.optimal}
        if self.lower_bound is None:
            result["choices"] = [self.valid[index].id for index in self.chosen]
        else:
            result["lower_bound"] = self.lower_bound
        return result | {
            "goals": coverage.goal_counts(),
            "tests": [
                {"id": test.id, "values": typed_values(self.suite, test)}
                | own_cells(self.suite, test)
                for test in self.kept
            ],
            "dropped": [{"id": name, "covered_by": kept} for name, kept in self.dropped.items()],
            "invalid": [each.to_json() for each in self.invalid],
            "missing": [coverage.goals.labelled(values) for values in coverage.missing],
        }

    def summary(self) -> str:
        held = self.coverage.phrase(self.only_new)
        lines = [reduction_summary(len(self), len(self.suite.tests), held, self.lower_bound)]
        lines += section("Left out as invalid", list(map(str, self.invalid)))[1:]
        return "\n".join(lines)

    @property
    def warnings(self) -> Sequence[str]:
        return [*self.model.warnings, *self.suite.warnings, *self.suite.lacking()]

    @property
    def shortfall(self) -> bool:
        return bool(self.invalid)
