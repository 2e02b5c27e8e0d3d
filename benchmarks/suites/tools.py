"""Runs each tool as a whole process, and leaves its suite in a tab-separated file."""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measuring import FEWEST, run_process
from benchmarks.suites.models import read_model
from benchmarks.suites.peer_inputs import pict_text, values_of, write_casa
from benchmarks.suites.records import Run

CHECKOUT = Path(__file__).resolve().parents[2]
OWN_LIMIT = 300
# FastCA's own clock leaves out the making of its starting suite, and its last check.
FASTCA_ALLOWANCE = 60
SUMMARY = re.compile(r"covers? (?:all|the) ([\d,]+)? ?.*?(?:fewer than ([\d,]+)\.|suite exists)")
COVERTABLE = """
import json, sys
from covertable.pict import PictModel
model = PictModel(open(sys.argv[1]).read())
if model.errors:  # It would go on without the constraints that it cannot read.
    sys.exit(model.errors[0])
print(json.dumps(model.make(strength=int(sys.argv[2]))))
"""


def as_peers_see(case):
    """Peers get a tree as a flat model, in which "absent" is one more value."""
    model = read_model(case.path)
    return model.numbered() if case.path.suffix == ".yaml" else model


def _measured(command, limit):
    done = run_process(command, limit=limit, folder=CHECKOUT)
    run = Run(done.wall, done.cpu, done.megabytes)
    if done.wall >= limit:
        run.failure = f"over {limit:g} s"
    elif done.status:
        run.failure = f"failed: {(done.errors or done.output).strip()[-200:]}"
    return run, done


def _count_rows(suite):
    with open(suite, encoding="utf-8") as lines:
        return sum(1 for _ in lines) - 1


def run_fewest(case, suite):
    arguments = ["generate", case.path, "-t", case.strength, *case.options, "-o", suite]
    run, done = _measured([*FEWEST, *arguments], OWN_LIMIT)
    if not run.failure:
        run.rows = _count_rows(suite)
        tuples, bound = SUMMARY.search(done.errors).groups()
        run.claimed_tuples = int((tuples or "1").replace(",", ""))
        run.lower_bound = int(bound.replace(",", "")) if bound else run.rows
    return run


def run_racer(case, suite, target):
    arguments = [case.path, case.strength, case.fastca_seconds, target, suite]
    run, done = _measured([sys.executable, "-m", "benchmarks.suites.racer", *arguments], OWN_LIMIT)
    if not run.failure:
        run.rows, run.target = _count_rows(suite), target
        if run.rows <= target:
            run.reached_wall, run.reached_cpu = json.loads(done.output)
    return run


@dataclass(frozen=True)
class Peer:
    """A way to run one tool: `program` is its path, and `limit` its time in seconds."""

    name: str
    program: Path
    limit: float

    def run(self, case, suite):
        """None if the model cannot be put to this tool."""
        if case.path.suffix in (".uvl", ".cnf"):
            return None
        model = as_peers_see(case)
        if self.name == "fastca" and model.clauses is None:
            return None
        run, rows = getattr(self, f"_{self.name}")(case, model, suite)
        if not run.failure:
            lines = [model.columns, *([str(row[name]) for name in model.columns] for row in rows)]
            suite.write_text("".join("\t".join(line) + "\n" for line in lines), encoding="utf-8")
            run.rows = len(lines) - 1
        return run

    def _pict(self, case, model, suite):
        command = [self.program, _pict_file(case, model, suite), f"/o:{case.strength}"]
        run, done = _measured(command, self.limit)
        lines = [line.split("\t") for line in done.output.splitlines()]
        return run, (dict(zip(lines[0], line, strict=True)) for line in lines[1:])

    def _covertable(self, case, model, suite):
        command = [self.program, "-c", COVERTABLE, _pict_file(case, model, suite), case.strength]
        run, done = _measured(command, self.limit)
        return run, () if run.failure else json.loads(done.output)

    def _coverwise(self, case, model, suite):
        lines = _pict_file(case, model, suite).read_text(encoding="utf-8").splitlines()
        rules = [line.replace("<>", "!=") for line in lines if line.endswith(";")]
        request = {
            "parameters": [{"name": n, "values": list(v)} for n, v in model.columns.items()],
            "constraints": [re.sub(r"[][;]", "", rule) for rule in rules],
            "strength": case.strength,
        }
        suite.with_suffix(".json").write_text(json.dumps(request), encoding="utf-8")
        run, done = _measured([self.program, "generate", suite.with_suffix(".json")], self.limit)
        return run, () if run.failure else json.loads(done.output)["tests"]

    def _fastca(self, case, model, suite):
        files = write_casa(model, case.strength, suite.with_suffix(".citmodel"))
        command = [self.program, *files, case.fastca_seconds, 1]
        run, done = _measured(command, case.fastca_seconds + FASTCA_ALLOWANCE)
        values, rows = values_of(model), re.findall(r"^\d+th (.*)", done.output, re.MULTILINE)
        if rows:
            run.reached_cpu = float(re.search(rf"^(\S+)\t{len(rows)}\t", done.output, re.M)[1])
        run.failure = run.failure or ("" if rows else "failed: printed no rows")
        return run, (dict(values[int(symbol)] for symbol in row.split()) for row in rows)


def _pict_file(case, model, suite):
    """The benchmark's own, if it has one."""
    path = case.path.with_suffix(".pict")
    if not path.exists():
        path = suite.with_suffix(".pict")
        path.write_text(pict_text(model), encoding="utf-8")
    return path
