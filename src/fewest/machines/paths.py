"""Finds inputs for a path that someone else has planned."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from fewest.machines.model import Machine, Transition
from fewest.machines.search.choice import choose_inputs
from fewest.machines.search.space import Stride
from fewest.machines.search.trace import unroll
from fewest.machines.symbolic.lowering import Lowered
from fewest.machines.symbolic.solver import Solver
from fewest.machines.symbolic.work import Work
from fewest.machines.values import Value


def find_inputs(machine: Machine, path: Sequence[Transition]) -> list[dict[str, Value]] | int:
    """Inputs for each step, or the index of the first step for which none were found."""
    lowered = _lowered(machine)
    steps = unroll(lowered.initial, [Stride(lowered.move(transition)) for transition in path])
    if (inputs := choose_inputs(lowered.solver, steps)) is not None:
        return inputs

    def is_stuck(index: int) -> bool:
        return not lowered.solver.satisfiable(step.condition for step in steps[: index + 1])

    return bisect_left(range(len(steps) - 1), True, key=is_stuck)


@lru_cache(maxsize=2)
def _lowered(machine: Machine) -> Lowered:
    """A suite asks about many paths of one machine."""
    return Lowered(machine, Solver(Work()))
