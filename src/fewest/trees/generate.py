"""Make a suite for a tree: solve, cut to size, put in order, and confirm each test."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field

from fewest.core.budget import Budget
from fewest.core.errors import Location, ModelError, errors_at
from fewest.core.options import require_room
from fewest.engines.covering_arrays.problem import FREE, Problem, Row, Solution, Value
from fewest.trees.completeness import Counts, confirm_complete
from fewest.trees.dead import DeadNode, dead_nodes
from fewest.trees.goals import TupleGoals
from fewest.trees.model import IncludedTest
from fewest.trees.outcomes import OutcomeGoals
from fewest.trees.sat_queries import listed, set_cells
from fewest.trees.validity import confirm

# Tuples that a result lists; it counts them all.
TUPLES_LISTED = 10_000


@dataclass(frozen=True, eq=False)
class CoveringSuite:
    """Rows in order of priority. `gains[i]` is how many goals `rows[i]` is the first to meet."""

    goals: TupleGoals
    rows: list[list[int]]
    gains: list[int]
    # The goals that some test can meet, that none can, and that no budget could decide.
    required: int
    impossible: int
    unknown: int
    # No suite that meets every goal has fewer tests.
    lower_bound: int
    dead: Sequence[DeadNode]
    # Where `max_tests` cut the suite short: the size that it had, and goals that it lost.
    complete_size: int | None
    left_out: Sequence[tuple[Value, ...]]
    interrupted: bool
    notes: Sequence[str]


def quick_suite(goals: TupleGoals) -> CoveringSuite:
    """Any complete suite holds every tuple, so the quickest to make will do to stand for them."""
    return cover_goals(goals, Budget.current().part(effort=0), with_outcomes=False)


def cover_goals(
    goals: TupleGoals,
    budget: Budget,
    *,
    seed: int = 0,
    seeds: Sequence[Row] = (),
    given: Sequence[Row] = (),
    max_tests: int | None = None,
    with_outcomes: bool = True,
) -> CoveringSuite:
    """Tests for the goals that the `given` rows do not meet.

    The `seeds`, partial rows that can be completed, come first and in order with their cells
    unchanged. The model's included tests follow, unless a seed holds them already.
    """
    included, notes = included_rows(goals, seeds)
    seeds = [*seeds, *included]
    outcomes = goals.outcomes if with_outcomes else OutcomeGoals(goals.model, [])
    done, given = given, [*goals.earlier, *given]
    require_room(max_tests, len(seeds))

    runs = 1 if max_tests is None else 2
    parts, owners = _solved(goals, seeds, given, budget, seed, runs + bool(outcomes.goals))
    lower_bound = sum(part.solution.lower_bound for part in parts)
    if any(part.solution.interrupted for part in parts):
        budget = budget.part(effort=0)
    missed = outcomes.missed([*done, *_rows_of(parts)])
    is_too_long = max_tests is not None and max_tests < len(_rows_of(parts))
    if missed or (is_too_long and outcomes.goals):
        # Either the suite is built again around tests of the outcomes, or such tests are added.
        wanted = [goal for goal, held in outcomes.holders([*done, *seeds]).items() if not held]
        around = _solved(goals, [*seeds, *outcomes.partial_rows(wanted)], given, budget, seed, runs)
        added = [goals.sat.complete(row) or [] for row in outcomes.partial_rows(missed)]
        size = len(_rows_of(around[0]))
        if max_tests is not None and max_tests < size:
            parts, owners = around
        else:
            if size <= len(_rows_of(parts)) + len(added):
                parts, owners, added = around[0], around[1][: len(seeds)], []
            for part in parts:
                is_negative = part is not parts[0]
                part.seeds = part.seeds[: owners.count(part)]
                own = [row for row in added if goals.is_negative(row) == is_negative]
                part.put_in_order([*part.rows, *own])

    complete = _rows_of(parts)
    if not done:
        lower_bound = max(lower_bound, outcomes.least_tests(complete))
    required = sum(sum(part.gains) for part in parts)
    unknown = sum(part.solution.unknown for part in parts)
    cut = max_tests is not None and max_tests < len(complete)
    left_out = _cut(parts, owners, max_tests, budget, seed) if cut and max_tests else []
    order = _merged(parts, owners[: max_tests or len(owners)])
    rows = [part.rows[index] for part, index in order]
    confirm(goals.model, rows)
    impossible = 0 if given else _impossible(goals.problem, complete, required + unknown)
    counts = confirm_complete(goals, complete, given, Counts(required, impossible, unknown), seed)
    return CoveringSuite(
        goals,
        rows,
        gains=[part.gains[index] for part, index in order],
        required=counts.required,
        impossible=counts.impossible,
        unknown=counts.unknown,
        lower_bound=lower_bound,
        dead=dead_nodes(goals.sat, complete),
        complete_size=len(complete) if cut else None,
        left_out=left_out,
        interrupted=(cut and budget.cancelled) or any(part.solution.interrupted for part in parts),
        notes=notes,
    )


def _solved(
    goals: TupleGoals,
    seeds: Sequence[Row],
    given: Sequence[Row],
    budget: Budget,
    seed: int,
    runs: int,
) -> tuple[list["_Part"], list["_Part"]]:
    """The parts of a suite, and the one that has each seed. This is the first of so many `runs`."""
    parts = [_Part(problem) for problem in goals.problems]
    owners = [parts[-1] if _needs_invalid_value(goals, row) else parts[0] for row in seeds]
    for row, owner in zip(seeds, owners, strict=True):
        owner.seeds.append(row)
    for index, part in enumerate(parts):
        if index:
            part.given = [*given, *parts[0].rows]
        else:
            part.given = [row for row in given if not goals.is_negative(row)]
        part.solve(goals, budget.part(1 / (len(parts) * runs - index)), seed)
        if part.solution.interrupted:
            budget = budget.part(effort=0)
    return parts, owners


def _rows_of(parts: Sequence["_Part"]) -> list[list[int]]:
    return [row for part in parts for row in part.rows]


@dataclass(eq=False)
class _Part:
    """The tests without an invalid value, or those with one. Its rows are in order of priority."""

    problem: Problem
    seeds: list[Row] = field(default_factory=list)
    given: Sequence[Row] = ()
    solution: Solution = field(init=False)
    rows: list[list[int]] = field(init=False)
    gains: list[int] = field(init=False)

    def solve(self, goals: TupleGoals, budget: Budget, seed: int) -> None:
        if self.problem.groups:
            from fewest.engines.covering_arrays.engine import solve

            with errors_at(Location(goals.model.file)):
                self.solution = solve(
                    self.problem, budget, seed=seed, seeds=self.seeds, given=self.given
                )
        else:
            # With nothing to combine, one test will do.
            blank = [] if self.given else [[FREE] * len(self.problem.sizes)]
            rows = [goals.sat.complete(row) or [] for row in self.seeds or blank]
            self.solution = Solution(rows, lower_bound=len(blank))
        self.put_in_order(self.solution.rows)

    def put_in_order(self, rows: list[list[int]]) -> None:
        self.rows, self.gains = rows, [0] * len(rows)
        if rows and self.problem.groups:
            from fewest.engines.covering_arrays.engine import prioritise

            order, gains = prioritise(self.problem, rows, fixed=len(self.seeds), given=self.given)
            self.rows, self.gains = [rows[index] for index in order], list(gains)


def _merged(parts: Sequence[_Part], owners: Sequence[_Part]) -> list[tuple[_Part, int]]:
    """Where each row of the suite is: the seeds in their order, then the rest by what they add."""
    queues = {part: iter([(part, index) for index in range(len(part.rows))]) for part in parts}
    seeded = [next(queues[owner]) for owner in owners]
    return seeded + list(heapq.merge(*queues.values(), key=lambda at: -at[0].gains[at[1]]))


def _cut(
    parts: Sequence[_Part], owners: Sequence[_Part], size: int, budget: Budget, seed: int
) -> list[tuple[Value, ...]]:
    """Leave the best `size` rows that can be found, and list goals that are lost."""
    from fewest.engines.covering_arrays.engine import best_rows, new_tuples

    kept = [part for part, _ in _merged(parts, owners)[:size]]
    lost: list[tuple[Value, ...]] = []
    for index, part in enumerate(parts):
        complete, count = part.rows, kept.count(part)
        if count == len(complete):
            continue
        share = budget.part(1 / (len(parts) - index))
        part.seeds = part.seeds[:count]
        part.put_in_order(
            best_rows(
                part.problem, complete, count, share, seed=seed, seeds=part.seeds, given=part.given
            )
            if count
            else []
        )
        lost += new_tuples(part.problem, complete, [*part.given, *part.rows], TUPLES_LISTED)
    return lost[:TUPLES_LISTED]


def _needs_invalid_value(goals: TupleGoals, seed: Row) -> bool:
    invalid = goals.model.invalid_values
    return bool(invalid) and not goals.sat.allows(set_cells(seed), invalid)


def included_rows(goals: TupleGoals, seeds: Sequence[Row]) -> tuple[list[Row], list[str]]:
    """The model's included tests as partial rows, and a warning for each that had to go."""
    model = goals.model
    rows: dict[tuple[int, ...], None] = {}
    warnings = []
    for test in model.included:
        values = [model.position_of[node] for node in test.values]
        cells = dict(values)
        row = tuple(cells.get(index, FREE) for index in range(len(model.parameters)))
        if len(cells) < len(set(values)) or goals.sat.complete(row) is None:
            error = _impossible_test(goals, test, values)
            if test.binding:
                raise error
            warnings.append(f"{error.location}: {error.cause} It is left out.")
        elif not any(all(seed[p] == value for p, value in values) for seed in seeds):
            rows[row] = None
    return list(rows), warnings


def _impossible_test(goals: TupleGoals, test: IncludedTest, values: Sequence[Value]) -> ModelError:
    rules = goals.sat.blame_values(values)
    reason = f"because of: {listed(rules)}" if rules else "because they exclude each other"
    described = ", ".join(goals.describe([value]) for value in values)
    return ModelError(f"No test can hold {described}, {reason}.", test.location)


def _impossible(problem: Problem, complete: Sequence[Row], not_impossible: int) -> int:
    """How many full-size tuples no test can hold. The goals also count tests that are too short."""
    if not problem.groups:
        return 0
    from fewest.engines.covering_arrays.space import numbered
    from fewest.engines.covering_arrays.tuples.counting import TupleCounter, count_candidates

    short = (
        TupleCounter(problem, numbered(problem, complete)).short_tuples if problem.uncounted else ()
    )
    return max(count_candidates(problem) - not_impossible + len(short), 0)
