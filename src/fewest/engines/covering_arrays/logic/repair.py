"""A clause-learning solver that mends a valid row after some of its values are forced.

Every variable that is not assigned keeps the value that it has in the row. Only clauses that
hold a literal which the mending made false are looked at, so a call costs as much as the change
is large, however large the model. Learnt clauses last for one call.
"""

from fewest.engines.covering_arrays.logic.mdd_repair import KEEP, NO_WAY, detour, explain
from fewest.engines.covering_arrays.logic.solver import (
    BROKEN,
    MOST_CONFLICTS,
    OPEN,
    SATISFIED,
    Solver,
    assign,
    examine,
    propagate,
    undo,
)
from fewest.engines.covering_arrays.native import Ints, kernel
from fewest.engines.covering_arrays.native.primitives import at
from fewest.engines.covering_arrays.rng import below
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE

IMPOSSIBLE, POSSIBLE, UNDECIDED = 0, 1, 2


@kernel
def _decide(solver: Solver, literal: int) -> None:
    mark = at(solver.marks, 4 * solver.level)
    mark[0] = solver.assigned
    mark[1] = solver.agenda_size
    mark[2] = solver.agenda_done
    mark[3] = solver.allowance
    solver.level += 1
    assign(solver, literal, NONE)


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
    _decide(solver, best)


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
def _unsatisfied_clause(solver: Solver, first_learnt: int) -> int:
    """A learnt clause that leaves no choice, or else the next on the agenda, or NONE."""
    for learnt in range(first_learnt, solver.clauses):
        verdict = examine(solver, learnt)
        if verdict >= 0 or verdict == BROKEN:
            return learnt
    while solver.agenda_done < solver.agenda_size:
        if examine(solver, solver.agenda[solver.agenda_done]) != SATISFIED:
            return int(solver.agenda[solver.agenda_done])
        solver.agenda_done += 1
    return NONE


@kernel
def mend(solver: Solver, row: Ints, patience: int, allowance: int) -> int:
    """Extend the assignments until they and the rest of the valid `row` satisfy every clause.

    Gives up after `patience` conflicts, or when the changes cost more than `allowance`. The caller
    reads `list_changes` and then calls `undo`.
    """
    formula = solver.formula
    solver.row, solver.mending, solver.allowance = row, True, allowance
    given = solver.clauses = formula.clauses + formula.diagrams
    solver.propagated = solver.agenda_size = solver.agenda_done = 0
    outcome = UNDECIDED
    while (
        solver.clauses - given < 2 * MOST_CONFLICTS
        and solver.clause_start[solver.clauses] < solver.literal_room
    ):
        clause = propagate(solver)
        if solver.allowance < 0:
            break
        verdict = BROKEN
        if clause == NONE:
            clause = _unsatisfied_clause(solver, given)
            change = KEEP
            diagram = 0
            while clause == NONE and change == KEEP and diagram < formula.diagrams:
                change = detour(solver, diagram)
                if change == NO_WAY:
                    clause = explain(solver, diagram)
                diagram += 1
            if change >= 0:
                _decide(solver, formula.literal_of[change])
                continue
            if clause == NONE:
                outcome = POSSIBLE
                break
            verdict = examine(solver, clause)
        if verdict == OPEN:
            _choose(solver, clause)
        elif verdict != BROKEN:
            assign(solver, verdict, clause)
        elif solver.level and solver.clauses - given >= patience:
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
