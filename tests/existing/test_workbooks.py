"""A suite that comes from a workbook and goes to one is edited in place."""

import os
import re
import warnings
import zipfile

import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table

import fewest
from fewest.cli import main
from fewest.formats.tables.workbooks.references import RowMoves, copied
from tests.existing.test_own_data import MACHINE
from tests.support import saved

MODEL = {"tree": {"Pay": ["card", "paypal"], "Term": [6, 12, 24]}}


def repacked(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    change(parts)
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)


def book(rows, values=(), decorate=lambda workbook: None):
    """`values` are what the formulas gave, which only a spreadsheet would save."""
    workbook, path = Workbook(), saved("", "given.xlsx")
    workbook.active.title = "My tests"
    for row in rows:
        workbook.active.append(row)
    decorate(workbook)
    workbook.save(path)

    def add_values(parts):
        for name in parts:
            parts[name] = re.sub(
                r"<f>([^<]*)</f><v ?/?>(</v>)?",
                lambda found: f"<f>{found[1]}</f><v>{dict(values).get(found[1], '')}</v>",
                parts[name],
            )

    repacked(path, add_values)
    return path


def edited(result, name="new.xlsx"):
    path = saved("", name)
    with warnings.catch_warnings(record=True, action="always") as caught:
        fewest.save(result, path)
    return path, " ".join(str(each.message) for each in caught)


def rich_book():
    def decorate(workbook):
        sheet, summary = workbook.active, workbook.create_sheet("Summary")
        sheet.merge_cells("A1:D1")
        sheet["C3"].comment, sheet["C4"].comment = Comment("gone", "a"), Comment("flaky", "a")
        sheet["C5"].hyperlink, sheet["C5"].font = "https://example.org/1", Font(bold=True)
        sheet.column_dimensions["C"].width = 33
        sheet.add_table(Table(displayName="Plan", ref="A2:D6"))
        sheet.add_data_validation(DataValidation("list", '"PASS,FAIL"', sqref="C3:C6"))
        workbook.defined_names["Terms"] = DefinedName("Terms", attr_text="'My tests'!$B$3:$B$6")
        summary.append(["='My tests'!D5", "=SUM(Terms)", '="D5"&D5'])
        chart = BarChart()
        chart.add_data(Reference(sheet, min_col=4, min_row=4, max_row=6))
        summary.add_chart(chart)

    tests = [("cash", 7), ("card", 6), ("card", 12), ("cheque", 6)]
    rows = [[*test, "PASS", f"=B{row}*100"] for row, test in enumerate(tests, 3)]
    values = {f"B{row}*100": 100 * term for row, (_, term) in enumerate(tests, 3)}
    values |= {"SUM(D3:D6)": 3100, "'My tests'!D5": 1200, "SUM(Terms)": 31}
    header = ["Pay", "Term", "Result", "Premium"]
    return book([["Plan"], header, *rows, ["Total", None, None, "=SUM(D3:D6)"]], values, decorate)


def test_everything_follows_its_row():
    path, said = edited(fewest.generate(MODEL, keep=rich_book()))
    workbook = load_workbook(path)
    sheet, summary = workbook.worksheets
    mark = "changed: Pay from cheque to paypal. Outdated: Result 'PASS'"
    assert list(sheet.values)[1:5] == [
        ("Pay", "Term", "Result", "Premium", "Fewest change"),
        ("card", 6, "PASS", "=B3*100", None),
        ("card", 12, "PASS", "=B4*100", None),
        ("paypal", 6, "PASS", "=B5*100", mark),
    ]
    assert sorted(list(sheet.values)[5:8]) == [
        (*test, None, None, "new") for test in [("card", 24), ("paypal", 12), ("paypal", 24)]
    ]
    assert list(sheet.values)[8] == ("Total", None, None, "=SUM(D3:D5)", None)
    assert "stop above the new rows: My tests!D7 (=SUM(D3:D6))" in said
    assert [cell.comment and cell.comment.text for cell in sheet["C"][2:4]] == ["flaky", None]
    assert (sheet["C4"].hyperlink.target, sheet["C4"].font.b) == ("https://example.org/1", True)
    assert (sheet.column_dimensions["C"].width, str(sheet.merged_cells)) == (33, "A1:D1")
    table = sheet.tables["Plan"]
    assert (table.ref, table.autoFilter.ref, table.column_names[-1]) == (
        "A2:E8",
        "A2:E8",
        "Fewest change",
    )
    assert str(sheet.data_validations.dataValidation[0].sqref) == "C3:C8"
    assert workbook.defined_names["Terms"].attr_text == "'My tests'!$B$3:$B$5"
    assert list(summary.values) == [("='My tests'!D4", "=SUM(Terms)", '="D5"&D5')]
    assert b"$D$3:$D$5" in zipfile.ZipFile(path).read("xl/charts/chart1.xml")
    # A saved value stays unless the edits may have altered it.
    values = load_workbook(path, data_only=True)
    assert [cell.value for cell in values.active["D"][2:]] == [600, 1200, 600, *[None] * 4]
    assert next(values["Summary"].values)[:2] == (1200, None)
    assert not fewest.check(MODEL, path).shortfall


def test_a_second_run_renews_the_marks():
    first, _ = edited(fewest.generate(MODEL, keep=rich_book()))
    second, _ = edited(fewest.generate(MODEL, keep=first))
    before, after = load_workbook(first).active, load_workbook(second).active
    marks = [cell.value or None for cell in after["E"]]
    assert marks == [None, "Fewest change", None, None, before["E5"].value, *[None] * 4]
    assert after.max_column == 5
    for sheet in before, after:
        assert sum(len(each.rules) for each in sheet.conditional_formatting) == 3


def test_cells_that_mean_their_value_are_not_touched():
    path = book([["pay", "Term"], ["Card", "=2*3"], ["PAYPAL", "=B2*2"]], {"2*3": 6, "B2*2": 12})
    for result in fewest.generate(MODEL, keep=path), fewest.reduce(MODEL, path):
        new, said = edited(result)
        rows = [row[:2] for row in load_workbook(new).active.values]
        assert (rows[:3], said) == (list(load_workbook(path).active.values), "")
        assert fewest.check(MODEL, new).covered == result.covered


def test_a_tests_value_does_not_depend_on_an_edited_or_deleted_cell():
    rows = [["Pay", "Term"], ["card", "=2+3"], ["paypal", "=B2+7"]]
    new, said = edited(fewest.generate(MODEL, keep=book(rows, {"2+3": 5, "B2+7": 12})))
    assert load_workbook(new).active["B3"].value == 12
    assert "B2 (=2+3)" in said
    assert "B3 (=B2+7)" in said
    rows = [["Pay", "Term"], ["cash", 6], ["paypal", "=B2*2"]]
    new, said = edited(fewest.reduce(MODEL, book(rows, {"B2*2": 12})))
    assert list(load_workbook(new).active.values)[1:] == [("paypal", 12)]
    assert "B3 (=B2*2)" in said


def test_a_formula_without_its_value():
    path = book([["Pay", "Term", "Sum"], ["card", 6, "=B2*2"]])
    assert next(iter(fewest.reduce(MODEL, path).table().rows)) == ["card", "6", "=B2*2"]
    with pytest.raises(fewest.SuiteError, match=r"B2 \(=2\*3\) was saved without its value"):
        fewest.check(MODEL, book([["Pay", "Term"], ["card", "=2*3"]]))


def test_a_shared_formula_outlives_its_first_row():
    def share(parts):
        name = "xl/worksheets/sheet1.xml"
        parts[name] = parts[name].replace("<f>B2", '<f t="shared" ref="C2:C3" si="0">B2')
        parts[name] = parts[name].replace("<f>B3*2</f>", '<f t="shared" si="0"/>')

    path = book([["Pay", "Term", "Sum"], ["cash", 6, "=B2*2"], ["card", 12, "=B3*2"]])
    repacked(path, share)
    new, _ = edited(fewest.reduce(MODEL, path))
    assert list(load_workbook(new).active.values)[1:] == [("card", 12, "=B2*2")]


def test_a_machines_paths_grow_into_steps():
    rows = [["test", "path", "Row"], ["A", "card quit", "=A2"], ["B", "card look quit", "=A3"]]
    new, _ = edited(fewest.generate(MACHINE, keep=book(rows)))
    found = [(row[0], row[2], row[4]) for row in load_workbook(new).active.values]
    assert found[1:4] == [("A", "=A2", "card"), ("A", None, "quit"), ("B", "=A4", "card")]
    assert not fewest.check(MACHINE, new).shortfall


def merged_book(*tests):
    rows = [["Pay", "Term", "Owner"], ["card", tests[0], "ann"], *([None, t] for t in tests[1:])]
    return book(rows, decorate=lambda w: [w.active.merge_cells(f"{c}2:{c}4") for c in "AC"])


def test_a_merged_cell_is_the_value_of_each_of_its_rows():
    path = merged_book(7, 12, 24)
    assert fewest.check(MODEL, path).covered == 2
    sheet = load_workbook(edited(fewest.reduce(MODEL, path))[0]).active
    assert list(sheet.values)[1:] == [("card", 12, "ann"), (None, 24, None)]
    assert sorted(map(str, sheet.merged_cells)) == ["A2:A3", "C2:C3"]


def test_a_merged_cell_is_split_for_an_edit():
    model = {"tree": {"Pay": ["card", "paypal"], "Term": [6, 12, 24]}}
    model["constraints"] = ["Pay = card -> Term != 12"]
    kept = fewest.generate(model, keep=merged_book(6, 12, 24))
    sheet = load_workbook(edited(kept)[0]).active
    assert not fewest.check(model, edited(kept)[0]).shortfall
    assert [row[:2] for row in sheet.values][1:4] == [("card", 6), ("paypal", 12), ("card", 24)]


def test_macros_stay_in_xlsm_and_are_named_otherwise():
    def add_macros(parts):
        link = '<Relationship Id="m" Type="urn:office/vbaProject" Target="vbaProject.bin"/>'
        name = "xl/_rels/workbook.xml.rels"
        parts[name] = parts[name].replace("</Relationships>", f"{link}</Relationships>")
        parts["xl/vbaProject.bin"] = "code"

    path = book([["Pay", "Term"], ["card", 6]])
    repacked(path, add_macros)
    suite = fewest.generate(MODEL, keep=path)
    assert zipfile.ZipFile(edited(suite, "new.xlsm")[0]).read("xl/vbaProject.bin") == b"code"
    new, said = edited(suite)
    assert "macros are left out" in said
    assert "xl/vbaProject.bin" not in zipfile.ZipFile(new).namelist()


@pytest.mark.parametrize(
    ("formula", "moved"),
    [
        ("A2+$B$4+S!C5", "A2+$B$3+S!C4"),
        ("SUM(A3:A6,A:A,4:5)+A3", "SUM(A3:A6,A:A,3:4)+#REF!"),
        ("Other!A4+[1]S!A4+LOG10(A4)+Plan[Q4]", "Other!A4+[1]S!A4+LOG10(A3)+Plan[Q4]"),
        ('"A4"&A1:A1048576', '"A4"&A1:A1048576'),
    ],
)
def test_references_follow_deleted_and_inserted_rows(formula, moved):
    assert RowMoves("S", deleted=[3], anchors=[5]).formula(formula, "S") == moved


def test_a_copied_formula_keeps_its_absolute_parts():
    assert copied("A1+$A1+A$1+SUM($2:3,B:$C)", 1, 1) == "B2+$A2+B$1+SUM($2:4,C:$C)"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_one_message(capsys):
    model = saved("tree: {a: [1, 2]}", "m.yaml")
    assert main(["generate", str(model), "-f", "xlsx", "-o", "/dev/full"]) == 2
    assert capsys.readouterr().err.count("\n") == 1


def test_a_formula_that_loses_its_cell_and_has_no_value_is_named():
    rows = [["Pay", "Term", "Run"], ["cash", 7, 1], ["card", 6, "=C2+1"]]
    path, said = edited(fewest.reduce(MODEL, book(rows)))
    assert load_workbook(path).active["C2"].value == "=#REF!+1"
    assert "had no saved value: My tests!C3 (=C2+1)" in said


def test_steps_that_formulas_number_can_be_read_after_a_reduction():
    steps = [("A", "card"), ("A", "quit"), ("B", "card"), ("B", "look"), ("B", "quit")]
    counts = {f"COUNTIF(A$2:A{row},A{row})": n for row, n in enumerate([1, 2, 1, 2, 3], 2)}
    rows = [[test, f"={count}", name] for (test, name), count in zip(steps, counts, strict=True)]
    given = book([["test", "step", "transition"], *rows], counts)
    path, said = edited(fewest.reduce(MACHINE, given))
    assert [cell.value for cell in load_workbook(path).active["B"]] == ["step", 1, 2, 3]
    assert "gave way to their values" in said
    assert fewest.check(MACHINE, path).summary().startswith("1 test covers 3 of 3 goals")


@pytest.mark.parametrize("part", ["charts/chart1", "comments/comment1", "tables/table1"])
@pytest.mark.parametrize("damage", ["<cut", '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>'])
def test_damage_that_only_an_edit_meets_gets_one_error(part, damage):
    path = rich_book()
    repacked(path, lambda parts: parts.update({f"xl/{part}.xml": damage}))
    with pytest.raises(fewest.SuiteError, match=r"given\.xlsx: This is not a readable xlsx"):
        edited(fewest.generate(MODEL, keep=path))


def test_cells_beside_the_table_are_named_if_their_row_goes():
    header = ["Key", None, "Pay", "Term", "Notes", None, "Legend"]
    rows = [header, ["k", None, "cash", 7, "own", None, "FAIL"], [None, None, "card", 6]]
    _, said = edited(fewest.reduce(MODEL, book(rows)))
    assert said.endswith("went with a deleted row: A2 ('k') and G2 ('FAIL').")
