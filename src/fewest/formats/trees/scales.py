"""The orders that values can have besides that of numbers: versions, dates, times and amounts."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, time
from fractions import Fraction
from functools import partial
from itertools import pairwise, product
from typing import Any, NamedTuple

from fewest.core.numbers import parse_number
from fewest.trees.arithmetic import COMPARISONS
from fewest.trees.formulas import Comparison

DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?", re.ASCII)
LOCAL_DATE = re.compile(r"\d\d?([/.-])\d\d?\1(19|20)\d\d", re.ASCII)
LOCAL_DATE_NOUN = "a date written like the others"
AMOUNT = re.compile(r"([$€£¥]?)([-+]?[0-9]{1,40}(?:\.[0-9]{1,40})?) ?([%$€£¥]|°?[^\W\d_]+|)")
_TIME = re.compile(r"\d?\d:\d\d(:\d\d)?", re.ASCII)
_DOTTED = re.compile(r"[0-9]{1,9}(\.[0-9]{1,9})?")
# These look like versions, but are a date or a number with separators.
_NO_VERSION = re.compile(r"\d\d?\.\d\d?\.(19|20)\d\d|\d{1,3}(\.\d{3}){2,}")
_GROUPED = re.compile(r"[1-9]\d{0,2}\.\d00")
# Digits after the point that are usual in decimals, and rare in versions.
_USUAL_FRACTIONS = re.compile(r"25|50|75|95|99|\d{3,}")

_BYTES = {"B": 0, "kB": 1, "KB": 1, "MB": 2, "GB": 3, "TB": 4, "kb": 1, "mb": 2, "gb": 3, "tb": 4}
_UNITS: dict[str, dict[str, int]] = {
    "B": {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40},
    "s": {"ms": 1, "s": 1000, "sec": 1000, "min": 60_000, "h": 3_600_000, "d": 86_400_000},
    "m": {"mm": 1, "cm": 10, "m": 1000, "km": 10**6},
    "g": {"mg": 1, "g": 1000, "kg": 10**6},
    "Hz": {"Hz": 1, "kHz": 10**3, "MHz": 10**6, "GHz": 10**9},
}
# A larger number before these may mean something earlier.
_NO_UNITS = ("am", "pm", "bc", "bce")


class Scale(NamedTuple):
    """`key` gives what to compare in place of a text, or None if the text is not on the scale."""

    noun: str
    key: Callable[[str], Any]

    def fits(self, *sides: Sequence[str]) -> bool:
        return all(any(self.key(text) is not None for text in side) for side in sides)


def _version(text: str) -> Any:
    if len(text) > 100 or _NO_VERSION.fullmatch(text):
        return None
    if not re.match(r"[vV]\d|\d+(\.\d|\Z)", text):
        return None
    from packaging.version import InvalidVersion, Version

    with suppress(InvalidVersion):
        return Version(text)
    return None


def _date(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text) if DATE.fullmatch(text) else None
    return None


def _local_date(order: str, text: str) -> datetime | None:
    with suppress(ValueError):
        is_date = LOCAL_DATE.fullmatch(text)
        return datetime.strptime(re.sub("[.-]", "/", text), order) if is_date else None
    return None


def _time(text: str) -> time | None:
    with suppress(ValueError):
        padded = text if text[2:3] == ":" else f"0{text}"
        return time.fromisoformat(padded) if _TIME.fullmatch(text) else None
    return None


def _measured(text: str, kilobyte: int = 1024) -> tuple[str, Fraction] | None:
    """What an amount measures, and its size in the smallest unit of that."""
    written = AMOUNT.fullmatch(text)
    if not written or (unit := written[1] + written[3]).lower() in ("", *_NO_UNITS):
        return None
    number = Fraction(written[2])
    if unit in _BYTES:
        return "B", number * kilobyte ** _BYTES[unit]
    sizes = ((base, number * units[unit]) for base, units in _UNITS.items() if unit in units)
    return next(sizes, (unit, number))


def _amount(base: str, kilobyte: int, text: str) -> Fraction | None:
    measured = (base, Fraction(0)) if text == "0" else _measured(text, kilobyte)
    return measured[1] if measured and measured[0] == base else None


NUMBERS = Scale("a number", parse_number)
VERSIONS = Scale("a version", _version)


def _plain_numbers(texts: Sequence[str]) -> Scale:
    """In `500, 1.000, 25.000` the point may separate thousands."""
    dotted = [text for text in texts if "." in text]
    if dotted and all(map(_GROUPED.fullmatch, dotted)) and any(map(str.isdecimal, texts)):
        return Scale("a plain number", lambda text: None if "." in text else parse_number(text))
    return NUMBERS


def scales_for(left: Sequence[str], right: Sequence[str], name: str) -> list[Scale]:
    """The scales on which an author may mean to order two sides; none if they have no order.

    `left` holds the values of the parameter `name`, and `right` a constant or other values.
    """
    texts = [*left, *right]
    if any(parse_number(text) is None and _version(text) for text in texts):
        return [VERSIONS] if VERSIONS.fits(left, right) else []
    if NUMBERS.fits(left, right):
        numbers = _plain_numbers(texts)
        return [numbers, VERSIONS] if could_be_versions(left, right, name) else [numbers]
    for scales in _other_scales(right):
        # 31/01/2025 settles which comes first in every date beside it.
        counts = [sum(scale.key(text) is not None for text in texts) for scale in scales]
        best = (scale for scale, count in zip(scales, counts, strict=True) if count == max(counts))
        if fitting := [scale for scale in best if scale.fits(left, right)]:
            return fitting
    return []


def _other_scales(texts: Sequence[str]) -> Iterator[list[Scale]]:
    yield [Scale("a date such as 2025-01-31", _date)]
    yield [Scale(LOCAL_DATE_NOUN, partial(_local_date, f)) for f in ("%d/%m/%Y", "%m/%d/%Y")]
    yield [Scale("a time such as 17:30", _time)]
    for text in texts:
        if measured := _measured(text):
            noun = f"an amount such as {text}"
            yield [Scale(noun, partial(_amount, measured[0], size)) for size in (1024, 1000)]


def could_be_versions(values: Sequence[str], others: Sequence[str], name: str) -> bool:
    """Whether numbers such as 3.9 and 3.10 may be versions, and would then compare otherwise."""
    numbers = [text for text in (*values, *others) if parse_number(text) is not None]
    fractions = {text.partition(".")[2] for text in numbers}
    long = {digits for digits in fractions if len(digits) > 1}
    if not long or not all(map(_DOTTED.fullmatch, numbers)):
        return False
    if re.search("version|release", name, re.IGNORECASE):
        return True
    if any(digits[0] == "0" for digits in long):
        return False
    own = [text for text in values if text in numbers]
    wholes = {text.partition(".")[0] for text in own}
    if _rises(VERSIONS, own) and not _rises(NUMBERS, own):
        # 0.5, 0.25 is more likely a falling list of decimals.
        return wholes != {"0"} or not _rises(NUMBERS, own[::-1]) or any(d[-1] == "0" for d in long)
    are_prices = len(wholes) > 2 and all(text[-3:-2] == "." for text in own)
    if are_prices or all(map(_USUAL_FRACTIONS.fullmatch, long)):
        return False
    if any(digits[-1] == "0" or str(int(digits) + 1) in long for digits in long - {"50"}):
        return True
    is_sorted = _rises(NUMBERS, own) or _rises(NUMBERS, own[::-1])
    as_versions = _rises(VERSIONS, own) or _rises(VERSIONS, own[::-1])
    return wholes != {"0"} and (as_versions or not is_sorted)


def rise_only_as_versions(values: Sequence[str]) -> bool:
    """As 3.9, 3.10 does. Arithmetic on such values is probably a mistake."""
    own = [text for text in values if parse_number(text) is not None]
    return could_be_versions(own, (), "") and _rises(VERSIONS, own) and not _rises(NUMBERS, own)


def _rises(scale: Scale, texts: Sequence[str]) -> bool:
    return all(one <= other for one, other in pairwise(map(scale.key, texts)))


def disagreement(
    scales: Sequence[Scale],
    left: Sequence[str],
    comparison: Comparison,
    right: Sequence[str],
) -> tuple[str, str] | None:
    """Two texts that pass the comparison on one of the scales, and fail it on another."""
    if len(scales) < 2:
        return None
    keys = {text: [scale.key(text) for scale in scales] for text in (*left, *right)}
    sides = ([text for text in side if None not in keys[text]] for side in (left, right))
    for one, other in product(*sides):
        if len(set(map(COMPARISONS[comparison], keys[one], keys[other]))) > 1:
            return one, other
    return None
