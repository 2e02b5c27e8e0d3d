"""Judges a suite against its model. It shares no code with Fewest.

A suite is complete when no valid tuple of at most t values is missing. A missing tuple contains a
least one, whose smaller parts are all held, so the SAT solver is asked only about those.
"""

from dataclasses import dataclass
from itertools import groupby, islice

import numpy as np
from numba import njit

from benchmarks.suites.models import ABSENT

FAULTS_SHOWN = 3


@dataclass(frozen=True)
class Verdict:
    faults: list[str]
    # The distinct t-tuples held, and the distinct rows with fewer than t values.
    tuples: int


def check(model, text, strength):
    """`text` is tab-separated, under a header."""
    header, *rows = (line.split("\t") for line in text.splitlines())
    if sorted(header) != sorted(model.columns):
        return Verdict(["the header does not name the model's columns"], 0)
    meanings = [model.columns[name] for name in header]
    try:
        rows = [[known[cell] for known, cell in zip(meanings, row, strict=True)] for row in rows]
    except (KeyError, ValueError) as error:
        return Verdict([f"unreadable row: {error}"], 0)
    invalid = (n for n, row in enumerate(rows, 1) if not model.solver.solve(row))
    faults = [f"invalid row {number}" for number in islice(invalid, FAULTS_SHOWN)]

    cells = np.array(rows, np.int32).reshape(len(rows), len(header))
    place = {name: column for column, name in enumerate(header)}
    values = [
        (name, cell) for name in model.covered for cell in model.columns[name] if cell != ABSENT
    ]
    literals = np.array([model.columns[name][cell] for name, cell in values])
    owners = np.array([place[name] for name, _ in values])
    holds = cells.T[owners] == literals[:, None]
    padded = np.ascontiguousarray(np.pad(holds, [(0, 0), (0, 64 - len(rows) % 64)]))
    holders = np.packbits(padded, axis=1).view(np.uint64)
    for size in range(1, strength + 1):
        held, unheld = _survey(holders, owners, size)
        for found in islice(_valid_among(unheld, literals, model.solver), FAULTS_SHOWN):
            faults.append("missing: " + ", ".join("=".join(values[each]) for each in found))
    short = np.unique(cells[holds.sum(axis=0) < strength], axis=0)
    return Verdict(faults[:FAULTS_SHOWN], held + len(short))


def _valid_among(tuples, literals, solver):
    """Propagating the start that tuples share rules most of them out at once."""
    literals = literals.tolist()
    for start, alike in groupby(tuples.tolist(), lambda each: each[:-1]):
        assumed = [literals[value] for value in start]
        implied = set(solver.propagate(assumed)[1]) if assumed else ()
        for each in alike:
            last = literals[each[-1]]
            if -last not in implied and solver.solve([*assumed, last]):
                yield each


@njit(cache=True)
def _survey(holders, owners, size):
    """How many tuples of `size` values are held, and the least ones of that size that are not."""
    values, words = holders.shape
    # shared[d] has a bit for each row that holds chosen[:d].
    shared = np.full((size + 1, words), ~np.uint64(0))
    chosen = np.full(size, -1)
    held, depth, unheld = 0, 0, []
    while depth >= 0:
        chosen[depth] += 1
        value = chosen[depth]
        if value == values:
            depth -= 1
        elif depth and owners[value] == owners[chosen[depth - 1]]:
            continue
        elif depth < size - 1:
            shared[depth + 1] = shared[depth] & holders[value]
            if shared[depth + 1].any():
                depth += 1
                chosen[depth] = value
        else:
            for word in range(words):
                if shared[depth, word] & holders[value, word]:
                    held += 1
                    break
            else:
                if _parts_are_held(holders, chosen):
                    unheld.extend(chosen)
    return held, np.array(unheld).reshape(-1, size)


@njit(cache=True)
def _parts_are_held(holders, chosen):
    """The part without the last value is known to be."""
    for left_out in range(len(chosen) - 1):
        for word in range(holders.shape[1]):
            rows = ~np.uint64(0)
            for position, value in enumerate(chosen):
                if position != left_out:
                    rows &= holders[value, word]
            if rows:
                break
        else:
            return False
    return True
