"""`generate --keep` and `--since`: tests for a model that has changed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from fewest.core.budget import Budget
from fewest.core.tables import ReadTable
from fewest.engines.covering_arrays.problem import FREE
from fewest.trees.existing.faults import InvalidTest, breaking, conflicts, unknown_values
from fewest.trees.existing.kept_suite import KeptSuite
from fewest.trees.existing.matching import ExistingSuite, ExistingTest
from fewest.trees.existing.repair import Repairer
from fewest.trees.existing.since import earlier_rows
from fewest.trees.generate import cover_goals
from fewest.trees.goals import Goals
from fewest.trees.model import TreeModel
from fewest.trees.suite import TreeSuite


@dataclass(frozen=True, slots=True)
class _Seed:
    """What can stay of a test. `reasons` say why that is not all of it."""

    test: ExistingTest
    row: list[int]
    reasons: list[str]


def update_suite(
    model: TreeModel,
    *,
    keep: ReadTable | None = None,
    since: TreeModel | None = None,
    strength: int | None = None,
    cover: Sequence[str] = (),
    budget: Budget | None = None,
    seed: int = 0,
    max_tests: int | None = None,
) -> TreeSuite:
    """A suite that starts with the tests to `keep`, for the goals that are new `since` a model."""
    existing = None if keep is None else ExistingSuite(model, keep)
    goals = Goals(model, strength, cover)
    earlier = earlier_rows(goals, since, strength, cover)
    seeds, retired = _seeds(existing, goals) if existing else ([], [])
    rows = [seed.row for seed in seeds]
    suite = cover_goals(
        goals, budget or Budget.current(), seed=seed, seeds=rows, given=earlier, max_tests=max_tests
    )
    suite = replace(suite, only_new=since is not None)
    if existing is None:
        return suite
    suite, seeds, repeats = _without_repeats(suite, seeds)
    return KeptSuite(
        **{field.name: getattr(suite, field.name) for field in fields(suite)},
        existing=existing,
        origins=[seed.test for seed in seeds],
        reasons=[seed.reasons for seed in seeds],
        retired=retired + repeats,
    )


def _seeds(existing: ExistingSuite, goals: Goals) -> tuple[list[_Seed], list[InvalidTest]]:
    """The tests with their faulty cells freed, and those of which nothing would remain."""
    model = goals.model
    # A result follows from the other cells, so it is worked out afresh.
    results = {parameter.index for parameter in model.parameters if parameter.node.result}
    rows = [[FREE if p in results else v for p, v in enumerate(t.row)] for t in existing.tests]
    broken = conflicts(goals.oracle, rows)
    repairer = None
    turns: Counter[tuple[int, str]] = Counter()
    seeds, retired = [], []
    for index, (test, row) in enumerate(zip(existing.tests, rows, strict=True)):
        reasons = list(unknown_values(existing, test))
        if index in broken:
            reasons.append(breaking(broken[index]))
        if reasons:
            repairer = repairer or Repairer(model, rows)
            row = repairer.repaired(row, _wishes(existing, test, turns))
        if row and all(row[each.index] in (FREE, each.absent) for each in model.parameters):
            retired.append(InvalidTest(test, reasons or ["holds no value"], broken.get(index, ())))
        else:
            seeds.append(_Seed(test, row, reasons))
    return seeds, retired


def _wishes(
    existing: ExistingSuite, test: ExistingTest, turns: Counter[tuple[int, str]]
) -> list[tuple[int, int]]:
    """The values that a test's unknown cells may stand for. Several such take turns."""
    wishes = []
    for parameter in test.unknown:
        text = test.cells[parameter].text
        values = existing.readers[parameter].likely_values(text)
        first = turns[parameter, text] % max(len(values), 1)
        turns[parameter, text] += 1
        wishes += [(parameter, value) for value in values[first:] + values[:first]]
    return wishes


def _without_repeats(
    suite: TreeSuite, seeds: Sequence[_Seed]
) -> tuple[TreeSuite, list[_Seed], list[InvalidTest]]:
    """Retire each test that its repair has made the same as another."""
    first: dict[tuple[int, ...], int] = {}
    for index in sorted(range(len(seeds)), key=lambda index: bool(seeds[index].reasons)):
        first.setdefault(tuple(suite.rows[index]), index)
    gains, repeats = list(suite.gains), {}
    for index, seed in enumerate(seeds):
        twin = first[tuple(suite.rows[index])]
        if seed.reasons and twin != index:
            reason = f"once repaired it repeats {seeds[twin].test.id}"
            repeats[index] = InvalidTest(seed.test, [*seed.reasons, reason])
            gains[twin] += gains[index]
    staying = [index for index in range(len(suite.rows)) if index not in repeats]
    shorter = replace(
        suite,
        rows=[suite.rows[index] for index in staying],
        gains=[gains[index] for index in staying],
        # The search's bound takes every seed to stay.
        lower_bound=max(suite.lower_bound - len(repeats), 0),
    )
    return shorter, [seeds[i] for i in staying if i < len(seeds)], list(repeats.values())
