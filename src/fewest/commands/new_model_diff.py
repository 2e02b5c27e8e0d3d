"""What `diff` says of a model that has no earlier version."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fewest.core.new_model import NewSince
from fewest.core.results import Diff
from fewest.core.tables import Table
from fewest.core.wording import section

if TYPE_CHECKING:
    from fewest.core.views import Page


@dataclass(frozen=True, repr=False)
class NewModelDiff(Diff):
    title: str
    parts: Sequence[str]
    new_since: NewSince

    @property
    def modifications(self) -> Mapping[str, str]:
        return dict.fromkeys(self.parts, "added")

    def summary(self) -> str:
        return self.new_since.remark

    def json_fields(self) -> dict[str, Any]:
        return {"new_since": self.new_since.revision, "modifications": self.modifications}

    def table(self) -> Table:
        return Table(["modification", "kind"], list(self.modifications.items()))

    def prose(self) -> str:
        return "\n".join(section("Added", self.parts)[1:])

    def page(self) -> "Page":
        from fewest.core.views import Page, alarm, listing

        added = listing("Added", ["Name"], ([part] for part in self.parts), total=len(self.parts))
        return Page("Changes", self.title, [alarm(len(self.parts), "added", "good")], [added])
