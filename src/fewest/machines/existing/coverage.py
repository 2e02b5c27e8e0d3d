"""Which goals each test of a given suite meets."""

from collections.abc import Mapping, Sequence

from fewest.machines.change.comparison import Change
from fewest.machines.criteria.selection import goals_for
from fewest.machines.existing.running import configured
from fewest.machines.existing.verdicts import Verdict
from fewest.machines.goals.data_goals import AnyGoal, DataGoal, data_goals_met
from fewest.machines.goals.goal import Goal, GoalIndex
from fewest.machines.model import Machine


class SuiteGoals:
    """The goals that `generate` would set, given the same options."""

    def __init__(
        self, machine: Machine, change: Change | None, cover: Sequence[str], strength: int
    ) -> None:
        self.machine, self.change = machine, change
        self.goals: list[AnyGoal] = goals_for(machine, change, cover, strength)
        self.on_data = [goal for goal in self.goals if isinstance(goal, DataGoal)]
        self._configured = {machine: {goal: goal for goal in self.on_data}}
        self._index = GoalIndex(goal for goal in self.goals if isinstance(goal, Goal))

    def met_by(self, verdict: Verdict) -> list[AnyGoal]:
        """Goals on data count only for a test that gives its inputs, and has been run."""
        route = verdict.route
        met: list[AnyGoal] = [*self._index.met_by(route.path, route.jump_in_path)]
        if self.on_data and verdict.run and verdict.has_inputs:
            sent = [(s.taken, s.event, s.inputs) for s in verdict.run[: route.first_jump]]
            model = configured(self.machine, verdict.test)
            originals = self._under(model)
            met += (originals[goal] for goal in data_goals_met(model, originals, sent))
        return met

    def impossible(self, goals: Sequence[AnyGoal], model: Machine) -> dict[AnyGoal, str]:
        """Those of the goals that no test can meet in one configuration, each with the reason."""
        from fewest.machines.generate import impossible_goals

        own: dict[AnyGoal, AnyGoal] = {goal: bound for bound, goal in self._under(model).items()}
        asked = {own.get(goal, goal): goal for goal in goals}
        proved = impossible_goals(model, list(asked), self.change)
        return {asked[goal]: reason for goal, reason in proved.items()}

    def _under(self, model: Machine) -> Mapping[DataGoal, DataGoal]:
        """Each goal on data with the constants of one configuration, and the goal that it was."""
        if model not in self._configured:
            self._configured[model] = {
                goal.with_constants(model.constants): goal for goal in self.on_data
            }
        return self._configured[model]
