"""Plans the paths of a suite: ordinary ones, and apart from them those through deleted steps."""

from collections.abc import Sequence
from dataclasses import replace

from fewest.machines.change import Change
from fewest.machines.data_goals import AnyGoal, DataGoal
from fewest.machines.goals import Goal
from fewest.machines.reasons import Reasons
from fewest.machines.search.draft import Draft
from fewest.machines.search.explorer import Explorer
from fewest.machines.search.planner import Options, Planner
from fewest.machines.symbolic.lowering import Lowered, with_jumps
from fewest.progress import report_progress

# With a time limit, each plan is shortened for this share of the time left.
SHARE_OF_TIME = 0.6


class Drafting:
    """Making one settles the goals; `impossible` then has a reason for each that no test meets."""

    def __init__(
        self, lowered: Lowered, change: Change | None, goals: Sequence[AnyGoal], options: Options
    ) -> None:
        self.lowered = lowered
        self.change = change
        self.options = options
        self.impossible: dict[AnyGoal, str] = {}
        self._ordinary = self._jumping = None
        if plain := [goal for goal in goals if not _needs_deleted(goal)]:
            chances = {goal: lowered.chances(goal) for goal in plain if isinstance(goal, DataGoal)}
            refusals = {
                move: None for way in chances.values() for move, _ in way if not move.letter
            }
            explorer = Explorer(lowered.system(refusals), lowered.solver, chances)
            self._ordinary = self._settled(explorer, plain)
        if change and (ghosts := list(filter(_needs_deleted, goals))):
            explorer = Explorer(with_jumps(lowered, change.old), lowered.solver)
            self._jumping = self._settled(explorer, ghosts)

    def drafts(self) -> tuple[list[Draft], list[Draft]]:
        """The ordinary tests, and those through a deleted transition."""
        ordinary, jumping = (
            self._drafts(planner) if planner else [] for planner in (self._ordinary, self._jumping)
        )
        return ordinary, jumping

    def _settled(self, explorer: Explorer, goals: Sequence[AnyGoal]) -> Planner:
        planner = Planner(explorer, goals, self.options)
        planner.cover()
        transitions = self.change.transitions if self.change else self.lowered.machine.by_id
        reasons = Reasons(explorer.system, transitions)
        for goal, finding in planner.impossible.items():
            self.impossible[goal] = reasons.of(goal, finding)
        return planner

    def _drafts(self, planner: Planner, *, may_retry: bool = True) -> list[Draft]:
        explorer, monitors = planner.explorer, planner.monitors
        drafts, met, lost = [], 0, 0
        runs = planner.shortest(SHARE_OF_TIME if may_retry else 0)
        for done, run in enumerate(runs):
            report_progress("Choosing inputs", done / len(runs))
            draft = Draft(
                self.lowered.machine, explorer.system.initial, explorer.solver, run.strides
            )
            if draft.steps:
                drafts.append(draft)
                met |= run.met
            else:
                lost |= run.met
        if may_retry and lost & ~met:
            # A step that needs an irrational number, say, must not take other goals down with it.
            goals = [monitors.goals[index] for index in monitors.indices(lost & ~met)]
            for goal in goals:
                alone = Planner(explorer, [goal], replace(self.options, effort=0))
                alone.cover()
                drafts += self._drafts(alone, may_retry=False)
        return drafts


def _needs_deleted(goal: AnyGoal) -> bool:
    return isinstance(goal, Goal) and goal.needs_deleted
