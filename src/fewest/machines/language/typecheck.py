"""The type checker: resolves names, and refuses operations on the wrong kind of value.

Afterwards every `Variable` is a typed variable, every constant and symbol is a `Literal`, and every
condition is a bool.
"""

from collections.abc import Iterable, Mapping

from fewest.core.errors import NOWHERE, FewestError, LimitError, Location, ModelError, did_you_mean
from fewest.machines.language.expressions import (
    Assign,
    Emit,
    Expression,
    Fault,
    If,
    Literal,
    Operation,
    Overflow,
    Statement,
    Variable,
    evaluate,
    location_of,
    show,
    variables_in,
)
from fewest.machines.language.operators import OPERATORS
from fewest.machines.language.values import Kind, Type, Value, kind_of

MAX_EXPONENT = 64

_NOUNS = {Kind.INT: "an int", Kind.REAL: "a real", Kind.BOOL: "a bool", Kind.STR: "text"}


def expression_kind(expression: Expression, variables: Mapping[str, Type]) -> Kind:
    """The kind of value that a checked expression has."""
    return Checker(variables, {}).typed(expression)[1]


class Checker:
    """Checks against typed `variables` and `fixed` names, which are constants and symbols."""

    def __init__(
        self,
        variables: Mapping[str, Type],
        fixed: Mapping[str, Value],
        location: Location = NOWHERE,
        context: str = "",
    ) -> None:
        self.variables = variables
        self.fixed = fixed
        self.location = location
        self.context = context

    def error(
        self, cause: str, at: Expression | Statement, kind: type[FewestError] = ModelError
    ) -> FewestError:
        return kind(self.context + cause, location_of(at, self.location))

    def block(self, statements: Iterable[Statement]) -> tuple[Statement, ...]:
        return tuple(map(self.statement, statements))

    def statement(self, statement: Statement) -> Statement:
        if isinstance(statement, Emit):
            return Emit(statement.name, tuple(self.typed(each)[0] for each in statement.arguments))
        if isinstance(statement, If):
            test = self.condition(statement.test)
            return If(test, self.block(statement.then), self.block(statement.otherwise))
        value, kind = self.typed(statement.value)
        wanted = self.variables[statement.variable].kind
        if kind is not wanted and (kind, wanted) != (Kind.INT, Kind.REAL):
            rounds = (kind, wanted) == (Kind.REAL, Kind.INT)
            advice = " Use // or int(), or declare it real." if rounds else ""
            raise self.error(
                f"'{statement.variable}' is {_NOUNS[wanted]}, but '{show(value)}' is "
                f"{_NOUNS[kind]}.{advice}",
                statement,
            )
        self.check_symbol(Variable(statement.variable), value, statement)
        return Assign(statement.variable, value)

    def condition(self, expression: Expression) -> Expression:
        """As in Python, a number is true unless it is 0, and text unless it is empty."""
        checked, kind = self.typed(expression)
        return (
            checked
            if kind is Kind.BOOL
            else Operation("!=", (checked, Literal(Type(kind).default)))
        )

    def typed(self, expression: Expression) -> tuple[Expression, Kind]:
        if isinstance(expression, Literal):
            return expression, kind_of(expression.value)
        if isinstance(expression, Variable):
            return self.name(expression)
        name = expression.operator
        signature = OPERATORS[name].signature
        conditions, others = signature.split(expression.operands)
        tests = tuple(map(self.condition, conditions))
        typed = [self.typed(operand) for operand in others]
        checked = Operation(name, tests + tuple(operand for operand, _ in typed))
        kind = signature.result_for([kind for _, kind in typed])
        if kind is None:
            found = " and ".join(f"'{show(part)}' is {_NOUNS[kind]}" for part, kind in typed)
            raise self.error(f"cannot compute '{show(checked)}': {found}.", expression)
        if name in ("==", "!="):
            left, right = checked.operands
            self.check_symbol(left, right, expression)
            self.check_symbol(right, left, expression)
        if name == "**":
            self.check_power(checked, expression)
        return checked, kind

    def name(self, variable: Variable) -> tuple[Expression, Kind]:
        name = variable.name
        if name in self.variables:
            return variable, self.variables[name].kind
        if name in self.fixed:
            return Literal(self.fixed[name], name), kind_of(self.fixed[name])
        if name.lower() in ("true", "false"):
            return Literal(name.lower() == "true"), Kind.BOOL
        raise self.error(
            f"unknown name '{name}'."
            + (
                did_you_mean(name, [*self.variables, *self.fixed])
                or " Declare it under 'variables' or 'constants', or quote it if it is text."
            ),
            variable,
        )

    def check_symbol(
        self, variable: Expression, value: Expression, at: Expression | Statement
    ) -> None:
        if isinstance(variable, Variable) and isinstance(value, Literal):
            declared = self.variables[variable.name]
            if declared.symbols and value.value not in declared.symbols:
                raise self.error(
                    f"'{variable.name}' is one of {declared}, and never '{value.value}'."
                    + did_you_mean(str(value.value), declared.symbols),
                    at,
                )

    def check_power(self, power: Operation, at: Expression | Statement) -> None:
        exponent = power.operands[1]
        try:
            value = None if variables_in(exponent) else evaluate(exponent, {})
            if not isinstance(value, int) or not 0 <= value <= MAX_EXPONENT:
                raise self.error(
                    f"the exponent in '{show(power)}' must be a constant whole "
                    f"number from 0 to {MAX_EXPONENT}.",
                    at,
                    LimitError,
                )
            if not variables_in(power):
                evaluate(power, {})
        except Fault as fault:
            error = LimitError if isinstance(fault, Overflow) else ModelError
            raise self.error(f"'{show(power)}' {fault}.", at, error) from None
