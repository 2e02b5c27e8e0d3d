"""The public functions. Each takes its command's options as keywords.

A model is a path, a loaded model, or plain data of the YAML's shape, whose leaves may be any
object. A suite is a path, an earlier result, or plain data. `since` is a model, or a git revision
of the model's file. `from_format`, `with_files` and `encoding` say how files are read.
"""

from __future__ import annotations

from collections.abc import Sequence

from fewest.commands import trees
from fewest.commands.inputs import GivenModel, GivenSuite, Inputs, kind_of
from fewest.commands.options import Options, Strength, refuse
from fewest.core.errors import Location, UsageError
from fewest.core.results import Result, Suite
from fewest.formats.files import FilePath, write_file
from fewest.formats.format_names import by_name, for_writing
from fewest.formats.outputs import OUTPUT_FORMATS
from fewest.formats.registry import WRITABLE, Model
from fewest.trees.model import TreeModel


def load(
    model: GivenModel,
    *,
    from_format: str | None = None,
    with_files: Sequence[FilePath] = (),
    encoding: str | None = None,
) -> Model:
    """Read a model once, to pass to the other functions."""
    return Inputs(from_format, with_files, encoding).model(model)


def generate(
    model: GivenModel,
    *,
    strength: Strength | None = None,
    cover: str | Sequence[str] = (),
    since: GivenModel | None = None,
    keep: GivenSuite | None = None,
    effort: float | None = None,
    time: float | None = None,
    seed: int | None = None,
    max_tests: int | None = None,
    max_steps: int | None = None,
    configurations: GivenModel | None = None,
    from_format: str | None = None,
    with_files: Sequence[FilePath] = (),
    encoding: str | None = None,
) -> Suite:
    """Make the fewest tests that cover the model, or what has changed in it `since` then.

    A tree's tests are mappings from parameter to value, without the absent parameters. A
    machine's tests are scenarios, each with its `steps`.
    """
    options = Options(
        strength=strength,
        cover=cover,
        effort=effort,
        time=time,
        seed=seed,
        max_tests=max_tests,
        max_steps=max_steps,
    )
    inputs = Inputs(from_format, with_files, encoding)
    loaded = inputs.model(model)
    if not isinstance(loaded, TreeModel):
        from fewest.commands import machines

        if configurations is not None:
            refuse("with --configurations", keep=keep)
        tree = None if configurations is None else load(configurations, encoding=encoding)
        if not (tree is None or isinstance(tree, TreeModel)):
            raise UsageError("--configurations needs a tree, not a machine.", Location(tree.file))
        tests = None if keep is None else machines.read_suite(keep, inputs)
        return machines.generate(loaded, inputs.earlier(since, loaded), tests, tree, options)
    refuse(f"to {kind_of(loaded)}", max_steps=max_steps, configurations=configurations)
    kept = None if keep is None else trees.read_suite(keep, loaded, inputs)
    return trees.generate(loaded, inputs.earlier(since, loaded), kept, options)


def check(
    model: GivenModel,
    suite: GivenSuite | None = None,
    *,
    strength: Strength | None = None,
    cover: str | Sequence[str] = (),
    since: GivenModel | None = None,
    fail_under: float | None = None,
    mutants: bool = False,
    from_format: str | None = None,
    with_files: Sequence[FilePath] = (),
    encoding: str | None = None,
) -> Result:
    """Say what is wrong with the model, or which of its goals `suite` misses."""
    options = Options(strength=strength, cover=cover, fail_under=fail_under)
    if suite is None:
        refuse("without a SUITE", since=since, fail_under=fail_under, mutants=mutants)
    inputs = Inputs(from_format, with_files, encoding)
    loaded = inputs.model(model)
    if not isinstance(loaded, TreeModel):
        from fewest.commands import machines

        if suite is None:
            return machines.check_model(loaded, options)
        tests, old = machines.read_suite(suite, inputs), inputs.earlier(since, loaded)
        return machines.check_suite(loaded, tests, old, options, mutants=mutants)
    refuse(f"to {kind_of(loaded)}", mutants=mutants)
    if suite is None:
        return trees.check_model(loaded, options)
    table = trees.read_suite(suite, loaded, inputs)
    return trees.check_suite(loaded, table, inputs.earlier(since, loaded), options)


def reduce(
    model: GivenModel,
    suite: GivenSuite,
    *,
    strength: Strength | None = None,
    cover: str | Sequence[str] = (),
    since: GivenModel | None = None,
    greedy: bool = False,
    effort: float | None = None,
    from_format: str | None = None,
    with_files: Sequence[FilePath] = (),
    encoding: str | None = None,
) -> Suite:
    """Keep the fewest of the suite's tests that meet the same goals."""
    options = Options(strength=strength, cover=cover, effort=effort)
    if greedy:
        refuse("with --greedy", effort=effort)
    inputs = Inputs(from_format, with_files, encoding)
    loaded = inputs.model(model)
    if not isinstance(loaded, TreeModel):
        from fewest.commands import machines

        tests = machines.read_suite(suite, inputs)
        return machines.reduce(loaded, tests, inputs.earlier(since, loaded), options, greedy=greedy)
    table = trees.read_suite(suite, loaded, inputs)
    return trees.reduce(loaded, table, inputs.earlier(since, loaded), options, greedy=greedy)


def diff(
    old: GivenModel,
    new: GivenModel,
    *,
    strength: Strength | None = None,
    cover: str | Sequence[str] = (),
    from_format: str | None = None,
    with_files: Sequence[FilePath] = (),
    encoding: str | None = None,
) -> Result:
    """List what a change touches. `old` may be a git revision of `new`."""
    options = Options(strength=strength, cover=cover)
    inputs = Inputs(from_format, with_files, encoding)
    loaded = inputs.model(new)
    if not isinstance(loaded, TreeModel):
        from fewest.commands import machines

        return machines.diff(inputs.old_version(old, loaded), loaded, options)
    return trees.diff(inputs.old_version(old, loaded), loaded, options)


def convert(
    model: GivenModel,
    format: str = "yaml",
    *,
    from_format: str | None = None,
    with_files: Sequence[FilePath] = (),
    encoding: str | None = None,
) -> str:
    """The model as text in another format."""
    target = by_name(WRITABLE, format, "convert writes")
    loaded = Inputs(from_format, with_files, encoding).model(model)
    return target.write(loaded)


def save(result: Result, path: FilePath, *, format: str | None = None) -> None:
    """Write a result atomically, as `-o` does: in `format`, or else by the extension."""
    chosen = for_writing(OUTPUT_FORMATS, format, path, "results are saved in")
    write_file(path, chosen.write(result))
