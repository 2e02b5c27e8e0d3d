"""How many of a model's goals some rows meet."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from fewest.core.budget import Budget
from fewest.engines.covering_arrays.problem import Problem, Row, Value
from fewest.trees.existing.since import earlier_rows
from fewest.trees.generate import cover_goals
from fewest.trees.goals import Goals
from fewest.trees.model import TreeModel
from fewest.trees.suite import TreeSuite

# Tuples that a result lists; it counts them all.
TUPLES_LISTED = 10_000


@dataclass(frozen=True)
class Pass:
    """The tests without an invalid value, or those with one, and the goals that are theirs."""

    problem: Problem
    # Positions among the rows that are measured.
    indices: list[int]
    rows: list[Row]
    # Rows whose tuples are no goals of this pass, and rows that hold all its goals.
    given: list[Row]
    complete: list[Row]


class Coverage:
    """Measures valid rows, which may be partial, against a quick suite that meets every goal.

    The tuples of the `earlier` rows are no goals.
    """

    def __init__(self, goals: Goals, rows: Sequence[Row], earlier: Sequence[Row] = ()) -> None:
        self.goals = goals
        self.rows = rows
        self.earlier = earlier
        self.reference: TreeSuite = cover_goals(
            goals, Budget.current().part(effort=0), given=earlier
        )
        self.required = self.reference.required

    def passes(self) -> Iterator[Pass]:
        goals = self.goals
        for negative, problem in enumerate(goals.problems if goals.groups else ()):
            indices = [i for i, row in enumerate(self.rows) if goals.is_negative(row) == negative]
            own: list[Row] = [r for r in self.reference.rows if goals.is_negative(r) == negative]
            positive = [r for r in self.reference.rows if negative and not goals.is_negative(r)]
            earlier = [row for row in self.earlier if negative or not goals.is_negative(row)]
            yield Pass(problem, indices, [self.rows[i] for i in indices], earlier + positive, own)

    @cached_property
    def _tally(self) -> tuple[list[int], int]:
        from fewest.engines.covering_arrays.engine import prioritise

        gains, missing = [0] * len(self.rows), 0
        for each in self.passes():
            if rows := each.rows + each.complete:
                _, firsts = prioritise(each.problem, rows, fixed=len(rows), given=each.given)
                missing += sum(firsts[len(each.rows) :])
                for index, gain in zip(each.indices, firsts, strict=False):
                    gains[index] = gain
        return gains, missing

    @property
    def gains(self) -> list[int]:
        """For each row, how many goals it is the first to meet."""
        return self._tally[0]

    @property
    def missing_count(self) -> int:
        return self._tally[1]

    @property
    def covered(self) -> int:
        return max(self.required - self.missing_count, 0)

    @cached_property
    def missing(self) -> list[tuple[Value, ...]]:
        """The first goals that no row meets."""
        from fewest.engines.covering_arrays.engine import new_tuples

        found: list[tuple[Value, ...]] = []
        for each in self.passes() if self.missing_count else ():
            found += new_tuples(each.problem, each.complete, each.given + each.rows, TUPLES_LISTED)
        return sorted(found[:TUPLES_LISTED])

    def phrase(self, new: bool) -> str:
        return self.goals.phrase(self.covered, self.required, new=new)

    def goal_counts(self) -> dict[str, int]:
        return {
            "covered": self.covered,
            "missing": self.missing_count,
            "impossible": self.reference.impossible,
            "unknown": self.reference.unknown,
        }


def measure(
    goals: Goals,
    rows: Sequence[Row],
    since: TreeModel | None,
    strength: int | None,
    cover: Sequence[str],
) -> Coverage:
    """The coverage of all goals, or of those that are new `since` an older model."""
    return Coverage(goals, rows, earlier_rows(goals, since, strength, cover))
