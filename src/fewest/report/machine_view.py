"""A machine's diagram beside its tests, each of which lights its path when it is chosen."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from fewest.formats.exports.step_texts import StepText, step_text
from fewest.machines.change.comparison import Change
from fewest.machines.model import Machine
from fewest.report.page import MAX_ROWS, Section, first_of
from fewest.report.pictures import Picture, machine_picture

MAX_STEPS = 20_000


class TracedTest(NamedTuple):
    """Each step is a mapping with the keys of a step's JSON."""

    id: str
    steps: Sequence[Mapping[str, Any]]
    status: str = ""
    remarks: Sequence[str] = ()


class Trace(NamedTuple):
    """`path` has the element id of each step's arrow, or a dash where none is drawn."""

    id: str
    status: str
    outline: str
    path: list[str]
    header: Sequence[str]
    steps: list[Sequence[str]]
    remarks: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class MachineView(Section):
    macro = "machine_view"
    picture: Picture
    tests: list[Trace]


def machine_view(
    machine: Machine,
    change: Change | None,
    tests: Iterable[TracedTest] = (),
    untested: Iterable[str] = (),
) -> MachineView:
    picture = machine_picture(machine, change, untested)
    traces: list[Trace] = []
    notes, room = [picture.note], MAX_STEPS
    for test in tests:
        if len(traces) == MAX_ROWS or room <= 0:
            notes.append(first_of(len(traces), None, "tests"))
            break
        traces.append(_trace(test, [step_text(machine, step) for step in test.steps], picture))
        room -= len(test.steps)
    if traces and picture.svg:
        notes.insert(0, "Choose a test to light its path.")
    return MachineView(
        title="Machine and tests" if traces else "Machine",
        note=" ".join(filter(None, notes)),
        picture=picture,
        tests=traces,
    )


def _trace(test: TracedTest, steps: Sequence[StepText], picture: Picture) -> Trace:
    columns = {
        "Step": [step.transition for step in steps],
        "Input": [step.call if step.inputs else step.event for step in steps],
        "Output": [step.outputs or "" for step in steps],
        "State": [step.state for step in steps],
    }
    used = {name: cells for name, cells in columns.items() if any(cells)}
    return Trace(
        test.id,
        test.status,
        outline=" ".join(step.transition or step.event for step in steps),
        path=[picture.arrows.get(step.transition, "-") for step in steps],
        header=list(used),
        steps=list(zip(*used.values(), strict=True)),
        remarks=test.remarks,
    )
