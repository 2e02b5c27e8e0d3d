"""Every piece of a user's suite comes out of `--keep` and `reduce` again, or is named."""

import csv
import io
import json
import warnings
from itertools import count, product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

import fewest
from fewest.machines.existing.verdicts import MAX_SOLVED_STEPS
from tests.support import examples, saved

TREE = fewest.loads("tree: {OS: [linux, mac], DB: [pg, lite]}")
MACHINE = fewest.loads(
    """
start: idle
exit: done
variables: {n: int 0..9}
transitions:
  card: {from: idle, to: menu, input: Card(n)}
  look: {from: menu, to: menu, input: Look(), output: Show(n)}
  quit: {from: menu, to: done, input: Quit()}
requirements: {R1: [look]}
"""
)
# Valid tests, some that must change, and one that cannot stay.
CASES = [("linux", "pg"), ("mac", "pg"), ("mac", "lite"), ("bsd", "pg"), ("bsd", "db2")]
CARD, QUIT = ("Card", "n=3", ""), ("Quit", "", "")
SCENARIOS = [
    [CARD, QUIT],
    [CARD, ("Look", "", "Show(3)"), QUIT],
    [CARD, ("Look", "", "Show(4)"), QUIT],
    [("Fly", "", "")],
]
NAMES = ["Notes", "Notes", "", "Requirements", "requirements", "covers", "note", "status", "Owner"]
KEYS = [*filter(None, NAMES), "test", "step", "title", "goals", "new", "leaves", "columns", "edits"]
TABLES = ["csv", "tsv", "md", "xlsx"]


class Pieces:
    """Makes distinct words, and remembers the test that each belongs to."""

    def __init__(self):
        self.owners, self._numbers = {}, count()

    def word(self, owner=None):
        word = f"own{next(self._numbers)}x"
        self.owners[word] = owner
        return word

    def fields(self, draw, owner=None):
        shapes = [str, lambda word: [word, 1], lambda word: {"deep": [word], "none": None}]
        keys = draw(st.lists(st.sampled_from(KEYS), max_size=3, unique=True))
        if owner is None:
            # A top-level field is named by its key.
            return {self.word(): draw(st.sampled_from([1.5, None, ["a"]])) for _ in keys}
        return {key: draw(st.sampled_from(shapes))(self.word(owner)) for key in keys}


def drawn_tests(draw, model):
    tests = draw(st.lists(st.sampled_from(CASES if model is TREE else SCENARIOS), max_size=4))
    first = CASES[0] if model is TREE else SCENARIOS[0]
    return {f"case{number}": test for number, test in enumerate([first, *tests])}


def table_file(draw, model, extension, pieces):
    names = draw(st.lists(st.sampled_from(range(len(NAMES))), max_size=4, unique=True))
    ours = ["id", "OS", "DB"] if model is TREE else ["test", "event", "inputs", "outputs"]
    rows, gap = [[*ours, *(NAMES[at] for at in names)]], [""] * (len(ours) - 1)
    for name, test in drawn_tests(draw, model).items():
        remarks = [gap] * draw(st.integers(0, 1))
        for cells in [test] if model is TREE else [*remarks, *test]:
            rows.append([name, *cells, *(pieces.word(name) for _ in names)])
        if draw(st.booleans()):
            rows.append([f"# {pieces.word()}", *gap, *[""] * len(names)])
    titles = [pieces.word() for _ in range(draw(st.integers(0, 2)))]
    path = saved("", f"given.{extension}")
    if extension == "xlsx":
        workbook = Workbook()
        for row in [*([title] for title in titles), *rows]:
            workbook.active.append([cell or None for cell in row])
        workbook.create_sheet(pieces.word())
        workbook.save(path)
    elif extension == "md":
        rows.insert(1, ["---"] * len(rows[0]))
        lines = [*titles, "", *(f"| {' | '.join(row)} |" for row in rows), "", pieces.word()]
        path.write_text("\n".join([*lines, "", f"| {pieces.word()} |", "| --- |"]))
    else:
        with path.open("w", newline="") as file:
            writer = csv.writer(file, delimiter="," if extension == "csv" else "\t")
            writer.writerows([*([title] for title in titles), *rows])
    return path


def json_file(draw, model, pieces):
    tests, is_flat = [], draw(st.booleans())
    for name, test in drawn_tests(draw, model).items():
        if model is TREE:
            values = dict(zip(["OS", "DB"], test, strict=True))
            ours = values if is_flat else {"values": values}
        else:
            steps = (dict(zip(["event", "inputs", "outputs"], s, strict=True)) for s in test)
            ours = {"steps": [step | pieces.fields(draw, name) for step in steps]}
        tests.append({"id": name, **ours, **pieces.fields(draw, name)})
    return saved(json.dumps({"format": 1, **pieces.fields(draw), "tests": tests}), "given.json")


def paths_file(draw, pieces):
    lines = []
    for number, path in enumerate(["card quit", "card look quit", "card quit", "quit"]):
        lines += [f"# {pieces.word()}"] if draw(st.booleans()) else []
        note = f"\t# {pieces.word(f'case{number}')}" if draw(st.booleans()) else ""
        lines.append(f"case{number}: {path}{note}")
    return saved("\n".join([*lines, f"# {pieces.word()}"]), "given.paths")


def written(result, name, format=None):
    """The file, all its text, and what was said of it."""
    path = saved("", name)
    with warnings.catch_warnings(record=True, action="always") as caught:
        fewest.save(result, path, format=format)
    said = "\n".join([result.summary(), *(str(each.message) for each in caught)])
    if path.suffix != ".xlsx":
        return path, path.read_text(), said
    return path, str([(sheet.title, list(sheet.values)) for sheet in load_workbook(path)]), said


@pytest.mark.parametrize("command", ["keep", "reduce"])
@pytest.mark.parametrize(
    ("kind", "extension"), [*product(["tree", "machine"], [*TABLES, "json"]), ("machine", "paths")]
)
@examples(8)
@given(data=st.data())
def test_every_piece_comes_out_or_is_named(kind, extension, command, data):
    model, pieces = TREE if kind == "tree" else MACHINE, Pieces()
    if extension in TABLES:
        path = table_file(data.draw, model, extension, pieces)
    else:
        is_json = extension == "json"
        path = json_file(data.draw, model, pieces) if is_json else paths_file(data.draw, pieces)
    if command == "keep":
        result = fewest.generate(model, keep=path, effort=0)
    else:
        result = fewest.reduce(model, path, greedy=True)
    staying = {test.id for test in result}
    for target in [*TABLES, "json", "steps", *["paths"] * (extension == "paths")]:
        name, format = ("out.csv", "steps") if target == "steps" else (f"out.{target}", None)
        out, text, said = written(result, name, format)
        for word, owner in pieces.owners.items():
            if owner is None:
                assert word in text or (target != extension and word in said), target
            else:
                assert word in text if owner in staying else owner in said, target
        again = fewest.generate(model, keep=out, effort=0)
        assert again.to_json()["invalid"] == again.to_json()["retired"] == [], target
        if command == "keep":
            assert set(again.statuses.values()) == {"kept"}, target
            assert len(again) == len(result), target
        carried = [
            w for w, owner in pieces.owners.items() if w in text and owner in {None, *staying}
        ]
        _, second, _ = written(again, name, format)
        assert [word for word in carried if word not in second] == [], target


@pytest.mark.parametrize("command", ["keep", "reduce"])
def test_json_fields_keep_their_place_and_type(command):
    own = {"status": "passed", "runs": 3, "ratio": 0.5, "tags": ["a"], "meta": {"by": None}}
    tests = {
        TREE: {"id": "A", "values": {"OS": "mac", "DB": "pg"}, **own},
        MACHINE: {"id": "A", "covers": ["JIRA-1"], "steps": [{"transition": "card", **own}], **own},
    }
    for model, test in tests.items():
        path = saved(json.dumps({"goals": "ship it", **own, "tests": [test]}), "s.json")
        result = (
            fewest.generate(model, keep=path) if command == "keep" else fewest.reduce(model, path)
        )
        found = json.loads(written(result, "out.json")[1])
        first = found["tests"][0]
        for holder in found, first, *first.get("steps", ())[:1]:
            assert {key: holder[key] for key in own} == own
        assert found.get("goals (yours)", found.get("goals")) == "ship it"


def test_paths_name_the_columns_that_they_cannot_hold():
    path = saved("test,event,inputs,Owner\nA,Card,n=3,ann\nA,Quit,,bob\n", "s.csv")
    for result in fewest.generate(MACHINE, keep=path), fewest.reduce(MACHINE, path):
        assert "'inputs' and 'Owner'" in written(result, "out.paths")[2]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.csv", "id,OS,Notes\nA,linux,x\n\nid,OS,DB,Notes\nC,mac,pg,y\n"),
        ("s.csv", "id,OS,DB,Notes\nC,mac,pg,y\n\nid,OS,Notes\nA,linux,x\n"),
        ("s.md", "|OS|DB|\n|-|-|\n|mac|pg|\n\n|OS|DB|\n|-|-|\n|linux|pg|\n"),
    ],
)
def test_a_second_table_of_tests_is_an_error(name, text):
    with pytest.raises(fewest.SuiteError, match=r"two tables.*line 1 .* and line [45] "):
        fewest.check(TREE, saved(text, name))


def test_titles_remarks_and_the_users_formulas_stay_where_they_were():
    text = "Plan,March\n\nos,DB,Sum\n,,first\nlinux,pg,=1+1\nos,DB,Sum\nmac,pg,'=2\n,,the end\n"
    result = fewest.generate(TREE, keep=saved(text, "s.csv"))
    lines = written(result, "out.csv")[1].splitlines()
    assert lines[:7] + lines[9:] == text.splitlines()
    assert sorted(lines[7:9]) == ["linux,lite,", "mac,lite,"]


def test_an_earlier_result_brings_its_titles_along():
    kept = fewest.generate(TREE, keep=saved("Plan\nOS,DB\nmac,pg\n", "s.csv"))
    assert written(fewest.reduce(TREE, kept), "out.csv")[1].startswith("Plan\nOS,DB\n")


def test_the_result_of_a_changed_test_is_outdated_until_it_is_replaced():
    def marks(text):
        out = written(fewest.generate(TREE, strength=1, keep=saved(text, "s.csv")), "o.csv")[1]
        return out, [row["Fewest change"] for row in csv.DictReader(io.StringIO(out))]

    first, found = marks("OS,DB,Result\nlinux,pg,PASS\nbsd,lite,PASS\n")
    assert found == ["", "changed: OS from bsd to mac. Outdated: Result 'PASS'"]
    assert marks(first)[0] == first
    assert marks(first.replace("lite,PASS", "lite,FAIL"))[1] == ["", ""]


def test_a_row_of_totals_is_no_test():
    texts = {TREE: "OS,DB\nmac,pg\nTotal,1\n", MACHINE: "test,path\nA,card quit\nTotal,\n"}
    for model, text in texts.items():
        reduced = fewest.reduce(model, saved(text, "s.csv"))
        assert (written(reduced, "out.csv")[1], reduced.shortfall) == (text, False)


def test_json_may_stand_in_a_code_fence():
    for model in TREE, MACHINE:
        text = json.dumps(fewest.generate(model).to_json())
        assert not fewest.check(model, saved(f"```json\n{text}\n```\n", "s.json")).shortfall


def test_a_field_that_differs_from_fewests_only_in_case_is_the_users():
    test = {"id": "A", "path": "card look quit", "requirements": ["R1"], "Requirements": "mine"}
    assert fewest.generate(MACHINE, keep=[test])[0]["Requirements"] == "mine"


@pytest.mark.parametrize("model", [TREE, MACHINE], ids=["tree", "machine"])
def test_nothing_that_fewest_wrote_is_taken_for_the_users(model):
    made = fewest.generate(model)
    results = [made, fewest.generate(model, max_tests=1), fewest.generate(model, keep=made)]
    results += [fewest.reduce(model, made), fewest.reduce(model, made, greedy=True)]
    for result in results:
        again = fewest.generate(model, keep=result.to_json())
        assert "(yours)" not in written(again, "out.json")[1]
        assert "no place" not in written(again, "out.csv")[2]


def rewritten(result, name):
    path = saved("", name)
    fewest.save(result, path)
    with open(path, encoding="utf-8-sig") as file:
        return file.read()


def test_markup_in_a_markdown_cell_stays_markup():
    row = r"| linux | pg | [bug](https://example.org/1?a&b) is **open**: `a\|b` <br/> | \*plain\* |"
    given = saved(f"| OS | DB | *Notes* | More |\n|-|-|-|-|\n{row}\n", "given.md")
    for result in fewest.generate(TREE, keep=given), fewest.reduce(TREE, given):
        lines = rewritten(result, "new.md").splitlines()
        assert (lines[0], lines[2]) == ("| OS | DB | *Notes* | More |", row)


def test_a_heading_between_scenarios_is_no_test():
    rows = "A,card\nA,quit\nAt night,\nLong one,\n,card\n,look\n,quit\nThe end,\n"
    given = saved(f"test,transition\n{rows}", "given.csv")
    kept = fewest.generate(MACHINE, keep=given, cover="transitions")
    assert [test.id for test in kept] == ["A", "Long one"]
    lines = rewritten(fewest.reduce(MACHINE, given), "new.csv").splitlines()
    assert lines[1:] == rows.splitlines()[2:]


def test_more_bare_paths_than_check_tries_are_all_kept():
    looks = ["look"] * (MAX_SOLVED_STEPS // 100)
    suite = fewest.generate(MACHINE, keep=[["card", *looks, "quit"]] * 102)
    assert len(suite) == 102
    assert all(test.steps[0].inputs for test in suite)


@pytest.mark.parametrize("extension", ["csv", "json", "xlsx", "paths"])
def test_bare_paths_stay_when_no_time_is_left_for_their_inputs(extension):
    budget = fewest.Budget()
    budget.cancel()
    given = saved("test,transition,Notes\nA,card,mine\nA,look,\nA,quit,\n", "given.csv")
    suite = fewest.generate(MACHINE, keep=given, budget=budget)
    assert [step.transition for step in suite[0].steps] == ["card", "look", "quit"]
    assert (suite[0].steps[0].own_fields, list(suite[0].covers)) == ({"Notes": "mine"}, [])
    assert "before inputs were found for 1 test: A." in " ".join(suite.warnings)
    path = saved("", f"new.{extension}")
    with warnings.catch_warnings(action="ignore"):
        fewest.save(suite, path)
    assert fewest.generate(MACHINE, keep=path)[0].steps[0].inputs


def test_a_heading_in_a_parameters_column_stays_and_a_mistyped_seed_is_mended():
    given = saved("OS,DB\nSmoke tests,\nlinux,pg\nlinx,\nRun these at night\n", "given.csv")
    lines = rewritten(fewest.generate(TREE, keep=given), "new.csv").splitlines()
    assert lines[1:4] == ["Smoke tests,", "linux,pg", "linux,lite"]
    assert lines[-1] == "Run these at night,"
