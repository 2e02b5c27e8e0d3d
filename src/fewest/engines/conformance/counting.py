"""State counting, for a partial machine in which outputs cannot tell some states apart.

Take the shortest word on which a system fails, starting from any basis node. On the way it never
meets the same state of the model together with the same state of the system twice, nor together as
a basis node has them. So take a set of pairwise separable states, and identify every node: the
set's basis nodes and the word's visits to the set are all different states of the system. Words
are followed until that count passes the bound (Petrenko and Yevtushenko, 2005).
"""

from collections.abc import Iterator, Sequence

from fewest.engines.conformance.convergence import Place, observe_basis
from fewest.engines.conformance.limits import MAX_STEPS, TooLargeError, require_time
from fewest.engines.conformance.mealy import Mealy, Word
from fewest.engines.conformance.observations import Observations


def count_states(
    seen: Observations, identifiers: Sequence[Sequence[Word]], extra_states: int
) -> None:
    machine = seen.machine
    sets = separable_sets(machine)
    # A first pass without tests finds out sooner that there are too many.
    letters = 0
    for place, is_last in _traversal(seen, sets, extra_states):
        letters += is_last * (len(seen.access[place.origin]) + len(place.word))
        if letters > MAX_STEPS:
            raise TooLargeError
    observe_basis(seen, identifiers)
    for (origin, word, state), is_last in _traversal(seen, sets, extra_states):
        for suffix in identifiers[state] or [()] * is_last:
            seen.observe(origin, word + suffix)


def separable_sets(machine: Mealy) -> list[frozenset[int]]:
    """Large sets of pairwise separable states, with every state in one."""
    order = sorted(range(len(machine)), key=lambda state: -machine.separable[state].bit_count())
    sets: list[frozenset[int]] = []
    held: set[int] = set()
    for first in order:
        if first not in held:
            members, possible = [first], machine.separable[first]
            for state in order:
                if possible >> state & 1:
                    members.append(state)
                    possible &= machine.separable[state]
            sets.append(frozenset(members))
            held.update(members)
    return sets


def _traversal(
    seen: Observations, sets: Sequence[frozenset[int]], extra_states: int
) -> Iterator[tuple[Place, bool]]:
    """Each place to identify, and whether its word ends there."""
    machine, bound = seen.machine, len(seen.machine) + extra_states
    holders = [
        [at for at, each in enumerate(sets) if state in each] for state in range(len(machine))
    ]
    for origin in seen.access:
        stack = [
            (Place(origin, (symbol,), target), list(map(len, sets)))
            for symbol, target in machine.targets[origin].items()
            if not seen.is_proved(origin, symbol)
        ]
        while stack:
            require_time()
            place, counts = stack.pop()
            counts = counts.copy()
            for at in holders[place.state]:
                counts[at] += 1
            further = machine.targets[place.state] if max(counts) <= bound else {}
            yield place, not further
            for symbol, target in further.items():
                stack.append((Place(origin, (*place.word, symbol), target), counts))
