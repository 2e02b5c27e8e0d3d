"""Mends a row that a diagram rejects, by the cheapest path that it accepts."""

from fewest.engines.covering_arrays.logic.solver import SATISFIED, Solver, examine
from fewest.engines.covering_arrays.native import kernel
from fewest.engines.covering_arrays.native.primitives import at
from fewest.engines.covering_arrays.problem import ACCEPT, REJECT
from fewest.engines.covering_arrays.rng import below
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE

KEEP, NO_WAY = -1, -2
FAR = 1 << 60
# Each change costs this much more, and up to as much again at random, which breaks ties.
TOLL = 64


@kernel
def _current_value(solver: Solver, parameter: int) -> int:
    """The row's value or, if that is ruled out, the one that took its place."""
    formula = solver.formula
    value = solver.row[parameter] + 0
    if solver.truth[formula.literal_of[value] ^ 1]:
        value = formula.first_value[parameter]
        while not solver.truth[formula.literal_of[value]]:
            value += 1
    return int(value)


@kernel
def _accepts(solver: Solver, diagram: int) -> bool:
    formula = solver.formula
    root, node = formula.first_node[diagram], 0
    while node >= 0:
        parameter = formula.node_parameter[root + node]
        edge = _current_value(solver, parameter) - formula.first_value[parameter]
        node = formula.children[formula.first_child[root + node] + edge]
        solver.work += 8
    return node == ACCEPT


@kernel
def detour(solver: Solver, diagram: int) -> int:
    """KEEP, NO_WAY, or the first new value on the cheapest path. Every clause must be satisfied."""
    formula = solver.formula
    if examine(solver, formula.clauses + diagram) == SATISFIED or _accepts(solver, diagram):
        return KEEP
    root, distance, first_change = formula.first_node[diagram], solver.distance, solver.first_change
    nodes = formula.first_node[diagram + 1] - root
    for node in range(nodes):
        distance[node] = FAR
    distance[0], first_change[0] = 0, NONE
    salt, least, best, work = 2 * below(solver.chance, 1 << 20) + 1, FAR, NO_WAY, nodes
    for node in range(nodes):
        if distance[node] >= least:
            continue
        parameter = formula.node_parameter[root + node]
        first, end = formula.first_value[parameter], formula.first_value[parameter + 1]
        current, toll = _current_value(solver, parameter), TOLL * (1 + solver.costs[parameter])
        children = at(formula.children, formula.first_child[root + node] - first)
        work += 10 + 3 * (end - first)
        for value in range(first, end):
            child = children[value]
            if child == REJECT or solver.truth[formula.literal_of[value] ^ 1]:
                continue
            cost, change = distance[node], first_change[node] + 0
            if value != current:
                cost += toll + ((value + 1) * salt >> 12) % TOLL
                change = value if change == NONE else change
            if child == ACCEPT:
                if cost < least:
                    least, best = cost, change
            elif cost < distance[child]:
                distance[child], first_change[child] = cost, change
    solver.work += work
    return best


@kernel
def explain(solver: Solver, diagram: int) -> int:
    """Add the clause that follows when no path is left: `unless`, or undo some assignment."""
    formula, literals, starts = solver.formula, solver.literals, solver.clause_start
    end, unless = starts[solver.clauses] + 0, formula.clauses + diagram
    for place in range(starts[unless], starts[unless + 1]):
        literals[end] = literals[place]
        end += 1
    first_node, last_node = formula.first_node[diagram], formula.first_node[diagram + 1]
    listed = solver.listed
    for node in range(first_node, last_node):
        listed[formula.node_parameter[node]] = 0
    for node in range(first_node, last_node):
        parameter = formula.node_parameter[node]
        if listed[parameter] or solver.distance[node - first_node] == FAR:
            continue
        listed[parameter] = 1
        start = end
        for value in range(formula.first_value[parameter], formula.first_value[parameter + 1]):
            literal = formula.literal_of[value]
            if solver.truth[literal]:
                literals[start], end = literal ^ 1, start + 1
                break
            if solver.truth[literal ^ 1]:
                literals[end] = literal
                end += 1
    solver.work += 2 * (last_node - first_node)
    solver.clauses += 1
    starts[solver.clauses] = end
    return solver.clauses - 1
