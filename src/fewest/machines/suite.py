"""A generated suite for a machine, with what became of each goal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import wrap
from typing import Any, Literal, NamedTuple

from fewest.machines.change import Change
from fewest.machines.goals import Subject
from fewest.machines.model import Machine
from fewest.machines.scenario import Scenario, Step, show_call, show_inputs, show_outputs
from fewest.machines.values import to_plain
from fewest.results import JSON_FORMAT, Suite, Table, counted

Status = Literal["covered", "impossible", "unknown"]

# Of each kind of warning, this many are spelt out. The JSON has them all.
SHOWN = 10


class Outcome(NamedTuple):
    subject: Subject
    status: Status
    reason: str | None = None

    def to_json(self) -> dict[str, Any]:
        reason = {"reason": self.reason} if self.reason else {}
        return {**self.subject.to_json(), "status": self.status, **reason}


@dataclass(frozen=True, eq=False)
class MachineSuite(Suite):
    machine: Machine
    change: Change | None
    tests: list[Scenario]
    outcomes: list[Outcome]
    interrupted: bool = False

    def __iter__(self) -> Iterator[Scenario]:
        return iter(self.tests)

    def __len__(self) -> int:
        return len(self.tests)

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"format": JSON_FORMAT, "machine": self.machine.name}
        if self.change:
            data["modifications"] = dict(self.change.modifications)
        data["goals"] = [outcome.to_json() for outcome in self.outcomes]
        return data | {"tests": [test.to_json() for test in self.tests]}

    def table(self) -> Table:
        """One step a row. What belongs to a whole test stands in its first row."""
        settings = list(dict.fromkeys(name for test in self.tests for name in test.configuration))
        traced = ["requirements"] if any(test.requirements for test in self.tests) else []
        header = ["test", "step", "transition", "event", "inputs", "outputs", "state"]

        def rows() -> Iterator[list[str]]:
            for test in self.tests:
                whole = ["; ".join(test.covers), *(", ".join(test.requirements) for _ in traced)]
                setting = [str(to_plain(test.configuration.get(name, ""))) for name in settings]
                for number, step in enumerate(test.steps, 1):
                    yield [
                        *(test.id, str(number), step.transition or "", step.event),
                        *(show_inputs(step.inputs), show_outputs(step.outputs), step.state),
                        *setting,
                        _note(step),
                        *(cell if number == 1 else "" for cell in whole),
                    ]

        return Table([*header, *settings, "note", "covers", *traced], rows())

    def prose(self) -> str:
        return "\n\n".join(map(_described, self.tests))

    def summary(self) -> str:
        if self.change and not self.outcomes:
            return "Nothing in the machine has changed, so no tests are needed."
        counts = Counter(outcome.status for outcome in self.outcomes)
        steps = sum(len(test.steps) for test in self.tests)
        size = f"{counted(len(self.tests), 'test')} with {counted(steps, 'step')}"
        goals = counted(len(self.outcomes), "goal")
        share = f"{counts['covered']:,} of {goals}"
        if counts["covered"] == len(self.outcomes) > 1:
            share = f"all {goals}"
        sentences = [f"{size} {'covers' if len(self.tests) == 1 else 'cover'} {share}."]
        for status in ("impossible", "unknown"):
            if counts[status]:
                sentences.append(f"{counted(counts[status], 'is', 'are')} {status}.")
        if self.interrupted:
            sentences.append("The search was interrupted.")
        return " ".join(sentences)

    @cached_property
    def warnings(self) -> Sequence[str]:
        found = list(self.machine.warnings)
        for status in ("unknown", "impossible"):
            unmet = (each for each in self.outcomes if each.status == status)
            found += _first(
                [f"{each.subject} is {status}: {each.reason}." for each in unmet], status
            )
        contested: dict[str, None] = {}
        for test in self.tests:
            for step in test.steps:
                if step.deleted and step.taken:
                    contested[
                        f"{step.taken} now answers an input of the deleted {step.transition}."
                    ] = None
                if step.also_enabled:
                    others = " and ".join(step.also_enabled)
                    contested[
                        f"An input for {step.taken} enables {others} too, and none was found that "
                        "does not: a correct system may answer it otherwise."
                    ] = None
        return found + _first(list(contested), "contested")

    @property
    def shortfall(self) -> bool:
        return any(
            outcome.status == "unknown" and outcome.subject.kind != "difference"
            for outcome in self.outcomes
        )


def _first(lines: list[str], what: str) -> list[str]:
    if len(lines) <= SHOWN + 1:
        return lines
    return [*lines[:SHOWN], f"{len(lines) - SHOWN:,} more are {what}; -f json lists them all."]


def _note(step: Step) -> str:
    notes = ["deleted"] if step.deleted else []
    if step.taken is None:
        notes.append("refused")
    elif step.taken != step.transition:
        notes.append(f"answered by {step.taken}")
    if step.also_enabled:
        notes.append(f"also enables {', '.join(step.also_enabled)}")
    return "; ".join(notes)


def _described(test: Scenario) -> str:
    names = [step.transition or "-" for step in test.steps]
    calls = [show_call(step.event, step.inputs) for step in test.steps]
    name_width, call_width, state_width = (
        min(max(map(len, column)), 44)
        for column in (names, calls, [step.state for step in test.steps])
    )
    about = [show_inputs(test.configuration), ", ".join(test.requirements)]
    lines = ["  ".join(filter(None, (test.id, *about)))]
    for step, name, call in zip(test.steps, names, calls, strict=True):
        note = _note(step)
        answer = " ".join(filter(None, (show_outputs(step.outputs), note and f"[{note}]")))
        line = (
            f"  {name:{name_width}}  {call:{call_width}}  -> {step.state:{state_width}}  {answer}"
        )
        lines.append(line.rstrip())
    shown = "; ".join(test.covers[:SHOWN])
    more = f"; and {len(test.covers) - SHOWN:,} more" if len(test.covers) > SHOWN else ""
    return "\n".join([*lines, *wrap(f"  covers {shown}{more}", 96, subsequent_indent="    ")])
