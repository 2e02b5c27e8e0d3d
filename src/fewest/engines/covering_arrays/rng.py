"""Random numbers that are the same on every machine."""

from random import Random

from fewest.engines.covering_arrays.native import Struct, kernel


class Xorshift(Struct):
    bits: int

    def __init__(self, source: Random) -> None:
        super().__init__()
        self.bits = source.getrandbits(62) | 1


@kernel
def below(rng: Xorshift, limit: int) -> int:
    """A number from 0 up to, but without, `limit`, by xorshift."""
    bits = rng.bits
    bits ^= bits << 13
    bits ^= (bits >> 7) & 0x01FFFFFFFFFFFFFF
    bits ^= bits << 17
    rng.bits = bits
    return (((bits >> 20) & 0x7FFFFFFF) * limit) >> 31
