"""The three steps of Do et al. (2013) that turn any tree into a flat one.

Their theorem: keeping only the original leaves maps the flat tree's test cases one-to-one onto the
original's. As printed, the steps need four mends for it to hold; each is marked where it is made.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from fewest.trees.formulas import Rule
from fewest.trees.nodes import Kind, Node
from fewest.trees.parameters import ABSENT


@dataclass(eq=False)
class Vertex:
    """A node of the tree under change. Dummies and wrappers have no `origin`."""

    name: str
    kind: Kind
    children: list["Vertex"] = field(default_factory=list)
    origin: Node | None = None


@dataclass(frozen=True)
class Relation:
    """`left req right` or `left mex right`, and the written rule that it comes from, if any."""

    left: Vertex
    requires: bool
    right: Vertex
    origin: Rule | None = None

    def renamed(self, old: Vertex, new: Vertex) -> "Relation":
        # Mend 1: `mex` is symmetric, so a relation is one thing and both its ends are rewritten.
        left, right = (new if end is old else end for end in (self.left, self.right))
        return replace(self, left=left, right=right)


class Flattening:
    """A copy of a tree, which the steps change in place."""

    def __init__(self, root: Node) -> None:
        self.vertex_of: dict[Node, Vertex] = {}
        self.root = self._copy(root)
        # Dictionaries, to keep the order of writing.
        self.relations: dict[Relation, None] = {}
        self._relations_at: defaultdict[Vertex, list[Relation]] = defaultdict(list)
        # What stands for a vertex that was deleted or moved: it was present when one of these is.
        self.successors: dict[Vertex, list[Vertex]] = {}

    def _copy(self, node: Node) -> Vertex:
        vertex = Vertex(node.name, node.kind, [self._copy(child) for child in node.children], node)
        self.vertex_of[node] = vertex
        return vertex

    def relate(self, relations: Iterable[Relation]) -> None:
        for relation in relations:
            self.relations[relation] = None
            self._relations_at[relation.left].append(relation)
            self._relations_at[relation.right].append(relation)

    def _take_relations(self, vertex: Vertex) -> list[Relation]:
        named = dict.fromkeys(self._relations_at.pop(vertex, ()))
        taken = [relation for relation in named if relation in self.relations]
        for relation in taken:
            del self.relations[relation]
        return taken

    def _write_for(self, old: Vertex, new: Vertex) -> None:
        self.relate(relation.renamed(old, new) for relation in self._take_relations(old))
        self.successors[old] = [new]

    def run(self) -> None:
        self.merge_ands(self.root)
        self.merge_xors(self.root)
        self.lift()

    def merge_ands(self, parent: Vertex) -> None:
        """Step 1. An and-node under an and-node is present exactly when its parent is."""
        children = []
        for child in parent.children:
            self.merge_ands(child)
            if parent.kind is child.kind is Kind.AND:
                self._write_for(child, parent)
                children += child.children
            else:
                children.append(child)
        parent.children = children

    def merge_xors(self, parent: Vertex) -> None:
        """Step 2. An xor-node under an xor-node is present exactly when one of its children is."""
        for child in list(parent.children):
            self.merge_xors(child)
            if parent.kind is child.kind is Kind.XOR:
                siblings = [sibling for sibling in parent.children if sibling is not child]
                for relation in self._take_relations(child):
                    self.relate(_handed_down(relation, child, parent, siblings))
                place = parent.children.index(child)
                parent.children[place : place + 1] = child.children
                self.successors[child] = child.children

    def lift(self) -> None:
        """Step 3. Move each nested choice to the top, with a dummy for where it was absent."""
        if self.root.kind is not Kind.AND:
            self.root = Vertex("", Kind.AND, [self.root])
        # Mend 2: the loop reaches what it appends, and so ends when no path has over two edges.
        for parameter in self.root.children:
            for value in parameter.children:
                self.root.children += [self._lifted(child, value) for child in value.children]
                # Mend 3: an and-node that is left with no children is a leaf, as dummies are.
                value.kind, value.children = Kind.LEAF, []

    def _lifted(self, child: Vertex, value: Vertex) -> Vertex:
        self._write_for(child, value)
        choice = Vertex(child.name, Kind.XOR, [child]) if child.kind is Kind.LEAF else child
        dummy = Vertex(ABSENT, Kind.LEAF)
        self.relate(Relation(own, True, value) for own in choice.children)
        self.relate([Relation(dummy, False, value)])
        choice.children = [*choice.children, dummy]
        return choice

    def always_present(self) -> set[Vertex]:
        """Mend 4: the root and its children are not values, so "true" must be written for them."""
        return {self.root, *self.root.children}


def _handed_down(
    relation: Relation, group: Vertex, parent: Vertex, siblings: list[Vertex]
) -> list[Relation]:
    """What a relation on an xor-node says of its children, its parent and its siblings."""
    if relation.requires and relation.left is not group:
        others = [replace(relation, requires=False, right=sibling) for sibling in siblings]
        return [relation.renamed(group, parent), *others]
    return [relation.renamed(group, child) for child in group.children]
