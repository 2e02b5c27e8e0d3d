"""One path, run on unknown inputs from beginning to end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fewest.machines.language.expressions import Overflow
from fewest.machines.language.values import Type, Value
from fewest.machines.search.space import Stride
from fewest.machines.symbolic.constraints import pin
from fewest.machines.symbolic.effects import Emission
from fewest.machines.symbolic.system import Move
from fewest.machines.symbolic.terms import (
    Node,
    Substitution,
    Term,
    conjoin,
    make,
    term_kind,
    unknown,
)


@dataclass(frozen=True, slots=True)
class TracedStep:
    """A move, with its terms written over the inputs of this step and the earlier ones."""

    move: Move
    inputs: Mapping[str, Node]
    condition: Term
    alone: Term
    outputs: Sequence[Emission]
    written: Sequence[Term]


def unroll(initial: Mapping[Node, Value], strides: Sequence[Stride]) -> list[TracedStep]:
    values: dict[Node, Term] = dict(initial)
    steps = []
    for index, (move, extra, _) in enumerate(strides):
        inputs = {name: unknown(name, index, each.type) for name, each in move.inputs.items()}
        fixed = (pin([extra]) or ([], {}))[1]
        sent = {each: fixed.get(each, inputs[name]) for name, each in move.inputs.items()}
        fill = _Filler(values | sent, index)
        outputs = [
            Emission(fill(each.condition), each.name, tuple(map(fill, each.arguments)))
            for each in move.outputs
        ]
        updates = {variable: fill(term) for variable, term in move.updates.items()}
        same = (make("==", inputs[name], sent[each]) for name, each in move.inputs.items())
        condition = conjoin((fill(move.condition), fill(extra), *same))
        steps.append(
            TracedStep(move, inputs, condition, fill(move.alone), outputs, [*updates.values()])
        )
        values |= updates
    return steps


class _Filler:
    """A term that has grown too deep becomes a new unknown; the replay has the last word."""

    def __init__(self, values: Mapping[Node, Term], index: int) -> None:
        self.substitute = Substitution(values)
        self.index = index

    def __call__(self, term: Term) -> Term:
        try:
            return self.substitute(term)
        except Overflow:
            assert isinstance(term, Node)
            return unknown(f"#{term.key}", self.index, Type(term_kind(term)))
