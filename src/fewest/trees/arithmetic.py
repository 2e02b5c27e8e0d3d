"""Exact arithmetic on the values of parameters. None stands for "undefined"."""

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce
from math import trunc
from typing import Any

from fewest.core.errors import LimitError, ModelError
from fewest.trees.formulas import Arithmetic, Comparison, Number, Operator, Scalar, Term, ValueOf

# About 1,200 decimal digits; the largest double has 309.
MAX_BITS = 4096


def number_text(number: Number) -> str:
    """A decimal where one is exact, else a quotient such as `1/3`."""
    if not isinstance(number, Fraction) or number.denominator == 1:
        return str(number)
    for places in range(1, number.denominator.bit_length()):
        scaled = abs(number) * 10**places
        if scaled.denominator == 1:
            whole, rest = divmod(scaled.numerator, 10**places)
            return f"{'-' if number < 0 else ''}{whole}.{rest:0{places}}"
    return str(number)


def _bits(number: Number) -> int:
    if isinstance(number, float):
        return 0
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _too_large() -> LimitError:
    return LimitError(f"A number here grows past the limit of {MAX_BITS:,} bits.")


def _divide(left: Any, right: Any) -> Any:
    return (
        Fraction(left, right) if isinstance(left, int) and isinstance(right, int) else left / right
    )


def _power(base: Any, exponent: Any) -> Any:
    if exponent != trunc(exponent):
        raise ModelError(f"An exponent must be a whole number, not {number_text(exponent)}.")
    if (_bits(base) - 1) * abs(exponent) > MAX_BITS:
        raise _too_large()
    power = base ** abs(trunc(exponent))
    return power if exponent >= 0 else _divide(1, power)


_OPERATIONS: dict[Operator, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": _power,
    "quot": lambda left, right: trunc(_divide(left, right)),
    "rem": lambda left, right: left - right * trunc(_divide(left, right)),
}

COMPARISONS: dict[Comparison, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def calculate(operation: Operator, left: Scalar | None, right: Scalar | None) -> Number | None:
    if left is None or right is None or isinstance(left, str) or isinstance(right, str):
        return None
    try:
        result: Number = _OPERATIONS[operation](left, right)
    except (ArithmeticError, ValueError):  # division by zero, or rounding an infinity
        return None
    if _bits(result) > MAX_BITS:
        raise _too_large()
    return result


def compare(comparison: Comparison, left: Scalar | None, right: Scalar | None) -> bool:
    if left is None or right is None:
        return False
    if isinstance(left, str) != isinstance(right, str):
        return comparison == "!="
    return COMPARISONS[comparison](left, right)


def evaluate(term: Term, index_of: Callable[[ValueOf], int]) -> Scalar | None:
    """A term's value, where `index_of` gives each parameter's; one past the last is "absent"."""
    if isinstance(term, ValueOf):
        index = index_of(term)
        return term.table[index] if index < len(term.table) else None
    if isinstance(term, Arithmetic):
        values = [evaluate(operand, index_of) for operand in term.operands]
        return reduce(partial(calculate, term.operator), values)
    return term
