"""A machine's suite as JSON, or as Python data of the same shape."""

from collections.abc import Iterable, Mapping
from typing import Any

from fewest.core.errors import NOWHERE, Location, SuiteError, did_you_mean
from fewest.core.results import Result
from fewest.formats.machines.suite_lines import bare_step, distinct, steps_in
from fewest.machines.existing.given_suite import GivenStep, GivenSuite, GivenTest
from fewest.machines.existing.step_cells import read_inputs
from fewest.machines.scenario import Scenario

# Top-level keys that describe a whole suite as Fewest wrote it, and are untrue of a part of it.
_OUR_KEYS = (
    *("format", "tests", "goals", "modifications", "optimal", "lower_bound", "dropped"),
    *("patterns", "links", "invalid", "never_covered", "requirements", "choices"),
)
_ANSWERED = "answered by "


def suite_from_data(data: Any, file: str | None = None) -> GivenSuite:
    """A list of tests, a result, a mapping with `tests`, or a mapping from ids to paths."""
    place, extras = Location(file), {}
    if isinstance(data, Result):
        data = data.to_json()
    if isinstance(data, Mapping):
        if "tests" in (fields := _folded(data)):
            extras = {key: data[key] for key in data if str(key).lower() not in _OUR_KEYS}
            data = fields["tests"]
        elif not all(isinstance(path, str | list | tuple) for path in data.values()):
            cause = "A suite is a list of tests, or has one under 'tests'."
            raise SuiteError(cause + did_you_mean("tests", map(str, data)), place)
    if isinstance(data, Mapping):
        data = [
            {**test, "id": name} if isinstance(test, Mapping) else {"id": name, "steps": test}
            for name, test in data.items()
        ]
    if isinstance(data, str) or not isinstance(data, Iterable):
        raise SuiteError("A suite is a list of tests, or has one under 'tests'.", place)
    tests = [test_from_data(test, number, place) for number, test in enumerate(data, 1)]
    return GivenSuite(distinct(tests), "json", extras=extras)


def test_from_data(data: Any, number: int, place: Location) -> GivenTest:
    if isinstance(data, Scenario):
        data = data.to_json()
    if not isinstance(data, Mapping):
        data = {"id": number, "steps": data}
    fields = _folded(data)
    name = str(fields.get("id", number)).strip()
    listed = fields.get("steps", fields.get("path"))
    if isinstance(listed, str):
        steps = steps_in(listed)
    elif isinstance(listed, list | tuple):
        steps = [_step(step, name, place) for step in listed]
    else:
        raise SuiteError(f"Test {name} needs a list of 'steps'.", place)
    return GivenTest(
        name,
        steps,
        place,
        data=data,
        configuration=read_inputs(fields.get("configuration"), place),
        as_before=is_true(fields.get("has_deleted")),
    )


def _step(data: Any, test: str, place: Location) -> GivenStep:
    if isinstance(data, str | int):
        return bare_step(str(data).strip())
    if not isinstance(data, Mapping):
        raise SuiteError(f"A step of test {test} is neither an id nor an object.", place)
    if (step := step_from_fields(_folded(data), place)) is None:
        raise SuiteError(f"A step of test {test} needs a 'transition' or an 'event'.", place)
    return step


def step_from_fields(fields: Mapping[str, Any], place: Location = NOWHERE) -> GivenStep | None:
    """The step in a JSON object or a table row, unless it names no transition and no event."""
    transition, event, state, taken = (
        None if (value := fields.get(key)) is None else str(value).strip() or None
        for key in ("transition", "event", "state", "taken")
    )
    if transition is None and event is None:
        return None
    notes = str(fields.get("note") or "").split("; ")
    answering = (note.removeprefix(_ANSWERED) for note in notes if note.startswith(_ANSWERED))
    return GivenStep(
        transition,
        event,
        fields.get("inputs"),
        fields.get("outputs"),
        state,
        taken or next(answering, None),
        deleted=is_true(fields.get("deleted")) or "deleted" in notes,
        refused=is_true(fields.get("refused")) or "refused" in notes,
        location=place,
    )


def is_true(value: object) -> bool:
    return value is not None and str(value).strip().lower() in ("true", "yes", "1")


def _folded(data: Mapping[Any, Any]) -> Mapping[str, Any]:
    return {str(key).strip().lower(): value for key, value in data.items()}
