"""Matches a name as someone typed it with the model's name, and makes identifiers of names."""

import keyword
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

Meaning = TypeVar("Meaning")
# Gives the key under which a text is filed and looked up, or a list of any number of keys.
Spelling = Callable[[str], str | Sequence[Hashable]]


def as_written(text: str) -> str:
    return text


def caseless(text: str) -> str:
    return text.casefold()


def folded(text: str) -> str:
    """Without letter case, stray spaces or differences between Unicode's forms."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def compatible(text: str) -> str:
    """Also with full-width letters and digits, as an input method types them, made plain."""
    return folded(unicodedata.normalize("NFKC", text))


def without_spaces(text: str) -> str:
    """The same for `Disk size`, `disk_size` and `DiskSize`."""
    return "".join(text.casefold().replace("_", " ").split())


def without_punctuation(text: str) -> str:
    """The same for `Execution level`, `execution_level` and PICT's `$ExecutionLevel`."""
    return "".join(filter(_is_letter_or_digit, compatible(text))) or text


def _is_letter_or_digit(character: str) -> bool:
    """Unicode calls the vowels of scripts such as Devanagari marks, but they tell words apart."""
    is_mark = unicodedata.category(character).startswith("M")
    return character.isalnum() or (is_mark and not unicodedata.combining(character))


def same_digits(one: str, other: str) -> bool:
    """Other digits make another name, such as the next of a series, and not a misspelling."""
    return re.findall(r"\d", one) == re.findall(r"\d", other)


class NameIndex(Generic[Meaning]):
    """Finds what a text means, by the strictest spelling under which it means anything."""

    def __init__(
        self,
        names: Iterable[tuple[str, Meaning]],
        spellings: Sequence[Spelling] = (as_written, caseless),
    ) -> None:
        self._names = list(names)
        self._spellings = spellings
        self._indexes: dict[Spelling, dict[Hashable, list[Meaning]]] = {}

    def find(self, text: str) -> tuple[int, list[Meaning]]:
        """How many stricter spellings failed, and the meanings under the first that did not."""
        for looseness, spelling in enumerate(self._spellings):
            if found := self.under(spelling, text):
                return looseness, found
        return len(self._spellings), []

    def only(self, text: str) -> Meaning | None:
        """The meaning of `text`, unless it has none or several."""
        _, found = self.find(text)
        return found[0] if len(found) == 1 else None

    def under(self, spelling: Spelling, text: str) -> list[Meaning]:
        if spelling not in self._indexes:
            self._indexes[spelling] = {}
            for name, meaning in self._names:
                for key in _keys(spelling, name):
                    self._indexes[spelling].setdefault(key, []).append(meaning)
        index = self._indexes[spelling]
        found = (meaning for key in _keys(spelling, text) for meaning in index.get(key, ()))
        return list(dict.fromkeys(found))


def _keys(spelling: Spelling, text: str) -> Sequence[Hashable]:
    keys = spelling(text)
    return [keys] if isinstance(keys, str) else keys


def respelt(text: str, names: Sequence[str]) -> str:
    """The first of `names` that `text` is in any letter case; `text` if it is one, or none."""
    if text in names:
        return text
    return next(iter(NameIndex((name, name) for name in names).under(caseless, text)), text)


def identifier(text: str) -> str:
    """A name that Python and the machine language accept: `Disk size` gives `Disk_size`."""
    # Python itself normalises identifiers in this way.
    letters = (c if f"_{c}".isidentifier() else " " for c in unicodedata.normalize("NFKC", text))
    name = "_".join("".join(letters).split())
    if not name.isidentifier():
        return f"_{name}"
    return f"{name}_" if keyword.iskeyword(name) else name
