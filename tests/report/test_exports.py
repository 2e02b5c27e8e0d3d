import csv
import json

import pytest
from openpyxl import load_workbook

from fewest.cli import main
from tests.report.samples import AWKWARD, AWKWARD_COLUMN, written


def pickles(path):
    """The scenarios that Cucumber's own parser finds, each as its steps."""
    parser = pytest.importorskip("gherkin.parser")
    compiler = pytest.importorskip("gherkin.pickles.compiler")
    document = parser.Parser().parse(path.read_text(encoding="utf-8")) | {"uri": path.name}
    return [
        [step["text"] for step in each["steps"]] for each in compiler.Compiler().compile(document)
    ]


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("name", ["csv", "tsv", "json", "markdown", "xlsx", "steps", "github"])
def test_awkward_values_of_a_tree_are_read_back_as_they_were(tmp_path, name):
    written(tmp_path, f"generate awkward.yaml -f {name}", "suite.out")
    found = json.loads(written(tmp_path, "check awkward.yaml suite.out", "c.json").read_bytes())
    assert (found["invalid"], found["missing"]) == ([], [])


@pytest.mark.parametrize("name", ["csv", "tsv", "json", "markdown", "xlsx", "steps"])
def test_awkward_values_of_a_machine_are_read_back_as_they_were(tmp_path, name):
    suite = written(tmp_path, f"generate odd.yaml -f {name}", "suite.out")
    assert main(["check", str(tmp_path / "odd.yaml"), str(suite)]) == 0


@pytest.mark.parametrize("model", ["awkward.yaml", "odd.yaml"])
def test_no_cell_is_a_formula(tmp_path, model):
    for name in "csv", "steps":
        rows = rows_of(written(tmp_path, f"generate {model} -f {name}", "suite.csv"))
        cells = {cell for row in rows for cell in row}
        assert "'=1+1" in cells
        assert not any(cell.startswith("=") for cell in cells)
    sheet = load_workbook(written(tmp_path, f"generate {model}", "suite.xlsx")).active
    assert {cell.data_type for row in sheet for cell in row if cell.value} == {"s"}


def test_markdown_holds_no_markup_of_the_users(tmp_path):
    text = written(tmp_path, "generate awkward.yaml", "suite.md").read_text(encoding="utf-8")
    assert "<script>" not in text
    assert len(text.splitlines()) == 2 + 2 * len(AWKWARD)


@pytest.mark.parametrize("model", ["awkward.yaml", "odd.yaml"])
def test_diagrams_hold_no_markup_of_the_users(tmp_path, model):
    drawn = written(tmp_path, f"convert {model}", "model.mmd").read_text(encoding="utf-8")
    assert "<script>" not in drawn
    pygraphviz = pytest.importorskip("pygraphviz")
    graph = pygraphviz.AGraph(str(written(tmp_path, f"convert {model}", "model.dot")))
    assert b"&lt;script&gt;alert(1)" in graph.draw(format="svg", prog="dot")


def test_gherkin_gives_each_value_of_a_tree_to_its_step(tmp_path):
    scenarios = pickles(written(tmp_path, "generate awkward.yaml", "suite.feature"))
    given = sorted(steps[0].partition(' is "')[2][:-1] for steps in scenarios)
    assert given == sorted(AWKWARD * 2)


def test_gherkin_has_a_scenario_to_each_test_of_a_machine(tmp_path):
    assert pickles(written(tmp_path, "reduce door.yaml paths.txt", "kept.feature"))[0][:3] == [
        "the state is closed",
        "Open() is sent",
        "Close() is sent",
    ]
    tests = json.loads(written(tmp_path, "generate odd.yaml", "suite.json").read_bytes())["tests"]
    scenarios = pickles(written(tmp_path, "generate odd.yaml", "suite.feature"))
    assert list(map(len, scenarios)) == [1 + 3 * len(test["steps"]) for test in tests]
    assert "the output is Show('two\\nlines', 5)" in scenarios[0]


def test_steps_say_what_to_do_and_what_to_expect(tmp_path):
    header, *rows = rows_of(written(tmp_path, "generate door.yaml -f steps", "steps.csv"))
    assert header[:5] == ["test", "title", "step", "action", "expected result"]
    assert ["Close() is sent", "there is no output; the state is closed"] in [r[3:5] for r in rows]


def test_steps_of_a_repaired_test_are_written_afresh(tmp_path):
    path = written(tmp_path, "generate new-shop.yaml -f steps", "steps.csv")
    assert "edge" in path.read_text(encoding="utf-8")
    again = written(tmp_path, "generate shop.yaml --keep steps.csv -f steps", "again.csv")
    assert rows_of(again)[0] == rows_of(path)[0]
    assert "edge" not in again.read_text(encoding="utf-8")


def test_the_matrix_is_one_line(tmp_path):
    (line,) = written(tmp_path, "generate awkward.yaml -f github", "out").read_bytes().splitlines()
    assert {job[AWKWARD_COLUMN] for job in json.loads(line)["include"]} == set(AWKWARD)


def test_a_matrix_past_githubs_limit_is_refused(tmp_path, capsys):
    model = tmp_path / "wide.yaml"
    model.write_text(json.dumps({"tree": {"A": list(range(257))}}))
    assert main(["generate", str(model), "-f", "github"]) == 2
    assert "at most 256 jobs" in capsys.readouterr().err
