"""Gives each modification a *witness*: a test that the old version fails because of it.

Covering dependences alone misses `w < b` becoming `w <= b`. So each modification is treated as in
mutation testing: the new machine with only that one undone is a mutant, which some test must kill.
The inputs of a planned test are constrained to do so where they can be; otherwise the product
machine is searched for a new test. The interpreter confirms every witness.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from fewest.core.progress import report_progress
from fewest.machines.change.comparison import Change
from fewest.machines.goals.goal import Outcome, Status, Subject
from fewest.machines.interpreter import bind
from fewest.machines.language.expressions import (
    FALSE,
    Expression,
    Variable,
    all_of,
    any_of,
    negation,
    substitute,
    variables_in,
)
from fewest.machines.model import Machine, Transition
from fewest.machines.replay import fails_on
from fewest.machines.search.concretization import PlannedTest
from fewest.machines.search.difference import differing, search_difference
from fewest.machines.search.planner import SearchOptions
from fewest.machines.search.prover import QUICK_ROUNDS
from fewest.machines.steps import Step
from fewest.machines.symbolic.lowering import SymbolicMachine
from fewest.machines.symbolic.system import SymbolicStep

# Planned tests that are tried for one witness, before it is searched for.
MAX_CANDIDATES = 6
# The steps of such a test before which a refused input is tried.
MAX_INSERTIONS = 3
# Once this much work has gone into witnesses, each further search gets only its first round.
SEARCH_WORK = 500_000

_SAME = "no inputs make the two versions give different outputs"
_REASONS = {
    "impossible": "undoing it changes the outputs of no test that sends its input",
    "unknown": "no inputs were found on which it changes the outputs, and no proof that none exist",
}


def undone(change: Change, name: str) -> Machine:
    """The new machine, but doing what the old one did with each input that `name` takes or took.

    The variables that it uses get their old types and initial values.
    """
    new, old = change.new, change.old
    versions = [each.by_id[name] for each in (old, new) if name in each.by_id]
    source, events = versions[0].source, {each.event for each in versions}
    restored = [each for each in old.leaving.get(source, ()) if each.event in events]
    for state in (lost := [each.target for each in restored]):
        if state not in new.leaving and not any(each.source == state for each in restored):
            restored += old.leaving[state]
            lost += (each.target for each in old.leaving[state])
    read = (name for each in restored for part in each.expressions for name in variables_in(part))
    used = set(read).union(*(each.writes for each in restored)) & new.variables.keys()
    if len(change.modifications) == 1 or any(
        old.variables[each].kind is not new.variables[each].kind for each in used
    ):
        return old

    def limited(transition: Transition, *, inside: bool) -> Transition:
        if transition.source != source or transition.event not in events:
            return transition
        region = any_of(_guard_for(each, transition) for each in versions)
        guard = all_of((transition.guard, region if inside else negation(region)))
        return replace(transition, guard=guard)

    kept = (limited(each, inside=False) for each in new.transitions if each.id != name)
    back = (replace(limited(each, inside=True), id=f"{each.id}@undone") for each in restored)
    return replace(
        new,
        transitions=(*kept, *back),
        variables={**old.variables, **new.variables} | {n: old.variables[n] for n in used},
        initial={**old.initial, **new.start_values} | {n: old.start_values[n] for n in used},
    )


def _guard_for(owner: Transition, other: Transition) -> Expression:
    """The guard of `owner`, on the input of `other`."""
    bound = bind(owner.parameters, {name: Variable(name) for name in other.parameters})
    if bound is None or owner.event != other.event:
        return FALSE
    return substitute(owner.guard, bound)


class WitnessFinder:
    def __init__(self, change: Change, symbolic: SymbolicMachine, options: SearchOptions) -> None:
        self.change = change
        self.symbolic = symbolic
        self.options = options
        self.tests: list[PlannedTest] = []
        # The modifications that change no output, and so are looked for in the states.
        self.by_state: set[str] = set()
        self._undone: dict[str, Machine] = {}
        self._searched: dict[str, Status] = {}
        self._versions_agree = False

    def find(
        self, tests: Sequence[PlannedTest], finished: Sequence[Sequence[Step]]
    ) -> list[PlannedTest]:
        """The tests, adapted and added to, so as to show what the `finished` ones do not."""
        self.tests, budget = list(tests), self.symbolic.solver.budget
        names = [name for name in self.change.modifications if name not in self.change.marked]
        work_limit = budget.used + SEARCH_WORK * max(budget.effort, 1)

        def settle(name: str, rounds: int) -> Status:
            if any(self._shows(steps, name) for steps in finished) or self._adapt_a_test(name):
                return "covered"
            return self._search(name, rounds)

        for done, name in enumerate(names):
            report_progress("Looking for differences", done / len(names))
            if budget.stopped:
                return self.tests
            self._undone[name] = undone(self.change, name)
            self._searched[name] = settle(
                name, rounds=QUICK_ROUNDS if budget.used < work_limit else 1
            )
        self._find_joint(names)
        for name in names:
            if self._searched[name] != "covered" and not budget.stopped:
                self.by_state.add(name)
                settle(name, rounds=1)
        return self.tests

    def shown_by(self, steps: Sequence[Step]) -> set[str]:
        """The modifications that the interpreter confirms the test to be a witness of."""
        return {name for name in self._undone if self._shows(steps, name)}

    def _inputs_of(self, name: str) -> set[tuple[str, str]]:
        """The state and event of each version of a modified transition."""
        versions = (each.by_id.get(name) for each in (self.change.old, self.change.new))
        return {(each.source, each.event) for each in versions if each}

    def _tries(self, test: PlannedTest, name: str) -> bool:
        sent = ((each.edge.source, each.edge.transition.event) for each in test.path)
        return not self._inputs_of(name).isdisjoint(sent)

    def _shows(self, steps: Sequence[Step], name: str) -> bool:
        sources = (self.change.new.start, *(step.state for step in steps))
        sent = zip(sources, (step.event for step in steps), strict=False)
        return not self._inputs_of(name).isdisjoint(sent) and all(
            fails_on(other, steps, states=name in self.by_state)
            for other in {self._undone[name]: None, self.change.old: None}
        )

    def failure(self, name: str) -> Outcome:
        """What to say of a modification that no test shows in its outputs."""
        subject = Subject("difference", name)
        if name in self.change.marked:
            return Outcome(subject, "impossible", "only its bug-fix mark has changed")
        if self._versions_agree:
            return Outcome(subject, "impossible", _SAME)
        status: Status = "impossible" if self._searched.get(name) == "impossible" else "unknown"
        return Outcome(subject, status, _REASONS[status])

    def _visits(self, test: PlannedTest, name: str) -> list[int]:
        """The positions at which the test is in the modification's source state."""
        source = self.change.transitions[name].source
        return [index for index, step in enumerate(test.path) if step.edge.source == source]

    def _candidates(self, name: str) -> list[PlannedTest]:
        """The tests that pass the modification's source, first those that take it."""
        passing = (test for test in self.tests if self._visits(test, name))
        return sorted(passing, key=lambda test: all(step.edge.label != name for step in test.path))[
            :MAX_CANDIDATES
        ]

    def _adapt_a_test(self, name: str) -> bool:
        candidates = self._candidates(name)
        for variants in (lambda test: [test], lambda test: self._with_refusal(test, name)):
            for candidate in candidates:
                for variant in variants(candidate):
                    if witness := self._as_witness(variant, name):
                        self.tests[self.tests.index(candidate)] = witness
                        return True
        return False

    def _as_witness(self, test: PlannedTest, name: str) -> PlannedTest | None:
        if not self._tries(test, name):
            return None
        old, alone = self.change.old, self._undone[name]
        found = differing(test, alone, name in self.by_state)
        if found and alone is not old:
            found = differing(found, old, name in self.by_state)
        if found is None:
            return None
        found.witnessed += (name,)
        return found

    def _with_refusal(self, test: PlannedTest, name: str) -> Iterator[PlannedTest]:
        """The test with one more step: an input that the old version took and the new refuses."""
        before, symbolic = self.change.old.by_id.get(name), self.symbolic
        if before is None or len(test.path) >= self.options.max_steps:
            return
        inputs = SymbolicMachine(self.change.old, symbolic.solver).inputs(before)
        refusal = symbolic.refusal(before.source, before, inputs)
        for index in (
            self._visits(test, name)[:MAX_INSERTIONS] if symbolic.can_fire(refusal) else ()
        ):
            path = [*test.path[:index], SymbolicStep(refusal), *test.path[index:]]
            longer: PlannedTest | None = PlannedTest(
                test.machine, symbolic.initial, symbolic.solver, path
            )
            if longer and symbolic.solver.satisfiable(step.condition for step in longer.trace):
                for earlier in test.witnessed:
                    longer = longer and self._as_witness(longer, earlier)
                if longer:
                    yield longer

    def _search(self, name: str, rounds: int) -> Status:
        search = partial(
            search_difference,
            self.symbolic,
            self._undone[name],
            states=name in self.by_state,
            rounds=rounds,
        )
        found = search()
        self._versions_agree |= found == "impossible" and self._undone[name] is self.change.old
        if isinstance(found, PlannedTest) and not self._tries(found, name):
            # A type or an initial value was undone, and showed first in another transition.
            found = search(through=self._inputs_of(name))
        if not isinstance(found, PlannedTest):
            return found
        if witness := self._as_witness(found, name):
            self.tests.append(witness)
        return "covered" if witness else "unknown"

    def _find_joint(self, names: Sequence[str]) -> None:
        """Modifications may change outputs only together. Then they share one witness."""
        old = self.change.old
        if self._versions_agree or len(names) < 2:
            return
        if "covered" in self._searched.values() or self.symbolic.solver.budget.stopped:
            return
        found = search_difference(self.symbolic, old)
        if isinstance(found, PlannedTest):
            self.tests.append(found)
            for name in names:
                alone, self._undone[name] = self._undone[name], old
                if found.steps and self._shows(found.steps, name):
                    self._searched[name] = "covered"
                else:
                    self._undone[name] = alone
        self._versions_agree = found == "impossible"
