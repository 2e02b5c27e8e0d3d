"""A tree seen as a table: its parameters, their values, and the names of both."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from fewest.trees.nodes import Node, NodeKind

# The root has no name, so where it is a parameter its column borrows the key that it is under.
ROOT_COLUMN = "tree"
# The dummy value that flattening gives to a parameter that can be absent.
ABSENT = "(absent)"


@dataclass(frozen=True, eq=False, slots=True)
class Parameter:
    """A column. A row holds an index into `values`, or `absent`."""

    index: int
    node: Node
    column: str
    values: Sequence[Node]
    labels: Sequence[str]
    # The nearest enclosing value: the parameter is present exactly when that is.
    condition: Node | None

    @property
    def absent(self) -> int | None:
        """The index that stands for "absent", if the parameter can be."""
        return None if self.condition is None else len(self.values)

    @property
    def size(self) -> int:
        return len(self.values) + (self.condition is not None)

    def is_invalid(self, value: int) -> bool:
        return any(node.invalid for node in self._groups_of(value))

    def weight(self, value: int) -> float:
        return prod(node.weight for node in self._groups_of(value))

    def _groups_of(self, value: int) -> list[Node]:
        """A value and the xor-nodes that hold it, up to the parameter."""
        nodes = []
        node = self.values[value] if value < len(self.values) else None
        while node is not None and node is not self.node:
            nodes.append(node)
            node = node.parent
        return nodes


def parameters_of(root: Node) -> list[Parameter]:
    """The parameters in the order written, which puts each after the one that encloses it."""
    nodes = [node for node in root.walk() if node.is_parameter]
    columns = shortest_tails([node.names or (ROOT_COLUMN,) for node in nodes])
    parameters = []
    for index, (node, column) in enumerate(zip(nodes, columns, strict=True)):
        values = node.choices()
        parameters.append(
            Parameter(index, node, column, values, _labels(node, values), enclosing_value(node))
        )
    return parameters


def enclosing_value(node: Node) -> Node | None:
    """The nearest child of an xor-node, from `node` upwards; None if `node` is always present."""
    while node.parent is not None:
        if node.parent.kind is NodeKind.XOR:
            return node
        node = node.parent
    return None


def _labels(parameter: Node, values: Sequence[Node]) -> list[str]:
    names = [value.name for value in values]
    if len(set(names)) == len(names):
        return names
    depth = len(parameter.names)
    return shortest_tails([value.names[depth:] for value in values])


def shortest_tails(paths: Sequence[Sequence[str]]) -> list[str]:
    """For each path its shortest dotted tail that ends no other path, or else the whole of it."""
    tails: dict[int, str] = {}
    uses: Counter[str] = Counter()
    length = 0
    while len(tails) < len(paths):
        length += 1
        current = {
            i: ".".join(path[-length:]) for i, path in enumerate(paths) if len(path) >= length
        }
        uses.update(current.values())
        for index, tail in current.items():
            if uses[tail] == 1 or length == len(paths[index]):
                tails.setdefault(index, tail)
    return [tails[index] for index in range(len(paths))]
