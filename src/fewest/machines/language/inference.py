"""Gives a type to each variable that the model does not declare."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence

from fewest.machines.language.expressions import (
    COMPARISONS,
    METHODS,
    Assign,
    Expression,
    If,
    Literal,
    Variable,
    statements_in,
    variables_in,
)
from fewest.machines.language.values import Kind, kind_of
from fewest.machines.model import Transition


def infer_kinds(
    transitions: Sequence[Transition], known: Mapping[str, Kind], hinted: Mapping[str, Kind]
) -> dict[str, Kind]:
    """The kind of each name that the transitions give evidence for.

    `known` kinds are fixed. `hinted` ones, from initial values, may still widen from int to real.
    Use as a condition is the weakest evidence, since a number may stand there too.
    """
    inference = _Inference(known, hinted)
    inference.settle(transitions)
    inference.conditions_count = True
    inference.settle(transitions)
    return inference.kinds


class _Inference:
    def __init__(self, known: Mapping[str, Kind], hinted: Mapping[str, Kind]) -> None:
        self.known = known
        self.kinds = {**hinted, **known}
        self.conditions_count = False
        self.parameters: tuple[str, ...] = ()
        self.learnt: list[str] = []

    def settle(self, transitions: Sequence[Transition]) -> None:
        users: dict[str, list[Transition]] = defaultdict(list)
        for transition in transitions:
            read = (name for each in transition.expressions for name in variables_in(each))
            for name in transition.writes.union(read):
                users[name].append(transition)
        waiting = deque(transitions)
        while waiting:
            self.study(waiting.popleft())
            while self.learnt:
                waiting.extend(users[self.learnt.pop()])

    def study(self, transition: Transition) -> None:
        self.parameters = transition.parameters
        self.condition(transition.guard)
        for statement in statements_in(transition.body):
            if isinstance(statement, Assign):
                self.learn(statement.variable, self.kind(statement.value), widen=True)
                self.expect(statement.value, self.kinds.get(statement.variable))
            elif isinstance(statement, If):
                self.condition(statement.test)
            else:
                for argument in statement.arguments:
                    self.kind(argument)

    def learn(self, name: str, kind: Kind | None, *, widen: bool) -> None:
        held = self.kinds.get(name)
        widens = widen and (held, kind) == (Kind.INT, Kind.REAL) and name not in self.known
        if kind and (held is None or widens):
            self.kinds[name] = kind
            self.learnt.append(name)

    def expect(self, expression: Expression, kind: Kind | None) -> None:
        """An input that meets a real is a real. A stored number is one only if assigned one."""
        if isinstance(expression, Variable):
            is_input = expression.name in self.parameters
            narrowed = Kind.INT if kind is Kind.REAL and not is_input else kind
            self.learn(expression.name, narrowed, widen=is_input)

    def expect_fractions(self, sides: Sequence[Expression]) -> None:
        """In `2 * x == 3.5`, where nothing else is real, the input has to be."""
        if {self.kind(side) for side in sides if isinstance(side, Literal)} == {Kind.REAL}:
            names = [name for side in sides for name in variables_in(side)]
            if len(set(names)) == 1 and names[0] in self.parameters:
                self.learn(names[0], Kind.REAL, widen=True)

    def condition(self, expression: Expression) -> None:
        self.kind(expression)
        if self.conditions_count:
            self.expect(expression, Kind.BOOL)

    def alike(self, operands: Iterable[Expression], default: Kind | None = None) -> Kind | None:
        kinds = [kind for kind in map(self.kind, operands) if kind]
        shared = Kind.REAL if Kind.REAL in kinds else kinds[0] if kinds else default
        for operand in operands:
            self.expect(operand, shared)
        return shared

    def kind(self, expression: Expression) -> Kind | None:
        if isinstance(expression, Literal):
            return kind_of(expression.value)
        if isinstance(expression, Variable):
            is_truth = expression.name.lower() in ("true", "false")
            return self.kinds.get(expression.name, Kind.BOOL if is_truth else None)
        name, operands = expression.operator, expression.operands
        if name in ("and", "or", "not"):
            for operand in operands:
                self.condition(operand)
            return Kind.BOOL
        if name == "if":
            self.condition(operands[0])
            return self.alike(operands[1:])
        if name in ("len", "in", *METHODS):
            self.alike(operands, Kind.STR)
            return Kind.INT if name == "len" else Kind.BOOL
        if name in COMPARISONS:
            self.expect_fractions(operands)
            self.alike(operands, None if name in ("==", "!=") else Kind.INT)
            return Kind.BOOL
        if name == "+":
            return self.alike(operands, Kind.INT if self.conditions_count else None)
        if name in ("*", "/"):
            # A count times a price is still a count.
            kinds = [self.alike([operand], Kind.INT) for operand in operands]
            return Kind.REAL if name == "/" or Kind.REAL in kinds else Kind.INT
        shared = self.alike(operands, Kind.INT)
        return Kind.INT if name in ("//", "int") else shared
