"""Proves each transition in turn, for a machine of n states of which any two are separable.

A dead end, where no word goes on, is not counted among them.

Let a system with at most n + k states pass the tests, and let the basis nodes be pairwise apart.
For a transition, follow any word of at most k inputs both from the transition's node and from the
basis node of its target. Suppose that among the nodes on those two paths and in the basis, any two
with different states in the model are apart. Then the system's states at the two starts answer
alike. If not, the shortest word that shows it would lead them through k + 1 pairs of unequal
states, each told apart by a shorter word than the last, and that takes n + k + 1 states.

This is the lemma of Simão, Petrenko and Yevtushenko (2012). When all transitions are proved, the
system conforms.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fewest.engines.conformance.limits import require_time
from fewest.engines.conformance.mealy import Mealy, Word
from fewest.engines.conformance.observations import Observations


class Place(NamedTuple):
    """Where a word leads from the basis node of `origin`, and the model's state there."""

    origin: int
    word: Word
    state: int


def paths_of(
    machine: Mealy, state: int, symbol: int, extra_states: int
) -> Iterator[tuple[Place, ...]]:
    """For each word that the lemma follows, the places on its two paths, in turns.

    Longer words come first, as their tests often do for the shorter ones.
    """
    target = machine.targets[state][symbol]

    def extended(path: tuple[Place, ...]) -> Iterator[tuple[Place, ...]]:
        _, word, now = path[-1]
        if len(word) < extra_states:
            for each, following in reversed(list(machine.targets[now].items())):
                own = Place(state, (symbol, *word, each), following)
                yield from extended((*path, own, Place(target, (*word, each), following)))
        yield path

    return extended((Place(state, (symbol,), target), Place(target, (), target)))


def prove_with_identifiers(
    seen: Observations, identifiers: Sequence[Sequence[Word]], extra_states: int
) -> None:
    """The quick way: harmonised identifiers make nodes apart without a look at any pair."""
    machine = seen.machine
    observe_basis(seen, identifiers)
    for state in seen.access:
        for symbol in machine.targets[state]:
            if seen.is_proved(state, symbol):
                continue
            for path in paths_of(machine, state, symbol, extra_states):
                require_time()
                for origin, word, reached in path[-2:]:
                    for suffix in identifiers[reached] or [()]:
                        seen.observe(origin, word + suffix)
            seen.fold(state, symbol)


def observe_basis(seen: Observations, identifiers: Sequence[Sequence[Word]]) -> None:
    for state in seen.access:
        for word in identifiers[state]:
            seen.observe(state, word)
