"""Generates a suite for a machine: plan paths, choose inputs, replay, and account for each goal."""

from collections.abc import Sequence

from fewest.cover.exact import minimum_cover
from fewest.cover.holders import holders_of
from fewest.machines.change import Change, compare
from fewest.machines.criteria import goals_for
from fewest.machines.data_goals import AnyGoal, DataGoal, data_goals_met
from fewest.machines.goals import Goal, GoalIndex, Subject
from fewest.machines.model import Machine
from fewest.machines.reasons import Reasons
from fewest.machines.requirements import requirements_of
from fewest.machines.scenario import Scenario
from fewest.machines.search.draft import Draft
from fewest.machines.search.explorer import Explorer
from fewest.machines.search.planner import Options, Planner
from fewest.machines.suite import MachineSuite, Outcome
from fewest.machines.symbolic.lowering import Lowered, with_jumps
from fewest.machines.symbolic.solver import Solver
from fewest.machines.symbolic.work import Work
from fewest.machines.witnesses import Witnesses
from fewest.progress import report_progress

DEFAULT_MAX_STEPS = 30


def generate_tests(
    machine: Machine,
    *,
    since: Machine | None = None,
    cover: Sequence[str] = (),
    strength: int = 2,
    max_steps: int = DEFAULT_MAX_STEPS,
    max_tests: int | None = None,
    effort: float = 1,
    seconds: float | None = None,
    seed: int = 0,
) -> MachineSuite:
    """The fewest tests that meet the goals of `cover` or, given `since`, of the change from it."""
    clock = Work(seconds)
    change = compare(since, machine) if since else None
    return generate_for(
        machine,
        goals_for(machine, change, cover, strength),
        change=change,
        max_steps=max_steps,
        max_tests=max_tests,
        effort=effort,
        seconds=clock.seconds_left,
        seed=seed,
    )


def generate_for(
    machine: Machine,
    goals: Sequence[AnyGoal],
    *,
    change: Change | None = None,
    max_steps: int = DEFAULT_MAX_STEPS,
    max_tests: int | None = None,
    effort: float = 1,
    seconds: float | None = None,
    seed: int = 0,
) -> MachineSuite:
    """The same for goals that the caller sets. A `change` adds a difference for each modification."""
    work = Work(seconds)
    with work.catching_interrupts():
        generation = _Generation(machine, change, Options(max_steps, effort, seed), work)
        return generation.suite(goals, max_tests)


class _Generation:
    def __init__(
        self, machine: Machine, change: Change | None, options: Options, work: Work
    ) -> None:
        self.machine = machine
        self.change = change
        self.options = options
        self.work = work
        self.lowered = Lowered(machine, Solver(work))
        self.impossible: dict[AnyGoal, str] = {}

    def suite(self, goals: Sequence[AnyGoal], max_tests: int | None) -> MachineSuite:
        change, lowered = self.change, self.lowered
        ghosts = [goal for goal in goals if isinstance(goal, Goal) and goal.needs_deleted]
        ordinary = [goal for goal in goals if not (isinstance(goal, Goal) and goal.needs_deleted)]
        chances = {goal: lowered.chances(goal) for goal in goals if isinstance(goal, DataGoal)}
        refusals = {move: None for ways in chances.values() for move, _ in ways if not move.letter}
        planners: list[Planner | None] = [None, None]
        if ordinary:
            planners[0] = self._planner(
                Explorer(lowered.system(refusals), lowered.solver, chances), ordinary
            )
        if change and ghosts:
            planners[1] = self._planner(
                Explorer(with_jumps(lowered, change.old), lowered.solver), ghosts
            )
        # With --time, shortening takes a share of what is left, so that what follows gets its turn.
        drafts, jumps = (
            self._drafts(each, share) for each, share in zip(planners, (0.6, 0.5), strict=True)
        )
        witnesses = Witnesses(change, lowered, drafts, jumps, self.options) if change else None
        if witnesses:
            witnesses.find()
        return self._account(goals, [*drafts, *jumps], witnesses, max_tests)

    def _planner(self, explorer: Explorer, goals: Sequence[AnyGoal]) -> Planner:
        planner = Planner(explorer, goals, self.options)
        planner.cover()
        reasons = Reasons(
            explorer.system, self.change.transitions if self.change else self.machine.by_id
        )
        for goal, finding in planner.impossible.items():
            self.impossible[goal] = reasons.of(goal, finding)
        return planner

    def _drafts(self, planner: Planner | None, share: float) -> list[Draft]:
        if planner is None:
            return []
        initial, solver = planner.explorer.system.initial, self.lowered.solver
        return [Draft(self.machine, initial, solver, run) for run in planner.shortest(share)]

    def _account(
        self,
        goals: Sequence[AnyGoal],
        drafts: Sequence[Draft],
        witnesses: Witnesses | None,
        max_tests: int | None,
    ) -> MachineSuite:
        """Only what the interpreter's replay of a test meets counts as covered."""
        index = GoalIndex(goal for goal in goals if isinstance(goal, Goal))
        on_data = [goal for goal in goals if isinstance(goal, DataGoal)]
        differences = {
            name: Goal(Subject("difference", name), ())
            for name in (self.change.modifications if self.change else ())
        }
        met: dict[Draft, set[AnyGoal]] = {}
        for done, draft in enumerate(drafts):
            report_progress("Choosing inputs", done / len(drafts))
            if not draft.steps:
                continue
            path = [step.transition for step in draft.steps if step.transition]
            jump = next(
                (at for at, name in enumerate(path) if name not in self.machine.by_id), None
            )
            met[draft] = {*index.met_by(path, jump)}
            if jump is None and on_data:
                sent = [(step.taken, step.event, step.inputs) for step in draft.steps]
                met[draft] |= data_goals_met(self.machine, on_data, sent)
            if witnesses:
                met[draft] |= {
                    goal for name, goal in differences.items() if witnesses.shows(draft, name)
                }
        chosen = _chosen(met, max_tests)
        everything = [*goals, *differences.values()]
        order = {goal: position for position, goal in enumerate(everything)}
        tests = [
            self._scenario(f"T{number}", draft, sorted(met[draft], key=order.__getitem__))
            for number, draft in enumerate(chosen, 1)
        ]
        covered = set().union(*(met[draft] for draft in chosen))
        coverable = covered.union(*met.values())
        outcomes: dict[Subject, Outcome] = {}
        for goal in everything:
            if goal in covered:
                outcome = Outcome(goal.subject, "covered")
            elif goal in coverable:
                outcome = Outcome(goal.subject, "unknown", f"--max-tests {max_tests} left it out")
            elif witnesses and goal.subject.kind == "difference":
                outcome = witnesses.failure(str(goal.subject.modification))
            else:
                outcome = self._unmet(goal)
            held = outcomes.get(goal.subject, outcome)
            outcomes[goal.subject] = max(held, outcome, key=lambda each: _GRAVITY[each.status])
        return MachineSuite(
            self.machine, self.change, tests, [*outcomes.values()], self.work.interrupted
        )

    def _unmet(self, goal: AnyGoal) -> Outcome:
        if goal in self.impossible:
            return Outcome(goal.subject, "impossible", self.impossible[goal])
        reason = "no test was found, and no proof that none exists; a higher --effort may settle it"
        if self.work.stopped:
            reason = "the search was interrupted" if self.work.interrupted else "the time ran out"
        return Outcome(goal.subject, "unknown", reason)

    def _scenario(self, name: str, draft: Draft, met: Sequence[AnyGoal]) -> Scenario:
        assert draft.steps
        covers = tuple(dict.fromkeys(str(goal.subject) for goal in met))
        served = requirements_of(self.machine, (step.taken for step in draft.steps))
        return Scenario(name, draft.steps, covers, served)


# A subject with two goals has the graver of their statuses.
_GRAVITY = {"covered": 0, "unknown": 1, "impossible": 2}


def _chosen(met: dict[Draft, set[AnyGoal]], max_tests: int | None) -> list[Draft]:
    """The tests that are needed, or the few that cover most; in their order either way."""
    drafts = list(met)
    holders = holders_of(met.values())
    picks = minimum_cover(holders, [len(draft.strides) for draft in drafts], effort=0.1).chosen
    if max_tests is not None and len(picks) > max_tests:
        covered: set[AnyGoal] = set()
        picks = []
        for _ in range(max_tests):
            picks.append(max(range(len(drafts)), key=lambda at: len(met[drafts[at]] - covered)))
            covered |= met[drafts[picks[-1]]]
    return [drafts[index] for index in sorted(picks)]
