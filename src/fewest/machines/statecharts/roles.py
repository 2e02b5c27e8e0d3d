"""Tells what a name is that a diagram reads and never sets: an input, a symbol or a constant."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from fewest.core.errors import ModelError
from fewest.machines.language.expressions import (
    Expression,
    Literal,
    Operation,
    Variable,
    variables_in,
)
from fewest.machines.statecharts.traversal import ARGUMENT, CONDITION, Use

# Uses that a symbol cannot have. The first covers being on the left of `==`.
_TESTED = "(tested)"
_CALCULATED = "(calculated)"


def symbol_text(name: str) -> str:
    """`RED` for `Colour.RED`."""
    return re.split(r"\.|::", name)[-1]


def symbols_among(unset: Collection[str], uses: Sequence[Use], informal: bool) -> set[str]:
    """The names that stand for themselves, as `AUTO` does in `mode = AUTO`."""
    partners: defaultdict[str, set[str]] = defaultdict(set)
    numbers = {use.role for use in uses if _is_number(use.term)}
    for use in uses:
        for name, partner in _partners(use.term, _TESTED if use.role == CONDITION else use.role):
            if name in unset:
                partners[name].add(_CALCULATED if partner in numbers else partner)
                if _CALCULATED in partners[name] and _looks_constant(name):
                    raise ModelError(
                        f"'{name}' has no value. Give it one under 'constants' in a side file,"
                        " or list it under 'inputs' there.",
                        use.location,
                    )
    candidates = {n: seen for n, seen in partners.items() if not seen & {_TESTED, _CALCULATED}}
    symbols = set(filter(_looks_constant, candidates))
    if informal:
        alternatives: defaultdict[str, set[str]] = defaultdict(set)
        for name, seen in candidates.items():
            for variable in seen - {ARGUMENT}:
                alternatives[variable].add(name)
            if seen == {ARGUMENT}:
                symbols.add(name)
        symbols.update(name for names in alternatives.values() if len(names) > 1 for name in names)
    return symbols


def only_cleared(uses: Sequence[Use]) -> set[str]:
    """Variables that guards test, and that are only ever set to zero or false.

    Such a guard could never change unless the environment writes the variable too, as it does a
    timer.
    """
    tested = {name for use in uses if use.role == CONDITION for name in variables_in(use.term)}
    zeros = Literal(0), Literal(False)
    cleared = {use.role for use in uses if use.term in zeros}
    return (tested & cleared) - {use.role for use in uses if use.term not in zeros}


def _is_number(term: Expression) -> bool:
    if isinstance(term, Operation):
        return term.operator in ("+", "-", "*", "/", "%")
    return isinstance(term, Literal) and not isinstance(term.value, str)


def _looks_constant(name: str) -> bool:
    text = symbol_text(name)
    return len(text) > 1 and text.isupper() and " " not in text


def _partners(term: Expression, partner: str) -> Iterator[tuple[str, str]]:
    """Each name, with the variable that it is assigned to or is on the right of `==` with."""
    match term:
        case Variable(name):
            yield name, partner
        case Operation("==" | "!=", (Variable(left), Variable(right))):
            if _looks_constant(left):
                left, right = right, left
            yield from [(left, _TESTED), (right, left)]
        case Operation("if", (condition, then, otherwise)):
            yield from _partners(condition, _TESTED)
            yield from _partners(then, partner)
            yield from _partners(otherwise, partner)
        case Operation(operator, parts):
            logical = operator in ("and", "or", "not", "==", "!=")
            for part in parts:
                yield from _partners(part, _TESTED if logical else _CALCULATED)
