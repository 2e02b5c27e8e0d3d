"""Which goals a finished test meets, judged from the interpreter's replay and not from the plan."""

from collections.abc import Collection, Iterable, Sequence

from fewest.engines.set_cover.exact import minimum_cover
from fewest.engines.set_cover.greedy import greedy_max_coverage
from fewest.engines.set_cover.holders import holders_of
from fewest.machines.goals.data_goals import AnyGoal, DataGoal, data_goals_met
from fewest.machines.goals.goal import Goal, GoalIndex, Subject
from fewest.machines.model import Machine
from fewest.machines.scenario import Step
from fewest.machines.suite import Outcome

# A subject with two goals has the graver of their statuses.
_GRAVITY = {"covered": 0, "unknown": 1, "impossible": 2}


class Ledger:
    """Numbers the goals. A set of goals is a set of their numbers."""

    def __init__(self, machine: Machine, goals: Sequence[AnyGoal]) -> None:
        self.machine = machine
        self._numbers = {goal: number for number, goal in enumerate(goals)}
        self._on_paths = GoalIndex(goal for goal in goals if isinstance(goal, Goal))
        self._on_data = [goal for goal in goals if isinstance(goal, DataGoal)]

    def met_by(self, steps: Sequence[Step], first_jump: int | None) -> set[int]:
        path = [step.transition for step in steps if step.transition]
        sound = steps[:first_jump]
        jump = None if first_jump is None else sum(bool(step.transition) for step in sound)
        met: list[AnyGoal] = [*self._on_paths.met_by(path, jump)]
        if self._on_data:
            sent = [(step.taken, step.event, step.inputs) for step in sound]
            met += data_goals_met(self.machine, self._on_data, sent)
        return {self._numbers[goal] for goal in met}


def needed(met: Sequence[Collection[int]], costs: Sequence[int], limit: int | None) -> list[int]:
    """The fewest tests that meet as much as all do; over the limit, the few that meet most."""
    picks = minimum_cover(holders_of(map(sorted, met)), costs, effort=0.1).chosen
    if limit is None or len(picks) <= limit:
        return picks
    rounds = [range(len(met))] * limit
    return sorted(set(greedy_max_coverage(rounds, met.__getitem__, lambda index: -costs[index])))


def by_subject(outcomes: Iterable[Outcome]) -> list[Outcome]:
    gravest: dict[Subject, Outcome] = {}
    for outcome in outcomes:
        held = gravest.get(outcome.subject, outcome)
        gravest[outcome.subject] = max(held, outcome, key=lambda each: _GRAVITY[each.status])
    return list(gravest.values())
