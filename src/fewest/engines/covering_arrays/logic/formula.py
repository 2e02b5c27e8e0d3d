"""A problem's clauses as flat arrays for the repair solver, simplified by subsumption.

Values are numbered through all parameters, and each auxiliary variable is one more two-valued
parameter. Such a parameter needs one variable; any other has a variable for each value. Literal
`2x` says that variable `x` is true and `2x + 1` that it is false.

Formulas that a tool has multiplied out often hold several times more clauses than they need.
Subsumption hides those from the solver, and leaves the valid rows the same.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from fewest.engines.covering_arrays.native import Bytes, Ints, Struct, byte_array, entry, kernel
from fewest.engines.covering_arrays.problem import Diagram, Problem
from fewest.engines.covering_arrays.tuples.row_bitsets import NONE


class Formula(Struct):
    parameters: int
    values: int
    first_value: Ints  # of each parameter, and last the number of values
    owner: Ints  # each value's parameter
    constrained: Bytes  # whether a parameter is in any clause or diagram
    variables: int
    constrained_variables: int  # these come first
    literal_of: Ints  # for each value
    value_of: Ints  # the value that a literal gives its parameter, or NONE if it only bans one
    parameter_of: Ints  # for each variable
    clauses: int
    value_clauses: int  # these come first, and each asks that a parameter has some value
    clause_start: Ints
    literals: Ints
    use_start: Ints
    uses: Ints  # for each literal, the clauses that hold it

    # Diagram `d` has its `unless` as clause `clauses + d`, which is in no list of uses.
    diagrams: int
    first_node: Ints
    node_parameter: Ints
    first_child: Ints
    children: Ints

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        clauses = [*problem.clauses, *(diagram.unless for diagram in problem.diagrams)]
        lengths = np.fromiter(map(len, clauses), np.int64)
        signed = np.fromiter(chain.from_iterable(clauses), np.int64)
        own_values = problem.offsets[-1]
        named = abs(signed) - 1
        # Auxiliary variables are numbered afresh, since the caller's numbers may have gaps.
        extra = named >= own_values
        running_count = np.cumsum(np.bincount(named[extra] - own_values, minlength=1) > 0)
        named[extra] = own_values + 2 * (running_count[named[extra] - own_values] - 1)
        sizes = np.array([*problem.sizes, *[2] * running_count[-1]], np.int64)
        self._list_nodes(problem.diagrams)
        self._number_values(sizes, named)
        self._index_clauses(sizes, lengths, self.literal_of[named] ^ (signed < 0))

    def _list_nodes(self, diagrams: Sequence[Diagram]) -> None:
        self.diagrams, self.as_given = len(diagrams), diagrams
        self.first_node = starts_of([len(diagram.nodes) for diagram in diagrams])
        nodes = [node for diagram in diagrams for node in diagram.nodes]
        self.node_parameter = np.array([parameter for parameter, _ in nodes], np.int32)
        self.first_child = starts_of([len(children) for _, children in nodes])
        self.children = np.fromiter(chain.from_iterable(each for _, each in nodes), np.int32)

    def _number_values(self, sizes: np.ndarray, named: np.ndarray) -> None:
        self.parameters, self.values = len(sizes), sizes.sum()
        self.first_value = starts_of(sizes)
        self.owner = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        self.constrained = byte_array(len(sizes))
        self.constrained[np.concatenate([self.owner[named], self.node_parameter])] = 1
        opposite = self.first_value[:-1][sizes == 2] + 1
        positive = np.delete(np.arange(self.values), opposite)
        positive = positive[np.argsort(-self.constrained[self.owner[positive]], kind="stable")]
        self.variables = len(positive)
        self.parameter_of = self.owner[positive]
        self.constrained_variables = self.constrained[self.parameter_of].sum()
        self.literal_of = np.empty(self.values, np.int32)
        self.literal_of[positive] = 2 * np.arange(self.variables)
        self.literal_of[opposite] = self.literal_of[opposite - 1] + 1
        self.value_of = np.full(2 * self.variables, NONE, np.int32)
        self.value_of[self.literal_of] = np.arange(self.values)

    def _index_clauses(self, sizes: np.ndarray, lengths: np.ndarray, literals: Ints) -> None:
        needs_some_value = (sizes != 2) & (self.constrained > 0)
        lengths = np.concatenate([sizes[needs_some_value], lengths])
        literals = np.concatenate([self.literal_of[needs_some_value[self.owner]], literals])
        # A literal that stood twice in a clause would hide that the clause is unit.
        span = max(1, 2 * self.variables)
        pairs = np.sort(np.repeat(np.arange(len(lengths)), lengths) * span + literals)
        clause, literal = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], span)
        self.value_clauses = needs_some_value.sum()
        self.clauses = len(lengths) - self.diagrams
        self.clause_start = starts_of(np.bincount(clause, minlength=len(lengths)))
        self.literals = literal.astype(np.int32)
        used = literal[: self.clause_start[self.clauses]]
        self.use_start = starts_of(np.bincount(used, minlength=span))
        self.uses = clause[np.argsort(used, kind="stable")].astype(np.int32)


def starts_of(lengths: np.ndarray | list[int]) -> Ints:
    """Where each of several runs begins when they are laid end to end, and last their end."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)


# Literals compared. A formula that needs more keeps some redundant clauses, which is harmless.
MOST_WORK = 200_000_000


def forget_redundant_clauses(formula: Formula, facts: Bytes) -> None:
    """Take out of the occurrence lists each clause that the facts satisfy or another implies."""
    _forget(formula, facts, byte_array(formula.clauses), byte_array(len(facts)))


@kernel
def _mark_supersets(
    formula: Formula, clause: int, facts: Bytes, redundant: Bytes, member: Bytes
) -> int:
    literals, starts, use_start = formula.literals, formula.clause_start, formula.use_start
    size, rarest, fewest = 0, 0, formula.clauses + 1
    for place in range(starts[clause], starts[clause + 1]):
        literal = literals[place]
        if not facts[literal ^ 1]:
            member[literal] = 1
            size += 1
            if use_start[literal + 1] - use_start[literal] < fewest:
                rarest, fewest = literal, use_start[literal + 1] - use_start[literal]
    work = 0
    for use in range(use_start[rarest], use_start[rarest + 1]):
        other = formula.uses[use]
        if other != clause and not redundant[other]:
            shared = 0
            for place in range(starts[other], starts[other + 1]):
                shared += member[literals[place]]
            redundant[other] = shared == size
            work += starts[other + 1] - starts[other]
    for place in range(starts[clause], starts[clause + 1]):
        member[literals[place]] = 0
    return work + fewest


@entry
def _forget(formula: Formula, facts: Bytes, redundant: Bytes, member: Bytes) -> None:
    work = 0
    for clause in range(formula.clauses):
        for place in range(formula.clause_start[clause], formula.clause_start[clause + 1]):
            redundant[clause] |= facts[formula.literals[place]]
        if not redundant[clause] and work < MOST_WORK:
            work += _mark_supersets(formula, clause, facts, redundant, member)
    kept = 0
    for literal in range(2 * formula.variables):
        start = formula.use_start[literal]
        formula.use_start[literal] = kept
        for use in range(start, formula.use_start[literal + 1]):
            formula.uses[kept] = formula.uses[use]
            kept += redundant[formula.uses[use]] == 0
    formula.use_start[2 * formula.variables] = kept
