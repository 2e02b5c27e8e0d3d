"""Times the commands on existing suites, and counts the rows that a new parameter costs.

Run `python benchmarks/existing_suites.py`. Times are CPU seconds, in one process.
"""

from collections.abc import Callable
from functools import partial
from random import Random
from tempfile import TemporaryDirectory
from time import process_time

import fewest

PARAMETERS = 25


def tree(values: int) -> dict[str, list[str]]:
    return {f"P{p}": [f"v{v}" for v in range(values)] for p in range(PARAMETERS)}


def timed(work: Callable[[], object]) -> str:
    started = process_time()
    work()
    return f"{process_time() - started:.2f}"


def report(result: fewest.Result) -> None:
    with TemporaryDirectory() as folder:
        fewest.save(result, f"{folder}/report.html")


def new_parameter() -> None:
    print("values\trows before\trows added\tcells changed")
    for values in 2, 3, 4, 5:
        before = list(fewest.generate(tree(values)))
        after = list(fewest.generate(tree(values) | {"New": ["a", "b"]}, keep=before))
        pairs = zip(before, after, strict=False)
        changed = sum(old[column] != new[column] for old, new in pairs for column in old)
        print(values, len(before), len(after) - len(before), changed, sep="\t")


def random_suites() -> None:
    random, plain = Random(0), tree(4)
    rules = [f"P{p}.v{random.randrange(4)} mex P{p + 1}.v0" for p in range(PARAMETERS - 1)]
    ruled = {"tree": plain, "constraints": rules}
    print("rows\tcheck\tkeep\treduce\treport")
    for count in 50, 500, 5000:
        rows = [{name: random.choice(plain[name]) for name in plain} for _ in range(count)]
        jobs = [
            partial(fewest.check, ruled, rows),
            partial(fewest.generate, ruled, keep=rows),
            partial(fewest.reduce, plain, rows),
            partial(report, fewest.check(ruled, rows)),
        ]
        print(count, *map(timed, jobs), sep="\t")


if __name__ == "__main__":
    new_parameter()
    random_suites()
