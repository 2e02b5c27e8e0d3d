"""Goals about the data of one step, where `goals.Goal` is about the order of steps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from fewest.core.grouping import grouped
from fewest.machines.goals.goal import Goal, Subject
from fewest.machines.interpreter import accepts, at_rest, bind, holds, react, start
from fewest.machines.language.expressions import Expression, Fault, transform
from fewest.machines.language.values import Value
from fewest.machines.model import Machine, Transition, constant_setter


@dataclass(frozen=True, slots=True, eq=False)
class DataGoal:
    """In the transition's source state, send its input while the condition holds.

    The condition reads the transition's parameters, and the other variables as they are just
    before. `answer` says what the machine must do: take this transition; refuse the input;
    or, for "any", take this transition if it accepts the input and otherwise whatever it will.
    """

    subject: Subject
    transition: Transition
    condition: Expression
    answer: Literal["fire", "refuse", "any"] = "fire"

    def with_constants(self, values: Mapping[str, Value]) -> "DataGoal":
        return replace(
            self,
            transition=self.transition.with_constants(values),
            condition=transform(self.condition, constant_setter(values)),
        )


AnyGoal: TypeAlias = Goal | DataGoal


def data_goals_met(
    machine: Machine,
    goals: Iterable[DataGoal],
    steps: Iterable[tuple[str | None, str, Mapping[str, Value]]],
) -> set[DataGoal]:
    """The goals that a test meets. A step is the transition to prefer, an event and its inputs."""
    by_input = grouped(((goal.transition.source, goal.transition.event), goal) for goal in goals)
    met = set()
    now = start(machine)
    for prefer, event, inputs in steps:
        try:
            now = at_rest(machine, now) if event or inputs else now
            reaction = react(machine, now, event, inputs, prefer)
        except Fault:
            break
        for goal in by_input.get((now.state, event), ()):
            bound = None if goal in met else bind(goal.transition.parameters, inputs)
            if bound is None or not holds(goal.condition, {**now.variables, **bound}):
                continue
            taken = reaction.transition and reaction.transition.id
            if taken == (None if goal.answer == "refuse" else goal.transition.id) or (
                goal.answer == "any" and not accepts(machine, goal.transition, now, inputs)
            ):
                met.add(goal)
        now = reaction.after
    return met
