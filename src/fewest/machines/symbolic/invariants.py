"""Facts that always hold, found without a solver: bounds, and the stride of a counter.

Horn solvers find bounds slowly and remainders hardly at all, so they are given these.
"""

from collections import defaultdict
from collections.abc import Mapping, Set
from math import gcd

from fewest.machines.language.values import Kind
from fewest.machines.symbolic.ranges import as_facts, ranges_by_place
from fewest.machines.symbolic.system import Place, System
from fewest.machines.symbolic.terms import Node, Term, by_key, make, summands


class Invariants:
    def __init__(self, system: System, needed: Mapping[Place, set[Node]]) -> None:
        self._ranges = ranges_by_place(system, needed)
        assigned: dict[Node, list[Term]] = defaultdict(list)
        for move in system.moves:
            for variable, term in move.updates.items():
                assigned[variable] += _branches(term)
        self._everywhere = {
            variable: _stride(variable, [first, *assigned[variable]])
            if assigned[variable]
            else make("==", variable, first)
            for variable, first in system.initial.items()
        }

    def at(self, place: Place, variables: Set[Node]) -> list[Term]:
        """What holds of some variables in a place: False, if no run gets there."""
        if (ranges := self._ranges.get(place)) is None:
            return [False]
        facts = []
        for each in by_key(self._everywhere.keys() & variables):
            facts += [
                self._everywhere[each],
                *(as_facts(each, ranges[each]) if each in ranges else ()),
            ]
        return facts


def _branches(term: Term, depth: int = 6) -> list[Term]:
    if depth and isinstance(term, Node) and term.operator == "if":
        return [leaf for side in term.operands[1:] for leaf in _branches(side, depth - 1)]
    return [term]


def _stride(variable: Node, terms: list[Term]) -> Term:
    """The remainder that no assignment changes. The first term is the initial value."""
    if variable.kind is not Kind.INT:
        return True
    first, period = summands(terms[0])[0], 0
    for term in terms:
        constant, parts = summands(term)
        others = [pair for pair in parts if pair != (1, variable)]
        if any(part.kind is not Kind.INT for _, part in others):
            return True
        shift = constant - first if others == parts else constant
        period = gcd(period, int(shift), *(int(factor) for factor, _ in others))
    return period < 2 or make("==", make("%", variable, period), first % period)
