"""What a report is made of. The templates know these parts, and no model or result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, ClassVar, Literal

from fewest.core.tables import Table
from fewest.core.wording import counted, percent

# A browser lays out this much at once without a pause. The other formats hold the rest.
MAX_ROWS = 1_000
MAX_COLUMNS = 60

Tone = Literal["", "good", "warn", "bad"]


@dataclass(frozen=True, slots=True)
class Figure:
    """A headline number."""

    value: str | int
    label: str
    tone: Tone = ""


@dataclass(frozen=True, kw_only=True)
class Section:
    """`macro` names the part of `sections.html` that draws it."""

    macro: ClassVar[str]
    title: str
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Listing(Section):
    """A table. The words in the column `verdicts` are shown as coloured badges."""

    macro = "listing"
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    verdicts: int | None = None


@dataclass(frozen=True)
class Page:
    title: str
    subject: str
    figures: Sequence[Figure]
    sections: Sequence[Section | None] = field(default_factory=list)


def listing(
    title: str,
    header: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    total: int | None = None,
    verdicts: int | None = None,
    note: str = "",
) -> Listing | None:
    """As much of a table as a page can hold, with a note of the rest; None if it is empty."""
    shown = [row[:MAX_COLUMNS] for row in islice(rows, MAX_ROWS + 1)]
    if not shown:
        return None
    notes = [note]
    if len(shown) > MAX_ROWS or (total or 0) > len(shown):
        shown = shown[:MAX_ROWS]
        notes.append(first_of(len(shown), total, "rows"))
    if len(header) > MAX_COLUMNS:
        notes.append(first_of(MAX_COLUMNS, len(header), "columns"))
    note = " ".join(filter(None, notes))
    return Listing(
        title=title, note=note, header=header[:MAX_COLUMNS], rows=shown, verdicts=verdicts
    )


def table_listing(title: str, table: Table, verdicts: int | None = None) -> Listing | None:
    return listing(title, table.header, table.rows, verdicts=verdicts)


def first_of(shown: int, total: int | None, things: str) -> str:
    return f"Only the first {shown:,}{f' of {total:,}' if total else ''} {things} are shown."


def alarm(count: int, label: str, tone: Tone = "bad") -> Figure:
    """A figure that is coloured unless it is zero."""
    return Figure(count, label, tone if count else "")


def share(covered: int, required: int, noun: str) -> Figure:
    label = f"of {counted(required, noun)}"
    return Figure(percent(covered, required), label, "good" if covered >= required else "warn")
