"""Turns what a caller passes for a model, an earlier model or a suite into the thing itself."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from fewest.core.errors import Location, UsageError
from fewest.core.results import ReadTable, Result
from fewest.formats.files import FilePath, decode, read_bytes, read_text
from fewest.formats.registry import (
    Model,
    ModelFormat,
    Source,
    format_named,
    format_of,
    require_model_extension,
)
from fewest.trees.model import TreeModel

if TYPE_CHECKING:
    from fewest.machines.model import Machine

GivenModel: TypeAlias = "FilePath | TreeModel | Machine | Mapping[Any, Any] | list[Any]"
GivenSuite: TypeAlias = FilePath | Result | ReadTable | Mapping[str, Any] | Iterable[Any]

M = TypeVar("M", bound="TreeModel | Machine")


def kind_of(model: Model) -> str:
    if not isinstance(model, TreeModel):
        return "a machine"
    return "a feature model" if model.is_feature_model else "a tree"


@dataclass(frozen=True)
class Inputs:
    """How files are to be read."""

    from_format: str | None = None
    with_files: FilePath | Sequence[FilePath] = ()
    encoding: str | None = None

    def model(self, given: GivenModel) -> Model:
        if isinstance(given, str | os.PathLike):
            return self._from_disk(os.fspath(given), self._further_files)
        if isinstance(given, TreeModel):
            return given
        from fewest.machines.model import Machine

        if isinstance(given, Machine):
            return given
        if not isinstance(given, Mapping | list):
            raise UsageError(f"A model is a path, a dict or a loaded model, not {given!r:.60}.")
        from fewest.formats.model_yaml import read_data

        return read_data(given)

    def earlier(self, given: "GivenModel | None", new: M) -> M | None:
        return None if given is None else self.old_version(given, new)

    def old_version(self, given: GivenModel, new: M) -> M:
        """Text that names no file is taken for a git revision of the file of `new`."""
        old: Model
        if isinstance(given, str) and not _is_file(given) and new.file:
            old = self._from_revision(given, new.file)
        elif isinstance(given, str | os.PathLike):
            old = self._from_disk(os.fspath(given), self._further_files, heir=new.file)
        else:
            old = self.model(given)
        if not isinstance(old, type(new)):
            cause = f"The old model is {kind_of(old)}, but the new one is {kind_of(new)}."
            raise UsageError(cause, Location(old.file))
        return old

    def table(self, given: GivenSuite, expected: Collection[str]) -> ReadTable:
        from fewest.formats.tables.reading import read_table, table_from_python

        if isinstance(given, str | os.PathLike):
            return read_table(read_bytes(given), os.fspath(given), expected, self.encoding)
        if isinstance(given, ReadTable):
            return given
        if isinstance(given, Result):
            table = given.table()
            return table_from_python([list(table.header), *map(list, table.rows)], expected)
        return table_from_python(given, expected)

    @property
    def _further_files(self) -> list[str]:
        files = self.with_files
        listed = [files] if isinstance(files, str | os.PathLike) else files
        return [os.fspath(file) for file in listed]

    def _from_disk(self, path: str, further: list[str], heir: str | None = None) -> Model:
        """A model without a companion of its own borrows that of its `heir`, the new version."""
        if self.from_format is None:
            require_model_extension(path)
        main = Source(read_text(path, self.encoding), path)
        form = self._format(main)
        nearby = [form.companion_of(each) for each in (path, heir) if each]
        if form.name == "casa":
            # Constraints number the values of one model, and mean something else in another.
            nearby = [] if further else nearby[:1]
        found = [each for each in nearby if each and os.path.exists(each)][:1]
        files = _distinct([*found, *further])
        return form.read(main, [Source(read_text(each, self.encoding), each) for each in files])

    def _from_revision(self, given: str, path: str) -> Model:
        """`given` is a revision, or `REVISION:PATH` for a model that has been renamed since."""
        from fewest.formats.revisions import find_revision

        name, old_path = given.rpartition(":")[::2] if _names_path(given) else (given, path)
        revision = find_revision(name, path)

        def source(file: str) -> Source | None:
            data, label = revision.read(file), f"{name}:{file}"
            return None if data is None else Source(decode(data, label, self.encoding), label)

        main = source(old_path)
        if main is None:
            cause = f"This file does not exist in '{name}'. If it was renamed, say {name}:OLD_PATH."
            raise UsageError(cause, Location(old_path))
        form = self._format(main)
        files = _distinct(filter(None, [form.companion_of(old_path), *self._further_files]))
        return form.read(main, list(filter(None, map(source, files))))

    def _format(self, main: Source) -> ModelFormat:
        return format_of(main) if self.from_format is None else format_named(self.from_format)


def _is_file(path: str) -> bool:
    """A folder does not count, as it often shares its name with a branch."""
    return os.path.exists(path) and not os.path.isdir(path)


def _names_path(revision: str) -> bool:
    """A colon may also belong to a time, as in `main@{10:30}`, or to a Windows drive."""
    return ":" in revision.rpartition("}")[2][1:] and not os.path.splitdrive(revision)[0]


def _distinct(files: Iterable[str]) -> list[str]:
    return list({os.path.realpath(file): file for file in files}.values())
