"""Markdown tables. Cells read back exactly, and render as plain text unless typed as Markdown."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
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
    yield _line(header, extras.markup)
    yield "|" + " --- |" * len(header) + "\n"
    yield from (_line(cells, extras.markup) for cells in rows)
    yield from (f"{line}\n" for (line,) in extras.after)


def _line(cells: Sequence[str], markup: Mapping[str, str]) -> str:
    return "| " + " | ".join([markup.get(cell) or _escaped(cell) for cell in cells]) + " |\n"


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
    typed = dict.fromkeys(cell for at in span for cell in _typed_cells(lines[at]))
    extras = Extras(
        "markdown",
        [*table.extras.parts, *(quoted_line(at + 1, [lines[at]]) for at in around)],
        before=[[line] for line in lines[: (table.location.line or 1) - 1]],
        after=[[line] for line in lines[span.stop :]],
        markup={text: cell for cell in typed if _escaped(text := _text(cell)) != cell},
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
    return at + 1, list(map(_text, _typed_cells(lines[at])))


def _typed_cells(line: str) -> list[str]:
    # The pattern also matches the nothing at the end of a line.
    return list(map(str.strip, _CELL.findall(line.strip().removeprefix("|"))[:-1]))


def _text(cell: str) -> str:
    return _ESCAPE.sub(_unescaped, cell)


def _unescaped(found: re.Match[str]) -> str:
    character, code, line_break = found.groups()
    if code:
        return chr(int(code))
    return character or ("\n" if line_break else html.unescape(found[0]))
