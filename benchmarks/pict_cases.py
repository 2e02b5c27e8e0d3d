"""Run PICT's own test models through `fewest pict`, and compare statuses and sizes.

    python -m benchmarks.pict_cases [--effort N] [--only TEXT] [FOLDER]

Every suite is judged by a checker that shares no code with Fewest.
"""

import argparse
import csv
import io
import shlex
import sys
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import geometric_mean

from benchmarks.measuring import SHARED
from benchmarks.pict_checker import Model
from fewest.cli import pict
from fewest.core.budget import Budget

CASES = SHARED / "pict" / "cases"
FAULTS_SHOWN = 3


@dataclass(frozen=True)
class Case:
    path: Path
    arguments: list[str]
    status: int
    rows: int | None

    def __str__(self):
        return shlex.join([f"{self.path.parent.name}/{self.path.name}", *self.arguments])


@dataclass(frozen=True)
class Outcome:
    rows: int | None
    seconds: float
    faults: list[str]


def read_cases(folder):
    with open(folder / "expected.csv", encoding="utf-8", newline="") as file:
        return [
            Case(
                folder / line["file"],
                shlex.split(line["args"]),
                int(line["exit_code"]),
                int(line["rows"]) if line["rows"] else None,
            )
            for line in csv.DictReader(file)
        ]


def run_case(case, effort):
    def run(arguments):
        output = io.StringIO()
        with chdir(case.path.parent), redirect_stdout(output), redirect_stderr(io.StringIO()):
            status = pict.main([case.path.name, *arguments], Budget(effort=effort))
        return status, output.getvalue()

    started = time.process_time()
    status, output = run(case.arguments)
    seconds = time.process_time() - started
    if status != case.status:
        return Outcome(None, seconds, [f"exit status {status}, not {case.status}"])
    if status:
        return Outcome(None, seconds, [])
    options = {argument[1].lower(): argument[3:] for argument in case.arguments}
    if "s" in options:
        _, output = run([argument for argument in case.arguments if argument[1] not in "sS"])
    model = Model(case.path.read_text(encoding="utf-8-sig"), options)
    return Outcome(
        output.count("\n") - 1, seconds, list(islice(model.faults(output), FAULTS_SHOWN))
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=CASES)
    parser.add_argument("--effort", type=float, default=1)
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    options = parser.parse_args()
    cases = [case for case in read_cases(options.folder.resolve()) if options.only in str(case)]
    ratios, failed, slowest = [], 0, 0.0
    print("case\tPICT\tFewest\tCPU seconds\tfaults")
    for case in cases:
        outcome = run_case(case, options.effort)
        failed += bool(outcome.faults)
        slowest = max(slowest, outcome.seconds)
        if outcome.rows:
            ratios.append(outcome.rows / case.rows)
        if outcome.rows or outcome.faults:
            faults = "; ".join(outcome.faults)
            print(
                f"{case}\t{case.rows}\t{outcome.rows}\t{outcome.seconds:.2f}\t{faults}", flush=True
            )
    print(
        f"\n{len(cases) - failed} of {len(cases)} runs: PICT's status, and no fault in the suite."
    )
    if ratios:
        smaller, larger = sum(r < 1 for r in ratios), sum(r > 1 for r in ratios)
        print(f"{len(ratios)} suites: {smaller} smaller than PICT's, {larger} larger.")
        print(f"Size against PICT's, geometric mean: {geometric_mean(ratios):.3f}")
        print(f"Slowest run, start-up aside: {slowest:.2f} s")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
