"""Pieces of the sentences that results of both kinds of model share."""

from collections.abc import Iterable, Sequence

# Lines of one kind that a terminal shows.
LINES_SHOWN = 20


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """`1 test`, `1,200 tests`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(part: int, whole: int) -> str:
    """A percentage that rounding never turns into 0 or 100."""
    if part >= whole:
        return "100%"
    return f"{min(max(100 * part / whole, 0.1), 99.9):.1f}%" if part else "0%"


def quoted_list(names: Iterable[str], last: str = "and", limit: int = 6) -> str:
    return listing([f"'{name}'" for name in names], last, limit)


def listing(items: Sequence[str], last: str = "and", limit: int = 6) -> str:
    """`a, b and c`, or `a, b and 12 more`."""
    if len(items) > limit:
        items = [*items[: limit - 1], f"{len(items) - limit + 1:,} more"]
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def section(title: str, lines: Sequence[object], total: int | None = None) -> list[str]:
    """An indented list under a title, after an empty line; nothing if there are no lines."""
    shown = [f"  {line}" for line in lines[:LINES_SHOWN]]
    if rest := (total or len(lines)) - len(shown):
        shown.append(f"  and {rest:,} more (the JSON lists more)")
    return ["", f"{title}:", *shown] if lines else []


def shortened(text: str, length: int) -> str:
    """One line of at most `length` characters."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "\N{HORIZONTAL ELLIPSIS}"


def cover_verb(tests: int) -> str:
    return "covers" if tests == 1 else "cover"


def paragraph(sentences: Sequence[str]) -> list[str]:
    """The sentences on one line, followed by those that start with a line break."""
    first = " ".join(each for each in sentences if not each.startswith("\n"))
    return [first, *(each[1:] for each in sentences if each.startswith("\n"))]
