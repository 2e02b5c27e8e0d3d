import pytest

from fewest import SuiteError
from tests.existing.helpers import WEB, checked, ids, kept, model_of
from tests.support import loaded


def matched(model, rows):
    model = model_of(model) if isinstance(model, str) else model
    return kept(model, rows, strength=1, effort=0)


def given_tests(suite):
    return [test for test in suite.to_json()["tests"] if test["status"] != "new"]


def texts(suite):
    """The values of the tests that were understood as they stood."""
    return [list(test["values"].values()) for test in given_tests(suite) if "edits" not in test]


@pytest.mark.parametrize(
    ("values", "typed", "meant"),
    [
        ("true, false", "TRUE", "true"),
        ("Red Hat, mac", " red  hat ", "Red Hat"),
        ("a, A", "A", "A"),
        ("3.9, 3.10", "3.1", "3.10"),
        ("3.1, 3.10", "3.10", "3.10"),
        ("3.9, 3.10", '"3,1"', "3.10"),
        ("007, 8", "7", "007"),
        ("1000, 8", '"1,000"', "1000"),
        ("1000, 8", "1 000", "1000"),
        ("1000.5, 8", '"1.000,5"', "1000.5"),
        ("1000, 1", "1.000", "1"),
        ("mac, 12", "\uff4d\uff41\uff43", "mac"),
        ("mac, 12", "\uff11\uff12", "12"),
        ("1, 2", "1.0", "1"),
        ("NO, off", "no", "NO"),
        ("caf\u00e9, tea", "cafe\u0301", "caf\u00e9"),
    ],
)
def test_values_are_read_as_people_save_them(values, typed, meant):
    assert texts(matched(f"tree: {{P: [{values}]}}", f"P,Notes\n{typed},x")) == [[meant]]


@pytest.mark.parametrize(("values", "typed"), [("C, Go", "C#"), ("1, 2", "-1"), ("15, 2", "1.5")])
def test_punctuation_makes_another_value(values, typed):
    (invalid,) = checked(model_of(f"tree: {{P: [{values}]}}"), f"P\n{typed}").to_json()["invalid"]
    assert f"P has no value '{typed}'" in invalid["reasons"][0]


@pytest.mark.parametrize(("values", "typed"), [("Ab, aB", "ab"), ("1.0, 1.00", "1")])
def test_an_ambiguous_value_is_an_error_with_its_line(values, typed):
    with pytest.raises(SuiteError, match=f"suite.csv:2: '{typed}' under 'P' could be"):
        matched(f"tree: {{P: [{values}]}}", f"P\n{typed}")


def test_a_version_that_a_spreadsheet_may_have_shortened_is_pointed_out():
    assert "never '3.10'" in matched("tree: {P: [3.1, 3.10]}", "P\n3.1\n3.1").warnings[0]


def test_aliases_and_the_mark_of_an_invalid_value():
    model = loaded("OS: Win10 | w10, Linux\nSize: 1, ~-1\n", "model.pict")
    suite = matched(model, "OS,Size\nW10,~-1\nlinux,-1")
    assert texts(suite) == [["w10", "-1"], ["Linux", "-1"]]
    assert list(suite.table().rows)[:2] == [["w10", "~-1"], ["Linux", "~-1"]]


@pytest.mark.parametrize("absent", ["", "(absent)", "N/A", "-"])
def test_absent_parameters(absent):
    suite = matched(WEB, f"OS,Browser,Database,Version\nmac,safari,sqlite,{absent}")
    assert texts(suite) == [["mac", "safari", "sqlite"]]


def test_a_key_that_no_test_has_is_an_absent_parameter():
    rows = [{"OS": "mac", "Browser": "safari", "Database": "sqlite"}]
    suite = matched(WEB, rows)
    assert texts(suite) == [["mac", "safari", "sqlite"]]
    assert not checked(model_of(WEB), rows).warnings


@pytest.mark.parametrize("name", ["version", "postgres.Version", "Database_postgres_Version"])
def test_a_column_goes_by_any_tail_of_its_path(name):
    suite = matched(WEB, f"OS,Browser,Database,{name}\nmac,safari,postgres,16")
    assert texts(suite) == [["mac", "safari", "postgres", "16"]]
    assert "columns" not in given_tests(suite)[0]


def test_a_column_that_has_become_ambiguous_is_told_by_its_values():
    model = "tree: {X: [a], Client: {Version: [1, 2]}, Server: {Version: [2, 3]}}"
    tests = given_tests(matched(model, "X,Version\na,3\na,2"))
    assert [test["values"]["Server.Version"] for test in tests] == ["3", "2"]
    assert not any("columns" in test or "edits" in test for test in tests)
    with pytest.raises(SuiteError, match=r"'Client\.Version' or 'Server\.Version'"):
        matched(model, "X,Version\na,2")


def test_a_misspelt_column_is_an_error():
    with pytest.raises(SuiteError, match=r"suite\.csv:1: .*'Browsr'.*Did you mean 'Browser'"):
        matched(WEB, "OS,Browsr,Database\nmac,safari,sqlite")


def test_a_column_with_a_similar_name_and_other_content_is_the_users():
    suite = matched("tree: {OS: [a, b], Nodes: [1, 2]}", "OS,Notes\na,slow")
    assert (given_tests(suite)[0]["columns"], list(suite.warnings)) == ({"Notes": "slow"}, [])


def test_a_renamed_column_is_pointed_out():
    assert "values of 'OS'" in matched(WEB, "Platform,Browser\nmac,safari").warnings[0]


def test_ids_come_from_a_column_only_if_they_tell_the_tests_apart():
    assert ids(given_tests(matched(WEB, "Test ID,OS\nx,mac\n,mac"))) == ["x", "T2"]
    assert ids(given_tests(matched(WEB, "id,OS\nx,mac\nx,mac"))) == ["T1", "T2"]
    assert ids(given_tests(matched(WEB, "id,OS\nT2,mac\n,mac\n,mac\nT4,mac"))) == [
        "T2",
        "T3",
        "T5",
        "T4",
    ]


def test_the_next_of_a_series_of_columns_is_no_misspelling():
    suite = matched("tree: {Slot1: [a, b], Slot3: [a, b]}", "Slot1,Slot2\na,b")
    assert given_tests(suite)[0]["columns"] == {"Slot2": "b"}
    assert "values of 'Slot3'" in suite.warnings[0]
