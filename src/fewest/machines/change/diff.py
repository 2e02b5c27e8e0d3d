"""`fewest diff` for machines: what changed, and what that touches, in a tester's words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fewest.core.results import JSON_FORMAT, Result
from fewest.core.tables import Table
from fewest.core.wording import counted
from fewest.machines.change.comparison import Change, compare, parts_of
from fewest.machines.change.requirement_changes import RequirementChange, requirement_changes
from fewest.machines.goals.goal import Subject
from fewest.machines.grouping import grouped
from fewest.machines.model import Machine

_SENTENCES = {
    "affecting-dd": "{later} reads the {variable} set by {earlier}.",
    "affecting-gdd": "{later} used to read the {variable} set by {earlier}.",
    "affected-dd": "The {variable} that {earlier} sets is read by {later}.",
    "affected-gdd": "The {variable} that {earlier} used to set was read by {later}.",
    "affecting-cd": "Whether a run gets to {later} is decided by {earlier}.",
    "affecting-gcd": "Whether a run got to {later} was decided by {earlier}.",
    "affected-cd": "{earlier} decides whether a run gets to {later}.",
    "affected-gcd": "{earlier} used to decide whether a run got to {later}.",
    "activation-dd": "Through {cause}, the {variable} set by {earlier} now reaches {later}.",
    "activation-gdd": "The {variable} set by {earlier} used to reach {later} through {cause}.",
    "activation-cd": "{given} {cause}, {earlier} now decides whether a run gets to {later}.",
    "activation-gcd": (
        "{given} {cause}, {earlier} no longer decides whether a run gets to {later}."
    ),
}
# How many transitions one sentence names. The table and the JSON have them all.
MAX_NAMED = 12


def diff_machines(old: Machine, new: Machine) -> "MachineDiff":
    return MachineDiff(compare(old, new))


def explain(change: Change, dependences: Sequence[Subject]) -> str:
    """One sentence for dependences that differ only in their far end."""

    def named(ids: dict[str | None, None]) -> str:
        labels = []
        for name in map(str, list(ids)[:MAX_NAMED]):
            event = "" if name == first.modification else change.transitions[name].event
            labels.append(f"{name} ({event})" if event else name)
        if len(ids) > MAX_NAMED:
            labels.append(f"{len(ids) - MAX_NAMED:,} more")
        return " or ".join(filter(None, (", ".join(labels[:-1]), labels[-1])))

    first = dependences[0]
    return _SENTENCES[first.kind].format(
        earlier=named({each.earlier: None for each in dependences}),
        later=named({each.later: None for each in dependences}),
        variable=first.variable,
        cause=first.modification,
        given="Without" if first.modification in change.deleted else "With",
    )


@dataclass(frozen=True)
class MachineDiff(Result):
    change: Change

    @property
    def machine(self) -> Machine:
        return self.change.new

    @property
    def modifications(self) -> dict[str, str]:
        return dict(self.change.modifications)

    @property
    def dependences(self) -> list[Subject]:
        return self.change.dependences

    @cached_property
    def requirements(self) -> list[RequirementChange]:
        return list(requirement_changes(self.change))

    @cached_property
    def renamed(self) -> dict[str, dict[str, str]]:
        """Old names to new, for states, variables and the transitions that the user named."""
        renaming, new = self.change.renaming, self.change.new
        kept = {
            before: after
            for before, after in renaming.transitions.items()
            if after in new.by_id and new.by_id[after].named and self.change.old.by_id[after].named
        }
        states = {
            before: after for before, after in renaming.states.items() if after in new.leaving
        }
        return {"state": states, "variable": dict(renaming.variables), "transition": kept}

    def details(self, name: str) -> list[str]:
        """What a modification consists of."""
        if name in self.change.reasons:
            return self.change.reasons[name]
        parts = parts_of(self.change.transitions[name])
        return [f"{part} `{text}`" for part, text in parts.items() if text and part != "input"]

    def _heading(self, name: str) -> str:
        each = self.change.transitions[name]
        return f"{each.input or 'no input'}, from {each.source} to {each.target}"

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {
            "format": JSON_FORMAT,
            "modifications": self.modifications,
            "details": {
                name: [self._heading(name), *self.details(name)] for name in self.modifications
            },
            "dependences": [
                {**each.to_json(), "explanation": explain(self.change, [each])}
                for each in self.dependences
            ],
            "renamed": {f"{kind}s": names for kind, names in self.renamed.items()},
        }
        for level in ("function", "requirement"):
            data[f"{level}s"] = {
                each.name: {"status": each.status, "modifications": list(each.modifications)}
                for each in self.requirements
                if each.level == level
            }
        return data

    def table(self) -> Table:
        header = ("modification", "kind", "from", "to", "variable", "explanation")
        return Table(header, self._rows())

    def _rows(self) -> Iterator[Sequence[str]]:
        for name, kind in self.modifications.items():
            yield name, kind, "", "", "", "; ".join([self._heading(name), *self.details(name)])
        for each in self.dependences:
            cells = (each.modification, each.kind, each.earlier, each.later, each.variable)
            yield *(cell or "" for cell in cells), explain(self.change, [each])
        for touched in self.requirements:
            yield " ".join(touched.modifications), touched.level, "", "", "", str(touched)

    def prose(self) -> str:
        by_cause = grouped((each.modification, each) for each in self.dependences)
        paragraphs = []
        for name, kind in self.modifications.items():
            lines = [f"{name} is {kind}: {self._heading(name)}"]
            lines += ["  " + detail.replace("\n", "\n    ") for detail in self.details(name)]
            alike = grouped(
                (
                    (each.kind, each.variable, each.kind.startswith("activation") and each.earlier),
                    each,
                )
                for each in by_cause.get(name, ())
            )
            lines += [f"  - {explain(self.change, group)}" for group in alike.values()]
            paragraphs.append("\n".join(lines))
        paragraphs.append("\n".join(map(str, self.requirements)))
        paragraphs.append(
            "\n".join(
                f"The {kind} {before} is now called {after}."
                for kind, names in self.renamed.items()
                for before, after in names.items()
            )
        )
        return "\n\n".join(filter(None, paragraphs))

    def summary(self) -> str:
        renamed = [counted(len(names), kind) for kind, names in self.renamed.items() if names]
        note = f" Renamed, which needs no test: {', '.join(renamed)}." if renamed else ""
        if not self.modifications:
            return f"No transition is modified.{note}"
        kinds = Counter(self.modifications.values())
        counts = ", ".join(f"{kinds[k]:,} {k}" for k in ("added", "changed", "deleted") if kinds[k])
        return (
            f"{counted(len(self.modifications), 'modification')} ({counts}) and "
            f"{counted(len(self.dependences), 'new dependence')} to test.{note}"
        )

    @property
    def warnings(self) -> Sequence[str]:
        return self.machine.warnings
