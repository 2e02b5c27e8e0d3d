"""A correct system passes with only the methods that its diagram names, and a faulty one fails."""

import json
import warnings

import pytest

import fewest
from fewest.cli import main
from tests.diagrams.support import mermaid, plantuml, read, scxml

pytestmark = pytest.mark.filterwarnings("ignore:.*compares nothing")


def system(first, table, *, shows_state=True):
    """A class with a method for each event of the table. It raises on one that it cannot take."""

    class System:
        def __init__(self):
            self.state, self.count = first, 0

        if shows_state:
            current_state = property(lambda self: self.state)

    def method(event):
        def react(self, *inputs):
            answer = table[self.state, event]
            answer = answer(self, *inputs) if callable(answer) else answer
            self.state, *outputs = answer.split()
            return outputs

        return react

    for event in {event for _, event in table}:
        setattr(System, event, method(event))
    return System


def retry(self):
    self.count += 1
    return "Trying" if self.count < 3 else "Dead alarm"


def graphwalker(*edges, **model):
    ends = dict.fromkeys(end for edge in edges for end in (edge[0], edge[2]))
    model |= {
        "startElementId": edges[0][0],
        "vertices": [{"id": each, "name": each} for each in ends],
        "edges": [
            {"id": name or f"e{n}", "name": name, "sourceVertexId": a, "targetVertexId": b}
            for n, (a, name, b) in enumerate(edges)
        ],
    }
    return json.dumps({"models": [model]})


LAMP = "\n[*] --> Off\nOff : entry / dark()\nOn : entry / light()\n"
RETRY = """
    Idle --> Trying : send
    Trying --> Failed : error / tries++
    Failed --> Trying : [tries < 3]
    Failed --> Dead : [tries >= 3] / alarm
    Trying --> Idle : ok
"""
RETRYING = {("Idle", "send"): "Trying", ("Trying", "error"): retry, ("Trying", "ok"): "Idle"}
RIVALS = "\nA --> B : go / went\nB --> Old\nB --> A : back / came\nOld --> A : wake\nA --> C : end"
CASES = {
    "an output at the start": (
        plantuml(LAMP + "Off --> On : press\nOn --> Off : press"),
        {("Off", "press"): "On light", ("On", "press"): "Off dark"},
    ),
    "a start of its own": (
        plantuml(LAMP + "Off --> On : Start\nOn --> Off : stop"),
        {("Off", "start"): "On light", ("On", "stop"): "Off dark"},
    ),
    "a start in SCXML": (
        scxml(
            '<state id="a"><onentry><send event="hi" target="#_parent"/></onentry>'
            '<transition event="go" target="a"/></state>'
        ),
        {("a", "go"): "a hi"},
    ),
    "guards alone in PlantUML": (plantuml(RETRY), RETRYING),
    "guards alone in Mermaid": (mermaid(RETRY), RETRYING),
    "a guard that may wait": (
        plantuml("\nA --> A : add / n++\nA --> B : [n >= 1] / full\nB --> A : empty / n = 0"),
        {("A", "add"): "B full", ("B", "empty"): "A"},
    ),
    "a parameter that only a choice reads": (
        mermaid(
            "\nstate c <<choice>>\nA --> c : pay(sum)\nc --> A : if sum < 9\nc --> B : if sum >= 9"
        ),
        {("A", "pay"): lambda self, amount: "A" if amount < 9 else "B"},
    ),
    "an unnamed edge": (
        read(
            graphwalker(("A", "go", "B"), ("B", "", "C"), ("B", "up", "A"), ("C", "out", "A")),
            "graphwalker",
        ),
        {("A", "go"): "B", ("B", "up"): "A", ("B", "out"): "A"},
    ),
}


def through(machine, extension, tmp_path):
    if not extension:
        return machine
    from fewest.formats.diagrams import mermaid_writer
    from fewest.formats.machines import yaml_writer

    path = tmp_path / f"model.{extension}"
    path.write_text((yaml_writer if extension == "yaml" else mermaid_writer).write_machine(machine))
    return fewest.load(path)


@pytest.mark.parametrize("extension", ["", "yaml", "mmd"])
@pytest.mark.parametrize("name", CASES)
def test_a_correct_system_passes(name, extension, tmp_path):
    machine, table = CASES[name]
    suite, first = fewest.generate(through(machine, extension, tmp_path)), next(iter(table))[0]
    assert suite.covered == suite.required
    assert not any("sets off" in each for each in suite.warnings)
    for test in suite:
        test.run(system(first, table))
        test.run(system(first, table, shows_state=False)())


@pytest.mark.parametrize("name", CASES)
def test_each_wrong_target_fails(name):
    machine, table = CASES[name]
    suite = fewest.generate(machine)
    for key in table:
        with pytest.raises(AssertionError, match="actual"):
            for test in suite:
                test.run(system(next(iter(table))[0], table | {key: "?"}))


def test_a_test_goes_round_an_arrow_that_cannot_be_asked_for():
    table = {("A", "go"): "B went", ("B", "back"): "A came", ("A", "end"): "C"}
    suite = fewest.generate(mermaid(RIVALS))
    assert "to_Old()" in suite.warnings[0]
    with pytest.warns(UserWarning, match=r"B.to_Old.Old and Old.wake.A.*no to_Old\(self\)"):
        for test in suite:
            test.run(system("A", table | {("Old", "wake"): "A"}))
    for key in table:
        with (
            warnings.catch_warnings(action="ignore"),
            pytest.raises(AssertionError, match="actual"),
        ):
            for test in suite:
                test.run(system("A", table | {key: "?"}))


@pytest.mark.parametrize("event", ["advance", "to_{}"])
@pytest.mark.parametrize("start", ["", "\n[*] --> Red : / hello"])
def test_a_ring_without_labels_needs_a_method(event, start):
    (test,) = fewest.generate(mermaid(f"{start}\nRed --> Green\nGreen --> Red"))
    ring = {"Red": "Green", "Green": "Red"}
    test.run(system("Red", {(a, event.format(b)): b for a, b in ring.items()}))
    with pytest.raises(AssertionError, match=r"needs a method to_Green\(self\)"):
        test.run(system("Red", {}))


def test_a_start_that_reads_an_input_is_announced():
    suite = fewest.generate(mermaid("\n[*] --> A : [known]\n[*] --> B : [else]"))
    assert "start(known)" in suite.warnings[-1]
    with pytest.raises(AssertionError, match=r"needs a method start\(self, known\)"):
        suite[0].run(system("A", {}))


def test_a_deleted_arrow_without_a_label_needs_no_method():
    new = mermaid(RIVALS.replace("B --> Old\n", ""))
    table = {("A", "go"): "B went", ("B", "back"): "A came", ("A", "end"): "C"}
    suite = fewest.generate(new, since=mermaid(RIVALS))
    assert "to_Old" in {step.event for test in suite for step in test.steps}
    for test in suite:
        test.run(system("A", table | {("B", "wake"): "B"}))


@pytest.mark.parametrize("extension", ["", "yaml", "mmd"])
def test_a_predefined_path_outlives_convert_and_reduce(extension, tmp_path):
    edges = ("A", "open", "B"), ("B", "shut", "A"), ("A", "knock", "A")
    model = read(graphwalker(*edges, predefinedPathEdgeIds=["knock"] * 2), "graphwalker")
    model = through(model, extension, tmp_path)
    assert [step.event for step in fewest.generate(model)[0].steps] == ["knock"] * 2
    suite = tmp_path / "suite.txt"
    suite.write_text("all: A.knock.A A.open.B B.shut.A\npath: A.knock.A A.knock.A\nmore: A.open.B")
    assert [test.id for test in fewest.reduce(model, suite)] == ["all", "path"]


def test_a_suite_with_a_made_up_end_is_told_how_to_upgrade(tmp_path, capsys):
    model, suite = tmp_path / "m.mmd", tmp_path / "s.csv"
    model.write_text("stateDiagram-v2\n[*] --> New\nNew --> Paid : pay\nPaid --> [*]")
    suite.write_text(
        "test,step,transition,event,inputs,outputs,state\n"
        "T1,1,New.pay.Paid,pay,,,Paid\nT1,2,Paid.to_end.end,to_end,,,end\n"
    )
    new = str(tmp_path / "new.csv")
    for command in ("check", "reduce"):
        assert main([command, str(model), str(suite)]) == 1
        assert "generate with --keep to update" in "".join(capsys.readouterr())
    assert main(["generate", str(model), "--keep", str(suite), "-o", new]) == 0
    assert main(["check", str(model), new]) == 0


@pytest.mark.parametrize(("last", "impossible"), [("1", 0), ("2", 1)])
def test_only_arrows_that_were_drawn_are_impossible(last, impossible):
    body = (
        "\nstate c <<choice>>\nA --> c : flip / n++\nB --> c : flip / n++\n"
        f"c --> A : [n % 2 == 0]\nc --> B : [n % 2 == 1]\nc --> D : [n % 2 == {last} && n < 0]"
    )
    suite = fewest.generate(mermaid(body if impossible else body.rpartition("\n")[0]))
    assert (suite.covered, suite.impossible) == (2, impossible)


@pytest.mark.parametrize(("total", "status"), [("0.3", "impossible"), ("0.1 + 0.2", "covered")])
def test_few_doubles_are_settled_by_trying_them(total, status):
    body = f"\nA --> A : set / y = v / 10.0\nA --> B : go [y + 0.1 == {total}]"
    suite = fewest.generate(mermaid(body, "inputs: {v: int 0..5}"))
    assert suite.coverage.outcomes[-1].status == status
