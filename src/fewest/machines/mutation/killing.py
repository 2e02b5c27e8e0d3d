"""Adds tests until each mutant is killed, proved equivalent, or unknown; then compacts the suite.

The cheap means come first: the tests so far, then concrete search, enumeration, and the prover.
A mutant is to be killed by outputs. Only where none is found to show it do states count, and
values that leave their range.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Literal, NamedTuple

from fewest.core.progress import report_progress
from fewest.machines.mutation.building import TestBuilder
from fewest.machines.mutation.compaction import Compactor
from fewest.machines.mutation.drafts import Draft, Drafts, GoalsMet
from fewest.machines.mutation.equivalence import Enumeration, SymbolicProofs, Verdict
from fewest.machines.mutation.mutant import Mutant
from fewest.machines.mutation.pair_search import Origin, PairSearch
from fewest.machines.mutation.simulation import Configuration, Move, Simulator
from fewest.machines.search.planner import LONG_RUN, SearchOptions
from fewest.machines.search.prover import QUICK_ROUNDS
from fewest.machines.steps import Step
from fewest.machines.symbolic.lowering import SymbolicMachine


class _Allowance(NamedTuple):
    """The work of a stage at effort 1, which grows with the mutants up to a limit."""

    least: int
    per_mutant: int
    most: int


# In the simulator's units, of about a microsecond.
FIRST_SEARCHES = _Allowance(1_000_000, 3_000, 40_000_000)
DEEP_SEARCHES = _Allowance(300_000, 200, 3_000_000)
ENUMERATION = _Allowance(1_000_000, 200, 5_000_000)
COMPACTION = _Allowance(600_000, 200, 8_000_000)
# In the budget's units, of about ten microseconds.
LOCAL_PROOFS = _Allowance(50_000, 20, 300_000)
PROOFS = _Allowance(60_000, 20, 400_000)
# A mutant that is a goal of its own gets this much more work of the prover.
PROOF_WORK_PER_GOAL = 100_000
# For one mutant: the work of a first and of a deep search, and the tests' beginnings they try.
FIRST_WORK, FIRST_ORIGINS = 3_000, 6
DEEP_WORK, DEEP_ORIGINS = 30_000, 60
ENUMERATION_WORK = 300_000
# Each choice in building a test is made among this many killers, and fewer with many mutants.
MAX_BREADTH = 6
BREADTH_TIMES_MUTANTS = 12_000
# Of a time limit, this share of what is left goes to killing, and the rest to compaction.
KILLING_SHARE = 0.8

Steps = Sequence[Step]


class Fate(NamedTuple):
    """`equivalent` is a proof that no test kills it. `by_state` is a kill that no output shows."""

    status: Literal["killed", "equivalent", "unknown"]
    by_state: bool = False


class KillingTest(NamedTuple):
    """`kills` are positions among the mutants. A mutant with many killers is listed for a few."""

    steps: Steps
    kills: Set[int]


@dataclass(frozen=True)
class Killing:
    """`tests` begin with the fixed ones, in their order. `fates` has one for each mutant."""

    tests: Sequence[KillingTest]
    fates: Sequence[Fate]


def kill(
    symbolic: SymbolicMachine,
    mutants: Sequence[Mutant],
    tests: Sequence[Steps],
    options: SearchOptions,
    *,
    fixed: Sequence[Steps] = (),
    goals_met: GoalsMet = lambda steps: frozenset(),
    dead: Set[str] = frozenset(),
) -> Killing:
    """Tests that kill the mutants, and meet every goal that `tests` do.

    `tests` are whole tests, which may be changed or dropped. `dead` are the transitions that are
    proved impossible. The work is counted on, and stopped by, the budget of the solver.
    """
    killer = _Killer(symbolic, mutants, options, goals_met, dead)
    for steps in fixed:
        killer.add(Draft(killer.simulator.moves_of(steps), steps, frozenset(), is_fixed=True))
    for steps in tests:
        killer.add(Draft(killer.simulator.moves_of(steps), steps, goals_met(steps)))
    return killer.result()


class _Killer:
    """A mutant's position is its number as judged by outputs. `by_state` gives its other number."""

    def __init__(
        self,
        symbolic: SymbolicMachine,
        mutants: Sequence[Mutant],
        options: SearchOptions,
        goals_met: GoalsMet,
        dead: Set[str],
    ) -> None:
        self.mutants, self.max_steps = mutants, options.max_steps
        self.solver, self.whole_budget = symbolic.solver, symbolic.solver.budget
        self.budget = self.whole_budget.part(KILLING_SHARE)
        self.simulator = Simulator(symbolic.machine, mutants)
        self.search = PairSearch(self.simulator, Random(options.seed), self.budget)
        breadth = min(BREADTH_TIMES_MUTANTS // max(len(mutants), 1), MAX_BREADTH)
        self.builder = TestBuilder(self.search, max(breadth, 1))
        self.drafts = Drafts(self.simulator, goals_met)
        self.compactor = Compactor(self.drafts, self.builder, options.max_steps)
        self.proofs = SymbolicProofs(self.search, symbolic, dead)
        self.by_state: dict[int, int] = {}
        self.equivalent: set[int] = set()
        # For each state, the beginnings of tests that end there, by their configuration.
        self._visits: dict[str, dict[Configuration, tuple[Sequence[Move], int]]] = defaultdict(dict)
        self.drafts.want(range(len(mutants)))

    def add(self, test: Draft) -> None:
        self.drafts.add(test)
        if not test.is_fixed:
            self.search.learn(test.moves)
        for length, move in enumerate(test.moves, 1):
            if not move.taken and (move.after[0], move.sent.event) not in self.simulator.handlers:
                break
            visits = self._visits[move.after[0]]
            if move.after not in visits or length < visits[move.after][1]:
                visits[move.after] = test.moves, length

    def result(self) -> Killing:
        self.solver.budget = self.budget
        self._kill()
        self.solver.budget = self.search.budget = self.whole_budget
        for position, number in self.by_state.items():
            if self._is_killed(position):
                self.drafts.forget(number)
        work = self._work(COMPACTION, self.whole_budget.effort)
        self.compactor.compact(math.inf if self.whole_budget.is_timed else work)
        fates = list(map(self._fate, range(len(self.mutants))))
        counted = {
            self.by_state[at] if fate.by_state else at: at
            for at, fate in enumerate(fates)
            if fate.status == "killed"
        }
        tests = [
            KillingTest(test.steps, {counted[n] for n in test.kills if n in counted})
            for test in self.drafts.tests
        ]
        return Killing(tests, fates)

    def _kill(self) -> None:
        living, simulator = self.drafts.living, self.simulator

        def concrete() -> float:
            return simulator.work

        def symbolic() -> float:
            return self.budget.used

        self._stage(sorted(living), self._first_search, concrete, self._work(FIRST_SEARCHES))
        survivors = sorted(living)
        self.by_state = {at: simulator.add(self.mutants[at], states=True) for at in survivors}
        self.drafts.want(self.by_state.values())
        self._stage(self._open(), self._enumerate, concrete, self._work(ENUMERATION))
        self._stage(self._open(), self._prove_locally, symbolic, self._work(LOCAL_PROOFS))
        self._stage(self._open(), self._deep_search, concrete, self._work(DEEP_SEARCHES))
        goals = sum(each.is_goal for each in self.mutants)
        limit = self.budget.used + self._work(PROOFS) + PROOF_WORK_PER_GOAL * goals
        for rounds in range(1, QUICK_ROUNDS + 1):
            self._stage(
                self._open(),
                lambda number, rounds=rounds: self.proofs.settle(number, rounds),  # type: ignore[misc]
                symbolic,
                limit - self.budget.used,
            )

    def _work(self, allowance: _Allowance, effort: float | None = None) -> float:
        work = min(allowance.least + allowance.per_mutant * len(self.mutants), allowance.most)
        # A low effort makes suites larger, but never leaves more mutants unknown.
        return work * (max(self.budget.effort, 1) if effort is None else effort)

    def _open(self) -> list[int]:
        """The living numbers, goals first. Those that nothing kills come before the others."""
        living = self.drafts.living
        positions = sorted(
            (at for at, number in self.by_state.items() if at in living or number in living),
            key=lambda at: (not self.mutants[at].is_goal, self.by_state[at] not in living),
        )
        return [number for at in positions for number in (self.by_state[at], at)]

    def _stage(
        self,
        numbers: Sequence[int],
        settle: Callable[[int], Verdict],
        used: Callable[[], float],
        work: float,
    ) -> None:
        limit = math.inf if self.budget.is_timed else used() + work
        positions = {number: at for at, number in self.by_state.items()}
        for done, number in enumerate(numbers):
            if self.budget.stopped or used() > limit:
                return
            at = positions.get(number, number)
            if number not in self.drafts.living or self._is_killed(at):
                continue
            report_progress("Making faults show", done / len(numbers))
            verdict = settle(number)
            if verdict == "equivalent":
                self.drafts.forget(number)
                self.drafts.forget(at)
                if number != at:
                    self.equivalent.add(at)
            elif verdict != "unknown":
                self._adopt(number, verdict)

    def _adopt(self, number: int, killer: Sequence[Move]) -> None:
        """Make a test of the moves that kill a mutant, with what else fits into it."""
        if (ending := self.search.ending(killer[-1].after)) is None:
            return
        whole: Sequence[Move] = [*killer, *ending]
        if number not in self.simulator.kills(whole, {number}):
            return
        if len(whole) > self.max_steps:
            whole = self.compactor.shortened(whole, {number})
        self.search.learn(whole)
        spare = self.max_steps if len(whole) > LONG_RUN else 0
        needed = whole[: self.simulator.kills(whole, {number})[number]]
        limit = max(self.max_steps, len(whole) + spare)
        if test := self.drafts.draft(
            self.builder.grown(needed, self.drafts.living, limit) or whole
        ):
            self.add(test)

    def _first_search(self, number: int) -> Verdict:
        origins = self._origins(number, FIRST_ORIGINS)
        # Where the diagram alone makes the test long, there is no limit to keep to.
        least = min(
            (len(moves) + self.search.to_exit[here[0]] for moves, here, _ in origins[1:]), default=0
        )
        max_steps = math.inf if least >= self.max_steps else self.max_steps
        return (
            self.search.killer(number, origins, FIRST_WORK, max_steps=max_steps).moves or "unknown"
        )

    def _deep_search(self, number: int) -> Verdict:
        origins = self._origins(number, DEEP_ORIGINS)
        return self.search.killer(number, origins, DEEP_WORK).moves or "unknown"

    def _origins(self, number: int, count: int) -> list[Origin]:
        """The start, and where tests reach the fault: half of them the soonest, half at random."""
        simulator, variant = self.simulator, self.simulator.variants[number]
        states: Iterable[str] = dict.fromkeys(state for state, _ in variant.sites)
        visits = [
            visit
            for state in states or self._visits
            if state in self.search.to_exit
            for visit in self._visits[state].values()
        ]
        simulator.work += len(visits) // 4
        visits.sort(key=lambda visit: visit[1])
        half = count // 2
        if len(visits) > count:
            visits[half:] = self.search.random.sample(visits[half:], half)
        origins = [Origin((), simulator.start, (variant.start,))]
        for moves, length in visits:
            runs = origins[0].runs
            for move in moves[:length]:
                runs = simulator.follow(number, runs, move)
            if runs:
                origins.append(Origin(moves[:length], moves[length - 1].after, runs))
        return origins

    def _enumerate(self, number: int) -> Verdict:
        return self._enumeration.settle(number, ENUMERATION_WORK * max(self.budget.effort, 1))

    def _prove_locally(self, number: int) -> Verdict:
        variant = self.simulator.variants[number]
        is_proved = variant.states and variant.mutant and self.proofs.never_parts(variant.mutant)
        return "equivalent" if is_proved else "unknown"

    @cached_property
    def _enumeration(self) -> Enumeration:
        return Enumeration(self.search)

    def _is_killed(self, number: int) -> bool:
        return bool(self.drafts.killers.get(number))

    def _fate(self, at: int) -> Fate:
        if self._is_killed(at):
            return Fate("killed")
        if self._is_killed(self.by_state.get(at, at)):
            return Fate("killed", by_state=True)
        return Fate("equivalent" if at in self.equivalent else "unknown")
