"""The goals that a change of the model has created."""

from collections.abc import Sequence
from dataclasses import replace

from fewest.core.budget import Budget
from fewest.engines.covering_arrays.problem import FREE
from fewest.trees.existing.correspondence import Correspondence
from fewest.trees.generate import cover_goals
from fewest.trees.goals import Goals
from fewest.trees.model import TreeModel
from fewest.trees.sat_queries import ContradictionError
from fewest.trees.suite import TreeSuite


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
    # Any complete suite holds every goal, so the quickest will do to stand for them.
    return carried_rows(cover_goals(old_goals, Budget.current().part(effort=0)), goals)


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
