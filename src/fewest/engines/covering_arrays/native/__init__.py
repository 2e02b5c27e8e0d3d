"""Runs the engine's hot loops as machine code that Numba compiles once.

Importing Numba and waking its cache costs more than most models take to solve. So kernels are
plain functions over integers, flat arrays and `Struct` records, which never allocate. Numba
compiles them all to one object file, and later runs load only that.
"""

from fewest.engines.covering_arrays.native.language import (
    LANES,
    Bytes,
    Ints,
    Longs,
    Struct,
    at,
    bit_count,
    byte_array,
    empty_lanes,
    entry,
    in_every_lane,
    ints,
    kernel,
    load_lanes,
    longs,
    lowest_bit,
)

__all__ = [
    "LANES",
    "Bytes",
    "Ints",
    "Longs",
    "Struct",
    "at",
    "bit_count",
    "byte_array",
    "empty_lanes",
    "entry",
    "in_every_lane",
    "ints",
    "kernel",
    "load_lanes",
    "longs",
    "lowest_bit",
]
