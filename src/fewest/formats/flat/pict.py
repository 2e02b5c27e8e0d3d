"""PICT models: parameters, then sub-models, then constraints."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from fewest.core.errors import Location, ModelError, did_you_mean
from fewest.core.source_text import SourceText, lines_of
from fewest.core.wording import counted
from fewest.formats.flat.pict_constraints import read_constraints
from fewest.formats.flat.pict_parameters import ParameterList, PictDialect, whole_part
from fewest.formats.trees.rule_grammar import excerpt
from fewest.trees.formulas import Rule
from fewest.trees.model import Focus, TreeModel
from fewest.trees.nodes import Node, NodeKind

DEFAULT_STRENGTH = 2

_OPENING = r"(?:IF|NOT|[(\s])"
BEGINS_CONSTRAINT = re.compile(
    rf"(?:{_OPENING}|[-+]|[0-9.]++\s*+[-+*/%<>=]++)*+"
    r"(?:\[(?![^\]]*\]\s*:)|Is(?:Negative|Positive)\s*\((?![^)]*\)\s*:))"
    rf"|{_OPENING}++$"
    r"|IF\b(?![^:]*:).*\bTHEN\b",
    re.IGNORECASE,
)
_SUB_MODEL = re.compile(r"\{(?P<members>[^}]*)\}(?P<rest>.*)")


@dataclass(frozen=True, slots=True)
class SubModel:
    parameters: Sequence[Node]
    strength: int | None


@dataclass(frozen=True)
class PictModel:
    """A model as written, before a strength settles what its sub-models ask for."""

    root: Node
    sub_models: Sequence[SubModel]
    rules: Sequence[Rule]
    warnings: Sequence[str]
    file: str | None
    dialect: PictDialect

    @property
    def highest_strength(self) -> int:
        """How many things are combined, a sub-model counting as one."""
        grouped = {node for sub_model in self.sub_models for node in sub_model.parameters}
        loose = [node for node in self.root.children if not node.result and node not in grouped]
        return len(self.sub_models) + len(loose)

    def tree(self, strength: int | None = None) -> TreeModel:
        """The model to run at `strength`, or at one that is chosen later."""
        default = strength or DEFAULT_STRENGTH
        focuses = [
            # A sub-model with no strength of its own must not hold a later, higher one down.
            Focus(sub.parameters, sub.strength or default, bool(sub.strength or strength))
            for sub in self.sub_models
        ]
        return TreeModel(
            self.root,
            self.rules,
            file=self.file,
            strength=default,
            focuses=focuses,
            invalid_marker=self.dialect.negative_marker,
            warnings=self.warnings,
        )


def read_pict(text: str, file: str | None) -> TreeModel:
    return parse_pict(text, file, PictDialect()).tree()


def parse_pict(
    text: str, file: str | None, dialect: PictDialect, *, as_pict: bool = False
) -> PictModel:
    """With `as_pict`, just what PICT refuses is an error, and its traps draw warnings."""
    lines = [line for line in lines_of(text, file) if line.text.lstrip()[:1] not in ("", "#")]
    begins = (n for n, line in enumerate(lines) if BEGINS_CONSTRAINT.match(line.text.strip()))
    first_constraint = next(begins, len(lines))
    warnings: list[str] = []
    parameters = ParameterList(dialect, warnings, as_pict=as_pict)
    sub_models: list[SubModel | None] = []
    for line in map(SourceText.stripped, lines[:first_constraint]):
        if written := _SUB_MODEL.fullmatch(line.text):
            sub_models.append(_sub_model(line, written, parameters))
        elif sub_models:
            raise ModelError(
                f"'{excerpt(line.text)}' is not a sub-model or a constraint. "
                "Parameters come first, and a sub-model is written '{ A, B } @ 2'.",
                line.location,
            )
        else:
            parameters.add(line.text, line.location)
    if all(node.result for node in parameters.nodes):
        raise ModelError("The model has no parameters to combine.", Location(file))
    rules = read_constraints(lines[first_constraint:], parameters)
    root = Node("", NodeKind.AND, parameters.nodes)
    return PictModel(root, [sub for sub in sub_models if sub], rules, warnings, file, dialect)


def _sub_model(
    line: SourceText, written: re.Match[str], parameters: ParameterList
) -> SubModel | None:
    members = line.stripped(*written.span("members"))
    rest, rest_location, _ = line.stripped(*written.span("rest"))
    if not members.text:
        raise ModelError("This sub-model names no parameters.", line.location)
    # Members may be listed with commas whatever separates the values.
    has_commas = "," in members.text or parameters.find(members.text)
    nodes = []
    for member in members.split("," if has_commas else parameters.dialect.separator):
        name, location, _ = member.stripped()
        if column := parameters.find(name):
            nodes.append(column.parameter)
            continue
        hint = did_you_mean(name, (node.name for node in parameters.nodes))
        cause = f"There is no parameter '{name}'.{hint}"
        if not parameters.as_pict:
            raise ModelError(cause, location)
        parameters.warnings.append(f"{location}: {cause} The sub-model is skipped.")
        return None
    strength = whole_part(rest[1:]) if rest.startswith("@") else None
    if rest and (strength is None or strength < 1):
        cause = f"A sub-model ends with '@' and a strength of 1 or more, not '{excerpt(rest)}'."
        raise ModelError(cause, rest_location)
    if parameters.as_pict and strength and strength > len(set(nodes)):
        size = counted(len(set(nodes)), "parameter")
        raise ModelError(
            f"The order is larger than the sub-model, which has {size}.", rest_location
        )
    combined = [node for node in dict.fromkeys(nodes) if not node.result]
    return SubModel(combined, strength) if combined else None
