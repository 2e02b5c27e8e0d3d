"""A table as it goes into a file: with what the user's own table had beside its tests."""

from collections import deque
from collections.abc import Iterator, Sequence

from fewest.core.tables import MARK_COLUMN, Extras, Form, Origin, Record, Table
from fewest.formats.tables.marks import Marks


def extras_of(table: Table, form: Form) -> Extras:
    """What stood around the user's table, if that had this `form`."""
    extras = table.origin.given.extras if table.origin else Extras()
    return extras if extras.form == form else Extras()


def laid_out(table: Table) -> Iterator[Sequence[str]]:
    """The header as it was typed, and the rows with their marks and the remarks between them."""
    if table.origin is None:
        yield table.header
        yield from table.rows
        return
    origin, typed, marks = table.origin, table.origin.given.typed_header, Marks(table.origin)
    positions = [column.position for column in origin.columns]
    header = [n if at is None else typed[at] for n, at in zip(table.header, positions, strict=True)]
    rows = table.rows
    if marks.position is not None or marks.outdated:
        place = len(header) if marks.position is None else positions.index(marks.position)
        header[place : place + 1], positions[place : place + 1] = [MARK_COLUMN], [marks.position]
        marked = zip(rows, marks.cells, strict=True)
        rows = [[*row[:place], mark, *row[place + 1 :]] for row, mark in marked]
    yield header
    for each in _among_remarks(origin, list(rows)):
        if isinstance(each, Record):
            yield ["" if at is None else each.exact[at] for at in positions]
        else:
            yield each


def _among_remarks(
    origin: Origin, rows: Sequence[Sequence[str]]
) -> Iterator[Sequence[str] | Record]:
    remarks = deque(origin.given.remarks)
    last = max((record.line for record in origin.given.records), default=0)
    of_old_tests = {row.test for row in origin.rows if row.record} if remarks else ()
    for (test, _, record, _), cells in zip(origin.rows, rows, strict=True):
        line = record.line if record else 0 if test in of_old_tests else last
        while remarks and remarks[0].line < line:
            yield remarks.popleft()
        yield cells
    yield from remarks
