"""The constraint language of UVL."""

import re
from collections.abc import Callable, Mapping
from functools import reduce
from itertools import pairwise
from typing import Any

from fewest.core.errors import ModelError, did_you_mean
from fewest.core.numbers import parse_number
from fewest.formats.trees.rule_grammar import ARITHMETIC, Operand, RuleBuilder, excerpt
from fewest.trees.formulas import (
    FALSE,
    TRUE,
    Arithmetic,
    Formula,
    Iff,
    Number,
    ValueOf,
    all_of,
    any_of,
    implies,
    negation,
)
from fewest.trees.nodes import Node

NAME = r""""[^"\n]+"|[^\W\d][\w#§%?';\\]*"""

# From the loosest to the tightest.
_CONNECTIVES: dict[str, Callable[[list[Formula]], Formula]] = {
    "<=>": lambda parts: reduce(Iff, parts),
    "=>": lambda parts: reduce(implies, parts),
    "|": any_of,
    "&": all_of,
}
_CONNECTIVE = "<=>|=>|[&|]"
_LITERAL = rf"[!\s]*+(?>{NAME})(?=\s*(?:{_CONNECTIVE}|\)|$))"
_PIECE = re.compile(rf"({_CONNECTIVE})|([!\s]*+)({NAME})")

# Real models hold some 100,000 names and connectives, which one at a time take Lark seconds. So a
# run of them is one token, and precedence is applied after parsing.
_GRAMMAR = rf"""
start: formula
formula: clause (CONNECTIVE clause)*
?clause: RUN -> run | test
?test: relation | "!" test -> negated
?relation: sum | sum COMPARISON sum -> compare
?atom: "(" formula ")"
    | NAME ("." NAME)+ -> attribute
    | NAME "(" NAME ("," NAME)? ")" -> aggregate
    | NUMBER -> number
    | STRING -> string
RUN.2: /(?!\s){_LITERAL}(?:\s*(?:{_CONNECTIVE}){_LITERAL})*+/
CONNECTIVE: /{_CONNECTIVE}/
COMPARISON: /==|!=|(?!<=>)[<>]=?/
NAME: /{NAME}/
NUMBER: /[0-9]*\.?[0-9]+/
STRING: /'[^']*'/
{ARITHMETIC}"""


def unquoted(name: str) -> str:
    return name[1:-1] if name.startswith('"') else name


class UvlRules(RuleBuilder):
    """Reads constraints. An attribute counts as 0 where its feature is not selected."""

    grammar = _GRAMMAR

    def __init__(
        self,
        features: Mapping[str, Node],
        attributes: Mapping[str, Mapping[str, str]],
        parents: Mapping[str, str],
    ) -> None:
        self.features = features
        self.attributes = attributes
        self.parents = parents

    def run(self, token: str) -> list[str | Formula]:
        pieces: list[str | Formula] = []
        try:
            for connective, marks, name in _PIECE.findall(token):
                piece = connective or self._selected(name)
                pieces.append(negation(piece) if marks.count("!") % 2 else piece)
        except ModelError as error:
            self.offset += [*_PIECE.finditer(token)][len(pieces)].start(3)
            raise self.error(error.cause) from None
        return pieces

    def formula(self, *parts: Any) -> Any:
        if len(parts) == 1 and not isinstance(parts[0], list):
            return parts[0]
        pieces = []
        for part in parts:
            pieces += part if isinstance(part, list) else [part]
        return self._grouped(pieces, list(_CONNECTIVES))

    def _grouped(self, pieces: list[Any], connectives: list[str]) -> Formula:
        """The formula for operands that alternate with connectives."""
        if len(pieces) == 1:
            return self.condition(pieces[0])
        loosest, *tighter = connectives
        cuts = [at for at in range(1, len(pieces), 2) if pieces[at] == loosest]
        if not cuts:
            return self._grouped(pieces, tighter)
        spans = pairwise([-1, *cuts, len(pieces)])
        parts = [self._grouped(pieces[before + 1 : after], tighter) for before, after in spans]
        return _CONNECTIVES[loosest](parts)

    def _selected(self, token: str) -> Formula:
        if token in ("true", "false") and token not in self.features:
            return TRUE if token == "true" else FALSE
        return self._feature(unquoted(token)).children[0]

    def attribute(self, *tokens: str) -> Operand:
        *owner, key = map(unquoted, tokens)
        name = self._feature(".".join(owner)).name
        if key not in self.attributes[name]:
            hint = did_you_mean(key, self.attributes[name])
            raise self.error(f"The feature '{name}' has no attribute '{key}'.{hint}")
        return Operand(self._amount(name, key), True, f"{name}.{key}")

    def aggregate(self, function: str, *arguments: str) -> Operand:
        if function != "sum":
            raise self.error(f"The function '{function}' is not supported; only 'sum' is.")
        *top, key = map(unquoted, arguments)
        # UVL's own reader takes the attribute first. The other order is accepted too.
        keys = {key for own in self.attributes.values() for key in own}
        if top and (top[0] in keys or top[0] not in self.features) and key in self.features:
            top, key = [key], top[0]
        names = [name for name, own in self.attributes.items() if key in own]
        if not names:
            hint = did_you_mean(key, keys)
            raise self.error(f"No feature has the attribute '{key}'.{hint}")
        if top:
            names = [name for name in names if self._is_within(name, self._feature(top[0]).name)]
        amounts = [self._amount(name, key) for name in names]
        return Operand(Arithmetic("+", (0, *amounts)), True, f"sum({key})")

    def number(self, token: str) -> Operand:
        return Operand(self._number(token, "This constant"), True, token)

    def string(self, token: str) -> Operand:
        raise self.error(f"Constraints on text, such as {excerpt(token)}, are not supported.")

    def _feature(self, name: str) -> Node:
        if name not in self.features:
            raise self.error(f"There is no feature '{name}'.{did_you_mean(name, self.features)}")
        return self.features[name]

    def _is_within(self, name: str, top: str) -> bool:
        while name != top and name in self.parents:
            name = self.parents[name]
        return name == top

    def _amount(self, name: str, key: str) -> ValueOf:
        amount = self._number(self.attributes[name][key], f"{name}.{key}")
        return ValueOf(self.features[name], (amount, 0))

    def _number(self, text: str, what: str) -> Number:
        number = parse_number(text)
        if number is None:
            raise self.error(f"{what} is '{excerpt(text)}', which is not a usable number.")
        return number
