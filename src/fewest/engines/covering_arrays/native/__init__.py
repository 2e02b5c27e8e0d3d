"""Runs the engine's hot loops as machine code that Numba compiles once.

Importing Numba and waking its cache costs more than most models take to solve. So kernels are
plain functions over integers, flat arrays and `State` records, which never allocate. Numba
compiles them all to one object file, and later runs load only that.
"""

from fewest.engines.covering_arrays.native.kernel import entry, kernel
from fewest.engines.covering_arrays.native.state import (
    Bytes,
    Ints,
    Longs,
    State,
    byte_array,
    ints,
    longs,
)

__all__ = ["Bytes", "Ints", "Longs", "State", "byte_array", "entry", "ints", "kernel", "longs"]
