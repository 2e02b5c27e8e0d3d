"""The kinds of model. A kind's code is imported only when a model of it is met."""

from pkgutil import resolve_name
from typing import Any, TypeVar

from fewest.core.errors import Location, UsageError
from fewest.core.kind import ModelKind
from fewest.core.new_model import NewSince
from fewest.core.options import Options
from fewest.core.tests import Test
from fewest.formats.model_reader import GivenModel, ModelReader
from fewest.formats.registry import Model

M = TypeVar("M", bound="Model")

# The class of a model, and that of its kind.
_KINDS = {
    "TreeModel": "fewest.trees.kind:TreeKind",
    "Machine": "fewest.machines.kind:MachineKind",
}


def kind_of(model: Model, options: Options | None = None) -> ModelKind[Any, Test]:
    kind: type[ModelKind[Any, Test]] = resolve_name(_KINDS[type(model).__name__])
    return kind(model, options or Options())


def old_version(reader: ModelReader, given: GivenModel, new: M) -> "M | NewSince":
    old = reader.read_old(given, new)
    if isinstance(old, NewSince):
        return old
    if not isinstance(old, type(new)):
        was, now = kind_of(old).description, kind_of(new).description
        raise UsageError(f"The old model is {was}, but the new one is {now}.", Location(old.file))
    return old
