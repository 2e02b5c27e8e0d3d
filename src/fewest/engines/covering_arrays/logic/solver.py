"""The state of the in-kernel solver, and unit propagation."""

import numpy as np

from fewest.engines.covering_arrays.logic.formula import Formula
from fewest.engines.covering_arrays.native import (
    Bytes,
    Ints,
    Longs,
    State,
    byte_array,
    ints,
    kernel,
    longs,
)
from fewest.engines.covering_arrays.rng import Chance
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE

# Learnt clauses are scanned in turn, which is only quick while they are few.
MOST_CONFLICTS = 200

# What a clause is, when it is not unit.
SATISFIED, BROKEN, OPEN = -1, -2, -3


class Solver(State):
    formula: Formula
    chance: Chance
    truth: Bytes  # 1 for each literal that is assigned true
    row: Ints
    mending: bool  # when false, the row is ignored and propagation is the usual, eager kind
    trail: Ints
    assigned: int
    propagated: int
    level: int
    level_of: Ints
    reason: Ints  # a clause, NONE for a choice, or -2 - literal for another value's literal
    clause_start: Ints
    literals: Ints
    literal_room: int
    clauses: int
    agenda: Ints  # clauses that the row no longer satisfies, and that leave a choice
    agenda_size: int
    agenda_done: int
    marks: Longs  # four numbers for each level, to return to it
    costs: Longs  # of changing each parameter
    allowance: int  # what is left of the cost that the caller accepts
    seen: Bytes
    # For each node of a diagram, the cheapest way to it.
    distance: Longs
    first_change: Ints
    listed: Bytes  # by parameter
    work: int

    def __init__(self, formula: Formula, facts: Bytes, chance: Chance) -> None:
        super().__init__()
        variables = formula.variables + 1
        self.formula, self.chance, self.truth = formula, chance, facts.copy()
        self.trail, self.level_of, self.reason = ints(variables), ints(variables), ints(variables)
        self.clause_start = np.concatenate([formula.clause_start, ints(2 * MOST_CONFLICTS + 2)])
        self.literal_room = len(formula.literals) + 64 * MOST_CONFLICTS + 8 * variables
        # The last clause explained, and the one learnt from it, may each be as long as can be.
        self.literals = np.resize(
            np.append(formula.literals, ints(1)), self.literal_room + 4 * variables
        )
        self.agenda = ints(len(formula.literals) + 1)
        self.marks = longs(4 * variables)
        self.costs = longs(formula.parameters)
        nodes = len(formula.node_parameter)
        self.distance, self.first_change = longs(nodes), ints(nodes)
        self.seen, self.listed = byte_array(variables), byte_array(formula.parameters)


@kernel
def _push(solver: Solver, literal: int, reason: int) -> None:
    solver.truth[literal] = 1
    solver.level_of[literal >> 1] = solver.level
    solver.reason[literal >> 1] = reason
    solver.trail[solver.assigned] = literal
    solver.assigned += 1


@kernel
def assign(solver: Solver, literal: int, reason: int) -> None:
    """Make an unassigned literal true, and its parameter's other values false."""
    formula = solver.formula
    _push(solver, literal, reason)
    if formula.value_of[literal ^ 1] == NONE:
        parameter = formula.parameter_of[literal >> 1]
        for value in range(formula.first_value[parameter], formula.first_value[parameter + 1]):
            other = formula.literal_of[value]
            if other != literal and not solver.truth[other ^ 1]:
                _push(solver, other ^ 1, -2 - literal)


@kernel
def assume(solver: Solver, value: int) -> bool:
    """Force a value. False means that it is ruled out already."""
    literal = solver.formula.literal_of[value]
    if solver.truth[literal ^ 1]:
        return False
    if not solver.truth[literal]:
        assign(solver, literal, NONE)
    return True


@kernel
def undo(solver: Solver, keep: int) -> None:
    """Take back all but the first `keep` assignments."""
    for place in range(keep, solver.assigned):
        solver.truth[solver.trail[place]] = 0
        solver.level_of[solver.trail[place] >> 1] = 0
    solver.work += 4 + 8 * (solver.assigned - keep)
    solver.assigned = keep
    solver.propagated = min(solver.propagated, keep)


@kernel
def commit(solver: Solver) -> None:
    """Turn the assignments into lasting facts."""
    solver.assigned = 0
    solver.propagated = 0


@kernel
def _row_agrees(solver: Solver, literal: int) -> bool:
    formula = solver.formula
    held = solver.row[formula.parameter_of[literal >> 1]] == formula.value_of[literal & ~1]
    return bool(held != (literal & 1))


@kernel
def examine(solver: Solver, clause: int) -> int:
    """The clause's one remaining literal, or SATISFIED, BROKEN or OPEN."""
    truth, literals = solver.truth, solver.literals
    start, end = solver.clause_start[clause], solver.clause_start[clause + 1]
    solver.work += 8 + end - start
    verdict = BROKEN
    for place in range(start, end):
        literal = literals[place]
        if truth[literal ^ 1]:
            continue
        if truth[literal] or (solver.mending and _row_agrees(solver, literal)):
            return SATISFIED
        if verdict != BROKEN and not solver.mending:
            return OPEN
        verdict = literal if verdict == BROKEN else OPEN
    return verdict


@kernel
def propagate(solver: Solver) -> int:
    """Draw the consequences of the assignments. Returns a broken clause, or NONE."""
    formula = solver.formula
    while solver.propagated < solver.assigned:
        literal = solver.trail[solver.propagated]
        solver.propagated += 1
        if solver.mending:
            if _row_agrees(solver, literal):
                continue
            if formula.value_of[literal] != NONE:
                solver.allowance -= solver.costs[formula.parameter_of[literal >> 1]]
                if solver.allowance < 0:
                    break
        for use in range(formula.use_start[literal ^ 1], formula.use_start[(literal ^ 1) + 1]):
            clause = formula.uses[use]
            if clause < formula.value_clauses and solver.reason[literal >> 1] < NONE:
                continue
            verdict = examine(solver, clause)
            if verdict >= 0:
                assign(solver, verdict, clause)
            elif verdict == BROKEN:
                return int(clause)
            elif verdict == OPEN and solver.mending:
                solver.agenda[solver.agenda_size] = clause
                solver.agenda_size += 1
    return NONE


@kernel
def deduce(solver: Solver) -> bool:
    """Assign all that follows by unit propagation. False means a contradiction."""
    solver.mending = False
    return propagate(solver) == NONE
