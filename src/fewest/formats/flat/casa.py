"""CASA's pair of files: sizes in a `.citmodel`, clauses in a `.constraints`."""

import re
from dataclasses import replace

from fewest.core.errors import LimitError, Location, ModelError
from fewest.formats.registry import Source
from fewest.formats.trees.rule_grammar import excerpt
from fewest.trees.formulas import Not, Rule, any_of
from fewest.trees.model import TreeModel
from fewest.trees.nodes import MAX_NODES, Node, NodeKind

CONSTRAINTS_SUFFIX = ".constraints"


class _Words:
    """The numbers and signs of a file, whose line breaks mean nothing."""

    def __init__(self, text: str, file: str | None) -> None:
        self.location = Location(file)
        self._words = (
            (word[0], Location(file, number, word.start() + 1))
            for number, line in enumerate(text.split("\n"), 1)
            for word in re.finditer(r"[-+]|[^-+\s]+", line)
        )

    def take(self, what: str, pattern: str) -> str:
        word, self.location = next(self._words, ("", self.location))
        if not re.fullmatch(pattern, word):
            found = f"'{excerpt(word)}'" if word else "the end of the file"
            raise ModelError(f"Expected {what}, but found {found}.", self.location)
        return word

    def number(self, what: str) -> int:
        return int(self.take(what, "[0-9]{1,18}"))

    def positive(self, what: str) -> int:
        return int(self.take(f"{what} (1 or more)", "[1-9][0-9]{0,17}"))

    def finish(self, after: str) -> None:
        self.take(f"nothing after {after}", "")


def read_casa(text: str, file: str | None, constraints: Source | None = None) -> TreeModel:
    """`constraints` is the second file, if there is one.

    Parameters are named `p0`, `p1`..., and the values of each `0`, `1`...
    """
    words = _Words(text, file)
    strength = words.positive("the strength")
    parameters: list[Node] = []
    values: list[Node] = []
    for index in range(words.positive("the number of parameters")):
        size = words.positive(f"the number of values of p{index}")
        if len(values) + size > MAX_NODES:
            raise LimitError(f"The model has more than {MAX_NODES:,} values.", words.location)
        leaves = [Node(str(value), data=value) for value in range(size)]
        parameters.append(Node(f"p{index}", NodeKind.XOR, leaves, location=words.location))
        values += leaves
    words.finish("the last parameter")
    root = Node("", NodeKind.AND, parameters)
    if constraints is None:
        warning = f"There is no {CONSTRAINTS_SUFFIX} file beside the model, so it has no rules."
        return TreeModel(root, file=file, strength=strength, warnings=[warning])
    rules = _clauses(_Words(*constraints), values) if constraints[0].strip() else []
    return TreeModel(root, rules, file=file, strength=strength)


def _clauses(words: _Words, values: list[Node]) -> list[Rule]:
    rules = []
    for _ in range(words.number("the number of clauses")):
        terms = []
        for _ in range(words.number("the length of a clause")):
            wanted = words.take("'+' or '-'", "[-+]") == "+"
            index = words.number("the number of a value")
            if index >= len(values):
                cause = f"There is no value {index}: they go from 0 to {len(values) - 1}."
                raise ModelError(cause, words.location)
            terms.append((wanted, values[index]))
        formula = any_of(value if wanted else Not(value) for wanted, value in terms)
        text = " or ".join(f"{'' if wanted else 'not '}{value.path}" for wanted, value in terms)
        rules.append(Rule(formula, text or "an empty clause", replace(words.location, column=None)))
    words.finish("the last clause")
    return rules
