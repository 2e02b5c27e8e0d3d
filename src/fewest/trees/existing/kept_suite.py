"""The result of `generate --keep`: a suite that knows where each of its tests came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

from fewest.core.tables import Table
from fewest.core.wording import listing, quoted_list, section
from fewest.engines.covering_arrays.problem import FREE
from fewest.trees.existing.faults import InvalidTest, same_result
from fewest.trees.existing.layout import own_cells, table_like, typed_values
from fewest.trees.existing.matching import ExistingSuite, ExistingTest, filled_ids
from fewest.trees.rendering import Rendering, TestCase
from fewest.trees.suite import TreeSuite

Status = Literal["kept", "changed", "new"]
STATUSES: tuple[Status, ...] = ("kept", "changed", "new")


class Edit(NamedTuple):
    column: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.column} from {self.before or 'nothing'} to {self.after or 'nothing'}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KeptSuite(TreeSuite):
    """The first rows come from `origins`, in the user's order; the rest are new."""

    existing: ExistingSuite
    origins: Sequence[ExistingTest]
    # Why each origin could not stay as it was.
    reasons: Sequence[Sequence[str]]
    retired: Sequence[InvalidTest]
    # The bound takes the tests that stay as given.
    _bounded: ClassVar[str] = "suite with the old tests"

    @cached_property
    def tests(self) -> list[TestCase]:
        # A new test must not take the name of a retired one.
        taken = [test.id for test in (*self.origins, *(each.test for each in self.retired))]
        fresh = filled_ids(taken + [""] * (len(self.rows) - len(self.origins)))[len(taken) :]
        ids = taken[: len(self.origins)] + fresh
        cases = Rendering(self.model).cases(self.rows)
        return [replace(case, id=name) for case, name in zip(cases, ids, strict=True)]

    @cached_property
    def cells(self) -> list[list[str]]:
        """The rows as text. A cell that keeps its value keeps the alias that it had, too."""
        rows = Rendering(self.model).cells(self.rows)
        inputs = [each.index for each in self.model.parameters if not each.node.result]
        for origin, row, cells in zip(self.origins, self.rows, rows, strict=False):
            for index in inputs:
                if origin.cells[index].value == row[index]:
                    cells[index] = origin.cells[index].text
        return rows

    @cached_property
    def edits(self) -> list[list[Edit]]:
        """For each test, the cells that were in the table and are now different."""
        edits = [list(self._edits(*pair)) for pair in zip(self.origins, self.cells, strict=False)]
        return edits + [[] for _ in self.rows[len(edits) :]]

    def _edits(self, origin: ExistingTest, cells: Sequence[str]) -> Iterator[Edit]:
        columns = self.existing.columns
        for index in sorted(columns.parameters):
            before = origin.cells[index]
            if before.text != cells[index] and (before.text or before.value != FREE):
                yield Edit(self.model.parameters[index].column, before.text, cells[index])
        computed = cells[len(self.model.parameters) :]
        for expectation, after in zip(self.model.expectations, computed, strict=True):
            if expectation.column in columns.expectations:
                typed = origin.record.cells[columns.expectations[expectation.column]]
                if typed and not same_result(typed, after):
                    yield Edit(expectation.column, typed, after)

    @cached_property
    def statuses(self) -> list[Status]:
        return [
            "new" if index >= len(self.origins) else "changed" if edits else "kept"
            for index, edits in enumerate(self.edits)
        ]

    def with_status(self, status: Status) -> list[str]:
        """The ids of the tests that are kept, changed or new."""
        return [t.id for t, own in zip(self.tests, self.statuses, strict=True) if own == status]

    def table(self) -> Table:
        origins = [*self.origins, *[None] * (len(self.rows) - len(self.origins))]
        return table_like(self.existing, Table(Rendering(self.model).header, self.cells), origins)

    def to_json(self) -> dict[str, Any]:
        result = super().to_json()
        tests = result.pop("tests")
        for test, status in zip(tests, self.statuses, strict=True):
            test["status"] = status
        has_aliases = any(node.aliases for node in self.model.position_of)
        for index, (test, origin) in enumerate(zip(tests, self.origins, strict=False)):
            if has_aliases:
                test["values"] |= self._aliases_kept(origin, self.rows[index])
            if edits := self.edits[index]:
                test["edits"] = [{"column": c, "from": old, "to": new} for c, old, new in edits]
                test["reasons"] = list(self.reasons[index])
            test |= own_cells(self.existing, origin)
        retired = [
            each.to_json()
            | {"values": typed_values(self.existing, each.test)}
            | own_cells(self.existing, each.test)
            for each in self.retired
        ]
        ids = {status: self.with_status(status) for status in STATUSES}
        return result | ids | {"retired": retired, "tests": tests}

    def _aliases_kept(self, origin: ExistingTest, row: Sequence[int]) -> dict[str, Any]:
        typed = typed_values(self.existing, origin)
        return {
            parameter.column: typed[parameter.column]
            for parameter, cell in zip(self.model.parameters, origin.cells, strict=True)
            if cell.value == row[parameter.index] and not parameter.node.result
        }

    @property
    def warnings(self) -> Sequence[str]:
        return [*super().warnings, *self.existing.warnings]

    def summary(self) -> str:
        kept, changed, new = map(self.with_status, STATUSES)
        counts = (
            f"{len(kept):,} kept, {len(changed):,} changed, "
            f"{len(self.retired):,} retired, {len(new):,} new"
        )
        lines = [super().summary(), f"{counts} ({listing(new)})." if new else f"{counts}."]
        if own := [self.existing.table.header[index] for index in self.existing.columns.own]:
            lines.append(f"Your own columns, carried over as they were: {quoted_list(own)}.")
        changes = [
            f"{origin}: {listing(list(map(str, edits)))}"
            + (f", as it {reasons[-1]}" if reasons and reasons[-1].startswith("breaks") else "")
            for origin, edits, reasons in zip(self.origins, self.edits, self.reasons, strict=False)
            if edits
        ]
        lines += section("Changed", changes)[1:]
        lines += section("Retired", list(map(str, self.retired)))[1:]
        return "\n".join(lines)
