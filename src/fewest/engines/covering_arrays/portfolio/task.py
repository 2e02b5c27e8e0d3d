"""What every search in a race starts from."""

from dataclasses import dataclass

from fewest.engines.covering_arrays.building.construct import Construction
from fewest.engines.covering_arrays.native import Ints
from fewest.engines.covering_arrays.portfolio.stopping import Allowance
from fewest.engines.covering_arrays.space import Space


@dataclass(frozen=True)
class Task:
    space: Space
    given: Ints
    seeds: Ints
    built: Construction
    rows_after: dict[int, int]  # as in a construction without algebra
    exclusive: Ints  # tuples that each need a row of their own
    least: int  # rows that are surely needed, the given ones included
    allowance: Allowance
