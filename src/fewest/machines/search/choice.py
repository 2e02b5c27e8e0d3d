"""Chooses the input values of a test: small, distinct and not zero, where the path allows.

A withdrawal of 0 from a balance of 0 finds no fault, and neither do two equal inputs swapped.
"""

from collections.abc import Iterator, Sequence

from fewest.machines.language.expressions import Overflow
from fewest.machines.language.values import Kind, Type, Value
from fewest.machines.search.default_inputs import favourite
from fewest.machines.search.trace import TracedStep
from fewest.machines.symbolic.constraints import pin
from fewest.machines.symbolic.solver import Solver
from fewest.machines.symbolic.terms import (
    Node,
    Substitution,
    Term,
    make,
    restriction,
    spelt_with,
    unknowns_in,
)

_SIZES = (100, 1_000, 100_000, 10**9)
# Quarters are exact as floats too.
_DENOMINATORS = (4, 100, 1_000_000)
# Left to itself, Z3 pads a string with control characters.
_ALPHABETS = (("a", "z"), ("!", "~"), (" ", "\ud7ff"))
# An input should differ from this many inputs before it.
_NEIGHBOURS = 5


def choose_inputs(
    solver: Solver, steps: Sequence[TracedStep], demands: Sequence[Term] = ()
) -> list[dict[str, Value]] | None:
    """Inputs that satisfy the path and the `demands`; None if the solver finds none."""
    pinned = pin([*(step.condition for step in steps), *demands])
    if pinned is None:
        return None
    required, values = pinned
    unknowns = [each for step in steps for each in step.inputs.values()]
    favourites = {each: favourite(each.name, each.type, turn) for turn, each in enumerate(unknowns)}
    alone = [step.alone for step in steps]
    bound = set().union(*map(unknowns_in, (*required, *alone)))
    values |= {
        each: favourites[each] for each in unknowns if each not in values and each not in bound
    }
    if rest := [each for each in unknowns if each not in values]:
        fill = Substitution(values)
        wishes = [*map(fill, alone), *_wishes(steps, unknowns, rest, favourites, fill)]
        if any(each.textual for each in required):
            texts = [each for each in rest if each.kind is Kind.STR and not each.type.symbols]
            wishes += (spelt_with(each, *alphabet) for alphabet in _ALPHABETS for each in texts)
        found = solver.solve(required, wishes, rest)
        if found is None:
            return None
        values |= found
    return [{name: values[each] for name, each in step.inputs.items()} for step in steps]


def _wishes(
    steps: Sequence[TracedStep],
    unknowns: Sequence[Node],
    rest: Sequence[Node],
    favourites: dict[Node, Value],
    fill: Substitution,
) -> Iterator[Term]:
    """From the most to the least important."""
    numbers = [each for each in rest if each.kind.is_number]
    for each in numbers:
        yield make(">", each, 1)
    for each in numbers:
        yield from (make(">", each, 0), make("!=", each, 0))
    yield from (make("!=", each, "") for each in rest if each.kind is Kind.STR)
    for each in numbers:
        if each.kind is Kind.REAL:
            for denominator in _DENOMINATORS:
                yield make("==", make("%", make("*", each, denominator), 1), 0)
    yield from _telling_results(steps, fill)
    ordered = [each for each in unknowns if each.kind.is_number]
    for index, each in enumerate(ordered):
        for other in ordered[max(index - _NEIGHBOURS, 0) : index]:
            yield fill(make("!=", each, other))
    for size in _SIZES:
        small = Type(Kind.REAL, -size, size)
        yield from (restriction(each, small) for each in numbers if small.holds(favourites[each]))
    yield from (make("==", each, favourites[each]) for each in rest)
    # A second, smaller choice. Z3 would put what is left right on the edge of a guard.
    for turn, each in enumerate(numbers):
        yield make("==", each, favourite(each.name, each.type, 4 + turn % 5))


def _telling_results(steps: Sequence[TracedStep], fill: Substitution) -> Iterator[Term]:
    """A computed number should be more than 1, or at least not 0, which a lost value also is."""
    shown = (argument for step in steps for each in step.outputs for argument in each.arguments)
    for term in dict.fromkeys((*shown, *(term for step in steps for term in step.written))):
        try:
            result = fill(term)
        except Overflow:
            continue
        if isinstance(result, Node) and result.operator == "sum" and result.depth == 2:
            yield from (make(">", result, 1), make("!=", result, 0))
