"""Chooses the tests that `reduce` keeps, by set cover."""

from fewest.core.budget import Budget
from fewest.core.kind import JudgedSuite
from fewest.engines.set_cover.exact import minimum_cover
from fewest.engines.set_cover.greedy import greedy_cover
from fewest.engines.set_cover.holders import mask_of

# How often a minimum is chosen again, to replace tests that turn out unable to run.
MAX_CHOICES = 5


def greedy_subset(judged: JudgedSuite) -> list[int]:
    """Rampone's rule on the needs that come first, and then again on any that are left."""
    problem = judged.set_cover(every_goal=True)
    chosen = greedy_cover(problem.needs if problem.first is None else problem.first)
    while True:
        taken = mask_of(chosen)
        chosen += greedy_cover({mask: n for mask, n in problem.needs.items() if not mask & taken})
        if not judged.needs_more(chosen):
            return chosen
        problem = judged.set_cover(every_goal=True)


def minimum_subset(judged: JudgedSuite) -> tuple[list[int], int]:
    """The fewest tests, and a lower bound. Among as few: those that can run, then the cheapest."""
    chosen, bound = _minimum(judged)
    while judged.needs_more(chosen):
        chosen, bound = _minimum(judged)
    return chosen, bound


def _minimum(judged: JudgedSuite) -> tuple[list[int], int]:
    problem, effort = judged.set_cover(every_goal=False), Budget.current().effort
    best = minimum_cover(problem.needs, problem.costs, effort=effort)
    chosen, costs = best.chosen, list(problem.costs or ())
    penalty = sum(costs) + 1
    for _ in range(MAX_CHOICES if best.optimal and costs else 0):
        unfit = [index for index in judged.unrunnable(chosen) if costs[index] < penalty]
        if not unfit:
            break
        for index in unfit:
            costs[index] += penalty
        other = minimum_cover(problem.needs, costs, effort=effort).chosen
        chosen = other if len(other) == len(chosen) else chosen
    return chosen, best.lower_bound
