"""Resolves the names in a transition, and refuses operations on the wrong kind of value."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from fewest.core.errors import NOWHERE, LimitError, Location, ModelError, did_you_mean
from fewest.machines.language.expressions import (
    COMPARISONS,
    METHODS,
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
    show,
    variables_in,
)
from fewest.machines.language.values import Kind, Type, Value, kind_of
from fewest.machines.model import Transition

MAX_EXPONENT = 64

_NOUNS = {Kind.INT: "an int", Kind.REAL: "a real", Kind.BOOL: "a bool", Kind.STR: "text"}


def expression_kind(expression: Expression, variables: Mapping[str, Type]) -> Kind:
    """The kind of value that a checked expression has."""
    return Checker(variables, {}).typed(expression)[1]


def check_transition(
    parsed: Transition,
    variables: Mapping[str, Type],
    fixed: Mapping[str, Value],
    location_of: Callable[[str], Location],
) -> Transition:
    def checker(part: str) -> Checker:
        return Checker(variables, fixed, location_of(part), f"In the {part} of {parsed.id}: ")

    return replace(
        parsed,
        guard=checker("guard").condition(parsed.guard),
        action=checker("action").block(parsed.action),
        output=checker("output").block(parsed.output),
    )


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

    def error(self, cause: str) -> ModelError:
        return ModelError(self.context + cause, self.location)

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
            advice = " Use // or int(), or declare it real." if kind is Kind.REAL else ""
            raise self.error(
                f"'{statement.variable}' is {_NOUNS[wanted]}, but '{show(value)}' is "
                f"{_NOUNS[kind]}.{advice if wanted is Kind.INT else ''}"
            )
        self.check_symbol(Variable(statement.variable), value)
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
        if name in ("and", "or", "not"):
            return Operation(name, tuple(map(self.condition, expression.operands))), Kind.BOOL
        test = (self.condition(expression.operands[0]),) if name == "if" else ()
        typed = [self.typed(operand) for operand in expression.operands[len(test) :]]
        checked = Operation(name, test + tuple(operand for operand, _ in typed))
        kind = _result_kind(name, {kind for _, kind in typed})
        if kind is None:
            found = " and ".join(f"'{show(part)}' is {_NOUNS[kind]}" for part, kind in typed)
            raise self.error(f"cannot compute '{show(checked)}': {found}.")
        if name in ("==", "!="):
            self.check_symbol(*checked.operands)
            self.check_symbol(*reversed(checked.operands))
        if name == "**":
            self.check_power(checked)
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
            )
        )

    def check_symbol(self, variable: Expression, value: Expression) -> None:
        if isinstance(variable, Variable) and isinstance(value, Literal):
            declared = self.variables[variable.name]
            if declared.symbols and value.value not in declared.symbols:
                raise self.error(
                    f"'{variable.name}' is one of {declared}, and never '{value.value}'."
                    + did_you_mean(str(value.value), declared.symbols)
                )

    def check_power(self, power: Operation) -> None:
        exponent = power.operands[1]
        try:
            value = None if variables_in(exponent) else evaluate(exponent, {})
            if not isinstance(value, int) or not 0 <= value <= MAX_EXPONENT:
                raise LimitError(
                    f"{self.context}the exponent in '{show(power)}' must be a constant whole "
                    f"number from 0 to {MAX_EXPONENT}.",
                    self.location,
                )
            if not variables_in(power):
                evaluate(power, {})
        except Fault as fault:
            error = LimitError if isinstance(fault, Overflow) else ModelError
            raise error(f"{self.context}'{show(power)}' {fault}.", self.location) from None


def _result_kind(operator: str, kinds: set[Kind]) -> Kind | None:
    numeric = all(kind.is_number for kind in kinds)
    if not numeric and len(kinds) > 1:
        return None
    shared = Kind.REAL if Kind.REAL in kinds else next(iter(kinds))
    if operator in ("==", "!="):
        return Kind.BOOL
    if operator == "if" or (operator == "+" and shared is Kind.STR):
        return shared
    if operator in ("len", "in", *METHODS):
        return None if shared is not Kind.STR else Kind.INT if operator == "len" else Kind.BOOL
    if not numeric:
        return None
    if operator in COMPARISONS:
        return Kind.BOOL
    return {"/": Kind.REAL, "//": Kind.INT, "int": Kind.INT}.get(operator, shared)
