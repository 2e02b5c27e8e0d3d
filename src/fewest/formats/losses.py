"""Names whatever a given suite held that an output format has no place for."""

from collections.abc import Iterator
from typing import Literal

from fewest.core.results import Suite
from fewest.core.tables import Form, quoted_line
from fewest.core.tests import Outline
from fewest.core.wording import LINES_SHOWN, listing

# How much of a test a format holds: every row and cell, the cells of its rows, these only where it
# is one row, or its path.
Holds = Literal["rows", "cells", "one row", "path"]

_KEEPS_ALL: dict[Form, str] = {
    "delimited": "CSV or TSV",
    "markdown": "Markdown",
    "xlsx": "xlsx",
    "json": "JSON",
    "lines": "paths",
}


def losses(suite: Suite, name: str, form: Form | None, holds: Holds) -> Iterator[str]:
    """A warning, if anything is left out when the suite is written in the format `name`."""
    tests = suite.tests
    extras, parts = tests.extras, list[str]()
    if extras.form != form:
        parts += extras.parts
    if holds != "rows":
        parts += (quoted_line(each.location.line, each.cells) for each in tests.remarks)
    if holds == "path" or (holds == "one row" and not isinstance(tests.in_words(), Outline)):
        is_kept = extras.form == form == "lines"
        parts += () if is_kept else (f"'{each}'" for each in tests.beyond_steps(holds == "path"))
    if parts:
        remedy = _KEEPS_ALL[extras.form or "json"]
        yield (
            f"Left out, as the {name} format has no place for it: "
            f"{listing(parts, limit=LINES_SHOWN)}. Write {remedy} to keep everything."
        )
