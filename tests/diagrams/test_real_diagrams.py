"""Diagrams from other projects, through the commands."""

import json
import subprocess

import pytest

import fewest
from fewest.cli import main
from tests.diagrams.support import content

SIZES = {
    "graphwalker/login.json": 9,
    "graphwalker/petclinic.json": 25,
    "graphwalker/shopping-cart.json": 12,
    "graphwalker/shop-navigation.json": 17,
    "mermaid/greeter.mmd": 8,
    "mermaid/form-reader.mmd": 32,
    "plantuml/button.puml": 9,
    "pairs/bulb.v2.puml": 3,
    "pairs/dimmer.v2.puml": 16,
    "scxml/microwave-nested.scxml": 9,
    "scxml/microwave-parallel.scxml": 12,
    "scxml/ftp-client.scxml": 252,
}


def arguments(shared, name):
    path = shared / "machines" / name
    other = path.with_name("shop-checkout.json")
    return [str(path), *(["--with", str(other)] if "navigation" in name else [])]


@pytest.mark.parametrize("name", SIZES)
def test_every_reachable_transition_is_covered(shared, name, capsys):
    options = "--cover", "transitions", "-f", "json", "--effort", "0"
    assert main(["generate", *arguments(shared, name), *options]) == 0
    tests = json.loads(capsys.readouterr().out)["tests"]
    assert len({step["transition"] for test in tests for step in test["steps"]}) == SIZES[name]


@pytest.mark.parametrize("extension", [".yaml", ".mmd"])
@pytest.mark.parametrize("name", SIZES)
def test_a_conversion_reads_back_the_same(shared, name, extension, tmp_path):
    path, *more = arguments(shared, name)
    converted = tmp_path / f"converted{extension}"
    assert main(["convert", path, *more, "-o", str(converted)]) == 0
    assert content(fewest.load(converted)) == content(fewest.load(path, with_files=more[1:]))


def test_only_a_change_in_behaviour_needs_tests(shared):
    pairs = shared / "machines" / "pairs"
    assert not list(fewest.generate(pairs / "dimmer.v2.puml", since=pairs / "dimmer.v1.puml"))
    tests = list(fewest.generate(pairs / "bulb.v2.puml", since=pairs / "bulb.v1.puml"))
    assert tests
    assert all("ON" in [step.state for step in test.steps] for test in tests)


def test_the_side_file_follows_a_revision(tmp_path):
    diagram, side = tmp_path / "till.mmd", tmp_path / "till.fewest.yaml"
    diagram.write_text("stateDiagram\na --> b : pay(n) [enough] / ok\nb --> a : back")
    side.write_text("variables: {n: int}\nguards: {enough: n > 5}")
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Add"]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True)
    assert not list(fewest.generate(diagram, since="HEAD"))
    side.write_text("variables: {n: int}\nguards: {enough: n >= 5}")
    steps = [step for test in fewest.generate(diagram, since="HEAD") for step in test.steps]
    assert {"n": 5} in [step.inputs for step in steps]
