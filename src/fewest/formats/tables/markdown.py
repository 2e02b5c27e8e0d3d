"""Markdown tables, whose cells render as plain text and read back exactly."""

import html
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from fewest.core.tables import Table
from fewest.formats.tables.grids import GridRow

# An underscore inside a word is not markup, and is common in names.
_MARKUP = re.compile(r"[\\|*`\[\]~$]|(?<![^\W_])_|_(?![^\W_])")
_INVISIBLE = re.compile(r"^\s|\s\Z|[^\S \n]|[\x00-\x08\x0e-\x1f]")
_ESCAPE = re.compile(r"\\([^\w\s]|_)|&#(\d{1,5});|(<br ?/?>)|&\w+;")
_CELL = re.compile(r"((?:\\.?|[^\\|])*+)(?:\||$)")
_RULE = re.compile(r"^ *\|? *:?-+:? *(\| *:?-+:? *)*+\|? *$", re.MULTILINE)
_LINE_END = re.compile(r"\r\n?|\n")


def markdown_chunks(table: Table) -> Iterator[str]:
    yield _line(table.header)
    yield "|" + " --- |" * len(table.header) + "\n"
    yield from map(_line, table.rows)


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(map(_escaped, cells)) + " |\n"


@lru_cache(maxsize=4096)
def _escaped(cell: str) -> str:
    cell = _MARKUP.sub(r"\\\g<0>", html.escape(cell, quote=False)).replace("\n", "<br>")
    return _INVISIBLE.sub(lambda found: f"&#{ord(found[0])};", cell)


def has_markdown_table(text: str) -> bool:
    """Whether some line is the rule under a table's header."""
    return "|" in text and any("|" in rule[0] for rule in _RULE.finditer(_LINE_END.sub("\n", text)))


def markdown_rows(text: str) -> Iterator[GridRow]:
    """The rows of the first table in a document."""
    lines = [line.strip() for line in _LINE_END.split(text)]
    rule = next(i for i, line in enumerate(lines) if "|" in line and _RULE.match(line))
    for index in range(max(rule - 1, 0), len(lines)):
        if lines[index] and "|" not in lines[index]:
            return
        if index != rule:
            cells = _CELL.findall(lines[index].removeprefix("|"))
            yield index + 1, [_ESCAPE.sub(_unescaped, cell.strip()) for cell in cells]


def _unescaped(found: re.Match[str]) -> str:
    character, code, line_break = found.groups()
    if code:
        return chr(int(code))
    return character or ("\n" if line_break else html.unescape(found[0]))
