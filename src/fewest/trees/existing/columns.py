"""Tells which columns of a table are a model's, and which are the user's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from fewest.core.errors import SuiteError
from fewest.core.names import (
    NameIndex,
    as_written,
    folded,
    same_digits,
    without_punctuation,
)
from fewest.core.tables import ReadTable
from fewest.core.wording import quoted_list
from fewest.trees.existing.cells import CellReader
from fewest.trees.model import TreeModel
from fewest.trees.parameters import Parameter

# A column is taken for a misspelt parameter if its name is this alike, by difflib's ratio, and
# this share of its distinct cells are values of that parameter.
_MISSPELLING_LIKENESS = 0.6
_MISSPELLING_SHARE = 0.5
# Values that the user's own columns hold too, so that they say nothing of whose a column is.
_COMMON_VALUES = {"true", "false", "yes", "no", "on", "off", "y", "n"}


@dataclass(frozen=True, slots=True)
class Columns:
    """Positions in the table: of parameters by index, of expectations by name, and of the rest."""

    parameters: dict[int, int]
    expectations: dict[str, int]
    own: list[int]
    warnings: list[str]


def expected_columns(model: TreeModel) -> list[str]:
    """The names by which a table reader can tell a suite's header."""
    names = [parameter.column for parameter in model.parameters]
    names += [parameter.node.path for parameter in model.parameters if parameter.node.path]
    # A tree that was converted for ACTS has an underscore for each dot.
    names += [name.replace(".", "_") for name in names]
    return list(dict.fromkeys([*names, *(each.column for each in model.expectations)]))


def match_columns(model: TreeModel, table: ReadTable, readers: Sequence[CellReader]) -> Columns:
    inputs = {parameter.column for parameter in model.parameters}
    others = [(name, position) for position, name in enumerate(table.header) if name not in inputs]
    by_name = NameIndex(others, (as_written, without_punctuation))
    expectations = {
        each.column: position
        for each in model.expectations
        for position in by_name.find(each.column)[1][:1]
    }
    matcher = _ColumnMatcher(model, table, readers)
    positions = [i for i in range(len(table.header)) if i not in expectations.values()]
    parameters = matcher.claim(positions)
    own = sorted(set(positions) - set(parameters.values()))
    unplaced = [parameter for parameter in model.parameters if parameter.index not in parameters]
    warnings = [warning for position in own for warning in matcher.doubts(position, unplaced)]
    if unplaced and not parameters:
        names = quoted_list(parameter.column for parameter in unplaced)
        raise SuiteError(f"No column is a parameter of the model ({names}).", table.location)
    return Columns(parameters, expectations, own, warnings)


class _ColumnMatcher:
    def __init__(self, model: TreeModel, table: ReadTable, readers: Sequence[CellReader]) -> None:
        self._table = table
        self._readers = readers
        self._by_column = {parameter.column: parameter for parameter in model.parameters}
        tails = [
            (".".join(names[start:]), parameter)
            for parameter in model.parameters
            for names in [parameter.node.names or (parameter.column,)]
            for start in range(len(names))
        ]
        self._by_tail = NameIndex(tails, (as_written, folded, without_punctuation))

    def claim(self, positions: Sequence[int]) -> dict[int, int]:
        """The position of each parameter's column. Stricter matches choose first."""
        header = self._table.header
        found = {position: self._named(header[position]) for position in positions}
        claimed: dict[int, int] = {}
        for position in sorted(found, key=lambda each: (found[each][0], len(found[each][1]))):
            looseness, named = found[position]
            free = [parameter for parameter in named if parameter.index not in claimed]
            if len(free) > 1:
                free = [each for each in free if self._share_known(position, each) == 1] or free
            if len(free) > 1:
                raise SuiteError(
                    f"The column '{header[position]}' could be "
                    f"{quoted_list((each.column for each in free), 'or')}. Name it in full.",
                    self._table.location,
                )
            if free:
                claimed[free[0].index] = position
            elif len(named) == 1 and found[rival := claimed[named[0].index]][0] == looseness:
                raise SuiteError(
                    f"The columns '{header[rival]}' and '{header[position]}' both name "
                    f"'{named[0].column}'. Rename or remove one.",
                    self._table.location,
                )
        return claimed

    def _named(self, name: str) -> tuple[int, list[Parameter]]:
        if name in self._by_column:
            return -1, [self._by_column[name]]
        return self._by_tail.find(name)

    def doubts(self, position: int, unplaced: Sequence[Parameter]) -> list[str]:
        """Warnings if the column may be a renamed parameter's. A misspelt one is an error."""
        name, texts = self._table.header[position], self._texts(position)
        by_name = {folded(p.column): p for p in unplaced if same_digits(p.column, name)}
        for near in get_close_matches(folded(name), by_name, cutoff=_MISSPELLING_LIKENESS):
            if self._share_known(position, by_name[near]) >= _MISSPELLING_SHARE:
                raise SuiteError(
                    f"The column '{name}' is not a parameter. Did you mean "
                    f"'{by_name[near].column}'? If not, give the column a less similar name.",
                    self._table.location,
                )
        if all(text.strip().casefold() in _COMMON_VALUES for text in texts):
            return []
        return [
            f"The column '{name}' is taken for your own, but holds values of '{parameter.column}'. "
            "If that is its new name, rename the column."
            for parameter in unplaced
            if all(map(self._readers[parameter.index].knows, texts))
        ][:1]

    def _texts(self, position: int) -> set[str]:
        return {record.exact[position] for record in self._table.records if record.cells[position]}

    def _share_known(self, position: int, parameter: Parameter) -> float:
        """How much of a column's content is values of a parameter."""
        texts = self._texts(position)
        return sum(map(self._readers[parameter.index].knows, texts)) / max(len(texts), 1)
