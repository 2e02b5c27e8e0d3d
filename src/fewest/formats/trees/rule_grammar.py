"""What the rule languages of PICT, ACTS and UVL share: parsing, typed operands, comparisons."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate, compress, product
from operator import eq
from typing import TYPE_CHECKING, Any, cast

from fewest.core.errors import LimitError, Location, ModelError, errors_at
from fewest.core.source_text import SourceText
from fewest.core.wording import shortened
from fewest.formats.trees.scales import NUMBERS, scales_for
from fewest.trees.arithmetic import COMPARISONS, compare
from fewest.trees.formulas import (
    And,
    Between,
    Compare,
    Comparison,
    Formula,
    Iff,
    Not,
    Operator,
    Or,
    Rule,
    Scalar,
    Term,
    ValueOf,
    all_of,
    any_of,
    calculation,
    check_nesting,
    implies,
    negation,
)
from fewest.trees.nodes import Node

if TYPE_CHECKING:
    from lark import Lark

# The levels from `sum` down to `factor`. Each language adds its own `atom`.
ARITHMETIC = r"""
?sum: product | sum (PLUS | MINUS) product -> calculate
?product: factor | product TIMES factor -> calculate
?factor: atom | (PLUS | MINUS) factor -> signed
PLUS: "+"
MINUS: "-"
TIMES: "*" | "/" | "%"
%ignore /\s+/
"""

# Enough of a rule for its author to find the place.
EXCERPT_LENGTH = 60
# Programs that write rules may open a parenthesis for each term of a long list.
MAX_PARENTHESES = 1000

_FORMULAS = (Node, Not, And, Or, Iff, Between, Compare)
_SPLIT_NUMBER = re.compile(r"(?:^|\s)([$€£¥-]?[1-9]\d{0,2},0\d\d)(?!\d)")
_SPELLINGS = {"<>": "!=", "==": "="}


@dataclass(frozen=True, slots=True)
class Operand:
    """A side of a comparison. `text` is what messages call it."""

    term: Term
    numeric: bool
    text: str


def excerpt(text: str) -> str:
    return shortened(text, EXCERPT_LENGTH)


def values_where(column: ValueOf, test: Callable[[Any], bool]) -> Formula:
    """The formula that says a parameter has one of the values that pass `test`."""
    return any_of(compress(column.parameter.children, map(test, column.table)))


def comparison_named(symbol: str) -> Comparison:
    return cast(Comparison, _SPELLINGS.get(symbol, symbol))


def comparison_of(symbol: str, left: Term, right: Term) -> Formula:
    """A comparison. That of a parameter with a constant becomes a choice among its values."""
    comparison = comparison_named(symbol)
    column, constant = (left, right) if isinstance(left, ValueOf) else (right, left)
    if not (isinstance(column, ValueOf) and isinstance(constant, Scalar)):
        return Compare(comparison, left, right)
    if comparison in ("=", "!="):
        equal = values_where(column, partial(eq, constant))
        return equal if comparison == "=" else negation(equal)
    if column is left:
        return values_where(column, lambda meaning: compare(comparison, meaning, constant))
    return values_where(column, partial(compare, comparison, constant))


def split_number(listed: str) -> str | None:
    """Says so if a list of values holds a number such as 25,000, which its commas part."""
    found = _SPLIT_NUMBER.search(listed)
    return (
        found and f"{found[1]} is read as two values. Leave out the comma, or put a space after it."
    )


def misordered(left: Operand, symbol: str, right: Operand) -> str | None:
    """Says so if the language compares two values otherwise than their kind suggests."""
    comparison = comparison_named(symbol)
    sides = [_meanings(side) for side in (left, right)]
    columns = [side.term.parameter for side in (left, right) if isinstance(side.term, ValueOf)]
    if not columns or (comparison in ("=", "!=") and not left.numeric):
        return None
    scales = scales_for(list(sides[0]), list(sides[1]), columns[0].name)
    for scale in scales:
        keys = [{t: key for t in side if (key := scale.key(t)) is not None} for side in sides]
        # A few numbers among words are words too.
        are_words = any(2 * len(own) <= len(side) for own, side in zip(keys, sides, strict=True))
        if scale is NUMBERS and (left.numeric or are_words):
            continue
        for one, other in product(*keys):
            holds = compare(comparison, sides[0][one], sides[1][other])
            if holds != COMPARISONS[comparison](keys[0][one], keys[1][other]):
                kind = "decimals" if left.numeric else "text"
                verdict = f"{one} {symbol} {other} is {str(holds).lower()}"
                return f"These values are compared as {kind}, so {verdict}."
    return None


def _meanings(side: Operand) -> dict[str, Scalar | None]:
    """What each value of a parameter, or a constant, is taken for."""
    if isinstance(side.term, ValueOf):
        names = (value.name for value in side.term.parameter.children)
        return dict(zip(names, side.term.table, strict=True))
    return {side.text.strip('"'): side.term} if isinstance(side.term, Scalar) else {}


def _check_parentheses(text: str, location: Location) -> None:
    if text.count("(") > MAX_PARENTHESES:
        depths = accumulate((character == "(") - (character == ")") for character in text)
        if max(depths) > MAX_PARENTHESES:
            cause = f"This rule's parentheses nest more than {MAX_PARENTHESES:,} levels deep."
            raise LimitError(cause, location)


@cache
def _parser(grammar: str) -> "Lark":
    from lark import Lark

    return Lark(grammar, parser="lalr", maybe_placeholders=False)


class RuleBuilder:
    """Turns one language's text into rules, by a method for each name in its grammar."""

    grammar: str
    error_type: type[ModelError] = ModelError
    division: Operator = "/"
    remainder: Operator = "%"
    # The rule being read, and the offset in it of the part being built.
    source = SourceText("")
    offset = 0

    @property
    def here(self) -> Location:
        return self.source.at(self.offset)

    def rule(self, source: SourceText) -> Rule:
        formula = self.condition(self.parse(source))
        check_nesting(formula, source.location)
        return Rule(formula, source.text.strip(), source.location)

    def parse(self, source: SourceText) -> Any:
        from lark import Token, UnexpectedInput

        self.source, text = source, source.text
        _check_parentheses(text, source.location)
        try:
            tree = _parser(self.grammar).parse(text)
        except UnexpectedInput as error:
            ended = getattr(getattr(error, "token", None), "type", None) == "$END"
            self.offset = len(text.rstrip()) if ended else error.pos_in_stream or 0
            raise self.syntax_error(text, self.offset) from None
        # Built from left to right, children first, so that no depth of nesting needs recursion.
        branches, waiting = [], [tree]
        while waiting:
            branches.append(waiting.pop())
            waiting += (child for child in branches[-1].children if not isinstance(child, Token))
        built: dict[int, Any] = {}
        starts: dict[int, int] = {}
        with errors_at(source.location):
            for branch in reversed(branches):
                first = branch.children[0]
                start = (first.start_pos or 0) if isinstance(first, Token) else starts[id(first)]
                self.offset = starts[id(branch)] = start
                parts = [str(c) if isinstance(c, Token) else built[id(c)] for c in branch.children]
                built[id(branch)] = getattr(self, branch.data)(*parts)
        return built[id(tree)]

    def syntax_error(self, text: str, position: int) -> ModelError:
        before, rest = text[:position].strip(), text[position:].strip()
        if not rest:
            return self.error(f"This rule ends too soon: {excerpt(before)}")
        place = f" after '{before[-EXCERPT_LENGTH:]}'" if before else ""
        return self.error(f"Cannot read '{excerpt(rest)}'{place}.")

    def error(self, cause: str) -> ModelError:
        return self.error_type(cause, self.here)

    def condition(self, part: Any) -> Formula:
        if not isinstance(part, _FORMULAS):
            raise self.error(f"{part.text} is not a condition. Compare it with something.")
        return part

    def conditions(self, parts: Iterable[Any]) -> list[Formula]:
        return [self.condition(part) for part in parts]

    def operand(self, part: Any) -> Operand:
        if not isinstance(part, Operand):
            raise self.error("A condition stands where a value is needed.")
        return part

    def number_in(self, part: Any) -> Operand:
        operand = self.operand(part)
        if not operand.numeric:
            raise self.error(f"Arithmetic needs numbers, and {operand.text} is text.")
        return operand

    def require_alike(self, left: Operand, right: Operand) -> None:
        if left.numeric != right.numeric:
            number, text = (left, right) if left.numeric else (right, left)
            sides = f"{excerpt(number.text)}, a number, with {excerpt(text.text)}, a text"
            raise self.error(f"Cannot compare {sides}.")

    def start(self, part: Any) -> Any:
        return part

    def either(self, *parts: Any) -> Formula:
        return any_of(self.conditions(parts))

    def both(self, *parts: Any) -> Formula:
        return all_of(self.conditions(parts))

    def negated(self, part: Any) -> Formula:
        return negation(self.condition(part))

    def implication(self, *parts: Any) -> Formula:
        return implies(*self.conditions(parts))

    def compare(self, left: Any, symbol: str, right: Any) -> Formula:
        left, right = self.operand(left), self.operand(right)
        self.require_alike(left, right)
        return comparison_of(symbol, left.term, right.term)

    def calculate(self, left: Any, symbol: str, right: Any) -> Operand:
        left, right = self.number_in(left), self.number_in(right)
        operation = cast(Operator, {"/": self.division, "%": self.remainder}.get(symbol, symbol))
        text = excerpt(f"{left.text} {symbol} {right.text}")
        return Operand(calculation(operation, left.term, right.term), True, text)

    def signed(self, sign: str, part: Any) -> Operand:
        operand = self.number_in(part)
        term = operand.term
        if sign == "-":
            term = -cast(Any, term) if isinstance(term, Scalar) else calculation("-", 0, term)
        return Operand(term, True, excerpt(sign + operand.text))
