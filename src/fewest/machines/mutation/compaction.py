"""Makes a suite smaller, while it kills the same mutants and meets the same goals.

Steps are cut out of each test. Then, by ruin and recreate, a few tests are built anew, and a suite
that is no larger is kept.
"""

from collections.abc import Iterator, Sequence, Set

from fewest.core.progress import report_progress
from fewest.machines.mutation.building import TestBuilder
from fewest.machines.mutation.drafts import Draft, Drafts
from fewest.machines.mutation.handlers import Configuration
from fewest.machines.mutation.simulation import Move, Position

# Starting a test costs as much as this many steps.
TEST_STEPS = 4
# Of the loops that start at one step, the shortest few are tried.
MAX_LOOPS_TRIED = 4
# Loops are cut only this near the end of a test, since each try runs the rest of it.
CUT_WITHIN = 100
# The most tests that one rebuild drops.
MAX_DROPPED = 2
# Rebuilding stops after this many tries in a row, for each test, that gained nothing.
PATIENCE_PER_TEST = 30


class Compactor:
    def __init__(self, drafts: Drafts, builder: TestBuilder, max_steps: int) -> None:
        self.drafts, self.builder, self.max_steps = drafts, builder, max_steps
        self.simulator, self.search = builder.simulator, builder.search

    def compact(self, work: float) -> None:
        drafts, budget, began = self.drafts, self.search.budget, self.simulator.work

        def goes_on() -> bool:
            report_progress(
                "Shortening the tests", (self.simulator.work - began) / (work or 1) or None
            )
            return self.simulator.work - began < work and not budget.stopped

        for test in self._own():
            if not any(drafts.needed(test)):
                drafts.remove(test)
        for test in self._own():
            if goes_on():
                self._shorten(test)
        stale = 0
        while (own := self._own()) and stale < PATIENCE_PER_TEST * len(own) and goes_on():
            stale = 0 if self._rebuild(own) else stale + 1

    def _own(self) -> list[Draft]:
        return [test for test in self.drafts.tests if not test.is_fixed]

    def _shorten(self, test: Draft) -> Draft | None:
        """Put a shorter test in its place, or none, and return that."""
        mutants, goals = self.drafts.needed(test)
        if not (mutants or goals):
            self.drafts.remove(test)
            return None
        moves = self.shortened(test.moves, mutants, goals)
        if moves is test.moves or not (shorter := self.drafts.draft(moves)):
            return test
        self.drafts.remove(test)
        self.drafts.add(shorter)
        return shorter

    def shortened(
        self, moves: Sequence[Move], mutants: Set[int], goals: Set[int] = frozenset()
    ) -> Sequence[Move]:
        """A whole test without the loops and the tail that these mutants and goals do not need."""
        position, living, done = self.simulator.beginning(mutants), set(mutants), 0
        while done < len(moves) and not self.search.budget.stopped:
            for rest in self._cuts(moves, done, position.configuration):
                shorter = [*moves[:done], *rest]
                if self._kills_all(position, rest, living) and self._meets(shorter, goals):
                    moves = shorter
                    break
            else:
                position, killed = self.simulator.advance(position, moves[done], living)
                living.difference_update(killed)
                done += 1
        return moves

    def _cuts(
        self, moves: Sequence[Move], done: int, here: Configuration
    ) -> Iterator[Sequence[Move]]:
        """What could follow the first steps, in place of the rest."""
        if len(moves) - done > CUT_WITHIN:
            return
        if self.search.is_end(here):
            yield ()
        ends = [at for at in range(done, len(moves)) if moves[at].after[0] == here[0]]
        for end in ends[:MAX_LOOPS_TRIED]:
            if rest := self._resent(here, moves[end + 1 :]):
                yield rest

    def _resent(self, here: Configuration, moves: Sequence[Move]) -> list[Move] | None:
        """The same inputs from another configuration, if they still make a sound end of a test."""
        again = []
        for move in moves:
            choices = self.simulator.moves(here, move.sent)
            same = (m for m in choices if (m.taken, m.after[0]) == (move.taken, move.after[0]))
            other = (m for m in choices if m.taken and not m.is_ambiguous)
            chosen = next(same, None) or next(other, None)
            if chosen is None or chosen.is_ambiguous > move.is_ambiguous:
                return None
            again.append(chosen)
            here = chosen.after
        return again if self.search.is_end(here) else None

    def _kills_all(self, position: Position, moves: Sequence[Move], living: Set[int]) -> bool:
        dead: set[int] = set()
        for move in moves if living else ():
            position, killed = self.simulator.advance(position, move, living, dead)
            dead.update(killed)
            if len(dead) == len(living):
                break
        return len(dead) == len(living)

    def _meets(self, moves: Sequence[Move], goals: Set[int]) -> bool:
        if not goals:
            return bool(moves)
        test = self.drafts.draft(moves)
        return test is not None and goals <= test.goals

    def _rebuild(self, own: Sequence[Draft]) -> bool:
        """Whether the suite has become smaller."""
        drafts, random = self.drafts, self.search.random
        dropped = random.sample(own, random.randint(1, min(MAX_DROPPED, len(own))))
        unkilled = set(drafts.living)
        self.simulator.work += len(own) + len(unkilled) // 8
        for test in dropped:
            drafts.remove(test)
        self.builder.misses.clear()
        made: list[Draft] = []
        for test in dropped:
            if not (lost := drafts.living - unkilled) and made:
                break
            prefix = test.moves[: random.randrange(len(test.moves) + 1)]
            moves = self.builder.grown(prefix, lost, max(self.max_steps, len(test.moves)))
            if moves and (again := drafts.draft(moves)):
                drafts.add(again)
                made.append(again)
        if drafts.living <= unkilled and all(drafts.meets(test.goals) for test in dropped):
            made = [shorter for test in made if (shorter := self._shorten(test))]
            if _size(made) <= _size(dropped):
                return _size(made) < _size(dropped)
        for test in made:
            drafts.remove(test)
        for test in dropped:
            drafts.restore(test)
        return False


def _size(tests: Sequence[Draft]) -> int:
    return sum(TEST_STEPS + len(test.moves) for test in tests)
