"""What there is to know of a model before any test is made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from fewest.core.budget import Budget
from fewest.core.errors import LimitError
from fewest.core.results import JSON_FORMAT, Result
from fewest.core.tables import Table
from fewest.core.wording import counted
from fewest.trees.constraints.counting import count_test_cases
from fewest.trees.dead import DeadNode, dead_nodes, dead_warnings
from fewest.trees.generate import cover_goals
from fewest.trees.goals import Goals
from fewest.trees.model import TreeModel
from fewest.trees.suite import TreeSuite

# A longer count is shown rounded. Python refuses to print an integer of over 4,300 digits.
DIGITS_SHOWN = 30
DIGITS_IN_JSON = 4000


def check_model(
    model: TreeModel, *, strength: int | None = None, cover: Sequence[str] = ()
) -> "ModelCheck":
    goals = Goals(model, strength, cover)
    found = ModelCheck(goals, count_test_cases(model))
    try:
        # The possible tuples are those of any complete suite.
        suite = cover_goals(goals, Budget.current().part(effort=0))
    except LimitError as error:
        return replace(found, dead=dead_nodes(goals.oracle), uncounted_because=error.cause)
    return replace(found, dead=suite.dead, suite=suite)


@dataclass(frozen=True, eq=False, repr=False)
class ModelCheck(Result):
    """`test_cases` is None if counting ran out of work, and `suite` if tuples are too many."""

    goals: Goals
    test_cases: int | None
    dead: Sequence[DeadNode] = ()
    suite: TreeSuite | None = None
    uncounted_because: str = ""

    @property
    def model(self) -> TreeModel:
        return self.goals.model

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary()}>"

    def to_json(self) -> dict[str, Any]:
        count, suite = self.test_cases, self.suite
        return {
            "format": JSON_FORMAT,
            "test_cases": count if count is None or count < 10**DIGITS_IN_JSON else _rounded(count),
            "dead": [entry.name for entry in self.dead],
            "strength": self.goals.strength,
            "goals": None if suite is None else suite.goal_counts(),
            "lower_bound": None if suite is None else suite.lower_bound,
            "parameters": {item.column: list(item.labels) for item in self.model.parameters},
            "killed_by": {
                entry.name: [
                    {"rule": rule.text, "line": rule.location.line} for rule in entry.rules
                ]
                for entry in self.dead
            },
        }

    def table(self) -> Table:
        dead = {entry.node for entry in self.dead}
        rows = []
        for parameter in self.model.parameters:
            values = list(zip(parameter.labels, parameter.values, strict=True))
            condition = [self.model.position_of[parameter.condition]] if parameter.condition else []
            living = ", ".join(label for label, node in values if node not in dead)
            unusable = ", ".join(label for label, node in values if node in dead)
            rows.append([parameter.column, living, self.goals.describe(condition), unusable])
        return Table(["Parameter", "Values", "Present when", "Dead values"], rows)

    def summary(self) -> str:
        model = self.model
        part = "feature" if model.is_feature_model else "parameter"
        size = f"{counted(len(model.parameters), part)} and {counted(len(model.rules), 'rule')}"
        if self.test_cases is None:
            cases = f"{size}; the test cases are too entangled to count within the work limit."
        elif self.test_cases < 10**DIGITS_SHOWN:
            cases = f"{size} give {counted(self.test_cases, 'test case')}."
        else:
            cases = f"{size} give about {_rounded(self.test_cases)} test cases."
        kind = "feature" if model.is_feature_model else "node"
        dead = (
            counted(len(self.dead), f"{kind} is", f"{kind}s are") if self.dead else f"No {kind} is"
        )
        return f"{cases} {dead} dead. {self._tuples()}"

    def _tuples(self) -> str:
        noun, suite = self.goals.noun, self.suite
        if suite is None:
            return f"The {noun}s were not counted. {self.uncounted_because}"
        possible = counted(suite.required, f"{noun} is", f"{noun}s are")
        undecided = f", {suite.unknown:,} undecided" if suite.unknown else ""
        return f"{possible} possible{undecided} and {suite.impossible:,} impossible."

    @property
    def warnings(self) -> Sequence[str]:
        notes = () if self.suite is None else self.suite.notes
        return [*self.model.warnings, *notes, *dead_warnings(self.dead, in_full=True)]

    @property
    def shortfall(self) -> bool:
        return self.suite is not None and self.suite.shortfall


def _rounded(number: int) -> str:
    return f"{Decimal(number):.3e}"
