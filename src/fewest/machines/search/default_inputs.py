"""The value that an input gets where nothing stands in the way."""

import math
from fractions import Fraction

from fewest.machines.language.values import Kind, Type, Value

# Primes, so that a wrong operator shows. Larger ones come first, as a balance before its debits.
_NUMBERS = (47, 97, 83, 71, 13, 7, 5, 11, 3, 17, 19, 23, 29, 31, 37, 41, 43, 53, 59, 61, 67)


def favourite(name: str, of: Type, turn: int) -> Value:
    """A value of the type, which differs from turn to turn."""
    if of.kind is Kind.BOOL:
        return turn % 3 != 2
    if of.kind is Kind.STR:
        return of.symbols[(turn + 1) % len(of.symbols)] if of.symbols else f"{name}{turn + 1}"
    laps, place = divmod(turn, len(_NUMBERS))
    whole = _NUMBERS[place] + laps
    number = whole + Fraction(1, 2) if of.kind is Kind.REAL else whole
    low, high = of.low, of.high
    if of.holds(number):
        return number
    if low is None or high is None:
        return low + number if low is not None else (high or 0) - number
    if of.kind is Kind.REAL:
        return low + Fraction(high - low) * (whole % 7 + 1) / 8
    first = max(low, min(2, high))
    return first + whole % (math.floor(high - first) + 1)
