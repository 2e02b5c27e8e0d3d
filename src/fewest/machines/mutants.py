"""Which small faults in the model a suite would notice."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from fewest.machines.flow import grouped
from fewest.machines.model import Machine, Transition
from fewest.machines.mutation import Mutant, mutants_of, mutated
from fewest.machines.scenario import Step, show_call
from fewest.progress import report_progress
from fewest.results import counted, percent

# Survivors for which a witness or a proof is sought. A suite that leaves more has plainer gaps.
MAX_EXAMINED = 300


@dataclass(frozen=True, slots=True)
class Survivor:
    """`witness` is a test that would notice it; without one, it may be equivalent after all."""

    mutant: Mutant
    witness: Sequence[Step] | None

    @property
    def hint(self) -> str:
        if self.witness is None:
            return "it is not known whether any test could notice it"
        return "try " + ", ".join(show_call(step.event, step.inputs) for step in self.witness)


@dataclass(frozen=True, slots=True)
class MutationScore:
    noticed: int
    survivors: list[Survivor]
    equivalent: list[Mutant]
    """Those that are proved to behave like the model."""

    @property
    def possible(self) -> int:
        return self.noticed + len(self.survivors)

    def summary(self) -> str:
        text = (
            f"The suite notices {self.noticed:,} of {counted(self.possible, 'mutant')} "
            f"({percent(self.noticed, self.possible)})."
        )
        if self.equivalent:
            text += f" {counted(len(self.equivalent), 'other is', 'others are')} proved equivalent."
        return text

    def to_json(self) -> dict[str, Any]:
        def described(mutant: Mutant) -> dict[str, Any]:
            return {
                "transition": mutant.transition.id,
                "kind": mutant.kind,
                "description": mutant.description,
            }

        return {
            "total": self.possible + len(self.equivalent),
            "noticed": self.noticed,
            "survivors": [
                described(each.mutant)
                | {"witness": [step.to_json() for step in each.witness] if each.witness else None}
                for each in self.survivors
            ],
            "equivalent": list(map(described, self.equivalent)),
        }


Run = tuple[Machine, Sequence[Step]]
"""A test with the model's answers, after the model as that test configures it."""


def score(
    machine: Machine, transitions: Iterable[Transition], runs: Sequence[Run], *, states: bool
) -> MutationScore:
    """Try each mutant of `transitions`. With `states`, tests observe the state after each step."""
    from fewest.machines.difference import find_difference

    mutants = [mutant for each in transitions for mutant in mutants_of(machine, each)]
    unnoticed = survivors_of(machine, mutants, runs, states=states)
    survivors, equivalent = [], []
    for number, mutant in enumerate(unnoticed):
        if number >= MAX_EXAMINED:
            survivors.append(Survivor(mutant, None))
            continue
        report_progress("Examining the survivors", number / min(len(unnoticed), MAX_EXAMINED))
        difference = find_difference(machine, mutated(machine, mutant), states=states)
        if difference.status == "impossible":
            equivalent.append(mutant)
        else:
            found = difference.status == "covered"
            survivors.append(Survivor(mutant, difference.steps if found else None))
    return MutationScore(len(mutants) - len(unnoticed), survivors, equivalent)


def survivors_of(
    machine: Machine, mutants: Sequence[Mutant], runs: Sequence[Run], *, states: bool
) -> list[Mutant]:
    """The mutants that could pass every test."""
    from fewest.machines.difference import fails_on

    # A mutant can show only in a test that sends its event in its source state.
    reaching = grouped((place, run) for run in runs for place in _places(machine, run[1]))
    survivors = []
    for number, mutant in enumerate(mutants):
        report_progress("Trying mutants", number / len(mutants))
        faulty = mutated(machine, mutant)
        if not any(
            fails_on(
                faulty
                if model.constants == machine.constants
                else faulty.with_constants(model.constants),
                steps,
                states=states,
            )
            for model, steps in reaching.get(
                (mutant.transition.source, mutant.transition.event), ()
            )
        ):
            survivors.append(mutant)
    return survivors


def _places(machine: Machine, steps: Sequence[Step]) -> set[tuple[str, str]]:
    sources = (machine.start, *(step.state for step in steps))
    return {(source, step.event) for source, step in zip(sources, steps, strict=False)}
