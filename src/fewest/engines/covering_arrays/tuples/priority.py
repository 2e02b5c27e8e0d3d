"""Orders a suite so that each row adds as much weight as any row left could."""

from collections.abc import Iterator, Sequence
from math import comb
from random import Random

import numpy as np

from fewest.engines.covering_arrays.limits import tuple_count
from fewest.engines.covering_arrays.native import (
    Bytes,
    Ints,
    Longs,
    State,
    byte_array,
    entry,
    ints,
    longs,
)
from fewest.engines.covering_arrays.native.primitives import at
from fewest.engines.covering_arrays.problem import Problem, Row
from fewest.engines.covering_arrays.space import numbered
from fewest.engines.covering_arrays.tuples.counting import Census
from fewest.engines.covering_arrays.tuples.row_bitsets import Holdings, list_holders

# While more tuples than fit here are missing, rows are judged on a sample of them.
MOST_TUPLES = 1 << 20
MOST_LINKS = 1 << 23
# A sample is so many random subsets of the values, and serves until this part of it is left.
DRAWS = 12
SPENT_SAMPLE = 8

HEAVIEST = 1 << 36


class Links(State):
    """Which rows hold which missing tuples, listed both ways."""

    holdings: Holdings
    rows: int
    tuples: int
    weight: Longs
    tuple_start: Ints
    tuple_rows: Ints
    row_start: Ints
    row_tuples: Ints
    covered: Bytes
    gain: Longs

    def __init__(self, holdings: Holdings, rows: int) -> None:
        super().__init__()
        self.holdings, self.rows = holdings, rows
        self.weight, self.covered = longs(MOST_TUPLES), byte_array(MOST_TUPLES)
        self.tuple_start, self.row_start = ints(MOST_TUPLES + 1), ints(rows + 2)
        self.tuple_rows, self.row_tuples = ints(MOST_LINKS + rows), ints(MOST_LINKS + rows)
        self.gain = longs(rows)


def prioritise(
    problem: Problem, rows: Sequence[Row], *, fixed: int = 0, given: Sequence[Row] = ()
) -> tuple[list[int], list[int]]:
    """The greedy order, with the first `fixed` rows staying put, and the tuples each row adds."""
    cells = numbered(problem, [*given, *rows])
    census = Census(problem, cells)
    order = list(range(len(given) + fixed))
    worth = _value_weights(problem, census.width)
    missing = float(sum(_tuples_in(census)))
    holders = len(cells) * sum(comb(len(g.parameters), g.strength) for g in census.groups)
    room = min(MOST_TUPLES, MOST_LINKS * max(1, missing) / max(1, holders)) / 2
    part, random = 1.0, Random(0)
    while len(order) < len(cells):
        part = 1.0 if missing <= room else min(1.0, max(room / missing, 2 * part % 2))
        links = Links(census.holdings, len(cells))
        whole = _link(links, census, order, worth, part, random) and part == 1
        picks = ints(len(cells))
        left = 0 if whole else links.tuples // SPENT_SAMPLE
        order += picks[: _pick_rows(links, picks, left)].tolist()
        if whole:
            break
        missing = left / part
    placed = set(order)
    order += (row for row in range(len(cells)) if row not in placed)
    gains = Census(problem, cells[order]).first_holders()[len(given) :].tolist()
    if gains and not len(given):
        gains[0] = max(1, gains[0])
    return [row - len(given) for row in order[len(given) :]], gains


def _tuples_in(census: Census) -> Iterator[int]:
    held = np.count_nonzero(census.holdings.by_value(), axis=1) > 0
    for layer in census.layers:
        sizes = np.bincount(census.owner[layer.values[held[layer.values]]])
        yield tuple_count(sizes[sizes > 0].tolist(), layer.strength)


def _value_weights(problem: Problem, width: int) -> np.ndarray | None:
    """Weights scaled so that no tuple passes 1, with a last one for the unused places."""
    if not problem.weights:
        return None
    weights = np.ones(problem.offsets[-1] + 1)
    for (parameter, value), weight in problem.weights.items():
        weights[problem.offsets[parameter] + value] = weight
    heaviest = np.maximum.reduceat(weights[:-1], problem.offsets[:-1])
    return np.asarray(weights / np.sort(heaviest.clip(1))[-width:].prod() ** (1 / width))


def _link(
    links: Links,
    census: Census,
    chosen: list[int],
    worth: np.ndarray | None,
    part: float,
    random: Random,
) -> bool:
    """Link about `part` of the tuples that the chosen rows miss. Returns whether all fitted."""
    for _ in range(1 if part == 1 else DRAWS):
        among = None
        if part < 1:
            noise = np.frombuffer(random.randbytes(2 * len(census.owner)), "<u2")
            among = noise < (part / DRAWS) ** (1 / census.width) * (1 << 16)
        for tuples, _holders in census.find(census.mask(chosen), 0, among):
            weights = longs(len(tuples), 1)
            if worth is not None:
                weights = (worth[tuples].prod(axis=1) * HEAVIEST).round().astype(np.int64).clip(1)
            if not _add_tuples(links, tuples.ravel(), weights, len(tuples), census.width):
                return False
    return True


@entry
def _add_tuples(links: Links, values: Ints, weights: Longs, count: int, width: int) -> bool:
    for index in range(count):
        start = links.tuple_start[links.tuples]
        if links.tuples == MOST_TUPLES or start > MOST_LINKS:
            return False
        rows = at(links.tuple_rows, start)
        holders = list_holders(links.holdings, at(values, index * width), width, rows, links.rows)
        for place in range(holders):
            links.gain[rows[place]] += weights[index]
            links.row_start[rows[place] + 2] += 1
        links.weight[links.tuples] = weights[index]
        links.tuples += 1
        links.tuple_start[links.tuples] = start + holders
    return True


@entry
def _pick_rows(links: Links, picks: Ints, leave: int) -> int:
    """Pick the best row, the earliest on a tie, until only `leave` tuples are missing."""
    gain, row_start, tuple_start = links.gain, links.row_start, links.tuple_start
    for row in range(links.rows):
        row_start[row + 2] += row_start[row + 1]
    for index in range(links.tuples):
        for link in range(tuple_start[index], tuple_start[index + 1]):
            links.row_tuples[row_start[links.tuple_rows[link] + 1]] = index
            row_start[links.tuple_rows[link] + 1] += 1
    missing, picked = links.tuples, 0
    while missing > leave:
        # Gains only fall, so one pass takes every row that still has the top gain.
        top = 0
        for row in range(links.rows):
            top = max(top, gain[row])
        for row in range(links.rows):
            if gain[row] == top and missing > leave:
                picks[picked] = row
                picked += 1
                for link in range(row_start[row], row_start[row + 1]):
                    index = links.row_tuples[link]
                    if not links.covered[index]:
                        links.covered[index] = 1
                        missing -= 1
                        for other in range(tuple_start[index], tuple_start[index + 1]):
                            gain[links.tuple_rows[other]] -= links.weight[index]
    return picked
