"""Decides easy constraints without Z3, by trying the ends of each unknown's range."""

import math
from collections.abc import Sequence
from typing import Any

from fewest.machines.language.expressions import Overflow
from fewest.machines.language.values import Kind, Value
from fewest.machines.symbolic.terms import Node, Substitution

# How far an open range is followed.
REACH = 1_000


def holds_at_a_corner(constraints: Sequence[Node]) -> bool | None:
    """True if the lowest or the highest values fit, False if a range is empty, and else None."""
    unknowns = frozenset().union(*(each.unknowns for each in constraints))
    if any(each.kind is not Kind.INT for each in unknowns):
        return None
    ranges = {each: _declared(each) for each in unknowns}
    for constraint in constraints:
        operator, (side, *rest) = constraint.operator, constraint.operands
        if operator in ("<", "<=", "==", ">=", ">") and side in ranges:
            low, high = ranges[side]
            if operator[0] != "<":
                low = max(low, rest[0] + (operator == ">"))
            if operator[0] != ">":
                high = min(high, rest[0] - (operator == "<"))
            if low > high:
                return False
            ranges[side] = low, high
    for end in (0, 1):
        corner = Substitution({each: _ends(*ranges[each])[end] for each in unknowns})
        try:
            if all(map(corner, constraints)):
                return True
        except Overflow:
            return None
    return None


def _declared(unknown: Node) -> tuple[Any, Any]:
    low, high = unknown.type.low, unknown.type.high
    return -math.inf if low is None else low, math.inf if high is None else high


def _ends(low: Any, high: Any) -> tuple[Value, Value]:
    first = low if low != -math.inf else min(high, 0) - REACH
    return first, high if high != math.inf else max(low, 0) + REACH
