from itertools import product

from hypothesis import given

from fewest.trees.flatten import Flattening, as_relation, flatten
from fewest.trees.nodes import NodeKind
from fewest.trees.parameters import ABSENT
from tests.support import examples
from tests.trees.brute import every_case, model_of, random_trees


def flattened_cases(model):
    """The original leaves in each test case of the flat tree, found by trying every row."""
    steps = Flattening(model.root)
    steps.relate(as_relation(rule, steps) for rule in model.rules)
    steps.run()
    assert steps.root.kind is NodeKind.AND
    parameters = [child.children for child in steps.root.children if child.kind is NodeKind.XOR]
    assert all(child.kind is not NodeKind.AND for child in steps.root.children)
    assert not any(value.children for values in parameters for value in values)
    for row in product(*parameters):
        present = steps.always_present() | set(row)
        if all(
            (relation.right in present) == relation.requires
            for relation in steps.relations
            if relation.left in present
        ):
            nodes = [vertex.origin for vertex in present if vertex.origin]
            yield sorted(node.path for node in nodes if node.kind is NodeKind.LEAF)


@examples(500)
@given(tree=random_trees(nodes=14, rules=4, formulas=False))
def test_the_theorem_original_leaves_map_flat_cases_one_to_one_onto_the_trees(tree):
    expected = sorted(sorted(tree.leaves(selection)) for selection in tree.selections)
    assert sorted(flattened_cases(model_of(tree.data))) == expected


def test_both_ends_of_mex_are_rewritten():
    model = model_of({"tree": [{"G": {"P": ["v"]}}, "w"], "constraints": ["w mex P"]})
    assert sorted(flattened_cases(model)) == [["G.P.v"], ["w"]]


def table_of(model):
    table = every_case(model).table()
    rows = [["" if cell == ABSENT else cell for cell in row] for row in table.rows]
    return table.header, sorted(rows)


@examples(100)
@given(tree=random_trees(nodes=20))
def test_a_flat_model_has_the_same_rows(tree):
    if tree.selections:
        expected = {"Verdict": {"good": tree.formula(2)[0], "bad": tree.formula(1)[0]}}
        if tree.numeric:
            expected["Amount"] = tree.term(1, explicit=True)[0]
        model = model_of(tree.data | {"expect": expected})
        flat = flatten(model)
        assert all(parameter.condition is None for parameter in flat.parameters)
        assert table_of(flat) == table_of(model)


def test_flattening_keeps_what_is_said_of_values():
    flat = flatten(
        model_of(
            {
                "tree": {"a": [{"bad": ["x", "y"]}, {"on": {"b": [1, 2]}}], "c": [1, 2]},
                "invalid": ["bad"],
                "weights": {"bad": 2, "x": 3},
                "include": [{"b": 2}],
                "focus": {"b, c": 2},
                "strength": {"c": 1},
            }
        )
    )
    a, b, c = flat.parameters
    assert [(v.name, v.invalid, v.weight) for v in a.values] == [
        ("x", True, 6),
        ("y", True, 2),
        ("on", False, 1),
    ]
    assert b.labels == ["1", "2", ABSENT]
    assert flat.included[0].values == [b.values[1]]
    assert flat.focuses[0].parameters == [b.node, c.node]
    assert c.node.strength == 1
