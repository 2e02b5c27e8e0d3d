"""Questions about a test that names its transitions but gives no inputs. They need the solver."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from fewest.core.wording import listing
from fewest.machines.existing.routes import Route, StepFinding, wrong_source
from fewest.machines.language.expressions import TRUE, Variable, all_of, substitute
from fewest.machines.model import Machine, Transition
from fewest.machines.mutation.operators import seen_by
from fewest.machines.steps import Step

# Marks the parameters of a step that stays, which must not overwrite any variable.
_ASIDE = "@old"


def obstacle(machine: Machine, route: Route) -> StepFinding | None:
    """The first step that no inputs can make run."""
    planned = _planned(machine, route)
    state = machine.start
    for position, each in planned.items():
        if each.source != state:
            # Without inputs, it cannot be told which automatic transitions were left out.
            return StepFinding(position, wrong_source(each, state))
        state = each.target
    stuck = _first_stuck(machine, list(planned.values()))
    if stuck is None:
        return None
    position = list(planned)[stuck]
    blocked = route.transitions[position]
    assert blocked
    guard = "" if blocked.guard == TRUE else f"; its guard is {blocked.quoted_guard}"
    return StepFinding(position, f"no inputs let {blocked.id} run here{guard}")


def takeovers(machine: Machine, route: Route) -> Iterator[StepFinding]:
    """The first deleted step, up to a jump, whose input another transition could answer."""
    planned = _planned(machine, route)
    for count, position in enumerate(planned):
        deleted = route.transitions[position]
        if deleted is None or deleted.id in machine.by_id:
            continue
        before, takers = list(planned.values())[:count], []
        for other in machine.leaving.get(deleted.source, ()):
            if accepted := seen_by(deleted, other, other.guard):
                guard = all_of((deleted.guard, accepted))
                both = replace(deleted, guard=guard, action=(), output=())
                if _first_stuck(machine, [*before, both]) is None:
                    takers.append(other.id)
        if takers:
            text = f"{listing(takers, 'or')} can answer for the deleted {deleted.id}"
            yield StepFinding(position, text)
        if takers or position == route.first_jump:
            return


def with_inputs(machine: Machine, route: Route, sent: Sequence[Step]) -> list[Step] | None:
    """The steps with inputs that make them run, if any are found."""
    from fewest.machines.search.concretization import find_inputs

    planned = _planned(machine, route)
    found = find_inputs(_with_aside(machine), list(planned.values()))
    if isinstance(found, int):
        return None
    steps = list(sent)
    for position, inputs in zip(planned, found, strict=True):
        named = {name.removesuffix(_ASIDE): value for name, value in inputs.items()}
        steps[position] = replace(steps[position], inputs=named)
    return steps


def _first_stuck(machine: Machine, path: Sequence[Transition]) -> int | None:
    from fewest.machines.search.concretization import first_stuck

    return first_stuck(_with_aside(machine), path)


def _planned(machine: Machine, route: Route) -> dict[int, Transition]:
    """Each step's transition by position, as `machine` configures it."""
    return {
        position: _staying(each) if position in route.stays else machine.by_id.get(each.id, each)
        for position, each in enumerate(route.transitions)
        if each
    }


def _staying(deleted: Transition) -> Transition:
    """The old input and guard, with no effect."""
    aside = {name: Variable(name + _ASIDE) for name in deleted.parameters}
    return replace(
        deleted,
        target=deleted.source,
        parameters=tuple(each.name for each in aside.values()),
        guard=substitute(deleted.guard, aside),
        action=(),
        output=(),
    )


@lru_cache(maxsize=64)
def _with_aside(machine: Machine) -> Machine:
    aside = {name + _ASIDE: of for name, of in machine.variables.items()}
    return replace(machine, variables={**machine.variables, **aside})
