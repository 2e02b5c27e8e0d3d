"""Asks Z3 whether any run, however long, meets a goal.

Each edge of the machine's product with the goal's monitor becomes a constrained Horn clause, and
Spacer, Z3's form of property-directed reachability (IC3), looks for a run or an invariant that
excludes one. The clauses allow every real run and perhaps more, so only "no run" is a proof.
"""

from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import replace
from threading import Event
from time import monotonic
from typing import Any

import z3

from fewest.core.watchdog import interrupting
from fewest.machines.search.monitors import Monitors, Point, product_edges
from fewest.machines.search.path_finder import PathFinder
from fewest.machines.symbolic.invariants import Invariants
from fewest.machines.symbolic.linear import Linearising, WithoutStrings
from fewest.machines.symbolic.solver import STEPS_PER_WORK, verdict
from fewest.machines.symbolic.system import SymbolicStep
from fewest.machines.symbolic.terms import Term, TermNode, by_key, conjoin, has_digits, unknowns_in

# The work of stating one rule.
RULE_WORK = 100
# A query that may do more work than this gets a longer backstop, in proportion.
WORK_PER_BACKSTOP = 100_000


def ask_horn(
    finder: PathFinder,
    monitors: Monitors,
    facts: Invariants,
    work: int,
    focus: Set[TermNode] | None = None,
) -> list[SymbolicStep] | bool | None:
    """False if no run meets the one goal of `monitors`; None if that is undecided.

    Otherwise a run, or True where none can be read off. It has yet to be tried: variables outside
    `focus`, and most products of unknowns, may have taken any value in it.
    """
    # Spacer stalls where numbers are written as text, so only the abstraction is asked about those.
    is_asked = not any(map(has_digits, _terms(finder)))
    answer = _ask(finder, monitors, facts, work, focus) if is_asked else False
    # With strings, Spacer can rule out a run that exists. So that answer stands only if it also
    # holds with the operations on strings abstracted away.
    if answer is False and (abstract := _without_strings(finder)):
        again = _ask(abstract, abstract.monitors(monitors.goals), facts, work, focus)
        return False if again is False else None
    return answer


def _terms(finder: PathFinder) -> list[Term]:
    edges, ways = finder.system.edges, finder.goal_edges.values()
    terms = [each for edge in edges for each in (edge.condition, *edge.updates.values())]
    return terms + [condition for way in ways for _, condition in way]


def _without_strings(finder: PathFinder) -> PathFinder | None:
    """None if the system and its data goals have no operations on strings."""
    system, ways, abstracted = finder.system, finder.goal_edges, WithoutStrings()
    if not any(isinstance(term, TermNode) and term.textual for term in _terms(finder)):
        return None
    edges = {
        edge: replace(
            edge,
            condition=abstracted(edge.condition),
            updates={variable: abstracted(term) for variable, term in edge.updates.items()},
        )
        for edge in system.edges
    }
    goal_edges = {
        goal: [(edges[edge], abstracted(condition)) for edge, condition in way if edge in edges]
        for goal, way in ways.items()
    }
    return PathFinder(replace(system, edges=list(edges.values())), finder.solver, goal_edges)


def _ask(
    finder: PathFinder,
    monitors: Monitors,
    facts: Invariants,
    work: int,
    focus: Set[TermNode] | None,
) -> list[SymbolicStep] | bool | None:
    if finder.solver.budget.stopped:
        return None
    edges = list(product_edges(finder.system, monitors))
    finder.solver.budget.spend(RULE_WORK * len(edges))
    problem = _Problem(finder, facts, focus, [step for _, step, _ in edges])
    system = finder.system
    problem.begin((system.start, monitors.initial))
    for number, (before, step, after) in enumerate(edges):
        ends = after[1] == monitors.all and (not system.exits or after[0] in system.exits)
        problem.add(before, step, None if ends else after, f"edge{number}")
    answer = problem.solve(work)
    if not answer:
        return answer
    names = problem.engine.get_rule_names_along_trace()
    return [edges[int(name[4:])][1] for name in reversed(names) if name.startswith("edge")] or True


class _Problem:
    def __init__(
        self,
        finder: PathFinder,
        facts: Invariants,
        focus: Set[TermNode] | None,
        path: Sequence[SymbolicStep],
    ) -> None:
        self.finder = finder
        self.facts = facts
        self.focus = focus
        self.translate = finder.solver.translator(
            term
            for edge, extra, _ in path
            for term in (edge.condition, extra, *edge.updates.values())
        )
        self.linear = Linearising()
        self.engine = z3.Fixedpoint(ctx=self.translate.context)
        self.relations: dict[Point | None, Any] = {}

    def begin(self, point: Point) -> None:
        self.engine.add_rule(self._atom(point, self.finder.system.initial), name="start")

    def add(self, before: Point, step: SymbolicStep, after: Point | None, name: str) -> None:
        edge, translate = step.edge, self.translate
        condition = self.linear(conjoin((edge.condition, step.extra)))
        results = {
            each: self.linear(edge.updates.get(each, each)) for each in self._arguments(after)
        }
        read = frozenset().union(*map(unknowns_in, (condition, *results.values())))
        known = self.facts.at(edge.source, read)
        bound = by_key(read.union(self._arguments(before)))
        body = conjoin((condition, *known, *map(translate.domain, by_key(read))))
        rule = z3.Implies(
            z3.And(self._atom(before, {}), translate(body)), self._atom(after, results)
        )
        self.engine.add_rule(
            z3.ForAll([*map(translate, bound)], rule) if bound else rule, name=name
        )

    def solve(self, work: int) -> bool | None:
        options = {
            "engine": "spacer",
            "rlimit": work * STEPS_PER_WORK,
            "timeout": self.finder.solver.backstop(max(work / WORK_PER_BACKSTOP, 1)),
            "ctrl_c": False,
            # Rules that are merged or cut down lose the names that spell the run.
            "xform.slice": False,
            "xform.inline_linear": False,
            "xform.inline_eager": False,
        }
        self.engine.set(**options)
        solver, goal, answer = self.finder.solver, self._atom(None, {}), None
        context, interrupted, began = self.engine.ctx, Event(), monotonic()

        def interrupt() -> None:
            interrupted.set()
            context.interrupt()

        # Z3 raises at the limit, on an interrupt, and for a theory that Spacer lacks.
        with suppress(z3.Z3Exception), interrupting(solver.budget, interrupt):
            answer = verdict(self.engine.query(goal))
        if interrupted.is_set():
            # The interrupt stays pending, and fails other calls, until a check begins.
            z3.SimpleSolver(ctx=context).check()
        solver.charge(began)
        return answer

    def _arguments(self, point: Point | None) -> list[TermNode]:
        needed = self.finder.space.needed(point[0]) if point else []
        return needed if self.focus is None else [each for each in needed if each in self.focus]

    def _atom(self, point: Point | None, values: Any) -> Any:
        arguments = self._arguments(point)
        if point not in self.relations:
            sorts = [self.translate.sort(each.kind) for each in arguments]
            relation = z3.Function(f"at{len(self.relations)}", *sorts, z3.BoolSort(self.engine.ctx))
            self.engine.register_relation(relation)
            self.relations[point] = relation
        terms: list[Term] = [values.get(each, each) for each in arguments]
        return self.relations[point](*map(self.translate, terms))
