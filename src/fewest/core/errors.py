"""The one family of errors that Fewest raises for bad input."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Location:
    """Where something was written. Python data has neither file nor line.

    Lines and columns count from 1.
    """

    file: str | None = None
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        if self.file is None:
            return f"line {self.line}" if self.line else ""
        return f"{self.file}:{self.line}" if self.line else self.file


NOWHERE = Location()


class FewestError(Exception):
    """Bad input or usage. The command prints it as one message and exits with status 2."""

    def __init__(self, cause: str, location: Location = NOWHERE) -> None:
        super().__init__(cause, location)
        self.cause = cause
        self.location = location

    def __str__(self) -> str:
        place = str(self.location)
        if self.location.line and self.location.column:
            place += f"{':' if self.location.file else ', column '}{self.location.column}"
        return f"{place}: {self.cause}" if place else self.cause


class ModelError(FewestError):
    """A model cannot be read, or means nothing."""


class SuiteError(FewestError):
    """A suite cannot be read."""


class UsageError(FewestError):
    """An option is wrong, or does not apply to this model."""


class LimitError(FewestError):
    """The input or the request is past a stated limit."""


class InternalError(AssertionError):
    """A check found Fewest's own result wrong, so nothing is written. The input is not to blame."""

    def __str__(self) -> str:
        return f"A fault in Fewest: {self.args[0]}."


@contextmanager
def errors_at(location: Location) -> Iterator[None]:
    """Give a location to the errors of code that does not know where its input was written."""
    try:
        yield
    except FewestError as error:
        if error.location == NOWHERE:
            error.location = location
        raise


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence offering the nearest known name, with a space before it, or nothing."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
