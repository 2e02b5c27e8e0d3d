"""A planned path on its way to being a test."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property

from fewest.machines.language.values import Value
from fewest.machines.model import Machine
from fewest.machines.replay import replay
from fewest.machines.scenario import Step
from fewest.machines.search.choice import choose_inputs
from fewest.machines.search.space import Stride
from fewest.machines.search.trace import unroll
from fewest.machines.symbolic.solver import Solver
from fewest.machines.symbolic.terms import Node, Term


class Draft:
    """`demands` are further conditions on the path's inputs. A draft never changes."""

    def __init__(
        self,
        machine: Machine,
        initial: Mapping[Node, Value],
        solver: Solver,
        strides: Sequence[Stride],
    ) -> None:
        self.machine = machine
        self.solver = solver
        self.strides = strides
        self.demands: tuple[Term, ...] = ()
        # The modifications whose difference the demands are there to show.
        self.witnessed: tuple[str, ...] = ()
        self.trace = unroll(initial, strides)

    def demanding(self, demand: Term) -> "Draft":
        stricter = copy(self)
        stricter.demands += (demand,)
        vars(stricter).pop("steps", None)
        return stricter

    @cached_property
    def steps(self) -> tuple[Step, ...] | None:
        """The steps with inputs and expectations, or None if no inputs that work were found."""
        inputs = choose_inputs(self.solver, self.trace, self.demands)
        if inputs is None:
            return None
        moves = (stride.move for stride in self.strides)
        planned = zip(moves, inputs, strict=True)
        return replay(self.machine, ((m.letter, m.transition.event, sent) for m, sent in planned))
