"""Unfolds a system whose inputs are few into one with a location for each configuration.

The unfolded system has no variables and no conditions. So its distances are exact, a goal that no
path meets is impossible, and the usual searches need no solver there. Where `explicit` enumerates
a machine, this enumerates any system: a product of two machines, or one with safety checks.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from fewest.core.grouping import grouped
from fewest.machines.explicit import MAX_INPUTS, values_of
from fewest.machines.goals.data_goals import DataGoal
from fewest.machines.language.expressions import Overflow
from fewest.machines.language.values import Value
from fewest.machines.search.concretization import default_input
from fewest.machines.search.path_finder import PathFinder
from fewest.machines.symbolic.system import (
    ControlLocation,
    GuardedEdge,
    SymbolicStep,
    TransitionSystem,
)
from fewest.machines.symbolic.terms import (
    Substitution,
    Term,
    TermNode,
    by_key,
    conjoin,
    make,
    unknowns_in,
)

# The most work that an unfolding gets at effort 1: some 50,000 edges.
MAX_WORK = 200_000
# The work of trying one input on an edge, and of one edge of the unfolded system.
INPUT_WORK = 3
EDGE_WORK = 3
# Stands for the exits where none is reached, since a system without exits may stop anywhere.
_NO_EXIT = -1


class _Shape(NamedTuple):
    """What matters of an edge: the variables and inputs that it reads, and its live updates."""

    reads: Sequence[TermNode]
    inputs: Sequence[TermNode]
    updates: dict[TermNode, Term]
    stores_inputs: bool


class _Move(NamedTuple):
    """One way to take an edge, with the input values that are preferred for it."""

    edge: GuardedEdge
    sent: tuple[Value, ...]
    written: dict[TermNode, Term]
    goals: tuple[DataGoal, ...]
    is_exclusive: bool


class Unfolding:
    """Call `explore` until it says that `finder` is there. Configuration 0 is the start."""

    def __init__(self, original: PathFinder) -> None:
        self.original = original
        self.configurations: list[tuple[ControlLocation, tuple[Term, ...]]] = []
        self._conditions = grouped(
            (edge, (goal, condition))
            for goal, ways in original.goal_edges.items()
            for edge, condition in ways
        )
        self._numbers: dict[tuple[ControlLocation, tuple[Term, ...]], int] = {}
        self._leaving: list[list[tuple[_Move, int]]] = []
        self._shapes: dict[GuardedEdge, _Shape] = {}
        self._moves: dict[tuple[GuardedEdge, tuple[Term, ...]], list[_Move]] = {}
        self._origins: dict[GuardedEdge, _Move] = {}
        self._work = 0
        self._is_hopeless = original.system.partial or not original.system.initial
        self._number(original.system.start, tuple(original.space.root.values.values()))

    @property
    def is_complete(self) -> bool:
        return len(self._leaving) == len(self.configurations)

    def explore(self, work: float = math.inf) -> bool:
        """Go on until this much work is spent in all, and say whether nothing is left."""
        budget = self.original.solver.budget
        work = min(work, MAX_WORK * max(budget.effort, 1))
        while not (self.is_complete or self._is_hopeless or self._work > work or budget.stopped):
            began = self._work
            try:
                self._leaving.append(list(self._steps(*self.configurations[len(self._leaving)])))
            except Overflow:
                self._is_hopeless = True
            budget.spend(self._work - began)
        return self.is_complete

    @cached_property
    def finder(self) -> PathFinder:
        """Searches the unfolded system, which must be complete."""
        original = self.original
        goal_edges: dict[DataGoal, list[tuple[GuardedEdge, Term]]] = {
            goal: [] for goal in original.goal_edges
        }
        for source, steps in enumerate(self._leaving):
            for move, target in steps:
                label, transition = move.edge.label, move.edge.transition
                edge = GuardedEdge(
                    label, source, target, transition, {}, True, {}, exclusive=move.is_exclusive
                )
                self._origins[edge] = move
                for goal in move.goals:
                    goal_edges[goal].append((edge, True))
        system = TransitionSystem(0, list(self._origins), {})
        if exits := original.system.exits:
            ends = (n for n, (location, _) in enumerate(self.configurations) if location in exits)
            system = replace(system, exits=frozenset((*ends, _NO_EXIT)))
        return PathFinder(system, original.solver, goal_edges)

    def folded(self, path: Iterable[SymbolicStep]) -> list[SymbolicStep]:
        """The same run in the original system. Inputs that change nothing later are left open."""
        steps = []
        for step in path:
            move = self._origins[step.edge]
            shape, extra = self._shapes[move.edge], not move.is_exclusive or move.edge.exclusive
            if shape.stores_inputs or step.met:
                sent = zip(shape.inputs, move.sent, strict=True)
                extra = conjoin(make("==", each, value) for each, value in sent)
            steps.append(SymbolicStep(move.edge, extra, step.met))
        return steps

    def _number(self, location: ControlLocation, values: tuple[Term, ...]) -> int:
        number = self._numbers.setdefault((location, values), len(self.configurations))
        if number == len(self.configurations):
            self.configurations.append((location, values))
        return number

    def _steps(
        self, location: ControlLocation, values: tuple[Term, ...]
    ) -> Iterator[tuple[_Move, int]]:
        space = self.original.space
        before = dict(zip(space.needed(location), values, strict=True))
        for edge in space.system.leaving[location]:
            shape = self._shape(edge)
            key = edge, tuple(before[each] for each in shape.reads)
            if key not in self._moves:
                self._moves[key] = self._moves_of(edge, shape, before)
            self._work += 1 + EDGE_WORK * len(self._moves[key])
            for move in self._moves[key]:
                after = before | move.written
                needed = tuple(after[each] for each in space.needed(edge.target))
                yield move, self._number(edge.target, needed)

    def _shape(self, edge: GuardedEdge) -> _Shape:
        if edge not in self._shapes:
            space = self.original.space
            updates = {v: edge.updates[v] for v in space.needed(edge.target) if v in edge.updates}
            stored = frozenset().union(*map(unknowns_in, updates.values()))
            watched = (condition for _, condition in self._conditions.get(edge, ()))
            read = stored.union(*map(unknowns_in, (edge.condition, edge.exclusive, *watched)))
            inputs = read.difference(space.system.initial)
            self._shapes[edge] = _Shape(
                by_key(read - inputs), by_key(inputs), updates, not inputs.isdisjoint(stored)
            )
        return self._shapes[edge]

    def _moves_of(
        self, edge: GuardedEdge, shape: _Shape, before: dict[TermNode, Term]
    ) -> list[_Move]:
        domains = [_preferred_first(each) for each in shape.inputs]
        if not 0 < (size := math.prod(map(len, domains))) <= MAX_INPUTS:
            raise Overflow("has too many inputs")
        conditions = self._conditions.get(edge, ())
        self._work += size * (INPUT_WORK + len(conditions))
        moves: dict[object, _Move] = {}
        for sent in product(*domains):
            value = Substitution(before | dict(zip(shape.inputs, sent, strict=True)))
            if value(edge.condition):
                written = {each: value(term) for each, term in shape.updates.items()}
                goals = tuple(goal for goal, condition in conditions if value(condition))
                move = _Move(edge, sent, written, goals, bool(value(edge.exclusive)))
                key = *written.values(), goals
                if key not in moves or move.is_exclusive > moves[key].is_exclusive:
                    moves[key] = move
        return list(moves.values())


def _preferred_first(unknown: TermNode) -> list[Value]:
    """An input's values, from the default on, with 0 and 1 last. Empty if there are too many."""
    values = list(values_of(unknown.type) or ())
    at = values.index(default_input(unknown.name, unknown.type, 0)) if len(values) > 1 else 0
    return sorted(values[at:] + values[:at], key=lambda each: type(each) is int and abs(each) < 2)
