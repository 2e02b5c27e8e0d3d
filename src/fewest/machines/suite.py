"""A generated suite for a machine, with what became of each goal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import wrap
from typing import Any, Literal, NamedTuple

from fewest.core.results import JSON_FORMAT, Suite
from fewest.core.tables import Table
from fewest.core.wording import counted
from fewest.machines.change.comparison import Change
from fewest.machines.existing.given_suite import STEP_COLUMNS
from fewest.machines.existing.given_suite import cell_of as cell_of
from fewest.machines.goals.goal import Subject
from fewest.machines.language.values import to_plain
from fewest.machines.model import Machine
from fewest.machines.scenario import Scenario, Step, show_call, show_inputs, show_outputs

Status = Literal["covered", "impossible", "unknown"]

# Of each kind of warning, this many are spelt out. The JSON has them all.
SHOWN = 10
SUMMARISED = 4
# An impossible goal of these kinds is a fault in the model. Of other kinds, some always are.
_MENDABLE = ("transition", "state", "modification")


class Outcome(NamedTuple):
    subject: Subject
    status: Status
    reason: str | None = None

    def to_json(self) -> dict[str, Any]:
        reason = {"reason": self.reason} if self.reason else {}
        return {**self.subject.to_json(), "status": self.status, **reason}


@dataclass(frozen=True, eq=False, repr=False)
class MachineSuite(Suite):
    machine: Machine
    change: Change | None
    tests: list[Scenario]
    outcomes: list[Outcome]
    interrupted: bool = False
    # Of the tests to keep: those that no longer run, and those with new expectations.
    invalid: Sequence[str] = ()
    updated: Sequence[str] = ()

    def __iter__(self) -> Iterator[Scenario]:
        return iter(self.tests)

    def __len__(self) -> int:
        return len(self.tests)

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"format": JSON_FORMAT, "machine": self.machine.name}
        if self.change:
            data["modifications"] = dict(self.change.modifications)
        if self.invalid or self.updated:
            data |= {"invalid": list(self.invalid), "updated": list(self.updated)}
        data["goals"] = [outcome.to_json() for outcome in self.outcomes]
        return data | {"tests": [test.to_json() for test in self.tests]}

    def table(self) -> Table:
        """One step a row. What belongs to a whole test stands in its first row."""
        rows = [row for test in self.tests for row in _rows(test)]
        used = {name: None for row in rows for name in row}
        header = list(dict.fromkeys((*STEP_COLUMNS, *used, "note", "covers")))
        return Table(header, ([row.get(name, "") for name in header] for row in rows))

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
        expected = [
            each for each in self._unmet("impossible") if each.subject.kind not in _MENDABLE
        ]
        return "\n".join([" ".join(sentences), *_first(list(map(_sentence, expected)), SUMMARISED)])

    @cached_property
    def warnings(self) -> Sequence[str]:
        mendable = (each for each in self._unmet("impossible") if each.subject.kind in _MENDABLE)
        steps = (step for test in self.tests for step in test.steps)
        groups = (
            self.invalid,
            self.updated,
            list(map(_sentence, self._unmet("unknown"))),
            list(map(_sentence, mendable)),
            list(dict.fromkeys(doubt for step in steps for doubt in _doubts(step))),
        )
        return [
            *self.machine.warnings,
            *(line for group in groups for line in _first(group, SHOWN)),
        ]

    @property
    def shortfall(self) -> bool:
        unknown = self._unmet("unknown")
        return bool(self.invalid) or any(each.subject.kind != "difference" for each in unknown)

    def __repr__(self) -> str:
        return f"<MachineSuite: {self.summary().splitlines()[0]}>"

    def _unmet(self, status: Status) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.status == status]


def _sentence(outcome: Outcome) -> str:
    return f"The goal '{outcome.subject}' is {outcome.status}: {outcome.reason}."


def _first(lines: Sequence[str], limit: int) -> Sequence[str]:
    if len(lines) <= limit + 1:
        return lines
    return [
        *lines[:limit],
        f"There are {len(lines) - limit:,} more like these; -f json has them all.",
    ]


def _doubts(step: Step) -> Iterator[str]:
    if step.deleted and step.taken:
        yield f"{step.taken} now answers an input of the deleted {step.transition}."
    if step.also_enabled:
        yield (
            f"A test's input for {step.taken} enables {' and '.join(step.also_enabled)} too, "
            "so a correct system may answer it otherwise."
        )


def _rows(test: Scenario) -> Iterator[dict[str, str]]:
    whole = {"covers": "; ".join(test.covers)}
    if test.requirements:
        whole["requirements"] = ", ".join(test.requirements)
    for number, step in enumerate(test.steps, 1):
        own = {**test.extras, **step.extras} if number == 1 else step.extras
        cells = (
            *(test.id, str(number), step.transition or "", step.event),
            *(show_inputs(step.inputs), show_outputs(step.outputs), step.state),
        )
        yield {
            **dict(zip(STEP_COLUMNS, cells, strict=True)),
            **{name: str(to_plain(value)) for name, value in test.configuration.items()},
            **{name: cell_of(value) for name, value in own.items()},
            "note": "; ".join(filter(None, (_note(step), own.get("note")))),
            **(whole if number == 1 else {}),
        }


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
