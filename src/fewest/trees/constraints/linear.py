"""Decision diagrams for linear constraints, such as `2 * a + b <= 100`.

A diagram with a node for each partial sum would be huge. So, as in the interval construction of
Abío et al. (2012), each node is stored with the range of partial sums that it is right for. The
result is the reduced diagram, and each of its nodes is built once.
"""

from bisect import bisect_right
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from math import inf, lcm
from typing import Any

from fewest.trees.arithmetic import calculate, evaluate
from fewest.trees.constraints.mdd import Mdd, MddBuilder
from fewest.trees.formulas import Arithmetic, Comparison, Operator, Scalar, Term, mentioned
from fewest.trees.model import TreeModel


@dataclass(frozen=True, slots=True)
class Sum:
    """A constant plus what each parameter adds with each of its values; None is undefined."""

    constant: Any
    addends: dict[int, list[Any]]


def tabulated(model: TreeModel, term: Term, parameter: int) -> list[Scalar | None]:
    """A term that reads no other parameter, under each value of this one."""

    def under(value: int) -> Scalar | None:
        return evaluate(term, lambda _: value)

    return [under(value) for value in range(model.parameters[parameter].size)]


def as_sum(model: TreeModel, term: Term) -> Sum | None:
    """The term as a sum of exact numbers, each of which depends on one parameter, if it is one."""
    read = {model.parameter_of[node].index for node in mentioned(term)}
    if not read:
        constant = evaluate(term, lambda _: 0)
        return Sum(constant, {}) if isinstance(constant, int | Fraction) else None
    if len(read) == 1:
        parameter = read.pop()
        table = tabulated(model, term, parameter)
        exact = not any(isinstance(value, str | float) for value in table)
        return Sum(0, {parameter: table}) if exact else None
    assert isinstance(term, Arithmetic)
    operands = [as_sum(model, operand) for operand in term.operands]
    return reduce(lambda left, right: combined(term.operator, left, right), operands)


def combined(operator: Operator, left: Sum | None, right: Sum | None) -> Sum | None:
    if left is None or right is None:
        return None
    if operator in ("+", "-"):
        addends = dict(left.addends)
        for parameter, table in right.addends.items():
            pairs = zip(addends.get(parameter, [0] * len(table)), table, strict=True)
            addends[parameter] = [calculate(operator, *pair) for pair in pairs]
        return Sum(calculate(operator, left.constant, right.constant), addends)
    if operator == "*" and not left.addends:
        left, right = right, left
    if right.addends or not (operator == "*" or (operator == "/" and right.constant)):
        return None
    scaled = {
        parameter: [calculate(operator, addend, right.constant) for addend in table]
        for parameter, table in left.addends.items()
    }
    return Sum(calculate(operator, left.constant, right.constant), scaled)


# The whole numbers that stand in each relation to zero; for `!=`, those that do not.
_BOUNDS: dict[Comparison, tuple[float, float]] = {
    "=": (0, 0),
    "!=": (0, 0),
    "<": (-inf, -1),
    "<=": (-inf, 0),
    ">": (1, inf),
    ">=": (0, inf),
}


def compared_with_zero(diagrams: MddBuilder, total: Sum, comparison: Comparison) -> Mdd:
    numbers = [total.constant, *(addend for table in total.addends.values() for addend in table)]
    scale = lcm(*(number.denominator for number in numbers if number is not None))
    whole = {
        parameter: [None if addend is None else int(addend * scale) for addend in table]
        for parameter, table in total.addends.items()
    }
    low, high = _BOUNDS[comparison]
    return within(diagrams, Sum(int(total.constant * scale), whole), low, high, comparison != "!=")


def within(diagrams: MddBuilder, total: Sum, low: float, high: float, inside: bool = True) -> Mdd:
    """Accepts where a sum of whole numbers is defined and lies inside (or outside) the bounds."""
    steps = sorted((diagrams.level_of[p], table) for p, table in total.addends.items())
    # No partial sum reaches `far`. It stands in for infinity, as huge ints overflow a float.
    far = 1 + abs(total.constant) + sum(max(abs(a or 0) for a in table) for _, table in steps)
    first, last = int(max(low, -far)), int(min(high, far))
    if first > last:
        return 0
    # An end of a range moves by under `far` on its way up, so this one stays out of reach.
    endless = 3 * far
    starts: list[list[int]] = [[] for _ in steps]
    ranges: list[list[tuple[int, int, Mdd]]] = [[] for _ in steps]
    starts.append([-endless, first, last + 1])
    outside = int(not inside)
    ranges.append(
        [(-endless, first - 1, outside), (first, last, int(inside)), (last + 1, endless, outside)]
    )

    def build(step: int, so_far: int) -> tuple[int, int, Mdd]:
        place = bisect_right(starts[step], so_far)
        if place and so_far <= ranges[step][place - 1][1]:
            return ranges[step][place - 1]
        level, table = steps[step]
        start, end = -endless, endless
        children: list[Mdd] = []
        child: Mdd
        child_start, child_end, child = 1, 0, 0
        for addend in table:
            if addend is None:
                children.append(0)
                continue
            # Neighbouring values mostly lead to the same child.
            if not child_start <= so_far + addend <= child_end:
                child_start, child_end, child = build(step + 1, so_far + addend)
            if child_start - addend > start:
                start = child_start - addend
            if child_end - addend < end:
                end = child_end - addend
            children.append(child)
        built = start, end, diagrams.decision(level, children)
        starts[step].insert(place, start)
        ranges[step].insert(place, built)
        return built

    return build(0, total.constant)[2]
