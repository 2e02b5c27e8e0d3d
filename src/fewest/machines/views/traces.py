"""A machine's diagram beside its tests, each of which lights its path when it is chosen."""

from collections.abc import Iterable, Mapping, Sequence

from fewest.core.views import MAX_ROWS, MachineView, Trace, first_of
from fewest.machines.change.comparison import Change
from fewest.machines.manual import ShownTest, StepText, step_text
from fewest.machines.model import Machine
from fewest.machines.views.pictures import machine_picture

MAX_STEPS = 20_000


def machine_view(
    machine: Machine,
    change: Change | None,
    tests: Iterable[ShownTest] = (),
    untested: Iterable[str] = (),
) -> MachineView:
    picture, arrows = machine_picture(machine, change, untested)
    traces: list[Trace] = []
    notes, room = [picture.note], MAX_STEPS
    for test in tests:
        if len(traces) == MAX_ROWS or room <= 0:
            notes.append(first_of(len(traces), None, "tests"))
            break
        traces.append(_trace(test, [step_text(machine, step) for step in test.steps], arrows))
        room -= len(test.steps)
    return MachineView(
        title="Machine and tests" if traces else "Machine",
        note=" ".join(filter(None, notes)),
        picture=picture,
        tests=traces,
    )


def _trace(test: ShownTest, steps: Sequence[StepText], arrows: Mapping[str, str]) -> Trace:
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
        path=[arrows.get(step.transition, "-") for step in steps],
        header=list(used),
        steps=list(zip(*used.values(), strict=True)),
        remarks=test.remarks,
    )
