"""The steps of a machine's tests in words, for the people and tools that run them by hand."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fewest.core.errors import NOWHERE
from fewest.core.results import Result
from fewest.machines.existing.step_cells import cell_of_inputs, cell_of_outputs
from fewest.machines.model import Machine


class StepText(NamedTuple):
    """`outputs` is None where the suite does not say, and empty where there must be none."""

    transition: str
    event: str
    inputs: str
    outputs: str | None
    state: str

    @property
    def call(self) -> str:
        return f"{self.event}({self.inputs})" if self.event else self.inputs

    @property
    def action(self) -> str:
        if not self.event and self.transition:
            return f"transition {self.transition} fires" + f" with {self.inputs}" * bool(
                self.inputs
            )
        return f"{self.call} is sent"

    @property
    def expectations(self) -> list[str]:
        said = []
        if self.outputs is not None:
            said.append(f"the output is {self.outputs}" if self.outputs else "there is no output")
        return [*said, f"the state is {self.state}"] if self.state else said


def machine_of(result: Result) -> Machine | None:
    """The machine that a result is about; None if it is about a tree."""
    return getattr(result, "machine", None)


def step_text(machine: Machine, fields: Mapping[str, Any]) -> StepText:
    """From a step's JSON or its row of a table. The model supplies an event that these omit."""
    transition, outputs = str(fields.get("transition") or ""), fields.get("outputs")
    known = machine.by_id.get(transition)
    return StepText(
        transition,
        event=str(fields.get("event") or (known.event if known else "")),
        inputs=cell_of_inputs(fields.get("inputs") or "", NOWHERE),
        outputs=None if outputs is None else cell_of_outputs(outputs, NOWHERE),
        state=str(fields.get("state") or ""),
    )
