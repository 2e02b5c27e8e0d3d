"""Judges each test of a given suite: whether it can run, and whether its expectations hold."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from fewest.machines.change import Change
from fewest.machines.expressions import (
    TRUE,
    Fault,
    Variable,
    all_of,
    show,
    substitute,
    variables_in,
)
from fewest.machines.given_suite import GivenStep, GivenTest
from fewest.machines.interpreter import Snapshot, bind, fire, holds, start
from fewest.machines.model import Machine, Transition
from fewest.machines.mutation import seen_by
from fewest.machines.replay_given import (
    answers,
    configured,
    messages,
    same_outputs,
    taker_of,
    unknown_event,
    with_transitions,
    with_variables_of,
)
from fewest.machines.routes import Finding, Route, Router
from fewest.machines.scenario import Step, show_inputs, show_outputs
from fewest.machines.values import show_value
from fewest.wording import listing

# Steps of bare paths for which inputs are sought, in one suite. Each costs about a millisecond.
MAX_SOLVED_STEPS = 20_000


@dataclass(slots=True)
class Verdict:
    """`run` has the new model's answer to each input; it is None until the test has been run."""

    test: GivenTest
    steps: Sequence[GivenStep]
    route: Route
    invalid: Finding | None = None
    stale: Finding | None = None
    """The first step that expects something other than what the new model does."""
    takeovers: list[Finding] = field(default_factory=list)
    run: list[Step] | None = None
    has_inputs: bool = False

    def describe(self, finding: Finding) -> str:
        return f"test {self.test.id}, {finding}"

    def to_json(self, finding: Finding) -> dict[str, Any]:
        return {"id": self.test.id, "step": finding.position + 1, "reason": finding.reason}


class Judge:
    def __init__(self, machine: Machine, change: Change | None) -> None:
        self.change = change
        self.router = Router(machine, change)
        self.new = with_variables_of(machine, change.old) if change else machine
        self.old = change and with_variables_of(change.old, machine)
        self._solved: dict[tuple[Transition, ...], Any] = {}
        self._steps_left = MAX_SOLVED_STEPS

    def follow(self, test: GivenTest) -> Verdict:
        """Whether the test is a path. No guard is looked at, unless it names only events."""
        steps = with_transitions(self.new, test)
        route = self.router.route(steps)
        verdict = Verdict(test, steps, route, route.fault)
        for index, step in enumerate(steps[: len(route.transitions)]):
            if step.transition or step.refused or taker_of(self.new, step.event):
                continue
            verdict.invalid = Finding(index, unknown_event(self.new, str(step.event)))
            break
        verdict.has_inputs = any(step.raw_inputs for step in steps) or not any(
            each.parameters for each in route.transitions if each
        )
        return verdict

    def run(self, verdict: Verdict) -> Verdict:
        """Run a path on its own inputs or, if it has none, on some that are found for it."""
        if verdict.invalid:
            return verdict
        machine = configured(self.new, verdict.test)
        sent = messages(machine, verdict.steps, verdict.route)
        if not verdict.has_inputs and (sent := self._with_inputs(verdict, machine, sent)) == []:
            return verdict
        verdict.invalid = self._obstacle(verdict, machine, sent)
        run: list[Step] = []
        try:
            run.extend(answers(machine, sent))
        except Fault as fault:
            verdict.invalid = verdict.invalid or Finding(len(run), f"the model {fault}")
        if verdict.invalid:
            self._name_the_taker(verdict, verdict.invalid, run)
            return verdict
        verdict.run = run
        verdict.takeovers = list(self._takeovers(verdict, machine, run))
        if verdict.has_inputs:
            self._compare(verdict, run)
        return verdict

    def differences(self, verdict: Verdict) -> Iterator[tuple[int, Step]]:
        """The steps at which the old version answers otherwise, each with its answer."""
        if not (self.old and verdict.run):
            return
        sent = [replace(step, taken=step.transition or step.taken) for step in verdict.run]
        with suppress(Fault):
            for index, was in enumerate(answers(configured(self.old, verdict.test), sent)):
                now = verdict.run[index]
                if (was.outputs, was.state) != (now.outputs, now.state):
                    yield index, was

    def _name_the_taker(self, verdict: Verdict, fault: Finding, run: list[Step]) -> None:
        if verdict.has_inputs and fault.position < len(run):
            step = run[fault.position]
            if step.taken not in (None, step.transition):
                verdict.invalid = fault._replace(reason=f"{fault.reason}; {step.taken} answers")

    def _obstacle(self, verdict: Verdict, machine: Machine, sent: list[Step]) -> Finding | None:
        """The first step that cannot take the transition that it names."""
        snapshot, route = start(machine), verdict.route
        for index, step in enumerate(sent):
            if step.transition is None:
                continue
            owner = machine
            if self.old and step.transition not in machine.by_id:
                owner = configured(self.old, verdict.test)
            transition = owner.by_id[step.transition]
            try:
                if reason := _refusal(owner, transition, snapshot, step):
                    return Finding(index, reason)
                if index not in route.stays:
                    snapshot = fire(owner, transition, snapshot, step.inputs).after
            except Fault as fault:
                return Finding(index, f"{transition.id} {fault}")
            except TypeError:
                return Finding(index, f"{transition.id} uses a variable whose type has changed")
        return None

    def _compare(self, verdict: Verdict, run: list[Step]) -> None:
        renamed = self.change.renaming.states if self.change else {}
        deleted: Finding | None = None
        for index, (step, answer) in enumerate(zip(verdict.steps, run, strict=True)):
            if answer.transition and answer.transition not in self.new.by_id and not step.deleted:
                if verdict.test.as_before:
                    return
                deleted = deleted or Finding(index, f"{answer.transition} is deleted")
            expected, state = step.outputs, step.state
            if expected is not None and not same_outputs(expected, answer.outputs):
                reason = f"expects {_shown(expected)}, but the model gives {_shown(answer.outputs)}"
            elif state and answer.state.casefold() not in (
                state.casefold(),
                renamed.get(state, "").casefold(),
            ):
                reason = f"expects the state {state}, but the model goes to {answer.state}"
            elif step.refused and answer.taken:
                reason = f"expects a refusal, but {answer.taken} takes the input"
            else:
                continue
            if deleted:
                verdict.invalid, verdict.run = deleted, None
            else:
                verdict.stale = Finding(index, reason)
            return

    def _takeovers(self, verdict: Verdict, machine: Machine, run: list[Step]) -> Iterator[Finding]:
        """Deleted transitions whose input a transition of the new model answers."""
        route = verdict.route
        for index, (planned, step) in enumerate(zip(route.transitions, run, strict=True)):
            if planned is None or planned.id in machine.by_id:
                continue
            if verdict.has_inputs:
                takers = [step.taken] if step.taken else []
            else:
                takers = self._possible_takers(route, index, planned, machine)
            if takers:
                verb = "answers" if verdict.has_inputs else "can answer"
                yield Finding(index, f"{listing(takers, 'or')} {verb} for the deleted {planned.id}")
            if takers or index == route.first_jump:
                return

    def _possible_takers(
        self, route: Route, index: int, deleted: Transition, machine: Machine
    ) -> list[str]:
        takers = []
        before = self._planned(route)[:index]
        for other in machine.leaving.get(deleted.source, ()):
            if accepted := seen_by(deleted, other, other.guard):
                both = replace(
                    deleted, guard=all_of((deleted.guard, accepted)), action=(), output=()
                )
                if not isinstance(self._solve(machine, [*before, both]), int):
                    takers.append(other.id)
        return takers

    def _with_inputs(self, verdict: Verdict, machine: Machine, sent: list[Step]) -> list[Step]:
        """The steps with inputs that make a bare path run; none if it cannot, or work ran out."""
        planned = self._planned(verdict.route)
        if self._steps_left <= 0:
            return []
        found = self._solve(machine, planned)
        positions = [index for index, each in enumerate(planned) if each]
        if isinstance(found, int):
            blocked = verdict.route.transitions[positions[found]]
            assert blocked
            reason = f"no inputs were found that let {blocked.id} run"
            if blocked.guard != TRUE:
                reason += f"; its guard is `{show(blocked.guard)}`"
            verdict.invalid = Finding(positions[found], reason)
            return []
        for index, inputs in zip(positions, found, strict=True):
            named = {name.removesuffix(_ASIDE): value for name, value in inputs.items()}
            sent[index] = replace(sent[index], inputs=named)
        return sent

    def _planned(self, route: Route) -> list[Transition | None]:
        return [
            _without_effect(each) if each and index in route.stays else each
            for index, each in enumerate(route.transitions)
        ]

    def _solve(self, machine: Machine, planned: Sequence[Transition | None]) -> Any:
        from fewest.machines.paths import find_inputs

        path = tuple(filter(None, planned))
        if machine is not self.new:
            own = [machine.by_id.get(each.id, each) for each in path]
            return find_inputs(with_variables_of(machine, self._solver_model), own)
        if path not in self._solved:
            self._steps_left -= len(path)
            self._solved[path] = find_inputs(self._solver_model, path)
        return self._solved[path]

    @cached_property
    def _solver_model(self) -> Machine:
        deleted = self.change.deleted.values() if self.change else ()
        types = (self.old or self.new).variables
        aside = {name + _ASIDE: types[name] for each in deleted for name in each.parameters}
        return replace(self.new, variables={**self.new.variables, **aside})


_ASIDE = "@old"


def _without_effect(deleted: Transition) -> Transition:
    """The stay form: the old input and guard, but no variable is written."""
    aside = {name: Variable(name + _ASIDE) for name in deleted.parameters}
    return replace(
        deleted,
        target=deleted.source,
        parameters=tuple(each.name for each in aside.values()),
        guard=substitute(deleted.guard, aside),
        action=(),
        output=(),
    )


def _refusal(machine: Machine, transition: Transition, before: Snapshot, step: Step) -> str | None:
    bound = bind(transition.parameters, step.inputs)
    if bound is None:
        given = show_inputs(step.inputs) or "no values"
        return f"{transition.id} takes {transition.input}, but the test gives {given}"
    for name, value in bound.items():
        if not machine.variables[name].holds(value):
            return f"{name}={show_value(value)} is not in its type, {machine.variables[name]}"
    values = {**before.variables, **bound}
    if holds(transition.guard, values):
        return None
    read = show_inputs({name: values[name] for name in variables_in(transition.guard)})
    return f"the guard of {transition.id}, `{show(transition.guard)}`, is false" + (
        f" for {read}" if read else ""
    )


def _shown(outputs: Sequence[Any]) -> str:
    return show_outputs(outputs) or "no output"
