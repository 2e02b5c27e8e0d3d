"""Turns the engine's words into runs of the machine itself, which go on to an exit if they can."""

from collections.abc import Sequence

from fewest.engines.conformance.mealy import Word
from fewest.machines.conformance.unfolding import Move, Unfolding
from fewest.machines.replay import Planned


class Runs:
    def __init__(self, unfolding: Unfolding) -> None:
        self.graph, self.moves = unfolding.graph, unfolding.moves
        self._towards_exit = self._ways_out(unfolding.machine.exits)

    def of(self, words: Sequence[Word]) -> list[list[Planned]]:
        """With a run for each transition that the words take only in a merged configuration."""
        runs = []
        for word in words:
            now, run = 0, []
            for symbol in word:
                run.append(self.moves[now][symbol])
                now = run[-1].target
            runs.append(self._to_exit(run))
        taken = {name for run in runs for name, _, _ in run}
        arrivals: dict[int, tuple[Move, ...]] = {0: ()}
        for now, row in self.moves.items():
            for move in row.values():
                if move.target not in arrivals:
                    arrivals[move.target] = (*arrivals[now], move)
                if any(name and name not in taken for name, _, _ in move.planned):
                    runs.append(self._to_exit([*arrivals[now], move]))
                    taken.update(name for name, _, _ in runs[-1])
        return runs

    def _to_exit(self, run: list[Move]) -> list[Planned]:
        while move := self._towards_exit.get(run[-1].target):
            run.append(move)
        return [each for move in run for each in move.planned]

    def _ways_out(self, exits: Sequence[str]) -> dict[int, Move | None]:
        """For each configuration that leads to an exit, the first move of a shortest way there."""
        entering: dict[int, list[tuple[int, Move]]] = {now: [] for now in self.moves}
        for now, row in self.moves.items():
            for move in row.values():
                entering[move.target].append((now, move))
        queue = [now for now in self.moves if self.graph.state(now) in exits]
        ways: dict[int, Move | None] = dict.fromkeys(queue)
        for now in queue:
            for source, move in entering[now]:
                if source not in ways:
                    ways[source] = move
                    queue.append(source)
        return ways
