"""Sorts the names in a chart's code into variables, inputs and symbols, and makes identifiers."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from fewest.core.errors import Location, ModelError
from fewest.machines.language.expressions import (
    Expression,
    Literal,
    Variable,
    substitute,
    variables_in,
)
from fewest.machines.language.values import Kind
from fewest.machines.statecharts.chart import Assign, Chart, fresh_name
from fewest.machines.statecharts.nulls import IS_SET
from fewest.machines.statecharts.roles import only_cleared, symbol_text, symbols_among
from fewest.machines.statecharts.side_file import SideFile
from fewest.machines.statecharts.traversal import (
    all_statements,
    all_uses,
    replace_statements,
    replace_terms,
)
from fewest.machines.statecharts.vocabulary import Vocabulary, identifier

_EVENT_DATA = "_event.data"
_SYSTEM_VARIABLES = ("_sessionid", "_name", "_ioprocessors", "_x")


def name_variables(chart: Chart, side: SideFile, nullable: Collection[str]) -> Vocabulary:
    """Rename in place. The kinds in the result are yet to be inferred."""
    uses = all_uses(chart)
    assigned = {s.variable: s.location for s in all_statements(chart) if isinstance(s, Assign)}
    parameters = {name: arrow.location for arrow in chart.arrows() for name in arrow.parameters}
    places = parameters | assigned
    places |= {name: use.location for use in reversed(uses) for name in variables_in(use.term)}
    _refuse_members(places, assigned)

    event_data = {name for name in places if name.startswith(_EVENT_DATA)}
    given = {name for name in places if identifier(name) in side.given}
    unset = places.keys() - {*assigned, *parameters, *event_data, *given}
    undeclared = {name for name in unset if identifier(name) not in side.variables}
    symbols = {name for name in undeclared if symbol_text(name) in side.symbols}
    symbols |= symbols_among(undeclared - symbols, uses, chart.semantics.informal)
    guessed = unset - symbols
    if chart.semantics.informal:
        guessed |= only_cleared(uses) - given - parameters.keys()

    names = _identifiers(places.keys() - symbols)
    side.check_names(names.values())
    _rename(chart, names, symbols)
    flagged = {name + suffix for name in nullable for suffix in ("", IS_SET)}
    zeroed = assigned.keys() if chart.semantics.informal else assigned.keys() & flagged
    inputs = {names[name] for name in guessed | event_data}.union(side.inputs)
    return Vocabulary(
        kinds={name: Kind.INT for name in sorted(names.values()) if name not in side.constants},
        inputs=inputs,
        guessed={names[name] for name in guessed},
        event_data={names[name] for name in event_data},
        zeroed={names[name] for name in zeroed} - inputs,
    )


def _rename(chart: Chart, names: Mapping[str, str], symbols: Collection[str]) -> None:
    values: dict[str, Expression] = {name: Variable(new) for name, new in names.items()}
    values |= {name: Literal(symbol_text(name)) for name in symbols}
    replace_terms(chart, lambda use: substitute(use.term, values))
    replace_statements(
        chart, lambda s: (replace(s, variable=names[s.variable]) if isinstance(s, Assign) else s,)
    )
    for arrow in chart.arrows():
        arrow.parameters = tuple(names[name] for name in arrow.parameters)


def _refuse_members(places: Mapping[str, Location], assigned: Collection[str]) -> None:
    """`bulb.count` is a variable of its own, unless `bulb` is one too."""
    for name, location in places.items():
        from_event = name.split(".")[:2] == _EVENT_DATA.split(".")
        if name.startswith(_EVENT_DATA) and name.endswith(IS_SET):
            raise ModelError("Testing an event's data for null is not supported.", location)
        if name.rpartition(".")[0] in assigned:
            raise ModelError(f"'{name}' is not supported: values have no members.", location)
        if name.partition(".")[0] in _SYSTEM_VARIABLES:
            raise ModelError(f"The system variable '{name}' is not supported.", location)
        if name.partition(".")[0] == "_event" and not from_event:
            raise ModelError(f"'{name}' is not supported; '.name' and '.data' are.", location)


def _identifiers(written: Collection[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(written, key=lambda each: (each != identifier(each), each)):
        wanted = identifier(name)
        if name.startswith(_EVENT_DATA):
            wanted = identifier(name.removeprefix(_EVENT_DATA).strip(".") or "data")
            wanted = f"event_{wanted}" if wanted in taken else wanted
        names[name] = fresh_name(wanted, taken)
        taken.add(names[name])
    return names
