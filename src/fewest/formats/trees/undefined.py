"""Finds comparisons that decide something where they have nothing to compare.

Such a comparison is false, but its author may have meant it to pass. The rule then has two
readings, unless it comes out the same either way in every test.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from fewest.core.errors import LimitError
from fewest.trees.conditions import ConditionSolver
from fewest.trees.formulas import (
    FALSE,
    TRUE,
    And,
    Arithmetic,
    Between,
    Compare,
    Formula,
    Iff,
    Not,
    Or,
    Term,
    ValueOf,
    all_of,
    any_of,
    negation,
    parts,
)
from fewest.trees.model import TreeModel
from fewest.trees.nodes import Node
from fewest.trees.parameters import Parameter
from fewest.trees.validity import RowSets

DIVISIONS = ("/", "//", "%", "quot", "rem")


class NoNumber(NamedTuple):
    """A value that a comparison cannot read. None stands for the parameter's being absent."""

    parameter: Parameter
    value: Node | None

    @property
    def formula(self) -> Formula:
        return self.value or Not(self.parameter.node)

    @property
    def is_expected(self) -> bool:
        """Nobody takes an absent or an invalid value to be large or small."""
        if self.value is None:
            return True
        return self.parameter.is_invalid(self.parameter.values.index(self.value))


class ZeroDivisor(NamedTuple):
    divisor: Term

    @property
    def formula(self) -> Formula:
        return Compare("=", self.divisor, 0)

    @property
    def is_expected(self) -> bool:
        return True


Gap = NoNumber | ZeroDivisor


class Doubt(NamedTuple):
    comparison: Compare
    gap: Gap


class _Question(NamedTuple):
    """Does the formula change, in a test that meets `context`, if some comparisons pass?

    They are those that it wants true, or else those that it wants false, at the gaps that `count`.
    """

    formula: Formula
    wanted: bool
    counts: Callable[[Gap], bool]
    context: Formula = TRUE


def gaps_of(model: TreeModel, part: Formula | Term) -> Iterator[Gap]:
    if isinstance(part, ValueOf):
        parameter = model.parameter_of[part.parameter]
        pairs = zip(parameter.values, part.table, strict=True)
        yield from (NoNumber(parameter, value) for value, meaning in pairs if meaning is None)
        if parameter.condition is not None:
            yield NoNumber(parameter, None)
    # An absent parameter equals nothing, and that is all that `=` can mean.
    elif not _is_plain_equality(part):
        for each in parts(part):
            yield from gaps_of(model, each)
        if isinstance(part, Arithmetic) and part.operator in DIVISIONS:
            yield from map(ZeroDivisor, filter(_may_be_zero, part.operands[1:]))


def _may_be_zero(term: Term) -> bool:
    return 0 in term.table if isinstance(term, ValueOf) else isinstance(term, Arithmetic)


def _is_plain_equality(part: Formula | Term) -> bool:
    return (
        isinstance(part, Compare)
        and part.comparison in ("=", "!=")
        and not any(isinstance(side, Arithmetic) for side in parts(part))
    )


def first_doubt(model: TreeModel) -> Doubt | None:
    questions = [each for each in _questions(model) if any(gaps_of(model, each.formula))]
    changes = {each: _change(model, each) for each in questions}
    changes = {each: change for each, change in changes.items() if change != FALSE}
    if not changes:
        return None
    # A test that another rule removes for a plain reason is beyond doubt.
    lenient = {
        each.formula: any_of([each.formula, _passing(model, each)])
        for each in changes
        if each.counts is _any_gap
    }
    rules = [replace(rule, formula=lenient.get(rule.formula, rule.formula)) for rule in model.rules]
    try:
        solver = ConditionSolver(replace(model, rules=rules), changes.values())
    except LimitError:
        # Most divisors are never 0, so one that cannot be checked is trusted.
        doubts = (doubt for question in changes for doubt in _candidates(model, question))
        return next((doubt for doubt in doubts if isinstance(doubt.gap, NoNumber)), None)
    for question, change in changes.items():
        if row := solver.find([change]):
            return _culprit(model, question, RowSets(model, [row]))
    return None


def _any_gap(gap: Gap) -> bool:
    return True


def _is_present(gap: Gap) -> bool:
    return isinstance(gap, ZeroDivisor) or gap.value is not None


def _questions(model: TreeModel) -> Iterator[_Question]:
    for rule in model.rules:
        yield _Question(rule.formula, True, _any_gap)
        yield _Question(rule.formula, False, lambda g: not g.is_expected)
    for expectation in model.expectations:
        earlier: list[Formula] = []
        for formula, _ in expectation.cases:
            for wanted in True, False:
                yield _Question(formula, wanted, _is_present, all_of(earlier))
            earlier.append(negation(formula))


def _change(model: TreeModel, question: _Question, spared: Collection[Compare] = ()) -> Formula:
    passing = _passing(model, question, spared)
    if passing == question.formula:
        return FALSE
    after, before = (passing, question.formula) if question.wanted else (question.formula, passing)
    return all_of([question.context, after, negation(before)])


def _passing(model: TreeModel, question: _Question, spared: Collection[Compare] = ()) -> Formula:
    def rewritten(part: Formula, wanted: bool | None) -> Formula:
        """`wanted` is None where the formula may want the part either way."""
        match part:
            case Compare() if wanted in (None, question.wanted) and part not in spared:
                gaps = filter(question.counts, gaps_of(model, part))
                return any_of([part, *(gap.formula for gap in gaps)])
            case Not(operand):
                return Not(rewritten(operand, None if wanted is None else not wanted))
            case And(operands) | Or(operands):
                return type(part)(tuple(rewritten(each, wanted) for each in operands))
            case Iff(left, right):
                return Iff(rewritten(left, None), rewritten(right, None))
            case Between(low, high, operands):
                return Between(low, high, tuple(rewritten(each, None) for each in operands))
        return part

    return rewritten(question.formula, True)


def _candidates(model: TreeModel, question: _Question) -> Iterator[Doubt]:
    waiting: list[Formula | Term] = [question.formula]
    while waiting:
        if isinstance(part := waiting.pop(), Compare):
            gaps = filter(question.counts, gaps_of(model, part))
            yield from (Doubt(part, gap) for gap in gaps)
        else:
            waiting += reversed(parts(part))


def _culprit(model: TreeModel, question: _Question, test: RowSets) -> Doubt:
    """A comparison without whose passing the formula would not change in this test."""
    doubts = [each for each in _candidates(model, question) if test.satisfying(each.gap.formula)]
    spared = []
    for doubt in doubts:
        spared.append(doubt.comparison)
        if not test.satisfying(_change(model, question, spared)):
            break
    return doubt
