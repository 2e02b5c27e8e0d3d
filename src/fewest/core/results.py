"""What every command's result offers, whatever the kind of model. Writers read only this."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, overload

from fewest.core.coverage import Coverage, DeadPart, Findings
from fewest.core.new_model import NewSince
from fewest.core.tables import Table, beside
from fewest.core.tests import T, TestList

if TYPE_CHECKING:
    from fewest.core.views import Page

JSON_FORMAT = 1


class Result(ABC):
    """The outcome of `generate`, `check`, `reduce` or `diff`."""

    @abstractmethod
    def json_fields(self) -> dict[str, Any]:
        """The keys of `to_json` after `format`. A long list may be a stream, to be read once."""

    @abstractmethod
    def table(self) -> Table:
        """The result as rows, for TSV, CSV, Markdown and xlsx."""

    @abstractmethod
    def summary(self) -> str:
        """A few sentences that say what was found and what was proved."""

    def to_json(self) -> dict[str, Any]:
        """The whole result as plain data."""
        fields = self.json_fields().items()
        listed = {key: list(each) if isinstance(each, Iterator) else each for key, each in fields}
        return {"format": JSON_FORMAT, **listed}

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

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary().splitlines()[0]}>"


class ModelCheck(Result):
    """What `check` says of a model alone."""

    @abstractmethod
    def page(self) -> Page: ...

    @property
    def test_cases(self) -> int | None:
        """How many different tests there are; None if they are endless or too hard to count."""
        return None

    @property
    def dead(self) -> Sequence[DeadPart]:
        """Trees: the nodes that no test can hold."""
        return ()


class Diff(Result):
    """What `diff` says of two versions of a model."""

    @abstractmethod
    def page(self) -> Page: ...

    @property
    @abstractmethod
    def modifications(self) -> Mapping[str, str]:
        """Each part that differs, and whether it is `added`, `changed` or `deleted`."""


class Measured(Result):
    """A result that says how far some tests cover the goals."""

    # What a report calls the model.
    title: str
    coverage: Coverage
    _new_since: NewSince | None = None

    def noting(self, new_since: NewSince | None) -> Self:
        """Have the summary and the JSON say that the model has no earlier version, if so."""
        self._new_since = new_since
        return self

    @property
    def _remarks(self) -> list[str]:
        return [*([self._new_since.remark] if self._new_since else []), *self.coverage.remarks]

    @property
    def _totals(self) -> dict[str, Any]:
        new = {"new_since": self._new_since.revision} if self._new_since else {}
        return {"totals": self.coverage.totals(), **new}

    @property
    def covered(self) -> int:
        return self.coverage.covered

    @property
    def required(self) -> int:
        """The goals that some test is known to be able to meet."""
        return self.coverage.required

    @property
    def impossible(self) -> int:
        return self.coverage.impossible

    @property
    def unknown(self) -> int:
        return self.coverage.unknown

    @property
    def gains(self) -> list[int]:
        """For each test, how many goals it is the first to meet."""
        return list(self.coverage.gains)

    @property
    def dead(self) -> Sequence[DeadPart]:
        """Trees: the nodes that no test can hold."""
        return self.coverage.dead

    @property
    @abstractmethod
    def findings(self) -> Sequence[Findings]: ...

    @property
    @abstractmethod
    def statuses(self) -> Mapping[str, str]:
        """A word for each test that has one, such as `kept` or `invalid`, by id."""

    @property
    def shortfall(self) -> bool:
        return any(each.fails and each.items for each in self.findings)


class Suite(Measured, Sequence[T]):
    """A result that is a sequence of tests."""

    tests: TestList[T]
    # The options `strength` and `cover`, where they were given.
    criteria: Mapping[str, Any] = {}

    @property
    @abstractmethod
    def proved_bound(self) -> int | None:
        """No suite that does as well is smaller. None where nothing is proved."""

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[T]: ...
    def __getitem__(self, index: int | slice) -> Any:
        return self.tests[index]

    def __iter__(self) -> Iterator[T]:
        return iter(self.tests)

    def __len__(self) -> int:
        return len(self.tests)

    @property
    def lower_bound(self) -> int:
        """The size that no suite can go below."""
        return min(self.covered, 1) if self.proved_bound is None else self.proved_bound

    @property
    def minimal(self) -> bool:
        """Whether it is proved that no smaller suite does as well."""
        return self.proved_bound is not None and len(self) <= self.proved_bound

    def table(self) -> Table:
        return self.tests.table()

    def prose(self) -> str | None:
        return self.tests.prose()

    def json_fields(self) -> dict[str, Any]:
        bound = {} if self.proved_bound is None else {"lower_bound": self.proved_bound}
        fields = {**bound, "minimal": self.minimal, **self._totals}
        fields |= {"criteria": dict(self.criteria), **self._json_of_command()}
        return beside({"format": JSON_FORMAT, **fields}, self.tests.extras.fields) | fields

    @abstractmethod
    def _json_of_command(self) -> dict[str, Any]: ...
