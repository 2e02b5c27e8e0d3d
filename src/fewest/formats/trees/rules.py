"""The rule language of tree models."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor
from typing import Any, cast

from fewest.core.errors import Location, ModelError
from fewest.core.numbers import parse_number
from fewest.core.source_text import SourceText, warning_at
from fewest.formats.trees.rule_grammar import Operand, RuleBuilder, comparison_named, excerpt
from fewest.trees import arithmetic
from fewest.trees.formulas import (
    FALSE,
    TRUE,
    Between,
    Compare,
    Comparison,
    Formula,
    Iff,
    Operator,
    Rule,
    Scalar,
    Term,
    ValueOf,
    all_of,
    any_of,
    calculation,
    check_nesting,
    excludes,
    implies,
    negation,
)
from fewest.trees.nodes import Node
from fewest.trees.parameters import Parameter
from fewest.trees.paths import PathIndex

GRAMMAR = r"""
start: equivalence
?equivalence: implication | equivalence _IFF implication -> equivalence
?implication: either | either _IMPLIES implication -> implication | either _MEX either -> exclusion
?either: both (_OR both)*
?both: negation (_AND negation)*
?negation: relation | _NOT negation -> negated
?relation: sum | sum (COMPARISON sum)+ -> chain | membership
?membership: sum _IN items -> member | sum _NOT _IN items -> no_member
items: "(" _sums ")" | "[" _sums "]" | "{" _sums "}"
_sums: sum ("," sum)*
?sum: product | sum SIGN product -> calculate
?product: factor | product TIMES factor -> calculate
?factor: power | SIGN factor -> signed
?power: atom | atom POWER factor -> calculate
?atom: NAME -> name | "(" equivalence ")" | NAME "(" equivalence ("," equivalence)* ")" -> call

_IFF.3: "<->" | "<=>"
_IMPLIES.3: "->" | "=>" | /req(?![\w.])/i
_MEX.3: /mex(?![\w.])/i
_OR.3: /or(?![\w.])|\|\|?/i
_AND.3: /and(?![\w.])|&&?/i
_NOT.3: /not(?![\w.])|!(?!=)/i
_IN.3: /in(?![\w.])/i
COMPARISON.2: /<=|>=|<>|!=|==?|<|>/
POWER.2: "**"
SIGN: "+" | "-"
TIMES: /\/\/|[*\/%]/
SEGMENT: /"([^"\\]|\\.)*"|'[^']*'|\w+/s
NAME: /\d*\.?\d+[eE][+-]\d+|\.\d+/ | SEGMENT ("." SEGMENT)*
%ignore /\s+/
"""

KEYWORDS = frozenset({"req", "mex", "or", "and", "not", "in", "otherwise"})

_QUOTED = r""""(?:[^"\\]|\\.)*"|'[^']*'"""
_SEGMENT = re.compile(rf"(?:^|\.)(?:({_QUOTED})(?=\.|\Z)|([^.]*))", re.DOTALL)
# What could be one name, were it not for characters such as the hyphen in `en-US`.
_RUN = re.compile(rf"""(?:{_QUOTED}|(?!->)[^\s"'()\[\]{{}},=<>!&|])+""", re.DOTALL)
_RELATION = re.compile(r"(?<=\s)(req|mex)(?=\s)")

_CONSTANTS: dict[str, Formula] = {"true": TRUE, "false": FALSE}
# The values of a parameter that people take for a condition, and the one that they mean.
_SWITCHES = {
    frozenset(pair): pair[0]
    for pair in map(str.split, ["true false", "on off", "yes no", "y n", "enabled disabled", "1 0"])
}
_MIRRORED: dict[Comparison, Comparison] = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}


def segments_of(name: str) -> list[str]:
    """The parts of a dotted name, without their quotes."""
    return [
        re.sub(r'\\(["\\])', r"\1", inside[1:-1]) if inside[:1] == '"' else inside[1:-1] or bare
        for inside, bare in _SEGMENT.findall(name)
    ]


def quoted(segment: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", segment) + '"'


def numbers_of(parameter: Parameter) -> ValueOf:
    """A parameter in arithmetic: undefined under any value that is not a number."""
    return ValueOf(parameter.node, tuple(parse_number(value.name) for value in parameter.values))


def meanings_of(parameter: Parameter) -> ValueOf:
    """A parameter set equal to another: each value's number, or else its name."""
    pairs = zip(numbers_of(parameter).table, parameter.values, strict=True)
    return ValueOf(parameter.node, tuple(v.name if n is None else n for n, v in pairs))


@dataclass(frozen=True, slots=True)
class _Name:
    """A node, a parameter, a value or a number: only what stands around it can tell."""

    text: str
    location: Location

    @property
    def segments(self) -> list[str]:
        return segments_of(self.text)


@dataclass(frozen=True, slots=True)
class _Count:
    operands: tuple[Formula, ...]
    text = "count(...)"


class TreeRules(RuleBuilder):
    """Reads rules about one tree, and gathers warnings on those that may not mean what they say."""

    grammar = GRAMMAR

    def __init__(self, names: PathIndex) -> None:
        self.names = names
        self.warnings: dict[str, None] = {}

    def rule(self, source: SourceText) -> Rule:
        self.source, self.offset = source, 0
        text, location = source.text, source.location
        formula = self._plain_rule(source) or self.condition(self.parse(source))
        check_nesting(formula, location)
        return Rule(formula, " ".join(text.strip().splitlines()), location)

    def term(self, source: SourceText) -> Term:
        term = self.operand(self.parse(source)).term
        check_nesting(term, source.location)
        return term

    def _plain_rule(self, source: SourceText) -> Formula | None:
        """`A`, `A req B` or `A mex B`, where the names need no quotes whatever they hold."""
        pieces = _RELATION.split(source.text)
        texts = [piece.strip() for piece in pieces[::2]]
        if len(texts) > 2 or not all(self.names.matches(segments_of(text)) for text in texts):
            return None
        starts = source.text.index(texts[0]), source.text.rindex(texts[-1])
        sides = self.conditions(map(_Name, texts, map(source.at, starts)))
        if len(sides) == 1:
            return sides[0]
        return self.implication(*sides) if pieces[1] == "req" else self.exclusion(*sides)

    def parse(self, source: SourceText) -> Any:
        return super().parse(source.sub(_RUN, self._protected))

    def syntax_error(self, text: str, position: int) -> ModelError:
        error = super().syntax_error(text, position)
        if re.match(r"\s*if\b.*\bthen\b", text, re.IGNORECASE | re.DOTALL):
            return self.error(f"{error.cause} Write 'if A then B' as 'A -> B'.")
        return error

    def _protected(self, run: re.Match[str]) -> str:
        """Put quotes on a name of the tree that would otherwise be read as arithmetic."""
        text = run[0]
        if re.fullmatch(r"[\w.]+|[-+*/%]+", text) or parse_number(text) is not None:
            return text
        segments = segments_of(text)
        return ".".join(map(quoted, segments)) if self.names.matches(segments) else text

    def _warn(self, message: str) -> None:
        self.warnings[warning_at(self.source.location, message)] = None

    def condition(self, part: Any) -> Formula:
        if not isinstance(part, _Name):
            return super().condition(part)
        constant = _CONSTANTS.get(part.text.casefold())
        if constant and not self.names.matches(part.segments):
            return constant
        node = self.names.node(part.segments, part.location)
        parameter = self.names.model.parameter_of.get(node)
        labels = {label.casefold(): label for label in parameter.labels} if parameter else {}
        if (yes := _SWITCHES.get(frozenset(labels))) and not self.names.model.deciding_values(node):
            self._warn(
                f"'{part.text}' alone says that this parameter is present, as it always is. "
                f"To test its value, write {part.text} = {labels[yes]}."
            )
        return node

    def operand(self, part: Any) -> Operand:
        if isinstance(part, _Count):
            raise self.error("count(...) can only be compared with a number.")
        if not isinstance(part, _Name):
            return super().operand(part)
        if (number := parse_number(part.text)) is not None:
            return Operand(number, True, part.text)
        parameter = self.names.parameter(part.segments, part.location)
        numbers = numbers_of(parameter)
        if all(number is None for number in numbers.table):
            raise self.error(f"A number is needed here, and no value of {parameter.column} is one.")
        if versions := _misordered_versions(parameter):
            self._warn(
                f"The values of {parameter.column} are compared as numbers, so {versions[1]} is "
                f"less than {versions[0]}. To choose among versions, list them after 'in'."
            )
        return Operand(numbers, True, part.text)

    def name(self, text: str) -> _Name:
        return _Name(text, self.here)

    def items(self, *items: Any) -> Sequence[Any]:
        return items

    def equivalence(self, *sides: Any) -> Formula:
        return Iff(*self.conditions(sides))

    def implication(self, *sides: Any) -> Formula:
        return implies(*self.conditions(sides))

    def exclusion(self, *sides: Any) -> Formula:
        return excludes(*self.conditions(sides))

    def member(self, left: Any, items: Sequence[Any]) -> Formula:
        return any_of([self.compare(left, "=", item) for item in items])

    def no_member(self, left: Any, items: Sequence[Any]) -> Formula:
        return all_of([self.compare(left, "!=", item) for item in items])

    def chain(self, *parts: Any) -> Formula:
        sides, symbols = parts[::2], parts[1::2]
        steps = zip(pairwise(sides), symbols, strict=True)
        return all_of([self.compare(left, symbol, right) for (left, right), symbol in steps])

    def compare(self, left: Any, symbol: str, right: Any) -> Formula:
        comparison = comparison_named(symbol)
        if isinstance(left, _Count):
            return self._counted(left, comparison, right)
        if isinstance(right, _Count):
            return self._counted(right, _MIRRORED.get(comparison, comparison), left)
        by_name = comparison in ("=", "!=") and isinstance(left, _Name) and isinstance(right, _Name)
        if by_name and (formula := self._equality(left, comparison, right)):
            return formula
        return Compare(comparison, self.operand(left).term, self.operand(right).term)

    def _equality(self, left: _Name, comparison: Comparison, right: _Name) -> Formula | None:
        """A parameter against one of its values, or against another parameter."""
        named = []
        for own, other in ((left, right), (right, left)):
            if parameter := self._parameter(own):
                if value := self.names.value_if_any(parameter, other.segments, other.location):
                    return value if comparison == "=" else _another_value(parameter, value)
                named.append((parameter, other))
        if len(named) == 2:
            return Compare(comparison, meanings_of(named[0][0]), meanings_of(named[1][0]))
        if not named:
            return None
        parameter, other = named[0]
        number = parse_number(other.text)
        numbers = set(numbers_of(parameter).table) - {None}
        if number is None or not numbers:
            raise self.names.no_such_value(parameter, other.segments, other.location)
        if number not in numbers:
            self._warn(f"No value of {parameter.column} equals {other.text}.")
        return Compare(comparison, meanings_of(parameter), number)

    def _parameter(self, name: _Name) -> Parameter | None:
        if parse_number(name.text) is not None:
            return None
        return self.names.parameter_if_any(name.segments, name.location)

    def _counted(self, count: _Count, comparison: Comparison, other: Any) -> Formula:
        bound = self.operand(other).term
        if not isinstance(bound, int | Fraction):
            raise self.error("count(...) can only be compared with a number.")
        most = len(count.operands)
        low, high = {
            "<": (0, ceil(bound) - 1),
            "<=": (0, floor(bound)),
            ">": (floor(bound) + 1, most),
            ">=": (ceil(bound), most),
        }.get(comparison, (ceil(bound), floor(bound)))
        between = Between(max(low, 0), min(high, most), count.operands)
        return negation(between) if comparison == "!=" else between

    def call(self, function: str, *arguments: Any) -> _Count | Operand:
        if function.casefold() == "count":
            return _Count(tuple(self.conditions(arguments)))
        if function.casefold() in ("quot", "rem") and len(arguments) == 2:
            return self.calculate(arguments[0], function.casefold(), arguments[1])
        raise self.error(
            f"Cannot call '{function}'. The functions are count(a, b, ...), quot(x, y) and "
            "rem(x, y). A name that holds brackets takes double quotes."
        )

    def calculate(self, left: Any, symbol: str, right: Any) -> Operand:
        left, right, operator = self.operand(left), self.operand(right), cast(Operator, symbol)
        text = excerpt(f"{left.text} {symbol} {right.text}")
        if not (isinstance(left.term, Scalar) and isinstance(right.term, Scalar)):
            return Operand(calculation(operator, left.term, right.term), True, text)
        number = arithmetic.calculate(operator, left.term, right.term)
        if number is None:
            raise self.error(f"{text} divides by zero.")
        return Operand(number, True, text)

    def signed(self, sign: str, part: Any) -> Any:
        # A value may be called `-1`, so a signed number stays a name.
        if isinstance(part, _Name) and parse_number(sign + part.text) is not None:
            return _Name(sign + part.text, self.here)
        return super().signed(sign, part)


def _another_value(parameter: Parameter, value: Node) -> Formula:
    """The parameter is present, and not as `value`."""
    if parameter.condition is None:
        return negation(value)
    return any_of(other for other in parameter.values if value not in other.lineage())


def _misordered_versions(parameter: Parameter) -> tuple[str, str] | None:
    """Two values such as 3.9 and 3.10, in a list that rises only if they are read as versions."""
    names = [value.name for value in parameter.values]
    if not all(re.fullmatch(r"[0-9]{1,9}\.[0-9]{1,9}", name) for name in names):
        return None
    if names != sorted(names, key=lambda name: [int(piece) for piece in name.split(".")]):
        return None
    return next(((a, b) for a, b in pairwise(names) if Fraction(a) >= Fraction(b)), None)
