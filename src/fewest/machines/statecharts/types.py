"""Types a chart's variables, and spells out what C and JavaScript leave implied.

There a number may be a condition, a truth value may be a number, and division rounds towards zero.
Afterwards the code means the same in the machine's language, which has none of that.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fewest.machines.language.expressions import (
    TRUE,
    Assign,
    Emit,
    Expression,
    Literal,
    Operation,
    Variable,
    operation,
    variables_in,
)
from fewest.machines.language.folding import fold, opposite
from fewest.machines.language.inference import GuardedCommand, infer_kinds
from fewest.machines.language.operators import OPERATORS
from fewest.machines.language.values import Kind, Type, kind_of
from fewest.machines.statecharts.chart_code import (
    ARGUMENT,
    CONDITION,
    EVENT_NAME,
    IN_STATE,
    Occurrence,
    check_size,
)

_ZERO = Literal(0)


@dataclass
class ChartTypes:
    kinds: Mapping[str, Kind]
    whole_division: bool

    def inferred(
        self, uses: Sequence[Occurrence], hinted: Mapping[str, Kind], inputs: set[str]
    ) -> "ChartTypes":
        """These kinds, with those that the machine's own inference finds for the rest."""
        pieces = []
        for term, context, _ in sorted(uses, key=lambda use: use.context in (CONDITION, ARGUMENT)):
            plain = self._plain(term)
            parameters = tuple(inputs.intersection(variables_in(term)))
            statement = (
                Emit("", (plain,)) if context in (CONDITION, ARGUMENT) else Assign(context, plain)
            )
            guard = plain if context == CONDITION else TRUE
            pieces.append(GuardedCommand(parameters, guard, (statement,)))
        return ChartTypes(infer_kinds(pieces, self.kinds, hinted), self.whole_division)

    def _plain(self, term: Expression) -> Expression:
        """A term of the same kind that holds only the machine's own operators."""
        if not isinstance(term, Operation):
            return term
        if term.operator in (IN_STATE, EVENT_NAME):
            return TRUE if term.operator == IN_STATE else Literal("")
        name = "*" if term.operator == "/" and self.whole_division else term.operator
        return Operation(name, tuple(map(self._plain, term.operands)))

    def _kind(self, term: Expression) -> Kind:
        if isinstance(term, Literal):
            return kind_of(term.value)
        if isinstance(term, Variable):
            return self.kinds.get(term.name, Kind.INT)
        if term.operator not in OPERATORS:
            return self._kind(self._plain(term))
        signature = OPERATORS[term.operator].signature
        if signature.result is Kind.BOOL:
            return Kind.BOOL
        kinds = set(map(self._kind, signature.split(term.operands)[1]))
        if Kind.STR in kinds:
            return Kind.STR
        if Kind.REAL in kinds or (term.operator == "/" and not self.whole_division):
            return Kind.REAL
        return Kind.BOOL if term.operator == "if" and kinds == {Kind.BOOL} else Kind.INT

    def explicit(self, use: Occurrence) -> Expression:
        """The term as the machine's language, which converts little, must say it."""
        wanted = Kind.BOOL if use.context == CONDITION else self.kinds.get(use.context)
        if use.context != CONDITION and wanted is Kind.BOOL and use.term not in (_ZERO, TRUE):
            # Only 0 and 1 are taken for truth values. The machine refuses any other mixture.
            wanted = None
        # Spelling out a division repeats its operands, so nested ones multiply the size.
        return fold(check_size(self._converted(use.term, wanted), use.location), {})

    def _converted(self, term: Expression, wanted: Kind | None) -> Expression:
        found = self._kind(term)
        spelled = self._spelled(term) if isinstance(term, Operation) else term
        if wanted is Kind.BOOL and found is not Kind.BOOL:
            return operation("!=", spelled, Literal(Type(found).default))
        if wanted and wanted.is_number and found is Kind.BOOL:
            return operation("if", spelled, Literal(1), _ZERO)
        return spelled

    def _spelled(self, term: Operation) -> Expression:
        name, parts = term.operator, term.operands
        if name not in OPERATORS:
            return term
        conditions, others = OPERATORS[name].signature.split(parts)
        wanted = [Kind.BOOL] * len(conditions)
        wanted += [self._kind(term) if name == "if" else Kind.INT] * len(others)
        if name in ("==", "!=") and self._kind(parts[0]) is Kind.BOOL:
            if parts[1] in (_ZERO, TRUE):
                truth = self._converted(parts[0], Kind.BOOL)
                return truth if (parts[1] == TRUE) == (name == "==") else opposite(truth)
            if self._kind(parts[1]) is Kind.BOOL:
                wanted = [Kind.BOOL] * 2
        parts = tuple(map(self._converted, parts, wanted))
        if name == "%":
            return _towards_zero(parts[0], "%", parts[1])
        if name == "/" and self._kind(term) is Kind.INT:
            quotient = _towards_zero(parts[0], "//", parts[1])
            positive = operation(">=", parts[1], _ZERO)
            return operation("if", positive, quotient, operation("neg", quotient))
        return Operation(name, parts, location=term.location)


def _towards_zero(left: Expression, operator: str, right: Expression) -> Expression:
    """C and JavaScript round towards zero, where the machine rounds down."""
    size = operation("abs", right)
    return operation(
        "if",
        operation(">=", left, _ZERO),
        operation(operator, left, size),
        operation("neg", operation(operator, operation("neg", left), size)),
    )
