"""Gherkin: an outline with examples for a tree, and a scenario to each test of a machine."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from fewest.core.errors import NOWHERE
from fewest.core.results import Result
from fewest.formats.exports.step_texts import machine_of, step_text
from fewest.machines.existing.step_cells import cell_of_inputs
from fewest.machines.model import Machine

# Whatever some parser takes for the end of a line.
_LINE_BREAK = re.compile(r"[\x00-\x08\x0a-\x1f\x85\u2028\u2029]")


def write_gherkin(result: Result) -> str:
    machine = machine_of(result)
    lines = _outline(result) if machine is None else _scenarios(machine, result.to_json()["tests"])
    return "".join(f"{_one_line(line)}\n" for line in lines)


def _one_line(text: str) -> str:
    return _LINE_BREAK.sub(lambda found: ascii(found[0])[1:-1], text)


def _scenarios(machine: Machine, tests: Sequence[dict[str, Any]]) -> Iterator[str]:
    yield f"Feature: {machine.name}"
    for test in tests:
        yield ""
        if isinstance(names := test.get("requirements"), list) and names:
            yield "  " + " ".join("@" + re.sub(r"[\s@#]+", "_", str(name)) for name in names)
        yield f"  Scenario: {test['id']}"
        yield f"    Given the state is {machine.start}"
        if configuration := test.get("configuration"):
            yield f"    And the configuration is {cell_of_inputs(configuration, NOWHERE)}"
        for fields in test["steps"]:
            step = step_text(machine, fields)
            yield f"    When {step.action}"
            yield from _steps("Then", step.expectations)


def _outline(result: Any) -> Iterator[str]:
    model, table = result.model, result.table()
    rows = list(table.rows)
    names = _placeholders(table.header, rows)
    outcomes = {each.column for each in model.parameters if each.node.result}
    outcomes |= {each.column for each in model.expectations}
    inputs = {each.column for each in model.parameters} - outcomes

    def sentences(columns: set[str]) -> list[str]:
        pairs = zip(table.header, names, strict=True)
        return [f'{name} is "<{name}>"' for column, name in pairs if column in columns]

    yield f"Feature: {PurePath(model.file or 'model').stem}"
    yield ""
    yield "  Scenario Outline: each combination"
    yield from _steps("Given", sentences(inputs))
    yield from _steps("Then", sentences(outcomes))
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
        name = _LINE_BREAK.sub(" ", re.sub(r"[<>\\|]", "_", column)).strip()
        while not name or name in taken:
            name += "_"
        taken.add(name)
        names.append(name)
    return names


def _steps(keyword: str, sentences: Sequence[str]) -> Iterator[str]:
    for index, sentence in enumerate(sentences):
        yield f"    {'And' if index else keyword} {sentence}"


def _cell(text: str) -> str:
    return _one_line(text.replace("\\", "\\\\").replace("|", "\\|"))
