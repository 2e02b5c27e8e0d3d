"""Types for a chart's variables, and what C and JavaScript leave implied, spelled out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fewest.machines.language.expressions import (
    COMPARISONS,
    TRUE,
    Assign,
    Emit,
    Expression,
    Literal,
    Operation,
    Variable,
    variables_in,
)
from fewest.machines.language.inference import infer_kinds
from fewest.machines.language.rewriting import check_size, fold, negate, operation
from fewest.machines.language.values import Kind, Type, kind_of
from fewest.machines.model import Transition
from fewest.machines.statecharts.traversal import ARGUMENT, CONDITION, Use
from fewest.machines.statecharts.vocabulary import EVENT_NAME, IN_STATE

_ZERO = Literal(0)


@dataclass
class ChartTypes:
    kinds: Mapping[str, Kind]
    whole_division: bool

    def inferred(
        self, uses: Sequence[Use], hinted: Mapping[str, Kind], inputs: set[str]
    ) -> "ChartTypes":
        """These kinds, with those that the machine's own inference finds for the rest."""
        pieces = []
        for term, role, _ in sorted(uses, key=lambda use: use.role in (CONDITION, ARGUMENT)):
            plain = self._plain(term)
            parameters = tuple(inputs.intersection(variables_in(term)))
            statement = Emit("", (plain,)) if role in (CONDITION, ARGUMENT) else Assign(role, plain)
            guard = plain if role == CONDITION else TRUE
            pieces.append(Transition("", "", "", "", parameters, guard, (statement,)))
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
        if term.operator in ("and", "or", "not", IN_STATE, *COMPARISONS):
            return Kind.BOOL
        kinds = set(map(self._kind, term.operands[term.operator == "if" :]))
        if term.operator == EVENT_NAME or Kind.STR in kinds:
            return Kind.STR
        if Kind.REAL in kinds or (term.operator == "/" and not self.whole_division):
            return Kind.REAL
        return Kind.BOOL if term.operator == "if" and kinds == {Kind.BOOL} else Kind.INT

    def explicit(self, use: Use) -> Expression:
        """The term as the machine's language, which converts little, must say it."""
        wanted = Kind.BOOL if use.role == CONDITION else self.kinds.get(use.role)
        if use.role != CONDITION and wanted is Kind.BOOL and use.term not in (_ZERO, TRUE):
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
        wanted = [Kind.BOOL if name in ("and", "or", "not") else Kind.INT] * len(parts)
        if name == "if":
            wanted = [Kind.BOOL, *[self._kind(term)] * 2]
        elif name in ("==", "!=") and self._kind(parts[0]) is Kind.BOOL:
            if parts[1] in (_ZERO, TRUE):
                truth = self._converted(parts[0], Kind.BOOL)
                return truth if (parts[1] == TRUE) == (name == "==") else negate(truth)
            if self._kind(parts[1]) is Kind.BOOL:
                wanted = [Kind.BOOL] * 2
        parts = tuple(map(self._converted, parts, wanted))
        if name == "%":
            return _towards_zero(parts[0], "%", parts[1])
        if name == "/" and self._kind(term) is Kind.INT:
            quotient = _towards_zero(parts[0], "//", parts[1])
            positive = operation(">=", parts[1], _ZERO)
            return operation("if", positive, quotient, operation("neg", quotient))
        return Operation(name, parts)


def _towards_zero(left: Expression, operator: str, right: Expression) -> Expression:
    """C and JavaScript round towards zero, where the machine rounds down."""
    size = operation("abs", right)
    return operation(
        "if",
        operation(">=", left, _ZERO),
        operation(operator, left, size),
        operation("neg", operation(operator, operation("neg", left), size)),
    )
