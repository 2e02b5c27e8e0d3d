"""Generates a suite for a machine: plan paths, choose inputs, replay, and account for each goal.

What a test meets is judged from the interpreter's replay of it, and never from the plan.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fewest.core.budget import Budget
from fewest.core.kind import Generated, Upkeep
from fewest.core.option_names import option
from fewest.core.options import Options, require_room
from fewest.core.tests import filled_ids
from fewest.engines.set_cover.exact import minimum_cover
from fewest.engines.set_cover.greedy import greedy_max_coverage
from fewest.engines.set_cover.holders import holders_of
from fewest.machines.change.comparison import Change
from fewest.machines.coverage import PlannedCoverage
from fewest.machines.goals.data_goals import AnyGoal, DataGoal, data_goals_met
from fewest.machines.goals.goal import Goal, GoalIndex, Outcome, Subject
from fewest.machines.model import Machine
from fewest.machines.requirements import requirements_of
from fewest.machines.scenario import Scenario, ScenarioList
from fewest.machines.search.planner import DEFAULT_MAX_STEPS, SearchOptions
from fewest.machines.search.suite_planner import SuitePlanner
from fewest.machines.search.witnesses import WitnessFinder
from fewest.machines.steps import Step
from fewest.machines.symbolic.lowering import SymbolicMachine
from fewest.machines.symbolic.solver import SmtSolver

# The planner has shrunk the suite already, so the final set cover gets little work.
SET_COVER_EFFORT = 0.1
# A subject with several goals has the gravest of their statuses.
_GRAVITY = {"covered": 0, "missed": 1, "unknown": 2, "impossible": 3}


class KeptTest(NamedTuple):
    """`first_jump` is its first step through a deleted transition to the old target."""

    test: Scenario
    first_jump: int | None


@dataclass(frozen=True)
class PlannedSuite:
    coverage: PlannedCoverage
    # Where `max_tests` cut the suite short, the size that it had.
    complete_size: int | None
    interrupted: bool

    def generated(self, tests: ScenarioList, upkeep: Upkeep | None = None) -> Generated[Scenario]:
        return Generated(tests, self.coverage, self.complete_size, upkeep, self.interrupted)


def plan_suite(
    machine: Machine,
    change: Change | None,
    goals: Sequence[AnyGoal],
    options: Options,
    kept: Sequence[KeptTest] = (),
    taken_ids: Sequence[str] = (),
) -> PlannedSuite:
    """Tests for the goals and, with a `change`, for the difference of each modification."""
    require_room(options.max_tests, len(kept))
    budget = Budget.current().part()
    with budget.catching_interrupts():
        search = SearchOptions(options.max_steps or DEFAULT_MAX_STEPS, options.seed or 0)
        generation = _Generation(machine, change, goals, search, budget)
        return generation.suite(kept, taken_ids, options.max_tests)


def impossible_goals(
    machine: Machine, goals: Sequence[AnyGoal], change: Change | None = None
) -> dict[AnyGoal, str]:
    """The goals that are proved impossible, each with the reason."""
    symbolic = SymbolicMachine(machine, SmtSolver())
    return SuitePlanner(symbolic, change, goals, SearchOptions()).impossible


class _Generation:
    """Goals are known by number: first the given ones, then the differences of the change."""

    def __init__(
        self,
        machine: Machine,
        change: Change | None,
        goals: Sequence[AnyGoal],
        options: SearchOptions,
        budget: Budget,
    ) -> None:
        self.machine, self.change, self.goals = machine, change, goals
        self.options, self.budget = options, budget
        self.symbolic = SymbolicMachine(machine, SmtSolver(budget))
        self.witnesses = WitnessFinder(change, self.symbolic, options) if change else None
        self.subjects = [goal.subject for goal in goals]
        self._numbers = {goal: number for number, goal in enumerate(goals)}
        self._on_paths = GoalIndex(goal for goal in goals if isinstance(goal, Goal))
        self._on_data = [goal for goal in goals if isinstance(goal, DataGoal)]

    def suite(
        self, kept: Sequence[KeptTest], taken_ids: Sequence[str], max_tests: int | None
    ) -> PlannedSuite:
        given = [(test.steps, jump) for test, jump in kept]
        held = set().union(*(self._goals_met(*each) for each in given))
        wanted = [goal for number, goal in enumerate(self.goals) if number not in held]
        planner = SuitePlanner(self.symbolic, self.change, wanted, self.options)
        planned, jumping = planner.planned_tests()
        if self.witnesses:
            finished = [*(steps for steps, _ in given), *(each.steps or () for each in jumping)]
            planned = self.witnesses.find(planned, finished)
            self.subjects += self.witnesses.subjects
        made = [each.steps for each in (*planned, *jumping) if each.steps]

        kept_meet = [self._met_by(*each) for each in given]
        made_meet = [self._met_by(steps, _first_jump(steps)) for steps in made]
        covered = set().union(*kept_meet)
        news, costs = [met - covered for met in made_meet], list(map(len, made))
        picks = minimum_cover(holders_of(map(sorted, news)), costs, effort=SET_COVER_EFFORT).chosen
        complete_size = None
        if max_tests is not None and max_tests < len(kept) + len(picks):
            complete_size = len(kept) + len(picks)
            rounds = [range(len(made))] * (max_tests - len(kept))
            picks = sorted(
                set(greedy_max_coverage(rounds, news.__getitem__, lambda at: -costs[at]))
            )
        names = filled_ids([*taken_ids, *[""] * len(picks)])[len(taken_ids) :]
        chosen = [Scenario(name, made[at]) for name, at in zip(names, picks, strict=True)]
        meet = [*kept_meet, *(made_meet[at] for at in picks)]
        tests = list(map(self._labelled, [*(test for test, _ in kept), *chosen], meet))

        covered = set().union(*meet)
        left_out = set().union(*made_meet) - covered
        outcomes = _by_subject(
            Outcome(subject, "missed", f"{option('max_tests', max_tests)} left it out")
            if number in left_out
            else self._outcome(number, number in covered, planner)
            for number, subject in enumerate(self.subjects)
        )
        coverage = PlannedCoverage(self.machine, self.change, outcomes, tests)
        return PlannedSuite(coverage, complete_size, self.budget.cancelled)

    def _goals_met(self, steps: Sequence[Step], first_jump: int | None) -> set[int]:
        path = [step.transition for step in steps if step.transition]
        sound = steps[:first_jump]
        jump = None if first_jump is None else sum(bool(step.transition) for step in sound)
        met: list[AnyGoal] = [*self._on_paths.met_by(path, jump)]
        if self._on_data:
            sent = [(step.taken, step.event, step.inputs) for step in sound]
            met += data_goals_met(self.machine, self._on_data, sent)
        return {self._numbers[goal] for goal in met}

    def _met_by(self, steps: Sequence[Step], first_jump: int | None) -> set[int]:
        shown = self.witnesses.shown_by(steps) if self.witnesses else ()
        numbered = enumerate(self.witnesses.subjects if self.witnesses else (), len(self.goals))
        return self._goals_met(steps, first_jump) | {at for at, name in numbered if name in shown}

    def _is_by_state(self, number: int) -> bool:
        """Whether this is a difference that a test can show only in its states."""
        by_state = self.witnesses.by_state if self.witnesses else ()
        return number >= len(self.goals) and self.subjects[number] in by_state

    def _labelled(self, test: Scenario, met: Iterable[int]) -> Scenario:
        labels = (
            f"state {self.subjects[at]}" if self._is_by_state(at) else str(self.subjects[at])
            for at in sorted(met)
        )
        return Scenario(
            test.id,
            test.steps,
            covers=list(dict.fromkeys(labels)),
            requirements=requirements_of(self.machine, (step.taken for step in test.steps)),
            configuration=test.configuration,
            own_fields=test.own_fields,
        )

    def _outcome(self, number: int, is_met: bool, planner: SuitePlanner) -> Outcome:
        subject = self.subjects[number]
        if self.witnesses and number >= len(self.goals):
            failure = self.witnesses.failure(subject)
            if not is_met:
                return failure
            if self._is_by_state(number):
                reason = f"{failure.reason}, but a test shows it in the states"
                return failure._replace(reason=reason)
        if is_met:
            return Outcome(subject, "covered")
        if proof := planner.impossible.get(self.goals[number]):
            return Outcome(subject, "impossible", proof)
        if self.budget.cancelled:
            return Outcome(subject, "unknown", "the search was interrupted")
        if self.budget.stopped:
            return Outcome(subject, "unknown", "the time ran out")
        reason = "no test was found, and no proof that none exists"
        return Outcome(subject, "unknown", f"{reason}; a higher {option('effort')} may settle it")


def _first_jump(steps: Sequence[Step]) -> int | None:
    return next((index for index, step in enumerate(steps) if step.deleted), None)


def _by_subject(outcomes: Iterable[Outcome]) -> list[Outcome]:
    gravest: dict[Subject, Outcome] = {}
    for outcome in outcomes:
        held = gravest.get(outcome.subject, outcome)
        gravest[outcome.subject] = max(held, outcome, key=lambda each: _GRAVITY[each.status])
    return list(gravest.values())
