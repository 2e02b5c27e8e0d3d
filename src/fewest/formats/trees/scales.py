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
TIME = re.compile(r"\d?\d:\d\d(:\d\d)?", re.ASCII)
_DOTTED = re.compile(r"[0-9]{1,9}(\.[0-9]{1,9})?")
# These look like versions, but are a date or a number with separators.
_NO_VERSION = re.compile(r"\d\d?\.\d\d?\.(19|20)\d\d|\d{1,3}(\.\d{3}){2,}")
_GROUPED = re.compile(r"[1-9]\d{0,2}\.\d00")
# Digits after the point that are usual in decimals, and rare in versions.
_ROUND = re.compile(r"25|49|50|75|95|99+|33+|6+7|\d\d+5")
# Nobody compares a minor version this high with one of a single digit.
_HIGH = re.compile(r"[5-9]\d")
_VERSION_NAME = re.compile("version|release", re.IGNORECASE)
_DECIMAL_NAME = re.compile(
    r"(?<![a-z])(?i:price|cost|fee|amount|balance|rate|ratio|factor|scale|weight|discount|tax)"
    r"(?![a-z])"
)


def _units(sizes: dict[str, int]) -> dict[str, int]:
    return {unit: size for spellings, size in sizes.items() for unit in spellings.split()}


def _bytes(kilo: int) -> dict[str, int]:
    sizes = {"B": 1, "kB KB kb": kilo, "MB mb": kilo**2, "GB gb": kilo**3, "TB tb": kilo**4}
    return _units(sizes) | {f"{p}iB": 1024**power for power, p in enumerate("KMGT", 1)}


def _prefixes(kilo: int) -> dict[str, int]:
    sizes = {"k K": kilo, "M": kilo**2, "G": kilo**3, "T": kilo**4}
    return _units(sizes) | {f"{p}i": 1024**power for power, p in enumerate("KMGT", 1)}


# Units that measure one thing, each with its size. `m` is a metre or a minute.
_UNITS = [
    *(units(kilo) for units in (_bytes, _prefixes) for kilo in (1024, 1000)),
    _units(
        {
            "ms": 1,
            "s sec second seconds": 1000,
            "m min minute minutes": 60_000,
            "h hour hours": 3_600_000,
            "d day days": 86_400_000,
            "w week weeks": 604_800_000,
        }
    ),
    _units({"month months": 1, "year years": 12}),
    {"mm": 1, "cm": 10, "m": 1000, "km": 10**6},
    {"mg": 1, "g": 1000, "kg": 10**6},
    {"Hz": 1, "kHz": 10**3, "MHz": 10**6, "GHz": 10**9},
    _units({"bps": 1, "kbps Kbps": 10**3, "Mbps": 10**6, "Gbps": 10**9}),
]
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
        return time.fromisoformat(padded) if TIME.fullmatch(text) else None
    return None


def _unit(text: str) -> str | None:
    written = AMOUNT.fullmatch(text)
    unit = written[1] + written[3] if written else ""
    return None if unit.lower() in ("", *_NO_UNITS) else unit


def _amount(units: dict[str, int], text: str) -> Fraction | None:
    if (written := AMOUNT.fullmatch(text)) and (size := units.get(_unit(text) or "")):
        return Fraction(written[2]) * size
    return Fraction(0) if text == "0" else None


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
    # Zero needs no unit.
    is_zero = list(right) == ["0"] and not any(map(parse_number, left)) and any(map(_unit, left))
    if NUMBERS.fits(left, right) and not is_zero:
        numbers = _plain_numbers(texts)
        return [numbers, VERSIONS] if could_be_versions(left, right, name) else [numbers]
    for scales in _other_scales(left if is_zero else right):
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
        if unit := _unit(text):
            tables = [units for units in _UNITS if unit in units] or [{unit: 1}]
            yield [Scale(f"an amount such as {text}", partial(_amount, units)) for units in tables]


def could_be_versions(values: Sequence[str], others: Sequence[str], name: str) -> bool:
    """Whether numbers such as 3.9 and 3.10 may be versions, and would then compare otherwise.

    They may, unless something speaks for decimals. The strongest signs come first.
    """
    own, bounds = ([t for t in side if parse_number(t) is not None] for side in (values, others))
    long = {digits for digits in map(_fraction, own + bounds) if len(digits) > 1}
    if not (own and long and all(map(_DOTTED.fullmatch, own + bounds))):
        return False
    if _VERSION_NAME.search(name):
        return True
    if _DECIMAL_NAME.search(name) or any(digits[0] == "0" for digits in long):
        return False
    wholes = {text.partition(".")[0] for text in own}
    are_small = wholes == {"0"}
    rounded = {d for d in long if _ROUND.fullmatch(d) or (are_small and d[-1] == "5")}
    if _rises(VERSIONS, own) and not _rises(NUMBERS, own):
        # 0.5, 0.25 is a falling list of decimals.
        return not (are_small and rounded == long and _rises(NUMBERS, own[::-1]))
    widths = {len(_fraction(text)) for text in own}
    are_prices = rounded and widths == {2} and len(wholes) > 2
    if rounded == long or are_prices:
        return False
    is_parted = _is_parted(NUMBERS, own, bounds)
    if is_parted and all(map(_HIGH.fullmatch, long - rounded)):
        return False
    # 1.2 parts 1.10 from 1.30 as a decimal, and would decide nothing as a version.
    if len(widths) == 1 and is_parted and not _is_parted(VERSIONS, own, bounds):
        return False
    if any(digits[-1] == "0" or str(int(digits) + 1) in long for digits in long - {"50"}):
        return True
    in_order_as_decimals = _is_sorted(NUMBERS, own) and not _is_sorted(VERSIONS, own)
    return not (in_order_as_decimals or (are_small and is_parted))


def _fraction(text: str) -> str:
    return text.partition(".")[2]


def _is_parted(scale: Scale, texts: Sequence[str], bounds: Sequence[str]) -> bool:
    low, high = min(map(scale.key, texts)), max(map(scale.key, texts))
    return any(low < scale.key(bound) < high for bound in bounds)


def _is_sorted(scale: Scale, texts: Sequence[str]) -> bool:
    return _rises(scale, texts) or _rises(scale, texts[::-1])


def rise_only_as_versions(values: Sequence[str], name: str) -> bool:
    """As 3.9, 3.10 does. Arithmetic on such values is probably a mistake, unless below 1."""
    own = [text for text in values if parse_number(text) is not None]
    if all(text.startswith("0.") for text in own):
        return False
    return could_be_versions(own, (), name) and _rises(VERSIONS, own) and not _rises(NUMBERS, own)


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
