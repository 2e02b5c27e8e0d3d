"""Formulas over the nodes of a tree. A node, as a formula, says that it is present."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeAlias

from fewest.core.errors import NOWHERE, LimitError, Location
from fewest.core.wording import shortened
from fewest.trees.nodes import Node

# Written rules nest a few levels, generated ones some dozens.
MAX_NESTING = 100
MAX_TERMS = 5000
# Characters of a rule that a message quotes.
LONGEST_QUOTED = 300

# A float stands only for an infinity or for "not a number"; every other number is exact.
Number: TypeAlias = int | Fraction | float
Scalar: TypeAlias = Number | str

Comparison: TypeAlias = Literal["=", "!=", "<", "<=", ">", ">="]
# `//` and `%` round down, as in Python; `quot` and `rem` round towards zero, as in C and Java.
Operator: TypeAlias = Literal["+", "-", "*", "/", "//", "%", "**", "quot", "rem"]


@dataclass(frozen=True, slots=True)
class Not:
    operand: "Formula"


@dataclass(frozen=True, slots=True)
class And:
    operands: tuple["Formula", ...]


@dataclass(frozen=True, slots=True)
class Or:
    operands: tuple["Formula", ...]


@dataclass(frozen=True, slots=True)
class Iff:
    left: "Formula"
    right: "Formula"


@dataclass(frozen=True, slots=True)
class Between:
    """At least `low` and at most `high` of the operands hold."""

    low: int
    high: int
    operands: tuple["Formula", ...]


@dataclass(frozen=True, slots=True)
class ValueOf:
    """What a parameter's value stands for: `table[i]` for `parameter.choices()[i]`.

    It is undefined where the parameter is absent, and where the table holds None.
    """

    parameter: Node
    table: tuple[Scalar | None, ...]


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """The operands combined from left to right. Division by zero is undefined."""

    operator: Operator
    operands: tuple["Term", ...]


@dataclass(frozen=True, slots=True)
class Compare:
    """False where either side is undefined, whatever the comparison."""

    comparison: Comparison
    left: "Term"
    right: "Term"


Term: TypeAlias = Scalar | ValueOf | Arithmetic
Formula: TypeAlias = Node | Not | And | Or | Iff | Between | Compare

TRUE = And(())
FALSE = Or(())


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """A formula that every test must satisfy, with the words that its author knows it by."""

    formula: Formula
    text: str
    location: Location = NOWHERE

    def __str__(self) -> str:
        text = shortened(self.text, LONGEST_QUOTED)
        return f"{text} (line {self.location.line})" if self.location.line else text


def negation(formula: Formula) -> Formula:
    if isinstance(formula, Not):
        return formula.operand
    return FALSE if formula == TRUE else TRUE if formula == FALSE else Not(formula)


def all_of(formulas: Iterable[Formula]) -> Formula:
    return _joined(And, formulas, FALSE)


def any_of(formulas: Iterable[Formula]) -> Formula:
    return _joined(Or, formulas, TRUE)


def _joined(connective: type[And | Or], formulas: Iterable[Formula], decisive: Formula) -> Formula:
    operands: list[Formula] = []
    for formula in formulas:
        if isinstance(formula, connective):
            operands += formula.operands
        elif formula == decisive:
            return decisive
        else:
            operands.append(formula)
    return operands[0] if len(operands) == 1 else connective(tuple(operands))


def implies(condition: Formula, consequence: Formula) -> Formula:
    return any_of((negation(condition), consequence))


def excludes(one: Formula, other: Formula) -> Formula:
    return any_of((negation(one), negation(other)))


def calculation(operator: Operator, left: Term, right: Term) -> Arithmetic:
    """`left operator right`, with a long chain of one operator kept shallow."""
    if isinstance(left, Arithmetic) and left.operator == operator:
        if len(left.operands) >= MAX_TERMS:
            raise LimitError(f"This calculation has more than {MAX_TERMS:,} terms.")
        return Arithmetic(operator, (*left.operands, right))
    return Arithmetic(operator, (left, right))


def parts(expression: Formula | Term) -> tuple[Formula | Term, ...]:
    """What a formula or a term is directly made of."""
    match expression:
        case Not(operand):
            return (operand,)
        case And() | Or() | Between() | Arithmetic():
            return expression.operands
        case Iff() | Compare():
            return expression.left, expression.right
    return ()


def mentioned(expression: Formula | Term) -> Iterator[Node]:
    """The nodes and the parameters that a formula or a term names, in order, with repeats."""
    if isinstance(expression, Node):
        yield expression
    elif isinstance(expression, ValueOf):
        yield expression.parameter
    for part in parts(expression):
        yield from mentioned(part)


def substituted(
    formula: Formula, for_node: Callable[[Node], Formula], for_value: Callable[[ValueOf], Term]
) -> Formula:
    """The formula with each node, and each parameter in its terms, replaced."""

    def term(part: Term) -> Term:
        if isinstance(part, Arithmetic):
            return Arithmetic(part.operator, tuple(map(term, part.operands)))
        return for_value(part) if isinstance(part, ValueOf) else part

    def rewritten(part: Formula) -> Formula:
        match part:
            case Node():
                return for_node(part)
            case Not(operand):
                return negation(rewritten(operand))
            case And(operands):
                return all_of(map(rewritten, operands))
            case Or(operands):
                return any_of(map(rewritten, operands))
            case Iff(left, right):
                return Iff(rewritten(left), rewritten(right))
            case Between(low, high, operands):
                return Between(low, high, tuple(map(rewritten, operands)))
            case Compare(comparison, left_term, right_term):
                return Compare(comparison, term(left_term), term(right_term))

    return rewritten(formula)


def check_nesting(expression: Formula | Term, location: Location) -> None:
    """Refuse an expression that is too deep for the code that follows to recurse into."""
    level = [expression]
    for _ in range(MAX_NESTING + 1):
        level = list({id(part): part for whole in level for part in parts(whole)}.values())
        if not level:
            return
    raise LimitError(f"This rule nests more than {MAX_NESTING} levels deep.", location)
