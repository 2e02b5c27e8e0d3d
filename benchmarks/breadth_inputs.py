"""Seeded inputs of any size, in each format that Fewest reads."""

import json
import random
from pathlib import Path

import yaml

import fewest

SUITE_FORMATS = ("tsv", "csv", "json", "md", "xlsx")
STACKED_VALUES = 4


def tree(size):
    """`size` parameters, some of them nested, and a rule to every fifth."""
    chance = random.Random(size)
    body = {f"p{n}": [f"v{v}" for v in range(chance.randint(2, 5))] for n in range(size)}
    rules = [f"p{n}.v0 mex p{n + 3}.v1" for n in range(0, size - 3, 5)]
    for n in range(1, size - 1, 10):
        body[f"p{n}"].append({"nested": {f"p{n + 1}": body.pop(f"p{n + 1}")}})
    return {"tree": body, "constraints": rules}


def machine(size):
    """`size` transitions: a ring of states, and guarded short cuts that read and write data."""
    chance = random.Random(size)
    states, variables = size // 3, max(size // 10, 1)
    transitions = {}
    for n in range(size):
        variable = f"x{n % variables}"
        source = n % states
        target = (n + 1) % states if n < states else chance.randrange(states)
        entry = {"from": f"s{source}", "to": f"s{target}", "input": f"e{n // states}(a)"}
        if n >= states:
            entry["guard"] = f"a > {variable} + {chance.randint(0, 9)}"
        entry |= {"action": f"{variable} = a"} if n % 2 else {"output": f"Show({variable})"}
        transitions[f"t{n}"] = entry
    initial = {f"x{n}": 0 for n in range(variables)}
    return {"start": "s0", "initial": initial, "transitions": transitions}


def flat_models(size):
    """The formats that `convert` does not write, for a model of `size` parameters."""
    pairs = [(n, n + 3) for n in range(0, size - 3, 5)]
    features = "".join(f"      f{n}\n" for n in range(size))
    return {
        "tree.citmodel": f"2\n{size}\n{'3 ' * size}\n",
        "tree.constraints": f"{len(pairs)}\n"
        + "".join(f"2\n- {3 * a} - {3 * b}\n" for a, b in pairs),
        "tree.uvl": f"features\n  root\n    optional\n{features}constraints\n"
        + "".join(f"  f{a} => !f{b}\n" for a, b in pairs),
        "tree.cnf": f"p cnf {size} {len(pairs)}\n"
        + "".join(f"-{a + 1} -{b + 1} 0\n" for a, b in pairs),
    }


def diagrams(data):
    """A machine's states and events, without its data, in each diagram format."""
    arrows = [
        (t["from"], t["to"], t["input"].partition("(")[0]) for t in data["transitions"].values()
    ]
    leaving = {}
    for source, target, event in arrows:
        leaving.setdefault(source, []).append(f'<transition event="{event}" target="{target}"/>')
    lines = "[*] --> s0\n" + "".join(f"{a} --> {b} : {event}\n" for a, b, event in arrows)
    states = "".join(
        f'<state id="{name}">{"".join(out)}</state>\n' for name, out in leaving.items()
    )
    graph = {
        "name": "m",
        "startElementId": "s0",
        "vertices": [{"id": name, "name": name} for name in leaving],
        "edges": [
            {"id": f"t{n}", "name": event, "sourceVertexId": a, "targetVertexId": b}
            for n, (a, b, event) in enumerate(arrows)
        ],
    }
    return {
        "machine.mmd": f"stateDiagram-v2\n{lines}",
        "machine.puml": f"@startuml\n{lines}@enduml\n",
        "machine.scxml": f'<scxml xmlns="http://www.w3.org/2005/07/scxml">{states}</scxml>',
        "graphwalker.json": json.dumps({"models": [graph]}),
    }


def pytest_files(parameters):
    names = [f"p{n}" for n in range(parameters)]
    marks = "".join(
        f"@pytest.mark.parametrize('{name}', range({STACKED_VALUES}))\n" for name in names
    )
    return {
        "test_plain.py": "def test_it(): pass\n",
        "test_marks.py": f"import pytest\n@pytest.mark.fewest\n{marks}"
        f"def test_it({', '.join(names)}): pass\n",
        "test_tree.py": "import fewest\n@fewest.parametrize('tree.yaml')\n"
        "def test_it(case): pass\n",
        "test_machine.py": "import fewest\n@fewest.scenarios('machine.yaml')\n"
        "def test_it(scenario): pass\n",
    }


def write_inputs(folder: Path, parameters: int, transitions: int, tests: int) -> None:
    """Both kinds of model in two versions, and a suite of `tests` tests for each."""
    texts = flat_models(parameters) | diagrams(machine(transitions)) | pytest_files(parameters)
    old_tree, old_machine = tree(parameters), machine(transitions)
    del old_tree["tree"][f"p{parameters - 1}"]
    old_machine["transitions"][f"t{transitions - 1}"]["guard"] += " + 1"
    for name, new, old in (
        ("tree", tree(parameters), old_tree),
        ("machine", machine(transitions), old_machine),
    ):
        texts[f"{name}.yaml"] = yaml.safe_dump(new, sort_keys=False)
        texts[f"old-{name}.yaml"] = yaml.safe_dump(old, sort_keys=False)
    texts["tree.json"] = json.dumps(tree(parameters))
    texts |= {f"tree.{name}": fewest.convert(tree(parameters), name) for name in ("pict", "acts")}
    texts["machine-suite.txt"] = _walks(machine(transitions), tests)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")

    fewest.save(fewest.generate(old_tree, effort=0), folder / "old-suite.csv")
    cases, seed = [], 0
    while len(cases) < tests:
        cases += map(dict, fewest.generate(tree(parameters), effort=0, seed=(seed := seed + 1)))
    suite = fewest.generate(tree(parameters), keep=cases[:tests], effort=0)
    for extension in SUITE_FORMATS:
        fewest.save(suite, folder / f"suite.{extension}")


def _walks(data, count, steps=12):
    chance = random.Random(count)
    leaving = {}
    for name, transition in data["transitions"].items():
        leaving.setdefault(transition["from"], []).append((name, transition["to"]))
    lines = []
    for number in range(count):
        state, path = "s0", []
        for _ in range(steps):
            name, state = chance.choice(leaving[state])
            path.append(name)
        lines.append(f"T{number}: {' '.join(path)}\n")
    return "".join(lines)
