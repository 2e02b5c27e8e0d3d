"""Enumerates the ways through a procedure whose conditions are symbolic.

The procedure is plain straight-line code that asks a `Path` at each fork. It is run again for
each combination of answers, so it needs no way to copy its own state.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from fewest.machines.language.expressions import Expression
from fewest.machines.language.rewriting import negate
from fewest.machines.statecharts.facts import Facts

Outcome = TypeVar("Outcome")


class DeadEnd(Exception):
    """The answers given so far cannot all hold."""


class Path:
    def __init__(self, answers: list[int]) -> None:
        self.conditions: list[Expression] = []
        self.facts = Facts()
        self.forks: list[tuple[int, int]] = []
        # A measure of the time spent, which the procedure adds to.
        self.work = 0
        self._answers = iter(answers)

    def choose(self, options: int) -> int:
        if options == 1:
            return 0
        answer = next(self._answers, 0)
        self.forks.append((answer, options))
        return answer

    def require(self, condition: Expression) -> None:
        self.work += 3
        verdict = self.facts.verdict(condition)
        if verdict is False:
            raise DeadEnd
        if verdict is None:
            self.conditions.append(condition)
            self.facts.assume(condition)

    def decide(self, condition: Expression) -> bool:
        verdict = self.facts.verdict(condition)
        if verdict is None:
            verdict = self.choose(2) == 0
            self.require(condition if verdict else negate(condition))
        return verdict


def every_path(
    procedure: Callable[[Path], Outcome], charge: Callable[[int], None]
) -> Iterator[Outcome]:
    """The outcome of each path but the dead ends. `charge` is told the work of every path."""
    answers: list[int] = []
    while True:
        path = Path(answers)
        with suppress(DeadEnd):
            yield procedure(path)
        charge(path.work)
        forks = path.forks
        while forks and forks[-1][0] == forks[-1][1] - 1:
            forks.pop()
        if not forks:
            return
        answers = [answer for answer, _ in forks]
        answers[-1] += 1
