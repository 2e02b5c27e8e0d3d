"""The commands, for a state machine."""

import os
from typing import Any

from fewest.commands.inputs import GivenSuite, Inputs
from fewest.commands.options import Options, refuse
from fewest.core.errors import UsageError
from fewest.core.results import Result, Suite
from fewest.formats.files import read_bytes
from fewest.machines.existing import given_suite
from fewest.machines.model import Machine
from fewest.trees.model import TreeModel


def read_suite(given: GivenSuite, inputs: Inputs) -> given_suite.GivenSuite:
    from fewest.formats.machines.suite import read_machine_suite
    from fewest.formats.machines.suite_data import suite_from_data

    if isinstance(given, given_suite.GivenSuite):
        return given
    if isinstance(given, str | os.PathLike):
        return read_machine_suite(read_bytes(given), os.fspath(given), inputs.encoding)
    return suite_from_data(given)


def generate(
    machine: Machine,
    since: Machine | None,
    keep: given_suite.GivenSuite | None,
    configurations: TreeModel | None,
    options: Options,
) -> Suite:
    keywords = _given(
        since=since,
        keep=keep,
        cover=options.criteria,
        strength=_strength(options, is_configured=configurations is not None),
        max_steps=options.max_steps,
        max_tests=options.max_tests,
        effort=options.effort,
        seed=options.seed,
    )
    if configurations is not None:
        from fewest.commands.configurations import generate_configured

        return generate_configured(
            machine, configurations, seconds=options.seconds_left, **keywords
        )
    from fewest.machines.generate import generate_tests

    return generate_tests(machine, seconds=options.seconds_left, **keywords)


def check_model(machine: Machine, options: Options) -> Result:
    from fewest.machines.check import check_machine

    refuse("to a machine without a SUITE", strength=options.strength, cover=options.cover or None)
    return check_machine(machine, effort=options.work)


def check_suite(
    machine: Machine,
    suite: given_suite.GivenSuite,
    since: Machine | None,
    options: Options,
    *,
    mutants: bool,
) -> Result:
    from fewest.machines.existing.check import check_suite

    keywords = _given(since=since, cover=options.criteria, strength=_strength(options))
    return check_suite(machine, suite, fail_under=options.bar, mutants=mutants, **keywords)


def reduce(
    machine: Machine,
    suite: given_suite.GivenSuite,
    since: Machine | None,
    options: Options,
    *,
    greedy: bool,
) -> Suite:
    from fewest.machines.existing.reduce import reduce_suite

    keywords = _given(since=since, cover=options.criteria, strength=_strength(options))
    return reduce_suite(machine, suite, greedy=greedy, effort=options.work, **keywords)


def diff(old: Machine, new: Machine, options: Options) -> Result:
    from fewest.machines.change.diff import diff_machines

    refuse("to a diff of machines", strength=options.strength, cover=options.cover or None)
    return diff_machines(old, new)


def _strength(options: Options, *, is_configured: bool = False) -> int | None:
    if options.strength is None:
        return None
    if "inputs" not in options.criteria and not is_configured:
        raise UsageError("For a machine, -t applies only with --cover inputs or --configurations.")
    if options.strength == "all":
        raise UsageError("For a machine, -t must be a number.")
    return options.strength


def _given(**keywords: Any) -> dict[str, Any]:
    """Leaves out what was not given, so that each default is written once, where it is used."""
    return {name: value for name, value in keywords.items() if value is not None}
