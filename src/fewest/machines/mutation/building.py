"""Builds a test greedily: it searches for killers of a few near mutants, and takes the best."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from itertools import islice

from fewest.machines.mutation.pair_search import Origin, PairSearch
from fewest.machines.mutation.simulation import Move, Position

# Work for one search from the end of a test.
QUICK_WORK = 1_500
# A test ends after this many searches in a row that find nothing.
PATIENCE = 6
# A mutant that so many searches have missed is not aimed at, unless it is apart already.
MAX_MISSES = 3
# A mutant that is apart, and can still show, is worth this much of a kill.
APART_WORTH = 0.3


class TestBuilder:
    """`breadth` is the number of killers that each choice is made among."""

    __test__ = False

    def __init__(self, search: PairSearch, breadth: int) -> None:
        self.search, self.simulator, self.breadth = search, search.simulator, breadth
        self.misses: Counter[int] = Counter()
        self._sites = {
            state: list(dict.fromkeys((state, each.event) for each in leaving))
            for state, leaving in search.machine.leaving.items()
        }

    def grown(
        self, prefix: Sequence[Move], living: Set[int], max_steps: int
    ) -> Sequence[Move] | None:
        """A whole test that begins so. None if no way to an exit is found within `max_steps`."""
        moves, dead = list(prefix), set[int]()
        position, killed = self._after(self.simulator.beginning(living), moves, living, dead)
        dead |= killed
        stops = [(len(moves), position.configuration)]
        if position.configuration[0] not in self.search.to_exit:
            return None
        while len(moves) < max_steps and len(dead) < len(living):
            if not (best := self._best(position, max_steps - len(moves), living, dead)):
                break
            more, position, killed = best
            moves += more
            dead |= killed
            stops.append((len(moves), position.configuration))
        for length, here in reversed(stops):
            ending = self.search.ending(here)
            if ending is not None and length + len(ending) <= max_steps:
                return [*moves[:length], *ending]
        return None

    def _best(
        self, position: Position, room: int, living: Set[int], dead: Set[int]
    ) -> tuple[Sequence[Move], Position, set[int]] | None:
        here, search = position.configuration, self.search
        choices: list[tuple[Sequence[Move], Position, set[int]]] = []
        failures, reached = 0, set[int]()
        for number in self._targets(position, room, living, dead):
            if number in reached:
                continue
            origin = Origin((), here, self.simulator.runs_of(number, position))
            more = search.killer(number, [origin], QUICK_WORK, max_steps=room, end="later").moves
            if more:
                choices.append((more, *self._after(position, more, living, dead)))
                reached |= choices[-1][2]
            else:
                self.misses[number] += 1
                failures += 1
            if len(choices) == self.breadth or failures == PATIENCE:
                break
        if len(choices) < 2:
            return choices[0] if choices else None

        def worth(choice: tuple[Sequence[Move], Position, set[int]]) -> float:
            more, then, killed = choice
            gain = len(killed) + APART_WORTH * (len(self._showing(then)) - showing)
            # An exit wastes the room that is left.
            ends = search.to_exit[here[0]] > 0 == search.to_exit[then.configuration[0]]
            return gain / (len(more) + (room if ends else 0))

        showing = len(self._showing(position))
        return max(choices, key=worth)

    def _after(
        self, position: Position, moves: Sequence[Move], living: Set[int], dead: Set[int]
    ) -> tuple[Position, set[int]]:
        gone = set(dead)
        for move in moves:
            position, killed = self.simulator.advance(position, move, living, gone)
            gone.update(killed)
        return position, gone - dead

    def _showing(self, position: Position) -> list[tuple[float, int]]:
        """The mutants that are apart in a way that may still show, each with the steps to that."""
        here, estimate = position.configuration, self.search.steps_to_show
        self.simulator.work += 2 * len(position.apart)
        estimates = ((estimate(here, runs), number) for number, runs in position.apart.items())
        return [each for each in estimates if each[0] < math.inf]

    def _targets(
        self, position: Position, room: int, living: Set[int], dead: Set[int]
    ) -> Iterator[int]:
        """In turn, mutants that are apart already, and those whose transitions are nearest."""
        tie, misses = self.search.random.random, self.misses
        ranked = sorted((steps + misses[n], tie(), n) for steps, n in self._showing(position))
        apart = (n for _, _, n in ranked if misses[n] < 2 * MAX_MISSES)
        near = self._near(position.configuration[0], room, living, dead)
        while chosen := [*islice(apart, 1), *islice(near, 2)]:
            yield from chosen

    def _near(self, start: str, room: int, living: Set[int], dead: Set[int]) -> Iterator[int]:
        waiting, misses, search = self.simulator.waiting, self.misses, self.search
        ring, seen = [start], {start}
        for steps in range(room):
            numbers = [
                number
                for state in ring
                if steps + search.to_exit[state] <= room
                for site in self._sites[state]
                for number in waiting.get(site, ())
                if number in living and number not in dead and misses[number] < MAX_MISSES
            ]
            self.simulator.work += 5 * len(ring)
            search.random.shuffle(numbers)
            yield from sorted(numbers, key=misses.__getitem__)
            targets = (t.target for state in ring for t in search.machine.leaving[state])
            ring = [s for s in dict.fromkeys(targets) if s not in seen and s in search.to_exit]
            seen.update(ring)
