"""Any tree as an ACTS text model."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from fewest.formats.flat.acts import ANY_VALUE, INTEGER, without_comment
from fewest.formats.trees.rule_writing import RuleWriter, one_line, own_strengths
from fewest.trees.flatten import flatten
from fewest.trees.formulas import Arithmetic, Compare, Term, ValueOf
from fewest.trees.model import IncludedTest, TreeModel
from fewest.trees.nodes import Node
from fewest.trees.parameters import Parameter

_DEFAULT_STRENGTH = 2
_JAVA_INTEGERS = range(-(2**31), 2**31)
_OPERATORS = {"+": "+", "-": "-", "*": "*", "quot": "/", "rem": "%"}


def write_acts(model: TreeModel) -> str:
    return _ActsWriter(flatten(model)).text()


def _identifier(name: str) -> str:
    """The name with underscores for whatever a constraint could not hold."""
    identifier = re.sub(r"\W", "_", name)
    usable = re.match(r"[^\W\d]", identifier) and identifier.lower() not in ("true", "false")
    return identifier if usable else f"_{identifier}"


def _is_integer(label: str) -> bool:
    return (
        bool(INTEGER.fullmatch(label)) and label == str(int(label)) and int(label) in _JAVA_INTEGERS
    )


def _type_of(parameter: Parameter) -> str:
    if sorted(parameter.labels) == ["false", "true"]:
        return "boolean"
    return "int" if all(map(_is_integer, parameter.labels)) else "enum"


class _ActsWriter(RuleWriter):
    target = "ACTS's text format"
    conjunction = " && "
    disjunction = " || "

    def __init__(self, model: TreeModel) -> None:
        super().__init__(model)
        self.types = {parameter.node: _type_of(parameter) for parameter in model.parameters}
        self.names = {
            parameter.node: _identifier(parameter.column) for parameter in model.parameters
        }

    def text(self) -> str:
        model = self.model
        if not model.parameters:
            raise self.refusal("a tree that offers no choice", model.root.location)
        header = [",".join(self.names.values())] if model.included else []
        sections = {
            "System": [f"Name: {_identifier(PurePath(model.file or 'model').stem)}"],
            "Parameter": list(self._parameters()),
            "Relation": list(self._relations()),
            "Constraint": list(self.rule_lines("--")),
            "Test Set": header + [self._test_row(test) for test in model.included],
        }
        blocks = ("\n".join((f"[{name}]", *lines)) for name, lines in sections.items() if lines)
        return "\n\n".join(blocks) + "\n"

    def _parameters(self) -> Iterator[str]:
        columns: dict[str, str] = {}
        for parameter in self.model.parameters:
            node, name = parameter.node, self.names[parameter.node]
            if columns.setdefault(name, parameter.column) != parameter.column:
                what = f"both '{columns[name]}' and '{parameter.column}', as each becomes {name}"
                raise self.refusal(what, node.location)
            self._require_plain(parameter)
            if name != parameter.column:
                yield f"-- {name} stands for '{one_line(parameter.column)}'"
            yield f"{name} ({self.types[node]}) : {', '.join(parameter.labels)}"

    def _require_plain(self, parameter: Parameter) -> None:
        column = parameter.column
        if parameter.node.result:
            raise self.refusal(f"the result column '{column}'", parameter.node.location)
        if len(set(parameter.labels)) < len(parameter.labels):
            raise self.refusal(f"two values of '{column}' with one name", parameter.node.location)
        for index, (node, label) in enumerate(zip(parameter.values, parameter.labels, strict=True)):
            unreadable = (
                re.search(r'[,"\n\r]', label) or without_comment(f". {label}") != f". {label}"
            )
            faults = {
                "the invalid value": parameter.is_invalid(index),
                "the weight of the value": parameter.weight(index) != 1,
                "the aliases of the value": node.aliases,
                "the name of the value": unreadable or label != label.strip() or not label,
            }
            if fault := next((what for what, found in faults.items() if found), None):
                raise self.refusal(f"{fault} '{label}' of '{column}'", node.location)

    def _relations(self) -> Iterator[str]:
        strengths = own_strengths(self.model)
        groups: list[tuple[Sequence[Node], int]] = [
            ([node for node, own in strengths.items() if own >= level], level)
            for level in sorted(set(strengths.values()) - {0})
        ]
        groups += ((focus.parameters, focus.strength) for focus in self.model.focuses)
        relations = dict.fromkeys((tuple(nodes), level) for nodes, level in groups)
        if list(relations) == [(tuple(strengths), _DEFAULT_STRENGTH)]:
            return
        yield "-- ACTS obeys these when it is run with -Ddoi=-1"
        for number, (nodes, strength) in enumerate(relations, 1):
            names = ", ".join(self.names[node] for node in nodes)
            yield f"R{number} : ({names}, {min(strength, len(nodes))})"

    def _test_row(self, test: IncludedTest) -> str:
        cells = [ANY_VALUE] * len(self.model.parameters)
        for node in test.values:
            parameter, value = self.model.position_of[node]
            cells[parameter] = label = self.model.parameters[parameter].labels[value]
            if label == ANY_VALUE or (parameter == 0 and label.startswith(("--", "["))):
                raise self.refusal(f"the value '{label}' in a test", test.location)
        return ",".join(cells)

    def test(self, parameter: Parameter, values: Sequence[int], wanted: bool) -> list[str]:
        quote = '"' if self.types[parameter.node] == "enum" else ""
        subject = f"{self.names[parameter.node]} {'=' if wanted else '!='}"
        return [f"{subject} {quote}{parameter.labels[value]}{quote}" for value in values]

    def comparison(self, formula: Compare) -> str | None:
        left, right = self._term(formula.left), self._term(formula.right)
        return f"{left} {formula.comparison} {right}" if left and right else None

    def _term(self, term: Term) -> str | None:
        match term:
            case int() if term in _JAVA_INTEGERS:
                return str(term)
            case ValueOf(node, table) if self.types[node] == "int":
                labels = self.model.parameter_of[node].labels
                return self.names[node] if table == tuple(map(int, labels)) else None
            case Arithmetic(operator, operands) if operator in _OPERATORS:
                # Here a division by zero makes a comparison false; ACTS promises nothing.
                safe = all(isinstance(divisor, int) and divisor for divisor in operands[1:])
                texts = [text for operand in operands if (text := self._term(operand))]
                if len(texts) == len(operands) and (safe or operator not in ("quot", "rem")):
                    return f"({f' {_OPERATORS[operator]} '.join(texts)})"
        return None

    def negative(self, text: str) -> str:
        return f"!({text})"

    def statement(self, condition: str | None, consequence: str) -> str:
        return f"{condition} => {consequence}" if condition else consequence
