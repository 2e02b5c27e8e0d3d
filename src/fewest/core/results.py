"""What every command's result offers, so that one set of writers serves them all."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from fewest.core.tables import Table

JSON_FORMAT = 1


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
