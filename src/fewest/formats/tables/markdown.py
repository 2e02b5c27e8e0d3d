"""Markdown tables, whose cells render as plain text and read back exactly."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from fewest.core.tables import Extras, ReadTable, Table, quoted_line
from fewest.formats.tables.grids import ExpectedColumns, GridRow, find_table, two_headers
from fewest.formats.tables.layout import extras_of, laid_out

# An underscore inside a word is not markup, and is common in names.
_MARKUP = re.compile(r"[\\|*`\[\]~$]|(?<![^\W_])_|_(?![^\W_])")
_INVISIBLE = re.compile(r"^\s|\s\Z|[^\S \n]|[\x00-\x08\x0e-\x1f]")
_ESCAPE = re.compile(r"\\([^\w\s]|_)|&#(\d{1,5});|(<br ?/?>)|&\w+;")
_CELL = re.compile(r"((?:\\.?|[^\\|])*+)(?:\||$)")
_RULE = re.compile(r"^ *\|? *:?-+:? *(\| *:?-+:? *)*+\|? *$", re.MULTILINE)
_LINE_END = re.compile(r"\r\n?|\n")


def markdown_chunks(table: Table) -> Iterator[str]:
    extras, rows = extras_of(table, "markdown"), laid_out(table)
    header = next(rows)
    yield from (f"{line}\n" for (line,) in extras.before)
    yield _line(header)
    yield "|" + " --- |" * len(header) + "\n"
    yield from map(_line, rows)
    yield from (f"{line}\n" for (line,) in extras.after)


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(map(_escaped, cells)) + " |\n"


@lru_cache(maxsize=4096)
def _escaped(cell: str) -> str:
    cell = _MARKUP.sub(r"\\\g<0>", html.escape(cell, quote=False)).replace("\n", "<br>")
    return _INVISIBLE.sub(lambda found: f"&#{ord(found[0])};", cell)


def has_markdown_table(text: str) -> bool:
    """Whether some line is the rule under a table's header."""
    return "|" in text and any("|" in rule[0] for rule in _RULE.finditer(_LINE_END.sub("\n", text)))


def parse_markdown(text: str, file: str | None, names: ExpectedColumns) -> ReadTable:
    """The table with the best header, and the rest of the document around it."""
    lines = _LINE_END.split(text.rstrip("\r\n"))
    spans = list(_tables(lines))
    headers = [_row(lines, span.start) for span in spans]
    best = max(range(len(spans)), key=lambda at: names.score(headers[at][1]))
    for at, (_, cells) in enumerate(headers):
        if at != best and names.is_rival(cells, headers[best][1]):
            raise two_headers(headers[min(at, best)], headers[max(at, best)], file)
    span = spans[best]
    rows = (_row(lines, at) for at in span if at != span.start + 1 and lines[at].strip())
    table, _ = find_table(rows, names, file)
    around = (at for at in range(len(lines)) if at not in span and lines[at].strip())
    extras = Extras(
        "markdown",
        [*table.extras.parts, *(quoted_line(at + 1, [lines[at]]) for at in around)],
        before=[[line] for line in lines[: (table.location.line or 1) - 1]],
        after=[[line] for line in lines[span.stop :]],
    )
    return replace(table, extras=extras)


def _tables(lines: Sequence[str]) -> Iterator[range]:
    """The lines of each table. An empty line ends one only if text or another header follows."""
    start, last = None, 0
    for at, line in enumerate(map(str.strip, lines)):
        is_rule = "|" in line and _RULE.match(line)
        if is_rule and start is None:
            start = max(at - 1, 0)
        elif start is not None and is_rule and not lines[at - 2].strip():
            yield range(start, max(i for i in range(at - 1) if lines[i].strip()) + 1)
            start = at - 1
        elif start is not None and line and "|" not in line:
            yield range(start, last + 1)
            start = None
        last = at if line else last
    if start is not None:
        yield range(start, last + 1)


def _row(lines: Sequence[str], at: int) -> GridRow:
    line = lines[at].strip().removeprefix("|")
    # The pattern also matches the nothing at the end of a line.
    cells = _CELL.findall(line)[:-1]
    return at + 1, [_ESCAPE.sub(_unescaped, cell.strip()) for cell in cells]


def _unescaped(found: re.Match[str]) -> str:
    character, code, line_break = found.groups()
    if code:
        return chr(int(code))
    return character or ("\n" if line_break else html.unescape(found[0]))
