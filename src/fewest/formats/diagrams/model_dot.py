"""A model as a Graphviz picture."""

from fewest.formats.diagrams.dot import write_dot
from fewest.machines.model import Machine
from fewest.machines.views.graph import machine_graph
from fewest.trees.model import TreeModel
from fewest.trees.views.graph import tree_graph


def write_tree(tree: TreeModel) -> str:
    return write_dot(tree_graph(tree))


def write_machine(machine: Machine) -> str:
    return write_dot(machine_graph(machine))
