import csv
import io
import json
import zipfile
from datetime import datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

from fewest import FewestError, LimitError, SuiteError
from fewest.core.tables import Table
from fewest.formats.json_data import json_chunks, parse_json
from fewest.formats.tables.delimited import csv_chunks, tsv_chunks
from fewest.formats.tables.markdown import markdown_chunks
from fewest.formats.tables.reading import parse_table, read_table
from fewest.formats.tables.terminal import terminal_chunks
from fewest.formats.tables.workbooks.writing import write_workbook

NAMES = ["OS", "Disk size"]
ROWS = [["linux", "1,5"], ["mac", ""]]
AWKWARD = [
    *["<script>", "=1+1", "'=1+1", "@SUM(A1)", "-1", "--verbose", 'say "hi"', '"a"', "a|b"],
    *["a\nb", "a\r\nb", "a\tb", " pad ", "a;b", "\\", "\\|", "&amp;", "<br>", "*x*", "_x000D_"],
    *["007", "3.10", "é€", "\x1b[31m", "#N/A", "---"],
]
WRITERS = {
    "csv": lambda table: "".join(csv_chunks(table)).encode(),
    "tsv": lambda table: "".join(tsv_chunks(table)).encode(),
    "md": lambda table: "".join(markdown_chunks(table)).encode(),
    "xlsx": lambda table: write_workbook(table)[0],
}
cells = st.sampled_from(AWKWARD) | st.text(
    "ab \t\r\n\"',;|=+-@(!\\_&#<>*\x0b\x85\u2028", max_size=6
)


def xlsx_bytes(table):
    return write_workbook(table)[0]


def cells_of(table):
    return [list(record.cells) for record in table.records]


def workbook_of(*sheets):
    workbook = Workbook()
    for index, rows in enumerate(sheets):
        sheet = workbook.create_sheet() if index else workbook.active
        for row in rows:
            sheet.append(row)
    return workbook


def saved(workbook):
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("extension", WRITERS)
@given(rows=st.lists(st.tuples(cells, st.just("x"), cells).map(list), max_size=8))
@example(rows=[[value, "x", value] for value in AWKWARD])
def test_what_is_written_reads_back_exactly(extension, rows):
    header = ["OS", "x", "Disk size"]
    table = read_table(WRITERS[extension](Table(header, rows)), f"s.{extension}", header)
    assert table.header == header
    assert [record.exact for record in table.records] == rows


@pytest.mark.parametrize("extension", WRITERS)
def test_one_column_is_not_split_at_other_separators(extension):
    rows = [["a,b"], ["c;d"], ["e|f"], ["=1"]]
    data = WRITERS[extension](Table(["OS"], rows))
    assert cells_of(read_table(data, f"s.{extension}", ["OS"])) == rows


def test_the_standard_reader_gets_tsv_exactly():
    text = "".join(tsv_chunks(Table(["a", "b"], [[value, value] for value in AWKWARD])))
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter="\t"))
    assert rows[1:] == [[value, value] for value in AWKWARD]


def test_csv_guards_only_what_a_spreadsheet_would_run():
    run = ["=1+1", "+cmd|x", "@SUM(A1)", "-A!B", "--verbose", "-O2", "+1", "@home", "-1-2"]
    left = ["-1", "-0.5", "-1e-9", "-", "a-b"]
    lines = "".join(csv_chunks(Table(["v"], [[value] for value in run + left]))).split()
    assert lines[1:] == [*(f"'{value}" for value in run), *left]


def test_a_workbook_has_text_cells_a_frozen_header_and_no_clock():
    table = Table(["a", "b"], [["=1+1", "007"]])
    data = xlsx_bytes(table)
    sheet = load_workbook(io.BytesIO(data)).active
    assert sheet.freeze_panes == "A2"
    assert [(cell.value, cell.data_type) for cell in sheet[2]] == [("=1+1", "s"), ("007", "s")]
    assert {member.date_time[0] for member in zipfile.ZipFile(io.BytesIO(data)).infolist()} == {
        1980
    }


def test_a_cell_too_long_for_a_workbook_is_not_cut_short():
    with pytest.raises(LimitError, match="Write CSV"):
        xlsx_bytes(Table(["a"], [["x" * 40_000]]))


@pytest.mark.parametrize(
    "text",
    [
        'OS,Disk size\nlinux,"1,5"\nmac,\n',
        "OS;Disk size\r\nlinux;1,5\r\nmac;\r\n",
        "OS;Disk size\rlinux;1,5\rmac",
        "sep=;\nOS;Disk size\nlinux;1,5\nmac;",
        "sep=:\nOS:Disk size\nlinux:1,5\nmac:",
        "OS\tDisk size\nlinux\t1,5\nmac\n",
        "```csv\nOS;Disk size\nlinux;1,5\nmac;\n```\n",
        "OS|Disk size\nlinux|1,5\nmac|",
        ' os , DISK_SIZE \n linux , "1,5" \nmac,  \n',
        "Suite, of March;;\n;;\nOS;;\nOS;Disk size;\n\nlinux;1,5;\n;;\nmac;;\n\n",
        ";OS;Disk size\n;linux;1,5\n;mac;",
        "# Suite\n\nOS | Disk size\n:-- | --:\nlinux | 1,5\nmac |\n\nThe end.",
        '[{"os": "linux", "Disk size": "1,5"}, {"OS": "mac", "Disk size": null}]',
        '[["OS", "Disk size"], ["linux", "1,5"], ["mac"]]',
        '{"include": [{"OS": "linux", "Disk size": "1,5"}, {"OS": "mac"}]}',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_table_as_people_save_it(text, encoding):
    table = read_table(text.encode(encoding), "suite.txt", NAMES)
    assert (table.header, cells_of(table)) == (NAMES, ROWS)


def test_lines_count_titles_gaps_and_line_breaks_in_cells():
    table = parse_table('sep=,\nTitle\n\nOS,note\na,"x\ny"\n\nb,z\n', "s.csv", NAMES)
    assert table.location.line == 4
    assert [record.location.line for record in table.records] == [5, 8]


def test_json_keeps_numbers_as_typed_and_ids_apart_from_parameters():
    text = '{"tests": [{"id": "T1", "values": {"v": 3.10}, "leaves": ["v.3.10"]}]}'
    assert cells_of(parse_table(text, "s.json", ["v"])) == [["T1", "3.10"]]
    assert parse_table(text, "s.json", ["v", "ID"]).header == ["test id", "v"]


def test_a_workbook_is_read_as_it_is_shown():
    names = list("abcdef")
    rows = [["Title"], [], names, [1.0, True, 3.1, 0.5, 7, datetime(2024, 1, 2), "note"]]
    workbook = workbook_of([["Read me"]], rows)
    for column, number_format in ("C", "0.00"), ("D", "0%"), ("E", "000"):
        workbook.worksheets[1][f"{column}4"].number_format = number_format
    table = read_table(saved(workbook), "s.xlsx", names)
    assert cells_of(table) == [["1", "TRUE", "3.10", "50%", "007", "2024-01-02", "note"]]
    assert table.records[0].location.line == 4


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "s: The file is empty"),
        (b"linux,big\n", "s:1: No row is a header"),
        (b"Disc sise\nbig\n", "Did you mean 'Disk size'"),
        (b"OS,os\na,b\n", "s:1: The header has two columns for 'OS'"),
        (b"OS,Disk size\nlinux,1,5\n", "s:2: This row has 3 cells, but the header has 2"),
        (b'OS,Disk size\nlinux,"1\nmac,2\n', "s:2: A double quote opens"),
        # From 3.13 on, Python names the comma itself, on its own line.
        (
            b'[{"OS": "a",\n}]',
            "s:2:1: Invalid JSON.*no comma after the last|s:1:12: .*trailing comma",
        ),
        (b'[{"OS": "a", "OS": "b"}]', "Duplicate key 'OS'"),
        (b'{"OS": "a"}', "a list of tests"),
        (b'[{"OS": "a"}, 1]', "Test 2 must map"),
        pytest.param(b"[" * 200_000, "nested too deeply", id="deep"),
        (b"PK\x03\x04 damaged", "not a readable xlsx"),
        (b"\xd0\xcf\x11\xe0", "old .xls"),
    ],
)
def test_a_bad_table_names_its_fault(data, message):
    with pytest.raises(FewestError, match=message):
        read_table(data, "s", NAMES)


def test_two_sheets_of_tests_are_ambiguous():
    with pytest.raises(SuiteError, match="both hold a suite"):
        read_table(saved(workbook_of([NAMES], [NAMES])), "s.xlsx", NAMES)


def test_xml_entities_in_a_workbook_are_refused():
    buffer = io.BytesIO()
    source = zipfile.ZipFile(io.BytesIO(xlsx_bytes(Table(NAMES, ROWS))))
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in source.namelist():
            entity = b'<!DOCTYPE a [<!ENTITY e "x">]>' if "sheet1" in name else b""
            archive.writestr(name, entity + source.read(name))
    with pytest.raises(SuiteError, match="Entities"):
        read_table(buffer.getvalue(), "s.xlsx", NAMES)


@given(st.lists(st.sampled_from([*NAMES, *'\n\r\t,;|"-[]{}: \\', "sep=", "|-|", "1"])).map("".join))
@example('sep="\nOS')
def test_any_text_gives_a_table_or_an_error(text):
    try:
        table = parse_table(text, None, NAMES)
    except FewestError:
        return
    assert all(len(record.cells) == len(table.header) for record in table.records)


def test_json_streams_its_lists():
    data = {"format": 1, "none": [], "tests": [{"a": "é"}, {"a": 2}], "goals": {"covered": 1}}
    assert json.loads("".join(json_chunks({**data, "tests": iter(data["tests"])}))) == data


def test_a_huge_json_number_is_refused():
    with pytest.raises(LimitError, match="too many digits"):
        parse_json("9" * 10_000, "s")


def test_a_terminal_table_aligns_wide_characters_and_disarms_escapes():
    text = "".join(terminal_chunks(Table(["OS", "n"], [["日本", "1"], ["\x1b", "2"]])))
    assert text == "#  OS    n\n-  ----  -\n1  日本  1\n2  \\x1b  2\n"


def test_a_wide_terminal_table_fits_and_loses_nothing():
    header = [f"name{number}" for number in range(30)]
    row = ["word " * 30, *(f"cell{number}" for number in range(29))]
    text = "".join(terminal_chunks(Table(header, [row]), 60))
    assert max(map(len, text.splitlines())) <= 60
    assert set(header + row[1:]) <= set(text.split())
    assert text.count("word") == 30
