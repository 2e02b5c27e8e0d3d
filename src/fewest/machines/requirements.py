"""Traces transitions to the functions and requirements that they serve."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from fewest.core.grouping import grouped
from fewest.machines.model import Machine, Requirements


def transitions_of(requirements: Requirements, name: str) -> tuple[str, ...]:
    """The transitions of a requirement, or else of a function."""
    if name not in requirements.requirements:
        return requirements.functions.get(name, ())
    parts = (requirements.functions.get(part, (part,)) for part in requirements.requirements[name])
    return tuple(dict.fromkeys(transition for part in parts for transition in part))


def requirements_of(machine: Machine, transitions: Iterable[str | None]) -> tuple[str, ...]:
    """The requirements that any of these transitions serves, in the model's order."""
    served = _served_by(machine)
    found = {entry for name in transitions for entry in served.get(name, ())}
    return tuple(requirement for _, requirement in sorted(found))


def tests_by_requirement(
    machine: Machine, paths: Mapping[str, Iterable[str]]
) -> dict[str, list[str]]:
    """For every requirement, the ids of the tests that take one of its transitions."""
    tests: dict[str, list[str]] = {name: [] for name in machine.requirements.requirements}
    for test, path in paths.items() if tests else ():
        for name in requirements_of(machine, path):
            tests[name].append(test)
    return tests


@lru_cache(maxsize=2)
def _served_by(machine: Machine) -> Mapping[str | None, list[tuple[int, str]]]:
    return grouped(
        (transition, (position, name))
        for position, name in enumerate(machine.requirements.requirements)
        for transition in transitions_of(machine.requirements, name)
    )


def requirements_to_data(requirements: Requirements) -> dict[str, dict[str, object]]:
    """The `functions` and `requirements` sections of a machine's YAML, where not empty."""

    def entry(name: str, key: str, parts: tuple[str, ...]) -> object:
        notes = {"text": requirements.descriptions.get(name), "fixed": requirements.fixes.get(name)}
        given = {field: note for field, note in notes.items() if note}
        return {**given, key: list(parts)} if given else list(parts)

    sections = (
        ("functions", "transitions", requirements.functions),
        ("requirements", "functions", requirements.requirements),
    )
    return {
        section: {name: entry(name, key, parts) for name, parts in links.items()}
        for section, key, links in sections
        if links
    }
