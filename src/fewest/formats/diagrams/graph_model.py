"""A model as boxes and arrows, for the writers of diagrams."""

from dataclasses import dataclass, field
from typing import Literal

from fewest.machines.language.expressions import TRUE, show, show_block
from fewest.machines.model import Machine, Transition
from fewest.trees.model import TreeModel
from fewest.trees.nodes import NodeKind

Shape = Literal["start", "state", "exit", "and", "xor", "leaf", "note"]


@dataclass(frozen=True)
class GraphNode:
    """`key` is a state's name or a tree node's path. Edges refer to nodes by position."""

    key: str
    label: str
    shape: Shape


@dataclass(frozen=True)
class GraphEdge:
    """`key` is a transition's id, or the path of the tree node that the edge leads to."""

    key: str
    source: int
    target: int
    label: str = ""
    # Leads to one of several alternatives.
    dashed: bool = False


@dataclass
class GraphModel:
    title: str
    nodes: list[GraphNode] = field(default_factory=list)
    edges: list[GraphEdge] = field(default_factory=list)


def draw(model: Machine | TreeModel) -> GraphModel:
    return _draw_machine(model) if isinstance(model, Machine) else _draw_tree(model)


def _draw_machine(machine: Machine) -> GraphModel:
    nodes = [GraphNode(s, s, "exit" if s in machine.exits else "state") for s in machine.states]
    position = {state: number for number, state in enumerate(machine.states)}
    edges = [
        GraphEdge(each.id, position[each.source], position[each.target], _label(each))
        for each in machine.transitions
    ]
    entrance = GraphEdge("", len(nodes), position[machine.start])
    return GraphModel(machine.name, [*nodes, GraphNode("", "", "start")], [entrance, *edges])


def _label(transition: Transition) -> str:
    trigger = transition.input if transition.parameters else transition.event
    lines = [f"{transition.id}: {trigger}" if transition.named else trigger]
    if transition.guard != TRUE:
        lines.append(f"[{show(transition.guard)}]")
    if transition.body:
        lines.append(f"/ {show_block(transition.body)}")
    return "\n".join(lines)


def _draw_tree(tree: TreeModel) -> GraphModel:
    shapes: dict[NodeKind, Shape] = {
        NodeKind.AND: "and",
        NodeKind.XOR: "xor",
        NodeKind.LEAF: "leaf",
    }
    position = {node: number for number, node in enumerate(tree.nodes)}
    drawing = GraphModel("")
    for node in tree.nodes:
        path = node.path
        drawing.nodes.append(
            GraphNode(path, node.name if node.parent else "tree", shapes[node.kind])
        )
        if node.parent:
            is_option = node.parent.kind is NodeKind.XOR
            drawing.edges.append(
                GraphEdge(path, position[node.parent], position[node], dashed=is_option)
            )
    if tree.rules:
        drawing.nodes.append(GraphNode("", "\n".join(rule.text for rule in tree.rules), "note"))
    return drawing
