"""What steers a search when graph distance does not: new values, and how far a guard is off."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from fewest.machines.expressions import COMPARISONS, Overflow
from fewest.machines.search.space import Situation
from fewest.machines.symbolic.terms import Node, Substitution, Term, summands
from fewest.machines.values import Number


class Obstacle(NamedTuple):
    """How near a path has come to a goal, the condition that stopped it, and its gap now."""

    distance: int
    condition: Term
    gap: Number


class Steering:
    def __init__(self) -> None:
        self._facts: set[object] = set()
        # The least distance, and then gap, of any obstacle so far.
        self.record: tuple[float, float | Number] = (math.inf, math.inf)

    def is_novel(self, situation: Situation, distance: int) -> bool:
        """Whether the place, or one variable's value there, is new at this distance from a goal."""
        known = len(self._facts)
        where = situation.place, distance
        self._facts.add(where)
        self._facts.update((where, name, _shape(term)) for name, term in situation.values.items())
        return len(self._facts) > known

    def obstacle(
        self, situation: Situation, distance: int, nearer: Iterable[Term], held: Obstacle | None
    ) -> Obstacle:
        """`nearer` are the conditions of the moves that lead towards a goal from here."""
        substitute = Substitution(situation.values)
        if held is not None and held.distance <= distance:
            found = held._replace(gap=_gap(held.condition, substitute))
        else:
            ways = (Obstacle(distance, each, _gap(each, substitute)) for each in nearer)
            found = min(ways, key=lambda way: way.gap, default=Obstacle(distance, True, 0))
        self.record = min(self.record, (found.distance, found.gap))
        return found


def _shape(term: Term) -> object:
    """An unknown value is new when it is further along: `n - 3`, or a sum of three inputs."""
    if not isinstance(term, Node):
        return term
    return summands(term)[0], len(term.unknowns), term.depth


def _gap(condition: Term, substitute: Substitution) -> Number:
    """How far known values are from satisfying a condition; 0 if they may satisfy it."""
    if not isinstance(condition, Node):
        return int(not condition)
    if condition.operator in ("and", "or"):
        gaps = [_gap(operand, substitute) for operand in condition.operands]
        return sum(gaps) if condition.operator == "and" else min(gaps)
    try:
        if substitute(condition) is not False:
            return 0
    except Overflow:
        return 1
    if condition.operator in COMPARISONS and condition.operands[0].kind.is_number:
        side, bound = substitute(condition.operands[0]), condition.operands[1]
        if not isinstance(side, Node):
            distance: Number = abs(side - bound)
            return 1 + distance
    return 1
