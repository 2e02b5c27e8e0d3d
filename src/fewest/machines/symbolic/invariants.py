"""Facts that hold in every state, read off the assignments: a counter's sign and its stride."""

from collections import defaultdict
from math import gcd

from fewest.machines.symbolic.system import System
from fewest.machines.symbolic.terms import Node, Term, make, summands
from fewest.machines.values import Kind, Number


def invariants(system: System) -> list[Node]:
    """Horn solvers find bounds slowly and remainders hardly at all, so they are given these."""
    assigned: dict[Node, list[Term]] = defaultdict(list)
    for move in system.moves:
        for variable, term in move.updates.items():
            assigned[variable] += _branches(term)
    facts: list[Term] = []
    for variable, first in system.initial.items():
        if variable not in assigned:
            facts.append(make("==", variable, first))
        elif variable.kind.is_number:
            facts += _about_number(variable, [first, *assigned[variable]])
    return [fact for fact in facts if isinstance(fact, Node)]


def _branches(term: Term, depth: int = 6) -> list[Term]:
    if depth and isinstance(term, Node) and term.operator == "if":
        return [leaf for side in term.operands[1:] for leaf in _branches(side, depth - 1)]
    return [term]


def _about_number(variable: Node, terms: list[Term]) -> list[Term]:
    """The first term is the initial value."""
    resets: list[Number] = []
    strides: list[Number] = []
    factors: list[Number] = []
    whole = variable.kind is Kind.INT
    for term in terms:
        constant, parts = summands(term)
        (strides if (1, variable) in parts else resets).append(constant)
        others = [(factor, part) for factor, part in parts if (factor, part) != (1, variable)]
        factors += (factor for factor, _ in others)
        whole &= all(part.kind is Kind.INT for _, part in others)
    facts = []
    if not factors and all(stride >= 0 for stride in strides):
        facts.append(make(">=", variable, min(resets)))
    if not factors and all(stride <= 0 for stride in strides):
        facts.append(make("<=", variable, max(resets)))
    gaps = [*strides, *factors, *(reset - resets[0] for reset in resets)]
    if whole and (period := gcd(*map(int, gaps))) > 1:
        facts.append(make("==", make("%", variable, period), resets[0] % period))
    return facts
