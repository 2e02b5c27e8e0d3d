"""Gherkin: one outline with a row of examples to each test, or a scenario to each test of steps."""

import re
from collections.abc import Iterable, Iterator, Sequence

from fewest.core.results import Suite
from fewest.core.tables import Table
from fewest.core.tests import Outline, Script

# Whatever some parser takes for the end of a line.
_LINE_BREAK = re.compile(r"[\x00-\x08\x0a-\x1f\x85\u2028\u2029]")
# Some parsers take a placeholder's name for a regular expression. A dot matches itself there.
_PATTERN_SIGN = re.compile(r"[<>\\|()\[\]{}*+?^$]")


def write_gherkin(suite: Suite) -> str:
    words = suite.tests.in_words()
    body = _outline(words, suite.table()) if isinstance(words, Outline) else _scenarios(words)
    return "".join(f"{_one_line(line)}\n" for line in (f"Feature: {suite.tests.title}", *body))


def _one_line(text: str) -> str:
    return _LINE_BREAK.sub(lambda found: ascii(found[0])[1:-1], text)


def _scenarios(scripts: Iterable[Script]) -> Iterator[str]:
    for script in scripts:
        yield ""
        if script.tags:
            yield "  " + " ".join("@" + re.sub(r"[\s@#]+", "_", tag) for tag in script.tags)
        yield f"  Scenario: {script.id}"
        yield from _steps("Given", script.preconditions)
        for step in script.steps:
            yield f"    When {step.action}"
            yield from _steps("Then", step.expected)


def _outline(outline: Outline, table: Table) -> Iterator[str]:
    rows = list(table.rows)
    names = _placeholders(table.header, rows)

    def steps(values: Sequence[str]) -> Iterator[str]:
        for keyword, columns in ("Given", set(outline.inputs)), ("Then", set(outline.outcomes)):
            pairs = zip(table.header, values, strict=True)
            yield from _steps(keyword, [f'{_words(c)} is "{v}"' for c, v in pairs if c in columns])

    # Gherkin drops the spaces around a cell, so a test that has some is spelt out.
    tested = [
        at for at, name in enumerate(table.header) if name in {*outline.inputs, *outline.outcomes}
    ]
    padded = {
        n: row
        for n, row in enumerate(rows, 1)
        if any(row[at] != row[at].strip(" \t\xa0") for at in tested)
    }
    for number, row in padded.items():
        yield ""
        yield f"  Scenario: combination {number}"
        yield from steps(row)
        pairs = enumerate(zip(table.header, row, strict=True))
        yield from (
            f"    # {name}: {cell}" for at, (name, cell) in pairs if cell and at not in tested
        )
    rows = [row for number, row in enumerate(rows, 1) if number not in padded]
    if padded and not rows:
        return
    yield ""
    yield "  Scenario Outline: each combination"
    yield from steps([f"<{name}>" for name in names])
    yield ""
    yield "    Examples:"
    grid = [list(map(_cell, row)) for row in (names, *rows)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    for cells in grid:
        yield f"      | {' | '.join(map(str.ljust, cells, widths))} |"


def _placeholders(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Distinct names that no value holds in angle brackets, where it would be replaced in turn."""
    cells = {cell for row in rows for cell in row}
    taken = {name for cell in cells for name in re.findall(r"<([^<>]*)>", cell)}
    names = []
    for column in header:
        name = _LINE_BREAK.sub(" ", _PATTERN_SIGN.sub("_", column)).strip()
        if "." in name and any(re.fullmatch(name, other) for other in {*header, *taken} - {column}):
            name = name.replace(".", "_")
        while not name or name in taken:
            name += "_"
        taken.add(name)
        names.append(name)
    return names


def _words(column: str) -> str:
    return _LINE_BREAK.sub(" ", re.sub(r"[<>\\|]", "_", column)).strip()


def _steps(keyword: str, sentences: Sequence[str]) -> Iterator[str]:
    for index, sentence in enumerate(sentences):
        yield f"    {'And' if index else keyword} {sentence}"


def _cell(text: str) -> str:
    return _one_line(text.replace("\\", "\\\\").replace("|", "\\|"))
