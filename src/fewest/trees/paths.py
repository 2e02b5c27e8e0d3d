"""Finding a node by its dotted path, or by any tail of it."""

from collections.abc import Callable, Sequence
from functools import cached_property

from fewest.core.errors import Location, ModelError, did_you_mean
from fewest.trees.model import TreeModel
from fewest.trees.nodes import Node
from fewest.trees.parameters import ROOT_COLUMN, Parameter

# Meanings that the message for an ambiguous name lists.
MEANINGS_SHOWN = 6


class PathIndex:
    """A name is a sequence of segments, though a dot inside a node's name also matches one."""

    def __init__(self, model: TreeModel) -> None:
        self.model = model
        self._labels: dict[Parameter, dict[str, Node]] = {}

    @cached_property
    def _paths(self) -> dict[Node, str]:
        paths = {node: node.path for node in self.model.nodes[1:]}
        if self.model.root.is_parameter:
            paths[self.model.root] = ROOT_COLUMN
        return paths

    @cached_property
    def _by_ending(self) -> dict[tuple[str, ...], list[Node]]:
        """Nodes by the last one and the last two pieces of their paths, whatever the case."""
        index: dict[tuple[str, ...], list[Node]] = {}
        for node, path in self._paths.items():
            ending = _ending(path)
            for key in {ending, ending[-1:]}:
                index.setdefault(key, []).append(node)
        return index

    def matches(
        self, segments: Sequence[str], suitable: Callable[[Node], bool] | None = None
    ) -> list[Node]:
        """The best meanings of a name: a whole path beats a tail.

        Letter case is ignored only where no node is spelt exactly so.
        """
        name, paths = ".".join(segments), self._paths
        folded = f".{name}".casefold()
        alike = [
            node
            for node in self._by_ending.get(_ending(name), ())
            if f".{paths[node]}".casefold().endswith(folded)
        ]
        exact = [node for node in alike if paths[node].endswith(name)]
        found = list(filter(suitable, exact or alike))
        preferences: list[Callable[[Node], bool]] = [
            lambda node: len(paths[node]) == len(name),
            lambda node: node.names[-len(segments) :] == tuple(segments),
        ]
        for preferred in preferences:
            if len(found) > 1:
                found = list(filter(preferred, found)) or found
        return found

    def node(self, segments: Sequence[str], location: Location) -> Node:
        if found := self._one(segments, self.matches(segments), location):
            return found
        name = ".".join(segments)
        pieces = name.count(".") + 1
        known = {".".join(path.split(".")[-pieces:]) for path in self._paths.values()}
        known |= {node.name for node in self._paths}
        raise ModelError(f"The tree has no '{name}'.{did_you_mean(name, sorted(known))}", location)

    def parameter(self, segments: Sequence[str], location: Location) -> Parameter:
        if found := self.parameter_if_any(segments, location):
            return found
        name = ".".join(segments)
        if self.matches(segments):
            raise ModelError(f"'{name}' is not a parameter: it has no list of values.", location)
        hint = did_you_mean(name, [parameter.column for parameter in self.model.parameters])
        raise ModelError(f"The tree has no parameter '{name}'.{hint}", location)

    def parameter_if_any(self, segments: Sequence[str], location: Location) -> Parameter | None:
        parameter_of = self.model.parameter_of
        node = self._one(segments, self.matches(segments, parameter_of.__contains__), location)
        return parameter_of[node] if node else None

    def no_such_value(
        self, parameter: Parameter, segments: Sequence[str], location: Location
    ) -> ModelError:
        name = ".".join(segments)
        hint = did_you_mean(name, parameter.labels)
        return ModelError(f"{parameter.column} has no value '{name}'.{hint}", location)

    def value_if_any(
        self, parameter: Parameter, segments: Sequence[str], location: Location
    ) -> Node | None:
        """A value of the parameter, or an xor-node that groups some."""
        if parameter not in self._labels:
            aliases = {alias: node for node in parameter.values for alias in node.aliases}
            labels = dict(zip(parameter.labels, parameter.values, strict=True))
            self._labels[parameter] = aliases | labels
        if labelled := self._labels[parameter].get(".".join(segments)):
            return labelled

        def belongs(node: Node) -> bool:
            owners = (above for above in node.lineage() if above.is_parameter)
            return node.is_alternative and next(owners) is parameter.node

        return self._one(segments, self.matches(segments, belongs), location)

    def _one(self, segments: Sequence[str], found: list[Node], location: Location) -> Node | None:
        if len(found) > 1:
            shown = " or ".join(self._paths[node] for node in found[:MEANINGS_SHOWN])
            more = (
                f", or {len(found) - MEANINGS_SHOWN:,} more" if len(found) > MEANINGS_SHOWN else ""
            )
            cause = f"'{'.'.join(segments)}' could mean {shown}{more}. Give more of its path."
            raise ModelError(cause, location)
        return found[0] if found else None

    def shortest(self, node: Node) -> Sequence[str]:
        """The fewest segments that mean this node and no other."""
        names = node.names or (ROOT_COLUMN,)
        for length in range(1, len(names)):
            if self.matches(names[-length:]) == [node]:
                return names[-length:]
        return names


def _ending(path: str) -> tuple[str, ...]:
    return tuple(path.casefold().rsplit(".", 2)[-2:])
