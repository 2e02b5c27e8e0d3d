"""Any tree as a model that PICT itself reads, with its default options."""

import re
from collections.abc import Sequence

from fewest.core.errors import ModelError
from fewest.formats.flat.pict import BEGINS_CONSTRAINT, DEFAULT_STRENGTH
from fewest.formats.flat.pict_parameters import (
    MAX_WEIGHT,
    RESULT_PREFIX,
    ParameterList,
    PictDialect,
    WrittenValue,
    c_number,
    parse_value,
    split_strength,
)
from fewest.formats.trees.rule_grammar import Operand, misordered
from fewest.formats.trees.rule_writing import RuleWriter, own_strengths
from fewest.trees.flatten import flatten
from fewest.trees.formulas import Compare, ValueOf, mentioned
from fewest.trees.model import Focus, TreeModel
from fewest.trees.nodes import Node
from fewest.trees.parameters import ABSENT, Parameter

# PICT takes these for a comment, a sub-model or a constraint.
_NOT_A_PARAMETER = re.compile(r"#|\{[^}]*\}|(?:IF|\().*\[.*\]|\[.*\]", re.IGNORECASE)
_BREAKS_A_CELL = re.compile(r"[\t\n\r]")


def write_pict(model: TreeModel) -> str:
    return _PictWriter(flatten(model)).text()


def _escaped(text: str, closer: str) -> str:
    return text.replace("\\", "\\\\").replace(closer, "\\" + closer)


def _has_two_types(written: Sequence[str]) -> bool:
    """Whether only negative values are text. PICT then refuses every comparison with them."""
    values = [parse_value(text, PictDialect()) for text in written]
    return {value.negative for value in values if c_number(value.names[0]) is None} == {True}


class _PictWriter(RuleWriter):
    target = "PICT"
    conjunction = " AND "
    disjunction = " OR "

    def __init__(self, model: TreeModel) -> None:
        super().__init__(model)
        # Each line is read back, so that the rules are written for what PICT will see.
        self.read_back = ParameterList(PictDialect(), [])
        self.seen: dict[Node, ValueOf] = {}
        named = {node for rule in model.rules for node in mentioned(rule.formula)}
        self.constrained = {above for node in named for above in node.lineage()}
        self.padding_rules: list[str] = []

    def text(self) -> str:
        model = self.model
        if all(parameter.node.result for parameter in model.parameters):
            raise self.refusal("a tree that offers no choice", model.root.location)
        if model.included:
            what = "tests that must be included; it takes them from a seed file"
            raise self.refusal(what, model.included[0].location)
        sub_models = model.focuses if any(focus.exclusive for focus in model.focuses) else ()
        strengths = self._strengths(bool(sub_models))
        blocks = [
            [self._parameter(p, strengths.get(p.node, DEFAULT_STRENGTH)) for p in model.parameters],
            [self._sub_model(focus) for focus in sub_models],
            [*self.padding_rules, *self.rule_lines("#")],
        ]
        return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"

    def _strengths(self, has_sub_models: bool) -> dict[Node, int]:
        """Strengths that ask for all that the model does. They cost fewer rows than sub-models."""
        strengths = own_strengths(self.model)
        if has_sub_models:
            if higher := [node for node, own in strengths.items() if own > DEFAULT_STRENGTH]:
                what = f"a strength above {DEFAULT_STRENGTH} beside sub-models, except by /o"
                raise self.refusal(what, higher[0].location)
            return {}
        for focus in self.model.focuses:
            for node in focus.parameters:
                if node in strengths:
                    wanted = min(focus.strength, len(focus.parameters))
                    strengths[node] = max(strengths[node], wanted)
        # PICT ignores a strength that too few parameters share.
        ranked = sorted(strengths.values(), reverse=True)
        highest = max([DEFAULT_STRENGTH, *(min(rank, own) for rank, own in enumerate(ranked, 1))])
        return {node: min(max(own, 1), highest) for node, own in strengths.items()}

    def _parameter(self, parameter: Parameter, strength: int) -> str:
        node, name = parameter.node, parameter.column
        if node.result and not name.startswith(RESULT_PREFIX):
            name = RESULT_PREFIX + name
        heading = name if strength == DEFAULT_STRENGTH else f"{name} @ {strength}"
        values = [self._value(parameter, index) for index in range(len(parameter.values))]
        padded = node in self.constrained and _has_two_types(values)
        values += [ABSENT] * padded
        line = f"{heading}: {', '.join(values)}".rstrip()
        if (
            re.search("[:\t\n\r]", name)
            or split_strength(heading)[0] != name
            or name.startswith(RESULT_PREFIX) != node.result
            or _NOT_A_PARAMETER.match(line)
            or BEGINS_CONSTRAINT.match(line)
        ):
            raise self.refusal(f"a parameter named '{name}' with these values", node.location)
        try:
            self.read_back.add(line, node.location)
        except ModelError as error:
            what = (
                f"'{name}', as it ignores case and needs a valid value. It would say: {error.cause}"
            )
            raise self.refusal(what.rstrip("."), node.location) from None
        seen = self.read_back.find(name)
        labels = [*parameter.labels, *[ABSENT] * padded]
        if not seen or [value.name for value in seen.parameter.children] != labels:
            raise self.refusal(f"the values of '{name}': one repeats, or is <Name>", node.location)
        self.seen[node] = seen
        if padded:
            self.padding_rules += [
                f"# {ABSENT} is never used: it makes PICT compare every value of {name} as text",
                f'{self._reference(node)} <> "{ABSENT}";',
            ]
        return line

    def _value(self, parameter: Parameter, index: int) -> str:
        node, weight = parameter.values[index], parameter.weight(index)
        names = (parameter.labels[index], *node.aliases)
        if weight != int(weight) or not 1 <= weight <= MAX_WEIGHT:
            raise self.refusal(f"the weight {weight:g}; it takes whole numbers", node.location)
        wanted = WrittenValue(names, parameter.is_invalid(index), int(weight))
        if parameter.node.result:
            wanted = WrittenValue((names[0].removeprefix("~"), *names[1:]), names[0][:1] == "~")
        plain = ("~" if wanted.negative else "") + " | ".join(wanted.names)
        # A weight of 1, written out, protects a name such as `f(2)`.
        for text in (plain, f"{plain} ({wanted.weight})"):
            intact = "," not in text and not _BREAKS_A_CELL.search(text)
            if intact and parse_value(text, PictDialect()) == wanted:
                return text
        what = (
            f"the value '{' | '.join(names)}' of '{parameter.column}': its names cannot hold "
            "a comma, a bar or a tab, or begin with ~ or a space"
        )
        raise self.refusal(what, node.location)

    def _sub_model(self, focus: Focus) -> str:
        names = [self.seen[node].parameter.name for node in focus.parameters]
        for node, name in zip(focus.parameters, names, strict=True):
            if re.search("[,}]", name):
                raise self.refusal(f"the name '{name}' in a sub-model", node.location)
        strength = focus.strength if focus.exclusive else max(focus.strength, DEFAULT_STRENGTH)
        return f"{{ {', '.join(names)} }} @ {min(strength, len(names))}"

    def _reference(self, parameter: Node) -> str:
        return f"[{_escaped(self.seen[parameter].parameter.name, ']')}]"

    def test(self, parameter: Parameter, values: Sequence[int], wanted: bool) -> list[str]:
        meanings = self.seen[parameter.node].table
        chosen = {meanings[value] for value in values}
        # "Not a number" is the one meaning that equals nothing, itself included.
        matched = {
            v for v, meaning in enumerate(meanings) if meaning in chosen and meaning == meaning
        }
        if confused := matched.symmetric_difference(values):
            what = (
                f"this rule, as it cannot single out the value '{parameter.labels[min(confused)]}' "
                f"of '{parameter.column}': it ignores case, and compares numbers by size"
            )
            raise self.refusal(what, self.location)
        labels = [parameter.labels[value] for value in sorted(matched)]
        if isinstance(meanings[0], str):
            marker = "~" if parameter.node.result else ""
            labels = ['"' + _escaped(label.removeprefix(marker), '"') + '"' for label in labels]
        subject = self._reference(parameter.node)
        if len(labels) == 1:
            return [f"{subject} {'=' if wanted else '<>'} {labels[0]}"]
        return [f"{subject} {'IN' if wanted else 'NOT IN'} {{{', '.join(labels)}}}"]

    def comparison(self, formula: Compare) -> str | None:
        sides = [
            self._reference(side.parameter)
            for side in (formula.left, formula.right)
            if isinstance(side, ValueOf) and side.table == self.seen[side.parameter].table
        ]
        if len(set(sides)) < 2:
            return None
        left, right = (
            Operand(side, not isinstance(side.table[0], str), "")
            for side in (formula.left, formula.right)
            if isinstance(side, ValueOf)
        )
        if misordered(left, formula.comparison, right):
            return None
        return f" {formula.comparison.replace('!=', '<>')} ".join(sides)

    def negative(self, text: str) -> str:
        # PICT would take a first constraint that begins with NOT for a parameter.
        return f"(NOT {text})"

    def statement(self, condition: str | None, consequence: str) -> str:
        return f"IF {condition} THEN {consequence};" if condition else f"{consequence};"
