"""The constraint language of ACTS."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fewest.core.errors import Location, ModelError, did_you_mean
from fewest.core.names import NameIndex
from fewest.core.numbers import parse_number
from fewest.formats.trees.rule_grammar import (
    ARITHMETIC,
    Operand,
    RuleBuilder,
    comparison_of,
    excerpt,
    misordered,
)
from fewest.trees.formulas import FALSE, TRUE, Compare, Formula, Iff, ValueOf, any_of, negation
from fewest.trees.nodes import Node

_GRAMMAR = rf"""
start: chain ";"?
?chain: either ("=>" either)*
?either: both ("||" both)*
?both: clause ("&&" clause)*
?clause: relation | "!" clause -> negated
?relation: sum | sum COMPARISON sum -> compare
?atom: NAME -> name | NUMBER -> literal | STRING -> literal | "(" chain ")"
COMPARISON: /==|=(?!>)|!=|[<>]=?/
NAME: /[^\W\d][\w.]*/
NUMBER: /[0-9][\w.]*/
STRING: /"[^"]*"/
{ARITHMETIC}"""

_CONSTANTS: dict[str, Formula] = {"true": TRUE, "false": FALSE}
_EQUALITIES = ("=", "==", "!=")


class _NodesByName:
    """Nodes by name: as typed, or else in any letter case if that leaves only one."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self._exact = {node.name: node for node in nodes}
        self._index = NameIndex(self._exact.items())

    def find(self, name: str, *, exactly: bool = False) -> Node | None:
        return self._exact.get(name) or (None if exactly else self._index.only(name))

    def require(self, name: str, what: str, location: Location) -> Node:
        if node := self.find(name):
            return node
        hint = did_you_mean(name, self._exact)
        raise ModelError(f"'{excerpt(name)}' is not {what}.{hint}", location)


@dataclass(frozen=True, slots=True)
class _Word:
    """A name or a literal, whose meaning depends on what it is compared with."""

    text: str
    offset: int
    parameter: Node | None = None

    @property
    def content(self) -> str:
        return self.text.strip('"')


class ActsRules(RuleBuilder):
    grammar = _GRAMMAR
    # ACTS is written in Java, whose integers round towards zero.
    division = "quot"
    remainder = "rem"

    def __init__(self, parameters: Iterable[Node]) -> None:
        self.values = {node: _NodesByName(node.children) for node in parameters}
        self.parameters = _NodesByName(self.values)
        self._operands: dict[Node, Operand] = {}

    def value_of(self, parameter: Node, name: str, location: Location) -> Node:
        return self.values[parameter].require(name, f"a value of {parameter.name}", location)

    def chain(self, *parts: Any) -> Formula:
        *conditions, consequence = self.conditions(parts)
        return any_of([*map(negation, conditions), consequence])

    def name(self, token: str) -> _Word:
        return _Word(token, self.offset, self.parameters.find(token, exactly=True))

    def literal(self, token: str) -> _Word:
        return _Word(token, self.offset)

    def condition(self, part: Any) -> Formula:
        if isinstance(part, _Word):
            if not part.parameter and part.text.lower() in _CONSTANTS:
                return _CONSTANTS[part.text.lower()]
            parameter = self._parameter(part)
            if parameter and isinstance(parameter.children[0].data, bool):
                return any_of(value for value in parameter.children if value.data)
        return super().condition(part)

    def operand(self, part: Any) -> Operand:
        if not isinstance(part, _Word):
            return super().operand(part)
        if parameter := self._parameter(part):
            if parameter not in self._operands:
                self._operands[parameter] = _operand_of(parameter)
            return self._operands[parameter]
        number = parse_number(part.content)
        return Operand(part.content if number is None else number, number is not None, part.text)

    def compare(self, left: Any, symbol: str, right: Any) -> Formula:
        if symbol not in _EQUALITIES:
            left, right = self._ordered(left), self._ordered(right)
            if doubt := misordered(left, symbol, right):
                raise self.error(f"{doubt} Name the values that you mean, joined by ||.")
            return comparison_of(symbol, left.term, right.term)
        if isinstance(left, _Word) and isinstance(right, _Word):
            same = self._named_value(left, right) or self._named_value(right, left)
            same = same or _same_enums(left.parameter, right.parameter)
        elif not all(isinstance(side, _Word | Operand) for side in (left, right)):
            same = Iff(self.condition(left), self.condition(right))
        else:
            same = None
        if same is None:
            return super().compare(left, symbol, right)
        return negation(same) if symbol == "!=" else same

    def _ordered(self, part: Any) -> Operand:
        operand = self.operand(part)
        if not operand.numeric:
            raise self.error(f"Only numbers have an order, and {operand.text} is not a number.")
        return operand

    def _parameter(self, word: _Word) -> Node | None:
        """The parameter that a word stands for; None for a literal."""
        if word.parameter or word.text[0] in '"0123456789':
            return word.parameter
        return self.parameters.require(word.text, "a parameter", self.source.at(word.offset))

    def _named_value(self, subject: _Word, other: _Word) -> Formula | None:
        """The value in `parameter = value`, quoted or not. None if the words are no such pair."""
        parameter = subject.parameter or self.parameters.find(subject.text)
        if parameter is None or other.parameter:
            return None
        kind = type(parameter.children[0].data)
        value = self.values[parameter].find(other.content)
        if kind is bool and other.content.lower() in _CONSTANTS:
            return value or FALSE
        if value or kind is int or self.parameters.find(other.text):
            return value
        return self.value_of(parameter, other.content, self.source.at(other.offset))


def _same_enums(one: Node | None, other: Node | None) -> Formula | None:
    """Two enums are equal by name, so 3.1 is not 3.10. None if these are not both enums."""
    sides = [
        ValueOf(node, tuple(value.name for value in node.children))
        for node in (one, other)
        if node and isinstance(node.children[0].data, str)
    ]
    return Compare("=", *sides) if len(sides) == 2 else None


def _operand_of(parameter: Node) -> Operand:
    """An enum whose values are all numbers may be used as one."""
    names = [value.name for value in parameter.children]
    numbers = [parse_number(name) for name in names]
    numeric = None not in numbers
    if isinstance(parameter.children[0].data, bool):
        names = [name.lower() for name in names]
    table = tuple(numbers if numeric else names)
    return Operand(ValueOf(parameter, table), numeric, parameter.name)
