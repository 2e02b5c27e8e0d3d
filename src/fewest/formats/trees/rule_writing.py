"""What the PICT and ACTS writers share: formulas of a flat model as text, and refusals."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import groupby

from fewest.core.errors import NOWHERE, LimitError, Location, ModelError
from fewest.trees.constraints.expansion import plain_formula
from fewest.trees.formulas import And, Between, Compare, Formula, Iff, Not, Or, Rule
from fewest.trees.model import TreeModel
from fewest.trees.nodes import Node
from fewest.trees.parameters import Parameter

# Neither language has "if and only if", so each level of it doubles the text.
MAX_RULE_CHARACTERS = 1_000_000

# A formula, and whether it is wanted true or false.
Signed = tuple[Formula, bool]


def one_line(text: str) -> str:
    return " ".join(text.split())


class RuleWriter(ABC):
    """Writes rules with every negation pushed down to a test of one parameter."""

    target: str
    conjunction: str
    disjunction: str

    def __init__(self, model: TreeModel) -> None:
        self.model = model
        self.location = NOWHERE

    @abstractmethod
    def test(self, parameter: Parameter, values: Sequence[int], wanted: bool) -> list[str]:
        """Terms that say the parameter has one of `values` (any term) or none (every term)."""

    @abstractmethod
    def comparison(self, formula: Compare) -> str | None:
        """The comparison as it stands, if the language would give it the same meaning."""

    @abstractmethod
    def negative(self, text: str) -> str: ...

    @abstractmethod
    def statement(self, condition: str | None, consequence: str) -> str: ...

    def refusal(self, what: str, location: Location) -> ModelError:
        location = location if location.file or location.line else Location(self.model.file)
        return ModelError(f"{self.target} cannot express {what}.", location)

    def rule_lines(self, comment: str) -> Iterator[str]:
        """Every rule, under a comment with the words that its author knows it by."""
        for text, rules in groupby(self.model.rules, lambda rule: rule.text):
            if statements := [line for rule in rules for line in self._statements(rule)]:
                yield f"{comment} {one_line(text)}"
                yield from statements

    def _statements(self, rule: Rule) -> Iterator[str]:
        self.location = rule.location
        for formula, wanted in self._terms((rule.formula, True), every=True):
            options = self._terms((formula, wanted), every=False)
            # "not a or b" reads better as "if a then b".
            given = [(part, True) for part, sign in options[:-1] if not sign]
            then = [(part, sign) for part, sign in options[:-1] if sign] + options[-1:]
            condition = self._joined(given, every=True, nested=False) if given else None
            yield self.statement(condition, self._joined(then, every=False, nested=False))

    def _terms(self, signed: Signed, *, every: bool) -> list[Signed]:
        """The formula as parts of which every one, or at least one, must have its sign."""
        formula, wanted = signed
        match formula:
            case Not(operand):
                return self._terms((operand, not wanted), every=every)
            case Iff(left, right):
                both_ways = And((Or((Not(left), right)), Or((Not(right), left))))
                return self._terms((both_ways, wanted), every=every)
            case Node() if formula not in self.model.position_of:
                return self._terms((And(()), wanted), every=every)
            case Between() | Compare() if isinstance(formula, Between) or not self.comparison(
                formula
            ):
                return self._terms((plain_formula(self.model, formula), wanted), every=every)
            case And(operands) | Or(operands) if (isinstance(formula, And) == wanted) == every:
                return [t for part in operands for t in self._terms((part, wanted), every=every)]
        return [signed]

    def _joined(self, terms: Sequence[Signed], *, every: bool, nested: bool = True) -> str:
        pieces = self._pieces(terms, every)
        text = (self.conjunction if every else self.disjunction).join(pieces)
        if len(text) > MAX_RULE_CHARACTERS:
            cause = (
                f"Written for {self.target}, this rule passes {MAX_RULE_CHARACTERS:,} characters."
            )
            raise LimitError(cause, self.location)
        return f"({text})" if nested and len(pieces) > 1 else text

    def _pieces(self, terms: Sequence[Signed], every: bool) -> list[str]:
        if not terms:
            # Neither language has constants, so "true" is a test together with its opposite.
            first = self.model.parameters[0]
            opposites = [*self.test(first, [0], True), *self.test(first, [0], False)]
            return [f"({(self.disjunction if every else self.conjunction).join(opposites)})"]
        # The values of one parameter make one test, which stands where the first of them did.
        gathered: dict[object, list[int]] = {}
        pieces: list[str | tuple[int, bool]] = []
        for formula, wanted in terms:
            if isinstance(formula, Node):
                parameter, value = self.model.position_of[formula]
                if wanted == every:
                    pieces += self.test(self.model.parameters[parameter], [value], wanted)
                    continue
                if (parameter, wanted) not in gathered:
                    pieces.append((parameter, wanted))
                gathered.setdefault((parameter, wanted), []).append(value)
            elif isinstance(formula, Compare):
                text = str(self.comparison(formula))
                pieces.append(text if wanted else self.negative(text))
            else:
                inner = self._terms((formula, wanted), every=not every)
                pieces.append(self._joined(inner, every=not every))
        texts: list[str] = []
        for piece in pieces:
            if isinstance(piece, str):
                texts.append(piece)
            else:
                texts += self.test(self.model.parameters[piece[0]], gathered[piece], piece[1])
        return texts


def own_strengths(model: TreeModel) -> dict[Node, int]:
    """The strength at which each combined parameter is covered, focuses aside."""
    return {
        parameter.node: model.strength
        if parameter.node.strength is None
        else parameter.node.strength
        for parameter in model.parameters
        if not parameter.node.result
    }
