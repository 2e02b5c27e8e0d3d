"""The looser spellings under which a name from a model turns up in a table."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

Meaning = TypeVar("Meaning")
# The keys under which a text is filed and looked up. It has none where the rule does not apply.
Spelling = Callable[[str], Iterable[Hashable]]


def as_written(text: str) -> list[str]:
    return [text]


def folded(text: str) -> list[str]:
    """Without letter case, stray spaces or differences between Unicode's forms."""
    return [" ".join(unicodedata.normalize("NFC", text).casefold().split())]


def compatible(text: str) -> list[str]:
    """Also with full-width letters and digits, as an input method types them, made plain."""
    return folded(unicodedata.normalize("NFKC", text))


class Lexicon(Generic[Meaning]):
    """Finds what a text means, by the strictest spelling under which it means anything."""

    def __init__(self, names: Iterable[tuple[str, Meaning]], spellings: Sequence[Spelling]) -> None:
        self._names = list(names)
        self._spellings = spellings
        self._indexes: dict[Spelling, dict[Hashable, list[Meaning]]] = {}

    def find(self, text: str) -> tuple[int, list[Meaning]]:
        """How many stricter spellings failed, and the meanings under the first that did not."""
        for looseness, spelling in enumerate(self._spellings):
            if found := self.under(spelling, text):
                return looseness, found
        return len(self._spellings), []

    def under(self, spelling: Spelling, text: str) -> list[Meaning]:
        if spelling not in self._indexes:
            self._indexes[spelling] = {}
            for name, meaning in self._names:
                for key in spelling(name):
                    self._indexes[spelling].setdefault(key, []).append(meaning)
        index = self._indexes[spelling]
        return list(dict.fromkeys(found for key in spelling(text) for found in index.get(key, ())))


def without_punctuation(text: str) -> list[str]:
    """`Execution level`, `execution_level` and PICT's `$ExecutionLevel` are one column."""
    return [re.sub(r"[\W_]+", "", compatible(text)[0]) or text]


def same_digits(one: str, other: str) -> bool:
    """Other digits make another name, such as the next of a series, and not a misspelling."""
    return re.findall(r"\d", one) == re.findall(r"\d", other)
