"""The tests that `fewest reduce` kept of a machine's suite, and what became of the others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fewest.core.results import JSON_FORMAT, Suite
from fewest.core.tables import Table
from fewest.core.wording import counted, listing, reduction_summary, section
from fewest.machines.change.comparison import Change
from fewest.machines.change.patterns import Pattern, PatternLink
from fewest.machines.existing.given_suite import GivenSuite, GivenTest
from fewest.machines.existing.verdicts import Verdict
from fewest.machines.goals.goal import Subject
from fewest.machines.model import Machine
from fewest.machines.requirements import tests_by_requirement


@dataclass(frozen=True, eq=False, repr=False)
class MachineReduction(Suite):
    """The greedy rule keeps tests in the order that it chose them, and gives no bound."""

    machine: Machine
    change: Change | None
    suite: GivenSuite
    kept: list[Verdict]
    dropped: dict[str, list[str]]
    """The id of each valid test that goes, and the kept ones that show all that it does."""
    invalid: list[Verdict]
    lower_bound: int | None
    patterns: dict[Pattern, list[str]]
    links: list[PatternLink]
    subjects: list[Subject]
    never_covered: list[Subject]
    notes: list[str]

    @property
    def optimal(self) -> bool:
        return self.lower_bound is not None and len(self.kept) <= self.lower_bound

    @cached_property
    def tests(self) -> list[GivenTest]:
        return [each.test for each in self.kept]

    @property
    def lines(self) -> list[str] | None:
        """The kept tests as they were typed, if the suite was lines of paths."""
        return [str(test.line) for test in self.tests] if self.suite.form == "lines" else None

    def __len__(self) -> int:
        return len(self.kept)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self.suite.as_data, self.tests)

    def __repr__(self) -> str:
        return f"<MachineReduction: {self.summary()}>"

    def table(self) -> Table:
        return self.suite.as_table(self.tests)

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"format": JSON_FORMAT, **self.suite.extras, "optimal": self.optimal}
        if self.lower_bound is None:
            data["choices"] = [test.id for test in self.tests]
        else:
            data["lower_bound"] = self.lower_bound
        data |= {
            "tests": list(self),
            "dropped": [{"id": name, "covered_by": kept} for name, kept in self.dropped.items()],
            "invalid": [each.to_json(each.invalid) for each in self.invalid if each.invalid],
            "never_covered": [subject.to_json() for subject in self.never_covered],
            "patterns": [
                {"modification": name, "type": kind, "tests": tests, "links": list(links)}
                for (name, kind, links), tests in self.patterns.items()
            ],
            "links": [link.to_json() for link in self.links],
        }
        if self.machine.requirements.requirements:
            paths = {each.test.id: each.route.path for each in self.kept}
            data["requirements"] = tests_by_requirement(self.machine, paths)
        return data

    def prose(self) -> str:
        stood_for: dict[str, list[str]] = defaultdict(list)
        for name, others in self.dropped.items():
            for other in others:
                stood_for[other].append(name)
        lines = []
        for each in self.kept:
            lines.append(f"{each.test.id}: {' '.join(each.route.path)}")
            if replaced := stood_for.get(each.test.id):
                lines[-1] += f"  # stands in for {listing(replaced)}"
        if idle := [name for name, others in self.dropped.items() if not others]:
            lines.append(f"# meeting no goal: {listing(idle)}")
        return "\n".join(lines)

    def summary(self) -> str:
        met = len(self.subjects) - len(self.never_covered)
        held = f"{met:,} of {counted(len(self.subjects), 'goal')}"
        if self.change:
            held = f"{counted(len(self.patterns), 'interaction pattern')} and {held}"
        lines = [reduction_summary(len(self), len(self.suite.tests), held, self.lower_bound)]
        if self.change and not self.change.modifications and not self.subjects:
            lines = ["No transition is modified, so no test needs to be run again."]
        faults = [each.describe(each.invalid) for each in self.invalid if each.invalid]
        lines += section("Left out as invalid", faults)[1:]
        lines += section("Never covered by the suite", list(map(str, self.never_covered)))[1:]
        return "\n".join(lines)

    @property
    def warnings(self) -> Sequence[str]:
        return [*self.machine.warnings, *self.notes]

    @property
    def shortfall(self) -> bool:
        return bool(self.invalid)
