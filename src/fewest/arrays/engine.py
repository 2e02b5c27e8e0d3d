"""What the rest of Fewest asks of the engine. Importing this loads NumPy."""

from fewest.arrays.census import count_candidates, count_tuples, holder_sets, new_tuples
from fewest.arrays.priority import prioritise
from fewest.arrays.refine import best_rows
from fewest.arrays.solve import solve

__all__ = [
    "best_rows",
    "count_candidates",
    "count_tuples",
    "holder_sets",
    "new_tuples",
    "prioritise",
    "solve",
]
