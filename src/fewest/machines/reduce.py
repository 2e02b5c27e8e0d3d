"""`fewest reduce` for machines: the fewest of a suite's tests that show all that it shows."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

from fewest.cover.exact import minimum_cover
from fewest.cover.greedy import greedy_cover
from fewest.cover.holders import Holders, holders_of, mask_of
from fewest.cover.stand_ins import stand_ins
from fewest.machines.change import Change, compare
from fewest.machines.given_suite import GivenSuite, GivenTest
from fewest.machines.goals import Subject
from fewest.machines.model import Machine
from fewest.machines.patterns import Link, Pattern, PatternFinder
from fewest.machines.replay_given import settings_of
from fewest.machines.requirements import tests_by_requirement
from fewest.machines.suite_goals import SuiteGoals
from fewest.machines.verdicts import Judge, Verdict
from fewest.progress import report_progress
from fewest.results import JSON_FORMAT, Suite, Table, counted
from fewest.wording import listing, section

# Looking for differences runs both versions, at about 30 microseconds a step.
MAX_COMPARED_STEPS = 150_000
# Kept tests are run, to warn of any that cannot be, if they have no more steps than this.
MAX_CHECKED_STEPS = 1_000


def reduce_suite(
    machine: Machine,
    suite: GivenSuite,
    *,
    since: Machine | None = None,
    cover: Sequence[str] = (),
    strength: int = 2,
    greedy: bool = False,
) -> "MachineReduction":
    change = compare(since, machine) if since else None
    goals, judge = SuiteGoals(machine, change, cover, strength), Judge(machine, change)
    verdicts = [judge.follow(test) for test in suite.tests]
    if goals.on_data:
        verdicts = [judge.run(each) if each.has_inputs else each for each in verdicts]
    valid = [each for each in verdicts if not each.invalid]
    finder = PatternFinder(change.impact) if change and change.modifications else None

    # The thesis keeps the first of these. The second follows from it in most suites, not all.
    shown: list[list[Hashable]] = []
    also: list[list[Hashable]] = []
    patterns: dict[Pattern, list[str]] = defaultdict(list)
    witnesses = _Witnesses(judge)
    for number, verdict in enumerate(valid):
        report_progress("Reading what each test shows", number / len(valid))
        path, met = verdict.route.path, goals.met_by(verdict)
        own = finder.patterns(path) if finder else []
        for pattern in own:
            patterns[pattern].append(verdict.test.id)
        modified = [name for name in path if name in change.modifications] if change else met
        shown.append([*own, *modified])
        also.append([*met, *witnesses.of(verdict)] if change else [])
        also[-1] += _combinations(settings_of(machine, verdict.test), strength)

    holders = holders_of(first + second for first, second in zip(shown, also, strict=True))
    if greedy:
        chosen, bound = _greedy(holders_of(shown), holders), None
    else:
        minimum = minimum_cover(holders, [len(each.steps) for each in valid])
        chosen, bound = minimum.chosen, minimum.lower_bound
    reached = {item for items in (*shown, *also) for item in items}
    return MachineReduction(
        machine=machine,
        change=change,
        suite=suite,
        kept=[valid[index] for index in chosen],
        dropped={
            valid[index].test.id: [valid[other].test.id for other in others]
            for index, others in stand_ins(holders, chosen, len(valid)).items()
        },
        invalid=[each for each in verdicts if each.invalid],
        lower_bound=bound,
        patterns=dict(patterns),
        links=finder.links if finder else [],
        subjects=list({goal.subject: None for goal in goals.goals}),
        never_covered=list({goal.subject: None for goal in goals.goals if goal not in reached}),
        notes=[*witnesses.notes(), *_cannot_run(judge, [valid[index] for index in chosen])],
    )


def _combinations(settings: Mapping[str, object], strength: int) -> Iterator[Hashable]:
    """A suite that is spread over configurations must stay so."""
    values = sorted((name, str(value)) for name, value in settings.items())
    return combinations(values, min(strength, len(values)) or 1)


def _greedy(patterns: Holders, everything: Holders) -> list[int]:
    """Rampone's choices, and then his rule again for any goal that they leave out."""
    chosen = greedy_cover(patterns)
    taken = mask_of(chosen)
    return chosen + greedy_cover({mask: n for mask, n in everything.items() if not mask & taken})


class _Witnesses:
    """Finds the tests whose inputs tell the old version from the new: paths do not show that."""

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self.steps_left = MAX_COMPARED_STEPS
        self.skipped = 0

    def of(self, verdict: Verdict) -> list[Subject]:
        change = self.judge.change
        if not change or not any(step.raw_inputs for step in verdict.steps):
            return []
        if self.steps_left < 0:
            self.skipped += 1
            return []
        self.steps_left -= len(verdict.steps)
        ran = verdict if verdict.run else self.judge.run(copy(verdict))
        found = []
        for index, was in self.judge.differences(ran):
            assert ran.run
            names = (step.taken for step in reversed(ran.run[: index + 1]))
            blamed = (name for name in (was.taken, *names) if name in change.modifications)
            found.append(Subject("difference", next(blamed, None)))
        return found

    def notes(self) -> Iterator[str]:
        if self.skipped:
            yield (
                f"The last {counted(self.skipped, 'test')} with inputs were judged by their paths "
                "alone, and not run on the old version."
            )


def _cannot_run(judge: Judge, kept: list[Verdict]) -> Iterator[str]:
    if sum(len(each.steps) for each in kept) <= MAX_CHECKED_STEPS:
        for verdict in (judge.run(copy(each)) for each in kept):
            if verdict.invalid:
                yield f"Kept, but it cannot run: {verdict.describe(verdict.invalid)}."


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
    links: list[Link]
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
        return "\n".join(lines)

    def summary(self) -> str:
        if self.optimal:
            proof = "No smaller subset does."
        elif self.lower_bound is None:
            proof = "The greedy rule chose them, so a smaller subset may exist."
        else:
            proof = f"That is not proved the fewest; no subset of under {self.lower_bound:,} does."
        met = len(self.subjects) - len(self.never_covered)
        held = f"{met:,} of {counted(len(self.subjects), 'goal')}"
        if self.change:
            held = f"{counted(len(self.patterns), 'interaction pattern')} and {held}"
        lines = [
            f"{len(self):,} of {counted(len(self.suite.tests), 'test')} cover"
            f"{'s' * (len(self) == 1)} as much as the whole suite: {held}. {proof}"
        ]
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
