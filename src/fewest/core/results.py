"""The result of each command, for every kind of model. Writers and reports read only these."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self, overload

from fewest.core.coverage import Coverage, DeadPart, Finding, Findings
from fewest.core.errors import UsageError
from fewest.core.kind import Generated, JudgedSuite, Upkeep
from fewest.core.new_model import NewSince
from fewest.core.option_names import option
from fewest.core.tables import MARK_COLUMN, Table, beside
from fewest.core.tests import T, Test, TestList
from fewest.core.wording import counted, listing, quoted_list

if TYPE_CHECKING:
    from fewest.core.views import Page

JSON_FORMAT = 1
# Goals that a summary names, of those that `max_tests` leaves out.
LEFT_OUT_SHOWN = 5
# Tests that a summary names, of those that `reduce` drops.
DROPPED_SHOWN = 50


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


class GeneratedSuite(Suite[T]):
    """What `generate` made. `upkeep` says what became of the tests to keep, if any were given."""

    def __init__(self, title: str, made: Generated[T], criteria: Mapping[str, Any] = {}) -> None:
        self.title, self.tests, self.coverage = title, made.tests, made.coverage
        self.upkeep, self.interrupted = made.upkeep, made.interrupted
        self.complete_size, self.criteria = made.complete_size, criteria

    @property
    def proved_bound(self) -> int | None:
        return self.coverage.lower_bound

    @property
    def minimal(self) -> bool:
        return not (self.coverage.missed or self.unknown) and super().minimal

    @cached_property
    def statuses(self) -> Mapping[str, str]:
        if self.upkeep is None:
            return {}
        words = dict.fromkeys(self.upkeep.staying, "kept")
        words |= dict.fromkeys(self.upkeep.changed, "changed")
        return {test.id: words.get(test.id, "new") for test in self}

    def _with_status(self, status: str) -> list[str]:
        return [name for name, own in self.statuses.items() if own == status]

    @cached_property
    def findings(self) -> Sequence[Findings]:
        upkeep = self.upkeep or Upkeep((), {})
        return [
            Findings("changed", "Changed", list(upkeep.changed.values())),
            Findings("retired", "Retired", upkeep.retired),
            _left_out_as_invalid(upkeep.invalid),
        ]

    @property
    def shortfall(self) -> bool:
        return self.coverage.is_undecided or super().shortfall

    @property
    def warnings(self) -> Sequence[str]:
        return [*self.coverage.warnings, *(self.upkeep.warnings if self.upkeep else ())]

    def table(self) -> Table:
        table = super().table()
        if table.origin is None or self.upkeep is None:
            return table
        marks = dict.fromkeys(self._with_status("new"), "new")
        marks |= {name: f"changed: {each.detail}" for name, each in self.upkeep.changed.items()}
        return replace(table, origin=replace(table.origin, marks=marks))

    def _json_of_command(self) -> dict[str, Any]:
        fields = self.coverage.to_json()
        if upkeep := self.upkeep:
            fields |= {status: self._with_status(status) for status in ("kept", "changed", "new")}
            fields["changes"] = [
                {"id": name, "what": each.detail, **each.data}
                for name, each in upkeep.changed.items()
            ]
            fields["retired"] = [each.data for each in upkeep.retired]
            fields["invalid"] = [each.data for each in upkeep.invalid]
        return fields | {"tests": (test.to_json() for test in self)}

    def summary(self) -> str:
        coverage = self.coverage
        sentences = [coverage.verdict or self._extent(), *self._remarks]
        if coverage.verdict and not (self.tests.is_stream or self.required) and len(self):
            sentences.insert(1, f"The suite holds {counted(len(self), 'test')}.")
        if self.interrupted:
            sentences.append("The search was interrupted.")
        lines = _paragraph(sentences)
        if upkeep := self.upkeep:
            kept, changed, new = map(self._with_status, ("kept", "changed", "new"))
            counts = (
                f"{len(kept):,} kept, {len(changed):,} changed, "
                f"{len(upkeep.retired) + len(upkeep.invalid):,} retired, {len(new):,} new"
            )
            lines.append(f"{counts} ({listing(new)})." if new else f"{counts}.")
            if own := quoted_list(name for name in upkeep.own_columns if name != MARK_COLUMN):
                lines.append(f"Your own columns, carried over as they were: {own}.")
        return "\n".join([*lines, *(line for each in self.findings for line in each.lines()[1:])])

    def _extent(self) -> str:
        """What the suite covers, and what is known of its size."""
        extent = f"{self.tests.size} {_cover(len(self))} {self.coverage.phrase}."
        # The bound takes the tests that stay as given.
        suite = "suite with the old tests" if self.upkeep else "suite"
        if self.coverage.missed:
            shown = [each.subject for each in self.coverage.missed_goals().items[:LEFT_OUT_SHOWN]]
            if more := self.coverage.missed - len(shown):
                shown.append(f"and {more:,} more")
            whole = f"A suite of {self.complete_size:,} covers them all."
            return f"{extent} {whole} Left out: {'; '.join(shown)}."
        if self.minimal:
            return f"{extent} No smaller {suite} exists."
        if self.proved_bound is None or self.unknown:
            return extent
        return f"{extent} No {suite} can have fewer than {self.proved_bound:,}."


class ReducedSuite(Suite[T]):
    """What `reduce` kept. `chosen` are positions among the valid tests, as they were picked."""

    def __init__(
        self,
        title: str,
        judged: JudgedSuite[T],
        chosen: Sequence[int],
        bound: int | None,
        criteria: Mapping[str, Any] = {},
    ) -> None:
        self.criteria = criteria
        self.title, self.judged, self.chosen, self._bound = title, judged, chosen, bound
        self.tests, self.coverage = judged.subset(chosen), judged.coverage(chosen)
        self._unrunnable = list(judged.unrunnable(chosen).values())

    @property
    def proved_bound(self) -> int | None:
        return self._bound

    @cached_property
    def dropped(self) -> dict[str, list[str]]:
        """The id of each valid test that goes, and the ids of kept ones that meet its goals."""
        ids, stand_ins = self.judged.valid_ids, self.judged.stand_ins(self.chosen)
        return {ids[index]: [ids[at] for at in others] for index, others in stand_ins.items()}

    @cached_property
    def statuses(self) -> Mapping[str, str]:
        ids = self.judged.valid_ids
        kept = {ids[index]: "kept" for index in self.chosen}
        return dict.fromkeys(ids, "dropped") | kept | _invalid_statuses(self.judged)

    @property
    def findings(self) -> Sequence[Findings]:
        return [_left_out_as_invalid(self.judged.invalid)]

    @property
    def warnings(self) -> Sequence[str]:
        notes = (f"Kept, but it cannot run: {reason}." for reason in self._unrunnable)
        outdated = (f"Kept, but out of date: {each}." for each in self.judged.outdated(self.chosen))
        return [*self.coverage.warnings, *self.judged.warnings, *notes, *outdated]

    def prose(self) -> str | None:
        """Each test's line, with the dropped tests that it stands in for."""
        if (lines := self.tests.prose()) is None:
            return None
        replaced: dict[str, list[str]] = {}
        for name, others in self.dropped.items():
            for other in others:
                replaced.setdefault(other, []).append(name)
        noted = [
            f"{line}  # stands in for {listing(replaced[test.id])}" if test.id in replaced else line
            for test, line in zip(self, lines.splitlines(), strict=False)
        ]
        if idle := [name for name, others in self.dropped.items() if not others]:
            noted.append(f"# meeting no goal: {listing(idle)}")
        return "\n".join(noted)

    def _json_of_command(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"optimal": self.minimal}
        if self.proved_bound is None:
            fields["choices"] = [self.judged.valid_ids[index] for index in self.chosen]
        return fields | {
            "tests": (test.to_json() for test in self),
            "dropped": [{"id": name, "covered_by": kept} for name, kept in self.dropped.items()],
            "invalid": [each.data for each in self.judged.invalid],
            **self.coverage.to_json(),
        }

    def summary(self) -> str:
        if self.proved_bound is None:
            proof = "The greedy rule chose them, so a smaller subset may exist."
        elif self.minimal:
            proof = "No smaller subset does."
        else:
            proof = f"That is not proved the fewest; no subset of under {self.proved_bound:,} does."
        subject = f"{len(self):,} of {counted(self.judged.size, 'test')} {_cover(len(self))}"
        extent = f"{subject} as much as the whole suite: {self.coverage.phrase}. {proof}"
        first, *rest = _paragraph([self.coverage.verdict or extent, *self._remarks])
        lines = [first, *self.findings[0].lines()[1:], *rest]
        if dropped := [name for name, status in self.statuses.items() if status == "dropped"]:
            whole = " The JSON lists them all." if len(dropped) > DROPPED_SHOWN else ""
            names = listing(dropped, limit=DROPPED_SHOWN)
            lines.append(f"Dropped, as they meet no further goal: {names}.{whole}")
            lines += self.judged.side_effects(self.chosen)
        return "\n".join(lines)


class SurvivingMutant(Protocol):
    """A small fault in the model that no test notices."""

    @property
    def mutant(self) -> object:
        """Its text says what the fault is."""

    @property
    def hint(self) -> str:
        """Inputs that would notice it."""


class MutationResult(Protocol):
    @property
    def noticed(self) -> int: ...
    @property
    def survivors(self) -> Sequence[SurvivingMutant]: ...
    @property
    def equivalent(self) -> Sequence[object]: ...


@dataclass(eq=False, repr=False)
class SuiteCheck(Measured):
    """What `check` says of a suite. Only its valid tests count towards coverage."""

    title: str
    judged: JudgedSuite[Test]
    fail_under: float

    def __post_init__(self) -> None:
        self.coverage = self.judged.coverage()
        self._further = self.judged.findings()

    @property
    def mutants(self) -> MutationResult:
        """Machines: the small faults that the suite notices, and those that it does not."""
        if self.judged.mutants is None:
            raise UsageError(f"No mutants were tried. Check with {option('mutants', True)}.")
        return self.judged.mutants

    @cached_property
    def findings(self) -> Sequence[Findings]:
        invalid = self.judged.invalid
        remark = f"{counted(len(invalid), 'test is', 'tests are')} invalid."
        groups = [
            Findings("invalid", "Invalid tests", invalid, remark=remark, fails=True),
            self.coverage.missed_goals(),
            *self._further,
        ]
        ranks = {kind: rank for rank, kind in enumerate(_FIRST_FINDINGS)}
        return sorted(groups, key=lambda each: ranks.get(each.kind, len(ranks)))

    @cached_property
    def statuses(self) -> Mapping[str, str]:
        changed = (
            each for group in self._further if group.kind == "changed" for each in group.items
        )
        return {each.data["id"]: "changed" for each in changed} | _invalid_statuses(self.judged)

    @property
    def below_bar(self) -> bool:
        return 100 * self.covered < Fraction(str(self.fail_under)) * self.required

    @property
    def shortfall(self) -> bool:
        return self.below_bar or self.coverage.is_undecided or super().shortfall

    @property
    def warnings(self) -> Sequence[str]:
        return [*self.coverage.warnings, *self.judged.warnings]

    def summary(self) -> str:
        count = len(self.judged.valid_ids)
        tests = counted(count, "valid test" if count < self.judged.size else "test")
        sentences = [self.coverage.verdict or f"{tests} {_cover(count)} {self.coverage.phrase}."]
        if self.below_bar and self.fail_under < 100:
            sentences.append(f"That is under the bar of {self.fail_under:g}%.")
        sentences += self._remarks
        sentences += (each.remark for each in self.findings if each.remark and each.items)
        return "\n".join(_paragraph(sentences))

    def table(self) -> Table:
        rows = []
        for group in self.findings:
            rows += [[group.kind, each.subject, each.detail] for each in group.items]
            if unlisted := (group.total or len(group.items)) - len(group.items):
                rows.append([group.kind, f"and {unlisted:,} more", ""])
        return Table(["finding", "subject", "detail"], rows)

    def prose(self) -> str:
        levels = [
            each for group in self.findings if group.kind == "coverage" for each in group.items
        ]
        # One level says no more than the summary does.
        lines = [str(each).capitalize() for each in levels] if len(levels) > 1 else []
        lines += (line for group in self.findings for line in group.lines())
        return "\n".join(lines).lstrip("\n")

    def json_fields(self) -> dict[str, Any]:
        return self.coverage.to_json() | {
            **self._totals,
            "test_count": self.judged.size,
            "invalid": [each.data for each in self.judged.invalid],
            **self.judged.findings_json(),
        }


# `check` says how much is covered, then what is wrong with tests, and then the rest.
_FIRST_FINDINGS = ("coverage", "invalid", "changed", "takeover", "not included")


def _left_out_as_invalid(tests: Sequence[Finding]) -> Findings:
    return Findings("invalid", "Left out as invalid", tests, fails=True)


def _invalid_statuses(judged: JudgedSuite[Test]) -> dict[str, str]:
    return {each.data["id"]: "invalid" for each in judged.invalid}


def _cover(tests: int) -> str:
    return "covers" if tests == 1 else "cover"


def _paragraph(sentences: Sequence[str]) -> list[str]:
    """The sentences on one line, followed by those that start with a line break."""
    first = " ".join(each for each in sentences if not each.startswith("\n"))
    return [first, *(each[1:] for each in sentences if each.startswith("\n"))]
