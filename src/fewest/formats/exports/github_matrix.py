"""A GitHub Actions matrix: one line of JSON, for `strategy.matrix` through `fromJSON`."""

import json
from itertools import islice

from fewest.core.errors import LimitError
from fewest.core.results import Result

# GitHub's own limit.
MAX_JOBS = 256


def write_matrix(result: Result) -> str:
    tests = list(islice(result.to_json()["tests"], MAX_JOBS + 1))
    if len(tests) > MAX_JOBS:
        raise LimitError(
            f"A GitHub Actions matrix holds at most {MAX_JOBS} jobs, and the suite has more tests. "
            f"Lower the strength, or generate with --max-tests {MAX_JOBS}."
        )
    jobs = [
        {"test": test["id"]} if "steps" in test else test.get("columns", {}) | test["values"]
        for test in tests
    ]
    return json.dumps({"include": jobs}) + "\n"
