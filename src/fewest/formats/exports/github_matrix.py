"""A GitHub Actions matrix: one line of JSON, for `strategy.matrix` through `fromJSON`."""

import json
from itertools import islice

from fewest.core.errors import LimitError
from fewest.core.option_names import option
from fewest.core.results import Suite

# GitHub's own limit.
MAX_JOBS = 256


def write_matrix(suite: Suite) -> str:
    jobs = [test.as_job() for test in islice(suite, MAX_JOBS + 1)]
    if len(jobs) > MAX_JOBS:
        raise LimitError(
            f"A GitHub Actions matrix holds at most {MAX_JOBS} jobs, and the suite has more tests. "
            f"Lower the strength, or generate with {option('max_tests', MAX_JOBS)}."
        )
    return json.dumps({"include": jobs}) + "\n"
