"""A machine's suite as lines of `ID: t1 t4 t8`, where `#` starts a comment."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from fewest.core.errors import Location, SuiteError, UsageError
from fewest.core.results import Result
from fewest.machines.existing.given_suite import GivenStep, GivenSuite, GivenTest

_LINE = re.compile(r'(?:(?:"([^"]*+)"|([^:#"]*+))\s*+:)?((?:"[^"]*+"|\S[^\s"]*+|\s++(?!#))*+)')
_NAME = re.compile(r'"([^"]*)"|((?:(?!->)[^\s,;\u2192])+)')


def suite_from_lines(text: str, file: str | None) -> GivenSuite:
    tests: list[GivenTest] = []
    lines = [
        (number, line, match)
        for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1)
        if line and not line.startswith("#") and (match := _LINE.match(line))
    ]
    if not text.strip():
        raise SuiteError("The file is empty.", Location(file))
    has_ids = any(match[1] or match[2] for _, _, match in lines)
    for number, line, match in lines:
        name, place = (match[1] or match[2] or "").strip(), Location(file, number)
        if has_ids and not name:
            cause = "This line has no id. Write a test as 'ID: t1 t4 t8', and a comment after '#'."
            raise SuiteError(cause, place)
        tests.append(GivenTest(name or str(len(tests) + 1), steps_in(match[3]), place, line=line))
    return GivenSuite(distinct(tests), "lines")


def steps_in(path: str) -> list[GivenStep]:
    """Transition ids with spaces, commas or arrows between them."""
    return [
        bare_step(quoted or name) for quoted, name in _NAME.findall(path) if quoted or name != ">"
    ]


@lru_cache(maxsize=1 << 16)  # A large suite repeats few ids very often.
def bare_step(transition: str) -> GivenStep:
    return GivenStep(transition)


def distinct(tests: list[GivenTest]) -> list[GivenTest]:
    """The tests, once it is known that no two share an id."""
    seen: dict[str, GivenTest] = {}
    for test in tests:
        if (first := seen.setdefault(test.id, test)) is not test:
            also = f"; the first is on line {first.location.line}" if first.location.line else ""
            raise SuiteError(f"Two tests have the id '{test.id}'{also}.", test.location)
    return tests


def write_lines(result: Result) -> Iterator[str]:
    """The paths of a result's tests. A test that was read from a line keeps that line."""
    lines: Iterable[str] | None = getattr(result, "lines", None)
    if lines is None:
        lines = map(_line_of, result.to_json().get("tests", ()))
    return (f"{line}\n" for line in list(lines))


def _line_of(test: dict[str, object]) -> str:
    from fewest.formats.machines.suite_data import test_from_data

    if "values" in test:
        raise UsageError("Only the tests of a state machine can be written as paths.")
    given = test_from_data(test, 1, Location())
    names = (step.transition for step in given.steps if step.transition)
    return f"{_quoted(given.id)}: {' '.join(map(_quoted, names))}"


def _quoted(name: str) -> str:
    return f'"{name}"' if re.search(r"[\s,;:#]|->", name) else name
