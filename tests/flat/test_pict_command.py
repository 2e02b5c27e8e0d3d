import io
import json
from collections import Counter
from contextlib import redirect_stdout
from itertools import combinations, product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.pict_cases import read_cases, run_case
from benchmarks.pict_checker import Model
from fewest.cli import main
from tests.support import saved

SMALL = "A: 1, 2, 3\nB: x | y, z, ~bad\nC: on, off\n"


@pytest.fixture
def pict(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(model, *arguments, seeds=None):
        (tmp_path / "m.txt").write_bytes(model if isinstance(model, bytes) else model.encode())
        if seeds is not None:
            (tmp_path / "s.txt").write_bytes(seeds.encode())
            arguments += ("/e:s.txt",)
        return main(["pict", "m.txt", *arguments]), *capsys.readouterr()

    return run


def rows_of(output):
    return [tuple(line.split("\t")) for line in output.splitlines()[1:]]


def test_rows_aliases_and_negatives(pict):
    status, output, errors = pict(SMALL)
    assert (status, errors) == (0, "")
    assert not list(Model(SMALL, {}).faults(output))
    assert Counter(row[1] for row in rows_of(output)) == {"x": 2, "y": 1, "z": 3, "~bad": 3}


def test_json_is_escaped_and_has_no_markers(pict):
    _, output, _ = pict('A: a"\\b, ~c', "/f:json")
    assert json.loads(output) == [[{"key": "A", "value": 'a"\\b'}], [{"key": "A", "value": "c"}]]


def test_statistics(pict):
    _, output, _ = pict("A: 1, 2\nB: 1, 2, 3", "-S")
    assert output.startswith("Combinations:   6\nGenerated tests:6\nGeneration time:0:00:")


@pytest.mark.parametrize(
    ("model", "arguments", "status"),
    [
        (SMALL, ["/o:0"], 3),
        (SMALL, ["/c", "/C"], 3),
        (SMALL, ["/"], 3),
        (SMALL, [""], 3),
        (SMALL, ["/f:xml"], 3),
        (SMALL, ["/o:4"], 4),
        (SMALL + "{ A, B }", ["/o:3"], 4),
        (b"\0\1\2", [], 4),
        (SMALL + "[A] > 3;", [], 5),
        (SMALL + "IsNegative();", [], 5),
        (SMALL + "[A] > 3", [], 5),
        (SMALL, ["/e:nowhere"], 6),
        ("".join(f"P{n}: 0, 1, 2, 3, 4, 5, 6, 7, 8, 9\n" for n in range(500)), ["/o:6"], 2),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_statuses(pict, model, arguments, status):
    found, output, errors = pict(model, *arguments)
    assert (found, output) == (status, "")
    assert errors.count("Error: ") == 1


def test_no_arguments(capsys):
    assert main(["pict"]) == 3
    assert "/o:N" in capsys.readouterr().out


@pytest.mark.parametrize("constraint", ['[A ] = 1 AND [A] = "x";', "IsNegative( A );"])
def test_an_unknown_parameter_only_warns(pict, constraint):
    status, output, errors = pict(f"A: 1, 2\n{constraint}")
    assert (status, len(rows_of(output))) == (0, 2)
    assert "m.txt:2: There is no parameter 'A '" in errors


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(pict, encoding):
    text = 'Größe: klein, groß\r\n[GRÖßE] <> "klein";\r\n'
    assert pict(text.encode(encoding))[:2] == (0, "Größe\ngroß\n")


def test_a_random_seed_varies_the_suite_and_repeats(pict):
    model = "".join(f"P{n}: 1, 2, 3\n" for n in range(4))
    assert pict(model, "/r:65543") == pict(model, "/r:7")
    assert pict(model, "/r:7")[2] == "Used seed: 7\n"
    assert len({frozenset(rows_of(pict(model, f"/r:{n}")[1])) for n in range(1, 5)}) > 2


def test_result_parameters(pict):
    model = 'A: 1, 2\n$R: ok, ~error, slow\nIF [A] = 1 THEN [$R] = "error";'
    assert sorted(rows_of(pict(model)[1])) == [("1", "~error"), ("2", "?")]


def test_weights_bias_the_free_cells(pict):
    digits = ", ".join("0123456789")
    _, output, _ = pict(f"A: {digits}\nB: {digits}\nC: rare, usual (10)")
    assert Counter(row[2] for row in rows_of(output))["usual"] > 70


def test_seeds(pict):
    seeds = "c\tB\tZ\tA\r\nOFF\ty\t1\t3\r\n\t~bad\t\t2\r\non\tz\t\t1\r\n\tnone\t\t2\r\n\r\non\r\n"
    model = SMALL + 'IF [A] = 1 THEN [B] <> "z";'
    status, output, errors = pict(model, seeds=seeds)
    rows = rows_of(output)
    assert status == 0
    assert not list(Model(model, {}).faults(output))
    assert (rows[0], rows[1][0]) == (("3", "x", "off"), "2")
    assert next(row for row in rows if row[1] == "~bad")[0] == "2"
    for warning in ("'Z' is skipped", "s.txt:4: No test can", "'none' is skipped", "A blank line"):
        assert warning in errors


def test_a_suite_seeds_itself(pict):
    model = SMALL + "D: 1, 2\n{ A, B, C }"
    _, output, _ = pict(model)
    assert sorted(rows_of(pict(model, seeds=output)[1])) == sorted(rows_of(output))


def test_seeds_after_full_coverage_are_dropped(pict):
    _, output, errors = pict("A: 1, 2\nB: 1, 2", "/o:1", seeds="A\tB\n1\t1\n2\t2\n1\t2\n")
    assert rows_of(output) == [("1", "1"), ("2", "2")]
    assert "without the last 1 seed row" in errors


def test_each_configuration_of_a_sub_model_meets_every_other_value(pict):
    rows = rows_of(pict("".join(f"{name}: 1, 2, 3\n" for name in "ABCD") + "{ A, B, C } @ 2")[1])
    configurations = {row[:3] for row in rows}
    assert len(configurations) == 9
    assert sorted(rows) == sorted((*held, d) for held in configurations for d in "123")


@st.composite
def models_with_sub_models(draw):
    names = "ABCDE"
    lines = [f"{name}: 1, 2, {draw(st.sampled_from(['3', '~3']))}" for name in names]
    for _ in range(draw(st.integers(0, 3))):
        members = draw(st.sets(st.sampled_from(names), min_size=1, max_size=3))
        lines.append(f"{{ {', '.join(sorted(members))} }} @ {draw(st.integers(1, len(members)))}")
    for _ in range(draw(st.integers(0, 4))):
        one, two, three, *_ = draw(st.permutations(names))
        test = f"[{two}] {draw(st.sampled_from(['<', '=', '<>']))} [{three}]"
        lines.append(f"IF [{one}] = {draw(st.integers(2, 3))} THEN {test};")
    return "\n".join(lines)


@given(models_with_sub_models())
def test_overlapping_sub_models_lose_nothing(text):
    with redirect_stdout(io.StringIO()) as output:
        assert main(["pict", str(saved(text, "m.txt"))]) == 0
    assert not list(Model(text, {}).faults(output.getvalue()))


def test_the_checker_sees_faults():
    model = 'A: 1, 2, ~3\nB: x, y\nIF [A] = 2 THEN [B] = "y";'
    assert list(Model(model, {}).faults("A\tB\n~3\tx\n1\tx\n2\tx\n2\ty\n~3\ty\n")) == [
        "invalid row: 2\tx",
        "a negative row comes before a positive one",
        "missing: A=1, B=y",
    ]


def test_picts_own_cases(shared):
    """Every status, and each suite of up to 150 rows; benchmarks/pict_cases.py runs them all."""
    cases = read_cases(shared / "pict" / "cases")
    quick = [case for case in cases if (case.rows or 0) <= 150]
    faults = {str(case): run_case(case, effort=0).faults for case in quick}
    assert len(cases) == 396
    assert {name: found for name, found in faults.items() if found} == {}


@pytest.mark.parametrize(
    ("name", "options", "size"),
    [
        ("either-branch", {}, None),
        *(("order-one", {"o": "1", "r": str(seed)}, 40) for seed in (1, 2, 3)),
        ("submodel-negatives", {}, None),
        ("utf8-bom", {}, None),
        ("version-matrix", {}, 16),
        ("three-way", {"o": "3"}, 10),
    ],
)
def test_reported_faults(pict, name, options, size):
    data = (Path(__file__).parent / "reported" / f"{name}.txt").read_bytes()
    status, output, _ = pict(data, *(f"/{letter}:{text}" for letter, text in options.items()))
    model = Model(data.decode("utf-8-sig"), options)
    assert (status, list(model.faults(output))) == (0, [])
    assert size in (None, len(rows_of(output)))


def test_a_large_case_of_picts_in_windows_1252(pict, shared):
    data = (shared / "pict" / "cases" / "real-large" / "real102.txt").read_bytes()
    status, output, _ = pict(data)
    assert (status, list(Model(data.decode("cp1252"), {}).faults(output))) == (0, [])


def test_arithmetic(pict):
    model = "".join(f"{name}: 0, 2, 4, 6, 8, 10, 12\n" for name in "ABCD")
    rows = rows_of(pict(model + "[A] + [B] + [C] + [D] = 12;")[1])
    possible = {row for row in product(range(0, 13, 2), repeat=4) if sum(row) == 12}
    found = {tuple(map(int, row)) for row in rows}

    def pairs(rows):
        return {pair for row in rows for pair in combinations(enumerate(row), 2)}

    assert found <= possible
    assert pairs(found) == pairs(possible)
