"""`fewest reduce` for machines: the fewest of a suite's tests that show all that it shows."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from copy import copy
from itertools import combinations

from fewest.core.progress import report_progress
from fewest.core.wording import counted
from fewest.engines.set_cover.exact import Cover, minimum_cover
from fewest.engines.set_cover.greedy import greedy_cover
from fewest.engines.set_cover.holders import Holders, holders_of, mask_of
from fewest.engines.set_cover.stand_ins import stand_ins
from fewest.machines.change.comparison import compare
from fewest.machines.change.patterns import Pattern, PatternFinder
from fewest.machines.existing.coverage import SuiteGoals
from fewest.machines.existing.given_suite import GivenSuite
from fewest.machines.existing.reduced_suite import MachineReduction
from fewest.machines.existing.running import settings_of
from fewest.machines.existing.verdicts import Judge, Verdict
from fewest.machines.goals.goal import Subject
from fewest.machines.model import Machine

# Looking for differences runs both versions, at about 60 microseconds a step.
MAX_COMPARED_STEPS = 60_000
# Chosen tests are tried, to find any that cannot run, for up to this many steps in all.
MAX_TRIED_STEPS = 1_000
MAX_CHOICES = 5


def reduce_suite(
    machine: Machine,
    suite: GivenSuite,
    *,
    since: Machine | None = None,
    cover: Sequence[str] = (),
    strength: int = 2,
    greedy: bool = False,
    effort: float = 1,
) -> MachineReduction:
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
    trials = _Trials(judge, valid)
    if greedy:
        chosen, bound = _greedy(holders_of(shown), holders), None
    else:
        minimum = _minimum(holders, trials, effort)
        chosen, bound = minimum.chosen, minimum.lower_bound
    unfit = trials.failing(chosen).values()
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
        notes=[*witnesses.notes(), *(f"Kept, but it cannot run: {text}." for text in unfit)],
    )


def _combinations(settings: Mapping[str, object], strength: int) -> Iterator[Hashable]:
    """A suite that is spread over configurations must stay so."""
    values = sorted((name, str(value)) for name, value in settings.items())
    return combinations(values, min(strength, len(values)) or 1)


def _minimum(holders: Holders, trials: "_Trials", effort: float) -> Cover:
    """The fewest tests. Among as few, those that can run, and then those with the fewest steps."""
    costs = [len(each.steps) for each in trials.verdicts]
    penalty = sum(costs) + 1
    best = minimum_cover(holders, costs, effort=effort)
    for _ in range(MAX_CHOICES if best.optimal else 0):
        unfit = [index for index in trials.failing(best.chosen) if costs[index] < penalty]
        if not unfit:
            break
        for index in unfit:
            costs[index] += penalty
        other = minimum_cover(holders, costs, effort=effort)
        if len(other.chosen) == len(best.chosen):
            best = Cover(other.chosen, best.lower_bound)
    return best


class _Trials:
    """The method looks at paths only, so it may choose a test whose guards cannot all hold."""

    def __init__(self, judge: Judge, verdicts: list[Verdict]) -> None:
        self.judge, self.verdicts = judge, verdicts
        self.steps_left = MAX_TRIED_STEPS
        self.tried: dict[int, Verdict] = {}

    def failing(self, chosen: list[int]) -> dict[int, str]:
        """Those of the chosen tests that are found not to run, each with the reason."""
        untried = {index: self.verdicts[index] for index in chosen if index not in self.tried}
        if (steps := sum(len(each.steps) for each in untried.values())) <= self.steps_left:
            self.steps_left -= steps
            self.tried |= {index: self.judge.run(copy(each)) for index, each in untried.items()}
        return {
            index: verdict.describe(verdict.invalid)
            for index in chosen
            if (verdict := self.tried.get(index)) and verdict.invalid
        }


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
        if all(each and each.id not in change.modifications for each in verdict.route.transitions):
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
