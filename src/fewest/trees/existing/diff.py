"""`diff OLD NEW`: what was edited in a tree, and which combinations that makes or unmakes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fewest.core.budget import Budget
from fewest.core.results import JSON_FORMAT, Result
from fewest.core.tables import Table
from fewest.core.wording import LINES_SHOWN, counted, section
from fewest.trees.existing.coverage import Coverage
from fewest.trees.existing.edits import ModelEdit, model_edits
from fewest.trees.existing.since import carried_rows
from fewest.trees.generate import cover_goals
from fewest.trees.goals import Goals
from fewest.trees.model import TreeModel


def diff_trees(
    old: TreeModel, new: TreeModel, *, strength: int | None = None, cover: Sequence[str] = ()
) -> "TreeDiff":
    before, after = (
        cover_goals(Goals(model, strength, cover), Budget.current().part(effort=0))
        for model in (old, new)
    )
    was_dead, is_dead = ([entry.name for entry in suite.dead] for suite in (before, after))
    names = {node.path for node in new.nodes} | {each.column for each in new.parameters}
    return TreeDiff(
        list(model_edits(old, new)),
        gained=Coverage(after.goals, [], carried_rows(before, after.goals)),
        lost=Coverage(before.goals, [], carried_rows(after, before.goals)),
        killed=sorted(set(is_dead) - set(was_dead)),
        revived=sorted(names.intersection(was_dead) - set(is_dead)),
    )


@dataclass(frozen=True, eq=False, repr=False)
class TreeDiff(Result):
    """The `missing` tuples of `gained` are only the new model's goals; of `lost`, the old's."""

    edits: list[ModelEdit]
    gained: Coverage
    lost: Coverage
    # Nodes that no test can hold any more, and nodes that at last one can.
    killed: list[str]
    revived: list[str]

    @property
    def model(self) -> TreeModel:
        return self.gained.goals.model

    def __repr__(self) -> str:
        return f"<TreeDiff: {self.summary()}>"

    def summary(self) -> str:
        gained, lost = self.gained, self.lost
        if not (self.edits or gained.required or lost.required):
            return "The models are the same."
        new = counted(gained.required, f"{gained.goals.noun} is", f"{gained.goals.noun}s are")
        gone = counted(lost.required, f"{lost.goals.noun} is", f"{lost.goals.noun}s are")
        advice = " `generate --since` makes tests for the new ones." if gained.required else ""
        return f"{counted(len(self.edits), 'edit')}. {new} new and {gone} gone.{advice}"

    @property
    def warnings(self) -> Sequence[str]:
        return self.model.warnings

    @property
    def shortfall(self) -> bool:
        return self.gained.reference.unknown > 0

    def table(self) -> Table:
        return Table(["change", "kind", "name", "detail"], list(self._rows()))

    def _rows(self) -> Iterator[Sequence[str]]:
        yield from self.edits
        yield from (["dead", "node", name, ""] for name in self.killed)
        yield from (["live", "node", name, ""] for name in self.revived)
        for change, side in ("new", self.gained), ("gone", self.lost):
            noun = side.goals.noun
            yield from ([change, noun, side.goals.describe(values), ""] for values in side.missing)
            if unlisted := side.missing_count - len(side.missing):
                yield [change, noun, f"and {unlisted:,} more", ""]

    def prose(self) -> str:
        lines = section("Edits", list(map(str, self.edits)))
        lines += section("No test can now hold", self.killed)
        lines += section("A test can now hold", self.revived)
        for title, side in ("New", self.gained), ("Gone", self.lost):
            shown = list(map(side.goals.describe, side.missing[:LINES_SHOWN]))
            lines += section(title, shown, side.missing_count)
        return "\n".join(lines[1:])

    def to_json(self) -> dict[str, Any]:
        gained, lost = self.gained, self.lost
        return {
            "format": JSON_FORMAT,
            "strength": gained.goals.strength,
            "edits": [edit._asdict() for edit in self.edits],
            "goals": {
                "new": gained.required,
                "gone": lost.required,
                "unknown": gained.reference.unknown,
            },
            "dead": self.killed,
            "revived": self.revived,
            "new": [gained.goals.labelled(values) for values in gained.missing],
            "gone": [lost.goals.labelled(values) for values in lost.missing],
        }
