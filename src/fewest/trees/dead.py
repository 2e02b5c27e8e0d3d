"""Nodes that no test case holds, and the rules that kill them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from fewest.core.budget import UndecidedError
from fewest.core.wording import counted, listing
from fewest.engines.covering_arrays.problem import Row, Value
from fewest.trees.formulas import Rule
from fewest.trees.nodes import Node
from fewest.trees.sat_queries import SatQueries, listed

# Finding the rules takes many calls to the solver, so warnings explain only the first nodes.
DEAD_NODES_SHOWN = 10
# Where the job is not to check the model, fewer are named, and long reasons only by their lines.
DEAD_NODES_IN_BRIEF = 3
LONGEST_BRIEF_REASON = 120
# More nodes than this beneath a dead one are only counted.
DESCENDANTS_NAMED = 4


@dataclass(frozen=True, eq=False)
class DeadNode:
    """`name` is the node's path, or the name of a feature that can never be selected."""

    node: Node
    name: str
    _queries: SatQueries = field(repr=False)

    @cached_property
    def rules(self) -> list[Rule]:
        """Rules that together kill the node, of which none can be spared."""
        model = self._queries.model
        values = model.deciding_values(self.node) or []
        index = values[0][0]
        others = {(index, value) for value in range(model.parameters[index].size)} - set(values)
        return self._queries.blame_values((), sorted(others))


def dead_nodes(queries: SatQueries, rows: Sequence[Row] = ()) -> list[DeadNode]:
    """The dead nodes in the order written. Valid `rows` spare the solver the values they hold."""
    model = queries.model
    if not model.all_rules:
        return []
    if model.is_feature_model:
        # A feature that can never be left out is no fault of the model.
        dead = _dead_values(queries, [(p.index, 0) for p in model.parameters], rows)
        return [
            DeadNode(parameter.values[0], parameter.column, queries)
            for parameter in model.parameters
            if (parameter.index, 0) in dead
        ]
    dead = _dead_values(queries, list(model.position_of.values()), rows)
    return [
        DeadNode(node, node.path, queries)
        for node in (model.nodes if dead else ())
        if (values := model.deciding_values(node)) and dead.issuperset(values)
    ]


def _dead_values(queries: SatQueries, values: Sequence[Value], rows: Sequence[Row]) -> set[Value]:
    seen = [set(column) for column in zip(*rows, strict=True)]
    unseen = {(p, v): None for p, v in values if not seen or v not in seen[p]}
    dead = set()
    while unseen:
        value, _ = unseen.popitem()
        # Only a value that is proved dead is called so.
        with suppress(UndecidedError):
            if not queries.allows([value]):
                dead.add(value)
            elif unseen:
                for held in enumerate(queries.find([value], preferred=list(unseen)) or ()):
                    unseen.pop(held, None)
    return dead


def dead_warnings(dead: Sequence[DeadNode], *, in_full: bool = False) -> list[str]:
    """A sentence for each dead node whose parent lives."""
    nodes = {entry.node for entry in dead}
    topmost = [entry for entry in dead if entry.node.parent not in nodes]
    shown = DEAD_NODES_SHOWN if in_full else DEAD_NODES_IN_BRIEF
    warnings = []
    for entry in topmost[:shown]:
        beneath = [node.name for node in entry.node.walk()][1:]
        names = (
            ", ".join(beneath)
            if len(beneath) <= DESCENDANTS_NAMED
            else counted(len(beneath), "node")
        )
        also = f" (and {names} beneath it)" if beneath else ""
        reason = _reason(entry.rules, in_full)
        warnings.append(f"No test can hold {entry.name}{also}, because of{reason}.")
    if rest := topmost[shown:]:
        warnings.append(f"No test can hold {len(rest):,} more; the JSON of `check` lists them all.")
    return warnings


def _reason(rules: Sequence[Rule], in_full: bool) -> str:
    text, lines = listed(rules), [rule.location.line or 0 for rule in rules]
    if in_full or len(text) <= LONGEST_BRIEF_REASON or not all(lines):
        return f": {text}"
    numbers = [str(line) for line in sorted(set(lines))]
    return f" {'lines' if len(numbers) > 1 else 'line'} {listing(numbers)}"
