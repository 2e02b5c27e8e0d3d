"""Generates a suite for a machine: plan paths, choose inputs, replay, and account for each goal."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from fewest.core.budget import Budget
from fewest.core.errors import UsageError
from fewest.core.wording import counted
from fewest.machines.change.comparison import Change, compare
from fewest.machines.criteria.selection import goals_for
from fewest.machines.existing.given_suite import GivenSuite
from fewest.machines.existing.keep import Kept, carry_over
from fewest.machines.generation.accounting import Ledger, by_subject, needed
from fewest.machines.goals.data_goals import AnyGoal
from fewest.machines.goals.goal import Subject
from fewest.machines.model import Machine
from fewest.machines.requirements import requirements_of
from fewest.machines.scenario import Scenario, Step
from fewest.machines.search.planner import DEFAULT_MAX_STEPS, SearchOptions
from fewest.machines.search.suite_planner import SuitePlanner
from fewest.machines.search.witnesses import WitnessFinder
from fewest.machines.suite import MachineSuite, Outcome
from fewest.machines.symbolic.lowering import SymbolicMachine
from fewest.machines.symbolic.solver import SmtSolver


def generate_tests(
    machine: Machine,
    *,
    since: Machine | None = None,
    cover: Sequence[str] = (),
    strength: int = 2,
    seconds: float | None = None,
    **search: Any,
) -> MachineSuite:
    """The fewest tests that meet the goals of `cover` or, given `since`, of the change from it.

    `search` holds the other options of `generate_for`.
    """
    clock = Budget(time=seconds)
    change = compare(since, machine) if since else None
    goals = goals_for(machine, change, cover, strength)
    return generate_for(machine, goals, change=change, seconds=clock.seconds_left, **search)


def generate_for(
    machine: Machine,
    goals: Sequence[AnyGoal],
    *,
    change: Change | None = None,
    keep: GivenSuite | None = None,
    max_steps: int = DEFAULT_MAX_STEPS,
    max_tests: int | None = None,
    effort: float = 1,
    seconds: float | None = None,
    seed: int = 0,
) -> MachineSuite:
    """Tests for the given goals and, with a `change`, for the difference of each modification."""
    work = Budget(effort=effort, time=seconds)
    kept = carry_over(machine, change, keep) if keep else Kept()
    if max_tests is not None and max_tests < len(kept.tests):
        raise UsageError(
            f"--max-tests {max_tests} is less than the {counted(len(kept.tests), 'test')} to keep."
        )
    with work.catching_interrupts():
        options = SearchOptions(max_steps, seed)
        return _Generation(machine, change, goals, options, work).suite(kept, max_tests)


def impossible_goals(
    machine: Machine, goals: Sequence[AnyGoal], change: Change | None = None
) -> dict[AnyGoal, str]:
    """The goals that are proved impossible, each with the reason."""
    return SuitePlanner(
        SymbolicMachine(machine, SmtSolver()), change, goals, SearchOptions()
    ).impossible


class _Generation:
    """Goals are known by number: first the given ones, then a difference for each modification."""

    def __init__(
        self,
        machine: Machine,
        change: Change | None,
        goals: Sequence[AnyGoal],
        options: SearchOptions,
        work: Budget,
    ) -> None:
        self.machine, self.change, self.goals = machine, change, goals
        self.options, self.work = options, work
        self.lowered = SymbolicMachine(machine, SmtSolver(work))
        self.ledger = Ledger(machine, goals)
        self.witnesses = WitnessFinder(change, self.lowered, options) if change else None
        self.modifications = list(change.modifications) if change else []
        self.subjects = [goal.subject for goal in goals]
        self.subjects += (Subject("difference", name) for name in self.modifications)

    def suite(self, kept: Kept, max_tests: int | None) -> MachineSuite:
        given = list(zip((test.steps for test in kept.tests), kept.jumps, strict=True))
        held = set().union(*(self.ledger.met_by(*each) for each in given))
        wanted = [goal for number, goal in enumerate(self.goals) if number not in held]
        drafting = SuitePlanner(self.lowered, self.change, wanted, self.options)
        drafts, jumping = drafting.planned_tests()
        if self.witnesses:
            finished = [*(steps for steps, _ in given), *(each.steps or () for each in jumping)]
            drafts = self.witnesses.find(drafts, finished)
        made = [each.steps for each in (*drafts, *jumping) if each.steps]

        kept_meet = [self._met_by(*each) for each in given]
        made_meet = [self._met_by(steps, _first_jump(steps)) for steps in made]
        covered = set().union(*kept_meet)
        room = None if max_tests is None else max_tests - len(given)
        picks = needed([met - covered for met in made_meet], list(map(len, made)), room)
        taken = {test.id for test in kept.tests}
        names = (name for number in count(len(given) + 1) if (name := f"T{number}") not in taken)
        tests = [self._labelled(test, met) for test, met in zip(kept.tests, kept_meet, strict=True)]
        tests += (self._labelled(Scenario(next(names), made[at]), made_meet[at]) for at in picks)

        covered = covered.union(*(made_meet[at] for at in picks))
        left_out = set().union(*made_meet) - covered
        outcomes = by_subject(
            self._outcome(number, number in covered, drafting)
            if number not in left_out
            else Outcome(subject, "unknown", f"--max-tests {max_tests} left it out")
            for number, subject in enumerate(self.subjects)
        )
        return MachineSuite(
            self.machine,
            self.change,
            tests,
            outcomes,
            self.work.cancelled,
            kept.invalid,
            kept.updated,
        )

    def _met_by(self, steps: Sequence[Step], first_jump: int | None) -> set[int]:
        shown = self.witnesses.shown_by(steps) if self.witnesses else ()
        numbered = enumerate(self.modifications, len(self.goals))
        return self.ledger.met_by(steps, first_jump) | {
            at for at, name in numbered if name in shown
        }

    def _is_by_state(self, number: int) -> bool:
        """Whether this is a difference that a test can show only in its states."""
        by_state = self.witnesses.by_state if self.witnesses else ()
        return number >= len(self.goals) and self.subjects[number].modification in by_state

    def _labelled(self, test: Scenario, met: Iterable[int]) -> Scenario:
        labels = ("state " * self._is_by_state(at) + str(self.subjects[at]) for at in sorted(met))
        covers = tuple(dict.fromkeys(labels))
        served = requirements_of(self.machine, (step.taken for step in test.steps))
        return replace(test, covers=covers, requirements=served)

    def _outcome(self, number: int, is_met: bool, drafting: SuitePlanner) -> Outcome:
        subject = self.subjects[number]
        if self.witnesses and number >= len(self.goals):
            failure = self.witnesses.failure(str(subject.modification))
            if not is_met:
                return failure
            if self._is_by_state(number):
                return failure._replace(
                    reason=f"{failure.reason}, but a test shows it in the states"
                )
        if is_met:
            return Outcome(subject, "covered")
        if reason := drafting.impossible.get(self.goals[number]):
            return Outcome(subject, "impossible", reason)
        reason = "no test was found, and no proof that none exists; a higher --effort may settle it"
        if self.work.stopped:
            reason = "the search was interrupted" if self.work.cancelled else "the time ran out"
        return Outcome(subject, "unknown", reason)


def _first_jump(steps: Sequence[Step]) -> int | None:
    return next((index for index, step in enumerate(steps) if step.deleted), None)
