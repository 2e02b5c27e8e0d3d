"""PICT's constraint language, with arithmetic added."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, cast

from fewest.core.errors import ModelError, did_you_mean
from fewest.core.source_text import SourceText, joined
from fewest.formats.flat.pict_parameters import UNSIGNED_NUMBER, ParameterList, c_number
from fewest.formats.trees.rule_grammar import (
    ARITHMETIC,
    Operand,
    RuleBuilder,
    excerpt,
    misordered,
    values_where,
)
from fewest.trees.formulas import (
    FALSE,
    Formula,
    Not,
    Number,
    Or,
    Rule,
    ValueOf,
    all_of,
    any_of,
    implies,
    negation,
)
from fewest.trees.nodes import Node

# Lark would drop a backslash that stood straight before a quote in these patterns.
_STRING = r'"(?:[^"\\]|\\["\]\\])*"'
_PARAMETER = r'\[(?:[^\]\\]|\\["\]\\])*\]'
_FUNCTION = r"Is(?:Negative|Positive)\s*\([^)]*\)"

# Keywords need no space around them, since lines are joined without one.
_GRAMMAR = rf"""
start: (either | conditional) ";"
conditional: "IF"i either "THEN"i either ("ELSE"i either)?
?either: both ("OR"i both)*
?both: clause ("AND"i clause)*
?clause: relation | "NOT"i clause -> negated
?relation: sum
    | sum COMPARISON sum -> compare
    | sum among -> test
    | sum "NOT"i among -> opposite_test
?among: "IN"i "{{" literal ("," literal)* "}}" -> listed
    | "LIKE"i string -> like
?literal: string | number | (PLUS | MINUS) number -> signed
?atom: string | number | PARAMETER -> parameter | FUNCTION -> function | "(" either ")"
string: STRING
number: NUMBER
COMPARISON: "=" | "<>" | "<" | "<=" | ">" | ">="
STRING: /{_STRING}/
PARAMETER: /{_PARAMETER}/
FUNCTION: /{_FUNCTION}/i
NUMBER: /{UNSIGNED_NUMBER}/i
{ARITHMETIC}"""

# An unclosed string or name runs to the end, which keeps the scan linear.
_PIECES = re.compile(r'"(?:[^"\\]|\\.)*"?|\[(?:[^\]\\]|\\.)*\]?|[0-9.]+|;')


class ConstraintError(ModelError):
    """A fault in the constraints, for which PICT has an exit status of its own."""


class UnknownParameterError(ConstraintError):
    """A constraint names something that is not a parameter."""


def read_constraints(lines: Sequence[SourceText], parameters: ParameterList) -> list[Rule]:
    """The rules in the lines that end a model. Warnings join those of `parameters`."""
    builder = PictRules(parameters)
    rules = []
    for statement in _statements(joined(lines), parameters.warnings):
        try:
            rules.append(builder.rule(statement))
        except ConstraintError as error:
            if parameters.as_pict and isinstance(error, UnknownParameterError):
                skipped = f"{error.cause} The constraint is skipped."
                parameters.warnings.append(f"{statement.location}: {skipped}")
                continue
            first, location, _ = lines[0]
            opens_like_name = first.lstrip().upper().startswith(("NOT", "IS"))
            if opens_like_name and statement.location.line == location.line:
                # PICT takes such a line for a parameter, so its status is that of a bad model.
                raise ModelError(error.cause, error.location) from None
            raise
    return rules


def _statements(source: SourceText, warnings: list[str]) -> Iterator[SourceText]:
    line_starts = [offset for offset, _ in source.jumps]
    start = 0
    for piece in _PIECES.finditer(source.text):
        if piece[0] == ";":
            yield source.stripped(start, piece.end())
            start = piece.end()
        elif bisect_right(line_starts, piece.start()) != bisect_right(line_starts, piece.end() - 1):
            cause = f"Lines are joined without a space, which gives {excerpt(piece[0])}."
            warnings.append(f"{source.at(piece.start())}: {cause}")
    if source.text[start:].strip():
        yield source.stripped(start)


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1])


class PictRules(RuleBuilder):
    grammar = _GRAMMAR
    error_type = ConstraintError

    def __init__(self, parameters: ParameterList) -> None:
        self.parameters = parameters
        self.fold = parameters.dialect.fold

    def syntax_error(self, text: str, position: int) -> ModelError:
        rest = text[position:].strip()
        error = super().syntax_error(text, position)
        if not rest:
            return self.error(f"This constraint does not end with ';': {excerpt(text.strip())}")
        hints = {
            "#": "A comment needs its own line.",
            "!=": "'Not equal' is written <>.",
            "{": "Sub-models come before the constraints.",
            "IF": "Is a ';' missing?",
        }
        hint = next((h for begins, h in hints.items() if rest.upper().startswith(begins)), None)
        return self.error(f"{error.cause} {hint}") if hint else error

    def _column(self, name: str) -> ValueOf:
        if column := self.parameters.find(name):
            return column
        hint = did_you_mean(name, (node.name for node in self.parameters.nodes))
        raise UnknownParameterError(f"There is no parameter '{name}'.{hint}", self.here)

    def parameter(self, token: str) -> Operand:
        column = self._column(_unquoted(token))
        return Operand(column, not isinstance(column.table[0], str), token)

    def string(self, token: str) -> Operand:
        return Operand(self.fold(_unquoted(token)), False, token)

    def number(self, token: str) -> Operand:
        return Operand(cast(Number, c_number(token)), True, token)

    def function(self, token: str) -> Formula:
        word, _, name = token[:-1].partition("(")
        name = name.lstrip()  # as in PICT, a space after the name makes it another name
        nodes = [self._column(name).parameter] if name else self.parameters.nodes
        negative = any_of(value for node in nodes for value in node.children if value.invalid)
        return negative if "negative" in word.lower() else negation(negative)

    def conditional(self, *parts: Any) -> Formula:
        condition, consequence, *otherwise = self.conditions(parts)
        branches = [any_of((condition, alternative)) for alternative in otherwise]
        return all_of([implies(condition, consequence), *branches])

    def compare(self, left: Any, symbol: str, right: Any) -> Formula:
        formula = super().compare(left, symbol, right)
        if isinstance(left.term, ValueOf) and left.term is right.term:
            raise self.error(f"{left.text} is compared with itself.")
        self._check_order(left, symbol, right)
        return self._checked(formula, left, f"{left.text} {symbol} {right.text}")

    def _check_order(self, left: Operand, symbol: str, right: Operand) -> None:
        if doubt := misordered(left, symbol, right):
            if not self.parameters.as_pict:
                advice = "List the values that you mean after IN"
                if symbol in ("=", "<>"):
                    advice = "Make versions text, as in v3.10, or write decimals alike"
                raise self.error(f"{doubt} {advice}.")
            self.parameters.warnings.append(f"{self.source.location}: {doubt}")

    def listed(self, *literals: Operand) -> tuple[Operand, ...]:
        return literals

    def like(self, pattern: Operand) -> Operand:
        return pattern

    def test(self, subject: Any, wanted: tuple[Operand, ...] | Operand) -> Formula:
        subject = self.operand(subject)
        column = subject.term
        if isinstance(wanted, Operand):
            if subject.numeric or not isinstance(column, ValueOf):
                raise self.error(f"LIKE needs a text parameter, and {subject.text} is not one.")
            pattern = str(wanted.term).replace("[", "[[]")
            formula = values_where(column, lambda value: fnmatchcase(value, pattern))
            return self._checked(formula, subject, f"{subject.text} LIKE {wanted.text}")
        if not isinstance(column, ValueOf):
            return any_of([self.compare(subject, "=", literal) for literal in wanted])
        for literal in wanted:
            self.require_alike(subject, literal)
            self._check_order(subject, "=", literal)
        formula = values_where(column, {literal.term for literal in wanted}.__contains__)
        listed = excerpt(", ".join(literal.text for literal in wanted))
        return self._checked(formula, subject, f"{subject.text} IN {{{listed}}}")

    def opposite_test(self, subject: Any, wanted: tuple[Operand, ...] | Operand) -> Formula:
        return negation(self.test(subject, wanted))

    def _checked(self, formula: Formula, subject: Operand, text: str) -> Formula:
        """Warn of a term that all of a parameter's values meet, or none: it is often a typo."""
        if isinstance(subject.term, ValueOf):
            inner = formula.operand if isinstance(formula, Not) else formula
            size = len(inner.operands) if isinstance(inner, Or) else int(isinstance(inner, Node))
            if FALSE in (formula, negation(formula)) or size == len(subject.term.table):
                holds = formula != FALSE and not isinstance(formula, Not)
                verdict = f"{text} is always {str(holds).lower()}."
                self.parameters.warnings.append(f"{self.source.location}: {verdict}")
        return formula
