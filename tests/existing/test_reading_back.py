"""Whatever Fewest writes, it reads back and accepts."""

import json
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import fewest
from fewest.cli import main
from tests.support import examples, saved

AWKWARD = [
    *["", " ", " a", "a ", "a b", '"a"', "a", '"', '"a" b', "'", "'-O2", "-O2", "+1", "1", "-1"],
    *[
        "=1+1",
        "@x",
        "*",
        "-",
        "---",
        "#",
        "# x",
        "é€日本",
        "a,b",
        "a;b",
        "a|b",
        "a\tb",
        "a\nb",
        "\\",
    ],
    *["3.10", "3.1", "n/a", "OS", "sep=;", "[1]", "{}", "```", "?", "TRUE", "\xa0", "<br>"],
]
FORMATS = ["csv", "tsv", "markdown", "xlsx", "json", "steps", "text", "github"]
FILES = {"markdown": "s.md", "steps": "s.csv", "text": "s.txt", "github": "s.json"}
values = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=3, unique=True)
names = st.sampled_from(["OS", "id", "test", "a b", "-x", "#", "size (s)", '"q"', "é", "status"])


def written(suite, format):
    path = saved("", FILES.get(format, f"s.{format}"))
    fewest.save(suite, path, format=format)
    return path


@examples(12)
@given(st.dictionaries(names, values, min_size=1, max_size=3))
@example({"user": ["", "ann"], "password": ["", "secret"]})
@example({"user": ["ann", ""]})
@example({"OS": ["", " "], "id": ["", "OS"]})
def test_a_trees_suite(tree):
    model = fewest.load({"tree": tree})
    suite = fewest.generate(model, effort=0)
    for format in FORMATS:
        path = written(suite, format)
        kept = fewest.generate(model, keep=path, effort=0)
        assert [test.labels for test in kept] == [test.labels for test in suite], format
        assert set(kept.statuses.values()) == {"kept"}, format
        assert not fewest.check(model, path).shortfall, format


def sent(suite):
    return [[(s.transition, s.inputs, s.outputs) for s in test.steps] for test in suite]


@examples(8)
@given(st.lists(st.sampled_from(AWKWARD), min_size=2, max_size=2, unique=True), names)
@example(["", " "], '"q"')
def test_a_machines_suite(texts, name):
    steps = {
        f"{name}{number}": {
            "from": "idle",
            "to": "idle",
            "input": "Say(text, n)",
            "guard": f"text == {text!r} and n < 0",
            "output": "Echo(text, n)",
        }
        for number, text in enumerate(texts)
    }
    model = fewest.load({"start": "idle", "variables": {"text": "str"}, "transitions": steps})
    suite = fewest.generate(model)
    for format in [*FORMATS[:-1], "paths"]:
        path = written(suite, format)
        assert not fewest.check(model, path).shortfall, format
        if format != "paths":
            assert sent(fewest.generate(model, keep=path)) == sent(suite), format


@pytest.mark.parametrize("listed", ['"Mr Gray", "Ms Teal"', '"a", a', '"open, 5" disk, "a" b'])
def test_the_rows_of_the_pict_command(listed, capsys):
    model = saved(f'Guest: {listed}\nRoom: "Old hall", -O2\n', "m.pict")
    assert main(["pict", str(model)]) == 0
    assert not fewest.check(model, saved(capsys.readouterr().out, "rows.tsv")).shortfall


def test_a_star_is_any_value_and_covers_nothing():
    model = {"tree": {"a": [1, 2], "b": [1, 2]}}
    path = saved("# ACTS\na,b\n1,1\n2,*\n", "s.csv")
    found = fewest.check(model, path)
    assert (found.covered, found.to_json()["invalid"]) == (1, [])
    assert len(fewest.generate(model, keep=path)) == 4


def test_an_empty_row_is_no_test_where_a_value_is_needed():
    model = {"tree": {"a": ["", "x"], "b": ["y"]}}
    assert fewest.check(model, saved("a,b\n,\nx,y\n", "s.csv")).to_json()["test_count"] == 1


WIDE = {"tree": {name: [1, 2] for name in "abcde"}}


@pytest.mark.parametrize("older", [False, True])
def test_a_suite_is_held_to_the_strength_that_it_records(older):
    suite = fewest.generate(WIDE, strength=3)
    data = {key: value for key, value in suite.to_json().items() if not older or key != "criteria"}
    for given_suite in suite, data, saved(json.dumps(data), "s.json"):
        assert fewest.reduce(WIDE, given_suite).covered == 80
        assert fewest.reduce(WIDE, given_suite, strength=2).covered == 40
        assert fewest.check(WIDE, given_suite).required == 80
    assert fewest.generate(WIDE, keep=data | {"tests": data["tests"][:2]}).covered == 80
    assert fewest.reduce(WIDE, data).to_json()["criteria"] == {"strength": 3}


def test_a_model_whose_own_strength_was_raised_asks_for_it():
    assert fewest.check(WIDE | {"strength": 3}, fewest.generate(WIDE).to_json()).required == 80


def test_reducing_a_table_says_what_falls_at_the_next_strength():
    reduced = fewest.reduce(WIDE, written(fewest.generate(WIDE, strength=3), "csv"))
    held = fewest.check(WIDE, reduced, strength=3).covered
    assert re.search(rf"only {held} of the suite's 80 triples .*strength=3", reduced.summary())


def test_a_machines_suite_records_its_criteria():
    loops = {name: {"from": "s", "to": "s", "input": f"{name}()"} for name in "AB"}
    model = {"start": "s", "transitions": loops}
    suite = fewest.generate(model, cover="pairs")
    path = written(suite, "json")
    assert fewest.check(model, path).required == fewest.reduce(model, path).covered == suite.covered
    assert fewest.check(model, path, cover="transitions").required == 2 < suite.covered


def test_gherkins_own_parser_fills_in_every_placeholder():
    parser = pytest.importorskip("gherkin.parser")
    compiler = pytest.importorskip("gherkin.pickles.compiler")
    columns = ["Timeout (s)", "a+b", "axb", "[x", "why?", "$", "*", "n{2}", "a^"]
    suite = fewest.generate({"tree": {name: [f"v{at}"] for at, name in enumerate(columns)}})
    document = parser.Parser().parse(written(suite, "gherkin").read_text())
    (pickle,) = compiler.Compiler().compile(document | {"uri": "s.feature"})
    expected = [f'{name} is "v{at}"' for at, name in enumerate(columns)]
    assert [step["text"] for step in pickle["steps"]] == expected


def test_gherkin_keeps_the_spaces_around_a_value():
    parser = pytest.importorskip("gherkin.parser")
    compiler = pytest.importorskip("gherkin.pickles.compiler")
    for texts in [" a", "b", "c "], [" "]:
        suite = fewest.generate({"tree": {"v": texts}})
        document = parser.Parser().parse(written(suite, "gherkin").read_text())
        pickles = compiler.Compiler().compile(document | {"uri": "s.feature"})
        assert sorted(p["steps"][0]["text"] for p in pickles) == [f'v is "{t}"' for t in texts]


def test_steps_renew_what_fewest_wrote_and_keep_what_the_user_did():
    def lamp(level):
        step = {"from": "dark", "to": "lit", "input": "Press()", "output": f"Shine({level})"}
        return {"start": "dark", "transitions": {"on": step}}

    path = written(fewest.generate(lamp(1)), "steps")
    path.write_text(path.read_text().replace("Press() is sent", "Press the red button"))
    text = written(fewest.generate(lamp(2), keep=path), "steps").read_text()
    assert "Press the red button,the output is Shine(2)" in text


def test_reduce_prefers_and_warns_by_expected_results():
    model = {"tree": {"a": [1, 2]}, "expect": {"twice": "2 * a"}}
    reduced = fewest.reduce(model, saved("id,a,twice\nA,1,3\nB,1,2\nC,2,5\n", "s.csv"))
    assert [test.id for test in reduced] == ["B", "C"]
    (warning,) = reduced.warnings
    assert "C (line 4): twice is '5', but the model gives '4'" in warning
