"""What the command says of mistakes that people make, and of unusual results."""

import json
from pathlib import Path

import pytest

TREE = "tree:\n  OS: [linux, mac]\n  N: [1, 2]\n  TLS: [on, off]\n"


@pytest.fixture
def run_on(fewest_command):
    def run(model, command="generate m.yaml"):
        Path("m.yaml").write_text(model)
        return fewest_command(command)

    return run


@pytest.mark.parametrize("line", ["DB: sqlite, postgres", "DB:\n    - sqlite, postgres"])
def test_values_without_brackets_are_not_taken_for_one_value(run_on, line):
    status, _, err = run_on(f"{TREE}  {line}\n")
    assert status == 2
    assert "write DB: [sqlite, postgres]" in err


def test_a_quoted_value_may_hold_a_comma(run_on):
    assert "\tsqlite, postgres\n" in run_on(f'{TREE}  DB: "sqlite, postgres"\n').out


def test_a_switch_named_alone_gets_a_warning(run_on):
    assert "write TLS = on." in run_on(f"{TREE}constraints: [mac req TLS]").err


def test_if_then_is_pointed_to_the_arrow(run_on):
    assert "as 'A -> B'" in run_on(f"{TREE}constraints: [IF OS = mac THEN N = 1]").err


def test_an_endless_calculation_is_refused_with_its_line(run_on):
    _, _, err = run_on(f"{TREE}constraints: [{' * '.join('N' * 5002)} > 1]")
    assert err == "Error: m.yaml:5:15: This calculation has more than 5,000 terms.\n"


def test_a_strength_that_cannot_fit_names_the_model(run_on):
    model = "tree:\n" + "".join(f"  p{number}: [a, b, c]\n" for number in range(40))
    assert run_on(model, "generate m.yaml -t 30").err.startswith("Error: m.yaml: Strength 30")


def test_only_check_gives_long_reasons_for_dead_nodes_in_full(run_on):
    rule = " and ".join(["not mac"] * 20)
    model = f"{TREE}constraints:\n  - {rule}\n"
    assert run_on(model).err.startswith("Warning: No test can hold OS.mac, because of line 6.\n")
    assert f"because of: {rule} (line 6)." in run_on(model, "check m.yaml").err


def test_keep_with_since_speaks_of_new_pairs_and_the_old_tests(run_on):
    Path("old.yaml").write_text(TREE.replace("[1, 2]", "[1]"))
    Path("s.csv").write_text("OS,N,TLS\nmac,1,on\n")
    _, _, err = run_on(TREE, "generate m.yaml --since old.yaml --keep s.csv")
    assert err.startswith("3 tests cover all 4 new pairs. No smaller suite with the old tests")


def test_impossible_tuples_are_counted_where_a_group_has_short_tests(run_on):
    model = """
tree:
  A: [a, b]
  B: [x, {y: {C: [c, d], D: [e, f]}}]
strength: 1
focus: {"A, C, D": 2}
constraints: [c mex e]
"""
    goals = json.loads(run_on(model, "check m.yaml -f json").out)["goals"]
    # 11 pairs in the group, and 8 values.
    assert goals == {"covered": 19, "impossible": 1, "unknown": 0}


def test_reduce_takes_an_effort(run_on):
    Path("s.csv").write_text("OS,N,TLS\nmac,1,on\nmac,1,on\n")
    assert run_on(TREE, "reduce m.yaml s.csv --effort 2").out == "OS\tN\tTLS\nmac\t1\ton\n"
    assert run_on(TREE, "reduce m.yaml s.csv --effort 2 --greedy").status == 2


def test_a_markdown_suite_may_have_any_line_ends(run_on):
    Path("s.md").write_bytes(b"| OS | N | TLS |\r| --- | --- | --- |\r| mac | 1 | on |\r")
    assert run_on(TREE, "check m.yaml s.md").err.startswith("1 test covers 3 of 12")


@pytest.mark.parametrize("lines", ["  constraints:\n    - mac req TLS.on", "  strength: 3"])
def test_a_key_that_is_indented_too_far_is_no_parameter(run_on, lines):
    status, _, err = run_on(TREE + lines)
    assert status == 2
    assert err.startswith("Error: m.yaml:5:3: ") and "belongs beside the key 'tree'" in err


def test_a_parameter_may_have_the_name_of_a_key(run_on):
    assert run_on(f"{TREE}  strength: [1, 2]\n  constraints: [none, many]").status == 0
