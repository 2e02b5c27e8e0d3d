"""Questions about formulas that are no rules: in which test cases do they hold?

Such formulas are many and share their parts, so each part gets one variable that says whether it
holds (Tseitin's transformation). Only comparisons and counts are compiled as rules are.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, count

from fewest.engines.covering_arrays.problem import Value
from fewest.engines.sat import SatSolver
from fewest.trees.constraints.cnf import Encoding
from fewest.trees.formulas import And, Between, Compare, Formula, Iff, Not, Or, Rule, Term, parts
from fewest.trees.model import TreeModel
from fewest.trees.nodes import Node


class ConditionSolver:
    """Answers for the given formulas and their negations.

    Raises LimitError if a comparison is too large, and UndecidedError as `SatQueries` does.
    """

    def __init__(self, model: TreeModel, formulas: Iterable[Formula]) -> None:
        atoms = _atoms(formulas)
        rules = [Rule(each, "", model.location) for atom in atoms for each in (atom, Not(atom))]
        self._model = model
        self._encoding = encoding = Encoding(replace(model, rules=[*rules, *model.rules]))
        self._fresh = count(encoding.variables + 1)
        self._atoms = dict(zip(atoms, self._fresh, strict=False))
        # By id. Each formula is kept so that no other can come to have its id.
        self._literals: dict[int, tuple[Formula, int]] = {}
        guards = (sign * name for name in self._atoms.values() for sign in (-1, 1))
        guarded = (
            [*clause, guard]
            for guard, own in zip(guards, encoding.rule_clauses, strict=False)
            for clause in own
        )
        hard = encoding.exactly_one, encoding.nesting_clauses, *encoding.rule_clauses[len(rules) :]
        self._solver = SatSolver("minisat22", chain(*hard, guarded))

    def find(
        self, formulas: Sequence[Formula], held: Iterable[Value] = (), avoided: Iterable[Value] = ()
    ) -> list[int] | None:
        """A test case that meets all the formulas, with the `held` values and no `avoided` one."""
        variable = self._encoding.variable
        assumed = list(map(self._literal, formulas))
        assumed += [variable(*value) for value in held] + [-variable(*value) for value in avoided]
        return self._encoding.row(self._solver.model()) if self._solver.solve(assumed) else None

    def _literal(self, formula: Formula) -> int:
        if isinstance(formula, Not):
            return -self._literal(formula.operand)
        if id(formula) not in self._literals:
            self._literals[id(formula)] = formula, self._defined(formula)
        return self._literals[id(formula)][1]

    def _defined(self, formula: Node | And | Or | Iff | Between | Compare) -> int:
        match formula:
            case Node():
                values = self._model.deciding_values(formula)
                if values is None:
                    return -self._any([])
                return self._any([self._encoding.variable(*value) for value in values])
            case Or(operands):
                return self._any([self._literal(each) for each in operands])
            case And(operands):
                return -self._any([-self._literal(each) for each in operands])
            case Iff():
                one, other = self._literal(formula.left), self._literal(formula.right)
                return self._any([-self._any([one, other]), -self._any([-one, -other])])
        return self._atoms[formula]

    def _any(self, literals: list[int]) -> int:
        if len(literals) == 1:
            return literals[0]
        name = next(self._fresh)
        self._solver.add([[-name, *literals], *([name, -literal] for literal in literals)])
        return name


def _atoms(formulas: Iterable[Formula]) -> list[Between | Compare]:
    atoms: dict[Between | Compare, None] = {}
    waiting: list[Formula | Term] = list(formulas)
    seen = set()
    for part in waiting:
        if id(part) not in seen:
            seen.add(id(part))
            if isinstance(part, Between | Compare):
                atoms[part] = None
            else:
                waiting += parts(part)
    return list(atoms)
