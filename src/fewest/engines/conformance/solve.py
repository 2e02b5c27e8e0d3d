"""Makes a suite that fails every wrong deterministic system of a bounded number of states."""

from random import Random

from fewest.engines.conformance.convergence import prove_with_identifiers
from fewest.engines.conformance.counting import count_states
from fewest.engines.conformance.identifiers import harmonised_identifiers
from fewest.engines.conformance.limits import MAX_STEPS, Meter, TooLargeError
from fewest.engines.conformance.mealy import Mealy, Word
from fewest.engines.conformance.observations import Observations
from fewest.engines.conformance.search import smallest_suite


def complete_suite(machine: Mealy, extra_states: int, seed: int = 0) -> list[Word]:
    """Words to send, each after a reset. The machine must be minimised.

    A system is wrong if it answers otherwise any word that the machine has. If it has at most
    `extra_states` more states than the machine, it answers one of these otherwise.
    """
    if not machine.targets[0]:
        return []
    random = Random(seed)
    seen = Observations(machine, machine.access_words(random), Meter())
    _require_room(seen, extra_states)
    identifiers = harmonised_identifiers(machine, random)
    if machine.inseparable_pair is None:
        # A system needs no state of its own for a dead end, and so has one more to spare.
        extra_states += machine.dead_ends
        prove_with_identifiers(seen, identifiers, extra_states)
        seen = smallest_suite(seen, extra_states, random)
    else:
        count_states(seen, identifiers, extra_states)
    return _without_prefixes(sorted(map(tuple, seen.tests)))


def _require_room(seen: Observations, extra_states: int) -> None:
    """Each word that follows a transition outside the basis needs a step of its own."""
    rows = seen.machine.targets
    ends = [row[x] for state, row in enumerate(rows) for x in row if not seen.is_proved(state, x)]
    words = [1] * len(rows)
    for length in range(extra_states + 1):
        if length:
            words = [sum(words[target] for target in row.values()) for row in rows]
        if (steps := sum(words[state] for state in ends)) > MAX_STEPS:
            raise TooLargeError(steps)


def _without_prefixes(words: list[Word]) -> list[Word]:
    """In sorted words, one that starts another starts the next."""
    following = [*words[1:], ()]
    return [
        word for word, after in zip(words, following, strict=True) if after[: len(word)] != word
    ]
