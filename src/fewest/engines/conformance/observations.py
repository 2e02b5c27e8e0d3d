"""Tests, and what they show of every system that passes them.

The tests form a tree. One node for each state of the model, reached by its access word, is in the
*basis*, and has the state's number. Once a transition is proved to lead where the model says, the
tree beneath it is folded into the basis node of its target. From then on, a test that has taken
the transition counts as if it had come by the access word.

Two nodes are *apart* if a word that was tried from both gave different outputs.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from fewest.engines.conformance.limits import MAX_STEPS, Meter, TooLargeError
from fewest.engines.conformance.mealy import Mealy, Word, members_of

# States that the search for a test to continue looks at.
MAX_DETOUR_STATES = 100


class Observations:
    def __init__(self, machine: Mealy, access: Mapping[int, Word], meter: Meter) -> None:
        self.machine, self.access, self.basis_size = machine, access, len(machine)
        self.tests: list[list[int]] = []
        # Tests plus steps.
        self.size = 0
        self.meter = meter
        self.states = list(range(len(machine)))
        self.children: list[dict[int, int]] = [{} for _ in self.states]
        # The tests that end at a node, and so can go on from it.
        self.ends: dict[int, list[list[int]]] = {}
        # For each state, one proved transition from each state that has any to it.
        self._entering: list[dict[int, int]] = [{} for _ in self.states]
        self._rivals: dict[int, int] = {}
        for state, word in access.items():
            # No test goes on from a dead end, so the way to one must be tested like any other.
            if word and machine.targets[state]:
                self._link(machine.after(0, word[:-1]), word[-1], state)

    def node_at(self, node: int, word: Iterable[int]) -> int | None:
        for symbol in word:
            if (child := self.children[node].get(symbol)) is None:
                return None
            node = child
        return node

    def is_proved(self, state: int, symbol: int) -> bool:
        return self.children[state].get(symbol, self.basis_size) < self.basis_size

    def add_test(self, word: Sequence[int]) -> None:
        self.tests.append([])
        self.size += 1
        self._extend(self.tests[-1], 0, word)

    def observe(self, state: int, word: Word) -> None:
        """See that the word is tried from a basis node, at the least cost."""
        if self.node_at(state, word) is not None:
            return
        node, rest = self._cheapest(state, word)
        if node is None:
            self.add_test(rest)
        else:
            test = self.ends[node].pop()
            if not self.ends[node]:
                del self.ends[node]
            self._extend(test, node, rest)

    def _cheapest(self, state: int, word: Word) -> tuple[int | None, Word]:
        """The end of the test to continue, or None for a new one, and the inputs to add."""
        node, start, tip = state, 0, None
        for position, symbol in enumerate(word, 1):
            node = self.children[node].get(symbol, -1)
            if node < 0:
                break
            if node < self.basis_size:
                state, start = node, position
            elif node in self.ends:
                tip = node, word[position:]
        if tip:
            return tip
        end, way = self._way_to(state)
        return end, way + word[start:]

    def cost(self, state: int, word: Word) -> int:
        """What `observe` would add to the size."""
        self.meter.work += 10 + len(word)
        if self.node_at(state, word) is not None:
            return 0
        node, rest = self._cheapest(state, word)
        return len(rest) + (node is None)

    def cost_to_reach(self, state: int) -> int:
        end, way = self._way_to(state)
        return len(way) + (end is None)

    def tips(self, node: int) -> Iterator[Word]:
        """The words from a node outside the basis to the ends of tests."""
        stack: list[tuple[int, Word]] = [(node, ())]
        while stack:
            self.meter.work += 5
            node, word = stack.pop()
            if node in self.ends:
                yield word
            stack += ((child, (*word, symbol)) for symbol, child in self.children[node].items())

    def fold(self, state: int, symbol: int) -> None:
        """Record that a transition is proved."""
        target = self.machine.targets[state][symbol]
        stack = [(self.children[state][symbol], target)]
        self._link(state, symbol, target)
        while stack:
            self.meter.work += 4
            node, into = stack.pop()
            if node in self.ends:
                self.ends.setdefault(into, []).extend(self.ends.pop(node))
            own = self.children[into]
            for each, child in self.children[node].items():
                if own.setdefault(each, child) != child:
                    stack.append((child, own[each]))

    def rivals(self, node: int | None, state: int) -> int:
        """The bitset of the basis nodes of other states that are not yet apart from this node."""
        left = self.machine.separable[state]
        if node is None:
            return left
        if left := self._rivals.get(node, left):
            left &= ~self._apart_from(node, [(1 << each, each) for each in members_of(left)])
            self._rivals[node] = left
        return left

    def are_apart(self, node: int, other: int) -> bool:
        """`node` must be outside the basis."""
        return bool(self._apart_from(node, [(1, other)]))

    def _apart_from(self, node: int, others: list[tuple[int, int]]) -> int:
        """The bits of those nodes that are apart from one that has only a tree beneath it."""
        children, states, outputs = self.children, self.states, self.machine.outputs
        found, stack = 0, [(node, others)]
        while stack:
            node, others = stack.pop()
            for symbol, child in children[node].items():
                output, target = outputs[states[node]][symbol], states[child]
                following = []
                for bit, other in others:
                    if not found & bit and symbol in children[other]:
                        if outputs[states[other]][symbol] != output:
                            found |= bit
                        elif states[beside := children[other][symbol]] != target:
                            following.append((bit, beside))
                self.meter.work += len(others) + 3
                if following:
                    stack.append((child, following))
        return found

    def _way_to(self, state: int) -> tuple[int | None, Word]:
        """From the nearest end of a test along proved transitions, unless a reset is cheaper."""
        ways: dict[int, Word] = {state: ()}
        queue, longest = [state], len(self.access[state])
        for node in queue:
            self.meter.work += 3
            if node in self.ends:
                return node, ways[node]
            if len(ways[node]) < longest and len(queue) < MAX_DETOUR_STATES:
                for source, symbol in self._entering[node].items():
                    if source not in ways:
                        ways[source] = (symbol, *ways[node])
                        queue.append(source)
        return None, self.access[state]

    def _link(self, state: int, symbol: int, target: int) -> None:
        self.children[state][symbol] = target
        self._entering[target].setdefault(state, symbol)

    def _extend(self, test: list[int], node: int, word: Sequence[int]) -> None:
        children, states = self.children, self.states
        for symbol in word:
            if symbol not in children[node]:
                children[node][symbol] = len(states)
                states.append(self.machine.targets[states[node]][symbol])
                children.append({})
            node = children[node][symbol]
        test += word
        self.ends.setdefault(node, []).append(test)
        self.size += len(word)
        self.meter.work += 2 * len(word)
        if self.size - len(self.tests) > MAX_STEPS:
            raise TooLargeError
