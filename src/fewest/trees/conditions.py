"""Questions about formulas that are no rules: in which test cases do they hold?"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from fewest.engines.covering_arrays.problem import Value
from fewest.engines.sat import SatSolver
from fewest.trees.constraints.cnf import Encoding
from fewest.trees.formulas import Formula, Rule
from fewest.trees.model import TreeModel


class ConditionSolver:
    """Raises LimitError if a formula is too large, and UndecidedError as `SatQueries` does."""

    def __init__(self, model: TreeModel, formulas: Iterable[Formula]) -> None:
        distinct = list(dict.fromkeys(formulas))
        rules = [*(Rule(formula, "", model.location) for formula in distinct), *model.rules]
        self._encoding = encoding = Encoding(replace(model, rules=rules))
        # The clauses of a formula hold only while its selector variable is assumed.
        self._selectors = {f: n for n, f in enumerate(distinct, encoding.variables + 1)}
        guarded = (
            [*clause, -selector]
            for selector, own in zip(self._selectors.values(), encoding.rule_clauses, strict=False)
            for clause in own
        )
        hard = encoding.exactly_one, encoding.nesting_clauses
        self._solver = SatSolver(
            "minisat22", chain(*hard, *encoding.rule_clauses[len(distinct) :], guarded)
        )

    def find(
        self, formulas: Sequence[Formula], held: Iterable[Value] = (), avoided: Iterable[Value] = ()
    ) -> list[int] | None:
        """A test case that meets all the formulas, with the `held` values and no `avoided` one."""
        variable = self._encoding.variable
        assumed = [self._selectors[formula] for formula in formulas]
        assumed += [variable(*value) for value in held] + [-variable(*value) for value in avoided]
        return self._encoding.row(self._solver.model()) if self._solver.solve(assumed) else None
