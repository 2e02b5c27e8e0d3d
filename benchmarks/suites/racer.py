"""Times Fewest's search down to a given size, and prints the wall and CPU seconds as JSON.

python -m benchmarks.suites.racer MODEL STRENGTH SECONDS SIZE OUTPUT
"""

import json
import re
import sys
from time import perf_counter, process_time

import fewest
from fewest.core.progress import listening


def race(path, strength, seconds, target, output):
    # A short pairwise run loads the libraries and the compiled engine. Nothing of it is reused.
    fewest.generate(path, strength=2, effort=0.05)
    model, stops = fewest.load(path), []

    def stop_at_target(stage, _done):
        shrinking = re.match(r"Shrinking from ([\d,]+)", stage)
        if shrinking and int(shrinking[1].replace(",", "")) <= target and not stops:
            stops.append((perf_counter(), process_time()))
            raise KeyboardInterrupt

    start = perf_counter(), process_time()
    with listening(stop_at_target):
        suite = fewest.generate(model, strength=strength, time=seconds)
    stops.append((perf_counter(), process_time()))
    fewest.save(suite, output)
    return [stop - began for stop, began in zip(stops[0], start, strict=True)]


if __name__ == "__main__":
    print(json.dumps(race(sys.argv[1], *map(int, sys.argv[2:5]), sys.argv[5])))
