"""A change, reported per function and per requirement (Chen, section 2.8)."""

from collections.abc import Iterator
from typing import NamedTuple

from fewest.core.wording import listing
from fewest.machines.change.comparison import Change
from fewest.machines.requirements import transitions_of


class RequirementChange(NamedTuple):
    level: str
    """`function` or `requirement`."""
    name: str
    status: str
    """`added`, `deleted`, `changed`, or `affected`: untouched, but part of a new dependence."""
    modifications: tuple[str, ...]
    text: str | None

    def __str__(self) -> str:
        text = f" ({self.text})" if self.text else ""
        joint = ", with" if self.status in ("added", "deleted") else " by"
        causes = f"{joint} {listing(self.modifications)}" if self.modifications else ""
        return f"{self.level.capitalize()} {self.name}{text} is {self.status}{causes}."


def requirement_changes(change: Change) -> Iterator[RequirementChange]:
    """The functions, then the requirements, that the change touches."""
    old, new = change.old.requirements, change.new.requirements
    if not (old.functions or old.requirements or new.functions or new.requirements):
        return
    reached: dict[str | None, dict[str, None]] = {}
    for dependence in change.dependences:
        for end in (dependence.earlier, dependence.later):
            reached.setdefault(end, {})[str(dependence.modification)] = None
    for level, before, after in (
        ("function", old.functions, new.functions),
        ("requirement", old.requirements, new.requirements),
    ):
        for name in {**after, **before}:
            was, now = transitions_of(old, name), transitions_of(new, name)
            transitions = dict.fromkeys(now + was)
            causes = tuple(each for each in transitions if each in change.modifications)
            if name not in before or name not in after:
                status = "added" if name in after else "deleted"
            elif causes or set(was) != set(now) or set(before[name]) != set(after[name]):
                status = "changed"
            else:
                status = "affected"
                causes = tuple({cause: None for end in now for cause in reached.get(end, ())})
            if causes or status != "affected":
                text = new.descriptions.get(name) or old.descriptions.get(name)
                yield RequirementChange(level, name, status, causes, text)
