"""What `fewest check MACHINE SUITE` found, as JSON, as rows and in words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

from fewest.core.results import JSON_FORMAT, Result
from fewest.core.tables import Table
from fewest.core.wording import counted, listing, percent, section
from fewest.machines.change.comparison import Change
from fewest.machines.existing.given_suite import GivenSuite
from fewest.machines.existing.routes import Finding
from fewest.machines.existing.verdicts import Verdict
from fewest.machines.goals.goal import Subject
from fewest.machines.model import Machine
from fewest.machines.mutation.score import MutationScore
from fewest.machines.requirements import tests_by_requirement

Findings = list[tuple[Verdict, Finding]]

# Missed goals of which it is asked whether any test could meet them. The rest count as missed.
MAX_EXAMINED_GOALS = 1_000

_TITLES = {
    "invalid": "Invalid tests",
    "changed": "Tests whose expected results have changed",
    "takeover": "Takeovers, which may hide that a transition was not removed",
    "missed": "Missed goals",
    "impossible": "Impossible goals",
    "requirement": "Requirements",
    "survivor": "Mutants that no test notices",
}


class Coverage(NamedTuple):
    """`test` is the first that covers the subject, and `reason` says why none can."""

    subject: Subject
    status: Literal["covered", "missed", "impossible"]
    test: str | None = None
    reason: str | None = None

    def to_json(self) -> dict[str, str | None]:
        notes = {"status": self.status, "test": self.test, "reason": self.reason}
        return self.subject.to_json() | {key: note for key, note in notes.items() if note}


@dataclass(frozen=True, eq=False, repr=False)
class MachineSuiteCheck(Result):
    """Only valid tests count towards `coverage`."""

    machine: Machine
    change: Change | None
    suite: GivenSuite
    verdicts: list[Verdict]
    coverage: list[Coverage]
    altered: Findings
    """Tests that still run, but to which the model now gives other answers."""
    fail_under: float
    mutants: MutationScore | None

    def __repr__(self) -> str:
        return f"<MachineSuiteCheck: {self.summary()}>"

    @cached_property
    def valid(self) -> list[Verdict]:
        return [each for each in self.verdicts if not each.invalid]

    @cached_property
    def invalid(self) -> Findings:
        return [(each, each.invalid) for each in self.verdicts if each.invalid]

    @cached_property
    def takeovers(self) -> Findings:
        return [(each, finding) for each in self.valid for finding in each.takeovers]

    @cached_property
    def requirements(self) -> dict[str, list[str]]:
        """The valid tests that take some transition of each requirement."""
        return tests_by_requirement(self.machine, {v.test.id: v.route.path for v in self.valid})

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(each.status for each in self.coverage)

    @property
    def required(self) -> int:
        return self.counts["covered"] + self.counts["missed"]

    @property
    def below_bar(self) -> bool:
        return 100 * self.counts["covered"] < Fraction(str(self.fail_under)) * self.required

    @property
    def shortfall(self) -> bool:
        return bool(self.invalid or self.below_bar or any(each.stale for each in self.valid))

    @property
    def warnings(self) -> Sequence[str]:
        notes = list(self.machine.warnings)
        exits = self.machine.exits
        if unfinished := [
            each.test.id
            for each in self.valid
            if exits and each.route.end not in exits and each.route.first_jump is None
        ]:
            notes.append(f"These tests stop before an exit: {listing(unfinished)}.")
        if untried := sum(not each.is_tried for each in self.valid):
            notes.append(
                f"Only the paths of {counted(untried, 'test')} without inputs were checked, "
                "and not whether any inputs can take them."
            )
        if self.counts["missed"] + self.counts["impossible"] > MAX_EXAMINED_GOALS:
            notes.append(
                f"Only of the first {MAX_EXAMINED_GOALS:,} missed goals was it asked whether any "
                "test could meet them."
            )
        if self.mutants and any(not each.has_inputs for each in self.valid):
            notes.append(
                "Mutants were tried with inputs that Fewest chose for tests that have none."
            )
        return notes

    def _phrase(self) -> str:
        covered = self.counts["covered"]
        goals = counted(self.required, "goal") + (" of the change" if self.change else "")
        return f"{covered:,} of {goals} ({percent(covered, self.required)})"

    def summary(self) -> str:
        count = len(self.valid)
        tests = counted(count, "valid test" if self.invalid else "test")
        sentences = [f"{tests} cover{'s' * (count == 1)} {self._phrase()}."]
        if self.change and not self.coverage:
            sentences = ["No transition is modified, so there is nothing new to cover."]
        if self.below_bar and self.fail_under < 100:
            sentences.append(f"That is under the bar of {self.fail_under:g}%.")
        if impossible := self.counts["impossible"]:
            sentences.append(f"{counted(impossible, 'other is', 'others are')} impossible.")
        if self.invalid:
            sentences.append(f"{counted(len(self.invalid), 'test is', 'tests are')} invalid.")
        if self.altered:
            needing = counted(len(self.altered), "test needs", "tests need")
            sentences.append(f"{needing} other expected results.")
        if self.mutants:
            sentences.append(self.mutants.summary())
        return " ".join(sentences)

    def _findings(self) -> Iterator[tuple[str, str, str]]:
        for kind, findings in (
            ("invalid", self.invalid),
            ("changed", self.altered),
            ("takeover", self.takeovers),
        ):
            for each, finding in findings:
                yield kind, f"test {each.test.id}, step {finding.position + 1}", finding.reason
        for goal in self.coverage:
            if goal.status != "covered":
                yield goal.status, str(goal.subject), goal.reason or ""
        for name, tests in self.requirements.items():
            yield "requirement", name, f"tested by {listing(tests)}" if tests else "not tested"
        for survivor in self.mutants.survivors if self.mutants else ():
            yield "survivor", str(survivor.mutant), survivor.hint

    def table(self) -> Table:
        rows = [("coverage", "goals", self._phrase()), *self._findings()]
        if self.mutants:
            rows += [("equivalent", str(each), "") for each in self.mutants.equivalent]
            rows.append(("coverage", "mutants", self.mutants.summary()))
        return Table(("finding", "subject", "detail"), rows)

    def prose(self) -> str:
        found: dict[str, list[str]] = {kind: [] for kind in _TITLES}
        for kind, subject, detail in self._findings():
            joint = "\n    " if kind == "survivor" else ": "
            found[kind].append(joint.join(filter(None, (subject, detail))))
        lines = [line for kind, title in _TITLES.items() for line in section(title, found[kind])]
        return "\n".join(lines[1:])

    def to_json(self) -> dict[str, Any]:
        covered = self.counts["covered"]
        data: dict[str, Any] = {
            "format": JSON_FORMAT,
            "coverage": {
                "covered": covered,
                "required": self.required,
                "percent": float(percent(covered, self.required).rstrip("%")),
            },
            "goals": [each.to_json() for each in self.coverage],
            "test_count": len(self.verdicts),
            "invalid": [each.to_json(finding) for each, finding in self.invalid],
            "changed": [each.to_json(finding) for each, finding in self.altered],
            "takeovers": [each.to_json(finding) for each, finding in self.takeovers],
        }
        if self.change:
            modifications = self.change.modifications
            data["modifications"] = dict(modifications)
            data["affected"] = [
                each.test.id for each in self.verdicts if modifications.keys() & each.route.path
            ]
        if self.requirements:
            data["requirements"] = self.requirements
        if self.mutants:
            data["mutants"] = self.mutants.to_json()
        return data
