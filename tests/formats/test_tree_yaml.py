import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewest import ModelError
from fewest.formats.model_yaml import read_yaml
from fewest.formats.trees.yaml_writer import write_tree_yaml
from fewest.trees.constraints.counting import count_test_cases
from fewest.trees.flatten import flatten
from fewest.trees.formulas import Rule, implies
from fewest.trees.model import Focus, IncludedTest, TreeModel
from fewest.trees.nodes import Node, NodeKind
from fewest.trees.sat_queries import ContradictionError
from tests.support import examples
from tests.trees.brute import every_case, model_of, random_trees


def columns(text):
    return {p.column: p.labels for p in read_yaml(text, "m.yaml").parameters}


def test_scalars_stay_as_typed():
    assert columns("tree: {a: [NO, off, 3.10, ~, 010], b: one, c: }") == {
        "a": ["NO", "off", "3.10", "~", "010"],
        "b": ["one"],
    }


def test_columns_and_values_take_the_shortest_tail_that_is_their_own():
    text = "tree:\n  x: {size: [{a: [1, 2]}, {b: [2, 3]}]}\n  y: {size: [s], kind: [k]}"
    assert columns(text) == {"x.size": ["1", "a.2", "b.2", "3"], "y.size": ["s"], "kind": ["k"]}


def test_a_root_that_is_a_list_is_a_parameter():
    assert columns("tree: [a, b]") == {"tree": ["a", "b"]}


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("tree:", 1, "The tree is empty"),
        ("tree:\n  a: []", 2, "'a' has an empty list"),
        ("tree:\n  a:\n  - x\n  - x", 4, "listed twice; it is also on line 3"),
        ("tree:\n  a:\n  - x:\n    y: [1]", 4, "Indent 'y' further"),
        ("tree:\n  a:\n  - [x]", 3, "needs a name"),
        ("tree:\n  a:\n  -\n  - x", 3, "item is empty"),
        ("tree: {a: [x]}\nconstraint: []", 2, "Did you mean 'constraints'"),
        ("tree: {a: [x]}\nconstraints:\n- x req x\n- y req x", 4, "no 'y'"),
        ("tree: {a: [x]}\nstrength: 0", 2, "from 1 up"),
        ("tree: {a: [x]}\nfocus: {x: 2}", 2, "holds no parameter"),
        ("tree: {a: [x]}\ninvalid: [a]", 2, "not a value"),
        ("tree: {a: [x]}\nweights: {x: -1}", 2, "above 0"),
        ("tree: {a: [x, y]}\naliases: {x: [y]}", 2, "already names a value"),
        ("tree: {a: [x]}\ninclude: [{a: z}]", 2, "a has no value 'z'"),
        ("tree: {a: [x]}\nexpect: {a: {ok: x}}", 2, "Two columns would be called 'a'"),
        ("tree: {a: [x]}\nexpect: {r: {ok: otherwise, bad: x}}", 2, "must come last"),
    ],
)
def test_errors_give_file_line_and_cause(text, line, message):
    with pytest.raises(ModelError, match=message) as caught:
        read_yaml(text, "m.yaml")
    assert str(caught.value).startswith(f"m.yaml:{line}:")


def test_a_contradiction_lists_the_rules_that_conflict():
    text = "tree: {a: [x, y], b: [p, q]}\nconstraints:\n- a req x\n- p req x\n- x mex b"
    with pytest.raises(ContradictionError) as caught:
        every_case(read_yaml(text, "m.yaml"))
    assert str(caught.value) == (
        "m.yaml:3:3: No test is possible, because of these 2 rules together:\n"
        "  a req x (line 3)\n  x mex b (line 5)"
    )


def test_python_objects_that_print_alike_are_numbered():
    assert model_of({"a": [object(), object(), 1, "1"]}).parameters[0].labels == [
        "object#1",
        "object#2",
        "1#1",
        "1",
    ]


def test_a_deep_tree_is_read_and_counted():
    tree = ["end"]
    for level in range(80):
        tree = ["stop", {f"go{level}": {"next": tree}}]
    assert count_test_cases(model_of({"next": tree})) == 81


def rewritten(model):
    return read_yaml(write_tree_yaml(model), None)


def rows_of(model):
    table = every_case(model).table()
    return table.header, list(table.rows)


@examples(100)
@given(tree=random_trees(nodes=20))
def test_what_is_written_reads_back_with_the_same_rows(tree):
    if tree.selections and tree.parameters:
        model = model_of(tree.data)
        assert rows_of(rewritten(model)) == rows_of(model)
        assert rows_of(rewritten(flatten(model))) == rows_of(flatten(model))


NAMES = st.text("aA1 .,-:#\"'\\(<é\n", max_size=3) | st.sampled_from(["not", "default", "<<", "1"])


@examples(200)
@given(names=st.lists(NAMES, min_size=4, max_size=4, unique=True))
def test_any_name_survives_writing(names):
    a, b, x, y = names
    columns = [Node(name, NodeKind.XOR, [Node(x), Node(y)], strength=1) for name in (a, b)]
    columns[0].children[0].weight = 0.5
    left, right = columns[0].children[0], columns[1].children[1]
    model = TreeModel(
        Node("", NodeKind.AND, columns),
        [Rule(implies(left, right), "")],
        focuses=[Focus(columns, 2)],
        included=[IncludedTest([right])],
    )
    again = rewritten(model)
    assert rows_of(again) == rows_of(model)
    assert write_tree_yaml(again) == write_tree_yaml(model)


def test_every_key_is_written():
    text = """\
tree:
  os: [linux, mac, beos]
  n: [1, 2]
  db:
  - lite
  - pg:
      tls: [yes, no]
  verdict: [good, bad]
constraints:
- os = mac -> n * 2 > 2
strength:
  default: 3
  n: 1
focus:
  os, tls: only 1
invalid:
- beos
weights:
  linux: 2.5
aliases:
  mac: [osx]
include:
- os: linux
  tls: yes
expect:
  speed:
    slow: db = lite
    fast: otherwise
  twice: n * 2
results: [verdict]
"""
    assert write_tree_yaml(read_yaml(text, None)) == text


def test_repeated_values_cannot_be_written():
    model = TreeModel(Node("", NodeKind.AND, [Node("a", NodeKind.XOR, [Node("x"), Node("x")])]))
    with pytest.raises(ModelError, match="'x' twice"):
        write_tree_yaml(model)
