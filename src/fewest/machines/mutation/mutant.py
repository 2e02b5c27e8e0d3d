"""A mutant: any faulty variant of a machine, held as what it has otherwise."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from fewest.machines.goals.goal import Subject
from fewest.machines.language.values import Type, Value, same_value
from fewest.machines.model import Machine, Transition

# The kind of subject that a small fault has. A mutant with any other subject is a goal of its own.
FAULT = "fault"


@dataclass(frozen=True, slots=True, eq=False)
class Mutant:
    subject: Subject
    description: str
    # The operator that made it.
    kind: str = ""
    # Each takes the place of the transition with its id, or else is added.
    transitions: tuple[Transition, ...] = ()
    removed: frozenset[str] = frozenset()
    # Other types and initial values, also of variables that the machine lacks.
    variables: Mapping[str, Type] = field(default_factory=dict)
    initial: Mapping[str, Value] = field(default_factory=dict)
    start: str | None = None
    # Whether a test may kill it with an event for which the machine's state has no transition.
    any_event: bool = False

    @staticmethod
    def between(machine: Machine, variant: Machine, subject: Subject, description: str) -> "Mutant":
        """The mutant that turns the machine into `variant`. Any event may be sent to kill it."""
        first = machine.start_values
        return Mutant(
            subject,
            description,
            transitions=tuple(t for t in variant.transitions if machine.by_id.get(t.id) != t),
            removed=frozenset(machine.by_id.keys() - variant.by_id.keys()),
            variables={n: t for n, t in variant.variables.items() if machine.variables.get(n) != t},
            initial={
                name: value
                for name, value in variant.start_values.items()
                if name not in first or not same_value(first[name], value)
            },
            start=None if variant.start == machine.start else variant.start,
            any_event=True,
        )

    @property
    def is_goal(self) -> bool:
        return self.subject.kind != FAULT

    @property
    def name(self) -> tuple[Subject, str, str]:
        """The same under every configuration."""
        return self.subject, self.kind, self.description

    def applied(self, machine: Machine) -> Machine:
        """The machine with the fault."""
        own = {each.id: each for each in self.transitions}
        kept = [own.pop(t.id, t) for t in machine.transitions if t.id not in self.removed]
        return replace(
            machine,
            start=self.start or machine.start,
            transitions=(*kept, *own.values()),
            variables={**machine.variables, **self.variables},
            initial={**machine.start_values, **self.initial},
            initial_constants={
                n: name for n, name in machine.initial_constants.items() if n not in self.initial
            },
            declared_states=machine.states,
        )

    def to_json(self) -> dict[str, object]:
        transition = self.subject.transition
        return {"transition": transition, "kind": self.kind, "description": self.description}

    def __str__(self) -> str:
        name = self.subject.transition or self.subject.modification
        return f"{name}: {self.description}" if name else self.description
