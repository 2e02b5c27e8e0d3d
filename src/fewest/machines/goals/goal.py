"""Goals that a path of transitions can meet, each a small monitor over the path's steps.

Search, coverage and reduction all judge paths with `Goal.advance`, so they cannot disagree.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Literal, NamedTuple

Steps = frozenset[str]
NO_STEPS: Steps = frozenset()


class Subject(NamedTuple):
    """What a goal is about, as users see it. It is covered when all of its goals are."""

    kind: str
    modification: str | None = None
    earlier: str | None = None
    later: str | None = None
    variable: str | None = None
    transition: str | None = None
    state: str | None = None
    detail: str | None = None

    def to_json(self) -> dict[str, str | None]:
        fields = {
            "kind": self.kind,
            "modification": self.modification,
            "transition": self.transition,
            "state": self.state,
            "detail": self.detail,
        }
        data = {key: value for key, value in fields.items() if value is not None}
        if self.earlier is None:
            return {**data}
        return {**data, "from": self.earlier, "to": self.later, "variable": self.variable}

    def __str__(self) -> str:
        if self.earlier is None:
            name = self.transition or self.state or self.modification
            return " ".join(filter(None, (self.kind, name, self.detail)))
        variable = f" on {self.variable}" if self.variable else ""
        cause = f" by {self.modification}" if self.kind.startswith("activation") else ""
        return f"{self.kind} {self.earlier}->{self.later}{variable}{cause}"


Status = Literal["covered", "missed", "impossible", "unknown"]


class Outcome(NamedTuple):
    """What became of a subject: the first `test` that covers it, or the `reason` that none does."""

    subject: Subject
    status: Status
    reason: str | None = None
    test: str | None = None

    def to_json(self) -> dict[str, object]:
        reason = {"reason": self.reason} if self.reason else {}
        return {**self.subject.to_json(), "status": self.status, **reason}


@dataclass(frozen=True, slots=True, eq=False)
class Goal:
    """Take one step out of each milestone, in order, with no interruption in between.

    The monitor's whole state is its progress: the number of milestones passed.
    """

    subject: Subject
    milestones: tuple[Steps, ...]
    blockers: Steps = NO_STEPS
    """Steps that undo all progress, unless they are the next milestone."""
    adjacent: bool = False
    """Whether every step other than the next milestone is a blocker."""
    needs_deleted: bool = False
    """Whether only a test through a deleted transition can meet it."""

    def advance(self, progress: int, step: str) -> int:
        """The progress after one more step. A goal that is met stays met."""
        if progress == len(self.milestones):
            return progress
        if step in self.milestones[progress]:
            return progress + 1
        if progress and (self.adjacent or step in self.blockers):
            return int(step in self.milestones[0])
        return progress

    def is_met(self, progress: int) -> bool:
        return progress == len(self.milestones)

    def met_by(self, path: Iterable[str]) -> bool:
        progress = 0
        for step in path:
            progress = self.advance(progress, step)
        return self.is_met(progress)


def in_order(*steps: str) -> tuple[Steps, ...]:
    """Milestones of one transition each."""
    return tuple(map(_only, steps))


@lru_cache(maxsize=1 << 16)  # Very many goals share few transitions.
def _only(step: str) -> Steps:
    return frozenset((step,))


class GoalIndex:
    """Finds the goals that a path meets, in time that depends on the path, not on the goals."""

    def __init__(self, goals: Iterable[Goal]) -> None:
        self._always: list[Goal] = []
        self._by_ends: dict[str, dict[str, list[Goal]]] = defaultdict(partial(defaultdict, list))
        for goal in goals:
            if not goal.milestones:
                self._always.append(goal)
                continue
            for last in goal.milestones[-1]:
                for first in goal.milestones[0] if len(goal.milestones) > 1 else (last,):
                    self._by_ends[last][first].append(goal)

    def met_by(self, path: Sequence[str], first_jump: int | None = None) -> list[Goal]:
        """The goals that `path` meets.

        From the step at index `first_jump` onwards the test has left the new model, so only
        goals that need a deleted transition count.
        """
        last_at = {step: index for index, step in enumerate(path)}
        first_at = {step: index for index, step in reversed(list(enumerate(path)))}
        met = dict.fromkeys(self._always)
        for last, end in last_at.items():
            by_first = self._by_ends.get(last)
            if not by_first:
                continue
            sound_end = end + 1 if first_jump is None else min(end + 1, first_jump)
            for first in sorted(by_first.keys() & first_at.keys()):
                for goal in by_first[first]:
                    stop = end + 1 if goal.needs_deleted else sound_end
                    if goal not in met and goal.met_by(path[first_at[first] : stop]):
                        met[goal] = None
        return list(met)
