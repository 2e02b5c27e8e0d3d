"""`check MODEL SUITE`: what a suite covers, what it misses, and which of its rows are invalid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from fewest.core.errors import LimitError
from fewest.core.results import JSON_FORMAT, Result
from fewest.core.tables import ReadTable, Table
from fewest.core.wording import LINES_SHOWN, counted, percent, section
from fewest.trees.existing.coverage import Coverage, measure
from fewest.trees.existing.faults import (
    InvalidTest,
    holders_of_included,
    sort_out,
    stale_expectations,
)
from fewest.trees.existing.matching import ExistingSuite, ExistingTest
from fewest.trees.goals import Goals
from fewest.trees.model import TreeModel

# The next strength up is measured too, where it has no more tuples than this.
NEXT_STRENGTH_TUPLES = 50_000


def check_suite(
    model: TreeModel,
    table: ReadTable,
    *,
    since: TreeModel | None = None,
    strength: int | None = None,
    cover: Sequence[str] = (),
    fail_under: float = 100,
) -> "SuiteCheck":
    suite = ExistingSuite(model, table)
    goals = Goals(model, strength, cover)
    valid, invalid = sort_out(suite, goals.oracle)
    rows = [test.row for test in valid]
    coverage = measure(goals, rows, since, strength, cover)
    others = [
        measure(other, rows, since, other.strength, cover) for other in _other_goals(goals, cover)
    ]
    return SuiteCheck(
        suite,
        valid,
        invalid + stale_expectations(suite, valid),
        coverage,
        sorted([coverage, *others], key=lambda each: each.goals.strength),
        fail_under,
        only_new=since is not None,
    )


def _other_goals(goals: Goals, cover: Sequence[str]) -> Iterator[Goals]:
    """The goals at each lower strength and, if they are few, at the next higher."""
    from fewest.engines.covering_arrays.engine import count_candidates

    seen = [goals.groups]
    for strength in range(1, min(goals.strength + 1, len(goals.model.parameters)) + 1):
        try:
            other = goals if strength == goals.strength else Goals(goals.model, strength, cover)
        except LimitError:
            continue
        if other.groups not in seen and (
            strength < goals.strength or count_candidates(other.problem) <= NEXT_STRENGTH_TUPLES
        ):
            seen.append(other.groups)
            yield other


@dataclass(frozen=True, eq=False, repr=False)
class SuiteCheck(Result):
    """`coverage` is at the strength asked for. Only the `valid` tests count towards it."""

    suite: ExistingSuite
    valid: list[ExistingTest]
    invalid: list[InvalidTest]
    coverage: Coverage
    strengths: list[Coverage]
    fail_under: float
    only_new: bool

    @property
    def model(self) -> TreeModel:
        return self.suite.model

    def __repr__(self) -> str:
        return f"<SuiteCheck: {self.summary()}>"

    @cached_property
    def missing(self) -> list[dict[str, str]]:
        """The first of the tuples that no valid test holds."""
        return [self.coverage.goals.labelled(values) for values in self.coverage.missing]

    @cached_property
    def not_included(self) -> list[str]:
        """The tests that the model says must be included, and that the suite lacks."""
        goals = self.coverage.goals
        lacking = (
            [self.model.position_of[node] for node in included.values]
            for included, holders in holders_of_included(self.suite, self.valid)
            if not holders
        )
        return [goals.describe(values) for values in lacking if goals.oracle.allows(values)]

    @property
    def below_bar(self) -> bool:
        bar = Fraction(str(self.fail_under)) * self.coverage.required
        return 100 * self.coverage.covered < bar

    @property
    def shortfall(self) -> bool:
        undecided = self.coverage.reference.unknown
        return bool(self.invalid or self.below_bar or self.not_included or undecided)

    @property
    def warnings(self) -> Sequence[str]:
        return [*self.coverage.reference.warnings, *self.suite.warnings, *self.suite.lacking()]

    def summary(self) -> str:
        coverage, count = self.coverage, len(self.valid)
        tests = counted(count, "valid test" if count < len(self.suite.tests) else "test")
        sentences = [f"{tests} cover{'s' * (count == 1)} {coverage.phrase(self.only_new)}."]
        if self.only_new and not coverage.required:
            sentences = [coverage.goals.nothing_new]
        if self.below_bar and self.fail_under < 100:
            sentences.append(f"That is under the bar of {self.fail_under:g}%.")
        if self.invalid:
            sentences.append(f"{counted(len(self.invalid), 'test is', 'tests are')} invalid.")
        if self.not_included:
            lacking = counted(len(self.not_included), "test")
            sentences.append(f"The suite lacks {lacking} that the model includes.")
        if unknown := coverage.reference.unknown:
            sentences.append(f"Whether {unknown:,} more are possible could not be decided.")
        return " ".join(sentences)

    def table(self) -> Table:
        describe = self.coverage.goals.describe
        rows = [
            ["coverage", f"strength {each.goals.strength}", each.phrase(self.only_new)]
            for each in self.strengths
        ]
        rows += [["invalid", str(each.test), "; ".join(each.reasons)] for each in self.invalid]
        rows += [["not included", text, ""] for text in self.not_included]
        rows += [["missing", describe(values), ""] for values in self.coverage.missing]
        if unlisted := self.coverage.missing_count - len(self.coverage.missing):
            rows.append(["missing", f"and {unlisted:,} more", ""])
        return Table(["finding", "subject", "detail"], rows)

    def prose(self) -> str:
        coverage = self.coverage
        lines = [
            f"Strength {each.goals.strength}: {each.phrase(self.only_new)}"
            for each in self.strengths
        ]
        missing = list(map(coverage.goals.describe, coverage.missing[:LINES_SHOWN]))
        lines += section("Invalid tests", list(map(str, self.invalid)))
        lines += section("Not included", self.not_included)
        lines += section(f"Missing {coverage.goals.noun}s", missing, coverage.missing_count)
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": JSON_FORMAT,
            "strength": self.coverage.goals.strength,
            "goals": self.coverage.goal_counts(),
            "coverage": [
                {
                    "strength": each.goals.strength,
                    "covered": each.covered,
                    "required": each.required,
                    "percent": float(percent(each.covered, each.required).rstrip("%")),
                }
                for each in self.strengths
            ],
            "dead": [entry.name for entry in self.coverage.reference.dead],
            "test_count": len(self.suite.tests),
            "invalid": [each.to_json() for each in self.invalid],
            "not_included": self.not_included,
            "missing": self.missing,
        }
