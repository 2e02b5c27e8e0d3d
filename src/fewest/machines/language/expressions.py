"""The expressions and statements of guards and actions, and what each operator means."""

import keyword
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from fewest.machines.language.values import MAX_DIGITS, MAX_NUMBER, Value, same_value, show_value


@dataclass(frozen=True, slots=True, eq=False)
class Literal:
    """A value. A constant or symbol keeps its `name` for display, but compares by value."""

    value: Value
    name: str | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Literal) and same_value(self.value, other.value)

    def __hash__(self) -> int:
        return hash(self.value)


@dataclass(frozen=True, slots=True)
class Variable:
    name: str


@dataclass(frozen=True, slots=True)
class Operation:
    """A key of `OPERATORS`; `and` or `or`, of two or more; or `if`, of (test, then, otherwise)."""

    operator: str
    operands: tuple["Expression", ...]


Expression = Literal | Variable | Operation
TRUE = Literal(True)
FALSE = Literal(False)


@dataclass(frozen=True, slots=True)
class Assign:
    variable: str
    value: Expression


@dataclass(frozen=True, slots=True)
class Emit:
    name: str
    arguments: tuple[Expression, ...] = ()


@dataclass(frozen=True, slots=True)
class If:
    test: Expression
    then: tuple["Statement", ...]
    otherwise: tuple["Statement", ...] = ()


Statement = Assign | Emit | If

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
DIVISIONS = ("/", "//", "%")
FUNCTIONS = ("abs", "min", "max", "int", "len")
METHODS = ("startswith", "endswith")
MAX_TEXT = 100_000

OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: Fraction(left) / right,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "neg": operator.neg,
    "not": operator.not_,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda part, whole: part in whole,
    "abs": abs,
    "min": min,
    "max": max,
    "int": int,
    "len": len,
    "startswith": str.startswith,
    "endswith": str.endswith,
}


class Fault(Exception):
    """A step cannot be completed: it divides by zero, or a value leaves its range."""


class Overflow(Fault):
    """A value has grown past what Fewest computes with."""


def apply(name: str, operands: Iterable[Value]) -> Value:
    """The result of one of `OPERATORS`."""
    try:
        result: Value = OPERATORS[name](*operands)
    except ZeroDivisionError:
        raise Fault("divides by zero") from None
    if isinstance(result, str):
        if len(result) > MAX_TEXT:
            raise Overflow(f"makes a string of more than {MAX_TEXT:,} characters")
    elif abs(result.numerator) > MAX_NUMBER or result.denominator > MAX_NUMBER:
        raise Overflow(f"makes a number of more than {MAX_DIGITS} digits")
    return result


def evaluate(expression: Expression, variables: Mapping[str, Value]) -> Value:
    """The value of an expression, with Python's meaning and short circuits. May raise `Fault`."""
    if isinstance(expression, Literal):
        return expression.value
    if isinstance(expression, Variable):
        return variables[expression.name]
    values = (evaluate(operand, variables) for operand in expression.operands)
    match expression.operator:
        case "and":
            return all(values)
        case "or":
            return any(values)
        case "if":
            return evaluate(expression.operands[1 if next(values) else 2], variables)
    return apply(expression.operator, values)


def all_of(conditions: Iterable[Expression]) -> Expression:
    parts = tuple(condition for condition in conditions if condition != TRUE)
    return Operation("and", parts) if len(parts) > 1 else parts[0] if parts else TRUE


def any_of(conditions: Iterable[Expression]) -> Expression:
    parts = tuple(condition for condition in conditions if condition != FALSE)
    return Operation("or", parts) if len(parts) > 1 else parts[0] if parts else FALSE


def negation(condition: Expression) -> Expression:
    if isinstance(condition, Literal):
        return Literal(not condition.value)
    if isinstance(condition, Operation) and condition.operator == "not":
        return condition.operands[0]
    return Operation("not", (condition,))


def subexpressions(expression: Expression) -> Iterator[Expression]:
    """The expression and everything in it, outermost first and left to right."""
    yield expression
    if isinstance(expression, Operation):
        for operand in expression.operands:
            yield from subexpressions(operand)


def variables_in(expression: Expression) -> list[str]:
    """One name for each read."""
    return [part.name for part in subexpressions(expression) if isinstance(part, Variable)]


def may_divide_by_zero(expression: Expression) -> bool:
    return any(
        not (isinstance(part.operands[1], Literal) and part.operands[1].value)
        for part in subexpressions(expression)
        if isinstance(part, Operation) and part.operator in DIVISIONS
    )


def transform(expression: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """The expression with `change` applied to each of its parts, innermost first."""
    if isinstance(expression, Operation):
        operands = tuple(transform(operand, change) for operand in expression.operands)
        expression = Operation(expression.operator, operands)
    return change(expression)


def transform_block(
    block: Iterable[Statement], change: Callable[[Expression], Expression]
) -> tuple[Statement, ...]:
    """The statements with `change` applied to each part of every expression in them."""

    def changed(statement: Statement) -> Statement:
        if isinstance(statement, Assign):
            return Assign(statement.variable, transform(statement.value, change))
        if isinstance(statement, Emit):
            return Emit(statement.name, tuple(transform(e, change) for e in statement.arguments))
        branches = (tuple(map(changed, side)) for side in (statement.then, statement.otherwise))
        return If(transform(statement.test, change), *branches)

    return tuple(map(changed, block))


def substitute(expression: Expression, replacements: Mapping[str, Expression]) -> Expression:
    """The expression with some of its variables replaced."""
    return transform(
        expression, lambda e: replacements.get(e.name, e) if isinstance(e, Variable) else e
    )


def statements_in(block: Iterable[Statement]) -> Iterator[Statement]:
    """Every statement, with those inside an `if` after it."""
    for statement in block:
        yield statement
        if isinstance(statement, If):
            yield from statements_in(statement.then + statement.otherwise)


def expressions_of(statement: Statement) -> tuple[Expression, ...]:
    """What the statement itself evaluates, leaving out the branches of an `if`."""
    if isinstance(statement, Emit):
        return statement.arguments
    return (statement.value if isinstance(statement, Assign) else statement.test,)


_LEVELS = [("if",), ("or",), ("and",), ("not",), (*COMPARISONS, "in"), ("+", "-")]
_LEVELS += [("*", *DIVISIONS), ("neg",), ("**",), FUNCTIONS + METHODS]
_PRECEDENCE = {name: level for level, names in enumerate(_LEVELS) for name in names}


def show(expression: Expression, within: int = 0) -> str:
    """Text that parses back to the expression; `within` is the precedence around it."""
    if isinstance(expression, Variable):
        return expression.name
    if isinstance(expression, Literal):
        text = expression.name or show_value(expression.value)
        return f"({text})" if text[0] == "-" and within > _PRECEDENCE["neg"] else text
    name, operands = expression.operator, expression.operands
    level = _PRECEDENCE[name]
    if name in FUNCTIONS:
        return f"{name}({', '.join(map(show, operands))})"
    if name in METHODS:
        return f"{show(operands[0], level)}.{name}({show(operands[1])})"
    parts = [show(operand, level + 1) for operand in operands]
    if name == "if":
        text = f"{parts[1]} if {parts[0]} else {parts[2]}"
    elif name in ("not", "neg"):
        text = ("not " if name == "not" else "-") + parts[0]
    else:
        if name in ("+", "-", "*", *DIVISIONS):
            parts[0] = show(operands[0], level)
        text = f" {name} ".join(parts)
    return f"({text})" if level < within else text


def show_block(block: Iterable[Statement]) -> str:
    """Text that parses back to the statements: one line, unless there is an `if`."""
    lines = list(_lines(block))
    return ("\n" if any(line.endswith(":") for line in lines) else "; ").join(lines)


def _lines(block: Iterable[Statement]) -> Iterator[str]:
    for statement in block:
        if isinstance(statement, Assign):
            yield f"{statement.variable} = {show(statement.value)}"
        elif isinstance(statement, Emit):
            name = statement.name if is_name(statement.name) else repr(statement.name)
            yield f"{name}({', '.join(map(show, statement.arguments))})"
        else:
            yield f"if {show(statement.test)}:"
            yield from (f"    {line}" for line in list(_lines(statement.then)) or ["pass"])
            if statement.otherwise:
                yield "else:"
                yield from (f"    {line}" for line in _lines(statement.otherwise))


def is_name(text: str) -> bool:
    """Whether an expression can use `text` as a name."""
    return text.isidentifier() and not keyword.iskeyword(text)
