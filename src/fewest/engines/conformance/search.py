"""Looks for a small complete suite: several fresh attempts, then repairs of the best one.

A repair cuts a few tests short and completes the rest again. As it then has nearly all of the
evidence from the start, it finds cheaper words than the attempt could, or needs none.
"""

import math
from contextlib import suppress
from random import Random

from fewest.core.budget import Budget
from fewest.engines.conformance.completion import Completion, Transition
from fewest.engines.conformance.limits import Meter, OutOfWorkError, TooLargeError
from fewest.engines.conformance.mealy import Mealy
from fewest.engines.conformance.observations import Observations
from fewest.engines.conformance.words import Words

# The search's work at effort 1: so much for each step of the suite in hand, up to about 10 s.
WORK_PER_STEP = 25_000
MAX_WORK = 80_000_000
# An attempt takes at least this much for each pair of states and for each step in hand.
LEAST_WORK_PER_PAIR = 100
LEAST_WORK_PER_STEP = 60
# It holds the distance between any two states.
MAX_STATES = 1_000
# Fresh attempts get this share of the work, and a large suite, which repairs barely dent, all.
FRESH_SHARE = 0.25
MAX_REPAIRED_SIZE = 20_000
# The first attempt gains most, so it may pass the limit by this share rather than be lost.
FIRST_OVERRUN = 0.5
MAX_TESTS_CUT = 3
# A repair is kept unless it adds more than a random number of steps with this mean.
TOLERANCE = 0.5
# How far chance moves a transition in the order of the proofs, in doublings of its usage.
ORDER_NOISE = 1.0


def smallest_suite(first: Observations, extra_states: int, random: Random) -> Observations:
    """The best suite found within the budget, or else the `first`."""
    budget, machine = Budget.current(), first.machine
    limit = (
        math.inf if budget.is_timed else budget.effort * min(WORK_PER_STEP * first.size, MAX_WORK)
    )
    least = LEAST_WORK_PER_PAIR * len(machine) ** 2 + LEAST_WORK_PER_STEP * first.size
    if least > limit or len(machine) > MAX_STATES or budget.stopped:
        return first
    search = _Search(machine, first, extra_states, random, Meter(limit))
    with suppress(OutOfWorkError, TooLargeError):
        search.run()
    return search.best


class _Search:
    def __init__(
        self, machine: Mealy, best: Observations, extra_states: int, random: Random, meter: Meter
    ) -> None:
        self.machine, self.best, self.extra_states = machine, best, extra_states
        self.random, self.meter = random, meter

    def run(self) -> None:
        words = Words(self.machine, self.meter)
        usage = words.usage()
        fresh_work = FRESH_SHARE * min(self.meter.limit, MAX_WORK)
        self.meter.overrun = FIRST_OVERRUN * self.meter.limit
        current = self._fresh(words, usage)
        self.meter.overrun = 0
        while self.meter.work < fresh_work or current.seen.size > MAX_REPAIRED_SIZE:
            current = min(current, self._fresh(words, usage), key=lambda each: each.seen.size)
        while True:
            repaired = self._repaired(words, current)
            if repaired.seen.size <= current.seen.size + self.random.expovariate(1 / TOLERANCE):
                current = repaired

    def _fresh(self, words: Words, usage: dict[Transition, int]) -> Completion:
        """Proves first the transitions that good words go through, and of those the nearest."""
        access = self.machine.access_words(self.random)
        order = [(state, symbol) for state in access for symbol in self.machine.targets[state]]
        order.sort(
            key=lambda each: (
                -int(usage[each].bit_length() + ORDER_NOISE * self.random.random() ** 2)
            )
        )
        return self._completed(Observations(self.machine, access, self.meter), words, order)

    def _repaired(self, words: Words, old: Completion) -> Completion:
        random, tests = self.random, list(old.seen.tests)
        for _ in range(random.randint(1, MAX_TESTS_CUT)):
            at = random.randrange(len(tests))
            tests[at] = tests[at][: random.choice([0, random.randint(0, len(tests[at]))])]
        seen = Observations(self.machine, old.seen.access, self.meter)
        for test in filter(None, tests):
            seen.add_test(test)
        return self._completed(seen, words, old.proved)

    def _completed(self, seen: Observations, words: Words, order: list[Transition]) -> Completion:
        self.meter.work += 200 + 10 * len(order)
        done = Completion(seen, words, self.extra_states, self.random, order)
        if seen.size < self.best.size:
            self.best = seen
        return done
