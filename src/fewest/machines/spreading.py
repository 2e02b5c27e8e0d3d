"""Picks tests from the suites of a machine's variants, and gives each one a configuration."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from fewest.core.budget import Budget
from fewest.core.grouping import grouped
from fewest.core.option_names import option
from fewest.core.wording import counted
from fewest.engines.set_cover.greedy import greedy_max_coverage
from fewest.machines.coverage import PlannedCoverage
from fewest.machines.generate import PlannedSuite
from fewest.machines.goals.goal import Outcome, Subject
from fewest.machines.language.values import Value
from fewest.machines.model import Machine
from fewest.machines.mutation.tally import FaultOutcome
from fewest.machines.scenario import Scenario

Configuration = Mapping[str, Value]


class Variant(NamedTuple):
    """The suite for one binding of the constants, and the configurations that bind them so."""

    suite: PlannedCoverage
    configurations: Sequence[Configuration]
    # Whether each configuration must get a test, or only one that a goal needs.
    is_required: bool


class _Pick(NamedTuple):
    variant: int
    configuration: int
    test: Scenario
    # The goals that it covers and the faults that it notices.
    serves: Sequence[Hashable]


class _ConfiguredCoverage(PlannedCoverage):
    configurations = 0
    notes: Sequence[str] = ()

    @property
    def remarks(self) -> list[str]:
        used = f"They run under {counted(self.configurations, 'configuration')}."
        return [*super().remarks, used] if len(self.tests) > 1 else super().remarks

    @property
    def warnings(self) -> Sequence[str]:
        return [*self.notes, *super().warnings]


def spread(
    machine: Machine,
    variants: Sequence[Variant],
    max_tests: int | None,
    notes: Sequence[str],
    *,
    tried_all: bool,
) -> PlannedSuite:
    """With `tried_all` there are no other variants, so a goal that none allows is impossible."""
    complete = _picks(variants)
    picks = complete[:max_tests]
    tests = [
        Scenario(
            f"T{number}",
            test.steps,
            covers=test.covers,
            requirements=test.requirements,
            configuration=variants[variant].configurations[index],
        )
        for number, (variant, index, test, _) in enumerate(picks, 1)
    ]
    change = next((v.suite.change for v in variants if v.suite.tests), variants[0].suite.change)
    outcomes = _outcomes(variants, {label for test in tests for label in test.covers}, tried_all)
    faults = None if variants[0].suite.faults is None else _faults(variants, picks, tests)
    coverage = _ConfiguredCoverage(machine, change, outcomes, tests, faults)
    coverage.configurations, coverage.notes = len({pick[:2] for pick in picks}), list(notes)
    idle = sum(len(v.configurations) for v in variants if v.is_required and not v.suite.tests)
    if idle and tests:
        coverage.notes.append(f"No goal can be met under {counted(idle, 'configuration')}.")
    if unused := len({pick[:2] for pick in complete}) - coverage.configurations:
        left = f"leaves {counted(unused, 'configuration')} without a test"
        coverage.notes.append(f"{option('max_tests')} {left}.")
    complete_size = len(complete) if len(picks) < len(complete) else None
    return PlannedSuite(coverage, complete_size, Budget.current().cancelled)


def _picks(variants: Sequence[Variant]) -> list[_Pick]:
    """First a test for each configuration, then more for the goals that are still open."""
    runs: Counter[Hashable] = Counter()
    load: Counter[tuple[int, int]] = Counter()

    noticed = grouped(
        ((number, test), fault.mutant.name)
        for number, variant in enumerate(variants)
        for fault in variant.suite.faults or ()
        for test in fault.tests
    )

    def pick_of(number: int, index: int, test: Scenario) -> _Pick:
        return _Pick(number, index, test, [*test.covers, *noticed.get((number, test.id), ())])

    def tie_break(pick: _Pick) -> tuple[float, ...]:
        # When nothing is new, what has been run least is worth most.
        rarity = sum(1 / (1 + runs[label]) for label in pick.test.covers)
        return -load[pick[:2]], rarity, -len(pick.test.steps)

    def rounds() -> Iterator[list[_Pick]]:
        for number, variant in enumerate(variants):
            for index in range(len(variant.configurations)):
                if variant.is_required and variant.suite.tests:
                    yield [pick_of(number, index, test) for test in variant.suite.tests]
        while candidates := [
            pick
            for number, v in enumerate(variants)
            for index in [min(range(len(v.configurations)), key=lambda at: load[number, at])]
            for pick in (pick_of(number, index, test) for test in v.suite.tests)
            if not all(runs[item] for item in pick.serves)
        ]:
            yield candidates

    picks = []
    for pick in greedy_max_coverage(rounds(), lambda pick: pick.serves, tie_break):
        picks.append(pick)
        runs.update(pick.serves)
        load[pick[:2]] += 1
    return picks


def _faults(
    variants: Sequence[Variant], picks: Sequence[_Pick], tests: Sequence[Scenario]
) -> list[FaultOutcome]:
    """A fault is equivalent only if it is so in each variant that has it."""
    ids = grouped(((p.variant, p.test.id), test.id) for p, test in zip(picks, tests, strict=True))
    found: dict[Hashable, list[FaultOutcome]] = {}
    for number, variant in enumerate(variants):
        for fault in variant.suite.faults or ():
            killers = [name for test in fault.tests for name in ids.get((number, test), ())]
            status = "left_out" if fault.tests and not killers else fault.status
            outcome = fault._replace(status=status, tests=killers)
            found.setdefault(fault.mutant.name, []).append(outcome)
    order = "killed", "left_out", "unknown", "equivalent"
    return [min(each, key=lambda f: (order.index(f.status), f.by_state)) for each in found.values()]


def _outcomes(variants: Sequence[Variant], covered: set[str], tried_all: bool) -> list[Outcome]:
    by_subject: dict[Subject, dict[str, Outcome]] = {}
    for variant in variants:
        for outcome in variant.suite.outcomes:
            by_subject.setdefault(outcome.subject, {}).setdefault(outcome.status, outcome)
    outcomes = []
    for subject, found in by_subject.items():
        if "covered" in found:
            left_out = Outcome(subject, "missed", f"{option('max_tests')} left it out")
            outcomes.append(found["covered"] if str(subject) in covered else left_out)
        elif "unknown" in found:
            outcomes.append(found["unknown"])
        elif tried_all:
            reason = f"no configuration allows it; under the first, {found['impossible'].reason}"
            outcomes.append(Outcome(subject, "impossible", reason))
        else:
            reason = "no configuration that was tried allows it, and not all were tried"
            outcomes.append(Outcome(subject, "unknown", reason))
    return outcomes
