"""Times every command, reader and writer on small, usual and ten-times inputs.

    python -m benchmarks.breadth [--sizes small usual] [--only TEXT] [--cpu]

Prints a Markdown table of seconds. Command-line and pytest jobs are whole processes. Python jobs
are one call in a process that has already made it once, so they show growth without start-up.
"""

import argparse
import os
import signal
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from functools import cache, partial
from pathlib import Path

import fewest
from benchmarks.breadth_inputs import SUITE_FORMATS, write_inputs
from benchmarks.measuring import print_header, print_row, run_process
from fewest.formats.outputs import formats_for
from fewest.formats.registry import MACHINE, TREE, WRITABLE

# A tree's parameters, a machine's transitions, and the tests in a given suite.
SIZES = {"small": (5, 9, 10), "usual": (20, 50, 200), "ten times": (200, 500, 2000)}
TIME_OUT = 120

MODELS = [
    *(f"tree.{each}" for each in ("yaml", "json", "pict", "acts", "citmodel", "uvl", "cnf")),
    *(f"machine.{each}" for each in ("yaml", "mmd", "puml", "scxml")),
    "graphwalker.json",
]
COMMANDS = [
    "--help",
    *(f"generate {model}" for model in MODELS),
    "generate tree.yaml --effort 0",
    "generate tree.yaml --max-tests 10",
    "generate tree.yaml --keep old-suite.csv",
    "generate tree.yaml --since old-tree.yaml",
    "generate tree.yaml -o out.xlsx",
    "generate tree.yaml -o out.html",
    "check tree.yaml",
    "check tree.yaml suite.csv",
    "check tree.yaml suite.xlsx",
    "reduce tree.yaml suite.csv",
    "diff old-tree.yaml tree.yaml",
    "convert tree.yaml -f pict",
    "pict tree.pict",
    *(
        f"generate machine.yaml --cover {each}"
        for each in ("pairs", "def-use", "boundaries", "inputs")
    ),
    "generate machine.yaml --since old-machine.yaml",
    "generate machine.yaml -o out.html",
    "check machine.yaml",
    "check machine.yaml machine-suite.txt",
    "check machine.yaml machine-suite.txt --since old-machine.yaml --mutants",
    "reduce machine.yaml machine-suite.txt",
    "reduce machine.yaml machine-suite.txt --since old-machine.yaml",
    "diff old-machine.yaml machine.yaml",
    "convert machine.yaml -f mermaid",
]
PYTEST_RUNS = [
    "test_plain.py -p no:fewest",
    "test_plain.py",
    *(
        f"test_{name}.py{again}"
        for name in ("marks", "tree", "machine")
        for again in (" --cache-clear", "")
    ),
]


def process(*arguments):
    """Status 1 is a shortfall, which a random suite has; a traceback also gives it."""
    done = run_process([sys.executable, "-m", *arguments])
    if done.status > 1 or "Traceback" in done.errors or " failed" in done.output[-200:]:
        raise RuntimeError((done.errors or done.output)[-500:])


@cache
def suite_of(kind, _folder):
    keep = "suite.csv" if kind == "tree" else None
    return fewest.generate(f"{kind}.yaml", keep=keep, effort=0)


def save(kind, name):
    fewest.save(suite_of(kind, Path.cwd()), "out", format=name)


def python_jobs():
    for model in MODELS:
        yield f"load {model}", partial(fewest.load, model)
    for extension in SUITE_FORMATS:
        suite = f"suite.{extension}"
        yield f"check tree.yaml {suite}", partial(fewest.check, "tree.yaml", suite)
    for kind, suite in ("tree", "suite.csv"), ("machine", "machine-suite.txt"):
        model = f"{kind}.yaml"
        yield f"generate {model}", partial(fewest.generate, model)
        yield f"check {model}", partial(fewest.check, model)
        yield f"reduce {model} {suite}", partial(fewest.reduce, model, suite)
        yield f"diff old-{model} {model}", partial(fewest.diff, f"old-{model}", model)
        for each in WRITABLE:
            if {"tree": TREE, "machine": MACHINE}[kind] in each.writers:
                yield f"convert {model} to {each.name}", partial(fewest.convert, model, each.name)
        for each in formats_for("generate"):
            if kind == "machine" or not each.machines_only:
                yield f"save a {kind}'s suite as {each.name}", partial(save, kind, each.name)


def jobs():
    for line in COMMANDS:
        yield "command line", line, partial(process, "fewest", *line.split())
    for name, job in python_jobs():
        yield "Python", name, job
    for line in PYTEST_RUNS:
        yield "pytest", line, partial(process, "pytest", "-q", *line.split())


def cpu_seconds():
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


@contextmanager
def time_limit():
    def expire(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, expire)
    signal.alarm(TIME_OUT)
    try:
        yield
    finally:
        signal.alarm(0)


def measure(job, clock):
    started = clock()
    try:
        with time_limit():
            job()
    except TimeoutError:
        return f"over {TIME_OUT}"
    except fewest.LimitError:
        return "past a limit"
    except (RuntimeError, fewest.FewestError) as error:
        print(error, file=sys.stderr)
        return "FAILED"
    return f"{clock() - started:.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--only", default="", help="only the rows that hold this text")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    options = parser.parse_args()
    clock = cpu_seconds if options.cpu else time.perf_counter
    with tempfile.TemporaryDirectory() as scratch:
        folders = {size: Path(scratch, size) for size in ["small", *options.sizes]}
        for size, folder in folders.items():
            folder.mkdir()
            write_inputs(folder, *SIZES[size])
        print_header(["Through", "Job", *options.sizes], labels=2)
        for through, name, job in jobs():
            if options.only not in f"{through} {name}":
                continue
            if through == "Python":
                with chdir(folders["small"]):
                    measure(job, clock)
            cells = []
            for size in options.sizes:
                with chdir(folders[size]):
                    if name.startswith("save"):
                        suite_of(job.args[0], Path.cwd())
                    cells.append(measure(job, clock))
            print_row([through, f"`{name}`", *cells])


if __name__ == "__main__":
    main()
