"""A tree as boxes and arrows."""

from fewest.core.graph import Graph, GraphEdge, GraphNode, Shape
from fewest.trees.model import TreeModel
from fewest.trees.nodes import NodeKind


def tree_graph(tree: TreeModel) -> Graph:
    shapes: dict[NodeKind, Shape] = {
        NodeKind.AND: "and",
        NodeKind.XOR: "xor",
        NodeKind.LEAF: "leaf",
    }
    position = {node: number for number, node in enumerate(tree.nodes)}
    graph = Graph("", direction="LR")
    for node in tree.nodes:
        path = node.path
        graph.nodes.append(GraphNode(path, node.name if node.parent else "tree", shapes[node.kind]))
        if node.parent:
            is_option = node.parent.kind is NodeKind.XOR
            graph.edges.append(
                GraphEdge(path, position[node.parent], position[node], dashed=is_option)
            )
    if tree.rules:
        graph.nodes.append(GraphNode("", "\n".join(rule.text for rule in tree.rules), "note"))
    return graph
