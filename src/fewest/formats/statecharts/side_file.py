"""What a side file adds to a diagram: types, values, and the meaning of its prose."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from fewest.core.errors import Location, ModelError, did_you_mean
from fewest.formats.machines.yaml_reader import read_types, read_values
from fewest.formats.statecharts.chart import Code
from fewest.formats.statecharts.script import parse_code, parse_expression
from fewest.formats.statecharts.vocabulary import identifier
from fewest.formats.yaml_nodes import Node, as_entries, as_fields, as_list, as_text
from fewest.machines.build import Declared
from fewest.machines.language.expressions import Expression
from fewest.machines.language.values import Kind, Type, kind_of, parse_type, to_value

KEYS = (
    *("variables", "inputs", "outputs", "constants", "initial"),
    *("guards", "actions", "events", "diagram"),
)

Meaning = TypeVar("Meaning")


@dataclass(frozen=True)
class Definition(Generic[Meaning]):
    text: str
    meaning: Meaning
    location: Location


def definition_key(text: str) -> str:
    """The same for `card is valid?`, `Card is valid` and `card_is_valid()`."""
    return " ".join(re.findall(r"[^\W_]+|[<>=!+*/%&|≤≥≠]|(?<!\w)-", text.casefold()))


@dataclass
class SideFile:
    # The declared inputs are among the variables.
    variables: dict[str, Declared] = field(default_factory=dict)
    inputs: set[str] = field(default_factory=set)
    # Variables that a test can observe: each assignment to one is also an output.
    outputs: dict[str, Declared] = field(default_factory=dict)
    constants: dict[str, Declared] = field(default_factory=dict)
    initial: dict[str, Declared] = field(default_factory=dict)
    guards: dict[str, Definition[Expression]] = field(default_factory=dict)
    actions: dict[str, Definition[Code]] = field(default_factory=dict)
    # Further inputs to try, such as one that the chart also raises itself.
    events: list[str] = field(default_factory=list)
    # Which of a file's diagrams to read, from 1.
    diagram: int | None = None

    @property
    def given(self) -> set[str]:
        """The names whose values no longer come from the diagram's own declarations."""
        return {*self.constants, *self.initial, *self.inputs}

    @property
    def types(self) -> dict[str, Type]:
        return {n: each.value for n, each in self.variables.items() if isinstance(each.value, Type)}

    @property
    def symbols(self) -> set[str]:
        return {symbol for each in self.types.values() for symbol in each.symbols}

    @property
    def kinds(self) -> dict[str, Kind]:
        return _kinds(self.constants) | {name: each.kind for name, each in self.types.items()}

    @property
    def initial_kinds(self) -> dict[str, Kind]:
        return _kinds(self.initial)

    def check_names(self, used: Iterable[str]) -> None:
        """A misspelt name would leave the real one without its type, and nobody would notice."""
        known = set(used)
        valued = {each.value for each in self.initial.values()}
        for name, given in (self.variables | self.outputs | self.constants | self.initial).items():
            if name not in known and name not in valued:
                hint = did_you_mean(name, known)
                raise ModelError(f"The diagram does not use '{name}'.{hint}", given.location)

    def add(self, document: Node) -> None:
        """Take in one file. What it says replaces what an earlier one said."""
        fields = as_fields(document, "A side file", KEYS)
        self.variables |= _types(fields.get("variables"))
        inputs = _types(fields.get("inputs"))
        self.variables |= inputs
        self.inputs.update(inputs)
        for each in as_list(fields.get("outputs")):
            name = as_text(each, "An output")
            self.outputs[identifier(name)] = Declared(name, each.location)
        self.constants |= _renamed(read_values(fields.get("constants"), "'constants'"))
        self.initial |= _renamed(read_values(fields.get("initial"), "'initial'"))
        self.guards |= _definitions(fields, "guards", parse_expression)
        self.actions |= _definitions(fields, "actions", parse_code)
        self.events += [as_text(node, "An event") for node in as_list(fields.get("events"))]
        if node := fields.get("diagram"):
            number = to_value(as_text(node, "'diagram'"), Kind.INT, node.location)
            if not isinstance(number, int) or number < 1:
                raise ModelError("'diagram' must be a number from 1.", node.location)
            self.diagram = number


def _kinds(values: dict[str, Declared]) -> dict[str, Kind]:
    return {name: kind_of(each.read()) for name, each in values.items()}


def _renamed(section: dict[str, Declared]) -> dict[str, Declared]:
    """A side file may say `bulb.count`, as the diagram does."""
    return {identifier(name): given for name, given in section.items()}


def _types(section: Node | None) -> dict[str, Declared]:
    return {
        name: Declared(_type(given), given.location)
        for name, given in _renamed(read_types(section)).items()
    }


def _type(given: Declared) -> Type:
    if isinstance(given.value, list) and given.value:
        return Type(Kind.STR, symbols=tuple(dict.fromkeys(given.value)))
    return parse_type(str(given.value), given.location)


def _definitions(
    fields: dict[str, Node], key: str, parse: Callable[[str, Location], Meaning]
) -> dict[str, Definition[Meaning]]:
    return {
        definition_key(name.text): Definition(
            name.text, parse(as_text(node, f"'{name.text}'"), node.location), name.location
        )
        for name, node in as_entries(fields.get(key), f"'{key}'")
    }
