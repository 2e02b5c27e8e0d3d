"""A test of a machine: inputs to send, and what a correct system does with each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fewest.machines.interpreter import Output
from fewest.machines.language.expressions import Emit, Literal, show_block
from fewest.machines.language.values import Value, show_value, to_plain


@dataclass(frozen=True, slots=True)
class Step:
    """One input, with the outputs and the state that the model answers it with.

    `transition` is the step of the planned path, or None for an input that must be refused. From
    a `deleted` transition onwards the model may answer otherwise, so `taken` names the
    transition that it does take, if any.
    """

    transition: str | None
    event: str
    inputs: Mapping[str, Value]
    outputs: tuple[Output, ...]
    state: str
    taken: str | None
    deleted: bool = False
    also_enabled: tuple[str, ...] = ()
    # The user's own fields, in a test that was kept.
    extras: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {
            "transition": self.transition,
            "event": self.event,
            "inputs": {name: to_plain(value) for name, value in self.inputs.items()},
            "outputs": [list(map(to_plain, output)) for output in self.outputs],
            "state": self.state,
        }
        if self.deleted:
            data["deleted"] = True
        if self.taken is None:
            data["refused"] = True
        elif self.taken != self.transition:
            data["taken"] = self.taken
        if self.also_enabled:
            data["also_enabled"] = list(self.also_enabled)
        return data | dict(self.extras)


@dataclass(frozen=True, slots=True)
class Scenario:
    """`covers` labels the goals that it meets; `requirements` names those that it exercises."""

    id: str
    steps: tuple[Step, ...]
    covers: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    configuration: Mapping[str, Value] = field(default_factory=dict)
    extras: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"id": self.id, "covers": list(self.covers)}
        if self.requirements:
            data["requirements"] = list(self.requirements)
        if self.configuration:
            data["configuration"] = {name: to_plain(v) for name, v in self.configuration.items()}
        return data | {**self.extras, "steps": [step.to_json() for step in self.steps]}


def show_inputs(inputs: Mapping[str, Value]) -> str:
    """`pin=7, b=100`."""
    return ", ".join(f"{name}={show_value(value)}" for name, value in inputs.items())


def show_outputs(outputs: Iterable[Output]) -> str:
    """`Prompt('PIN'); Eject()`."""
    return show_block(Emit(str(name), tuple(map(Literal, values))) for name, *values in outputs)


def show_call(event: str, inputs: Mapping[str, Value]) -> str:
    """`Card(pin=7, b=100)`."""
    return f"{event}({show_inputs(inputs)})"
