"""A table for people to read: aligned, and fitted to the width of the terminal."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

from fewest.core.tables import Table

# A longer table is streamed, in columns as wide as these rows need.
_MEASURED_ROWS = 5000
_NARROWEST_WRAP = 24
_GAP = "  "
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_CONTROL_BUT_NEWLINE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str, *, keep_newlines: bool = True) -> str:
    """Text with its control characters spelt out, so that a model cannot drive the terminal."""
    control = _CONTROL_BUT_NEWLINE if keep_newlines else _CONTROL
    return control.sub(lambda found: repr(found[0])[1:-1], text)


def terminal_chunks(table: Table, width: int | None = None) -> Iterator[str]:
    """Long cells wrap to fit `width`; columns that still do not fit follow in further blocks."""
    rows = _labelled(table)
    top = list(islice(rows, _MEASURED_ROWS))
    widths = [max(map(_width, column)) for column in zip(*top, strict=True)]
    if width is None or len(top) == _MEASURED_ROWS:
        yield from _block(chain(top, rows), widths, wrap=False)
        return
    _narrow(widths, width)
    for index, columns in enumerate(_column_blocks(widths, width)):
        yield "\n" if index else ""
        part = ([row[column] for column in columns] for row in top)
        yield from _block(part, [widths[column] for column in columns], wrap=True)


def _labelled(table: Table) -> Iterator[list[str]]:
    """The header and rows, numbered unless their first column already names them."""
    is_named = bool(table.header) and table.header[0].casefold() in ("id", "test", "#")
    for number, row in enumerate(chain([table.header], table.rows)):
        cells = [printable(cell, keep_newlines=False) for cell in row]
        yield cells if is_named else [str(number or "#"), *cells]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _narrow(widths: list[int], room: int) -> None:
    """Narrow the widest columns until the table fits, or they are too narrow to wrap further."""
    spare = room - len(_GAP) * (len(widths) - 1)
    limit = min(max(widths), room)
    while limit > _NARROWEST_WRAP and sum(min(width, limit) for width in widths) > spare:
        limit -= 1
    widths[:] = [min(width, limit) for width in widths]


def _column_blocks(widths: Sequence[int], room: int) -> Iterator[list[int]]:
    """Runs of columns that fit, each led by the first column."""
    block, used = [0], widths[0]
    for column in range(1, len(widths)):
        needed = len(_GAP) + widths[column]
        if used + needed > room and len(block) > 1:
            yield block
            block, used = [0], widths[0]
        block.append(column)
        used += needed
    yield block


def _block(rows: Iterator[list[str]], widths: Sequence[int], *, wrap: bool) -> Iterator[str]:
    rule = ["-" * width for width in widths]
    for row in chain([next(rows), rule], rows):
        parts = [
            textwrap.wrap(cell, width) if wrap and len(cell) > width else [cell]
            for cell, width in zip(row, widths, strict=True)
        ]
        for line in zip_longest(*parts, fillvalue=""):
            padded = (
                cell + " " * (width - _width(cell))
                for cell, width in zip(line, widths, strict=True)
            )
            yield _GAP.join(padded).rstrip() + "\n"
