"""Time `diff`, `reduce` and `check` on large generated machines, through the command line.

    python -m benchmarks.machine_change [--only TEXT] [--seed N] [--keep FOLDER]

Each command runs in a process of its own. CPU time and peak memory are that process's.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path
from random import Random

from benchmarks.measuring import FEWEST, run_process


def transition(random, source, target, variables, event):
    a, b, c = random.choices(variables, k=3)
    body = random.choice(
        [
            {"input": f"{event}({a})"},
            {"input": f"{event}(n)", "guard": f"n > {a}", "action": f"{b} = {c} + n"},
            {"input": f"{event}()", "action": f"{a} = {a} + 1"},
            {"input": f"{event}()", "output": f"Show({a}, {b})"},
        ]
    )
    return {"from": f"s{source}", "to": f"s{target}", **body}


def generated(random, size, shape, variable_count, edits):
    """Two versions. A `mesh` joins any states, and a `chain` only near ones."""
    count = size // 5
    variables = [f"v{number}" for number in range(variable_count)]

    def anywhere(event):
        source = random.randrange(count)
        near = min(max(source + random.randint(-3, 2), 0), count)
        target = near if shape == "chain" else random.randint(0, count)
        return transition(random, source, target, variables, event)

    old = {f"t{n}": transition(random, n, n + 1, variables, f"E{n}") for n in range(count)}
    old |= {f"t{n}": anywhere(f"E{n}") for n in range(count, size)}
    new = dict(old)
    for number, name in enumerate(random.sample(list(old)[count:], edits)):
        if number % 3 == 0:
            new[f"n{number}"] = anywhere(f"N{number}")
        elif number % 3 == 1:
            del new[name]
        else:
            ends = (old[name][end][1:] for end in ("from", "to"))
            new[name] = transition(random, *ends, variables, f"E{name[1:]}")
    shared = {"start": "s0", "exit": f"s{count}", "variables": dict.fromkeys(variables, "int")}
    return {**shared, "transitions": old}, {**shared, "transitions": new}


def renamed(random, machine):
    """The machine with other state names, no ids, and its transitions shuffled."""
    moved = [
        {**each, "from": "z" + each["from"], "to": "z" + each["to"]}
        for each in machine["transitions"].values()
    ]
    random.shuffle(moved)
    ends = {end: "z" + machine[end] for end in ("start", "exit")}
    return {**machine, **ends, "transitions": moved}


def random_suite(random, machine, tests):
    """Paths: up to 20 random steps, then the shortest way to the exit."""
    leaving, entering = defaultdict(list), defaultdict(list)
    for name, each in machine["transitions"].items():
        leaving[each["from"]].append((name, each["to"]))
        entering[each["to"]].append((name, each["from"]))
    way_out, queue = {machine["exit"]: None}, [machine["exit"]]
    for state in queue:
        for name, source in entering[state]:
            if source not in way_out:
                way_out[source] = name, state
                queue.append(source)
    for _ in range(tests):
        state, path, wandering = machine["start"], [], random.randint(5, 20)
        while way_out[state]:
            name, state = random.choice(leaving[state]) if len(path) < wandering else way_out[state]
            path.append(name)
        yield path


def write_suite(file, machine, paths):
    """Bare paths as lines or, in JSON and CSV, with an input that is large enough for any guard."""

    def inputs(name, position):
        parameter = machine["transitions"][name]["input"].partition("(")[2][:-1]
        return {parameter: 4**position} if parameter else {}

    tests = [
        {
            "id": number,
            "steps": [{"transition": t, "inputs": inputs(t, i)} for i, t in enumerate(path)],
        }
        for number, path in enumerate(paths, 1)
    ]
    if file.suffix == ".json":
        lines = [json.dumps({"tests": tests})]
    elif file.suffix == ".csv":
        lines = ["test,transition,inputs"] + [
            f"{test['id']},{step['transition']},{''.join(map(str, step['inputs'].values()))}"
            for test in tests
            for step in test["steps"]
        ]
    else:
        lines = [f"{t['id']}: {' '.join(s['transition'] for s in t['steps'])}" for t in tests]
    file.write_text("\n".join(lines))


def run(label, folder, *arguments):
    done = run_process([*FEWEST, *arguments, "-o", "out.json"], folder=folder)
    summary = next(
        (line for line in done.errors.splitlines() if not line.startswith("Warning")), ""
    )
    print(
        f"{label}: {done.cpu:.1f} s CPU, {done.wall:.1f} s wall, {done.megabytes:,} MB",
        f"    {summary.strip()}",
        *(f"    {line}" for line in done.errors.splitlines() if "small fault" in line),
        sep="\n",
        flush=True,
    )


# Command, transitions, shape, variables, modifications, tests.
CASES = [
    ("diff", 5_000, "mesh", 50, 30, 0),
    ("diff", 5_000, "chain", 50, 30, 0),
    ("diff", 5_000, "mesh", 500, 500, 0),
    ("diff", 5_000, "mesh", 10, 100, 0),
    ("diff renamed", 5_000, "mesh", 50, 30, 0),
    ("reduce", 30, "mesh", 4, 6, 20_000),
    ("reduce", 200, "mesh", 10, 12, 20_000),
    ("reduce", 5_000, "mesh", 50, 30, 20_000),
    ("reduce pairs", 500, "mesh", 10, 0, 20_000),
    ("reduce json", 200, "mesh", 10, 12, 20_000),
    ("reduce csv", 200, "mesh", 10, 12, 20_000),
    ("check", 200, "mesh", 10, 12, 20_000),
    ("check json", 200, "mesh", 10, 12, 20_000),
]


def measure(folder, seed, only):
    for job, size, shape, variables, edits, tests in CASES:
        label = f"{job}, {size:,} transitions ({shape}), {variables} variables, {edits} edits"
        label += f", {tests:,} tests" if tests else ""
        if only not in label:
            continue
        random = Random(seed)
        old, new = generated(random, size, shape, variables, edits)
        suite = folder / f"suite.{job.split()[-1] if job.endswith(('json', 'csv')) else 'txt'}"
        write_suite(suite, new, random_suite(random, new, tests))
        new = renamed(random, new) if job == "diff renamed" else new
        for name, machine in (("old.yaml", old), ("new.yaml", new)):
            (folder / name).write_text(json.dumps(machine, indent=1))
        if job.startswith("diff"):
            run(label, folder, "diff", "old.yaml", "new.yaml")
        else:
            goals = ["--since", "old.yaml"] if edits else ["--cover", "pairs"]
            run(label, folder, job.split()[0], "new.yaml", suite.name, *goals)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the cases whose label holds this")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="leave the last case's files in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(options.keep or Path(scratch), options.seed, options.only)


if __name__ == "__main__":
    main()
