"""The tests that a model itself prescribes, such as GraphWalker's predefined path."""

from collections.abc import Iterator

from fewest.core.errors import Location, ModelError
from fewest.machines.model import Machine, Transition
from fewest.machines.replay import replay
from fewest.machines.search.concretization import find_inputs, first_stuck
from fewest.machines.steps import Step


def predefined_runs(machine: Machine) -> Iterator[tuple[Step, ...]]:
    for choices in machine.predefined_paths:
        path: list[Transition] = []
        for ids in choices:
            state = path[-1].target if path else machine.start
            fitting = [each for each in machine.leaving[state] if each.id in ids]
            if len(fitting) > 1:
                fitting = [each for each in fitting if first_stuck(machine, [*path, each]) is None]
            if not fitting:
                raise _blocked(machine, len(path))
            path.append(fitting[0])
        inputs = find_inputs(machine, path)
        if isinstance(inputs, int):
            raise _blocked(machine, inputs)
        planned = ((each.id, each.event, sent) for each, sent in zip(path, inputs, strict=True))
        if steps := replay(machine, planned):
            yield steps
        else:
            raise _blocked(machine, len(path) - 1)


def _blocked(machine: Machine, index: int) -> ModelError:
    cause = f"Step {index + 1} of the predefined path cannot be taken after the steps before it."
    return ModelError(cause, Location(machine.file))
