import keyword
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewest.core.names import NameIndex, identifier, without_punctuation
from fewest.core.numbers import LITERAL, parse_number


@given(st.text(max_size=8) | st.sampled_from(keyword.kwlist))
def test_any_text_gives_an_identifier(text):
    name = identifier(text)
    assert name.isidentifier() and not keyword.iskeyword(name)


def test_letter_case_is_ignored_only_where_that_leaves_one_meaning():
    index = NameIndex([("mb", 1), ("MB", 2), ("kB", 3)])
    assert [index.only(text) for text in ("mb", "MB", "Mb", "KB", "GB")] == [1, 2, None, 3, None]


def test_punctuation_does_not_tell_names_apart_but_vowel_signs_do():
    assert without_punctuation("$ExecutionLevel") == without_punctuation("execution_level")
    assert without_punctuation("दिन") != without_punctuation("दान")


@pytest.mark.parametrize(
    ("text", "in_tree", "in_machine"),
    [("1_000", None, 1000), ("5.", 5, None), ("-.5", Fraction(-1, 2), Fraction(-1, 2))],
)
def test_each_language_keeps_its_spelling_of_numbers(text, in_tree, in_machine):
    assert (parse_number(text), parse_number(text, LITERAL)) == (in_tree, in_machine)
