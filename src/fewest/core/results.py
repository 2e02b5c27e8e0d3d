"""What every command's result offers, so that one set of writers serves them all."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fewest.core.errors import NOWHERE, Location

JSON_FORMAT = 1


@dataclass(frozen=True, slots=True)
class Table:
    """Cells of text. The rows may be a stream, to be read once."""

    header: Sequence[str]
    rows: Iterable[Sequence[str]]


@dataclass(frozen=True, slots=True)
class Record:
    """A row that was read, with one cell to each column of its table.

    `cells` have no spaces around them. `exact` are as saved: for values that really have such
    spaces, and for the user's own columns.
    """

    cells: Sequence[str]
    exact: Sequence[str]
    location: Location = NOWHERE


@dataclass(frozen=True, slots=True)
class ReadTable:
    """A table from a file or from Python data. `location` is that of its header.

    A column that the reader expected has the expected spelling, however it was typed.
    """

    header: Sequence[str]
    records: Sequence[Record]
    location: Location = NOWHERE


class Result(ABC):
    """The outcome of `generate`, `check`, `reduce` or `diff`."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """The whole result as plain data, with `"format": JSON_FORMAT` first."""

    @abstractmethod
    def table(self) -> Table:
        """The result as rows, for TSV, CSV, Markdown and xlsx."""

    @abstractmethod
    def summary(self) -> str:
        """A few sentences that say what was found and what was proved."""

    def prose(self) -> str | None:
        """What a terminal shows in place of the table, where sentences read better."""
        return None

    @property
    def warnings(self) -> Sequence[str]:
        """Things that the user should know, though the job was done."""
        return ()

    @property
    def shortfall(self) -> bool:
        """Whether the command exits with status 1."""
        return False


class Suite(Result):
    """A result that holds tests: mappings from parameter to value, or a machine's scenarios."""

    @abstractmethod
    def __iter__(self) -> Iterator[Any]: ...

    @abstractmethod
    def __len__(self) -> int: ...


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """`1 test`, `1,200 tests`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(part: int, whole: int) -> str:
    """A percentage that rounding never turns into 0 or 100."""
    if part >= whole:
        return "100%"
    return f"{min(max(100 * part / whole, 0.1), 99.9):.1f}%" if part else "0%"
