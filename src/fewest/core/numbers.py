"""Reads decimal numbers exactly."""

import re
from fractions import Fraction

# In a tree, where a value such as `3_10` is a name. The bounds keep hostile numbers cheap.
DECIMAL = re.compile(r"[+-]?(\d{1,400}(\.\d{0,400})?|\.\d{1,400})([eE][+-]?\d{1,3})?", re.ASCII)
# In a machine, where `1_000` is a number as in Python, and `5.` would make `5..9` ambiguous.
LITERAL = re.compile(r"[-+]?(?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?")


def parse_number(text: str, syntax: re.Pattern[str] = DECIMAL) -> int | Fraction | None:
    """The exact value of a decimal such as `-2`, `0.1` or `1e3`; None for any other text."""
    if not syntax.fullmatch(text):
        return None
    if text.isdecimal():
        return int(text)
    number = Fraction(text)
    return number.numerator if number.denominator == 1 else number
