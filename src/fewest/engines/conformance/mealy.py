"""A deterministic Mealy machine, which may be partial, and what can be computed from it alone."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import TypeAlias

from fewest.engines.conformance.limits import require_time

Word: TypeAlias = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Mealy:
    """For each state, the target and the output of each input that it has.

    All are numbers. State 0 is the start, and every state can be reached from it.
    """

    targets: Sequence[Mapping[int, int]]
    outputs: Sequence[Mapping[int, int]]

    def __len__(self) -> int:
        return len(self.targets)

    def after(self, state: int, word: Iterable[int]) -> int:
        for symbol in word:
            state = self.targets[state][symbol]
        return state

    def until_difference(self, one: int, other: int, word: Word) -> Word:
        """The shortest start of a word that two states answer differently, or else all of it."""
        for length, symbol in enumerate(word, 1):
            if self.outputs[one][symbol] != self.outputs[other][symbol]:
                return word[:length]
            one, other = self.targets[one][symbol], self.targets[other][symbol]
        return word

    def minimised(self) -> "Mealy":
        """With one state for all those that have the same words and answer them alike."""
        inputs = [sorted(row) for row in self.targets]
        rows = [[row[each] for each in own] for row, own in zip(self.targets, inputs, strict=True)]
        blocks = _numbered(frozenset(row.items()) for row in self.outputs)
        while True:
            require_time()
            block_of = blocks.__getitem__
            finer = _numbered((blocks[at], *map(block_of, row)) for at, row in enumerate(rows))
            if finer == blocks:
                break
            blocks = finer
        members = {block: state for state, block in enumerate(blocks)}.values()
        return Mealy(
            [{each: blocks[self.targets[at][each]] for each in inputs[at]} for at in members],
            [self.outputs[at] for at in members],
        )

    def access_words(self, random: Random) -> dict[int, Word]:
        """A shortest word to each state, the nearest first. Every prefix of one is among them."""
        words: dict[int, Word] = {0: ()}
        level = [0]
        while level:
            edges = [(state, *edge) for state in level for edge in self.targets[state].items()]
            random.shuffle(edges)
            level = []
            for state, symbol, target in edges:
                if target not in words:
                    words[target] = (*words[state], symbol)
                    level.append(target)
        return words

    def distances_from(self, state: int) -> dict[int, int]:
        distances, queue = {state: 0}, [state]
        for source in queue:
            for target in self.targets[source].values():
                if target not in distances:
                    distances[target] = distances[source] + 1
                    queue.append(target)
        return distances

    def separating_word(self, pairs: Iterable[tuple[int, int]]) -> Word:
        """A shortest word that both states of some pair have, and answer differently."""
        words: dict[tuple[int, int], Word] = dict.fromkeys(pairs, ())
        queue = deque(words)
        while True:
            one, other = pair = queue.popleft()
            for symbol, target in self.targets[one].items():
                if symbol not in self.targets[other]:
                    continue
                if self.outputs[one][symbol] != self.outputs[other][symbol]:
                    return (*words[pair], symbol)
                following = target, self.targets[other][symbol]
                if following[0] != following[1] and following not in words:
                    words[following] = (*words[pair], symbol)
                    queue.append(following)

    @cached_property
    def separable(self) -> Sequence[int]:
        """For each state of a minimised machine, the bitset of those that a word tells from it."""
        if all(row.keys() == self.targets[0].keys() for row in self.targets):
            return [((1 << len(self)) - 1) ^ (1 << state) for state in range(len(self))]
        return self._separable_if_partial()

    @property
    def dead_ends(self) -> int:
        """How many states have no transition. A minimised machine has at most one."""
        return sum(not row for row in self.targets)

    @property
    def inseparable_pair(self) -> tuple[int, int] | None:
        """Two states with transitions that no word tells apart, if there are any."""
        live = sum(1 << state for state, row in enumerate(self.targets) if row)
        for state in members_of(live):
            if others := live & ~self.separable[state] & ~(1 << state):
                return state, next(members_of(others))
        return None

    def _separable_if_partial(self) -> list[int]:
        import numpy as np

        size = len(self)
        # A missing transition leads to a further state, which nothing tells from any other.
        symbols = {symbol for row in self.targets for symbol in row}
        targets = {x: np.array([row.get(x, size) for row in self.targets]) for x in symbols}
        outputs = {x: np.array([row.get(x, -1) for row in self.outputs]) for x in symbols}
        table = np.zeros((size + 1, size + 1), bool)
        for state, row in enumerate(self.outputs):
            for symbol, output in row.items():
                table[state, :size] |= (outputs[symbol] != output) & (outputs[symbol] >= 0)
        order, count = list(range(size)), -1
        while count < (count := int(np.count_nonzero(table))):
            require_time()
            order.reverse()
            for state in order:
                for symbol, target in self.targets[state].items():
                    table[state, :size] |= table[target][targets[symbol]]
        packed = np.packbits(table[:size], axis=1, bitorder="little")
        return [int.from_bytes(row.tobytes(), "little") for row in packed]


def members_of(bitset: int) -> Iterator[int]:
    while bitset:
        lowest = bitset & -bitset
        yield lowest.bit_length() - 1
        bitset ^= lowest


def _numbered(keys: Iterable[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]
