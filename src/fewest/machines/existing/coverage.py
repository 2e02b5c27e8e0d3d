"""Which goals each test of a given suite meets."""

from collections.abc import Sequence

from fewest.machines.change.comparison import Change
from fewest.machines.existing.running import configured
from fewest.machines.existing.verdicts import Verdict
from fewest.machines.goals.criteria import goals_for
from fewest.machines.goals.data_goals import AnyGoal, DataGoal, data_goals_met
from fewest.machines.goals.goal import Goal, GoalIndex
from fewest.machines.model import Machine


class SuiteGoals:
    """The goals that `generate` would set, given the same options."""

    def __init__(
        self, machine: Machine, change: Change | None, cover: Sequence[str], strength: int
    ) -> None:
        self.machine = machine
        self.goals: list[AnyGoal] = goals_for(machine, change, cover, strength)
        self.on_data = [goal for goal in self.goals if isinstance(goal, DataGoal)]
        self._index = GoalIndex(goal for goal in self.goals if isinstance(goal, Goal))

    def met_by(self, verdict: Verdict) -> list[AnyGoal]:
        """Goals on data count only for a test that gives its inputs, and has been run."""
        route = verdict.route
        met: list[AnyGoal] = [*self._index.met_by(route.path, route.jump_in_path)]
        if self.on_data and verdict.run and verdict.has_inputs:
            sent = [(s.taken, s.event, s.inputs) for s in verdict.run[: route.first_jump]]
            met += data_goals_met(configured(self.machine, verdict.test), self.on_data, sent)
        return met
