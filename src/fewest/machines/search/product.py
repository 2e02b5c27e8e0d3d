"""The graph of a system and one goal's monitor together."""

from collections.abc import Iterator
from typing import NamedTuple

from fewest.machines.search.monitors import Monitors
from fewest.machines.search.space import Stride
from fewest.machines.symbolic.system import Place, System

# A place, and the one bit of the goal's monitor that a run is following.
Point = tuple[Place, int]


class Edge(NamedTuple):
    before: Point
    stride: Stride
    after: Point


def product_edges(system: System, monitors: Monitors) -> Iterator[Edge]:
    """Every edge that a run from the start to the one goal of `monitors`, and on, could take."""
    points: list[Point] = [(system.start, monitors.initial)]
    seen = set(points)
    for place, bit in points:
        for move in system.leaving[place]:
            aimed = (Stride(move, extra, met) for met, extra in monitors.aims.get(move, ()))
            for stride in (Stride(move), *(aimed if bit != monitors.all else ())):
                progress = monitors.advance(bit, move, stride.met)
                progress &= monitors.all if stride.met else monitors.attainable[move.target]
                while progress and move.target in system.to_exit:
                    after = move.target, progress & -progress
                    progress &= progress - 1
                    yield Edge((place, bit), stride, after)
                    if after not in seen and (system.exits or after[1] != monitors.all):
                        seen.add(after)
                        points.append(after)
