"""Covers sub-models as PICT does: the rows of each become the values of one compound parameter.

That keeps the distinct configurations of a sub-model few, and combines each with the rest. Every
valid row of the compound model expands to a valid row of the original.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fewest.core.budget import Budget
from fewest.engines.covering_arrays.problem import FREE, Group, Row
from fewest.trees.formulas import (
    And,
    Arithmetic,
    Between,
    Compare,
    Iff,
    Not,
    Or,
    Rule,
    ValueOf,
    any_of,
    implies,
)
from fewest.trees.generate import cover_goals
from fewest.trees.goals import TupleGoals
from fewest.trees.model import TreeModel
from fewest.trees.nodes import Node, NodeKind

# The values of a sub-model's parameters in one of its rows.
Configuration = tuple[int, ...]


class Compounds:
    """A flat model whose parameters each stand for some of another's, in a few configurations."""

    def __init__(
        self, original: TreeModel, parts: Sequence[tuple[Sequence[int], Sequence[Configuration]]]
    ) -> None:
        self._original = original
        self._parts = parts
        # Each original parameter is read from the first part that has it, at some position.
        self._source: dict[int, tuple[int, int]] = {}
        for part, (members, _) in enumerate(parts):
            for position, member in enumerate(members):
                self._source.setdefault(member, (part, position))
        self._nodes = [self._parameter(part) for part in range(len(parts))]
        self._holders: dict[Node, list[Node]] = {node: [] for node in original.position_of}
        for member, (part, position) in self._source.items():
            for node, configuration in zip(self._nodes[part].children, parts[part][1], strict=True):
                self._holders[self._value(member, configuration[position])].append(node)
        rules = [replace(rule, formula=self._translated(rule.formula)) for rule in original.rules]
        self.model = TreeModel(
            Node("", NodeKind.AND, self._nodes),
            rules + self._agreements(),
            file=original.file,
            strength=original.strength,
        )

    def compress(self, row: Row) -> list[int]:
        """A row of the original, in which each part is either wholly set or wholly free."""
        cells = ((tuple(row[p] for p in members), known) for members, known in self._parts)
        return [FREE if FREE in held else known.index(held) for held, known in cells]

    def expand(self, row: Row) -> list[int]:
        sources = (self._source[member] for member in range(len(self._source)))
        return [self._parts[part][1][row[part]][position] for part, position in sources]

    def _value(self, parameter: int, value: int) -> Node:
        return self._original.parameters[parameter].values[value]

    def _parameter(self, part: int) -> Node:
        members, configurations = self._parts[part]
        values = []
        for index, configuration in enumerate(configurations):
            # Two parts may share an invalid value, which must still count as one.
            own = [
                self._value(member, value)
                for member, value in zip(members, configuration, strict=True)
                if self._source[member][0] == part
            ]
            weight = max((value.weight for value in own), default=1)
            values.append(Node(str(index), weight=weight, invalid=any(v.invalid for v in own)))
        result = self._original.parameters[members[0]].node.result
        return Node(str(part), NodeKind.XOR, values, result=result)

    def _agreements(self) -> list[Rule]:
        """Rules that make overlapping parts give their shared parameters the same values."""
        rules = []
        for part, (members, configurations) in enumerate(self._parts):
            shared = [(at, p) for at, p in enumerate(members) if self._source[p][0] != part]
            for node, configuration in zip(self._nodes[part].children, configurations, strict=True):
                for position, member in shared:
                    same = self._translated(self._value(member, configuration[position]))
                    rules.append(Rule(implies(node, same), "overlapping sub-models agree"))
        return rules

    def _translated(self, expression: Any) -> Any:
        match expression:
            case Node():
                return any_of(self._holders[expression])
            case ValueOf(parameter, table):
                part, position = self._source[self._original.parameter_of[parameter].index]
                meanings = (table[held[position]] for held in self._parts[part][1])
                return ValueOf(self._nodes[part], tuple(meanings))
            case Not(operand):
                return Not(self._translated(operand))
            case And() | Or() | Between() | Arithmetic():
                operands: Any = tuple(map(self._translated, expression.operands))
                return replace(expression, operands=operands)
            case Iff() | Compare():
                left, right = map(self._translated, (expression.left, expression.right))
                return replace(expression, left=left, right=right)
        return expression


def compound(
    goals: TupleGoals, budget: Budget, seed: int, seeds: Sequence[Row]
) -> tuple[Compounds, list[Row]]:
    """The model with each focus made one parameter, and the seeds in its terms."""
    model = goals.model
    # Rules may link sub-models, so rows chosen apart might never fit together. Each sub-model in
    # turn therefore fills in the same seed rows, of which one must be free of invalid values.
    shared_rows = [list(seed) for seed in seeds]
    if all(goals.is_negative(goals.sat.complete(seed) or seed) for seed in seeds):
        shared_rows.append([FREE] * len(model.parameters))
    parts: list[tuple[Sequence[int], Sequence[Configuration]]] = []
    for focus in model.focuses:
        members = sorted(model.parameter_of[node].index for node in focus.parameters)
        alone = TupleGoals(model)
        alone.groups = [Group(members, min(focus.strength, len(members)))]
        rows = cover_goals(alone, budget, seed=seed, seeds=shared_rows, with_outcomes=False).rows
        for shared_row, row in zip(shared_rows, rows, strict=False):
            for member in members:
                shared_row[member] = row[member]
        parts.append((members, sorted({tuple(row[p] for p in members) for row in rows})))
    grouped = {member for members, _ in parts for member in members}
    parts += (
        ([parameter.index], [(value,) for value in range(parameter.size)])
        for parameter in model.parameters
        if parameter.index not in grouped
    )
    compounds = Compounds(model, parts)
    return compounds, [compounds.compress(shared_row) for shared_row in shared_rows[: len(seeds)]]
