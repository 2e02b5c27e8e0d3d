"""Picks a format by its name, or by a file's extension."""

import os
from collections.abc import Sequence
from typing import Protocol, TypeVar

from fewest.core.errors import Location, UsageError, did_you_mean
from fewest.core.option_names import option
from fewest.formats.files import FilePath


class Format(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def extensions(self) -> Sequence[str]: ...


F = TypeVar("F", bound=Format)


def by_name(formats: Sequence[F], name: str, purpose: str) -> F:
    """An extension serves as a name too. `purpose` ends the phrase "a format that ..."."""
    typed = name.strip().lower().removeprefix(".")
    names = [each.name for each in formats]
    if typed in names:
        return formats[names.index(typed)]
    if found := by_extension(formats, f"file.{typed}"):
        return found
    hint = did_you_mean(typed, names)
    raise UsageError(f"'{name}' is not a format that {purpose}.{hint} {_choices(formats)}")


def by_extension(formats: Sequence[F], path: FilePath) -> F | None:
    extension = os.path.splitext(path)[1].lower()
    return next((each for each in formats if extension in each.extensions), None)


def for_writing(formats: Sequence[F], name: str | None, path: FilePath, purpose: str) -> F:
    """The format called `name`, or else the one that the extension of `path` implies."""
    if name is not None:
        return by_name(formats, name, purpose)
    if found := by_extension(formats, path):
        return found
    cause = (
        f"The extension is not that of a format that {purpose}. Name one with {option('format')}."
    )
    raise UsageError(f"{cause} {_choices(formats)}", Location(os.fspath(path)))


def _choices(formats: Sequence[Format]) -> str:
    return f"The formats are: {', '.join(each.name for each in formats)}."
