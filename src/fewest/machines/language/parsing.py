"""Reads guards and actions: a subset of Python, parsed with `ast` and never run by Python."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise

from fewest.core.errors import NOWHERE, LimitError, Location, ModelError, did_you_mean
from fewest.machines.language.expressions import (
    FUNCTIONS,
    METHODS,
    TRUE,
    Assign,
    Emit,
    Expression,
    If,
    Literal,
    Operation,
    Statement,
    Variable,
    all_of,
    any_of,
    is_name,
    negation,
)
from fewest.machines.language.values import MAX_DIGITS, MAX_NUMBER, number_literal

MAX_LENGTH = 100_000
MAX_DEPTH = 100
# Chained comparisons and `in` repeat an operand, so nesting them multiplies the size.
MAX_OPERATIONS = 50_000

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.And: "and",
    ast.Or: "or",
}
_HINTS = {
    r"&&|\bAND\b": "Write 'and'.",
    r"\|\||\bOR\b": "Write 'or'.",
    r"!(?!=)|\bNOT\b": "Write 'not'.",
    r":=": "Assign with '='.",
    r"\+\+|--": "Write 'x += 1' or 'x -= 1'.",
    r"^\s*else\s*$": "Write the opposite of the other guards.",
    r"<>": "Write '!='.",
    r";\s*(if|else)\b": "Start 'if' and 'else' on a line of their own.",
}


def parse_expression(text: str, location: Location = NOWHERE) -> Expression:
    """Read a guard; an empty one is true. Every name comes back as a `Variable`."""
    if not text.strip():
        return TRUE
    parser = _Parser(text, location)
    tree = parser.parse(f"({text.strip()}\n)", "eval")
    assert isinstance(tree, ast.Expression)
    return parser.expression(tree.body)


def parse_block(text: str, location: Location = NOWHERE) -> tuple[Statement, ...]:
    """Read assignments, outputs and `if` statements."""
    if not text.strip():
        return ()
    parser = _Parser(text, location)
    tree = parser.parse(textwrap.dedent(text).strip(), "exec")
    assert isinstance(tree, ast.Module)
    return parser.block(tree.body)


def parse_input(text: str, location: Location = NOWHERE) -> tuple[str, tuple[str, ...]]:
    """Split `Card(pin, b)` into event and parameters. Without brackets it is all event.

    The parameters are in the last pair of brackets, so `create (success)()` is a plain event.
    """
    text = text.strip()
    if "(" not in text:
        return text, ()
    event, _, listed = text.removesuffix(")").rpartition("(")
    names = tuple(name.strip() for name in listed.split(",")) if listed.strip() else ()
    if not (text.endswith(")") and all(map(is_name, names))):
        raise ModelError(
            f"Cannot read the input '{_shortened(text)}': write an event and the names of its "
            "parameters, like Card(pin, balance).",
            location,
        )
    return event.strip(), names


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 80 else text[:77] + "..."


class _Parser:
    def __init__(self, text: str, location: Location) -> None:
        self.text = text
        self.location = location
        self.operations = 0

    def error(self, cause: str) -> ModelError:
        return ModelError(f"Cannot read '{_shortened(self.text)}': {cause}", self.location)

    def too_deep(self) -> LimitError:
        return LimitError(
            f"'{_shortened(self.text)}' is nested more than {MAX_DEPTH} levels deep.", self.location
        )

    def parse(self, source: str, mode: str) -> ast.AST:
        if len(source) > MAX_LENGTH:
            raise LimitError(
                f"A guard or action may have at most {MAX_LENGTH:,} characters.", self.location
            )
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(source, mode=mode)
        except (RecursionError, MemoryError):
            raise self.too_deep() from None
        except (SyntaxError, ValueError) as error:
            cause = error.msg if isinstance(error, SyntaxError) else str(error)
            if "too many" in cause:
                raise self.too_deep() from None
            hints = _HINTS | (
                {r"(?<![=!<>])=(?!=)": "Compare with '=='."} if mode == "eval" else {}
            )
            hint = next((hint for sign, hint in hints.items() if re.search(sign, source)), "")
            raise self.error(f"{re.split(r'[.;] ', cause)[0]}. {hint}".strip()) from None
        level: list[ast.AST] = [tree]
        for _ in range(MAX_DEPTH):
            if not (level := [child for node in level for child in ast.iter_child_nodes(node)]):
                return tree
        raise self.too_deep()

    def block(self, nodes: Sequence[ast.stmt]) -> tuple[Statement, ...]:
        return tuple(statement for node in nodes for statement in self.statements(node))

    def statements(self, node: ast.stmt) -> Iterator[Statement]:
        match node:
            case ast.Assign([ast.Name(name)], value):
                yield Assign(name, self.expression(value))
            case ast.AugAssign(ast.Name(name) as target, operator, value):
                yield Assign(name, self.expression(ast.BinOp(target, operator, value)))
            case ast.If(test, then, otherwise):
                yield If(self.expression(test), self.block(then), self.block(otherwise))
            case ast.Expr(ast.Call(ast.Name(name) | ast.Constant(str(name)), arguments, [])):
                yield Emit(name, self.each(arguments))
            case ast.Expr(ast.Name(name) | ast.Constant(str(name))):
                yield Emit(name)
            case ast.Pass():
                pass
            case _:
                raise self.error(
                    f"'{_shortened(ast.unparse(node))}' is not an assignment to one variable, "
                    "an output like Display(x), or an 'if'."
                )

    def each(self, nodes: Sequence[ast.expr]) -> tuple[Expression, ...]:
        return tuple(map(self.expression, nodes))

    def expression(self, node: ast.expr) -> Expression:
        self.operations += 1
        if self.operations > MAX_OPERATIONS:
            raise LimitError(
                f"'{_shortened(self.text)}' has more than {MAX_OPERATIONS:,} operations.",
                self.location,
            )
        match node:
            case ast.Constant(int(value)) if abs(value) > MAX_NUMBER:
                raise LimitError(f"A number may have at most {MAX_DIGITS} digits.", self.location)
            case ast.Constant(int() | str() as value):
                return Literal(value)
            case ast.Constant(float(real)):
                number = number_literal(repr(real).replace("inf", "1e999"), self.location)
                assert number is not None
                return Literal(number)
            case ast.Name(name):
                return Variable(name)
            case ast.UnaryOp(ast.USub(), operand):
                inner = self.expression(operand)
                if isinstance(inner, Literal) and not isinstance(inner.value, str | bool):
                    return Literal(-inner.value)
                return Operation("neg", (inner,))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.expression(operand)
            case ast.UnaryOp(ast.Not(), operand):
                return Operation("not", (self.expression(operand),))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return Operation(_OPERATORS[type(operator)], self.each([left, right]))
            case ast.BoolOp(connective, operands):
                return Operation(_OPERATORS[type(connective)], self.each(operands))
            case ast.IfExp(test, then, otherwise):
                return Operation("if", self.each([test, then, otherwise]))
            case ast.Compare(left, relations, others):
                sides = zip(relations, pairwise([left, *others]), strict=True)
                return all_of(self.comparison(relation, *pair) for relation, pair in sides)
            case ast.Call(ast.Name(name), arguments, []):
                return self.call(name, arguments)
            case ast.Call(ast.Attribute(text, name), [argument], []) if name in METHODS:
                return Operation(name, self.each([text, argument]))
        raise self.error(f"'{_shortened(ast.unparse(node))}' is not supported in an expression.")

    def comparison(self, relation: ast.cmpop, left: ast.expr, right: ast.expr) -> Expression:
        if type(relation) in _OPERATORS:
            return Operation(_OPERATORS[type(relation)], self.each([left, right]))
        if isinstance(relation, ast.Is | ast.IsNot):
            raise self.error("compare with '==' or '!=', not with 'is'.")
        if isinstance(right, ast.Tuple | ast.List | ast.Set):
            member = any_of(Operation("==", self.each([left, item])) for item in right.elts)
        else:
            member = Operation("in", self.each([left, right]))
        return member if isinstance(relation, ast.In) else negation(member)

    def call(self, name: str, arguments: Sequence[ast.expr]) -> Expression:
        if name not in FUNCTIONS:
            raise self.error(
                f"unknown function '{name}'. The functions are {', '.join(FUNCTIONS)}."
                + did_you_mean(name, FUNCTIONS)
            )
        if name in ("min", "max") and len(arguments) < 2:
            raise self.error(f"{name} takes two or more arguments.")
        if name not in ("min", "max") and len(arguments) != 1:
            raise self.error(f"{name} takes one argument.")
        return Operation(name, self.each(arguments))
