"""Harmonised state identifiers: any two separable states share the start of a word that does it.

They come from adaptive experiments, in which each input depends on the outputs so far. Where one
experiment tells all states apart, each state has a single word.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from random import Random
from typing import TypeAlias

from fewest.engines.conformance.limits import MAX_STEPS, TooLargeError, require_time
from fewest.engines.conformance.mealy import Mealy, Word, members_of

# The state that each member of an experiment is in now, by the state that it started in.
Group: TypeAlias = dict[int, int]

# Two states that an input merges need a further word, which outweighs this many splits a member.
MERGE_PENALTY = 4
# Words overlap in a suite, so together they may be longer than it.
MAX_LETTERS = 10 * MAX_STEPS


def harmonised_identifiers(machine: Mealy, random: Random) -> list[list[Word]]:
    experiments = _Experiments(machine, random)
    for state in random.sample(range(len(machine)), len(machine)):
        while rivals := experiments.rivals[state]:
            experiments.run({each: each for each in (state, *members_of(rivals))})
    return experiments.words


class _Experiments:
    def __init__(self, machine: Mealy, random: Random) -> None:
        self.machine, self.random = machine, random
        # For each state, those that no word so far tells from it.
        self.rivals = list(machine.separable)
        self.words: list[list[Word]] = [[] for _ in self.rivals]
        self._letters = 0

    def run(self, everyone: Group) -> None:
        last_useful: dict[int, Word] = {}
        stack: list[tuple[Group, Word]] = [(everyone, ())]
        while stack:
            require_time()
            group, word = stack.pop()
            present = sum(1 << origin for origin in group)
            group = {origin: now for origin, now in group.items() if self.rivals[origin] & present}
            if not (further := self._next_word(group)):
                continue
            self._letters += len(group) * len(further)
            if self._letters > MAX_LETTERS:
                raise TooLargeError
            parts = self._split(group, further)
            word += further
            masks = [sum(1 << origin for origin in part) for part in parts]
            answered = sum(masks)
            for part, mask in zip(parts, masks, strict=True):
                for origin in part:
                    if self.rivals[origin] & (answered ^ mask):
                        self.rivals[origin] &= ~(answered ^ mask)
                        last_useful[origin] = word
                stack.append((part, word))
        for origin, word in last_useful.items():
            self.words[origin].append(word)

    def _split(self, group: Group, word: Word) -> list[Group]:
        """The members that have the word, by their outputs."""
        parts: dict[Word, Group] = defaultdict(dict)
        for origin, now in group.items():
            outputs = []
            for symbol in word:
                if symbol not in self.machine.targets[now]:
                    break
                outputs.append(self.machine.outputs[now][symbol])
                now = self.machine.targets[now][symbol]
            else:
                parts[tuple(outputs)][origin] = now
        return list(parts.values())

    def _next_word(self, group: Group) -> Word:
        """A word that tells two rivals apart, and merges few. Empty if there is none."""
        pairs = next(filter(None, self._open_pairs(group)), None)
        if pairs is None:
            return ()
        inputs = self.machine.targets[pairs[0][0]]
        words: list[Word] = [(symbol,) for symbol in inputs if self._separates(pairs, symbol)]
        if not words:
            return self.machine.separating_word(pairs)
        return max(words, key=lambda word: self._merit(group, word))

    def _open_pairs(self, group: Group) -> Iterator[list[tuple[int, int]]]:
        """For each member, its state with those of its rivals that can still be told from it."""
        separable = self.machine.separable
        for origin, now in group.items():
            rivals = self.rivals[origin]
            yield [
                (now, state)
                for other, state in group.items()
                if separable[now] >> state & 1 and rivals >> other & 1
            ]

    def _separates(self, pairs: list[tuple[int, int]], symbol: int) -> bool:
        outputs = self.machine.outputs
        own = outputs[pairs[0][0]][symbol]
        return any(outputs[other].get(symbol, own) != own for _, other in pairs)

    def _merit(self, group: Group, word: Word) -> float:
        parts = self._split(group, word)
        answered = sum(map(len, parts))
        split = answered**2 - sum(len(part) ** 2 for part in parts)
        merged = sum(n * (n - 1) for part in parts for n in Counter(part.values()).values())
        merged -= sum(n * (n - 1) for n in Counter(group.values()).values())
        lost = merged + len(group) ** 2 - answered**2
        return split - MERGE_PENALTY * len(group) * lost + self.random.random()
