"""Whether a path that someone else has planned can run, and with which inputs."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from fewest.core.budget import Budget
from fewest.machines.language.values import Value
from fewest.machines.model import Machine, Transition
from fewest.machines.search.choice import choose_inputs
from fewest.machines.search.space import Stride
from fewest.machines.search.trace import TracedStep, unroll
from fewest.machines.symbolic.lowering import Lowered
from fewest.machines.symbolic.solver import Solver


def find_inputs(machine: Machine, path: Sequence[Transition]) -> list[dict[str, Value]] | int:
    """Inputs for each step, or else the index of a step for which none were found."""
    inputs = choose_inputs(*unrolled(machine, path))
    if inputs is not None:
        return inputs
    stuck = first_stuck(machine, path)
    return len(path) - 1 if stuck is None else stuck


def first_stuck(machine: Machine, path: Sequence[Transition]) -> int | None:
    """The index of the first step that is proved unable to run. Much quicker than `find_inputs`."""
    solver, steps = unrolled(machine, path)

    def is_stuck(index: int) -> bool:
        return solver.satisfiable(step.condition for step in steps[: index + 1]) is False

    if not is_stuck(len(steps)):
        return None
    return bisect_left(range(len(steps) - 1), True, key=is_stuck)


def unrolled(machine: Machine, path: Sequence[Transition]) -> tuple[Solver, Sequence[TracedStep]]:
    lowered = _lowered(machine)
    strides = [Stride(lowered.move(transition)) for transition in path]
    return lowered.solver, unroll(lowered.initial, strides)


@lru_cache(maxsize=2)
def _lowered(machine: Machine) -> Lowered:
    """A suite asks about many paths of one machine."""
    return Lowered(machine, Solver(Budget.current().part()))
