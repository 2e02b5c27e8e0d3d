"""How many faults in real libraries a default suite finds, beside Hypothesis and random walks.

    python -m benchmarks.real_faults [--only TEXT] [--seeds N] [--missed]

A fault is observable if any of the methods finds it, or a random walk of 30,000 steps does. Figures
are means over the seeds. It needs `pip install pybreaker cachetools token-bucket`.
"""

import argparse
import gc
import importlib
import re
import signal
from collections import Counter
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import fewest
from benchmarks.measuring import print_header, print_row
from benchmarks.real_faults import adapters, rivals, savepoints
from benchmarks.real_faults.planting import Source

MODELS = Path(__file__).parent / "models"
LONG_WALK, WALK_LENGTH = 30_000, 100
# A test hangs, and so finds the fault, if it outlasts each of these seconds in turn. A busy
# computer can delay a sound one, so only a system that has hung before gets little time.
FIRST_PATIENCE, LATER_PATIENCE = (0.2, 1.5), (0.1,)
METHODS = "Fewest", "`--cover transitions`", "Hypothesis", "Random walks"


class Library(NamedTuple):
    model: str
    adapter: type
    module: str = ""
    classes: str = ""


BREAKER = (
    "CircuitBreaker CircuitMemoryStorage CircuitBreakerState"
    " CircuitClosedState CircuitOpenState CircuitHalfOpenState"
)
LIBRARIES = {
    "pybreaker": Library("breaker", adapters.Breaker, "pybreaker", BREAKER),
    "cachetools' LRU cache": Library("cache", adapters.Cache, "cachetools", "Cache LRUCache"),
    "queue": Library("queue", adapters.Queue, "queue", "Queue"),
    "threading's locks": Library(
        "locks", adapters.Locks, "threading", "_RLock Semaphore BoundedSemaphore"
    ),
    "concurrent.futures": Library("future", adapters.Future, "concurrent.futures._base", "Future"),
    "sqlite3's savepoints": Library("savepoints", savepoints.Savepoints),
}

# These were first tried when the method was finished, and so had no part in tuning it.
HELD_BACK = {
    "token-bucket": Library("bucket", adapters.Bucket, "token_bucket.storage", "MemoryStorage"),
    "sched": Library("scheduler", adapters.Scheduler, "sched", "scheduler"),
}


class Hang(BaseException):
    pass


def hang(*_):
    raise Hang


@cache
def method_for(event):
    return re.sub("(?<=.)(?=[A-Z])", "_", event).lower()


def differs(tests, make_adapter, seconds):
    """Raises `Hang` if a test takes more seconds."""
    try:
        for test in tests:
            signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
            adapter = make_adapter()
            for event, inputs, outputs in test:
                answer = getattr(adapter, method_for(event))(**inputs)
                if outputs != (() if answer is None else (answer,)):
                    return True
    except Exception:
        return True
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return False


class System:
    def __init__(self, make_adapter):
        self.make_adapter, self.patience = make_adapter, FIRST_PATIENCE

    def fails(self, tests):
        for seconds in self.patience:
            with suppress(Hang):
                return differs(tests, self.make_adapter, seconds)
        self.patience = LATER_PATIENCE
        return True


def generated(machine, **options):
    suite = fewest.generate(machine, **options)
    return [[(step.event, step.inputs, step.outputs) for step in test.steps] for test in suite]


def size(tests):
    return sum(map(len, tests))


def measure(library, seeds, show_missed):
    """The observable faults; and for each method, its steps and finds, summed over the seeds."""
    machine = fewest.load(MODELS / f"{library.model}.yaml")
    suites = {}
    for seed in range(seeds):
        own = generated(machine, seed=seed)
        made = (
            own,
            generated(machine, seed=seed, cover="transitions"),
            rivals.hypothesis_tests(machine, seed),
            rivals.random_walks(machine, size(own), size(own) // len(own) + 1, seed),
        )
        suites |= {(method, seed): tests for method, tests in zip(METHODS, made, strict=True)}
    # Hypothesis leaves a hook there, which would swallow a `Hang`.
    gc.callbacks.clear()
    long_walks = rivals.random_walks(machine, LONG_WALK, WALK_LENGTH, -1)
    every = [test for tests in (*suites.values(), long_walks) for test in tests]

    def run_sound(system):
        if System(partial(library.adapter, system)).fails(every):
            raise SystemExit(f"The model {library.model} does not fit the library.")

    if library.module:
        source = Source(importlib.import_module(library.module), library.classes.split())
        faults = source.faulty(source.lines_run_by(run_sound))
    else:
        run_sound({})
        faults = savepoints.FAULTS.items()
    counts = Counter()
    for (method, _), tests in suites.items():
        counts[method, "steps"] += size(tests)
    for description, system in faults:
        fails = System(partial(library.adapter, system)).fails
        finders = [method for (method, _), tests in suites.items() if fails(tests)]
        counts.update((method, "found") for method in finders)
        if finders or fails(long_walks):
            counts["observable"] += 1
            if show_missed and (misses := seeds - finders.count("Fewest")):
                print(f"    missed with {misses} of {seeds} seeds: {description}")
    return counts


def print_counts(name, counts, seeds):
    observable, cells = counts["observable"], []
    for method in METHODS:
        found, steps = (counts[method, key] / seeds for key in ("found", "steps"))
        cells.append(f"{found:.1f} ({found / observable:.1%}) in {steps:,.0f}")
    print_row([name, observable, *cells])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the libraries whose name holds this")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--missed", action="store_true", help="list the faults that Fewest misses")
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, hang)
    print_header(["Library", "Observable faults", *METHODS])
    for title, libraries in ("**In all**", LIBRARIES), ("**Held back, in all**", HELD_BACK):
        total = Counter()
        for name, library in libraries.items():
            if options.only in name:
                counts = measure(library, options.seeds, options.missed)
                print_counts(name, counts, options.seeds)
                total += counts
        if total:
            print_counts(title, total, options.seeds)


if __name__ == "__main__":
    main()
