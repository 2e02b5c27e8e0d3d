"""The tuples that the search must keep, as some rows hold them."""

import numpy as np

from fewest.engines.covering_arrays.native import Ints, ints
from fewest.engines.covering_arrays.space import Space
from fewest.engines.covering_arrays.tuples.enumeration import Sweep
from fewest.engines.covering_arrays.tuples.row_bitsets import Holdings, row_mask

BATCH = 1 << 14


class Held:
    def __init__(self, space: Space, cells: Ints) -> None:
        self.space, self.holdings = space, Holdings(space.formula.values, cells)
        self._sweep = Sweep(self.holdings, space.formula.values, space.width, BATCH)

    def rare(self, counted: slice, most: int, enough: int) -> tuple[Ints, Ints]:
        """About `enough` tuples that at most `most` counted rows hold, and the first that does."""
        space, sweep = self.space, self._sweep
        mask = row_mask(counted, self.holdings.words)
        tuples, holders, total = [ints(0).reshape(0, space.width)], [ints(0)], 0
        for layer in reversed(space.layers()):
            for batch in sweep.batches(layer, space.formula.owner, mask, most):
                tuples.append(batch.copy())
                holders.append(sweep.found_holder[: len(batch)].copy())
                total += len(batch)
                if total > enough:
                    break
        return np.concatenate(tuples), np.concatenate(holders)

    def count(self) -> int:
        self._sweep.passed_over = 0
        self.rare(slice(None), 0, 0)
        return self._sweep.passed_over

    def frequencies(self) -> np.ndarray:
        """How many rows hold each value."""
        return np.asarray(np.bitwise_count(self.holdings.by_value().view(np.uint64)).sum(axis=1))
