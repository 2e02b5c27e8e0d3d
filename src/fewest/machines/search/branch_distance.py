"""What steers a search when graph distance does not: new values, and how far a guard is off."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from fewest.machines.language.expressions import COMPARISONS, Overflow
from fewest.machines.language.values import Number
from fewest.machines.search.space import Situation
from fewest.machines.symbolic.constraints import related
from fewest.machines.symbolic.solver import Solver
from fewest.machines.symbolic.terms import Node, Substitution, Term, conjuncts, summands


class Obstacle(NamedTuple):
    """How near a path has come to a goal, and the condition that stopped it.

    `gap` is how far that condition is from true now, and `unmet` says which of its parts are false.
    """

    distance: int
    condition: Term
    gap: Number = 0
    unmet: tuple[bool, ...] = ()


class Steering:
    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self._facts: set[object] = set()
        # The least distance, and then gap, of any obstacle so far.
        self.record: tuple[float, float | Number] = (math.inf, math.inf)

    def is_novel(self, situation: Situation, distance: int, obstacle: Obstacle) -> bool:
        """Whether the place, or one variable's value there, is new among paths that got as far."""
        known = len(self._facts)
        where = situation.place, distance, obstacle.unmet
        self._facts.add(where)
        self._facts.update((where, name, _shape(term)) for name, term in situation.values.items())
        return len(self._facts) > known

    def obstacle(
        self, situation: Situation, distance: int, nearer: Iterable[Term], held: Obstacle | None
    ) -> Obstacle:
        """`nearer` are the conditions of the moves that lead towards a goal from here."""
        if held is not None and held.distance <= distance:
            distance, nearer = held.distance, [held.condition]
        ways = (self._measured(distance, each, situation) for each in nearer)
        found = min(ways, key=lambda way: way.gap, default=Obstacle(distance, True))
        self.record = min(self.record, (found.distance, found.gap))
        return found

    def gap(self, condition: Node, situation: Situation) -> Number:
        """How far the situation is from satisfying a condition; 0 if it can."""
        return self._measured(0, condition, situation).gap

    def _measured(self, distance: int, condition: Term, situation: Situation) -> Obstacle:
        substitute = Substitution(situation.values)
        parts = conjuncts(condition) if isinstance(condition, Node) else ()
        try:
            gaps = [self._gap(part, substitute, situation) for part in parts]
        except Overflow:
            gaps = [1]
        return Obstacle(distance, condition, sum(gaps), tuple(map(bool, gaps)))

    def _gap(self, condition: Node, substitute: Substitution, situation: Situation) -> Number:
        if condition.operator in ("and", "or"):
            gaps = [self._gap(operand, substitute, situation) for operand in condition.operands]
            return sum(gaps) if condition.operator == "and" else min(gaps)
        now = substitute(condition)
        if isinstance(now, Node):
            known = related(situation.constraints, now.unknowns)
            return int(bool(known) and self.solver.satisfiable([*known, now]) is False)
        if not now and condition.operator in COMPARISONS and condition.operands[0].kind.is_number:
            side, bound = substitute(condition.operands[0]), condition.operands[1]
            if not isinstance(side, Node):
                distance: Number = abs(side - bound)
                return 1 + distance
        return int(not now)


def _shape(term: Term) -> object:
    """An unknown value is new when it is further along: `n - 3`, or a sum of three inputs."""
    if not isinstance(term, Node):
        return term
    return summands(term)[0], len(term.unknowns), term.depth
