"""Carries the tests of an existing suite over into a generated one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from fewest.machines.change.comparison import Change
from fewest.machines.existing.given_suite import STEP_COLUMNS, GivenSuite
from fewest.machines.existing.verdicts import Judge
from fewest.machines.model import Machine
from fewest.machines.scenario import Scenario

_OUR_FIELDS = {*STEP_COLUMNS, "id", "steps", "path", "covers", "requirements", "taken"}
_OUR_FIELDS |= {"deleted", "refused", "also_enabled", "has_deleted"}
_OUR_NOTES = ("deleted", "refused", "answered by ", "also enables ")


@dataclass
class Kept:
    """The tests that still run, with the model's answers as their expectations."""

    tests: list[Scenario] = field(default_factory=list)
    # For each, the index of its first step through a deleted transition to the old target.
    jumps: list[int | None] = field(default_factory=list)
    invalid: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)


def carry_over(machine: Machine, change: Change | None, suite: GivenSuite) -> Kept:
    judge, kept = Judge(machine, change), Kept()
    for test in suite.tests:
        verdict = judge.run(judge.follow(test))
        if verdict.run is None:
            fault = verdict.invalid or "the suite has too many steps without inputs"
            kept.invalid.append(f"Test {test.id} is left out: {fault}.")
            continue
        if verdict.stale:
            kept.updated.append(f"Test {test.id} is brought up to date: {verdict.stale}.")
        data, steps = suite.as_data(test), verdict.run
        given = data.get("steps")
        if isinstance(given, list) and len(given) == len(steps):
            steps = [replace(s, extras=_own(g)) for s, g in zip(steps, given, strict=True)]
        kept.tests.append(Scenario(test.id, tuple(steps), extras=_own(data)))
        kept.jumps.append(verdict.route.first_jump)
    return kept


def _own(fields: object) -> dict[str, Any]:
    """The user's fields, without those that Fewest writes anew."""
    if not isinstance(fields, Mapping):
        return {}
    own = {key: value for key, value in fields.items() if str(key).lower() not in _OUR_FIELDS}
    notes = str(own.pop("note", None) or "").split("; ")
    note = "; ".join(each for each in notes if not each.startswith(_OUR_NOTES))
    return own | ({"note": note} if note else {})
