"""Compiles rules into clauses over sets of values, or diagrams where clauses would be too many.

In order of preference a formula becomes: the clauses that it plainly is; the clauses read off its
decision diagram; that diagram itself; or a clause over new variables that name its parts (Tseitin's
transformation). The parameters' values fix every new variable, so the solutions of the constraints
and of the formula match one-to-one.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple, TypeAlias

from fewest.core.errors import LimitError
from fewest.trees.constraints.mdd import Decision, Mdd, TooLargeError, decisions_in, forbidden_cubes
from fewest.trees.constraints.translation import CONSTANT, FormulaTranslator, Literal
from fewest.trees.formulas import And, Between, Compare, Formula, Iff, Not, Or, any_of, negation
from fewest.trees.model import TreeModel

# Budgets for one diagram, in steps of about a microsecond. A Boolean formula whose diagram is too
# large can be split instead, so its budget is small. A comparison or a count cannot be split.
FORMULA_STEPS = 100_000
ARITHMETIC_STEPS = 4_000_000
# The budget for reading clauses off a finished diagram.
CLAUSE_STEPS = 100_000
# A formula over more parameters is split, as each one takes a level of recursion.
FORMULA_PARAMETERS = 120
# The search works far better on plain clauses, so they may well outnumber a diagram's edges.
FEW_CLAUSES = 1000
CLAUSES_PER_EDGE = 4
# Past this many clauses a comparison keeps its diagram as well, which is quicker to count.
LOOSE_CLAUSES = 20
# "At most one of these" takes a clause for each two, up to this many operands.
PAIRWISE_OPERANDS = 300

# The masks of a Tseitin variable's two values.
_IS_FALSE, IS_TRUE = 0b01, 0b10

# Maps variables to masks of values. It holds if any of those variables has a value in its mask.
Clause: TypeAlias = dict[int, int]


class Constraint(NamedTuple):
    """The clause holds, or else the diagram accepts. `clauses` say the same as the diagram."""

    clause: Clause
    diagram: Decision | None = None
    clauses: Sequence[Clause] | None = None


class RuleCompiler:
    """Variables are numbered with the parameters first, then the Boolean Tseitin variables."""

    def __init__(self, model: TreeModel) -> None:
        self.translator = FormulaTranslator(model)
        self.sizes = self.translator.sizes
        self.full = self.translator.full
        self._constraints: list[Constraint] = []
        self._names: dict[int, tuple[Formula, Literal]] = {}

    def compile(self, formula: Formula) -> list[Constraint]:
        self._constraints, self._names = [], {}
        self._require({}, [formula])
        return self._constraints

    def _require(self, clause: Clause, options: list[Formula]) -> None:
        """Require that the clause holds, or one of the options."""
        clause = dict(clause)
        compound: list[Formula] = []
        for option in options:
            if literal := self.translator.literal(option):
                if not self._widen(clause, literal):
                    return
            elif isinstance(option := _opened(option), Or):
                options += option.operands
            else:
                compound.append(option)

        match compound:
            case []:
                self._constraints.append(Constraint(clause))
            case [And(operands)]:
                for operand in operands:
                    self._require(clause, [operand])
            case [Between() as count] if (clauses := _counting_clauses(count)) is not None:
                for operands in clauses:
                    self._require(clause, list(operands))
            case _:
                self._require_compound(clause, compound)

    def _widen(self, clause: Clause, literal: Literal) -> bool:
        """Add a literal to a clause, and say whether the clause can still be false."""
        variable, mask = literal
        mask |= clause.get(variable, 0)
        if mask and variable != CONSTANT:
            clause[variable] = mask
        return mask != self.full[variable]

    def _add(self, clause: Clause, literals: list[Literal]) -> None:
        clause = dict(clause)
        if all(self._widen(clause, literal) for literal in literals):
            self._constraints.append(Constraint(clause))

    def _require_compound(self, clause: Clause, options: list[Formula]) -> None:
        formula = any_of(options)
        core = formula.operand if isinstance(formula, Not) else formula
        indivisible = isinstance(core, Compare | Between)
        diagrams = self.translator.diagrams_for(
            formula, ARITHMETIC_STEPS if indivisible else FORMULA_STEPS
        )
        try:
            if not indivisible and len(diagrams.order) > FORMULA_PARAMETERS:
                raise TooLargeError
            diagram = self.translator.diagram(diagrams, formula)
        except (TooLargeError, RecursionError):
            if indivisible:
                raise LimitError(
                    "This rule tells apart too many combinations of values: it takes more than "
                    f"{ARITHMETIC_STEPS:,} steps. Give its parameters fewer values, or split it."
                ) from None
            self._require_by_parts(clause, options)
            return

        diagrams.steps = CLAUSE_STEPS
        cubes = forbidden_cubes(diagrams, diagram, _most_clauses(diagram))
        negated = self.translator.negated
        clauses = None if cubes is None else [dict(map(negated, cube.items())) for cube in cubes]
        if clauses is None or (indivisible and len(clauses) > LOOSE_CLAUSES):
            assert isinstance(diagram, Decision)
            self._constraints.append(Constraint(clause, diagram, clauses))
            return
        for own in clauses:
            self._add(clause, list(own.items()))

    def _require_by_parts(self, clause: Clause, options: list[Formula]) -> None:
        match options:
            case [Iff(left, right)]:
                one, other = self._named(left), self._named(right)
                self._add(clause, [self.translator.negated(one), other])
                self._add(clause, [one, self.translator.negated(other)])
            case _:
                self._add(clause, [self._named(option) for option in options])

    def _named(self, formula: Formula) -> Literal:
        """A literal that holds exactly where the formula does (Tseitin's transformation)."""
        if literal := self.translator.literal(formula):
            return literal
        if isinstance(formula, Not):
            return self.translator.negated(self._named(formula.operand))
        if id(formula) not in self._names:
            variable = len(self.sizes)
            self.sizes.append(2)
            self.full[variable] = _IS_FALSE | IS_TRUE
            # The formula is kept so that no other can come to have its id.
            self._names[id(formula)] = formula, (variable, IS_TRUE)
            self._require({variable: _IS_FALSE}, [formula])
            self._require({variable: IS_TRUE}, [negation(formula)])
        return self._names[id(formula)][1]


def _opened(formula: Formula) -> Formula:
    """The formula with an outermost `not` moved inwards, where it can be."""
    match formula:
        case Not(Not(operand)):
            return _opened(operand)
        case Not(And(operands)):
            return Or(tuple(map(negation, operands)))
        case Not(Or(operands)):
            return And(tuple(map(negation, operands)))
        case Not(Iff(left, right)):
            return Iff(left, negation(right))
    return formula


def _counting_clauses(count: Between) -> list[tuple[Formula, ...]] | None:
    """Clauses for "at least one", "at most one" and "exactly one"; None for other counts."""
    operands = count.operands
    limited = count.high < len(operands)
    if count.low > 1 or (limited and (count.high != 1 or len(operands) > PAIRWISE_OPERANDS)):
        return None
    pairs = combinations(map(negation, operands), 2) if limited else ()
    return [operands, *pairs] if count.low == 1 else [*pairs]


def _most_clauses(diagram: Mdd) -> int:
    edges = sum(len(set(decision.children)) for decision in decisions_in(diagram))
    return max(FEW_CLAUSES, CLAUSES_PER_EDGE * edges)
