"""CSV for test-management tools: a row to each step, with its action and its expected result.

The suite's own columns follow those, so that Fewest reads the file back as the same suite.
"""

import re
from collections.abc import Iterator, Sequence

from fewest.core.results import Suite
from fewest.core.tables import Table
from fewest.core.tests import Instruction, Outline
from fewest.formats.tables.delimited import csv_chunks

_LEADING = ("test", "title", "step", "action", "expected result")
# An action or expected result as Fewest words it. A test may have changed since that was written.
_OUR_WORDS = re.compile(
    r"[^=;]+ = .*|.*\) is sent|transition .* fires.*"
    r"|(the output is|there is no output|the state is).*",
    re.DOTALL,
)


def write_steps(suite: Suite) -> Iterator[str]:
    tests, table = suite.tests, suite.table()
    words = tests.in_words()
    of_model = [*words.inputs, *words.outcomes] if isinstance(words, Outline) else []
    taken = {column.casefold() for column in of_model}
    leading = [f"{name} (for the tester)" if name in taken else name for name in _LEADING]
    is_own_export = set(leading) <= set(table.header)
    # Where the suite has one of these columns already, its own cells win.
    given = {name: table.header.index(name) for name in leading if name in table.header}
    kept = [index for index in range(len(table.header)) if index not in given.values()]
    renewed = leading[3:] if is_own_export else []
    header = [*leading, *(table.header[index] for index in kept)]

    def merged(told: Instruction, cells: Sequence[str]) -> list[str]:
        title, expected = f"{tests.title} {told.test}", "; ".join(told.expected)
        made = zip(leading, (told.test, title, told.step, told.action, expected), strict=True)
        own = {name: cells[at] for name, at in given.items()}
        own |= {name: "" for name in renewed if _OUR_WORDS.fullmatch(own[name])}
        first = [own.get(name) or text for name, text in made]
        return [*first, *(cells[index] for index in kept)]

    return csv_chunks(Table(header, (merged(*row) for row in tests.instructions(table))))
