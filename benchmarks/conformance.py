"""Compares complete suites with those of seven published methods, on machines of real systems.

    python -m benchmarks.conformance [--extra-states N ...] [--mutants N] [WORD ...]

Each suite is also run on mutants: every wrong target of one transition, and random ones with
several wrong targets and the extra states. Exits with 1 if a wrong mutant passes.
"""

import argparse
import csv
import json
import sys
from random import Random
from statistics import geometric_mean

import fewest
from benchmarks.measuring import FEWEST, SHARED, print_header, print_row, run_process

FOLDER = SHARED / "benchmarks" / "conformance"
MOST_FAULTS = 3


def table_of(machine):
    """For each state, from input to (target, output). State 0 is the start."""
    number = {state: at for at, state in enumerate(machine.states)}
    return [
        {each.event: (number[each.target], each.output[0].name) for each in machine.leaving[state]}
        for state in machine.states
    ]


def mutants_of(table, extra_states, count):
    """Each with the first transition that differs. An extra state copies one, with a fault."""
    places = [(state, event) for state, row in enumerate(table) for event in row]
    for state, event in places:
        for target in range(len(table)):
            yield redirected(table, state, event, target), (state, event)
    random = Random(0)
    for _ in range(count):
        first = state, event = random.choice(places)
        mutant = table
        for _ in range(extra_states):
            copy = mutant[mutant[state][event][0]]
            mutant = redirected([*mutant, copy], state, event, len(mutant))
            state, event = len(mutant) - 1, random.choice(list(copy))
        for _ in range(random.randint(1, MOST_FAULTS)):
            mutant = redirected(mutant, state, event, random.randrange(len(mutant)))
            state, event = random.choice(places)
        yield mutant, first


def redirected(table, state, event, target):
    row = table[state] | {event: (target, table[state][event][1])}
    return [*table[:state], row, *table[state + 1 :]]


def fails(system, test):
    now = 0
    for event, expected in test:
        now, output = system[now][event]
        if output != expected:
            return True
    return False


def differs(table, system):
    pairs, met = [(0, 0)], {(0, 0)}
    for state, now in pairs:
        for event, (target, output) in table[state].items():
            if system[now][event][1] != output:
                return True
            if (pair := (target, system[now][event][0])) not in met:
                met.add(pair)
                pairs.append(pair)
    return False


def missed_and_wrong(table, tests, extra_states, count):
    through = {}
    for number, test in enumerate(tests):
        now = 0
        for event, _ in test:
            through.setdefault((now, event), {})[number] = test
            now = table[now][event][0]
    assert not any(fails(table, test) for test in tests)
    missed = wrong = 0
    for mutant, first in mutants_of(table, extra_states, count):
        if any(fails(mutant, test) for test in through[first].values()):
            wrong += 1
        elif differs(table, mutant):
            wrong += 1
            missed += not any(fails(mutant, test) for test in tests)
    return missed, wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("words", nargs="*", help="only machines whose names hold one of these")
    parser.add_argument("--extra-states", type=int, nargs="+", choices=[0, 1], default=[0, 1])
    parser.add_argument("--mutants", type=int, default=10_000)
    options = parser.parse_args()
    with (FOLDER / "best.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["file"]]
    rows = [row for row in rows if any(word in row["machine"] for word in options.words or [""])]
    all_missed = 0
    for extra in options.extra_states:
        titles = ["Machine", "States", "Tests", "Steps", "Best peer", "Ratio", "CPU s"]
        print_header([*titles, "Wrong mutants", "Missed"])
        ratios = []
        for row in rows:
            path = FOLDER / row["file"]
            arguments = ["--cover", "complete", "--extra-states", extra, "-f", "json"]
            run = run_process([*FEWEST, "generate", path, *arguments])
            tests = [
                [(step["event"], step["outputs"][0][0]) for step in test["steps"]]
                for test in json.loads(run.output)["tests"]
            ]
            steps = sum(map(len, tests))
            best = int(row[f"tests_{extra}"]) + int(row[f"steps_{extra}"])
            ratios.append((len(tests) + steps) / best)
            table = table_of(fewest.load(path))
            missed, wrong = missed_and_wrong(table, tests, extra, options.mutants)
            all_missed += missed
            sizes = [f"{each:,}" for each in (len(table), len(tests), steps, best)]
            measures = [f"{ratios[-1]:.2f}", f"{run.cpu:.1f}", f"{wrong:,}", missed]
            print_row([row["machine"], *sizes, *measures])
        print(f"\nExtra states: {extra}. Geometric mean: {geometric_mean(ratios):.2f}.\n")
    return 1 if all_missed else 0


if __name__ == "__main__":
    sys.exit(main())
