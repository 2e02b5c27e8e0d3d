"""Make a suite for a tree: solve, cut to size, put in order, and confirm each test."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from time import monotonic

from fewest.arrays.problem import FREE, Budget, Problem, Row, Solution, Value
from fewest.errors import Location, ModelError, UsageError, errors_at
from fewest.results import counted
from fewest.trees.dead import dead_nodes
from fewest.trees.goals import Goals
from fewest.trees.model import IncludedTest, TreeModel
from fewest.trees.oracle import listed, set_cells
from fewest.trees.suite import TreeSuite
from fewest.trees.validity import confirm

DEFAULT_BUDGET = Budget()
# Tuples that a result lists, of those that `max_tests` leaves out.
LEFT_OUT_LISTED = 10_000


def generate(
    model: TreeModel,
    *,
    strength: int | None = None,
    cover: Sequence[str] = (),
    budget: Budget = DEFAULT_BUDGET,
    max_tests: int | None = None,
) -> TreeSuite:
    clock = _Clock(budget)
    goals = Goals(model, strength, cover)
    return cover_goals(goals, clock.share(1), max_tests=max_tests)


def cover_goals(
    goals: Goals,
    budget: Budget = DEFAULT_BUDGET,
    *,
    seeds: Sequence[Row] = (),
    given: Sequence[Row] = (),
    max_tests: int | None = None,
) -> TreeSuite:
    """Tests for the goals that the `given` rows do not meet.

    The `seeds`, partial rows that can be completed, come first and in order with their cells
    unchanged. The model's included tests follow, unless a seed holds them already.
    """
    clock = _Clock(budget)
    included, notes = included_rows(goals, seeds)
    seeds = [*seeds, *included]
    if max_tests is not None and max_tests < max(len(seeds), 1):
        least = counted(max(len(seeds), 1), "test")
        raise UsageError(f"--max-tests is {max_tests}, but the suite must hold at least {least}.")

    parts = [_Part(problem) for problem in goals.problems]
    owners = [parts[-1] if _needs_invalid_value(goals, seed) else parts[0] for seed in seeds]
    for seed, owner in zip(seeds, owners, strict=True):
        owner.seeds.append(seed)
    turns = len(parts) * (1 if max_tests is None else 2)
    for index, part in enumerate(parts):
        if index:
            part.given = [*given, *parts[0].rows]
        else:
            part.given = [row for row in given if not goals.is_negative(row)]
        part.solve(goals, clock.share(turns - index))
        if part.solution.interrupted:
            clock.stop()

    complete = [row for part in parts for row in part.rows]
    required = sum(sum(part.gains) for part in parts)
    unknown = sum(part.solution.unknown for part in parts)
    cut = max_tests is not None and max_tests < len(complete)
    left_out = _cut(parts, owners, max_tests, clock) if cut and max_tests else []
    order = _merged(parts, owners)
    rows = [part.rows[index] for part, index in order]
    confirm(goals.model, rows)
    return TreeSuite(
        goals,
        rows,
        gains=[part.gains[index] for part, index in order],
        required=required,
        impossible=0 if given else _impossible(goals.problem, complete, required + unknown),
        unknown=unknown,
        lower_bound=sum(part.solution.lower_bound for part in parts),
        dead=dead_nodes(goals.oracle, complete),
        complete_size=len(complete) if cut else None,
        left_out=left_out,
        interrupted=any(part.solution.interrupted for part in parts),
        notes=notes,
    )


class _Clock:
    """Shares a budget's wall time among several calls of the engine."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.started = monotonic()

    def share(self, calls_left: int) -> Budget:
        if self.budget.seconds is None:
            return self.budget
        left = max(self.budget.seconds - (monotonic() - self.started), 0)
        return replace(self.budget, seconds=left / calls_left)

    def stop(self) -> None:
        self.budget = Budget(effort=0, seed=self.budget.seed)


@dataclass(eq=False)
class _Part:
    """The tests without an invalid value, or those with one. Its rows are in order of priority."""

    problem: Problem
    seeds: list[Row] = field(default_factory=list)
    given: Sequence[Row] = ()
    solution: Solution = field(init=False)
    rows: list[list[int]] = field(init=False)
    gains: list[int] = field(init=False)

    def solve(self, goals: Goals, budget: Budget) -> None:
        if self.problem.groups:
            from fewest.arrays.engine import solve

            with errors_at(Location(goals.model.file)):
                self.solution = solve(self.problem, budget, seeds=self.seeds, given=self.given)
        else:
            # With nothing to combine, one test will do.
            blank = [] if self.given else [[FREE] * len(self.problem.sizes)]
            rows = [goals.oracle.complete(row) or [] for row in self.seeds or blank]
            self.solution = Solution(rows, lower_bound=len(blank))
        self.put_in_order(self.solution.rows)

    def put_in_order(self, rows: list[list[int]]) -> None:
        self.rows, self.gains = rows, [0] * len(rows)
        if rows and self.problem.groups:
            from fewest.arrays.engine import prioritise

            order, gains = prioritise(self.problem, rows, fixed=len(self.seeds), given=self.given)
            self.rows, self.gains = [rows[index] for index in order], list(gains)


def _merged(parts: Sequence[_Part], owners: Sequence[_Part]) -> list[tuple[_Part, int]]:
    """Where each row of the suite is: the seeds in their order, then the rest by what they add."""
    queues = {part: iter([(part, index) for index in range(len(part.rows))]) for part in parts}
    seeded = [next(queues[owner]) for owner in owners]
    return seeded + list(heapq.merge(*queues.values(), key=lambda at: -at[0].gains[at[1]]))


def _cut(
    parts: Sequence[_Part], owners: Sequence[_Part], size: int, clock: _Clock
) -> list[tuple[Value, ...]]:
    """Leave the best `size` rows that can be found, and list goals that are lost."""
    from fewest.arrays.engine import best_rows, new_tuples

    kept = [part for part, _ in _merged(parts, owners)[:size]]
    lost: list[tuple[Value, ...]] = []
    for index, part in enumerate(parts):
        complete, count = part.rows, kept.count(part)
        if count == len(complete):
            continue
        budget = clock.share(len(parts) - index)
        part.put_in_order(
            best_rows(part.problem, complete, count, budget, seeds=part.seeds, given=part.given)
            if count
            else []
        )
        lost += new_tuples(part.problem, complete, [*part.given, *part.rows], LEFT_OUT_LISTED)
    return lost[:LEFT_OUT_LISTED]


def _needs_invalid_value(goals: Goals, seed: Row) -> bool:
    invalid = goals.model.invalid_values
    return bool(invalid) and not goals.oracle.allows(set_cells(seed), invalid)


def included_rows(goals: Goals, seeds: Sequence[Row]) -> tuple[list[Row], list[str]]:
    """The model's included tests as partial rows, and a warning for each that had to go."""
    model = goals.model
    rows: dict[tuple[int, ...], None] = {}
    warnings = []
    for test in model.included:
        values = [model.position_of[node] for node in test.values]
        cells = dict(values)
        row = tuple(cells.get(index, FREE) for index in range(len(model.parameters)))
        if len(cells) < len(set(values)) or goals.oracle.complete(row) is None:
            error = _impossible_test(goals, test, values)
            if test.binding:
                raise error
            warnings.append(f"{error} It is left out.")
        elif not any(all(seed[p] == value for p, value in values) for seed in seeds):
            rows[row] = None
    return list(rows), warnings


def _impossible_test(goals: Goals, test: IncludedTest, values: Sequence[Value]) -> ModelError:
    rules = goals.oracle.blame_values(values)
    reason = f"because of: {listed(rules)}" if rules else "because they exclude each other"
    described = ", ".join(goals.describe([value]) for value in values)
    return ModelError(f"No test can hold {described}, {reason}.", test.location)


def _impossible(problem: Problem, complete: Sequence[Row], not_impossible: int) -> int:
    """How many full-size tuples no test can hold. The goals also count tests that are too short."""
    if not problem.groups:
        return 0
    from fewest.arrays.space import numbered
    from fewest.arrays.tuples.census import Census, count_candidates

    short = Census(problem, numbered(problem, complete)).short_tuples if problem.uncounted else ()
    return max(count_candidates(problem) - not_impossible + len(short), 0)
