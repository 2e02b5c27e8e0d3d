"""Marsaglia's xorshift generator (2003), which gives the same numbers on every machine."""

from random import Random

from fewest.engines.covering_arrays.native import Struct, kernel


class Xorshift(Struct):
    bits: int

    def __init__(self, source: Random) -> None:
        super().__init__()
        self.bits = source.getrandbits(62) | 1


@kernel
def below(rng: Xorshift, limit: int) -> int:
    """A number from 0 up to, but without, `limit`."""
    bits = rng.bits
    bits ^= bits << 13
    # The mask clears the copies of the sign that shifting brings in.
    bits ^= (bits >> 7) & 0x01FFFFFFFFFFFFFF
    bits ^= bits << 17
    rng.bits = bits
    # Scales 31 of the bits to the range, which is quicker than a division.
    return (((bits >> 20) & 0x7FFFFFFF) * limit) >> 31
