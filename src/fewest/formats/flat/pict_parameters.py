"""The parameter lines of a PICT model."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from fewest.core.errors import LimitError, Location, ModelError
from fewest.formats.trees.rule_grammar import excerpt, split_number
from fewest.formats.trees.shape import RANGE
from fewest.trees.formulas import Number, ValueOf
from fewest.trees.nodes import MAX_NODES, Node, NodeKind

RESULT_PREFIX = "$"

# What C's `strtod` reads, less the sign.
UNSIGNED_NUMBER = (
    r"0x(?:[0-9a-f]+(?:\.[0-9a-f]*)?|\.[0-9a-f]+)(?:p[-+]?[0-9]+)?"
    r"|(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf(?:inity)?|nan"
)
_NUMBER = re.compile(f"[-+]?(?:{UNSIGNED_NUMBER})", re.IGNORECASE | re.ASCII)
# Whole numbers this long stay exact, where a double would take neighbours for equal.
_EXACT_INTEGER = re.compile(r"[-+]?[0-9]{1,40}")
# PICT holds a weight in 32 bits.
MAX_WEIGHT = 2**32 - 1


@dataclass(frozen=True, slots=True)
class PictDialect:
    """The options that change how a model is read."""

    separator: str = ","
    alias_separator: str = "|"
    negative_marker: str = "~"
    case_sensitive: bool = False

    def fold(self, text: str) -> str:
        """The form in which text is compared: capitals, a letter for a letter."""
        if self.case_sensitive:
            return text
        capitals = text.upper()
        if len(capitals) == len(text):
            return capitals
        return "".join(letter.upper() if len(letter.upper()) == 1 else letter for letter in text)


@dataclass(frozen=True, slots=True)
class WrittenValue:
    names: tuple[str, ...]
    negative: bool = False
    weight: int = 1


def c_number(text: str) -> Number | None:
    """The number that PICT takes `text` for, if any."""
    text = text.strip()
    if _EXACT_INTEGER.fullmatch(text):
        return int(text)
    if not _NUMBER.fullmatch(text):
        return None
    try:
        double = float.fromhex(text) if "x" in text.lower() else float(text)
    except OverflowError:
        double = -math.inf if text.startswith("-") else math.inf
    if not math.isfinite(double):
        return double
    return int(double) if double.is_integer() else Fraction(repr(double))


def whole_part(text: str) -> int | None:
    """The number in `text` with its fraction dropped, as PICT reads strengths and weights."""
    number = c_number(text)
    return None if number is None or isinstance(number, float) else int(number)


def split_strength(heading: str) -> tuple[str, int | None]:
    """`Name @ 3` as its name and its strength. Any other `@` is part of the name."""
    name, _, rest = heading.partition("@")
    strength = whole_part(rest)
    if strength is None:
        return heading.strip(), None
    return name.strip(), strength if strength > 0 else None


def parse_value(text: str, dialect: PictDialect) -> WrittenValue:
    text, weight = text.strip(), 1
    if text.endswith(")") and "(" in text:
        before, _, inside = text[:-1].rpartition("(")
        if number := whole_part(inside):
            text, weight = before, min(max(number, 1), MAX_WEIGHT)
    first, *aliases = (name.strip() for name in text.split(dialect.alias_separator))
    negative = first.startswith(dialect.negative_marker)
    return WrittenValue((first[1:].strip() if negative else first, *aliases), negative, weight)


class ParameterList:
    """The parameters read so far, each with what constraints see of its values."""

    def __init__(self, dialect: PictDialect, warnings: list[str], *, as_pict: bool = False) -> None:
        self.dialect, self.as_pict = dialect, as_pict
        self.warnings = warnings
        self._columns: dict[str, ValueOf] = {}
        self._written: dict[str, list[WrittenValue]] = {}
        self._value_count = 0

    @property
    def nodes(self) -> list[Node]:
        return [column.parameter for column in self._columns.values()]

    def find(self, name: str) -> ValueOf | None:
        return self._columns.get(self.dialect.fold(name))

    def add(self, line: str, location: Location) -> None:
        heading, found, listed = line.partition(":" if ":" in line else self.dialect.separator)
        if not found:
            raise ModelError(
                f"'{excerpt(line)}' is not a parameter, a sub-model or a constraint. "
                "A parameter is written 'Name: value, value'.",
                location,
            )
        name, strength = split_strength(heading)
        if earlier := self.find(name):
            line_number = earlier.parameter.location.line
            raise ModelError(f"'{name}' is already a parameter, at line {line_number}.", location)
        values = self._values(listed, location)
        result = name.startswith(RESULT_PREFIX)
        if not result and all(value.negative for value in values):
            raise ModelError(f"Every value of '{name}' is negative; one must not be.", location)
        leaves = [self._leaf(value, result, location) for value in values]
        node = Node(name, NodeKind.XOR, leaves, location=location, strength=strength, result=result)
        names = [value.names[0] for value in values]
        numbers = [c_number(name) for name in names]
        meanings = map(self.dialect.fold, names) if None in numbers else numbers
        self._columns[self.dialect.fold(name)] = ValueOf(node, tuple(meanings))
        self._written[self.dialect.fold(name)] = values

    def _values(self, listed: str, location: Location) -> list[WrittenValue]:
        # No output could tell identical values apart, so a repeat only adds its weight.
        weights: dict[tuple[tuple[str, ...], bool], int] = {}
        texts = [text.strip() for text in listed.split(self.dialect.separator)]
        for text in texts:
            reused = text.startswith("<") and text.endswith(">")
            earlier = self._written.get(self.dialect.fold(text[1:-1])) if reused else None
            for value in earlier or [parse_value(text, self.dialect)]:
                key = (value.names, value.negative)
                weights[key] = min(weights.get(key, 0) + value.weight, MAX_WEIGHT)
                self._value_count += 1
            if self._value_count > MAX_NODES:
                raise LimitError(f"The model has more than {MAX_NODES:,} values.", location)
        self.warnings += (f"{location}: {trap}" for trap in self._traps(texts))
        if self.dialect.separator == "," and (split := split_number(listed)):
            if not self.as_pict:
                raise ModelError(split, location)
            self.warnings.append(f"{location}: {split}")
        return [WrittenValue(names, negative, n) for (names, negative), n in weights.items()]

    def _leaf(self, value: WrittenValue, result: bool, location: Location) -> Node:
        if result and value.negative:
            # A result is an outcome, not an input: it shows its marker but spoils no test.
            marked = tuple(self.dialect.negative_marker + name for name in value.names)
            value = replace(value, names=marked, negative=False)
        name, *aliases = value.names
        return Node(
            name, location=location, weight=value.weight, invalid=value.negative, aliases=aliases
        )

    def _traps(self, texts: list[str]) -> Iterator[str]:
        """Readings that scripts may rely on, but that the author probably did not mean."""
        if len(texts) == 1 and RANGE.fullmatch(texts[0]):
            yield f"PICT has no ranges, so '{texts[0]}' is one value."
        if "" in texts:
            yield "One of the values is empty. A separator at the end of a line adds such a value."
        if halved := next((t for t in texts if t.startswith('"') and t.count('"') == 1), None):
            yield f"Quotes do not protect a separator, so {halved} is a value of its own."
        if noted := next((text for text in texts if re.search(r"\s#", text)), None):
            yield f"A comment needs its own line, so '{noted}' is one value."
        for text in texts:
            name = parse_value(text, self.dialect).names[-1] if text.endswith(")") else text
            if name and text[: text.rfind("(")].endswith(name) and not text.endswith(name):
                yield f"'{text}' is read as '{name}' with a weight. To keep it, add ' (1)'."
                break
