"""Whether any inputs can take a path. That is much quicker to tell than which inputs are best."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from fewest.machines.model import Machine, Transition
from fewest.machines.search.space import Stride
from fewest.machines.search.trace import TracedStep, unroll
from fewest.machines.symbolic.lowering import Lowered
from fewest.machines.symbolic.solver import Solver
from fewest.machines.symbolic.work import Work


def first_stuck(machine: Machine, path: Sequence[Transition]) -> int | None:
    """The index of the first step that is proved unable to run, if there is one."""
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
    return Lowered(machine, Solver(Work()))
