"""Spreads a machine's tests over the configurations that a tree describes.

This joins the two kinds of model, which know nothing of each other. The tree's own suite gives the
configurations. Each distinct binding of the machine's constants is a variant of the machine, with
a suite of its own, and the result is picked from those suites.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from fewest.core.budget import Budget
from fewest.core.errors import ModelError
from fewest.core.names import without_punctuation
from fewest.engines.covering_arrays.problem import FREE, Row
from fewest.engines.covering_arrays.problem import Value as Choice
from fewest.machines.change.comparison import compare
from fewest.machines.criteria.selection import goals_for
from fewest.machines.generate import generate_for
from fewest.machines.generation.spreading import ConfiguredSuite, Variant, spread
from fewest.machines.goals.goal import Subject
from fewest.machines.language.expressions import Literal, subexpressions
from fewest.machines.language.values import Type, Value, kind_of, show_value, to_value
from fewest.machines.model import Machine
from fewest.trees.generate import generate
from fewest.trees.model import TreeModel
from fewest.trees.parameters import Parameter
from fewest.trees.sat_queries import SatQueries

# Bindings tried beyond those of the n-wise configurations, for goals that none of them allows.
MAX_FURTHER_BINDINGS = 200

_Binding = tuple[tuple[str, Value], ...]


def generate_configured(
    machine: Machine,
    tree: TreeModel,
    *,
    since: Machine | None = None,
    cover: Sequence[str] = (),
    strength: int | None = None,
    max_tests: int | None = None,
    seconds: float | None = None,
    **search: Any,
) -> ConfiguredSuite:
    """`search` holds the other options of `generate_for`."""
    clock, binder = Budget(time=seconds), _Binder(machine, tree)
    budget = Budget(effort=search.get("effort", 1), time=seconds and seconds / 10)
    configurations = generate(tree, strength=strength, budget=budget, seed=search.get("seed", 0))

    def variant(rows: list[Row], wanted: set[Subject] | None, share: float) -> Variant:
        constants = dict(binder.binding(rows[0]))
        bound = machine.with_constants(constants)
        change = compare(_with_shared(since, constants), bound) if since else None
        goals = goals_for(bound, change, cover, strength or 2)
        suite = generate_for(
            bound,
            [goal for goal in goals if wanted is None or goal.subject in wanted],
            change=change,
            seconds=clock.seconds_left and clock.seconds_left * share,
            **search,
        )
        return Variant(suite, list(map(binder.configuration, rows)), is_required=wanted is None)

    alike: dict[_Binding, list[Row]] = {}
    for each in configurations.rows:
        alike.setdefault(binder.binding(each), []).append(each)
    variants: list[Variant] = []
    for done, rows in enumerate(alike.values()):
        variants.append(variant(rows, None, 1 / (len(alike) - done + 1)))
        if variants[-1].suite.interrupted:
            break

    tried_all = not variants[-1].suite.interrupted
    unmet = _unmet(variants)
    for tried, row in enumerate(binder.further_rows(set(alike), unmet) if unmet else ()):
        if (
            not unmet
            or tried == MAX_FURTHER_BINDINGS
            or variants[-1].suite.interrupted
            or clock.stopped
        ):
            tried_all = False
            break
        variants.append(variant([row], unmet, 1 / 4))
        unmet = _unmet(variants)
    suite = spread(machine, variants, max_tests, tried_all=tried_all)
    return replace(suite, notes=[*configurations.warnings, *suite.notes])


def _with_shared(old: Machine, constants: dict[str, Value]) -> Machine:
    """The earlier version runs under the same configuration, as far as it has its constants."""
    return old.with_constants({n: value for n, value in constants.items() if n in old.constants})


def _unmet(variants: Sequence[Variant]) -> set[Subject]:
    outcomes = [outcome for each in variants for outcome in each.suite.outcomes]
    covered = {outcome.subject for outcome in outcomes if outcome.status == "covered"}
    return {outcome.subject for outcome in outcomes} - covered


@dataclass
class _Binder:
    """A parameter sets the constant of its name. The others only label a test."""

    machine: Machine
    tree: TreeModel

    def __post_init__(self) -> None:
        self.names: dict[int, str] = {}
        self.values: dict[int, list[Value]] = {}
        for parameter in self.tree.parameters:
            if name := self._constant_for(parameter):
                self.names[parameter.index] = name
                self.values[parameter.index] = self._values_of(parameter, name)

    def _constant_for(self, parameter: Parameter) -> str | None:
        column, place = parameter.column, parameter.node.location
        if column in self.machine.variables:
            raise ModelError(
                f"'{column}' is a variable of the machine. A configuration can set only constants.",
                place,
            )
        if column in self.machine.constants:
            return column
        spelt = {without_punctuation(column), without_punctuation(parameter.node.name)}
        name = next(
            (each for each in self.machine.constants if without_punctuation(each) in spelt), None
        )
        if name and (
            name in self.names.values() or any(p.column == name for p in self.tree.parameters)
        ):
            raise ModelError(f"Two parameters would set the constant '{name}'.", place)
        return name

    def _values_of(self, parameter: Parameter, name: str) -> list[Value]:
        """The values by index, ending with the machine's own, which holds where it is absent."""
        default = self.machine.constants[name]
        wanted, values = Type(kind_of(default)), []
        for node in parameter.values:
            values.append(to_value(node.name, wanted.kind, node.location))
            if not wanted.holds(values[-1]):
                raise ModelError(
                    f"'{node.name}' does not fit the constant {name} = {show_value(default)}, whose"
                    f" type is {wanted}.",
                    node.location,
                )
        return [*values, default]

    def binding(self, row: Row) -> _Binding:
        return tuple((name, self.values[index][row[index]]) for index, name in self.names.items())

    def configuration(self, row: Row) -> dict[str, Value]:
        settings: dict[str, Value] = {}
        for parameter, value in zip(self.tree.parameters, row, strict=True):
            if value != parameter.absent and parameter.index in self.names:
                settings[self.names[parameter.index]] = self.values[parameter.index][value]
            elif value != parameter.absent:
                settings[parameter.column] = parameter.labels[value]
        return settings

    def further_rows(self, seen: set[_Binding], unmet: set[Subject]) -> Iterator[Row]:
        """A row for each other binding. Those that vary an unmet goal's own guard come first."""
        oracle = SatQueries(self.tree)
        guarded = (
            self._read_by(each.transition or each.later or each.modification) for each in unmet
        )
        for parameters in chain(sorted(set(guarded)), [tuple(self.names)]):
            for held in self._choices(oracle, parameters, ()):
                partial = [dict(held).get(p.index, FREE) for p in self.tree.parameters]
                row = oracle.complete(partial)
                if row is not None and self.binding(row) not in seen:
                    seen.add(self.binding(row))
                    yield row

    def _read_by(self, name: str | None) -> tuple[int, ...]:
        transition = self.machine.by_id.get(name or "")
        parts = subexpressions(transition.guard) if transition else ()
        read = {part.name for part in parts if isinstance(part, Literal)}
        return tuple(index for index, constant in self.names.items() if constant in read)

    def _choices(
        self, oracle: SatQueries, parameters: Sequence[int], held: tuple[Choice, ...]
    ) -> Iterator[tuple[Choice, ...]]:
        if len(held) == len(parameters):
            yield held
            return
        parameter = parameters[len(held)]
        for value in range(self.tree.parameters[parameter].size):
            if oracle.allows(more := (*held, (parameter, value))):
                yield from self._choices(oracle, parameters, more)
