"""Fits a test to a system that cannot be sent some of the events that a reader made up.

Where such an arrow is the only way on, or only waits for its guard, the system takes it by itself.
Any other cannot be asked for, so the test goes round it to the rest of its steps.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from fewest.machines.interpreter import Snapshot, at_rest, due, react, start
from fewest.machines.language.expressions import TRUE, Fault, variables_in
from fewest.machines.model import TICK, Machine, Transition
from fewest.machines.replay import Planned, replay
from fewest.machines.steps import Step

# The search for a way to one step gives up after this many configurations.
MAX_CONFIGURATIONS = 2_000


def rerouted(
    machine: Machine,
    steps: Sequence[Step],
    can_send: Callable[[Step], bool],
    unsent: Collection[str],
) -> tuple[Machine, Sequence[Step]]:
    """The model of a system that is not sent the transitions `unsent`, and the test on it.

    That test has as many of the steps that can be sent as it can reach.
    """
    own = _without_events(machine, unsent)
    wanted = [
        (source, step)
        for source, step in zip([machine.start, *(s.state for s in steps)], steps, strict=False)
        if step.is_input and can_send(step)
    ]
    inputs = {(step.event, *step.inputs.items()): step for _, step in wanted}.values()
    plan: list[Planned] = []
    if now := _rested(own, start(own)):
        for source, step in wanted:
            if way := _way_to(own, now, source, step, inputs):
                plan += way[0]
                now = way[1]
    return own, (now and replay(own, plan)) or ()


def undriven(machine: Machine, unsent: Sequence[Transition]) -> list[Transition]:
    """Those that a system cannot be taken to fire by itself, if it is not sent their events."""

    def may_fire(transition: Transition) -> bool:
        read = {name for each in transition.expressions for name in variables_in(each)}
        is_alone = all(t.event == transition.event for t in machine.leaving[transition.source])
        return (is_alone or transition.event == TICK) and read.isdisjoint(transition.parameters)

    firing = set(filter(may_fire, unsent))
    # A loop that nothing guards would never rest.
    onward = {
        each.source: each.target
        for each in machine.transitions
        if each.guard == TRUE and (each in firing or not each.needs_input)
    }

    def loops(transition: Transition) -> bool:
        passed, state = set(), transition.target
        while state in onward and state != transition.source and state not in passed:
            passed.add(state)
            state = onward[state]
        return state == transition.source

    return [each for each in unsent if each not in firing or loops(each)]


def _without_events(machine: Machine, unsent: Collection[str]) -> Machine:
    gone = set(undriven(machine, [each for each in machine.transitions if each.id in unsent]))
    transitions = tuple(
        replace(each, event="", parameters=()) if each.id in unsent else each
        for each in machine.transitions
        if each not in gone
    )
    return replace(machine, transitions=transitions, declared_states=machine.states)


def _rested(machine: Machine, now: Snapshot) -> Snapshot | None:
    """None where the automatic steps fail, or never end."""
    try:
        now = at_rest(machine, now)
    except Fault:
        return None
    return None if due(machine, now) else now


def _way_to(
    machine: Machine, origin: Snapshot, source: str, goal: Step, inputs: Iterable[Step]
) -> tuple[list[Planned], Snapshot] | None:
    """The fewest of the test's own inputs that lead to `goal` and through it, breadth first."""
    waiting: deque[tuple[Snapshot, list[Planned]]] = deque([(origin, [])])
    seen = {origin.key}
    while waiting and len(seen) < MAX_CONFIGURATIONS:
        now, way = waiting.popleft()
        taken, after = _answer(machine, now, goal)
        if after and now.state == source and taken == goal.taken:
            name = goal.transition if goal.deleted else taken
            return [*way, (name, goal.event, goal.inputs)], after
        for step in inputs:
            taken, after = _answer(machine, now, step)
            if taken and after and after.key not in seen:
                seen.add(after.key)
                waiting.append((after, [*way, (taken, step.event, step.inputs)]))
    return None


def _answer(machine: Machine, now: Snapshot, step: Step) -> tuple[str | None, Snapshot | None]:
    """The transition that takes a step's input, and where the machine then rests."""
    try:
        reaction = react(machine, now, step.event, step.inputs, step.taken)
    except Fault:
        return None, None
    taken = reaction.transition.id if reaction.transition else None
    return taken, _rested(machine, reaction.after)
