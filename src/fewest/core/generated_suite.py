"""The result of `generate`, for every kind of model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from fewest.core.coverage import Findings, left_out_as_invalid
from fewest.core.kind import Generated, Upkeep
from fewest.core.results import Suite
from fewest.core.tables import MARK_COLUMN, Table
from fewest.core.tests import T
from fewest.core.wording import counted, cover_verb, listing, paragraph, quoted_list

# Goals that a summary names, of those that `max_tests` leaves out.
LEFT_OUT_SHOWN = 5


class GeneratedSuite(Suite[T]):
    """What `generate` made. `upkeep` says what became of the tests to keep, if any were given."""

    def __init__(self, title: str, made: Generated[T], criteria: Mapping[str, Any] = {}) -> None:
        self.title, self.tests, self.coverage = title, made.tests, made.coverage
        self.upkeep, self.interrupted = made.upkeep, made.interrupted
        self.complete_size, self.criteria = made.complete_size, criteria

    @property
    def proved_bound(self) -> int | None:
        return self.coverage.lower_bound

    @property
    def minimal(self) -> bool:
        return not (self.coverage.missed or self.unknown) and super().minimal

    @cached_property
    def statuses(self) -> Mapping[str, str]:
        if self.upkeep is None:
            return {}
        words = dict.fromkeys(self.upkeep.staying, "kept")
        words |= dict.fromkeys(self.upkeep.changed, "changed")
        return {test.id: words.get(test.id, "new") for test in self}

    def _with_status(self, status: str) -> list[str]:
        return [name for name, own in self.statuses.items() if own == status]

    @cached_property
    def findings(self) -> Sequence[Findings]:
        upkeep = self.upkeep or Upkeep((), {})
        return [
            Findings("changed", "Changed", list(upkeep.changed.values())),
            Findings("retired", "Retired", upkeep.retired),
            left_out_as_invalid(upkeep.invalid),
        ]

    @property
    def shortfall(self) -> bool:
        return self.coverage.is_undecided or super().shortfall

    @property
    def warnings(self) -> Sequence[str]:
        return [*self.coverage.warnings, *(self.upkeep.warnings if self.upkeep else ())]

    def table(self) -> Table:
        table = super().table()
        if table.origin is None or self.upkeep is None:
            return table
        marks = dict.fromkeys(self._with_status("new"), "new")
        marks |= {name: f"changed: {each.detail}" for name, each in self.upkeep.changed.items()}
        return replace(table, origin=replace(table.origin, marks=marks))

    def _json_of_command(self) -> dict[str, Any]:
        fields = self.coverage.to_json()
        if upkeep := self.upkeep:
            fields |= {status: self._with_status(status) for status in ("kept", "changed", "new")}
            fields["changes"] = [
                {"id": name, "what": each.detail, **each.data}
                for name, each in upkeep.changed.items()
            ]
            fields["retired"] = [each.data for each in upkeep.retired]
            fields["invalid"] = [each.data for each in upkeep.invalid]
        return fields | {"tests": (test.to_json() for test in self)}

    def summary(self) -> str:
        coverage = self.coverage
        sentences = [coverage.verdict or self._extent(), *self._remarks]
        if coverage.verdict and not (self.tests.is_stream or self.required) and len(self):
            sentences.insert(1, f"The suite holds {counted(len(self), 'test')}.")
        if self.interrupted:
            sentences.append("The search was interrupted.")
        lines = paragraph(sentences)
        if upkeep := self.upkeep:
            kept, changed, new = map(self._with_status, ("kept", "changed", "new"))
            counts = (
                f"{len(kept):,} kept, {len(changed):,} changed, "
                f"{len(upkeep.retired) + len(upkeep.invalid):,} retired, {len(new):,} new"
            )
            lines.append(f"{counts} ({listing(new)})." if new else f"{counts}.")
            if own := quoted_list(name for name in upkeep.own_columns if name != MARK_COLUMN):
                lines.append(f"Your own columns, carried over as they were: {own}.")
        return "\n".join([*lines, *(line for each in self.findings for line in each.lines()[1:])])

    def _extent(self) -> str:
        """What the suite covers, and what is known of its size."""
        extent = f"{self.tests.size} {cover_verb(len(self))} {self.coverage.phrase}."
        # The bound takes the tests that stay as given.
        suite = "suite with the old tests" if self.upkeep else "suite"
        if self.coverage.missed:
            shown = [each.subject for each in self.coverage.missed_goals().items[:LEFT_OUT_SHOWN]]
            if more := self.coverage.missed - len(shown):
                shown.append(f"and {more:,} more")
            whole = f"A suite of {self.complete_size:,} covers them all."
            return f"{extent} {whole} Left out: {'; '.join(shown)}."
        if self.minimal:
            return f"{extent} No smaller {suite} exists."
        if self.proved_bound is None or self.unknown:
            return extent
        return f"{extent} No {suite} can have fewer than {self.proved_bound:,}."
