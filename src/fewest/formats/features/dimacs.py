"""DIMACS CNF as a feature model. A comment `c 7 NAME` names variable 7."""

import re

from fewest.core.errors import LimitError, Location, ModelError
from fewest.core.source_text import SourceText
from fewest.formats.trees.rule_grammar import excerpt
from fewest.trees.formulas import Formula, Not, Rule, any_of
from fewest.trees.model import TreeModel
from fewest.trees.nodes import MAX_NODES, Node, NodeKind, feature

# A feature is three nodes.
MAX_VARIABLES = MAX_NODES // 3

_HEADER = re.compile(r"p\s+cnf\s+([0-9]{1,18})\s+([0-9]{1,18})", re.IGNORECASE)
# Some tools put `$` after the number of a variable that they made up.
_NAME = re.compile(r"[cC]\s+([0-9]{1,18})\$?\s+(\S.*)")
_LITERAL = re.compile(r"[-+]?[0-9]{1,18}")

_Line = tuple[str, Location]


def read_dimacs(text: str, file: str | None) -> TreeModel:
    names: dict[int, _Line] = {}
    body: list[_Line] = []
    for number, written in enumerate(text.split("\n"), 1):
        line = written.strip()
        column = len(written) - len(written.lstrip()) + 1
        if line == "%":  # ends the clauses in the SATLIB collection
            break
        if named := _NAME.fullmatch(line):
            names[int(named[1])] = (named[2], Location(file, number, column + named.start(2)))
        elif line and line[0] not in "cC":
            body.append((line, Location(file, number, column)))
    first_line, location = body[0] if body else ("", Location(file))
    header = _HEADER.fullmatch(first_line)
    if not header or not int(header[1]):
        raise ModelError("Expected the header 'p cnf VARIABLES CLAUSES'.", location)
    if int(header[1]) > MAX_VARIABLES:
        raise LimitError(f"The model has more than {MAX_VARIABLES:,} variables.", location)
    features = _features(int(header[1]), names, location)
    rules = _clauses(body[1:], features)
    if len(rules) < int(header[2]):
        cause = f"The header promises {header[2]} clauses, but the file has {len(rules)}."
        raise ModelError(cause, location)
    covers = dict.fromkeys(("concrete", "leaves", "all"), features)
    return TreeModel(Node("", NodeKind.AND, features), rules, file=file, covers=covers)


def _features(count: int, names: dict[int, _Line], header: Location) -> list[Node]:
    features: dict[str, Node] = {}
    for variable in range(1, count + 1):
        name, location = names.get(variable, (str(variable), header))
        if name in features:
            raise ModelError(f"Two variables are named '{name}'.", location)
        features[name] = feature(name, location)
    return list(features.values())


def _clauses(lines: list[_Line], features: list[Node]) -> list[Rule]:
    literals: dict[int, tuple[Formula, str]] = {}
    for variable, node in enumerate(features, 1):
        literals[variable] = (node.children[0], node.name)
        literals[-variable] = (Not(node.children[0]), f"!{node.name}")
    rules = []
    clause: list[tuple[Formula, str]] = []

    def close(location: Location) -> None:
        text = " | ".join(word for _, word in clause) or "an empty clause"
        rules.append(Rule(any_of(formula for formula, _ in clause), text, location))
        clause.clear()

    for line, location in lines:
        for index, word in enumerate(line.split()):
            if not _LITERAL.fullmatch(word):
                raise ModelError(
                    f"'{excerpt(word)}' is not a literal.", _place(line, index, location)
                )
            if (literal := int(word)) == 0:
                close(location)
            elif literal in literals:
                clause.append(literals[literal])
            else:
                cause = f"There is no variable {abs(literal)}: the header declares {len(features)}."
                raise ModelError(cause, _place(line, index, location))
    if clause:
        close(lines[-1][1])
    return rules


def _place(line: str, index: int, location: Location) -> Location:
    """Where word number `index` of a line starts."""
    return SourceText(line, location).at([*re.finditer(r"\S+", line)][index].start())
