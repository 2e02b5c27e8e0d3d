"""Adds to any tests what the lemma of `convergence` still needs, and nothing that it has."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import TypeAlias

from fewest.engines.conformance.choice import Chooser
from fewest.engines.conformance.convergence import Place, paths_of
from fewest.engines.conformance.mealy import Word, members_of
from fewest.engines.conformance.observations import Observations
from fewest.engines.conformance.words import Words

# A state and an input.
Transition: TypeAlias = tuple[int, int]


class Completion:
    """When it is made, `seen` holds a complete suite, and `proved` the order of the proofs.

    Transitions are taken in the `order` given, after those that the tests prove as they are.
    """

    def __init__(
        self,
        seen: Observations,
        words: Words,
        extra_states: int,
        random: Random,
        order: Iterable[Transition],
    ) -> None:
        self.seen, self.machine, self.extra_states = seen, seen.machine, extra_states
        self.proved: list[Transition] = []
        self._chooser = Chooser(seen, words, extra_states, random)
        self._pending = dict.fromkeys(each for each in order if not seen.is_proved(*each))
        # Transitions for which earlier words have done part of the work, the next one last.
        self._begun: list[Transition] = []
        self._first_work = seen.meter.work
        self._complete(has_tests=bool(seen.tests))

    def _complete(self, *, has_tests: bool) -> None:
        for state in self.seen.access:
            self._identify(Place(state, (), state))
        while self._pending:
            self.seen.meter.check()
            if has_tests and self._fold_what_holds():
                continue
            transition = self._begun.pop() if self._begun else next(iter(self._pending))
            if transition in self._pending:
                self._prove(transition)
                self._fold(transition)

    @property
    def _is_on_pace(self) -> bool:
        """Whether the work will last for all transitions, if it goes on at this rate."""
        meter, done = self.seen.meter, len(self.proved) + 1
        share = done / (done + len(self._pending))
        return meter.work - self._first_work < share * (meter.limit - self._first_work)

    def _fold(self, transition: Transition) -> None:
        self.seen.fold(*transition)
        self.proved.append(transition)
        del self._pending[transition]

    def _fold_what_holds(self) -> bool:
        before = len(self._pending)
        for transition in list(self._pending):
            if self._holds(transition):
                self._fold(transition)
        return len(self._pending) < before

    def _holds(self, transition: Transition) -> bool:
        state, symbol = transition
        if not self._is_identified(Place(state, (symbol,), self.machine.targets[state][symbol])):
            return False
        if not self.extra_states:
            return True
        paths = self._paths(transition)
        if not all(self._is_identified(place) for path in paths for place in path[-2:]):
            return False
        return not any(any(self._open_pairs(path)) for path in paths)

    def _prove(self, transition: Transition) -> None:
        paths = self._paths(transition)
        for side in (-2, -1):
            for path in paths:
                self._identify(path[side])
        for path in paths:
            for pair in self._open_pairs(path):
                self._separate(*pair)

    def _paths(self, transition: Transition) -> list[tuple[Place, ...]]:
        paths = list(paths_of(self.machine, *transition, self.extra_states))
        self.seen.meter.work += 25 * len(paths)
        return paths

    def _is_identified(self, place: Place) -> bool:
        self.seen.meter.work += 10
        node = self.seen.node_at(place.origin, place.word)
        return node is not None and not self.seen.rivals(node, place.state)

    def _identify(self, place: Place) -> None:
        seen = self.seen
        while rivals := seen.rivals(seen.node_at(place.origin, place.word), place.state):
            seen.meter.check()
            _, word, lacking, promises = self._chooser.choose(
                place, rivals, overlap=self._is_on_pace
            )
            seen.observe(place.origin, place.word + word)
            for rival in members_of(lacking):
                seen.observe(rival, self.machine.until_difference(place.state, rival, word))
            self._begun += reversed([(state, inputs[0]) for state, inputs in promises])
        seen.observe(place.origin, place.word)

    def _node(self, place: Place) -> int:
        node = self.seen.node_at(place.origin, place.word)
        assert node is not None
        return node

    def _open_pairs(self, path: Sequence[Place]) -> Iterator[tuple[Place, Place]]:
        """Pairs of a path's last places with its earlier ones. All are apart from the basis."""
        for one in path[-2:]:
            for other in path[:-2]:
                if self.machine.separable[one.state] >> other.state & 1:
                    nodes = self._node(one), self._node(other)
                    if min(nodes) >= self.seen.basis_size and not self.seen.are_apart(*nodes):
                        yield one, other

    def _separate(self, one: Place, other: Place) -> None:
        def cost(word: Word) -> int:
            return sum(self.seen.cost(each.origin, each.word + word) for each in (one, other))

        shortest = self.machine.separating_word([(one.state, other.state)])
        best = min([shortest, *self._tried(one, other), *self._tried(other, one)], key=cost)
        for each in (one, other):
            self.seen.observe(each.origin, each.word + best)

    def _tried(self, place: Place, other: Place) -> Iterator[Word]:
        """The words tried from one place that would tell the other from it."""
        seen, outputs = self.seen, self.machine.outputs
        stack: list[tuple[int, int, Word]] = [(self._node(place), other.state, ())]
        while stack:
            node, state, word = stack.pop()
            for symbol, child in seen.children[node].items():
                seen.meter.work += 4
                if (target := self.machine.targets[state].get(symbol)) is None:
                    continue
                if outputs[state][symbol] != outputs[seen.states[node]][symbol]:
                    yield (*word, symbol)
                elif target != seen.states[child]:
                    stack.append((child, target, (*word, symbol)))
