"""Size and time of generated machine suites: the published studies, hard data, large machines.

    python -m benchmarks.machine_generation [--only TEXT] [--seed N] [--studies FOLDER]
        [--cover WHAT]

Each command runs in a process of its own. CPU time and peak memory are that process's.
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from benchmarks.breadth_inputs import machine as ring
from benchmarks.machine_change import generated, run


def looping(*loops, goal):
    """One state with these (input, guard, action) loops, and a way out that needs `goal`."""
    transitions = [
        {"from": "a", "to": "a", "input": event, "guard": guard, "action": action}
        for event, guard, action in loops
    ]
    transitions.append({"from": "a", "to": "z", "input": "Finish()", "guard": goal})
    transitions.append({"from": "a", "to": "z", "input": "Quit()"})
    return {"start": "a", "exit": "z", "transitions": transitions}


COUNTER = ("Up()", "", "n += 1"), ("Down()", "n > 0", "n -= 1"), ("Reset()", "", "n = 0")
HARD = {
    "counter to 100": looping(*COUNTER, goal="n == 100"),
    "counter to 1,000": looping(*COUNTER, goal="n == 1000"),
    "two counters": looping(*COUNTER, ("Other()", "", "m += 1"), goal="n == 60 and m == 70"),
    "equation": looping(("Put(x)", "", ""), goal="x * 3 + 7 == 1000"),
    "sum of inputs": looping(("Coin(c)", "1 <= c <= 5", "total += c"), goal="total >= 300"),
    "loop invariant": looping(("Up()", "", "x += 1; y += 2"), goal="y != 2 * x"),
    "conserved sum": looping(
        ("Lend(d)", "0 < d <= x + 100", "x -= d; y += d"),
        ("Repay(d)", "0 < d <= y", "x += d; y -= d"),
        goal="x + y != 0",
    ),
}


def entangled(random, size):
    """Guards on eight counters that other transitions step, copy and reset. Some never hold."""
    count, names = size // 5, [f"v{number}" for number in range(8)]
    transitions = {}
    for number in range(size):
        (a, b), k = random.choices(names, k=2), random.randint(0, 9)
        guards = [f"x > {a}", f"{a} < {k + 3}", f"{a} > {k}", f"{a} == {k}", f"{a} != {b}"]
        guards += [f"0 < x < {k + 2}", f"{a} + x == {b}", f"{a} < 0 and {b} > 3"]
        actions = [f"{b} += 1", f"{b} += 1", f"{b} = 0", f"{b} = {a}", ""]
        actions += [f"{b} = x", f"{b} += x"] if b in names[:3] else []
        is_spine = number < count
        source, target = (number, number + 1) if is_spine else random.choices(range(count), k=2)
        transitions[f"t{number}"] = {
            "from": f"s{source}",
            "to": f"s{target}",
            "input": f"E{number}(x)",
            "guard": "" if is_spine else random.choice(guards),
            "action": random.choice(actions),
            "output": f"Show({a})",
        }
    variables = dict.fromkeys(names, "int")
    return {"start": "s0", "exit": f"s{count}", "variables": variables, "transitions": transitions}


def large(seed):
    yield "50 transitions, ring", ring(50)
    for shape in ("mesh", "chain"):
        yield f"50 transitions, {shape}", generated(Random(seed), 50, shape, 8, 0)[0]
    yield "50 transitions, entangled", entangled(Random(seed), 50)
    yield "500 transitions, ring", ring(500)
    for shape in ("mesh", "chain"):
        yield f"500 transitions, {shape}", generated(Random(seed), 500, shape, 20, 0)[0]
    yield "500 transitions, entangled", entangled(Random(seed), 500)
    yield "5,000 transitions, mesh", generated(Random(seed), 5_000, "mesh", 50, 0)[0]


def studies(folder, source, only, options):
    total = Counter()
    for published in sorted(source.glob("*/published-generated-*.txt")):
        study, models = published.stem.rpartition("-")[2], published.parent
        if only in (label := f"study {models.name}/{study}"):
            run(
                label,
                folder,
                "generate",
                models / f"v2-{study}.yaml",
                "--since",
                models / "v1.yaml",
                *options,
            )
            suite = json.loads((folder / "out.json").read_text(encoding="utf-8"))
            total["studies"] += 1
            total["tests"] += len(suite["tests"])
            total["steps"] += sum(len(test["steps"]) for test in suite["tests"])
            total["unknown goals"] += sum(goal["status"] == "unknown" for goal in suite["goals"])
    if total:
        print("In all:", ", ".join(f"{count} {name}" for name, count in total.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", help="run the cases whose label holds this text")
    parser.add_argument("--seed", type=int, default=1)
    shared = Path(__file__).resolve().parents[2] / "shared" / "regression"
    parser.add_argument("--studies", type=Path, default=shared)
    parser.add_argument("--cover", default="faults")
    arguments = parser.parse_args()
    options = "--cover", arguments.cover
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        studies(folder, arguments.studies.resolve(), arguments.only, options)
        for label, machine in (*HARD.items(), *large(arguments.seed)):
            if arguments.only in label:
                (folder / "machine.yaml").write_text(json.dumps(machine), encoding="utf-8")
                run(label, folder, "generate", "machine.yaml", *options)


if __name__ == "__main__":
    main()
