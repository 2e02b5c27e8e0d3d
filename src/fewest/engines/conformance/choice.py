"""Chooses the next word to try from a node, given what the tests show so far.

A word's score is what it adds to the suite, plus the planned cost of the rivals that it leaves,
less what it saves later: through an end from which another test can go on, or because it takes
further unproved transitions and then identifies their targets too.
"""

import math
from collections.abc import Iterator, Mapping
from random import Random
from typing import NamedTuple, TypeAlias

from fewest.engines.conformance.convergence import Place
from fewest.engines.conformance.mealy import Word, members_of
from fewest.engines.conformance.observations import Observations
from fewest.engines.conformance.words import Words

# The range of the share of its cost that a word is charged when a basis node needs it too. It
# serves other nodes there. Each attempt draws its own share.
BASIS_SHARES = (0.1, 0.45)
# The share of what it does for later transitions that a word is credited with.
OVERLAP_SHARE = 0.8

# A basis node, and a word that starts with an unproved transition.
Address: TypeAlias = tuple[int, Word]


class Choice(NamedTuple):
    """`lacking` is the bitset of the basis nodes from which the word must be tried too.

    `promises` has the rivals that it rules out at later nodes, once those before them are folded.
    """

    score: float
    word: Word
    lacking: int = 0
    promises: Mapping[Address, int] = {}


class Chooser:
    def __init__(self, seen: Observations, words: Words, extra_states: int, random: Random) -> None:
        self.seen, self.words, self.machine = seen, words, seen.machine
        self.extra_states, self.random = extra_states, random
        self._basis_share = random.uniform(*BASIS_SHARES)
        self._known: dict[tuple[int, Word], int] = {}
        self._promised: dict[Address, int] = {}
        # Of the node at hand: where it is, its rivals, the cost of getting there, and its tips.
        self._place, self._rivals, self._approach = Place(0, (), 0), 0, 0
        self._tips: list[Word] = []

    def choose(self, place: Place, rivals: int, *, overlap: bool) -> Choice:
        """A word that rules out some of the rivals. Looking for `overlap` is most of the work."""
        seen = self.seen
        node = seen.node_at(place.origin, place.word)
        self._place, self._rivals = place, rivals
        self._approach = seen.cost_to_reach(place.origin) + len(place.word)
        self._tips = [] if node is None or node < seen.basis_size else list(seen.tips(node))
        best = Choice(math.inf, ())
        for start in dict.fromkeys([(), *self._tips]):
            for each in self.words.candidates[self.machine.after(place.state, start)]:
                best = self._better(best, start + each.word)
        if overlap and place.word:
            best = self._overlapping(best)
        for address, told in best.promises.items():
            self._promised[address] = self._promised.get(address, 0) | told
        return best

    def _better(self, best: Choice, word: Word) -> Choice:
        """Judges a word as the basis stands, and as it would if it had the word."""
        state = self._place.state
        self.seen.meter.work += 8
        if not (separated := self.words.separated(state, word) & self._rivals):
            return best
        cost = self._cost(word)
        if (score := cost + self._rest(separated)) >= best.score:
            return best
        known = self._known_separated(state, word) & self._rivals
        if known and (alone := cost + self._rest(known)) < best.score:
            best = Choice(alone, word)
        for rival in members_of(separated & ~known):
            if score >= best.score:
                return best
            needed = self.machine.until_difference(state, rival, word)
            score += self._basis_share * self.seen.cost(rival, needed)
        return Choice(score, word, separated & ~known) if score < best.score else best

    def _overlapping(self, best: Choice) -> Choice:
        """Puts one unproved transition after another before the word, while that pays."""
        chain: Word = ()
        while True:
            inputs = self.machine.targets[self.machine.after(self._place.state, chain)]
            choices = (each for symbol in inputs for each in self._through((*chain, symbol)))
            found = min(choices, key=lambda each: each.score, default=best)
            if found.score >= best.score:
                return best
            best, chain = found, found.word[: len(chain) + 1]

    def _through(self, chain: Word) -> Iterator[Choice]:
        """The chain, followed by each word that the node at its end needs."""
        seen, words, state = self.seen, self.words, self._place.state
        passed = self._passed(chain)
        if len(chain) not in passed:
            return
        needs = []
        for length, address in passed.items():
            reached = self.machine.after(*address)
            left = seen.rivals(seen.node_at(*address), reached) & ~self._promised.get(address, 0)
            needs.append((length, address, reached, left))
        for suffix in words.plan(reached, left).words:
            word = chain + suffix
            if known := self._known_separated(state, word) & self._rivals:
                promises, gain = {}, 0
                for length, address, reached, left in needs:
                    told = promises[address] = self._known_separated(reached, word[length:])
                    gain += words.plan(reached, left).cost - words.plan(reached, left & ~told).cost
                score = self._cost(word) + self._rest(known) - OVERLAP_SHARE * gain
                yield Choice(score, word, 0, promises)

    def _passed(self, chain: Word) -> dict[int, Address]:
        """The nodes along a chain that later proofs must identify, by the inputs taken so far."""
        state, own, _ = self._place
        whole, span = own + chain, self.extra_states + 1
        passed: dict[int, Address] = {}
        taken: set[tuple[int, int]] = set()
        for position, symbol in enumerate(whole[: len(whole) - span + 1]):
            if not self.seen.is_proved(state, symbol) and (state, symbol) not in taken:
                if taken and position + span > len(own):
                    passed[position + span - len(own)] = state, whole[position : position + span]
                taken.add((state, symbol))
            state = self.machine.targets[state][symbol]
        self.seen.meter.work += 8 + 3 * len(whole) + 15 * len(passed)
        return passed

    def _cost(self, word: Word) -> float:
        """Chance adds up to one step, so that attempts differ."""
        origin, _, state = self._place
        continued = (len(word) - len(tip) for tip in self._tips if word[: len(tip)] == tip)
        added = min(continued, default=self._approach + len(word))
        self.seen.meter.work += 12 + len(self._tips)
        saved = self.words.saving(self.machine.after(state, word), origin)
        return added - saved + self.random.random()

    def _rest(self, told: int) -> int:
        return self.words.plan(self._place.state, self._rivals & ~told).cost

    def _known_separated(self, state: int, word: Word) -> int:
        """The basis nodes that are known to answer the word otherwise than a state does."""
        known = self._known.get((state, word), 0)
        self.seen.meter.work += 4
        if doubtful := self.words.separated(state, word) & ~known:
            children, states, outputs = self.seen.children, self.seen.states, self.machine.outputs
            answers, now = [], state
            for symbol in word:
                answers.append((symbol, outputs[now][symbol]))
                now = self.machine.targets[now][symbol]
            self.seen.meter.work += 5 + len(word) + 3 * doubtful.bit_count()
            for rival in members_of(doubtful):
                node = rival
                for symbol, output in answers:
                    if symbol not in children[node]:
                        break
                    if outputs[states[node]][symbol] != output:
                        known |= 1 << rival
                        break
                    node = children[node][symbol]
            self._known[state, word] = known
        return known
