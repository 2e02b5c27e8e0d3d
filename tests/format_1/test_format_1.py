"""Suites and models that an earlier version saved still open whole.

What a suite holds is taken from its JSON form, which `json` reads without Fewest.
"""

import json
from pathlib import Path

import pytest

import fewest

HERE = Path(__file__).parent
MODELS, SUITES = HERE / "models", HERE / "suites"

# Each suite's model, and the options under which it is complete.
TREES = {
    "shop": ("shop.yaml", {}),
    "shop-all": ("shop.yaml", {"strength": 4}),
    "shop-since": ("shop.yaml", {"since": MODELS / "shop-old.yaml"}),
    "shop-keep": ("shop.yaml", {}),
    "shop-reduce": ("shop.yaml", {"strength": 1}),
    "awkward": ("awkward.yaml", {"strength": 1}),
    "printer": ("printer.pict", {}),
    "bicycle": ("bicycle.uvl", {}),
}
MACHINES = {
    "bank": ("bank.yaml", {}),
    "bank-since": ("bank.yaml", {"since": MODELS / "bank-old.yaml"}),
    "bank-refusals": ("bank.yaml", {"cover": "refusals"}),
    "bank-setups": ("bank.yaml", {}),
    "bank-keep": ("bank.yaml", {"cover": "pairs"}),
    "bank-reduce": ("bank.yaml", {}),
    "bank-lines": ("bank.yaml", {}),
    "echo": ("echo.yaml", {}),
}
STEP_FIELDS = ("transition", "event", "inputs", "outputs", "state", "refused")
OWN_FIELDS = ("Owner", "Notes", "Remark")


def name_of(file):
    return file.name.partition(".")[0]


def holds_only_paths(file):
    return file.suffix == ".paths" or name_of(file) == "bank-lines"


def each_file(files):
    return pytest.mark.parametrize("file", sorted(files), ids=lambda file: file.name)


def saved_tests(name):
    return json.loads((SUITES / f"{name}.json").read_bytes())["tests"]


def job_of(file):
    model, options = (TREES | MACHINES)[name_of(file)]
    if file.name == "bank-refusals.paths":
        # A refused input is no transition, so a path has no place for it.
        options = {}
    return MODELS / model, options


def kept_by_generate(model, file, options):
    """Machines' suites were made to cover transitions, and miss some of today's faults."""
    cover = {"cover": "transitions"} if name_of(file) in MACHINES else {}
    return fewest.generate(model, keep=file, effort=0, **cover | options)


def own(fields):
    return {name: fields[name] for name in OWN_FIELDS if fields.get(name)}


def rows(tests):
    return [(test["values"], own(test.get("columns", {}))) for test in tests]


def paths(tests):
    return {
        test["id"]: [step["transition"] for step in test["steps"] if step["transition"]]
        for test in tests
    }


def steps(tests):
    return {
        test["id"]: [
            [step.get(name) for name in STEP_FIELDS] + [own(step)] for step in test["steps"]
        ]
        for test in tests
    }


def configurations(tests):
    """As text, since a table has no types. A setting that is no constant is a plain column."""
    return [
        {name: str(fields[name]) for name in ("FEE", "RECEIPT", "screen") if name in fields}
        for fields in (test["steps"][0] | test | test.get("configuration", {}) for test in tests)
    ]


def assert_starts_with(suite, tests, file):
    """Asserts that a result of `--keep` starts with `tests`, as far as `file` can hold them."""
    if name_of(file) == "bank-reduce":
        # Its JSON has the cells of the table as text.
        tests = [test for test in saved_tests("bank-keep") if test["id"] in paths(tests)]
    found = suite.to_json()["tests"][: len(tests)]
    if name_of(file) in TREES:
        assert rows(found) == rows(tests)
        assert {test["status"] for test in found} == {"kept"}
    elif holds_only_paths(file):
        assert paths(found) == paths(tests)
    else:
        assert steps(found) == steps(tests)
        assert configurations(found) == configurations(tests)


@each_file(SUITES.iterdir())
def test_a_suite_is_valid_and_complete(file):
    model, options = job_of(file)
    result = fewest.check(model, file, **options)
    found = result.to_json()
    assert (found["test_count"], found["invalid"]) == (len(saved_tests(name_of(file))), [])
    assert not found.get("changed")
    assert not result.shortfall


@each_file(SUITES.iterdir())
def test_keep_brings_out_every_test(file):
    model, options = job_of(file)
    tests = saved_tests(name_of(file))
    suite = kept_by_generate(model, file, options)
    assert_starts_with(suite, tests, file)
    # A path has lost the inputs that told the versions apart, so it may need a further test.
    assert len(suite) == len(tests) or holds_only_paths(file)
    assert not suite.shortfall


@each_file(SUITES.iterdir())
def test_reduce_accounts_for_every_test_and_leaves_whole_those_that_it_keeps(file, tmp_path):
    model, options = job_of(file)
    reduced = fewest.reduce(model, file, greedy=True, **options)
    found, tests = reduced.to_json(), saved_tests(name_of(file))
    kept, dropped = ([test["id"] for test in found[key]] for key in ("tests", "dropped"))
    ids = [test["id"] for test in tests]
    if name_of(file) == "shop-reduce" and file.suffix != ".json":
        # An empty id in a table stands for the test's position.
        ids = ["S-3", "T2", "T3", "T4"]
    assert sorted(kept + dropped) == sorted(ids)

    if file.suffix == ".xlsx":
        # A workbook is edited in place, so its tests stay in their order.
        kept.sort(key=ids.index)
    again, wanted = tmp_path / file.name, [tests[ids.index(name)] for name in kept]
    fewest.save(reduced, again)
    assert not fewest.check(model, again, **options).shortfall
    if holds_only_paths(file):
        assert paths(found["tests"]) == paths(wanted)
    else:
        assert_starts_with(kept_by_generate(model, again, options), wanted, file)


def test_a_deleted_step_stays_marked():
    file = SUITES / "bank-since.json"
    model, options = job_of(file)
    suite = fewest.generate(model, keep=file, **options).to_json()
    assert [s["transition"] for s in suite["tests"][1]["steps"] if s.get("deleted")] == ["put"]


def test_a_table_reduced_to_json_keeps_its_configurations():
    model = MODELS / "bank.yaml"
    reduced = fewest.reduce(model, SUITES / "bank-setups.csv")
    assert not fewest.check(model, reduced.to_json()).shortfall


@each_file((HERE / "converted").iterdir())
def test_a_converted_model_means_what_its_source_does(file):
    source = MODELS / file.stem
    if name_of(file) in MACHINES:
        assert fewest.diff(source, file).to_json()["modifications"] == {}
    else:
        assert every_case(file) == every_case(source)


def every_case(model):
    """As text, since only a feature model has true and false for values."""
    tests = fewest.generate(model, strength="all").to_json()["tests"]
    return sorted((json.dumps(t["values"]).replace('"', ""), t.get("invalid", "")) for t in tests)
