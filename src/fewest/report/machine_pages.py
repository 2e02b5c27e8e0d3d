"""What the report of each command shows for a machine."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import singledispatch

from fewest.core.results import Result
from fewest.core.wording import listing as in_words
from fewest.machines.change.comparison import Change
from fewest.machines.change.diff import MachineDiff, explain
from fewest.machines.check import MachineCheck
from fewest.machines.existing.checked_suite import MachineSuiteCheck
from fewest.machines.existing.reduced_suite import MachineReduction
from fewest.machines.existing.verdicts import Verdict
from fewest.machines.goals.goal import Subject
from fewest.machines.suite import MachineSuite
from fewest.report.machine_view import TracedTest, machine_view
from fewest.report.page import Figure, Listing, Page, alarm, listing, share, table_listing
from fewest.report.pictures import dependence_picture

# A goal, its verdict, and the reason or the test for that.
Judged = tuple[Subject, str, str]

_WORST_FIRST = ("missed", "unknown", "impossible", "covered")


@singledispatch
def machine_page(result: Result) -> Page:
    raise NotImplementedError(type(result))


@machine_page.register
def _checked_model(check: MachineCheck) -> Page:
    machine = check.machine
    figures = [
        Figure(len(machine.states), "states"),
        Figure(len(machine.transitions), "transitions"),
        alarm(len(check.problems), "problems"),
    ]
    witnesses = (
        TracedTest(f"Problem {number}", each.to_json()["steps"], each.kind, [each.message])
        for number, each in enumerate(check.problems, start=1)
        if each.witness
    )
    dead = [each.about["transition"] for each in check.problems if each.kind == "dead-transition"]
    sections = [
        table_listing("Problems", check.table(), verdicts=0),
        machine_view(machine, None, witnesses, dead),
        dependence_picture(machine, None),
    ]
    return Page("Model check", machine.name, figures, sections)


@machine_page.register
def _generated(suite: MachineSuite) -> Page:
    machine, change = suite.machine, suite.change
    holders: dict[str, list[str]] = {}
    for test in suite.tests:
        for label in test.covers:
            holders.setdefault(label, []).append(test.id)
    goals = [
        (each.subject, each.status, each.reason or in_words(holders.get(str(each.subject), [])))
        for each in suite.outcomes
    ]
    counts = Counter(status for _, status, _ in goals)
    tests = (
        TracedTest(
            test.id,
            [step.to_json() for step in test.steps],
            "through a deletion" if any(step.deleted for step in test.steps) else "",
            [
                f"{label}: {in_words(names, limit=12)}."
                for label, names in (("Covers", test.covers), ("Requirements", test.requirements))
                if names
            ],
        )
        for test in suite.tests
    )
    figures = [
        Figure(len(suite.tests), "tests"),
        Figure(sum(len(test.steps) for test in suite.tests), "steps"),
        share(counts["covered"], len(goals) - counts["impossible"], "goal"),
        Figure(counts["impossible"], "impossible"),
        alarm(counts["unknown"], "unknown", "warn"),
    ]
    sections = [
        machine_view(machine, change, tests, _untested(goals)),
        _modifications(change),
        _goals(goals, change),
        dependence_picture(machine, change),
    ]
    return Page(
        "Regression suite" if change else "Generated suite", machine.name, figures, sections
    )


@machine_page.register
def _compared(diff: MachineDiff) -> Page:
    change, counts = diff.change, Counter(diff.modifications.values())
    figures = [
        alarm(counts["added"], "added", "good"),
        alarm(counts["changed"], "changed", "warn"),
        alarm(counts["deleted"], "deleted"),
        Figure(len(diff.dependences), "new dependences"),
    ]
    dependences = (
        [each.modification, each.kind, explain(change, [each])] for each in diff.dependences
    )
    requirements = (
        [each.name, each.level, each.status, ", ".join(each.modifications)]
        for each in diff.requirements
    )
    renamed = ([kind, *pair] for kind, names in diff.renamed.items() for pair in names.items())
    sections = [
        _modifications(change),
        machine_view(diff.machine, change),
        dependence_picture(diff.machine, change),
        listing(
            "What to test", ["Through", "Kind", "Meaning"], dependences, total=len(diff.dependences)
        ),
        listing("Requirements", ["Name", "Kind", "Status", "Through"], requirements, verdicts=2),
        listing("Renamed", ["Kind", "Was", "Is"], renamed),
    ]
    return Page("Changes", diff.machine.name, figures, sections)


@machine_page.register
def _checked_suite(check: MachineSuiteCheck) -> Page:
    machine, change = check.machine, check.change
    goals = [(each.subject, each.status, each.reason or each.test or "") for each in check.coverage]
    altered = {verdict.test.id: [str(finding)] for verdict, finding in check.altered}
    tests = (
        _traced(each, "changed", altered[each.test.id])
        if each.test.id in altered
        else _traced(each)
        for each in check.verdicts
    )
    figures = [
        Figure(len(check.verdicts), "tests"),
        share(check.counts["covered"], check.required, "goal"),
        alarm(check.counts["missed"], "missed"),
        alarm(len(check.invalid), "invalid tests"),
        alarm(len(altered), "changed results", "warn"),
    ]
    in_goals = ("coverage", "missed", "impossible")
    findings = (row for row in check.table().rows if row[0] not in in_goals)
    sections = [
        machine_view(machine, change, tests, _untested(goals)),
        listing("Findings", ["Finding", "Subject", "Detail"], findings, verdicts=0),
        _modifications(change),
        _goals(goals, change),
        dependence_picture(machine, change),
    ]
    return Page("Suite check", machine.name, figures, sections)


@machine_page.register
def _reduced(reduction: MachineReduction) -> Page:
    machine, change, never = reduction.machine, reduction.change, set(reduction.never_covered)
    goals = [(each, "missed" if each in never else "covered", "") for each in reduction.subjects]
    kept = {each.test.id for each in reduction.kept}
    tests = [_traced(each, "kept") for each in reduction.kept] + list(
        map(_traced, reduction.invalid)
    )
    figures = [
        Figure(len(kept), "kept", "good" if reduction.optimal else ""),
        Figure(len(reduction.dropped), "dropped"),
        alarm(len(reduction.invalid), "invalid"),
        share(len(goals) - len(never), len(goals), "goal"),
    ]
    stand_ins = ([name, ", ".join(others)] for name, others in reduction.dropped.items())
    patterns = (
        [name, kind, in_words([test for test in shown_by if test in kept]), f"{len(shown_by):,}"]
        for (name, kind, _), shown_by in reduction.patterns.items()
    )
    sections = [
        machine_view(machine, change, tests, _untested(goals)),
        listing("Dropped tests", ["Test", "Covered by"], stand_ins, total=len(reduction.dropped)),
        listing(
            "Interaction patterns",
            ["Modification", "Type", "Kept tests", "Tests before"],
            patterns,
            total=len(reduction.patterns),
        ),
        _modifications(change),
        _goals(goals, change),
        dependence_picture(machine, change),
    ]
    return Page("Reduced suite", machine.name, figures, sections)


def _traced(verdict: Verdict, status: str = "", remarks: Sequence[str] = ()) -> TracedTest:
    steps = [
        {
            "transition": step.transition,
            "event": step.event,
            "inputs": step.raw_inputs,
            "outputs": step.raw_outputs,
            "state": step.state,
        }
        for step in verdict.steps
    ]
    if verdict.invalid:
        status, remarks = "invalid", [str(verdict.invalid)]
    return TracedTest(verdict.test.id, steps, status, remarks)


def _untested(goals: Iterable[Judged]) -> Iterator[str]:
    for subject, status, _ in goals:
        if subject.kind == "transition" and subject.transition and status != "covered":
            yield subject.transition


def _goals(goals: Sequence[Judged], change: Change | None) -> Listing | None:
    def meaning(subject: Subject) -> str:
        is_dependence = subject.kind.startswith(("affecting-", "affected-", "activation-"))
        return explain(change, [subject]) if change and is_dependence else ""

    ranks = {status: rank for rank, status in enumerate(_WORST_FIRST)}
    rows = (
        [status, str(subject), meaning(subject), evidence]
        for subject, status, evidence in sorted(goals, key=lambda goal: ranks.get(goal[1], -1))
    )
    header = ["Verdict", "Goal", "Meaning" if change else "", "Tests or reason"]
    return listing("Goals", header, rows, total=len(goals), verdicts=0)


def _modifications(change: Change | None) -> Listing | None:
    if change is None:
        return None
    diff = MachineDiff(change)
    rows = (
        [kind, name, each.input, f"{each.source} \N{RIGHTWARDS ARROW} {each.target}", details]
        for name, kind in change.modifications.items()
        for each, details in [(change.transitions[name], "\n".join(diff.details(name)))]
    )
    header = ["Change", "Transition", "Input", "States", "Details"]
    return listing("Modifications", header, rows, total=len(change.modifications), verdicts=0)
