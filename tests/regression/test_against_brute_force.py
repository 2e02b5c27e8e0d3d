from collections import Counter
from itertools import combinations
from random import Random

import pytest

from fewest.machines.change.comparison import compare
from fewest.machines.change.patterns import PatternFinder
from fewest.machines.criteria.paths import change_goals, cover_goals
from fewest.machines.dependence.control import ControlFlow
from fewest.machines.dependence.data import DataFlow
from fewest.machines.dependence.flow import flow_of
from fewest.machines.goals.goal import GoalIndex
from tests.regression import brute_force


@pytest.fixture(scope="module")
def cases():
    versions = (brute_force.random_versions(Random(seed)) for seed in range(400))
    return [(old, new, compare(old.machine(), new.machine())) for old, new in versions]


def as_tuples(change):
    return [tuple(each.to_json().values()) for each in change.dependences]


def test_dependences(cases):
    for _, new, change in cases:
        flow = flow_of(change.new)
        assert set(DataFlow(flow).dependences()) == new.data()
        assert {(*pair, None) for pair in ControlFlow(flow).dependences()} == new.control()


def test_modifications_and_all_twelve_kinds(cases):
    kinds = Counter()
    for old, new, change in cases:
        assert change.modifications == brute_force.modifications(old, new)
        assert Counter(as_tuples(change)) == Counter(brute_force.new_dependences(old, new))
        kinds.update(each.kind for each in change.dependences)
    assert len(kinds) == 12


def test_patterns(cases):
    random, types = Random(1), set()
    for old, new, change in cases:
        finder = PatternFinder(change.impact)
        for _ in range(3):
            path = brute_force.random_path(random, old.arcs | new.arcs, 9)
            found = finder.patterns(path)
            links = finder.links
            named = {(m, kind, frozenset(links[i] for i in own)) for m, kind, own in found}
            assert named == brute_force.patterns(new, as_tuples(change), path)
            types |= {pattern.type for pattern in found}
    assert len(types) == 3


def meets(goal, path):
    """Whether some choice of steps hits the milestones with no blocker among the others between."""
    for chosen in combinations(range(len(path)), len(goal.milestones)):
        between = set(range(chosen[0], chosen[-1])) - set(chosen) if chosen else ()
        if all(
            path[i] in steps for i, steps in zip(chosen, goal.milestones, strict=True)
        ) and not any(goal.adjacent or path[i] in goal.blockers for i in between):
            return True
    return False


def test_monitors_and_their_index(cases):
    random = Random(2)
    for old, new, change in cases[:200]:
        goals = change_goals(change)
        for criterion in ("transitions", "states", "pairs", "def-use"):
            goals += cover_goals(change.new, criterion)
        path = brute_force.random_path(random, old.arcs | new.arcs, 8)
        jump = next((index for index, step in enumerate(path) if step in change.deleted), None)
        wanted = {
            goal for goal in goals if meets(goal, path if goal.needs_deleted else path[:jump])
        }
        assert set(GoalIndex(goals).met_by(path, jump)) == wanted
