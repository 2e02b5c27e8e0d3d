import json

import pytest

import fewest
from tests.existing.helpers import WEB, as_dicts, checked, ids, kept, model_of, statuses, suite_of
from tests.support import loaded, saved

SUITE = """
id,OS,Browser,Database,Version,Notes
A,linux,firefox,sqlite,," slow"
B,linux,safari,postgres,15,=1+1
C,mca,firefox,postgres,,
"""
NEGATIVE = "A: a1, a2, ~bad\nB: b1, b2, ~worse\nC: c1, c2\n"


def test_check_names_each_fault_and_its_line():
    result = checked(model_of(WEB), SUITE)
    assert [row[1:] for row in result.table().rows if row[0] == "invalid"] == [
        ["B (line 3)", "breaks safari req mac (line 10)"],
        ["C (line 4)", "OS has no value 'mca' (Did you mean 'mac'?); Version needs a value"],
    ]
    coverage = result.to_json()["coverage"]
    assert [(each["strength"], each["covered"]) for each in coverage] == [(1, 3), (2, 3), (3, 1)]
    assert result.shortfall


def test_a_value_under_the_wrong_parent_is_explained_in_a_partial_row_too():
    (invalid,) = checked(model_of(WEB), "Database,Version\nsqlite,15").to_json()["invalid"]
    assert "Version has a value exactly when Database is postgres" in invalid["reasons"][0]


@pytest.mark.parametrize(("bar", "shortfall"), [(75, False), (75.01, True), (100, True)])
def test_the_bar_is_exact(bar, shortfall):
    model = model_of("tree: {A: [1, 2], B: [1, 2]}")
    assert checked(model, "A,B\n1,1\n1,2\n2,1", fail_under=bar).shortfall == shortfall


def test_a_missing_column_is_named_and_covers_nothing():
    result = checked(model_of("tree: {A: [1, 2], B: [1, 2]}"), "A\n1\n2")
    goals = result.to_json()["goals"]
    assert (goals["covered"], goals["missing"]) == (0, 4)
    assert "no column for 'B'" in result.warnings[0]


def test_a_test_too_short_to_hold_a_pair_is_a_goal():
    model = model_of("tree: {Mode: [off, {on: {Speed: [low, high]}}]}")
    assert checked(model, "Mode,Speed\non,low\non,high").to_json()["missing"] == [{"Mode": "off"}]


def test_rows_of_the_flattened_tree_are_a_suite_of_the_original():
    model = model_of(WEB)
    flat = loaded(fewest.convert(model, "pict"), "flat.pict")
    assert not checked(model, as_dicts(fewest.generate(flat, effort=0))).shortfall


def test_a_negative_test_does_not_cover_its_valid_values():
    model = loaded(NEGATIVE, "model.pict")
    suite = fewest.generate(model, effort=0)
    assert checked(model, as_dicts(suite)).to_json()["goals"]["covered"] == suite.required
    negative = checked(model, "A,B,C\n~bad,b1,c1").to_json()
    assert negative["goals"]["covered"] == 2
    assert {"B": "b1", "C": "c1"} in negative["missing"]
    assert checked(model, "A,B,C\n~bad,~worse,c1").to_json()["invalid"]


def test_reduce_keeps_both_kinds_of_test():
    model = loaded(NEGATIVE, "model.pict")
    rows = as_dicts(fewest.generate(model, strength=3, effort=0))[::-1]
    reduction = fewest.reduce(model, rows)
    assert len(reduction) == 8
    assert not checked(model, as_dicts(reduction)).shortfall


def test_reduce_says_what_it_leaves_out_as_invalid():
    model = model_of(WEB)
    reduction = fewest.reduce(model, suite_of(SUITE), greedy=True)
    assert list(reduction.table().rows) == [["A", "linux", "firefox", "sqlite", "", " slow"]]
    assert reduction.shortfall
    assert "B (line 3)" in reduction.summary()


def test_keep_repairs_rows_and_carries_the_users_columns():
    suite = kept(model_of(WEB), SUITE)
    rows = as_dicts(suite)
    assert list(rows[0]) == ["id", "OS", "Browser", "Database", "Version", "Notes"]
    assert [row["Notes"] for row in rows[:4]] == [" slow", "=1+1", "", ""]
    assert statuses(suite)[:4] == ["kept", "changed", "changed", "new"]
    assert [len(test.get("edits", ())) for test in suite.to_json()["tests"][:3]] == [0, 1, 2]
    assert rows[2]["OS"] == "mac"


def test_keep_reads_its_own_json_back():
    model = model_of(WEB)
    first = kept(model, SUITE)
    text = json.dumps(first.to_json())
    again = fewest.generate(model, keep=saved(text, "suite.json"))
    assert set(statuses(again)) == {"kept"}
    assert [test.id for test in again] == [test.id for test in first]
    assert [row["Notes"] for row in as_dicts(again)] == [row["Notes"] for row in as_dicts(first)]


def test_keep_retires_a_test_whose_repair_repeats_another():
    suite = kept(model_of("tree: {A: [a], B: [x, y]}"), "A,B\ngone,x\na,x\ngone,lost")
    assert sorted(ids(suite.to_json()["retired"])) == ["T1", "T3"]
    assert [test.id for test in suite] == ["T2", "T4"]
    assert suite.covered == 2


def test_a_value_that_has_become_a_group_turns_into_its_members():
    model = model_of("tree: {OS: [mac, {linux: [arch, debian]}], B: [x, y]}")
    assert [test["OS"] for test in kept(model, "OS,B\nlinux,x\nlinux,y")][:2] == ["arch", "debian"]


def test_keep_leaves_aliases_as_they_were_and_recomputes_results():
    text = 'OS: win | w, mac\n$R: ok, no\nIF [OS] = "win" THEN [$R] = "ok" ELSE [$R] = "no";'
    suite = kept(loaded(text, "model.pict"), "OS,$R\nw,ok\nmac,ok")
    assert list(suite.table().rows) == [["w", "ok"], ["mac", "no"]]
    assert statuses(suite) == ["kept", "changed"]


@pytest.mark.parametrize("size", [2, 3, 5])
def test_a_new_two_valued_parameter_changes_no_cell_and_adds_at_most_three_rows(size):
    tree = {f"P{index}": list(range(size)) for index in range(25)}
    before = as_dicts(fewest.generate(model_of(tree), effort=0.2))
    after = as_dicts(kept(model_of(tree | {"P25": [0, 1]}), before))
    assert [{column: row[column] for column in tree} for row in after[: len(before)]] == before
    assert len(after) - len(before) <= 3


def test_since_takes_a_raised_strength_as_new():
    tree = {name: [0, 1] for name in "ABCD"}
    new = model_of({"tree": tree, "strength": 3})
    assert fewest.generate(new, since=model_of(tree), effort=0).required == 32


def test_since_tests_a_value_afresh_once_it_is_valid():
    old, new = (loaded(f"A: a, {value}\nB: x, y\n", "model.pict") for value in ("~b", "b"))
    assert fewest.generate(new, since=old, effort=0).required == 2


def test_regrouping_and_reordering_bring_nothing_new():
    old = model_of("tree: {A: [1, 2], B: [x, y]}")
    new = model_of("tree: {Group: {B: [y, x]}, A: [2, 1]}")
    assert fewest.generate(new, since=old).summary() == "The change brings no new pairs."


def test_diff_lists_the_edits():
    new = WEB.replace("windows]", "bsd]\n  TLS: [on, off]").replace("req mac", "mex postgres")
    diff = fewest.diff(model_of(WEB), model_of(new + "  - not Version.15\n"))
    assert [tuple(edit.values()) for edit in diff.to_json()["edits"]] == [
        ("removed", "value", "OS = windows", ""),
        ("added", "value", "OS = bsd", ""),
        ("added", "parameter", "TLS", "on, off"),
        ("removed", "rule", "safari req mac", ""),
        ("added", "rule", "safari mex postgres", ""),
        ("added", "rule", "not Version.15", ""),
    ]
    assert diff.to_json()["dead"] == ["Database.postgres.Version.15"]
    assert fewest.diff(model_of(WEB), model_of(WEB)).summary() == "The models are the same."


def test_keep_claims_a_minimum_only_among_suites_with_the_old_tests():
    suite = kept(model_of("tree: {A: [a], B: [x]}"), "A,B\na,x\na,x")
    assert "No smaller suite with the old tests exists." in suite.summary()


def test_a_remark_below_the_table_does_not_become_a_test():
    suite = kept(model_of("tree: {A: [a], B: [x]}"), "id,A,B\n1,a,x\nChecked in May,,")
    assert len(suite) == 1
    assert suite.to_json()["retired"] == []
    assert "line 3 ('Checked in May')" in suite.warnings[0]
