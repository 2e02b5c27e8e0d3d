"""What the rest of Fewest asks of the engine. Importing this loads NumPy."""

from fewest.arrays.search.refine import best_rows
from fewest.arrays.solve import solve
from fewest.arrays.tuples.census import count_candidates, count_tuples, holder_sets, new_tuples
from fewest.arrays.tuples.priority import prioritise

__all__ = [
    "best_rows",
    "count_candidates",
    "count_tuples",
    "holder_sets",
    "new_tuples",
    "prioritise",
    "solve",
]
