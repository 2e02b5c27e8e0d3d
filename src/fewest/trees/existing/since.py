"""The goals that a change of the model has created."""

from collections.abc import Sequence
from dataclasses import replace

from fewest.arrays.problem import FREE, Budget
from fewest.trees.existing.correspondence import Correspondence
from fewest.trees.generate import cover_goals
from fewest.trees.goals import Goals
from fewest.trees.model import TreeModel
from fewest.trees.oracle import ContradictionError
from fewest.trees.suite import TreeSuite

# Any complete suite holds every goal, so the quickest will do to stand for them.
QUICK = Budget(effort=0)


def earlier_rows(
    goals: Goals, old: TreeModel | None, strength: int | None, cover: Sequence[str]
) -> list[list[int]]:
    """Partial rows that hold those of the `goals` that `old` had too, and no others."""
    if old is None:
        return []
    try:
        old_goals = Goals(replace(old, included=()) if old.included else old, strength, cover)
    except ContradictionError:
        return []
    return carried_rows(cover_goals(old_goals, QUICK), goals)


def carried_rows(suite: TreeSuite, goals: Goals) -> list[list[int]]:
    """A complete suite of one version of a model, in terms of the `goals` of another."""
    correspondence = Correspondence(suite.model, goals.model)
    index_of = {was.index: now.index for was, now in correspondence.parameters.items()}
    earlier = [
        ({index_of[p] for p in group.parameters if p in index_of}, group.strength)
        for group in suite.goals.groups
    ]
    # Where more is asked than before, the rows hold some of it by chance. It is new all the same.
    raised: set[int] = set()
    for group in goals.groups:
        shared = set(group.parameters).intersection(index_of.values())
        needed = min(group.strength, len(shared))
        beyond = (shared - inside for inside, strength in earlier if strength >= needed)
        raised |= min(beyond, key=len, default=shared)
    rows = correspondence.carried(suite.rows)
    return [[FREE if p in raised else value for p, value in enumerate(row)] for row in rows]
