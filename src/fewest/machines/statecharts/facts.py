"""What a path through one step already knows, so that it does not split on a settled question.

This is deliberately shallow. Whatever it leaves open, the machine's solver decides later.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from fewest.machines.language.expressions import (
    COMPARISONS,
    OPERATORS,
    Expression,
    Literal,
    Operation,
)
from fewest.machines.language.rewriting import negate
from fewest.machines.language.values import Number, Value


@dataclass
class _Range:
    """The values left to a term by its comparisons with literals. Both ends are inclusive."""

    low: Number | float = -math.inf
    high: Number | float = math.inf
    exactly: Value | None = None
    excluded: set[Value] = field(default_factory=set)

    def narrow(self, relation: str, literal: Value) -> None:
        if relation == "==":
            self.exactly = literal
        elif "=" not in relation or relation == "!=":
            self.excluded.add(literal)
        if relation[0] == "<" and not isinstance(literal, str):
            self.high = min(self.high, literal)
        elif relation[0] == ">" and not isinstance(literal, str):
            self.low = max(self.low, literal)

    def verdict(self, relation: str, literal: Value) -> bool | None:
        if self.exactly is not None:
            if isinstance(self.exactly, str) != isinstance(literal, str):
                return None
            return bool(OPERATORS[relation](self.exactly, literal))
        possible = {
            -1: isinstance(literal, str) or self.low < literal,
            0: literal not in self.excluded
            and (isinstance(literal, str) or self.low <= literal <= self.high),
            1: isinstance(literal, str) or self.high > literal,
        }
        outcomes = {OPERATORS[relation](side, 0) for side, can in possible.items() if can}
        return bool(outcomes.pop()) if len(outcomes) == 1 else None


class Facts:
    def __init__(self) -> None:
        self._true: set[Expression] = set()
        self._ranges: defaultdict[Expression, _Range] = defaultdict(_Range)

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
                self._ranges[term].narrow(relation, value)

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
                return self._ranges[term].verdict(relation, value)
        return None
