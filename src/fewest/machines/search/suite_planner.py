"""Plans the paths of a suite: ordinary ones, and apart from them those through deleted steps."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from fewest.core.progress import report_progress
from fewest.machines.change.comparison import Change
from fewest.machines.goals.data_goals import AnyGoal, DataGoal
from fewest.machines.goals.goal import Goal
from fewest.machines.search.concretization import PlannedTest
from fewest.machines.search.path_finder import PathFinder
from fewest.machines.search.planner import Planner, SearchOptions
from fewest.machines.search.reasons import Reasons
from fewest.machines.search.runs import met_by
from fewest.machines.symbolic.lowering import SymbolicMachine, with_deleted
from fewest.machines.symbolic.system import SymbolicStep

# With a time limit, each plan is shortened for this share of the time left.
SHARE_OF_TIME = 0.6
RETRIES = 3


class SuitePlanner:
    """Making one settles the goals; `impossible` then has a reason for each that no test meets."""

    def __init__(
        self,
        symbolic: SymbolicMachine,
        change: Change | None,
        goals: Sequence[AnyGoal],
        options: SearchOptions,
    ) -> None:
        self.symbolic = symbolic
        self.change = change
        self.options = options
        self.impossible: dict[AnyGoal, str] = {}
        self._ordinary: list[Planner] = []
        self._jumping: list[Planner] = []
        if plain := [goal for goal in goals if not _needs_deleted(goal)]:
            goal_edges = {
                goal: symbolic.goal_edges(goal) for goal in plain if isinstance(goal, DataGoal)
            }
            refusals = {
                edge: None for way in goal_edges.values() for edge, _ in way if not edge.label
            }
            finder = PathFinder(symbolic.system(refusals), symbolic.solver, goal_edges)
            self._ordinary.append(self._settled(finder, plain))
        ghosts = list(filter(_needs_deleted, goals))
        # What no jump to the old target can meet, a test that stays in the source still may.
        for may_stay in (False, True):
            if change and ghosts:
                system = with_deleted(symbolic, change.old, may_stay=may_stay)
                self._jumping.append(self._settled(PathFinder(system, symbolic.solver), ghosts))
                ghosts = [goal for goal in ghosts if goal in self.impossible]

    def planned_tests(self) -> tuple[list[PlannedTest], list[PlannedTest]]:
        """The ordinary tests, and those through a deleted transition."""
        ordinary, jumping = (
            [test for planner in planners for test in self._tests(planner)]
            for planners in (self._ordinary, self._jumping)
        )
        return ordinary, jumping

    def _settled(self, finder: PathFinder, goals: Sequence[AnyGoal]) -> Planner:
        planner = Planner(finder, goals, self.options)
        planner.cover()
        transitions = self.change.transitions if self.change else self.symbolic.machine.by_id
        reasons = Reasons(self.symbolic, finder.system, transitions)
        for goal in goals:
            if goal in planner.impossible:
                self.impossible[goal] = reasons.of(goal, planner.impossible[goal])
            else:
                self.impossible.pop(goal, None)
        return planner

    def _tests(self, planner: Planner, retries: int = RETRIES) -> list[PlannedTest]:
        finder, monitors, system = planner.finder, planner.monitors, planner.finder.system

        def test_of(path: Sequence[SymbolicStep]) -> PlannedTest:
            return PlannedTest(self.symbolic.machine, system.initial, finder.solver, path)

        def first_failure(path: Sequence[SymbolicStep]) -> int:
            ends = range(1, len(path))
            return bisect_left(ends, True, key=lambda end: not test_of(path[:end]).steps)

        runs, tests, failed = planner.shortest(SHARE_OF_TIME), [], []
        planner.budget.reserved = 0
        for done, run in enumerate(runs):
            report_progress("Choosing inputs", done / len(runs))
            if (test := test_of(run.path)).steps:
                tests.append(test)
            else:
                failed.append(run)
        if retries and (lost := met_by(failed) & ~met_by(r for r in runs if r not in failed)):
            # A step that needs an irrational number, say, must not take other goals down with it.
            shunned = set()
            for run in failed:
                stop = first_failure(run.path)
                shunned.add(run.path[stop].edge)
                sound = planner.builder.finished(run.path[:stop])
                if sound and (test := test_of(sound.path())).steps:
                    tests.append(test)
            rest = replace(system, edges=[edge for edge in system.edges if edge not in shunned])
            goals = [monitors.goals[index] for index in monitors.indices(lost)]
            again = Planner(PathFinder(rest, finder.solver, finder.goal_edges), goals, self.options)
            again.cover()
            tests += self._tests(again, retries - 1)
        return tests


def _needs_deleted(goal: AnyGoal) -> bool:
    return isinstance(goal, Goal) and goal.needs_deleted
