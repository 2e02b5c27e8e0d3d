"""Runs a planned test through the interpreter, which alone says what the test expects."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from fewest.machines.interpreter import Reaction, Snapshot, enabled, fire, react, start
from fewest.machines.language.expressions import Fault
from fewest.machines.language.values import Value, same_value
from fewest.machines.model import Machine
from fewest.machines.steps import Step

# The transition that is planned (None for a refusal), an event, and its inputs.
Planned = tuple[str | None, str, Mapping[str, Value]]

# Runs of a nondeterministic machine that `fails_on` follows before it gives up.
MAX_RUNS = 2_000


def replay(machine: Machine, planned: Iterable[Planned]) -> tuple[Step, ...] | None:
    """The steps with the model's answers, or None if the model does not follow the plan.

    From a deleted transition's jump onwards it need not follow: whatever it does is expected.
    """
    now, steps, off_plan = start(machine), [], False
    for name, event, inputs in planned:
        deleted = name is not None and name not in machine.by_id
        off_plan |= deleted
        try:
            reaction = react(machine, now, event, inputs, prefer=name)
        except Fault:
            return None
        taken = reaction.transition.id if reaction.transition else None
        if taken != name and not off_plan:
            return None
        others = tuple(each.id for each in enabled(machine, now, event, inputs) if each.id != taken)
        now = reaction.after
        steps.append(Step(name, event, inputs, reaction.outputs, now.state, taken, deleted, others))
    return tuple(steps)


def fails_on(other: Machine, steps: Sequence[Step], *, states: bool = False) -> bool:
    """Whether no run of `other` gives the steps' outputs and, with `states`, their states."""
    runs = [start(other)]
    for step in steps:
        agreeing = {
            (reaction.after.state, *reaction.after.variables.values()): reaction.after
            for before in runs
            for reaction in _reactions(other, before, step)
            if reaction.outputs == step.outputs
            and all(map(same_value, chain(*reaction.outputs), chain(*step.outputs)))
            and (not states or reaction.after.state == step.state)
        }
        runs = list(agreeing.values())
        if not runs or len(runs) > MAX_RUNS:
            return not runs
    return False


def _reactions(machine: Machine, before: Snapshot, step: Step) -> Iterable[Reaction]:
    choices = enabled(machine, before, step.event, step.inputs)
    if not choices:
        yield Reaction(None, (), before)
    for transition in choices:
        try:
            yield fire(machine, transition, before, step.inputs)
        except Fault:
            continue
