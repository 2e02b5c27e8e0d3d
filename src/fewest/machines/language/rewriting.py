"""Rewriting and constant folding of the machine's expressions."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from fewest.core.errors import LimitError, Location
from fewest.machines.language.expressions import (
    OPERATORS,
    Expression,
    Fault,
    Literal,
    Operation,
    apply,
    negation,
)

MAX_TERM_DEPTH = 60
MAX_TERM_SIZE = 2_000

_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


def operation(operator: str, *operands: Expression) -> Expression:
    return Operation(operator, operands)


def rewrite(term: Expression, replace: Callable[[Expression], Expression | None]) -> Expression:
    """`term` with each outermost part that `replace` answers for replaced."""
    replacement = replace(term)
    if replacement is None and isinstance(term, Operation):
        return Operation(term.operator, tuple(rewrite(part, replace) for part in term.operands))
    return replacement or term


def check_size(term: Expression, location: Location) -> Expression:
    pending, size = [(term, 1)], 0
    while pending:
        part, depth = pending.pop()
        size += 1
        if depth > MAX_TERM_DEPTH or size > MAX_TERM_SIZE:
            raise LimitError(
                f"This expression grows past {MAX_TERM_DEPTH} levels or {MAX_TERM_SIZE:,} terms.",
                location,
            )
        if isinstance(part, Operation):
            pending += [(operand, depth + 1) for operand in part.operands]
    return term


def negate(term: Expression) -> Expression:
    """The opposite condition, with `x >= 1` for `not x < 1`."""
    if isinstance(term, Operation) and term.operator in _OPPOSITES:
        return Operation(_OPPOSITES[term.operator], term.operands)
    return negation(term)


def connect(connective: str, terms: Iterable[Expression]) -> Expression:
    """An `and` or an `or`, flattened and without constants."""
    neutral = connective == "and"
    kept: list[Expression] = []
    for term in terms:
        if isinstance(term, Literal):
            if bool(term.value) != neutral:
                return Literal(not neutral)
        elif isinstance(term, Operation) and term.operator == connective:
            kept += term.operands
        else:
            kept.append(term)
    if len(kept) > 1:
        return Operation(connective, tuple(kept))
    return kept[0] if kept else Literal(neutral)


def fold(term: Expression, values: Mapping[str, Expression]) -> Expression:
    """`term` with `values` put in for variables, and with what is then constant worked out."""
    if isinstance(term, Literal):
        return term
    if not isinstance(term, Operation):
        return values.get(term.name, term)
    name, parts = term.operator, tuple(fold(part, values) for part in term.operands)
    if name in ("and", "or"):
        return connect(name, parts)
    if name == "not":
        return negate(parts[0])
    if name == "if" and isinstance(parts[0], Literal):
        return parts[1] if parts[0].value else parts[2]
    constants = [part.value for part in parts if isinstance(part, Literal)]
    if name in OPERATORS and len(constants) == len(parts):
        texts = sum(isinstance(value, str) for value in constants)
        if not texts or (texts == len(parts) and name in ("+", "==", "!=")):
            # A fault stays in the expression, where `check` reports it.
            with suppress(Fault):
                return Literal(apply(name, constants))
    return Operation(name, parts)
