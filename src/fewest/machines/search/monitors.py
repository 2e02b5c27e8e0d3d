"""The progress of many goals at once, as the bits of one integer.

Each goal has a field of equal width. Its top bit says that the goal is met; each bit below waits
for one milestone. A move shifts the bits whose milestone it is, and clears those that it blocks.
A set of goals is a mask of top bits.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from fewest.machines.goals.data_goals import AnyGoal, DataGoal
from fewest.machines.goals.goal import Goal, Steps, Subject
from fewest.machines.symbolic.system import Move, Place, System
from fewest.machines.symbolic.terms import Term

# For each data goal, the moves that can meet it and the condition under which each does.
Chances = Mapping[DataGoal, Sequence[tuple[Move, Term]]]

# Distances are exact until this many moves have been relaxed. Beyond, they are lower bounds.
DISTANCE_WORK = 200_000


def milestones_of(goal: Goal, system: System) -> tuple[Steps, ...]:
    """A goal that every test meets still needs a test, and so a first step."""
    first = (move.letter for move in system.leaving[system.start])
    return goal.milestones or (frozenset(filter(None, first)),)


class Monitors:
    def __init__(self, system: System, goals: Sequence[AnyGoal], chances: Chances) -> None:
        self.system = system
        self.goals = goals
        lengths = [max(len(goal.milestones), 1) if isinstance(goal, Goal) else 1 for goal in goals]
        self.width = max(lengths, default=0) + 1
        self.all = self.initial = 0
        self.aims: dict[Move, list[tuple[int, Term]]] = defaultdict(list)
        self._matches: dict[str | None, int] = defaultdict(int)
        self._blocked: dict[str | None, int] = defaultdict(int)
        self._fleeting = 0
        blockable: dict[Steps, int] = defaultdict(int)
        for index, (goal, length) in enumerate(zip(goals, lengths, strict=True)):
            top = self.bit(index)
            first = top >> length
            self.all |= top
            self.initial |= first
            if isinstance(goal, DataGoal):
                for move, condition in chances[goal]:
                    self.aims[move].append((first, condition))
                continue
            for passed, milestone in enumerate(milestones_of(goal, system)):
                for letter in milestone:
                    self._matches[letter] |= first << passed
            if length > 1 and goal.adjacent:
                self._fleeting |= top - 2 * first
            elif length > 1:
                blockable[goal.blockers] |= top - 2 * first
        for blockers, bits in blockable.items():
            for letter in blockers:
                self._blocked[letter] |= bits
        self.aimable = {move: sum(bit for bit, _ in aims) for move, aims in self.aims.items()}
        self._layers: dict[Place, list[tuple[int, int]]] = defaultdict(list)
        self.attainable: dict[Place, int] = defaultdict(int)
        self._measure()

    def bit(self, index: int) -> int:
        return 1 << (index + 1) * self.width - 1

    def indices(self, goals: int) -> Iterator[int]:
        digits = f"{goals:b}"[::-1][self.width - 1 :: self.width]
        return (index for index, digit in enumerate(digits) if digit == "1")

    def waiting(self, goals: int) -> int:
        """Every bit below the top of these goals' fields."""
        return goals - (goals >> self.width - 1)

    def owners(self, bits: int, waiting: int) -> int:
        """Of the goals that `waiting` spans, those with one of `bits` set: the sum carries."""
        return ((bits & waiting) + waiting) & self.all

    def advance(self, progress: int, move: Move, met: int = 0) -> int:
        """The progress after a move that also meets the data goals whose bits are `met`."""
        if move.letter is None:
            return progress | (progress & met) << 1
        passed = progress & (self._matching(move) | met)
        return self._surviving(progress, move) | passed << 1

    def distance(self, place: Place, bits: int) -> int | None:
        """The fewest moves that can finish one of these bits, if guards allow; None if none can."""
        layers = self._layers[place]
        if not layers or not layers[-1][1] & bits:
            return None
        return layers[bisect_left(layers, True, key=lambda layer: bool(layer[1] & bits))][0]

    def _matching(self, move: Move) -> int:
        """The bits whose milestone the move is."""
        return self._matches[move.letter]

    def _surviving(self, bits: int, move: Move) -> int:
        lost = bits & (self._blocked[move.letter] | self._fleeting)
        return bits ^ lost

    def _before(self, bits: int, move: Move) -> int:
        """The bits from which the move leads to one of `bits`."""
        passed = bits >> 1 & (self._matching(move) | self.aimable.get(move, 0))
        return passed | (bits if move.letter is None else self._surviving(bits, move))

    def _measure(self) -> None:
        system, reach = self.system, self.attainable
        places = [place for place in system.from_start if place in system.to_exit]
        frontier = dict.fromkeys(places, self.all)
        reach.update(frontier)
        distance, budget = 0, DISTANCE_WORK
        while frontier and budget > 0:
            distance += 1
            grown: dict[Place, int] = defaultdict(int)
            for place, bits in frontier.items():
                budget -= len(system.entering[place])
                for move in system.entering[place]:
                    grown[move.source] |= self._before(bits, move)
            frontier = {at: new for at, bits in grown.items() if (new := bits & ~reach[at])}
            for place, new in frontier.items():
                reach[place] |= new
                self._layers[place].append((distance, reach[place]))
        if frontier:
            while self._spread(reversed(places)) | self._spread(places):
                pass
            for place in places:
                self._layers[place].append((distance + 1, reach[place]))

    def _spread(self, places: Iterable[Place]) -> bool:
        reach, grew = self.attainable, False
        for place in places:
            held = reach[place]
            for move in self.system.leaving[place]:
                reach[place] |= self._before(reach[move.target], move)
            grew |= reach[place] != held
        return grew


class ExitMonitor(Monitors):
    """The one goal of arriving at an exit. A letter cannot say that, since moves may share one."""

    def __init__(self, system: System) -> None:
        super().__init__(system, [Goal(Subject("exit"), ())], {})

    def _matching(self, move: Move) -> int:
        return self.initial if move.target in self.system.exits else 0
