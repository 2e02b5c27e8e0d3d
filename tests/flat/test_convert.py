import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

import fewest
from fewest import LimitError, ModelError
from fewest.cli import main
from fewest.trees.formulas import Iff, Rule
from fewest.trees.model import TreeModel
from fewest.trees.nodes import Node, NodeKind
from tests.flat.meaning import valid_rows
from tests.flat.readers import read_acts, read_pict, read_uvl


def write_pict(model):
    return fewest.convert(model, "pict")


def write_acts(model):
    return fewest.convert(model, "acts")


TARGETS = pytest.mark.parametrize(
    ("write", "read"), [(write_pict, read_pict), (write_acts, read_acts)], ids=["pict", "acts"]
)
TREE = {
    "Run mode": ["off", {"on": {"Speed": [1, 2, 4], "Fan": ["quiet", {"loud": ["a", "b"]}]}}],
    "Disks": [1, 2, 3],
    "Size": [-1, 2, 5],
    "Fixed": {},
}
ATOMS = ["off", "on", "loud", "b", "Fan", "Fixed", "Disks < Size", "(on and Speed * Disks > 3)"]
RULES = st.recursive(
    st.sampled_from([*ATOMS, "Disks + 2 * Size != 5", "Disks / Size >= 1", "Size in (2, 5)"]),
    lambda inner: (
        st.builds("(not {})".format, inner)
        | st.builds("({} {} {})".format, inner, st.sampled_from(["and", "or", "->", "<->"]), inner)
    ),
    max_leaves=5,
)


@TARGETS
@given(st.lists(RULES, max_size=2))
def test_a_converted_tree_has_the_same_test_cases(write, read, rules):
    model = fewest.load({"tree": TREE, "constraints": rules})
    assert valid_rows(read(write(model))) == valid_rows(model)


@TARGETS
def test_feature_models(write, read):
    model = read_uvl("features\n R\n  [2..3]\n   A\n   B\n   C\n   D\nconstraints\n A <=> !B")
    assert valid_rows(read(write(model))) == valid_rows(model)


@TARGETS
@given(st.lists(st.text('aA1.0 ,|~()<>"\\[]:@#$-*{}', max_size=4), min_size=3, max_size=3))
@example(names=["[", "", "0"])
@example(names=["", "\\", ""])
def test_any_name_is_kept_or_refused(write, read, names):
    name, *labels = names
    assume(labels[0] != labels[1])
    values = [Node(label) for label in labels]
    root = Node("", NodeKind.AND, [Node(name, NodeKind.XOR, values)])
    try:
        text = write(TreeModel(root, [Rule(values[0], "the\nfirst")]))
    except ModelError as error:
        assert "cannot express" in str(error)
    else:
        again = read(text)
        assert again.parameters[0].labels == labels
        assert valid_rows(again) == {(labels[0],)}


def test_pict_keeps_its_own_powers():
    text = (
        "A @ 1: x | y (3), f(2) (1), ~z\nB: 1, 2\nC: 1, 2\n$R: ok, ~no\n\n"
        '# [B] < [C] OR [$R] = "no";\n[B] < [C] OR [$R] = "no";\n'
    )
    assert write_pict(read_pict(text)) == text
    text = "A: 1, 2\nB: 1, 2\nC: 1, 2\n\n{ A, B } @ 1\n"
    assert write_pict(read_pict(text)) == text


def test_what_pict_itself_would_refuse_is_avoided():
    model = read_pict('A: 1, ~x\nB: 1, 2\n{ B } @ 2\nIF [A] = "x" THEN [B] = 1;')
    text = write_pict(model)
    assert text.startswith("A: 1, ~x, (absent)\nB: 1, 2\n\n{ B } @ 1\n")
    assert valid_rows(read_pict(text)) == valid_rows(model)


def test_relations_and_tests():
    text = (
        "[System]\nName: model\n\n[Parameter]\na (int) : 1, 2\nb (boolean) : true, false\n"
        "c (enum) : x, y\nd (enum) : x, y\n\n[Relation]\n"
        "-- ACTS obeys these when it is run with -Ddoi=-1\n"
        "R1 : (a, b, c, d, 2)\nR2 : (a, b, c, 3)\n"
    )
    tests = "\n[Test Set]\na,b,c,d\n2,*,y,*\n"
    assert write_acts(read_acts(text + tests)) == text + tests
    expected = "a @ 3: 1, 2\nb @ 3: true, false\nc @ 3: x, y\nd: x, y\n"
    assert write_pict(read_acts(text)) == expected
    with pytest.raises(ModelError, match="PICT cannot express tests that must be included"):
        write_pict(read_acts(text + tests))


@pytest.mark.parametrize("text", ["A: x, ~y", "A: x (2), y", "A: x | y", "A: x\n$R: y"])
def test_what_acts_lacks_is_refused(text):
    with pytest.raises(ModelError, match=r"m:\d:1: ACTS's text format cannot express"):
        write_acts(read_pict(text, "m"))


@pytest.mark.parametrize("labels", [["3.1", "3.10"], ["on", "ON"], ["nan", "1"]])
def test_values_that_pict_would_confuse_are_refused(labels):
    values = [Node(label) for label in labels]
    model = TreeModel(
        Node("", NodeKind.AND, [Node("A", NodeKind.XOR, values)]), [Rule(values[0], "A")]
    )
    with pytest.raises(ModelError, match="cannot single out the value"):
        write_pict(model)


def test_a_rule_that_would_explode_is_refused():
    values = [Node("x"), Node("y")]
    formula = values[0]
    for _ in range(60):
        formula = Iff(formula, values[1])
    with pytest.raises(LimitError):
        write_acts(
            TreeModel(
                Node("", NodeKind.AND, [Node("A", NodeKind.XOR, values)]), [Rule(formula, "")]
            )
        )


@pytest.mark.parametrize("extension", ["pict", "acts"])
def test_rows_for_a_converted_tree_are_a_suite_of_the_original(tmp_path, monkeypatch, extension):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tree.yaml").write_text(
        "tree:\n  Run mode: [off, {on: {Speed: [1, 2]}}]\n  Disks: [1, 2]\n"
        "constraints:\n  - off mex Disks.2\n"
    )
    assert main(["convert", "tree.yaml", "-o", f"flat.{extension}"]) == 0
    assert main(["generate", f"flat.{extension}", "-o", "rows.tsv"]) == 0
    assert main(["check", "tree.yaml", "rows.tsv"]) == 0
    assert main(["convert", f"flat.{extension}", "-o", "back.yaml"]) == 0
    assert valid_rows(fewest.load("back.yaml")) == valid_rows(fewest.load("tree.yaml"))
