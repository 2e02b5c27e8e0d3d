"""Plans the paths of a suite: ordinary ones, and apart from them those through deleted steps."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from fewest.core.progress import report_progress
from fewest.machines.change.comparison import Change
from fewest.machines.goals.data_goals import AnyGoal, DataGoal
from fewest.machines.goals.goal import Goal
from fewest.machines.search.draft import Draft
from fewest.machines.search.explorer import Explorer
from fewest.machines.search.planner import Options, Planner
from fewest.machines.search.reasons import Reasons
from fewest.machines.search.runs import met_by
from fewest.machines.search.space import Stride
from fewest.machines.symbolic.lowering import Lowered, with_deleted

# With a time limit, each plan is shortened for this share of the time left.
SHARE_OF_TIME = 0.6
RETRIES = 3


class Drafting:
    """Making one settles the goals; `impossible` then has a reason for each that no test meets."""

    def __init__(
        self, lowered: Lowered, change: Change | None, goals: Sequence[AnyGoal], options: Options
    ) -> None:
        self.lowered = lowered
        self.change = change
        self.options = options
        self.impossible: dict[AnyGoal, str] = {}
        self._ordinary: list[Planner] = []
        self._jumping: list[Planner] = []
        if plain := [goal for goal in goals if not _needs_deleted(goal)]:
            chances = {goal: lowered.chances(goal) for goal in plain if isinstance(goal, DataGoal)}
            refusals = {
                move: None for way in chances.values() for move, _ in way if not move.letter
            }
            explorer = Explorer(lowered.system(refusals), lowered.solver, chances)
            self._ordinary.append(self._settled(explorer, plain))
        ghosts = list(filter(_needs_deleted, goals))
        # What no jump to the old target can meet, a test that stays in the source still may.
        for may_stay in (False, True):
            if change and ghosts:
                system = with_deleted(lowered, change.old, may_stay=may_stay)
                self._jumping.append(self._settled(Explorer(system, lowered.solver), ghosts))
                ghosts = [goal for goal in ghosts if goal in self.impossible]

    def drafts(self) -> tuple[list[Draft], list[Draft]]:
        """The ordinary tests, and those through a deleted transition."""
        ordinary, jumping = (
            [draft for planner in planners for draft in self._drafts(planner)]
            for planners in (self._ordinary, self._jumping)
        )
        return ordinary, jumping

    def _settled(self, explorer: Explorer, goals: Sequence[AnyGoal]) -> Planner:
        planner = Planner(explorer, goals, self.options)
        planner.cover()
        transitions = self.change.transitions if self.change else self.lowered.machine.by_id
        reasons = Reasons(self.lowered, explorer.system, transitions)
        for goal in goals:
            if goal in planner.impossible:
                self.impossible[goal] = reasons.of(goal, planner.impossible[goal])
            else:
                self.impossible.pop(goal, None)
        return planner

    def _drafts(self, planner: Planner, retries: int = RETRIES) -> list[Draft]:
        explorer, monitors, system = planner.explorer, planner.monitors, planner.explorer.system

        def draft_of(strides: Sequence[Stride]) -> Draft:
            return Draft(self.lowered.machine, system.initial, explorer.solver, strides)

        def first_failure(strides: Sequence[Stride]) -> int:
            ends = range(1, len(strides))
            return bisect_left(ends, True, key=lambda end: not draft_of(strides[:end]).steps)

        runs, drafts, failed = planner.shortest(SHARE_OF_TIME), [], []
        planner.work.reserved = 0
        for done, run in enumerate(runs):
            report_progress("Choosing inputs", done / len(runs))
            if (draft := draft_of(run.strides)).steps:
                drafts.append(draft)
            else:
                failed.append(run)
        if retries and (lost := met_by(failed) & ~met_by(r for r in runs if r not in failed)):
            # A step that needs an irrational number, say, must not take other goals down with it.
            shunned = set()
            for run in failed:
                stop = first_failure(run.strides)
                shunned.add(run.strides[stop].move)
                sound = planner.builder.finished(run.strides[:stop])
                if sound and (draft := draft_of(sound.strides())).steps:
                    drafts.append(draft)
            rest = replace(system, moves=[move for move in system.moves if move not in shunned])
            goals = [monitors.goals[index] for index in monitors.indices(lost)]
            again = Planner(Explorer(rest, explorer.solver, explorer.chances), goals, self.options)
            again.cover()
            drafts += self._drafts(again, retries - 1)
        return drafts


def _needs_deleted(goal: AnyGoal) -> bool:
    return isinstance(goal, Goal) and goal.needs_deleted
