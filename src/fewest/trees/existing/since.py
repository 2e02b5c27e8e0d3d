"""The goals that a change of the model has created."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from fewest.engines.covering_arrays.problem import FREE, Row
from fewest.trees.existing.correspondence import Correspondence
from fewest.trees.generate import CoveringSuite, quick_suite
from fewest.trees.goals import TupleGoals
from fewest.trees.model import TreeModel
from fewest.trees.sat_queries import ContradictionError


def new_since(goals: TupleGoals, old: TreeModel) -> TupleGoals:
    """Those of the `goals` that `old` did not have."""
    try:
        old_goals = TupleGoals(
            replace(old, included=()) if old.included else old, goals.asked_strength, goals.cover
        )
    except ContradictionError:
        return narrowed(goals, old, [])
    return narrowed(goals, old, carried_rows(quick_suite(old_goals), goals))


def narrowed(goals: TupleGoals, old: TreeModel, earlier: Sequence[Row]) -> TupleGoals:
    new = copy(goals)
    new.since, new.earlier = old, earlier
    return new


def carried_rows(suite: CoveringSuite, goals: TupleGoals) -> list[list[int]]:
    """A complete suite of one version of a model, in terms of the `goals` of another."""
    correspondence = Correspondence(suite.goals.model, goals.model)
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
