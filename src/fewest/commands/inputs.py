"""Turns what a caller passes for a model, an earlier model or a suite into the thing itself."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from fewest.core.errors import Location, UsageError
from fewest.core.results import Result
from fewest.core.tables import ReadTable
from fewest.formats.files import FilePath, read_bytes
from fewest.formats.model_reader import GivenModel as GivenModel
from fewest.formats.model_reader import ModelReader
from fewest.formats.registry import (
    Model,
)
from fewest.trees.model import TreeModel

if TYPE_CHECKING:
    from fewest.machines.model import Machine

GivenSuite: TypeAlias = FilePath | Result | ReadTable | Mapping[str, Any] | Iterable[Any]

M = TypeVar("M", bound="TreeModel | Machine")


def kind_of(model: Model) -> str:
    if not isinstance(model, TreeModel):
        return "a machine"
    return "a feature model" if model.is_feature_model else "a tree"


@dataclass(frozen=True)
class Inputs(ModelReader):
    def model(self, given: GivenModel) -> Model:
        return self.read(given)

    def earlier(self, given: "GivenModel | None", new: M) -> M | None:
        return None if given is None else self.old_version(given, new)

    def old_version(self, given: GivenModel, new: M) -> M:
        old = self.read_old(given, new)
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
