"""Tables: those that results are written as, and those that users' suites are read from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from fewest.core.errors import NOWHERE, Location


@dataclass(frozen=True, slots=True)
class Table:
    """Cells of text. The rows may be a stream, to be read once."""

    header: Sequence[str]
    rows: Iterable[Sequence[str]]


@dataclass(frozen=True, slots=True)
class Record:
    """A row that was read, with one cell to each column of its table.

    `cells` have no spaces around them. `exact` are as saved: for values that really have such
    spaces, and for the user's own columns.
    """

    cells: Sequence[str]
    exact: Sequence[str]
    location: Location = NOWHERE


@dataclass(frozen=True, slots=True)
class ReadTable:
    """A table from a file or from Python data. `location` is that of its header.

    A column that the reader expected has the expected spelling, however it was typed.
    """

    header: Sequence[str]
    records: Sequence[Record]
    location: Location = NOWHERE

    def rewritten(
        self,
        header: Sequence[str],
        positions: Mapping[str, int],
        rows: Iterable[tuple[Mapping[str, str], Record | None]],
    ) -> Table:
        """This table with other rows, each made of new cells over the record that it came from.

        `header` names the columns of the new cells, and `positions` places those that this table
        has already. The rest follow the last of these. Every other cell stays as it was.
        """
        placed = {position: name for name, position in positions.items()}
        # A column is the name of its new cells, if any, and its position here, if any.
        columns: list[tuple[str | None, int | None]] = [
            (placed.get(position), position) for position in range(len(self.header))
        ]
        after = max(placed, default=-1) + 1
        columns[after:after] = [(name, None) for name in header if name not in positions]

        def row(cells: Mapping[str, str], origin: Record | None) -> list[str]:
            return [
                cells[name]
                if name is not None and name in cells
                else origin.exact[at]
                if origin and at is not None
                else ""
                for name, at in columns
            ]

        names = [self.header[at] if at is not None else name or "" for name, at in columns]
        return Table(names, [row(*each) for each in rows])

    def cells_by_name(self, record: Record, positions: Iterable[int]) -> dict[str, str]:
        """Some cells of a record, as JSON can hold them: under distinct names, none empty."""
        cells: dict[str, str] = {}
        for position in positions:
            name = self.header[position]
            if not name or name in cells:
                name = f"{name} (column {position + 1})".strip()
            cells[name] = record.exact[position]
        return cells
