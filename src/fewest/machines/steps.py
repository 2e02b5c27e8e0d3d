"""The steps of a machine's tests: inputs to send, and what a correct system does with each."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from fewest.machines.interpreter import Output
from fewest.machines.language.expressions import Emit, Literal, show_block
from fewest.machines.language.values import Value, show_value, to_plain

# Nine significant digits, and what is left of a zero after rounding.
RELATIVE_TOLERANCE = 1e-9
ABSOLUTE_TOLERANCE = 1e-12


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
    own_fields: Mapping[str, Any] = field(default_factory=dict)
    # The automatic transitions that follow within this step, in a test that does not list them.
    followed_by: tuple[str, ...] = ()

    @property
    def is_input(self) -> bool:
        return bool(self.event or self.inputs)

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
        return data | dict(self.own_fields)


def calls(steps: Sequence[Step]) -> list[range]:
    """The positions of each input and the automatic steps after it, or before the first input."""
    starts = [index for index, step in enumerate(steps) if step.is_input][1:]
    return [range(*ends) for ends in pairwise([0, *starts, len(steps)])] if steps else []


def are_close(one: Any, other: Any) -> bool:
    """Whether two reals count as equal. The model is exact, but a system or a file rounds."""
    return math.isclose(one, other, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)


def show_inputs(inputs: Mapping[str, Value]) -> str:
    """`pin=7, b=100`."""
    return ", ".join(f"{name}={show_value(value)}" for name, value in inputs.items())


def show_outputs(outputs: Iterable[Output]) -> str:
    """`Prompt('PIN'); Eject()`."""
    return show_block(Emit(str(name), tuple(map(Literal, values))) for name, *values in outputs)


def show_call(event: str, inputs: Mapping[str, Value]) -> str:
    """`Card(pin=7, b=100)`."""
    return f"{event}({show_inputs(inputs)})"
