from enum import Enum

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from fewest import FewestError, LimitError, ModelError
from fewest.formats.yaml_nodes import (
    ListNode,
    MapNode,
    as_fields,
    from_python,
    name_of,
    parse_yaml,
)

texts = st.text("ab :-#'\"\n1.", max_size=4)
documents = st.recursive(texts, lambda inner: st.lists(inner) | st.dictionaries(texts, inner))
BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
ALIAS_TOWER = "a0: &a0 x\n" + "".join(
    f"a{n + 1}: &a{n + 1} {'[' * 90}*a{n}{']' * 90}\n" for n in range(9)
)


def plain(node):
    if isinstance(node, MapNode):
        return {key.text: plain(value) for key, value in node.entries}
    return [plain(item) for item in node.items] if isinstance(node, ListNode) else node.text


@given(documents, st.booleans())
def test_yaml_and_python_data_give_the_same_nodes(data, flow):
    assert plain(parse_yaml(yaml.safe_dump(data, default_flow_style=flow), None)) == data
    assert plain(from_python(data)) == data


def test_scalars_stay_as_typed_and_know_their_lines():
    items = parse_yaml("- NO\n- off\n\n- 3.10\n- null\n- 010", "m").items
    assert [item.text for item in items] == ["NO", "off", "3.10", "null", "010"]
    assert [item.location.line for item in items] == [1, 2, 4, 5, 6]


def test_aliases_and_merges():
    node = parse_yaml("a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}", None)
    assert plain(node)["b"] == {"x": "1", "y": "3"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing\n", "m: The file is empty"),
        ("a: 1\nb: 2\na: 3", "m:3:1: Duplicate key 'a'; it is also on line 1"),
        ("a: 1\n---\nb: 2", "m:3:1: A second YAML document"),
        ("a:\n\tb: 1", "m:2:1: .*not tabs"),
        ('c:\n  - "A b".c req d', "m:2:10: .*single quotes"),
        ("a: !!python/name:os.getcwd", "m:1:4: .*as a tag"),
        ("a: !x && y", "m:1:8: .*[Qq]uote"),
        ("a: &a [*a]", "m:1:8: The alias"),
        ("[a]: 1", "m:1:1: A key must be plain text"),
        ("a: 1\nb: \x01", "m:2:4: Invalid YAML"),
        pytest.param(BOMB, "Aliases expand past the limit", id="bomb"),
        pytest.param(ALIAS_TOWER, "nesting", id="deep aliases"),
        pytest.param("[" * 20_000, "nesting", id="deep flow"),
        pytest.param("- " * 20_000 + "a", "nesting", id="deep block"),
    ],
)
def test_a_bad_file_names_its_fault(text, message):
    with pytest.raises(FewestError, match=message):
        parse_yaml(text, "m")


@given(
    st.lists(st.sampled_from([*"a:-[]{},?'\"\n\t !|>%", "&a ", "*a", "<<: ", "---"])).map("".join)
)
def test_any_text_gives_nodes_or_an_error_that_names_the_file(text):
    try:
        location = parse_yaml(text, "m").location
    except FewestError as error:
        location = error.location
    assert location.file == "m"


def test_fields_forgive_case_and_suggest_a_spelling():
    assert list(as_fields(parse_yaml("Tree: a", "m"), "A model", ["tree"])) == ["tree"]
    with pytest.raises(ModelError, match=r"m:1:1: .* unknown key 'tre'.* Did you mean 'tree'"):
        as_fields(parse_yaml("tre: a", "m"), "A model", ["tree"])
    with pytest.raises(ModelError, match="needs the key 'tree'"):
        as_fields(parse_yaml("{}", "m"), "A model", ["tree"], ["tree"])


def test_python_leaves_keep_their_objects_and_get_stable_names():
    values = [None, (1, 2), {"b", "a"}, object(), int, Enum("Colour", "RED").RED, bytearray]
    items = from_python(values).items
    assert all(item.value is value for item, value in zip(items, values, strict=True))
    names = ["None", "(1, 2)", "{a, b}", "object", "int", "RED", "bytearray"]
    assert list(map(name_of, values)) == names


def test_python_data_that_holds_itself_is_refused():
    data = []
    data.append(data)
    with pytest.raises(LimitError):
        from_python(data)
