"""Runs a chart's code symbolically, collecting one flat transition's actions and outputs."""

from collections.abc import Callable
from dataclasses import dataclass, field

from fewest.core.errors import Location, ModelError
from fewest.machines.language import expressions as flat
from fewest.machines.language.expressions import Expression, Literal
from fewest.machines.language.rewriting import check_size, fold
from fewest.machines.statecharts.chart import Assign, Branch, Code, Emit, Raise, Send
from fewest.machines.statecharts.paths import Path


@dataclass
class Effects:
    path: Path
    # Settles what depends on the step: which states are active, and the current event.
    resolve: Callable[[Expression, Location], Expression]
    listens_to: Callable[[str], bool]
    body: list[flat.Assign | flat.Emit] = field(default_factory=list)
    raised: list[str] = field(default_factory=list)
    sent: list[str] = field(default_factory=list)
    # Each assigned variable, in terms of the values before the step.
    values: dict[str, Expression] = field(default_factory=dict)

    def value(self, term: Expression, location: Location) -> Expression:
        """`term` at this point of the step, in terms of the values before the step."""
        return check_size(fold(self.resolve(term, location), self.values), location)

    def run(self, code: Code) -> None:
        self.path.work += 2 * len(code)
        for statement in code:
            match statement:
                case Assign(variable, written, location):
                    value = fold(self.resolve(written, location), {})
                    self.body.append(flat.Assign(variable, value))
                    self.values[variable] = fold(value, self.values)
                case Emit(name, arguments, location):
                    resolved = (fold(self.resolve(each, location), {}) for each in arguments)
                    self.body.append(flat.Emit(name, tuple(resolved)))
                case Raise(event):
                    self.raised.append(event)
                case Send():
                    self._send(statement)
                case Branch(condition, then, otherwise, location):
                    holds = self.path.decide(self.value(condition, location))
                    self.run(then if holds else otherwise)

    def _send(self, send: Send) -> None:
        name = self.value(send.name, send.location)
        if not (isinstance(name, Literal) and isinstance(name.value, str) and name.value):
            raise ModelError(
                "An 'eventexpr' that depends on variables is not supported.", send.location
            )
        if send.to_self and self.listens_to(name.value):
            self.sent.append(name.value)
        else:
            self.run((Emit(name.value, send.arguments, send.location),))
