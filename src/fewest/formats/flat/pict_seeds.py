"""PICT's seed files: rows, whole or in part, that the suite begins with."""

from collections.abc import Iterator

from fewest.core.errors import Location
from fewest.formats.flat.pict import PictModel
from fewest.formats.flat.pict_parameters import PictDialect
from fewest.trees.model import IncludedTest
from fewest.trees.nodes import Node


def read_seeds(text: str, file: str, model: PictModel) -> tuple[list[IncludedTest], list[str]]:
    """The rows, and a warning for each thing that was left out of them."""
    lines = text.split("\n")
    if not lines[0].strip():
        return [], [f"{file}: The seed file is empty, or its first line is."]
    fold = model.dialect.fold
    by_name = {fold(node.name): node for node in model.root.children}
    warnings = list(_ambiguities(model))
    columns: dict[int, tuple[Node, dict[str, Node]]] = {}
    header = [name.strip() for name in lines[0].split("\t")]
    for index, name in enumerate(header):
        parameter = by_name.pop(fold(name), None)
        if parameter is None and name:
            warnings.append(f"{file}:1: The column '{name}' is skipped: it is unknown or repeated.")
        elif parameter and not parameter.result:
            columns[index] = (parameter, _spellings(parameter, model.dialect))
    tests = []
    for number, line in enumerate(lines[1:], 2):
        location = Location(file, number)
        if not line:
            if any(map(str.strip, lines[number:])):
                warnings.append(f"{location}: A blank line ends the seeds; the rest is skipped.")
            break
        values = []
        for index, cell in enumerate(map(str.strip, line.split("\t"))):
            if cell and index >= len(header):
                warnings.append(f"{location}: '{cell}' is skipped: it is under no column.")
            elif cell and index in columns:
                parameter, spellings = columns[index]
                if value := spellings.get(cell) or spellings.get(fold(cell)):
                    values.append(value)
                else:
                    cause = f"'{cell}' is skipped: it is not a value of '{parameter.name}'."
                    warnings.append(f"{location}: {cause}")
        if values:
            tests.append(IncludedTest(values, location, binding=False))
    return tests, warnings


def _spellings(parameter: Node, dialect: PictDialect) -> dict[str, Node]:
    """The values by each of their names. What PICT would print wins over a looser spelling."""
    bare = [(name, value) for value in parameter.children for name in (value.name, *value.aliases)]
    printed = [
        (dialect.negative_marker + name if value.invalid else name, value) for name, value in bare
    ]
    spellings: dict[str, Node] = {}
    for names in (printed, bare):
        for spell in (str, dialect.fold):
            for name, value in names:
                spellings.setdefault(spell(name), value)
    return spellings


def _ambiguities(model: PictModel) -> Iterator[str]:
    for parameter in model.root.children:
        names = [name for value in parameter.children for name in (value.name, *value.aliases)]
        if len(set(names)) < len(names) or any(not name or "\t" in name for name in names):
            yield (
                f"{parameter.location}: A seed cannot name every value of '{parameter.name}', "
                "since one is blank, holds a tab or is repeated."
            )
