"""The values that a machine's variables hold, and their types."""

import re
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

from fewest.core.errors import NOWHERE, LimitError, Location, ModelError, did_you_mean
from fewest.core.numbers import LITERAL, parse_number

# Reals are exact fractions. A symbol is the string that names it.
Value = bool | int | Fraction | str
Number = int | Fraction

# No number in a model, or computed by one, may have more digits than this.
MAX_DIGITS = 100
MAX_NUMBER = 10**MAX_DIGITS
_MAX_EXPONENT_LENGTH = len(f"-{MAX_DIGITS}")

_TYPE = re.compile(rf"(\w+)?\s*(?:({LITERAL.pattern})?\s*\.\.\s*({LITERAL.pattern})?)?")


class Kind(StrEnum):
    INT = "int"
    REAL = "real"
    BOOL = "bool"
    STR = "str"

    @property
    def is_number(self) -> bool:
        return self in (Kind.INT, Kind.REAL)


_KIND_NAMES = {kind.value: kind for kind in Kind} | {
    "integer": Kind.INT,
    "float": Kind.REAL,
    "boolean": Kind.BOOL,
    "string": Kind.STR,
}


@dataclass(frozen=True, slots=True)
class Type:
    """A kind of value, narrowed by inclusive bounds or, for `STR`, to a list of symbols."""

    kind: Kind
    low: Number | None = None
    high: Number | None = None
    symbols: tuple[str, ...] = ()

    @property
    def default(self) -> Value:
        """What a variable holds before it is written: 0 or the nearest bound, False, or text."""
        if self.kind is Kind.BOOL:
            return False
        if self.kind is Kind.STR:
            return self.symbols[0] if self.symbols else ""
        if self.low is not None and self.low > 0:
            return self.low
        return self.high if self.high is not None and self.high < 0 else 0

    def holds(self, value: Value) -> bool:
        if isinstance(value, str):
            return self.kind is Kind.STR and (not self.symbols or value in self.symbols)
        if isinstance(value, bool):
            return self.kind is Kind.BOOL
        return (
            (self.kind is Kind.REAL or (self.kind is Kind.INT and value.denominator == 1))
            and (self.low is None or value >= self.low)
            and (self.high is None or value <= self.high)
        )

    def __str__(self) -> str:
        if self.symbols:
            return f"[{', '.join(self.symbols)}]"
        if self.low is None and self.high is None:
            return self.kind.value
        low, high = ("" if end is None else show_value(end) for end in (self.low, self.high))
        return f"{self.kind.value} {low}..{high}"


def same_value(left: Value, right: Value) -> bool:
    """To Python, `True` is 1. A system shows them differently."""
    return left == right and isinstance(left, bool) == isinstance(right, bool)


def kind_of(value: Value) -> Kind:
    if isinstance(value, bool):
        return Kind.BOOL
    if isinstance(value, str):
        return Kind.STR
    return Kind.INT if isinstance(value, int) else Kind.REAL


def parse_type(text: str, location: Location = NOWHERE) -> Type:
    """Read `int`, `int 0..400`, `real 0..`, `bool` or `str`."""
    text = text.strip()
    match = _TYPE.fullmatch(f"int {text}" if re.match(r"[-+.\d]", text) else text)
    kind = _KIND_NAMES.get((match[1] or "").lower()) if match else None
    if match is None or kind is None:
        raise ModelError(
            f"'{text}' is not a type: write int, int 0..400, real, bool, str or a list of symbols."
            + did_you_mean(text, _KIND_NAMES),
            location,
        )
    low, high = (number_literal(end, location) if end else None for end in match.group(2, 3))
    ends = [end for end in (low, high) if end is not None]
    if not all(Type(kind).holds(end) for end in ends):
        raise ModelError(f"The bounds in '{text}' are not values of type {kind}.", location)
    if ends != sorted(ends):
        raise ModelError(f"The range '{text}' is empty.", location)
    return Type(kind, low, high)


def number_literal(text: str, location: Location = NOWHERE) -> Number | None:
    """The exact number that `text` spells, if any. A point or an exponent makes it a real."""
    if not LITERAL.fullmatch(text):
        return None
    digits, _, exponent = text.lower().partition("e")
    too_long = len(digits) > MAX_DIGITS or len(exponent) > _MAX_EXPONENT_LENGTH
    if too_long or abs(int(exponent or 0)) > MAX_DIGITS:
        raise too_many_digits(location)
    number = parse_number(text, LITERAL)
    return Fraction(number) if number is not None and ("." in text or exponent) else number


def too_many_digits(location: Location) -> LimitError:
    return LimitError(f"A number may have at most {MAX_DIGITS} digits.", location)


def to_value(given: object, kind: Kind | None = None, location: Location = NOWHERE) -> Value:
    """A value from Python data or from text as typed, read as `kind` where that is known."""
    if isinstance(given, bool | int | Fraction):
        return given
    if not isinstance(given, str | float):
        raise ModelError(f"Expected a number, True, False or text, but found {given!r}.", location)
    text = str(given)
    if kind is Kind.STR:
        return text
    truths = {"true": True, "false": False}
    if kind is Kind.BOOL:
        truths |= {"yes": True, "on": True, "1": True, "no": False, "off": False, "0": False}
    if (truth := truths.get(text.strip().lower())) is not None:
        return truth
    number = number_literal(text.strip(), location)
    if number is None:
        return text
    return int(number) if kind is Kind.INT and number.denominator == 1 else number


def as_double(number: Number | float) -> Number:
    """The nearest double, held as the shortest decimal that names it. So 0.1 stays 0.1."""
    held = Fraction(repr(float(number)))
    return int(held) if isinstance(number, int) else held


def to_plain(value: Value) -> bool | int | float | str:
    """The value as JSON and test code take it: a fraction becomes a float."""
    return float(value) if isinstance(value, Fraction) else value


def show_value(value: Value) -> str:
    """The value as it is written in an expression."""
    return repr(to_plain(value))
