"""How many mutants of the changed transitions each kind of suite notices, in the case studies.

    python -m benchmarks.mutants [--outputs-only] [--survivors] [--equivalent] [--only TEXT]

A mutant is left out only where it is proved equivalent. Suites that are bare paths, as the
thesis's are, get the inputs that Fewest chooses, and tests that cannot run notice nothing.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import fewest
from benchmarks.measuring import SHARED, print_header, print_row
from fewest.core.wording import percent
from fewest.formats.machines.suite import read_machine_suite
from fewest.formats.machines.suite_data import suite_from_data
from fewest.machines.change.comparison import compare
from fewest.machines.existing.verdicts import Judge
from fewest.machines.mutation.operators import mutants_of, mutated
from fewest.machines.mutation.score import survivors_of
from fewest.machines.search.difference import find_difference

STUDIES = SHARED / "regression"


def suites_of(place, study, old, new):
    def read(name):
        return read_machine_suite((place / name).read_bytes(), name)

    def reduced(suite, **options):
        return suite_from_data(fewest.reduce(new, suite, since=old, **options))

    boundaries = fewest.generate(new, since=old, cover=["boundaries"])
    suites = {
        "boundaries": suite_from_data(boundaries),
        "boundaries, reduced with --cover boundaries": reduced(boundaries, cover=["boundaries"]),
        "boundaries, reduced without it": reduced(boundaries),
        "default": suite_from_data(fewest.generate(new, since=old)),
    }
    if printed := study["generation"].get("published"):
        suites["printed"] = read(printed["suite"])
    if given := study.get("reduction"):
        suites["given for reduction"] = read(given["suite"])
        suites["given, reduced"] = reduced(place / given["suite"])
    return suites


def measure(place, study, states):
    """The mutants that are not proved equivalent, their whole number, and each suite's results."""
    old, new = (fewest.load(place / study[version]) for version in ("old", "new"))
    change = compare(old, new)
    changed = [each for each in new.transitions if each.id in change.modifications]
    mutants = [mutant for each in changed for mutant in mutants_of(new, each)]
    judge, results = Judge(new, change), {}
    for name, suite in suites_of(place, study, old, new).items():
        verdicts = (judge.run(judge.follow(test), choose_inputs=True) for test in suite.tests)
        runs = [(new, each.run) for each in verdicts if each.run]
        results[name] = suite, set(survivors_of(new, mutants, runs, states=states))
    verdicts = {
        mutant: find_difference(new, mutated(new, mutant), states=states).status
        for mutant in mutants
        if all(mutant in survivors for _, survivors in results.values())
    }
    real = [mutant for mutant in mutants if verdicts.get(mutant) != "impossible"]
    return real, verdicts, results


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
            real, verdicts, results = measure(file.parent, study, not options.outputs_only)
            statuses.update(verdicts.values())
            shown = []
            for kind, (suite, survivors) in results.items():
                noticed = sum(mutant not in survivors for mutant in real)
                totals.setdefault(kind, Counter()).update(
                    studies=1,
                    tests=len(suite.tests),
                    steps=sum(len(test.steps) for test in suite.tests),
                    noticed=noticed,
                    mutants=len(real),
                )
                shown += [f"{kind} {noticed}"] * ("," not in kind)
            print(f"{label}: of {len(real)} mutants, {', '.join(shown)}", flush=True)
            for mutant in verdicts if options.equivalent else ():
                if verdicts[mutant] == "impossible":
                    print(f"    {mutant} [equivalent]")
            for mutant in real if options.survivors else ():
                if mutant in results["boundaries"][1]:
                    print(f"    {mutant} [{verdicts.get(mutant, 'noticed by another suite')}]")
    print(
        f"\n{statuses['impossible']} proved equivalent; {statuses['unknown']} undecided, counted."
    )
    print()
    print_header(["Suite", "Studies", "Tests", "Steps", "Mutants noticed"])
    for kind, total in totals.items():
        noticed, whole = total["noticed"], total["mutants"]
        share = f"{noticed} of {whole} ({percent(noticed, whole)})"
        print_row([kind, total["studies"], total["tests"], f"{total['steps']:,}", share])


if __name__ == "__main__":
    main()
