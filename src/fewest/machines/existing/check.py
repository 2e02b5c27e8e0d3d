"""`fewest check MACHINE SUITE`: what a suite covers, and which of its tests no longer hold."""

from collections.abc import Sequence

from fewest.core.progress import report_progress
from fewest.machines.change.comparison import Change, compare
from fewest.machines.existing.checked_suite import MAX_EXAMINED_GOALS, Coverage, MachineSuiteCheck
from fewest.machines.existing.coverage import SuiteGoals
from fewest.machines.existing.given_suite import GivenSuite
from fewest.machines.existing.routes import Finding
from fewest.machines.existing.running import configured
from fewest.machines.existing.verdicts import Judge, Verdict
from fewest.machines.goals.data_goals import AnyGoal
from fewest.machines.model import Machine
from fewest.machines.mutation.score import ConfiguredTest, MutationScore, score
from fewest.machines.scenario import show_outputs


def check_suite(
    machine: Machine,
    suite: GivenSuite,
    *,
    since: Machine | None = None,
    cover: Sequence[str] = (),
    strength: int = 2,
    fail_under: float = 100,
    mutants: bool = False,
) -> MachineSuiteCheck:
    change = compare(since, machine) if since else None
    goals, judge = SuiteGoals(machine, change, cover, strength), Judge(machine, change)
    verdicts = []
    for number, test in enumerate(suite.tests):
        report_progress("Running the tests", number / len(suite.tests))
        verdicts.append(judge.run(judge.follow(test), choose_inputs=mutants))
    valid = [each for each in verdicts if not each.invalid]
    return MachineSuiteCheck(
        machine=machine,
        change=change,
        suite=suite,
        verdicts=verdicts,
        coverage=_coverage(goals, valid),
        altered=[(each, found) for each in valid if (found := each.stale or _altered(judge, each))],
        fail_under=fail_under,
        mutants=_mutation_score(machine, change, valid) if mutants else None,
    )


def _coverage(goals: SuiteGoals, valid: list[Verdict]) -> list[Coverage]:
    met: dict[AnyGoal, str] = {}
    for verdict in valid:
        for goal in goals.met_by(verdict):
            met.setdefault(goal, verdict.test.id)
    missed = [goal for goal in goals.goals if goal not in met]
    found = {
        goal.subject: Coverage(goal.subject, "covered", test=met.get(goal)) for goal in goals.goals
    }
    found |= {goal.subject: Coverage(goal.subject, "missed") for goal in missed}
    models = dict.fromkeys(configured(goals.machine, each.test) for each in valid)
    # Impossible are the goals that no test can meet in any configuration that the suite uses.
    proved = dict.fromkeys(missed[:MAX_EXAMINED_GOALS], "")
    for model in models or [goals.machine]:
        proved = goals.impossible(list(proved), model) if proved else proved
    for goal, reason in proved.items():
        found[goal.subject] = Coverage(goal.subject, "impossible", reason=reason)
    return list(found.values())


def _altered(judge: Judge, verdict: Verdict) -> Finding | None:
    """For an old test that records no outputs: where the two versions answer differently."""
    change, path = judge.change, verdict.route.path
    if not (change and verdict.run and verdict.has_inputs):
        return None
    if any(step.raw_outputs is not None for step in verdict.steps):
        return None
    if any(change.modifications.get(name) in ("added", "deleted") for name in path):
        return None
    for index, was in judge.differences(verdict):
        before, after = (
            f"{show_outputs(step.outputs) or 'no output'} in {step.state}"
            for step in (was, verdict.run[index])
        )
        return Finding(index, f"gave {before}, and now gives {after}")
    return None


def _mutation_score(machine: Machine, change: Change | None, valid: list[Verdict]) -> MutationScore:
    transitions = [t for t in machine.transitions if not change or t.id in change.modifications]
    runs: list[ConfiguredTest] = [
        (configured(machine, each.test), each.run) for each in valid if each.run
    ]
    steps = [step for each in valid for step in each.steps]
    # A suite that records outputs but no states is taken not to observe states.
    states = any(step.state for step in steps) or all(step.raw_outputs is None for step in steps)
    return score(machine, transitions, runs, states=states)
