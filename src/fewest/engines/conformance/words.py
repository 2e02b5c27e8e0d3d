"""Good words for telling each state from its rivals, judged by the model alone."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

from fewest.engines.conformance.limits import Meter, OutOfWorkError
from fewest.engines.conformance.mealy import Mealy, Word, members_of

BEAM_WIDTH = 12
BEAM_DEPTH = 14
# In the beam, a rival that has merged with the state outweighs this many that are told from it.
MERGE_PENALTY = 3
WORDS_PER_SEARCH = 40
# Of the search's work: what finding the words may take, and how far it may be ahead of that pace.
WORK_SHARE = 0.5
FIRST_WORK_SHARE = 0.1

# The bitset of the rivals that are now in each state.
Group: TypeAlias = dict[int, int]


class Candidate(NamedTuple):
    """`separated` is the bitset of the states that answer the word otherwise.

    `cost` counts a transition into the state, the word, and the way back for the next word.
    """

    word: Word
    separated: int
    cost: int


class Plan(NamedTuple):
    cost: int
    words: tuple[Word, ...]


class Words:
    def __init__(self, machine: Mealy, meter: Meter) -> None:
        self.machine, self.meter = machine, meter
        states = range(len(machine))
        self.distances = [machine.distances_from(state) for state in states]
        self._separated: dict[tuple[int, Word], int] = {}
        self._plans = [{0: Plan(0, ())} for _ in states]
        self.candidates: list[list[Candidate]] = []
        for state in states:
            self.candidates.append(self._found(state))
            # At this rate, no work would be left for using the words.
            if meter.work > meter.limit * (WORK_SHARE * state / len(states) + FIRST_WORK_SHARE):
                raise OutOfWorkError

    def saving(self, end: int, state: int) -> int:
        """What it saves to go on to `state` from a test's end, and not from a reset."""
        fresh = self.distances[0][state] + 1
        return max(fresh - self.distances[end].get(state, fresh), 0)

    def separated(self, state: int, word: Word) -> int:
        """The bitset of the states that answer the word otherwise."""
        if (state, word) not in self._separated:
            now, separated = state, 0
            group = {rival: 1 << rival for rival in range(len(self.machine))}
            for symbol in word:
                group, told = self._step(now, group, symbol)
                now, separated = self.machine.targets[now][symbol], separated | told
            self._separated[state, word] = separated
        return self._separated[state, word]

    def plan(self, state: int, rivals: int) -> Plan:
        """Cheap words that together tell a state from these rivals."""
        plans = self._plans[state]
        if rivals not in plans:
            useful = [each for each in self.candidates[state] if each.separated & rivals]
            self.meter.work += 10 + 4 * len(useful)
            cheapest = min(each.cost for each in useful)
            left, cost, words = rivals, 0, []
            while left:
                best = min(
                    (each for each in useful if each.separated & left),
                    key=lambda each: each.cost + cheapest * _words_after(each, left),
                )
                left, cost = left & ~best.separated, cost + best.cost
                words.append(best.word)
            plans[rivals] = Plan(cost, tuple(words))
        return plans[rivals]

    def usage(self) -> Counter[tuple[int, int]]:
        """For each transition, how many others have plans that take a rival through it."""
        machine = self.machine
        entering = Counter(target for row in machine.targets for target in row.values())
        usage: Counter[tuple[int, int]] = Counter()
        for state, rivals in enumerate(machine.separable):
            taken = set()
            for word in self.plan(state, rivals).words:
                for rival in members_of(rivals & self.separated(state, word)):
                    rivals &= ~(1 << rival)
                    for symbol in machine.until_difference(state, rival, word)[:-1]:
                        taken.add((rival, symbol))
                        rival = machine.targets[rival][symbol]
            usage.update(dict.fromkeys(taken, entering[state]))
        return usage

    def _found(self, state: int) -> list[Candidate]:
        """Words against all rivals, then against those that the best of them leaves, and so on."""
        found: list[Candidate] = []
        rivals = self.machine.separable[state]
        while rivals:
            self.meter.check()
            words = self._searched(state, rivals) or [
                self.machine.separating_word((state, rival) for rival in members_of(rivals))
            ]
            found += (self._candidate(state, word) for word in words)
            rivals &= ~self.separated(state, words[0])
        return self._undominated(found)

    def _undominated(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        kept: list[Candidate] = []
        for each in sorted(candidates, key=lambda each: (each.cost, -each.separated.bit_count())):
            self.meter.work += len(kept)
            if all(each.separated & ~other.separated for other in kept):
                kept.append(each)
        return kept

    def _candidate(self, state: int, word: Word) -> Candidate:
        way_back = (
            self.distances[0][state] + 1 - self.saving(self.machine.after(state, word), state)
        )
        return Candidate(word, self.separated(state, word), 1 + len(word) + way_back)

    def _step(self, state: int, group: Mapping[int, int], symbol: int) -> tuple[Group, int]:
        """The rivals that may still be told from the state after an input, and those that are."""
        targets, outputs = self.machine.targets, self.machine.outputs
        own, output = targets[state][symbol], outputs[state][symbol]
        moved: Group = {}
        told = 0
        for now, origins in group.items():
            if (target := targets[now].get(symbol)) is None:
                continue
            if outputs[now][symbol] != output:
                told |= origins
            elif target != own:
                moved[target] = moved.get(target, 0) | origins
        self.meter.work += len(group) + 8
        return moved, told

    def _searched(self, state: int, rivals: int) -> list[Word]:
        """A beam search for words that tell many rivals from the state, the best first."""
        group = {rival: 1 << rival for rival in members_of(rivals)}
        beam: list[tuple[Word, int, Group, int]] = [((), state, group, 0)]
        met = set()
        best: dict[tuple[int, int], Word] = {}
        for _ in range(BEAM_DEPTH):
            ranked = []
            for word, now, group, separated in beam:
                for symbol, target in self.machine.targets[now].items():
                    moved, told = self._step(now, group, symbol)
                    longer, all_told = (*word, symbol), separated | told
                    if told:
                        best.setdefault((all_told, target), longer)
                    key = target, all_told, frozenset(moved)
                    if moved and key not in met:
                        met.add(key)
                        lost = rivals & ~(all_told | sum(moved.values()))
                        rank = MERGE_PENALTY * lost.bit_count() - all_told.bit_count()
                        ranked.append((rank, (longer, target, moved, all_told)))
            ranked.sort(key=lambda each: each[0])
            beam = [each for _, each in ranked[:BEAM_WIDTH]]
        order = sorted(best, key=lambda key: (-key[0].bit_count(), len(best[key])))
        return [best[key] for key in order[:WORDS_PER_SEARCH]]


def _words_after(candidate: Candidate, rivals: int) -> float:
    """A guess at the words that must follow one: from one to three, unless it leaves no rival."""
    left = (rivals & ~candidate.separated).bit_count()
    return left and 1 + 2 * left / rivals.bit_count()
