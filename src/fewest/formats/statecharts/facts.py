"""What a path through one step already knows, so that it does not split on a settled question.

This is deliberately shallow. Whatever it leaves open, the machine's solver decides later.
"""

from collections import defaultdict
from fractions import Fraction
from itertools import pairwise

from fewest.formats.statecharts.terms import negate
from fewest.machines.expressions import COMPARISONS, OPERATORS, Expression, Literal, Operation
from fewest.machines.values import Value


class Facts:
    def __init__(self) -> None:
        self._true: set[Expression] = set()
        # For each term, how it compares with literals.
        self._bounds: defaultdict[Expression, list[tuple[str, Value]]] = defaultdict(list)

    def assume(self, condition: Expression) -> None:
        self._true.add(condition)
        match condition:
            case Operation("and", parts):
                for part in parts:
                    self.assume(part)
            case Operation("not", (Operation("or", parts),)):
                for part in parts:
                    self.assume(negate(part))
            case Operation(relation, (term, Literal(value))) if relation in COMPARISONS:
                self._bounds[term].append((relation, value))

    def verdict(self, condition: Expression) -> bool | None:
        """Whether `condition` holds, or None if that is open."""
        if isinstance(condition, Literal):
            return bool(condition.value)
        if condition in self._true:
            return True
        if negate(condition) in self._true:
            return False
        match condition:
            case Operation("not", (operand,)):
                inner = self.verdict(operand)
                return None if inner is None else not inner
            case Operation("and" | "or" as connective, parts):
                decisive = connective == "or"
                verdicts = {self.verdict(part) for part in parts}
                if decisive in verdicts:
                    return decisive
                return None if None in verdicts else not decisive
            case Operation(relation, (term, Literal(value))) if relation in COMPARISONS:
                return _implied(self._bounds[term], relation, value)
        return None


def _implied(bounds: list[tuple[str, Value]], relation: str, literal: Value) -> bool | None:
    """Try one value from each stretch that the literals mark off."""
    literals = {literal, *(bound for _, bound in bounds)}
    texts = [each for each in literals if isinstance(each, str)]
    if not bounds or 0 < len(texts) < len(literals):
        return None
    samples: list[Value]
    if texts:
        samples = [*texts, max(texts) + "+"]
    else:
        edges = sorted(each for each in literals if not isinstance(each, str))
        between = [Fraction(low + high, 2) for low, high in pairwise(edges)]
        samples = [edges[0] - 1, *edges, *between, edges[-1] + 1]
    outcomes = set()
    for sample in samples:
        if all(OPERATORS[known](sample, bound) for known, bound in reversed(bounds)):
            outcomes.add(bool(OPERATORS[relation](sample, literal)))
    return outcomes.pop() if len(outcomes) == 1 else None
