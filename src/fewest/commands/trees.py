"""The commands, for a tree."""

from fewest.commands.inputs import GivenSuite, Inputs
from fewest.commands.options import Options
from fewest.core.budget import Budget
from fewest.core.results import Result, Suite
from fewest.core.tables import ReadTable
from fewest.trees.model import TreeModel


def read_suite(given: GivenSuite, model: TreeModel, inputs: Inputs) -> ReadTable:
    from fewest.trees.existing.columns import expected_columns

    return inputs.table(given, expected_columns(model))


def generate(
    model: TreeModel, since: TreeModel | None, keep: ReadTable | None, options: Options
) -> Suite:
    is_fresh = since is None and keep is None
    if options.strength == "all" and is_fresh and not (options.max_tests or options.criteria):
        from fewest.trees.every_case import every_case

        return every_case(model)
    strength, cover, max_tests = _strength(model, options), options.criteria, options.max_tests
    budget, seed = Budget(effort=options.work, time=options.seconds_left), options.seed or 0
    if is_fresh:
        from fewest.trees.generate import generate

        return generate(
            model, strength=strength, cover=cover, budget=budget, seed=seed, max_tests=max_tests
        )
    from fewest.trees.existing.keep import update_suite

    return update_suite(
        model,
        keep=keep,
        since=since,
        strength=strength,
        cover=cover,
        budget=budget,
        seed=seed,
        max_tests=max_tests,
    )


def check_model(model: TreeModel, options: Options) -> Result:
    from fewest.trees.check import check_model

    return check_model(model, strength=_strength(model, options), cover=options.criteria)


def check_suite(
    model: TreeModel, suite: ReadTable, since: TreeModel | None, options: Options
) -> Result:
    from fewest.trees.existing.check import check_suite

    strength, cover = _strength(model, options), options.criteria
    return check_suite(
        model, suite, since=since, strength=strength, cover=cover, fail_under=options.bar
    )


def reduce(
    model: TreeModel, suite: ReadTable, since: TreeModel | None, options: Options, *, greedy: bool
) -> Suite:
    from fewest.trees.existing.reduce import reduce_suite

    strength, cover = _strength(model, options), options.criteria
    return reduce_suite(
        model,
        suite,
        since=since,
        strength=strength,
        cover=cover,
        greedy=greedy,
        effort=options.work,
    )


def diff(old: TreeModel, new: TreeModel, options: Options) -> Result:
    from fewest.trees.existing.diff import diff_trees

    return diff_trees(old, new, strength=_strength(new, options), cover=options.criteria)


def _strength(model: TreeModel, options: Options) -> int | None:
    return max(len(model.parameters), 1) if options.strength == "all" else options.strength
