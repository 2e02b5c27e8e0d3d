"""Compares a parameter with a constant or another parameter, on the scale that its values have."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from fewest.core.errors import ModelError
from fewest.formats.trees.scales import (
    LOCAL_DATE_NOUN,
    NUMBERS,
    VERSIONS,
    Scale,
    disagreement,
    scales_for,
)
from fewest.trees.formulas import Compare, Comparison, Term, ValueOf
from fewest.trees.parameters import Parameter

MIRRORED: dict[Comparison, Comparison] = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}


@dataclass(frozen=True, slots=True)
class Side:
    """A parameter's values or one constant, as texts. `number(x)` and `version(x)` set a scale."""

    text: str
    texts: Sequence[str]
    parameter: Parameter | None = None
    scale: Scale | None = None

    @classmethod
    def of(cls, parameter: Parameter, text: str) -> "Side":
        return cls(text, [value.name for value in parameter.values], parameter)

    @property
    def valid_texts(self) -> list[str]:
        """An invalid value, such as a malformed number, says nothing of the others."""
        own = self.parameter
        return [text for at, text in enumerate(self.texts) if not (own and own.is_invalid(at))]


def scale_of(left: Side, comparison: Comparison, right: Side) -> Scale | None:
    """What the sides are compared as. Raises where that is in doubt, and would matter."""
    if left.parameter is None and right.parameter:
        return scale_of(right, MIRRORED.get(comparison, comparison), left)
    if scale := left.scale or right.scale:
        for side in left, right:
            if (side.scale or scale) is not scale or not scale.fits(side.texts):
                raise ModelError(f"{side.text} is not {scale.noun}.")
        return scale
    if left.parameter is None:
        return NUMBERS
    scales = scales_for(left.valid_texts, right.valid_texts, left.parameter.column)
    if pair := disagreement(scales, left.texts, comparison, right.texts):
        question = f"Whether {pair[0]} {comparison} {pair[1]} depends on whether"
        if scales[0].noun == LOCAL_DATE_NOUN:
            raise ModelError(f"{question} the day or the month comes first. Write 2025-01-31.")
        if VERSIONS not in scales:
            advice = "Use KiB, MiB and GiB, or list the values after 'in'."
            raise ModelError(f"{question} a kB is 1,000 or 1,024 bytes. {advice}")
        raise ModelError(
            f"{question} these are versions or decimals. Write "
            f"{_as_versions(left, comparison, right)}, or number({left.text}) {comparison} "
            f"{right.text}."
        )
    if scales == [VERSIONS] and comparison in ("<=", ">") and not right.parameter:
        _refuse_split_series(left, comparison, right)
    return scales[0] if scales else None


def _as_versions(left: Side, comparison: Comparison, right: Side) -> str:
    other = right.text if right.parameter else f'"{right.texts[0]}"'
    return f"version({left.text}) {comparison} {other}"


def _refuse_split_series(left: Side, comparison: Comparison, right: Side) -> None:
    """`<= 3.12` may or may not take in 3.12.1."""
    bound = VERSIONS.key(right.texts[0])
    *first, last = bound.release
    for text in left.texts:
        version = VERSIONS.key(text)
        if version and version > bound and version.release[: len(first) + 1] == bound.release:
            following = Side("", [".".join(map(str, [*first, last + 1]))])
            whole = _as_versions(left, "<" if comparison == "<=" else ">=", following)
            raise ModelError(
                f"{text} may count as {right.text}, or as later. Write {whole} for the first, or "
                f"{_as_versions(left, comparison, right)} for the second."
            )


def compared_on(scale: Scale, left: Side, comparison: Comparison, right: Side) -> Compare:
    """The comparison, with numbers in the order that the texts have on the scale."""
    # Against a constant only below, at and above matter, so a new value renumbers no other.
    marking = [side for side in (left, right) if side.parameter is None] or [left, right]
    marks = sorted({scale.key(text) for side in marking for text in side.texts} - {None})

    def rank(text: str) -> int | str | None:
        if (key := scale.key(text)) is None:
            return text if comparison == "=" else None
        return bisect_left(marks, key) + bisect_right(marks, key)

    def term(side: Side) -> Term:
        ranks = tuple(map(rank, side.texts))
        return ValueOf(side.parameter.node, ranks) if side.parameter else cast(int, ranks[0])

    return Compare(comparison, term(left), term(right))
