"""Finds inputs on which two machines give different outputs, or proves that there are none."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

from fewest.core.budget import Budget
from fewest.core.errors import LimitError
from fewest.machines.language.expressions import Overflow
from fewest.machines.model import Machine
from fewest.machines.replay import fails_on
from fewest.machines.scenario import Step
from fewest.machines.search.draft import Draft
from fewest.machines.search.explorer import Explorer
from fewest.machines.search.product_machine import SideBySide, answers
from fewest.machines.search.prover import Prover
from fewest.machines.search.space import Stride
from fewest.machines.suite import Status
from fewest.machines.symbolic.constraints import related
from fewest.machines.symbolic.effects import Terms
from fewest.machines.symbolic.lowering import Lowered
from fewest.machines.symbolic.solver import Solver
from fewest.machines.symbolic.terms import (
    Node,
    Term,
    conjoin,
    conjuncts,
    disjoin,
    negate,
    unknowns_in,
)

# Runs of the other machine that are followed along one path.
MAX_RUNS = 24
# The work of making one move of two machines side by side, and of bounding its variables.
MOVE_WORK = 15
_OTHER = "other."


@dataclass(frozen=True, slots=True)
class Difference:
    """`steps` is a test of the first machine that the other fails, if the status is "covered"."""

    status: Status
    steps: Sequence[Step] = ()


def find_difference(
    machine: Machine | Lowered, other: Machine, *, states: bool = False, rounds: int = 2
) -> Difference:
    """With `states`, being in a state of another name is a difference too.

    A machine that is compared with many others is best lowered once.
    """
    first = (
        machine
        if isinstance(machine, Lowered)
        else Lowered(machine, Solver(Budget.current().part()))
    )
    found = search_difference(first, other, states=states, to_exit=False, rounds=rounds)
    if not isinstance(found, Draft):
        return Difference(found)
    if found.steps and fails_on(other, found.steps, states=states):
        return Difference("covered", found.steps)
    return Difference("unknown")


def search_difference(
    first: Lowered,
    other: Machine,
    *,
    states: bool = False,
    to_exit: bool = True,
    through: Set[tuple[str, str]] = frozenset(),
    effort: float = 1,
    rounds: int = 2,
) -> Draft | Status:
    """A short test that `other` must fail, or else "impossible" or "unknown".

    If `through` lists states and events, the test must send one of those events in its state.
    """
    second = Lowered(other, first.solver, _OTHER)
    both = SideBySide(first, second, states=states, to_exit=to_exit, through=through)
    first.solver.work.spend(MOVE_WORK * len(both.system.moves))
    prover, proved = Prover(Explorer(both.system, first.solver), effort), True
    for goal in both.goals:
        finding = prover.settle(goal, rounds)
        proved &= finding.proved
        if finding.end:
            strides = [
                Stride(both.origins[each.move], each.extra) for each in finding.end.strides()
            ]
            draft = Draft(first.machine, first.initial, first.solver, strides)
            if witness := differing(draft, other, states):
                return witness
    return "impossible" if proved else "unknown"


def differing(draft: Draft, other: Machine, states: bool = False) -> Draft | None:
    """The same path, with a demand that no run of `other` agrees with it, if that can be met."""
    lowered = Lowered(other, draft.solver, _OTHER)
    whole = conjoin((*(step.condition for step in draft.trace), *draft.demands))
    required = conjuncts(whole) if isinstance(whole, Node) else ()

    def possible(term: Term) -> bool | None:
        if isinstance(term, bool):
            return term
        return draft.solver.satisfiable([*related(required, unknowns_in(term)), term])

    runs: list[tuple[Term, str, Terms]] = [(True, other.start, other.start_values)]
    for step in draft.trace:
        move = replace(step.move, inputs=step.inputs, outputs=step.outputs)
        try:
            runs = [
                (still, answer.state, {**variables, **answer.updates})
                for so_far, state, variables in runs
                for answer in answers(lowered, state, variables, move, states=states)
                if possible(still := conjoin((so_far, answer.agrees))) is not False
            ]
            differs = negate(disjoin(condition for condition, _, _ in runs))
        except (Overflow, LimitError):
            return None
        if possible(differs):
            return draft.demanding(differs)
        if len(runs) > MAX_RUNS:
            return None
        if len(runs) == 1:
            runs = [(True, *runs[0][1:])]
    return None
