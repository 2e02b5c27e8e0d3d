"""How many mutants of the changed transitions each kind of suite notices, in the case studies.

    python -m benchmarks.mutants [--outputs-only] [--survivors] [--equivalent] [--only TEXT]

A mutant is left out only where it is proved equivalent. Suites that are bare paths, as the
thesis's are, get the inputs that Fewest chooses, and tests that cannot run notice nothing.
They record no outputs, so --outputs-only leaves them out.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import fewest
from benchmarks.measuring import SHARED, print_header, print_row
from fewest.core.wording import percent

STUDIES = SHARED / "regression"


def suites_of(place, study, old, new, states):
    """Each suite as a list of tests."""

    def made(result):
        tests = result.to_json()["tests"]
        for test in () if states else tests:
            test["steps"] = [step | {"state": None} for step in test["steps"]]
        return tests

    def read(name):
        lines = (line.partition("#")[0] for line in (place / name).read_text().splitlines())
        parts = (line.partition(":") for line in lines if line.strip())
        return [{"id": name, "steps": path.split()} for name, _, path in parts]

    def reduced(suite, **options):
        return made(fewest.reduce(new, suite, since=old, **options))

    boundaries = fewest.generate(new, since=old, cover=["boundaries"])
    suites = {
        "boundaries": made(boundaries),
        "boundaries, reduced with --cover boundaries": reduced(boundaries, cover=["boundaries"]),
        "boundaries, reduced without it": reduced(boundaries),
        "default": made(fewest.generate(new, since=old)),
        "transitions": made(fewest.generate(new, since=old, cover="transitions")),
    }
    if states and (printed := study["generation"].get("published")):
        suites["printed"] = read(printed["suite"])
    if states and (given := study.get("reduction")):
        suites["given for reduction"] = read(given["suite"])
        suites["given, reduced"] = reduced(read(given["suite"]))
    return suites


def measure(place, study, states):
    """Each suite, with what `check --mutants` says of it."""
    old, new = (fewest.load(place / study[version]) for version in ("old", "new"))
    return {
        kind: (tests, fewest.check(new, tests, since=old, mutants=True).to_json()["mutants"])
        for kind, tests in suites_of(place, study, old, new, states).items()
    }


def show(mutants, verdict):
    for each in mutants:
        print(f"    {each['transition']}: {each['description']} [{verdict}]")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=STUDIES)
    parser.add_argument("--outputs-only", action="store_true", help="tests do not observe states")
    parser.add_argument("--survivors", action="store_true", help="list those of 'boundaries'")
    parser.add_argument("--equivalent", action="store_true", help="list those proved so")
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    totals, statuses = {}, Counter()
    for file in sorted(options.folder.glob("*/expected.json")):
        for name, study in json.loads(file.read_text())["studies"].items():
            label = f"{file.parent.name}/{name}"
            if "generation" not in study or options.only not in label:
                continue
            results = measure(file.parent, study, not options.outputs_only)
            _, strongest = results["boundaries"]
            equivalent, survivors = strongest["equivalent"], strongest["survivors"]
            real = strongest["total"] - len(equivalent)
            undecided = sum(each["witness"] is None for each in survivors)
            statuses.update(equivalent=len(equivalent), undecided=undecided)
            shown = []
            for kind, (tests, mutants) in results.items():
                totals.setdefault(kind, Counter()).update(
                    studies=1,
                    tests=len(tests),
                    steps=sum(len(test["steps"]) for test in tests),
                    noticed=mutants["noticed"],
                    mutants=real,
                )
                shown += [f"{kind} {mutants['noticed']}"] * ("," not in kind)
            print(f"{label}: of {real} mutants, {', '.join(shown)}", flush=True)
            show(equivalent if options.equivalent else (), "equivalent")
            show(survivors if options.survivors else (), "survives")
    print(
        f"\n{statuses['equivalent']} proved equivalent; {statuses['undecided']} undecided, counted."
    )
    print()
    print_header(["Suite", "Studies", "Tests", "Steps", "Mutants noticed"])
    for kind, total in totals.items():
        noticed, whole = total["noticed"], total["mutants"]
        share = f"{noticed} of {whole} ({percent(noticed, whole)})"
        print_row([kind, total["studies"], total["tests"], f"{total['steps']:,}", share])


if __name__ == "__main__":
    main()
