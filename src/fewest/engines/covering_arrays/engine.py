"""What the rest of Fewest asks of the engine. Importing this loads NumPy."""

from fewest.engines.covering_arrays.search.refine import best_rows
from fewest.engines.covering_arrays.solve import solve
from fewest.engines.covering_arrays.tuples.counting import (
    count_candidates,
    count_tuples,
    holder_sets,
    new_tuples,
)
from fewest.engines.covering_arrays.tuples.priority import prioritise

__all__ = [
    "best_rows",
    "count_candidates",
    "count_tuples",
    "holder_sets",
    "new_tuples",
    "prioritise",
    "solve",
]
