"""The result of generating tests from a tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, overload

from fewest.core.results import JSON_FORMAT, Suite
from fewest.core.tables import Table
from fewest.core.wording import counted
from fewest.engines.covering_arrays.problem import Value
from fewest.trees.dead import DeadNode, dead_warnings
from fewest.trees.goals import Goals
from fewest.trees.model import TreeModel
from fewest.trees.rendering import Rendering, TestCase

# Tuples that the summary names, of those that `max_tests` leaves out.
LEFT_OUT_SHOWN = 5


@dataclass(frozen=True, eq=False, repr=False)
class TreeSuite(Suite, Sequence[TestCase]):
    """Tests in order of priority. `gains[i]` is how many goals `rows[i]` is the first to meet."""

    goals: Goals
    rows: list[list[int]]
    gains: list[int]
    # The goals that some test can meet, that none can, and that no budget could decide.
    required: int
    impossible: int
    unknown: int
    # No suite that meets every goal has fewer tests.
    lower_bound: int
    dead: Sequence[DeadNode] = ()
    # Where `max_tests` cut the suite short: the size that it had, and goals that it lost.
    complete_size: int | None = None
    left_out: Sequence[tuple[Value, ...]] = ()
    interrupted: bool = False
    notes: Sequence[str] = ()
    # Whether the goals are only those that an older version of the model did not have.
    only_new: bool = False
    # What `lower_bound` is a bound on.
    _bounded: ClassVar[str] = "suite"

    @property
    def model(self) -> TreeModel:
        return self.goals.model

    @property
    def covered(self) -> int:
        return sum(self.gains)

    @property
    def minimal(self) -> bool:
        """Whether the suite meets every goal, and it is proved that no smaller one does."""
        complete = self.covered == self.required and not self.unknown
        return complete and len(self.rows) <= self.lower_bound

    @cached_property
    def tests(self) -> list[TestCase]:
        return Rendering(self.model).cases(self.rows)

    @overload
    def __getitem__(self, index: int) -> TestCase: ...
    @overload
    def __getitem__(self, index: slice) -> list[TestCase]: ...
    def __getitem__(self, index: int | slice) -> TestCase | list[TestCase]:
        return self.tests[index]

    def __iter__(self) -> Iterator[TestCase]:
        return iter(self.tests)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary()}>"

    def table(self) -> Table:
        rendering = Rendering(self.model)
        return Table(rendering.header, rendering.cells(self.rows))

    def goal_counts(self) -> dict[str, int]:
        counts = {"covered": self.covered, "impossible": self.impossible, "unknown": self.unknown}
        return counts | ({"left_out": self.required - self.covered} if self.complete_size else {})

    def to_json(self) -> dict[str, Any]:
        result: dict[str, Any] = {
            "format": JSON_FORMAT,
            "strength": self.goals.strength,
            "lower_bound": self.lower_bound,
            "minimal": self.minimal,
            "goals": self.goal_counts(),
            "dead": [entry.name for entry in self.dead],
        }
        if self.complete_size is not None:
            result["left_out"] = [self.goals.labelled(values) for values in self.left_out]
        return result | {"tests": [test.to_json() for test in self.tests]}

    def summary(self) -> str:
        if self.only_new and not (self.required or self.unknown):
            held = f" The suite holds {counted(len(self), 'test')}." if len(self) else ""
            return self.goals.nothing_new + held
        subject = counted(len(self), "test") + (" covers" if len(self) == 1 else " cover")
        goals = self.goals.phrase(self.covered, self.required, new=self.only_new)
        sentences = [f"{subject} {goals}."]
        if self.covered < self.required:
            sentences.append(self._losses())
        elif self.minimal:
            sentences.append(f"No smaller {self._bounded} exists.")
        elif not self.unknown:
            sentences.append(f"No {self._bounded} can have fewer than {self.lower_bound:,}.")
        if self.unknown:
            sentences.append(f"Whether {self.unknown:,} more are possible could not be decided.")
        if negative := sum(
            map(self.goals.is_negative, self.rows if self.model.invalid_values else ())
        ):
            sentences.append(f"{counted(negative, 'test holds', 'tests hold')} an invalid value.")
        if self.interrupted:
            sentences.append("The search was interrupted.")
        return " ".join(sentences)

    def _losses(self) -> str:
        missing = self.required - self.covered
        shown = [self.goals.describe(values) for values in self.left_out[:LEFT_OUT_SHOWN]]
        more = [f"and {missing - len(shown):,} more"] if missing > len(shown) else []
        return (
            f"A suite of {self.complete_size:,} covers them all. "
            f"Left out: {'; '.join(shown + more)}."
        )

    @cached_property
    def warnings(self) -> Sequence[str]:
        return [*self.model.warnings, *self.notes, *dead_warnings(self.dead)]

    @property
    def shortfall(self) -> bool:
        return self.unknown > 0
