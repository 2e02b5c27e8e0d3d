"""Simplifies a conjunction of constraints before a solver sees it. Most guards vanish here.

These are the usual preprocessing steps of symbolic execution: constraint independence (`related`),
constant propagation, elimination of unconstrained variables, and a bounds check. The last three
keep the answer to "can these hold together?" as it was.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence, Set
from functools import lru_cache
from typing import Any

from fewest.machines.language.expressions import Overflow
from fewest.machines.language.operators import COMPARISONS
from fewest.machines.language.values import Kind, Value
from fewest.machines.symbolic.terms import (
    Substitution,
    Term,
    TermNode,
    conjoin,
    conjuncts,
    summands,
)

# `decide_by_bounds` takes a value this far out for the missing end of an open range.
OPEN_RANGE_EXTENT = 1_000


def related(constraints: Collection[TermNode], unknowns: Iterable[TermNode]) -> list[TermNode]:
    """The constraints, in order, that a chain of shared unknowns ties to the given ones."""
    users = defaultdict(list)
    for constraint in constraints:
        for unknown in constraint.unknowns:
            users[unknown].append(constraint)
    found: set[TermNode] = set()
    waiting = list(unknowns)
    while waiting:
        for constraint in users.pop(waiting.pop(), ()):
            if constraint not in found:
                found.add(constraint)
                waiting += constraint.unknowns
    return [constraint for constraint in constraints if constraint in found]


def propagate_constants(
    constraints: Iterable[Term], keep: Set[TermNode] = frozenset()
) -> tuple[list[TermNode], dict[TermNode, Value]] | None:
    """Put in the values that constraints like `x == 5` fix. None if that shows a contradiction.

    The unknowns in `keep` stay as they are.
    """
    fixed: dict[TermNode, Value] = {}
    whole = conjoin(constraints)
    while isinstance(whole, TermNode):
        fixings = filter(None, map(_fixed_by, conjuncts(whole)))
        found = {unknown: value for unknown, value in fixings if unknown not in keep}
        if not found:
            return _tightest(conjuncts(whole)), fixed
        if not all(unknown.type.holds(value) for unknown, value in found.items()):
            return None
        fixed |= found
        whole = Substitution(found)(whole)
    return ([], fixed) if whole else None


def drop_unconstrained(
    constraints: list[TermNode], kept: Set[TermNode] = frozenset()
) -> list[TermNode]:
    """Drop each constraint that some unknown, used nowhere else, can always satisfy.

    `n > balance` goes if `n` is unbounded, is in no other constraint, and is not in `kept`.
    """
    uses = Counter(unknown for constraint in constraints for unknown in constraint.unknowns)
    left = []
    # A later step's input depends on earlier ones, so going backwards unravels a whole chain.
    for constraint in reversed(constraints):
        if any(uses[each] == 1 and each not in kept for each in _able_to_satisfy(constraint)):
            uses.subtract(constraint.unknowns)
        else:
            left.append(constraint)
    return left[::-1]


def _fixed_by(constraint: TermNode) -> tuple[TermNode, Value] | None:
    operator, operands = constraint.operator, constraint.operands
    if operator == "unknown":
        return constraint, True
    if operator == "not" and operands[0].operator == "unknown":
        return operands[0], False
    if (
        operator == "=="
        and operands[0].operator == "unknown"
        and not isinstance(operands[1], TermNode)
    ):
        return operands[0], operands[1]
    return None


def _tightest(constraints: Iterable[TermNode]) -> list[TermNode]:
    """Of `x > 1` and `x > 2`, keep the second. A loop piles up such bounds."""
    best: dict[object, TermNode] = {}
    for constraint in constraints:
        operator = constraint.operator
        if operator not in ("<", "<=", ">", ">="):
            best[constraint] = constraint
            continue
        side, bound = constraint.operands
        held = best.setdefault((operator, side), constraint).operands[1]
        if bound < held if operator[0] == "<" else bound > held:
            best[operator, side] = constraint
    return list(best.values())


@lru_cache(maxsize=4096)
def _able_to_satisfy(constraint: TermNode) -> list[TermNode]:
    """The unknowns that can make a linear comparison true whatever the others are."""
    if constraint.operator not in COMPARISONS or not constraint.operands[0].kind.is_number:
        return []
    side = constraint.operands[0]
    parts = summands(side)[1]
    if any(part.operator != "unknown" for _, part in parts):
        return []
    return [
        part
        for factor, part in parts
        if part.type.low is None and part.type.high is None
        if constraint.operator != "=="
        or part.kind is Kind.REAL
        or (abs(factor) == 1 and side.kind is Kind.INT)
    ]


def decide_by_bounds(constraints: Sequence[TermNode]) -> bool | None:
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


def _declared(unknown: TermNode) -> tuple[Any, Any]:
    low, high = unknown.type.low, unknown.type.high
    return -math.inf if low is None else low, math.inf if high is None else high


def _ends(low: Any, high: Any) -> tuple[Value, Value]:
    first = low if low != -math.inf else min(high, 0) - OPEN_RANGE_EXTENT
    return first, high if high != math.inf else max(low, 0) + OPEN_RANGE_EXTENT
