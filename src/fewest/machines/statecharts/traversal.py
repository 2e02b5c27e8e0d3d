"""Visits, or replaces, every piece of code in a chart."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from fewest.core.errors import Location
from fewest.machines.language.expressions import Expression, Variable, substitute, variables_in
from fewest.machines.statecharts.chart import (
    Arrow,
    Assign,
    Branch,
    Chart,
    Code,
    Emit,
    Send,
    Statement,
    statements,
)

# Where a term stands, unless it is the value of an assignment.
CONDITION = "(condition)"
ARGUMENT = "(argument)"


class Use(NamedTuple):
    term: Expression
    # CONDITION, ARGUMENT, or the variable that is assigned.
    role: str
    location: Location


def _arrows(chart: Chart) -> Iterator[Arrow]:
    for state in chart.root.walk():
        yield from state.arrows
        if state.default:
            yield state.default


def all_statements(chart: Chart) -> Iterator[Statement]:
    yield from statements(chart.setup)
    for state in chart.root.walk():
        yield from statements(state.on_entry + state.on_exit)
    for arrow in _arrows(chart):
        yield from statements(arrow.code)


def _with_statements(code: Code, change: Callable[[Statement], Code]) -> Code:
    result: list[Statement] = []
    for each in code:
        if isinstance(each, Branch):
            then, otherwise = (_with_statements(c, change) for c in (each.then, each.otherwise))
            each = replace(each, then=then, otherwise=otherwise)
        result += change(each)
    return tuple(result)


def _with_terms(statement: Statement, change: Callable[[Use], Expression]) -> Statement:
    def at(term: Expression, role: str) -> Expression:
        return change(Use(term, role, statement.location))

    if isinstance(statement, Send):
        statement = replace(statement, name=at(statement.name, ARGUMENT))
    match statement:
        case Assign(variable, value):
            return replace(statement, value=at(value, variable))
        case Branch(condition):
            return replace(statement, condition=at(condition, CONDITION))
        case Emit(_, arguments) | Send(_, arguments):
            return replace(statement, arguments=tuple(at(each, ARGUMENT) for each in arguments))
    return statement


def replace_statements(chart: Chart, change: Callable[[Statement], Code]) -> None:
    chart.setup = _with_statements(chart.setup, change)
    for state in chart.root.walk():
        state.on_entry = _with_statements(state.on_entry, change)
        state.on_exit = _with_statements(state.on_exit, change)
    for arrow in _arrows(chart):
        arrow.code = _with_statements(arrow.code, change)


def replace_terms(chart: Chart, change: Callable[[Use], Expression]) -> None:
    replace_statements(chart, lambda statement: (_with_terms(statement, change),))
    for arrow in _arrows(chart):
        if arrow.guard:
            arrow.guard = change(Use(arrow.guard, CONDITION, arrow.location))


def renamed(term: Expression, rename: Callable[[str], str]) -> Expression:
    return substitute(term, {name: Variable(rename(name)) for name in variables_in(term)})


def rename_variables(code: Code, rename: Callable[[str], str]) -> Code:
    def change(statement: Statement) -> Code:
        if isinstance(statement, Assign):
            statement = replace(statement, variable=rename(statement.variable))
        return (_with_terms(statement, lambda use: renamed(use.term, rename)),)

    return _with_statements(code, change)


def all_uses(chart: Chart) -> list[Use]:
    found: list[Use] = []

    def noted(use: Use) -> Expression:
        found.append(use)
        return use.term

    replace_terms(chart, noted)
    return found
