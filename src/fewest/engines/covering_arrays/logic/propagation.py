"""The state of the repair solver, and unit propagation over occurrence lists.

Assignments go on a trail, from which `undo` takes them back. When `propagate_units` succeeds, no
clause has just one open literal and no true one; when it fails, no valid row has the assignments.
"""

import numpy as np

from fewest.engines.covering_arrays.logic.formula import Formula
from fewest.engines.covering_arrays.native import (
    Bytes,
    Ints,
    Longs,
    Struct,
    byte_array,
    ints,
    kernel,
    longs,
)
from fewest.engines.covering_arrays.rng import Xorshift
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE

# Learnt clauses are scanned in turn, which is only quick while they are few.
MOST_CONFLICTS = 200

# Literals set aside for learnt clauses: a usual length for each, and a few of the greatest length.
LITERALS_PER_LEARNT, LONGEST_LEARNTS = 64, 8

# The numbers that are saved for each decision level, to jump back to it.
MARKS_PER_LEVEL = 4

# The work of visiting a clause, beyond one for each literal; of `undo`; and of each assignment.
WORK_PER_CLAUSE, WORK_PER_UNDO, WORK_PER_ASSIGNMENT = 8, 4, 8

# What a clause is, when it is not unit.
SATISFIED, CONFLICTING, OPEN = -1, -2, -3


class RepairSolver(Struct):
    formula: Formula
    rng: Xorshift
    truth: Bytes  # 1 for each literal that is assigned true
    row: Ints
    repairing: bool  # when false, the row is ignored and propagation is the usual, eager kind
    trail: Ints
    assigned: int
    propagated: int
    level: int
    level_of: Ints
    reason: Ints  # a clause, NONE for a decision, or -2 - literal for another value's literal
    clause_start: Ints
    literals: Ints
    literal_room: int
    clauses: int
    pending: Ints  # clauses that the row no longer satisfies, and that leave a choice
    pending_size: int
    pending_done: int
    level_marks: Longs
    costs: Longs  # of changing each parameter
    cost_limit: int  # what is left of the cost that the caller accepts
    seen: Bytes
    # For each node of a diagram, the cheapest way to it.
    distance: Longs
    first_change: Ints
    listed: Bytes  # by parameter
    work: int

    def __init__(self, formula: Formula, facts: Bytes, rng: Xorshift) -> None:
        super().__init__()
        variables = formula.variables + 1
        self.formula, self.rng, self.truth = formula, rng, facts.copy()
        self.trail, self.level_of, self.reason = ints(variables), ints(variables), ints(variables)
        self.clause_start = np.concatenate([formula.clause_start, ints(2 * MOST_CONFLICTS + 2)])
        self.literal_room = (
            len(formula.literals)
            + LITERALS_PER_LEARNT * MOST_CONFLICTS
            + LONGEST_LEARNTS * variables
        )
        # The last clause explained, and the one learnt from it, may each be as long as can be.
        self.literals = np.resize(
            np.append(formula.literals, ints(1)), self.literal_room + 4 * variables
        )
        self.pending = ints(len(formula.literals) + 1)
        self.level_marks = longs(MARKS_PER_LEVEL * variables)
        self.costs = longs(formula.parameters)
        nodes = len(formula.node_parameter)
        self.distance, self.first_change = longs(nodes), ints(nodes)
        self.seen, self.listed = byte_array(variables), byte_array(formula.parameters)


@kernel
def _push(solver: RepairSolver, literal: int, reason: int) -> None:
    solver.truth[literal] = 1
    solver.level_of[literal >> 1] = solver.level
    solver.reason[literal >> 1] = reason
    solver.trail[solver.assigned] = literal
    solver.assigned += 1


@kernel
def assign(solver: RepairSolver, literal: int, reason: int) -> None:
    """Make an unassigned literal true, and its parameter's other values false."""
    assert not solver.truth[literal] and not solver.truth[literal ^ 1], "assigned twice"
    formula = solver.formula
    _push(solver, literal, reason)
    if formula.value_of[literal ^ 1] == NONE:
        parameter = formula.parameter_of[literal >> 1]
        for value in range(formula.first_value[parameter], formula.first_value[parameter + 1]):
            other = formula.literal_of[value]
            if other != literal and not solver.truth[other ^ 1]:
                _push(solver, other ^ 1, -2 - literal)


@kernel
def assume(solver: RepairSolver, value: int) -> bool:
    """Force a value. False means that it is ruled out already."""
    literal = solver.formula.literal_of[value]
    if solver.truth[literal ^ 1]:
        return False
    if not solver.truth[literal]:
        assign(solver, literal, NONE)
    return True


@kernel
def undo(solver: RepairSolver, keep: int) -> None:
    """Take back all but the first `keep` assignments."""
    for place in range(keep, solver.assigned):
        solver.truth[solver.trail[place]] = 0
        solver.level_of[solver.trail[place] >> 1] = 0
    solver.work += WORK_PER_UNDO + WORK_PER_ASSIGNMENT * (solver.assigned - keep)
    solver.assigned = keep
    solver.propagated = min(solver.propagated, keep)


@kernel
def commit(solver: RepairSolver) -> None:
    """Turn the assignments into lasting facts."""
    solver.assigned = 0
    solver.propagated = 0


@kernel
def _row_agrees(solver: RepairSolver, literal: int) -> bool:
    formula = solver.formula
    held = solver.row[formula.parameter_of[literal >> 1]] == formula.value_of[literal & ~1]
    return bool(held != (literal & 1))


@kernel
def clause_status(solver: RepairSolver, clause: int) -> int:
    """The clause's one remaining literal, or SATISFIED, CONFLICTING or OPEN."""
    truth, literals = solver.truth, solver.literals
    start, end = solver.clause_start[clause], solver.clause_start[clause + 1]
    solver.work += WORK_PER_CLAUSE + end - start
    verdict = CONFLICTING
    for place in range(start, end):
        literal = literals[place]
        if truth[literal ^ 1]:
            continue
        if truth[literal] or (solver.repairing and _row_agrees(solver, literal)):
            return SATISFIED
        if verdict != CONFLICTING and not solver.repairing:
            return OPEN
        verdict = literal if verdict == CONFLICTING else OPEN
    return verdict


@kernel
def propagate(solver: RepairSolver) -> int:
    """Draw the consequences of the assignments. Returns a conflicting clause, or NONE."""
    formula = solver.formula
    while solver.propagated < solver.assigned:
        literal = solver.trail[solver.propagated]
        solver.propagated += 1
        if solver.repairing:
            if _row_agrees(solver, literal):
                continue
            if formula.value_of[literal] != NONE:
                solver.cost_limit -= solver.costs[formula.parameter_of[literal >> 1]]
                if solver.cost_limit < 0:
                    break
        for use in range(formula.use_start[literal ^ 1], formula.use_start[(literal ^ 1) + 1]):
            clause = formula.uses[use]
            if clause < formula.value_clauses and solver.reason[literal >> 1] < NONE:
                continue
            verdict = clause_status(solver, clause)
            if verdict >= 0:
                assign(solver, verdict, clause)
            elif verdict == CONFLICTING:
                return int(clause)
            elif verdict == OPEN and solver.repairing:
                solver.pending[solver.pending_size] = clause
                solver.pending_size += 1
    return NONE


@kernel
def propagate_units(solver: RepairSolver) -> bool:
    """Assign all that follows by unit propagation. False means a contradiction."""
    solver.repairing = False
    return propagate(solver) == NONE
