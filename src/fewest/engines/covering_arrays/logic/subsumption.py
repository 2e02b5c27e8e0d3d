"""Keeps the solver from visiting clauses that say nothing new.

Formulas that a tool has multiplied out into clauses often hold several times more than they need.
"""

from fewest.engines.covering_arrays.logic.formula import Formula
from fewest.engines.covering_arrays.native import Bytes, byte_array, entry, kernel

# Literals compared. A formula that needs more keeps some redundant clauses, which is harmless.
MOST_WORK = 200_000_000


def forget_redundant_clauses(formula: Formula, facts: Bytes) -> None:
    """Take out of the occurrence lists each clause that the facts satisfy or another implies."""
    _forget(formula, facts, byte_array(formula.clauses), byte_array(len(facts)))


@kernel
def _mark_supersets(
    formula: Formula, clause: int, facts: Bytes, redundant: Bytes, member: Bytes
) -> int:
    literals, starts, use_start = formula.literals, formula.clause_start, formula.use_start
    size, rarest, fewest = 0, 0, formula.clauses + 1
    for place in range(starts[clause], starts[clause + 1]):
        literal = literals[place]
        if not facts[literal ^ 1]:
            member[literal] = 1
            size += 1
            if use_start[literal + 1] - use_start[literal] < fewest:
                rarest, fewest = literal, use_start[literal + 1] - use_start[literal]
    work = 0
    for use in range(use_start[rarest], use_start[rarest + 1]):
        other = formula.uses[use]
        if other != clause and not redundant[other]:
            shared = 0
            for place in range(starts[other], starts[other + 1]):
                shared += member[literals[place]]
            redundant[other] = shared == size
            work += starts[other + 1] - starts[other]
    for place in range(starts[clause], starts[clause + 1]):
        member[literals[place]] = 0
    return work + fewest


@entry
def _forget(formula: Formula, facts: Bytes, redundant: Bytes, member: Bytes) -> None:
    work = 0
    for clause in range(formula.clauses):
        for place in range(formula.clause_start[clause], formula.clause_start[clause + 1]):
            redundant[clause] |= facts[formula.literals[place]]
        if not redundant[clause] and work < MOST_WORK:
            work += _mark_supersets(formula, clause, facts, redundant, member)
    kept = 0
    for literal in range(2 * formula.variables):
        start = formula.use_start[literal]
        formula.use_start[literal] = kept
        for use in range(start, formula.use_start[literal + 1]):
            formula.uses[kept] = formula.uses[use]
            kept += redundant[formula.uses[use]] == 0
    formula.use_start[2 * formula.variables] = kept
