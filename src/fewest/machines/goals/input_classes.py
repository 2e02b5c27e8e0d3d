"""Divides the values of a transition's parameters into classes that the machine treats alike."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from fewest.machines.language.expressions import (
    COMPARISONS,
    METHODS,
    Expression,
    Literal,
    Operation,
    Variable,
    all_of,
    negation,
    subexpressions,
    variables_in,
)
from fewest.machines.language.values import Kind, Type
from fewest.machines.model import Machine, Transition

# A whole number with no more values than this has a class for each.
MAX_LISTED_VALUES = 8

# Conditions of which exactly one holds.
Factor = list[Expression]
# How a variable is compared with a literal, with the variable on the left.
_Test = tuple[str, Literal]

_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Classifier:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._on_arrival: defaultdict[tuple[str, str, str], list[_Test]] = defaultdict(list)
        self._later: defaultdict[str, list[_Test]] = defaultdict(list)
        for transition in machine.transitions:
            for name, test in filter(None, map(_literal_test, _atoms(transition))):
                if name in transition.parameters:
                    self._on_arrival[transition.source, transition.event, name].append(test)
                else:
                    self._later[name].append(test)

    def factors(self, transition: Transition) -> list[Factor]:
        """One for each parameter, and one for each further test that the transition makes."""
        factors = []
        for name in transition.parameters:
            tests = self._on_arrival[transition.source, transition.event, name] + self._later[name]
            factors.append(_classes(Variable(name), self._machine.variables[name], tests))
        for atom in dict.fromkeys(_atoms(transition)):
            if not _literal_test(atom) and set(variables_in(atom)) & set(transition.parameters):
                factors.append([atom, negation(atom)])
        return factors


def _atoms(transition: Transition) -> Iterator[Operation]:
    for expression in transition.expressions:
        for part in subexpressions(expression):
            if isinstance(part, Operation) and part.operator in (*COMPARISONS, *METHODS, "in"):
                yield part


def _literal_test(atom: Operation) -> tuple[str, _Test] | None:
    match atom.operands:
        case Variable(name), Literal() as literal if atom.operator in _MIRRORED:
            return name, (atom.operator, literal)
        case Literal() as literal, Variable(name) if atom.operator in _MIRRORED:
            return name, (_MIRRORED[atom.operator], literal)
    return None


def _classes(variable: Variable, of: Type, tests: list[_Test]) -> Factor:
    def compared(relation: str, literal: Literal) -> Expression:
        return Operation(relation, (variable, literal))

    if of.kind is Kind.BOOL:
        return [variable, negation(variable)]
    if of.symbols:
        return [compared("==", Literal(symbol, symbol)) for symbol in of.symbols]
    if of.kind is Kind.STR:
        texts = list(dict.fromkeys(literal for _, literal in tests)) or [Literal("")]
        return [*(compared("==", t) for t in texts), all_of(compared("!=", t) for t in texts)]
    if of.kind is Kind.INT and of.low is not None and of.high is not None:
        values = range(int(of.low), int(of.high) + 1)
        if of.high - of.low < MAX_LISTED_VALUES:
            return [compared("==", Literal(value)) for value in values]
    cuts = _cuts(tests or _usual_tests(of))
    classes = []
    for low, high in pairwise([None, *cuts, None]):
        if low and high and low[0] == high[0]:
            classes.append(compared("==", low[0]))
        else:
            above = [compared(">" if low[1] else ">=", low[0])] if low else []
            below = [compared("<=" if high[1] else "<", high[0])] if high else []
            classes.append(all_of(above + below))
    return classes


def _usual_tests(of: Type) -> list[_Test]:
    """Where nothing compares a number, its classes are its declared ends, or else its signs."""
    ends = [end for end in (of.low, of.high) if end is not None]
    return [("==", Literal(value)) for value in ends or [0]]


def _cuts(tests: list[_Test]) -> list[tuple[Literal, bool]]:
    """Where a test's answer changes, in order: just above a literal (True), or just below it."""
    sides = {"<": [False], ">=": [False], "<=": [True], ">": [True]}
    cuts = dict.fromkeys(
        (literal, above)
        for relation, literal in tests
        for above in sides.get(relation, [False, True])
    )
    return sorted(cuts, key=lambda cut: (cut[0].value, cut[1]))
