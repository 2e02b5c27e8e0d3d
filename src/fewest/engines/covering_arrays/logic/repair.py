"""Repairs a valid row after some values are forced, by conflict-driven clause learning (CDCL).

Every variable that is not assigned keeps the value that it has in the row. Only clauses with a
literal that the repair made false are visited, so a call costs as much as the change is large,
however large the model. Learnt clauses last for one call. A rule in the form of a multi-valued
decision diagram (MDD) is repaired along the cheapest path that it accepts.

POSSIBLE means that the assignments and the rest of the row satisfy every rule, and IMPOSSIBLE that
no valid row has the forced values. UNDECIDED proves nothing.
"""

from fewest.engines.covering_arrays.logic.propagation import (
    CONFLICTING,
    MARKS_PER_LEVEL,
    MOST_CONFLICTS,
    OPEN,
    SATISFIED,
    RepairSolver,
    assign,
    clause_status,
    propagate,
    undo,
)
from fewest.engines.covering_arrays.native import Ints, at, kernel
from fewest.engines.covering_arrays.problem import ACCEPT, REJECT
from fewest.engines.covering_arrays.rng import below
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE

IMPOSSIBLE, POSSIBLE, UNDECIDED = 0, 1, 2


@kernel
def _decide(solver: RepairSolver, literal: int) -> None:
    mark = at(solver.level_marks, MARKS_PER_LEVEL * solver.level)
    mark[0] = solver.assigned
    mark[1] = solver.pending_size
    mark[2] = solver.pending_done
    mark[3] = solver.cost_limit
    solver.level += 1
    assign(solver, literal, NONE)


@kernel
def _choose(solver: RepairSolver, clause: int) -> None:
    """Satisfy an open clause through its cheapest parameter, at random among equals."""
    best, least, ties = NONE, 0, 0
    for place in range(solver.clause_start[clause], solver.clause_start[clause + 1]):
        literal = solver.literals[place]
        if solver.truth[literal ^ 1]:
            continue
        cost = solver.costs[solver.formula.parameter_of[literal >> 1]]
        if best == NONE or cost < least:
            best, least, ties = literal, cost, 1
        elif cost == least:
            ties += 1
            if below(solver.rng, ties) == 0:
                best = literal
    _decide(solver, best)


@kernel
def _add_to_learnt(solver: RepairSolver, literal: int, end: int) -> int:
    """Add a false literal to the clause being learnt, which ends at `end`; return the new end."""
    if solver.seen[literal >> 1] or solver.level_of[literal >> 1] == 0:
        return end
    solver.seen[literal >> 1] = 1
    solver.literals[end] = literal
    return end + 1


@kernel
def _learn(solver: RepairSolver, conflict: int) -> bool:
    """Learn the first-UIP clause and jump back to assert it. False means no row exists."""
    literals, starts = solver.literals, solver.clause_start
    start = end = starts[solver.clauses]
    for place in range(starts[conflict], starts[conflict + 1]):
        end = _add_to_learnt(solver, literals[place], end)
    if end == start:
        return False
    position = solver.assigned
    while True:
        position -= 1
        latest = solver.trail[position]
        if not solver.seen[latest >> 1]:
            continue
        solver.seen[latest >> 1] = 0
        back_to, own_place = 0, start
        for place in range(start, end):
            if literals[place] == latest ^ 1:
                own_place = place
            else:
                back_to = max(back_to, solver.level_of[literals[place] >> 1])
        solver.work += end - start
        if back_to < solver.level_of[latest >> 1]:
            break
        end -= 1
        literals[own_place] = literals[end]
        reason = solver.reason[latest >> 1]
        if reason < 0:
            end = _add_to_learnt(solver, (-2 - reason) ^ 1, end)
            continue
        for place in range(starts[reason], starts[reason + 1]):
            if literals[place] != latest:
                end = _add_to_learnt(solver, literals[place], end)
    for place in range(start, end):
        solver.seen[literals[place] >> 1] = 0
    mark = at(solver.level_marks, MARKS_PER_LEVEL * back_to)
    undo(solver, mark[0])
    solver.pending_size, solver.pending_done, solver.level = mark[1], mark[2], back_to
    solver.cost_limit = mark[3]
    solver.clauses += 1
    starts[solver.clauses] = end
    assign(solver, latest ^ 1, solver.clauses - 1)
    return True


@kernel
def _unsatisfied_clause(solver: RepairSolver, first_learnt: int) -> int:
    """A learnt clause that leaves no choice, or else the next pending one, or NONE."""
    for learnt in range(first_learnt, solver.clauses):
        verdict = clause_status(solver, learnt)
        if verdict >= 0 or verdict == CONFLICTING:
            return learnt
    while solver.pending_done < solver.pending_size:
        if clause_status(solver, solver.pending[solver.pending_done]) != SATISFIED:
            return int(solver.pending[solver.pending_done])
        solver.pending_done += 1
    return NONE


@kernel
def repair(solver: RepairSolver, row: Ints, conflict_limit: int, cost_limit: int) -> int:
    """Extend the assignments until they and the rest of the valid `row` satisfy every clause.

    Gives up after `conflict_limit` conflicts, or when the changes cost more than `cost_limit`.
    The caller reads `list_changes` and then calls `undo`.
    """
    formula = solver.formula
    solver.row, solver.repairing, solver.cost_limit = row, True, cost_limit
    given = solver.clauses = formula.clauses + formula.diagrams
    solver.propagated = solver.pending_size = solver.pending_done = 0
    outcome = UNDECIDED
    while (
        solver.clauses - given < 2 * MOST_CONFLICTS
        and solver.clause_start[solver.clauses] < solver.literal_room
    ):
        clause = propagate(solver)
        if solver.cost_limit < 0:
            break
        verdict = CONFLICTING
        if clause == NONE:
            clause = _unsatisfied_clause(solver, given)
            change = KEEP
            diagram = 0
            while clause == NONE and change == KEEP and diagram < formula.diagrams:
                change = _change_for_diagram(solver, diagram)
                if change == NO_PATH:
                    clause = _explain_dead_end(solver, diagram)
                diagram += 1
            if change >= 0:
                _decide(solver, formula.literal_of[change])
                continue
            if clause == NONE:
                outcome = POSSIBLE
                break
            verdict = clause_status(solver, clause)
        if verdict == OPEN:
            _choose(solver, clause)
        elif verdict != CONFLICTING:
            assign(solver, verdict, clause)
        elif solver.level and solver.clauses - given >= conflict_limit:
            break
        elif not _learn(solver, clause):
            outcome = IMPOSSIBLE
            break
    solver.level = 0
    return outcome


@kernel
def list_changes(solver: RepairSolver, changes: Ints) -> int:
    """Write the values by which the repaired row differs, and return how many there are."""
    formula = solver.formula
    count = 0
    for place in range(solver.assigned):
        value = formula.value_of[solver.trail[place]]
        if value != NONE and solver.row[formula.owner[value]] != value:
            changes[count] = value
            count += 1
    return count


KEEP, NO_PATH = -1, -2
UNREACHED = 1 << 60
# Each change costs this much more, and up to as much again at random, which breaks ties.
CHANGE_COST = 64
# The work of following one edge; and, in a search for the cheapest path, of a node and an edge.
WORK_PER_STEP, WORK_PER_NODE, WORK_PER_EDGE = 8, 10, 3


@kernel
def _current_value(solver: RepairSolver, parameter: int) -> int:
    """The row's value or, if that is ruled out, the one that took its place."""
    formula = solver.formula
    value = solver.row[parameter]
    if solver.truth[formula.literal_of[value] ^ 1]:
        value = formula.first_value[parameter]
        while not solver.truth[formula.literal_of[value]]:
            value += 1
    return int(value)


@kernel
def _accepts(solver: RepairSolver, diagram: int) -> bool:
    formula = solver.formula
    root, node = formula.first_node[diagram], 0
    while node >= 0:
        parameter = formula.node_parameter[root + node]
        edge = _current_value(solver, parameter) - formula.first_value[parameter]
        node = formula.children[formula.first_child[root + node] + edge]
        solver.work += WORK_PER_STEP
    return node == ACCEPT


@kernel
def _change_for_diagram(solver: RepairSolver, diagram: int) -> int:
    """KEEP, NO_PATH, or the first new value on the cheapest path. All clauses must be satisfied."""
    formula = solver.formula
    if clause_status(solver, formula.clauses + diagram) == SATISFIED or _accepts(solver, diagram):
        return KEEP
    root, distance, first_change = formula.first_node[diagram], solver.distance, solver.first_change
    nodes = formula.first_node[diagram + 1] - root
    for node in range(nodes):
        distance[node] = UNREACHED
    distance[0], first_change[0] = 0, NONE
    # An odd multiplier, which hashes each value to its random share of CHANGE_COST.
    salt, least, best, work = 2 * below(solver.rng, 1 << 20) + 1, UNREACHED, NO_PATH, nodes
    for node in range(nodes):
        if distance[node] >= least:
            continue
        parameter = formula.node_parameter[root + node]
        first, end = formula.first_value[parameter], formula.first_value[parameter + 1]
        current, change_cost = (
            _current_value(solver, parameter),
            CHANGE_COST * (1 + solver.costs[parameter]),
        )
        children = at(formula.children, formula.first_child[root + node])
        work += WORK_PER_NODE + WORK_PER_EDGE * (end - first)
        for value in range(first, end):
            child = children[value - first]
            if child == REJECT or solver.truth[formula.literal_of[value] ^ 1]:
                continue
            cost, change = distance[node], first_change[node]
            if value != current:
                cost += change_cost + ((value + 1) * salt >> 12) % CHANGE_COST
                change = value if change == NONE else change
            if child == ACCEPT:
                if cost < least:
                    least, best = cost, change
            elif cost < distance[child]:
                distance[child], first_change[child] = cost, change
    solver.work += work
    return best


@kernel
def _explain_dead_end(solver: RepairSolver, diagram: int) -> int:
    """Add the clause that follows when no path is left: `unless`, or undo some assignment."""
    formula, literals, starts = solver.formula, solver.literals, solver.clause_start
    end, unless = starts[solver.clauses], formula.clauses + diagram
    for place in range(starts[unless], starts[unless + 1]):
        literals[end] = literals[place]
        end += 1
    first_node, last_node = formula.first_node[diagram], formula.first_node[diagram + 1]
    listed = solver.listed
    for node in range(first_node, last_node):
        listed[formula.node_parameter[node]] = 0
    for node in range(first_node, last_node):
        parameter = formula.node_parameter[node]
        if listed[parameter] or solver.distance[node - first_node] == UNREACHED:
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
