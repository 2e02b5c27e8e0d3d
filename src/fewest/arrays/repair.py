"""A clause-learning solver that mends a valid row after some of its values are forced.

Every variable that is not assigned keeps the value that it has in the row. Only clauses that
hold a literal which the mending made false are looked at, so a call costs as much as the change
is large, however large the model. Learnt clauses last for one call.
"""

import numpy as np

from fewest.arrays.chance import Chance, below
from fewest.arrays.formula import Formula
from fewest.arrays.holdings import NONE
from fewest.arrays.native import Bytes, Ints, Longs, State, byte_array, ints, kernel, longs
from fewest.arrays.native.primitives import at

IMPOSSIBLE, POSSIBLE, UNDECIDED = 0, 1, 2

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
    work: int

    def __init__(self, formula: Formula, facts: Bytes, chance: Chance) -> None:
        super().__init__()
        variables = formula.variables + 1
        self.formula, self.chance, self.truth = formula, chance, facts.copy()
        self.trail, self.level_of, self.reason = ints(variables), ints(variables), ints(variables)
        self.clause_start = np.concatenate([formula.clause_start, ints(MOST_CONFLICTS + 1)])
        self.literals = np.concatenate([formula.literals, ints(64 * MOST_CONFLICTS + variables)])
        self.literal_room = len(self.literals) - variables
        self.agenda = ints(len(formula.literals) + 1)
        self.marks = longs(4 * variables)
        self.costs = longs(formula.parameters)
        self.seen = byte_array(variables)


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
    solver.work += 4 + 4 * (solver.assigned - keep)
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
    verdict = BROKEN
    for place in range(solver.clause_start[clause], solver.clause_start[clause + 1]):
        literal = literals[place]
        solver.work += 4
        if truth[literal ^ 1]:
            continue
        if truth[literal] or (solver.mending and _row_agrees(solver, literal)):
            return SATISFIED
        if verdict != BROKEN and not solver.mending:
            return OPEN
        verdict = literal if verdict == BROKEN else OPEN
    return verdict


@kernel
def _propagate(solver: Solver) -> int:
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
    return _propagate(solver) == NONE


@kernel
def _choose(solver: Solver, clause: int) -> None:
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
            if below(solver.chance, ties) == 0:
                best = literal
    mark = at(solver.marks, 4 * solver.level)
    mark[0] = solver.assigned
    mark[1] = solver.agenda_size
    mark[2] = solver.agenda_done
    mark[3] = solver.allowance
    solver.level += 1
    assign(solver, best, NONE)


@kernel
def _notice(solver: Solver, literal: int, end: int) -> int:
    """Add a false literal to the clause being learnt, which ends at `end`; return the new end."""
    if solver.seen[literal >> 1] or solver.level_of[literal >> 1] == 0:
        return end
    solver.seen[literal >> 1] = 1
    solver.literals[end] = literal
    return end + 1


@kernel
def _learn(solver: Solver, broken: int) -> bool:
    """Learn the first-UIP clause and jump back to assert it. False means no row exists."""
    literals, starts = solver.literals, solver.clause_start
    start = end = starts[solver.clauses] + 0
    for place in range(starts[broken], starts[broken + 1]):
        end = _notice(solver, literals[place], end)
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
            end = _notice(solver, (-2 - reason) ^ 1, end)
            continue
        for place in range(starts[reason], starts[reason + 1]):
            if literals[place] != latest:
                end = _notice(solver, literals[place], end)
    for place in range(start, end):
        solver.seen[literals[place] >> 1] = 0
    mark = at(solver.marks, 4 * back_to)
    undo(solver, mark[0])
    solver.agenda_size, solver.agenda_done, solver.level = mark[1], mark[2], back_to
    solver.allowance = mark[3]
    solver.clauses += 1
    starts[solver.clauses] = end
    assign(solver, latest ^ 1, solver.clauses - 1)
    return True


@kernel
def mend(solver: Solver, row: Ints, patience: int, allowance: int) -> int:
    """Extend the assignments until they and the rest of the valid `row` satisfy every clause.

    Gives up after `patience` conflicts, or when the changes cost more than `allowance`. The caller
    reads `list_changes` and then calls `undo`.
    """
    given = solver.formula.clauses
    solver.row, solver.mending, solver.clauses = row, True, given
    solver.propagated = solver.agenda_size = solver.agenda_done = 0
    solver.allowance = allowance
    outcome = POSSIBLE
    while True:
        clause = _propagate(solver)
        if solver.allowance < 0:
            outcome = UNDECIDED
            break
        verdict = SATISFIED if clause == NONE else BROKEN
        learnt = given
        while verdict in (SATISFIED, OPEN) and learnt < solver.clauses:
            clause, verdict = learnt, examine(solver, learnt)
            learnt += 1
        if verdict == OPEN:
            verdict = SATISFIED
        while verdict == SATISFIED and solver.agenda_done < solver.agenda_size:
            clause = solver.agenda[solver.agenda_done]
            verdict = examine(solver, clause)
            solver.agenda_done += verdict == SATISFIED
        if verdict == SATISFIED:
            break
        if verdict == OPEN:
            _choose(solver, clause)
        elif verdict != BROKEN:
            assign(solver, verdict, clause)
        elif solver.level and (
            solver.clauses - given >= patience
            or solver.clause_start[solver.clauses] > solver.literal_room
        ):
            outcome = UNDECIDED
            break
        elif not _learn(solver, clause):
            outcome = IMPOSSIBLE
            break
    solver.level = 0
    return outcome


@kernel
def list_changes(solver: Solver, changes: Ints) -> int:
    """Write the values by which the mended row differs, and return how many there are."""
    formula = solver.formula
    count = 0
    for place in range(solver.assigned):
        value = formula.value_of[solver.trail[place]]
        if value != NONE and solver.row[formula.owner[value]] != value:
            changes[count] = value
            count += 1
    return count
