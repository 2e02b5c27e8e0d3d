"""Abstractions that bring terms within linear arithmetic, where the Horn engine is at home.

A product with an unknown of few values is split into cases, which is exact. Any other product or
quotient of unknowns, and any operation on strings, becomes a new unknown. That over-approximates:
what is impossible afterwards was impossible before.
"""

from fewest.machines.language.operators import DIVISIONS, ROUNDED
from fewest.machines.language.values import Kind, Type
from fewest.machines.symbolic.terms import (
    Substitution,
    Term,
    TermNode,
    choose,
    make,
    parts_of,
    unknown,
)

# An integer with no more values than this is split into cases.
MAX_CASES = 24


def is_nonlinear(term: Term) -> bool:
    """Whether it multiplies unknowns together, or divides by one."""
    return any(
        node.operator in ("*", *DIVISIONS) and isinstance(node.operands[1], TermNode)
        for node in parts_of(term)
    )


def is_rounded(term: Term) -> bool:
    """Whether it reckons with doubles, which Z3 takes to be exact."""
    return any(node.operator in ROUNDED.values() for node in parts_of(term))


class Linearising(Substitution):
    def __init__(self) -> None:
        super().__init__({})

    def rebuild(self, node: TermNode) -> Term:
        if node.operator == "unknown":
            return node
        term = self.from_operands(node)
        if not isinstance(term, TermNode) or term.operator not in ("*", *DIVISIONS):
            return term
        if not isinstance(term.operands[1], TermNode):
            return term
        for side in term.operands if term.operator == "*" else term.operands[1:]:
            each = next(iter(side.unknowns))
            if len(side.unknowns) == 1 and (values := _few_values(each)):
                result = Substitution({each: values[0]})(term)
                for value in values[1:]:
                    result = choose(
                        make("==", each, value), Substitution({each: value})(term), result
                    )
                return result
        return unknown("result", term.key, Type(term.kind))


class WithoutStrings(Substitution):
    """Text is still compared, but `len(name)` or `name + 'a'` may have any value."""

    def __init__(self) -> None:
        super().__init__({})

    def rebuild(self, node: TermNode) -> Term:
        term = self.from_operands(node) if node.textual else node
        if isinstance(term, TermNode) and term.textual:
            return unknown("text result", term.key, Type(term.kind))
        return term


def _few_values(each: TermNode) -> range:
    low, high = each.type.low, each.type.high
    if each.kind is not Kind.INT or low is None or high is None or high - low >= MAX_CASES:
        return range(0)
    return range(int(low), int(high) + 1)
