"""Compares the output of every command with that of an earlier revision.

python -m benchmarks.same_output REVISION [WORD ...]

The jobs use examples/ and, if it is there, ../shared. Only those whose command holds every WORD are
run. The earlier revision's output is kept under --folder, and is made once.
"""

import argparse
import contextlib
import difflib
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import SHARED

ROOT = Path(__file__).resolve().parents[1]
RESULT_FORMATS = ("table", "tsv", "json")
SUITE_FORMATS = (*RESULT_FORMATS, "csv", "markdown", "text", "steps", "gherkin", "github", "paths")
MODEL_FORMATS = ("yaml", "pict", "acts", "mermaid", "dot", "pytest")
CRITERIA = ("states", "pairs", "def-use", "boundaries", "refusals", "inputs")


def found(*patterns):
    return [str(path) for pattern in patterns for path in sorted(Path().glob(pattern))]


def in_formats(command, formats=RESULT_FORMATS):
    return [f"{command} -f {name}" for name in formats]


def on_own_suite(model, suite, forms, options=""):
    """Save a suite in each form, and give it to each command that reads one."""
    for form in forms:
        file = f"{suite}.{form}"
        yield f"generate {model} {options} -o {file}"
        for command in f"check {model}", f"reduce {model}", f"generate {model} --keep":
            yield from in_formats(f"{command} {file}")


def jobs():
    """Lists of commands. A command may read what one before it in its list wrote."""
    for model in found("examples/*.*", "examples/*/*.yaml"):
        is_tree = Path(model).parent.name == "examples"
        larger = "-t 3" if is_tree else "--cover pairs"
        yield [
            *in_formats(f"generate {model}", (*SUITE_FORMATS, "html")),
            *in_formats(f"generate {model} --max-tests 1"),
            *in_formats(f"generate {model} --seed 3"),
            *in_formats(f"generate {model} -t all"),
            *in_formats(f"check {model}"),
            *in_formats(f"convert {model}", MODEL_FORMATS),
        ]
        yield list(on_own_suite(model, "suite", ("csv", "json", "xlsx"), larger))
        yield list(on_own_suite(model, "small", ("tsv",), "--max-tests 2"))
        yield [f"generate {model} --cover {each} -f json" for each in CRITERIA if not is_tree]
    pairs = [("examples/atm/v1.yaml", "examples/atm/v2.yaml")]
    for new in found("shared/regression/*/*v2*.yaml"):
        pairs.append((new[: new.rindex("v2")] + "v1.yaml", new))
    for new in found("shared/faults/changes/*.v2.*", "shared/machines/pairs/*.v2.puml"):
        pairs.append((new.replace(".v2.", ".v1."), new))
    for old, new in pairs:
        yield [
            *in_formats(f"diff {old} {new}"),
            *in_formats(f"generate {new} --since {old}", ("table", "json")),
            f"generate {old} -o old.json",
            *in_formats(f"check {new} old.json --since {old}", ("table", "json")),
            *in_formats(f"reduce {new} old.json --since {old}", ("table", "json")),
            *in_formats(f"generate {new} --keep old.json", ("tsv", "json")),
        ]
    for suite in found("shared/regression/simplified-atm/suite-*.txt"):
        new = suite.replace("suite-", "v2-").replace(".txt", ".yaml")
        command = f"reduce {new} {suite} --since {Path(new).with_name('v1.yaml')}"
        yield [*in_formats(command, (*RESULT_FORMATS, "text")), f"{command} --greedy -f json"]
    for model in found(
        "shared/benchmarks/trees/*.yaml",
        "shared/benchmarks/features/[abg][pe]*.uvl",
        "shared/pict/reports/*.txt",
        "shared/machines/[gmpsx]*/*",
        "shared/faults/diagrams/*",
        "shared/faults/formats/*",
        "shared/faults/machines/*",
        "shared/faults/rules/*",
    ):
        yield [f"generate {model} -f json", f"check {model} -f json", f"convert {model}"]
    for model in found("shared/benchmarks/flat/*.pict")[::4]:
        yield [f"generate {model} --effort 0.2 -f tsv"]
    for model in found("shared/pict/cases/[cfmstw]*/*.txt")[::3]:
        yield [f"pict {model}"]


def record(file, words):
    """Run the jobs with whichever Fewest this process imports."""
    from fewest.cli import main

    outputs = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("examples").symlink_to(ROOT / "examples")
        Path("shared").symlink_to(SHARED)
        for commands in jobs():
            chosen = [each for each in commands if all(word in each for word in words)]
            for command in commands if chosen else ():
                if command not in chosen and " -o " not in command:
                    continue
                output, started = io.StringIO(), time.perf_counter()
                with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
                    try:
                        status = main(command.split())
                    except Exception as error:
                        status = repr(error)
                seconds = time.perf_counter() - started
                outputs[command] = f"{output.getvalue()}status {status}\n", seconds
    Path(file).write_text(json.dumps(outputs), encoding="utf-8")


def recorded(source, file, words=()):
    code = f"from benchmarks.same_output import record; record({str(file)!r}, {list(words)!r})"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(source), str(ROOT)])}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revision")
    parser.add_argument("words", nargs="*")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "fewest-output"))
    parser.add_argument("--lines", type=int, default=12, help="lines shown of each difference")
    arguments = parser.parse_args()
    commit = subprocess.check_output(["git", "rev-parse", arguments.revision], cwd=ROOT, text=True)
    earlier = arguments.folder / commit.strip()
    if not (earlier / "output.json").exists():
        archive = subprocess.check_output(["git", "archive", commit.strip(), "src"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(earlier)
        recorded(earlier / "src", earlier / "output.json")
    before = json.loads((earlier / "output.json").read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as folder:
        recorded(ROOT / "src", Path(folder, "output.json"), arguments.words)
        after = json.loads(Path(folder, "output.json").read_text(encoding="utf-8"))

    shared = [command for command in after if command in before]
    different = [command for command in shared if before[command][0] != after[command][0]]
    for command in different:
        texts = (each[command][0].splitlines() for each in (before, after))
        lines = list(difflib.unified_diff(*texts, n=0, lineterm=""))[2:]
        lines = [line[:200] for line in lines if not line.startswith("@@")]
        print(f"$ fewest {command}", *lines[: arguments.lines], sep="\n  ")
    old, new = (sum(each[command][1] for command in shared) for each in (before, after))
    print(f"{len(different)} of {len(shared)} outputs differ. {old:.0f} s before, {new:.0f} s now.")
    return int(bool(different))


if __name__ == "__main__":
    sys.exit(main())
