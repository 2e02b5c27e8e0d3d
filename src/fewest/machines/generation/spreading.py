"""Picks tests from the suites of a machine's variants, and gives each one a configuration."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from fewest.core.wording import counted
from fewest.engines.set_cover.greedy import greedy_max_coverage
from fewest.machines.goals.goal import Subject
from fewest.machines.language.values import Value
from fewest.machines.model import Machine
from fewest.machines.scenario import Scenario
from fewest.machines.suite import MachineSuite, Outcome

Configuration = Mapping[str, Value]


class Variant(NamedTuple):
    """The suite for one binding of the constants, and the configurations that bind them so."""

    suite: MachineSuite
    configurations: Sequence[Configuration]
    # Whether each configuration must get a test, or only one that a goal needs.
    is_required: bool


class _Pick(NamedTuple):
    variant: int
    configuration: int
    test: Scenario


@dataclass(frozen=True, eq=False)
class ConfiguredSuite(MachineSuite):
    configurations: int = 0
    # Configurations that were due a test, and that `max_tests` left without one.
    left_out: int = 0
    notes: Sequence[str] = ()

    def summary(self) -> str:
        used = f" They run under {counted(self.configurations, 'configuration')}."
        first, newline, rest = super().summary().partition("\n")
        return first + used * (len(self.tests) > 1) + newline + rest

    @cached_property
    def warnings(self) -> Sequence[str]:
        left_out = f"--max-tests leaves {counted(self.left_out, 'configuration')} without a test."
        return [*self.notes, *[left_out] * bool(self.left_out), *super().warnings]

    @property
    def shortfall(self) -> bool:
        return super().shortfall or bool(self.left_out)


def spread(
    machine: Machine, variants: Sequence[Variant], max_tests: int | None, *, tried_all: bool
) -> ConfiguredSuite:
    """With `tried_all` there are no other variants, so a goal that none allows is impossible."""
    complete = _picks(variants)
    picks = complete[:max_tests]
    tests = [
        replace(test, id=f"T{number}", configuration=variants[variant].configurations[index])
        for number, (variant, index, test) in enumerate(picks, 1)
    ]
    used = len({pick[:2] for pick in picks})
    idle = sum(len(v.configurations) for v in variants if v.is_required and not v.suite.tests)
    change = next((v.suite.change for v in variants if v.suite.tests), variants[0].suite.change)
    return ConfiguredSuite(
        machine,
        change,
        tests,
        _outcomes(variants, {label for test in tests for label in test.covers}, tried_all),
        any(variant.suite.interrupted for variant in variants),
        configurations=used,
        left_out=len({pick[:2] for pick in complete}) - used,
        notes=[f"No goal can be met under {counted(idle, 'configuration')}."]
        if idle and tests
        else [],
    )


def _picks(variants: Sequence[Variant]) -> list[_Pick]:
    """First a test for each configuration, then more for the goals that are still open."""
    runs: Counter[str] = Counter()
    load: Counter[tuple[int, int]] = Counter()

    def tie_break(pick: _Pick) -> tuple[float, ...]:
        # When nothing is new, what has been run least is worth most.
        rarity = sum(1 / (1 + runs[label]) for label in pick.test.covers)
        return -load[pick[:2]], rarity, -len(pick.test.steps)

    def rounds() -> Iterator[list[_Pick]]:
        for number, variant in enumerate(variants):
            for index in range(len(variant.configurations)):
                if variant.is_required and variant.suite.tests:
                    yield [_Pick(number, index, test) for test in variant.suite.tests]
        while candidates := [
            _Pick(number, min(range(len(v.configurations)), key=lambda at: load[number, at]), test)
            for number, v in enumerate(variants)
            for test in v.suite.tests
            if not all(runs[label] for label in test.covers)
        ]:
            yield candidates

    picks = []
    for pick in greedy_max_coverage(rounds(), lambda pick: pick.test.covers, tie_break):
        picks.append(pick)
        runs.update(pick.test.covers)
        load[pick[:2]] += 1
    return picks


def _outcomes(variants: Sequence[Variant], covered: set[str], tried_all: bool) -> list[Outcome]:
    by_subject: dict[Subject, dict[str, Outcome]] = {}
    for variant in variants:
        for outcome in variant.suite.outcomes:
            by_subject.setdefault(outcome.subject, {}).setdefault(outcome.status, outcome)
    outcomes = []
    for subject, found in by_subject.items():
        if "covered" in found:
            left_out = Outcome(subject, "unknown", "--max-tests left it out")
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
