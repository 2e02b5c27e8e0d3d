"""Settles a mutant that the concrete search has missed: a killer, or a proof that none exists."""

from collections.abc import Sequence, Set
from functools import cached_property
from typing import Literal

from fewest.machines.explicit import StateGraph, live_variables, transition_inputs
from fewest.machines.grouping import grouped
from fewest.machines.model import Transition
from fewest.machines.mutation.mutant import Mutant
from fewest.machines.mutation.pair_search import Origin, PairSearch
from fewest.machines.mutation.simulation import Configuration, Input, Move
from fewest.machines.search.concretization import PlannedTest
from fewest.machines.search.difference import search_difference
from fewest.machines.search.path_finder import PathFinder
from fewest.machines.search.prover import Prover
from fewest.machines.symbolic.effects import same_outputs
from fewest.machines.symbolic.lowering import SymbolicMachine
from fewest.machines.symbolic.terms import Term, conjoin, disjoin, equal, negate, unknowns_in

# The beginning of a test that kills the mutant, or the want of one.
Verdict = Sequence[Move] | Literal["equivalent", "unknown"]

# A machine is enumerated if that takes no more work than this, and so few inputs to a transition.
GRAPH_WORK = 15_000
MAX_INPUTS = 128


class Enumeration:
    """Tries every input in every configuration where the mutant can part from the model."""

    def __init__(self, search: PairSearch) -> None:
        self.search, self.simulator = search, search.simulator
        machine = search.machine
        self._inputs: dict[str, dict[Input, None]] = {state: {} for state in machine.states}
        self._moves: dict[Configuration, list[Move]] = {}
        self._paths: dict[Configuration, Sequence[Move]] = {}
        self.is_possible = False
        for each in machine.transitions:
            if (inputs := transition_inputs(machine, each, MAX_INPUTS)) is None:
                return
            sent = (self.simulator.input(each.event, values) for values in inputs)
            self._inputs[each.source] |= dict.fromkeys(sent)
        names = self.simulator.names
        work = GRAPH_WORK * max(search.budget.effort, 1)
        self._graph = graph = StateGraph(machine, work, watched=set(names) & {*machine.variables})
        self.is_possible = graph.complete
        if not graph.complete:
            return
        self._all = [self.simulator.configuration(graph.snapshot(n)) for n in range(len(graph))]
        entering = grouped((edge.target, edge.source) for edge in graph.edges)
        ending = [n for n in range(len(graph)) if search.to_exit.get(graph.state(n)) == 0]
        can_end = set(ending)
        for number in ending:
            ending += (
                more := [n for n in dict.fromkeys(entering.get(number, ())) if n not in can_end]
            )
            can_end.update(more)
        self._can_end = {self._all[number]: number for number in sorted(can_end)}
        self._by_state = grouped((each[0], each) for each in self._can_end)

    def settle(self, number: int, work: float) -> Verdict:
        variant, start = self.simulator.variants[number], self.simulator.start
        if not self.is_possible or (variant.mutant and variant.mutant.any_event):
            return "unknown"
        states = dict.fromkeys(state for state, _ in variant.sites)
        origins = {each: each for state in states for each in self._by_state.get(state, ())}
        firsts = [Origin((), start, (variant.start,))] if variant.start != start else []
        firsts += (Origin(self._path_to(each), each, (each,)) for each in origins)
        found = self.search.killer(number, firsts, work, every_move=self._every_move)
        return found.moves or ("equivalent" if found.exhausted else "unknown")

    def _path_to(self, configuration: Configuration) -> Sequence[Move]:
        if configuration not in self._paths:
            self._paths[configuration] = [
                move
                for edge in self._graph.path_to(self._can_end[configuration])
                for move in self._every_move(self._all[edge.source])
                if move.taken == edge.transition.id and move.sent.values == edge.inputs
            ]
        return self._paths[configuration]

    def _every_move(self, at: Configuration) -> Sequence[Move]:
        if at not in self._moves:
            moves = (m for sent in self._inputs[at[0]] for m in self.simulator.moves(at, sent))
            self._moves[at] = [move for move in moves if move.after in self._can_end]
        return self._moves[at]


class SymbolicProofs:
    """`dead` are the transitions that no test can take."""

    def __init__(self, search: PairSearch, symbolic: SymbolicMachine, dead: Set[str]) -> None:
        self.simulator, self.symbolic, self.dead = search.simulator, symbolic, dead
        self.machine = symbolic.machine

    def never_parts(self, mutant: Mutant) -> bool:
        """Whether each faulty transition does what the model's does, given what always holds."""
        if mutant.removed or mutant.variables or mutant.initial or mutant.start:
            return False
        return all(self._is_alike(self.machine.by_id.get(t.id), t) for t in mutant.transitions)

    def _is_alike(self, original: Transition | None, faulty: Transition) -> bool:
        if original is None or (original.source, original.input) != (faulty.source, faulty.input):
            return False
        if original.id in self.dead and original.guard == faulty.guard:
            return True
        symbolic, inputs = self.symbolic, self.symbolic.inputs(original)
        right = symbolic.effect(original, inputs)
        wrong = symbolic.effect_on(faulty, symbolic.variables, inputs)
        same: list[Term] = [original.target == faulty.target, wrong.completes]
        same.append(same_outputs(right.outputs, wrong.outputs))
        same += (
            equal(
                *(effect.updates.get(name, symbolic.variables[name]) for effect in (right, wrong))
            )
            for name in self._live[original.target]
        )
        parts = disjoin(
            (
                conjoin((wrong.accepts, negate(right.accepts))),
                conjoin((right.completes, negate(conjoin(same)))),
            )
        )
        # A dead variable may hold anything in the mutant, so no fact about it is used.
        live = {symbolic.variables[name] for name in self._live[original.source]}
        facts = self._prover.facts.at(original.source, live & unknowns_in(parts))
        return symbolic.solver.satisfiable([*facts, parts]) is False

    def settle(self, number: int, rounds: int) -> Verdict:
        """Ask the prover about the product of the model and the mutant."""
        variant = self.simulator.variants[number]
        assert variant.mutant
        found = search_difference(
            self.symbolic,
            variant.mutant.applied(self.machine),
            states=variant.states,
            any_event=variant.mutant.any_event,
            rounds=rounds,
        )
        if isinstance(found, PlannedTest):
            return self.simulator.moves_of(found.steps or ()) or "unknown"
        return "equivalent" if found == "impossible" else "unknown"

    @cached_property
    def _live(self) -> dict[str, tuple[str, ...]]:
        return live_variables(self.machine)

    @cached_property
    def _prover(self) -> Prover:
        return Prover(PathFinder(self.symbolic.system(), self.symbolic.solver))
