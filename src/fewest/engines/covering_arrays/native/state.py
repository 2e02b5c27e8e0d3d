"""Records that Python and kernels share."""

from inspect import get_annotations
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

# A kernel sees each of these as a bare pointer: one index, no bounds, no negative wrap-around.
Bytes: TypeAlias = NDArray[np.int8]
Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]

ELEMENT_TYPES: dict[Any, str] = {Bytes: "int8", Ints: "int32", Longs: "int64"}


def byte_array(size: int, fill: int = 0) -> Bytes:
    return np.full(size, fill, np.int8) if fill else np.zeros(size, np.int8)


def ints(size: int, fill: int = 0) -> Ints:
    return np.full(size, fill, np.int32) if fill else np.zeros(size, np.int32)


def longs(size: int, fill: int = 0) -> Longs:
    return np.full(size, fill, np.int64) if fill else np.zeros(size, np.int64)


def as_word(value: Any, annotation: Any) -> int:
    """The 64 bits by which a kernel receives `value`."""
    if isinstance(value, State):
        return value._address
    if annotation is int or annotation is bool:
        return int(value)
    if value.dtype != ELEMENT_TYPES[annotation] or not value.flags.c_contiguous:
        raise TypeError(f"expected a contiguous {ELEMENT_TYPES[annotation]} array")
    return int(value.ctypes.data)


class State:
    """A table of 64-bit slots, one for each annotated field: a number, an array or a state.

    Numbers start at zero and live in the table, so both sides see each other's writes. Arrays and
    states are held by address, and kept alive by the attribute of the same name.
    """

    fields: ClassVar[dict[str, tuple[int, Any]]]
    _table: memoryview
    _address: int

    def __init_subclass__(cls) -> None:
        cls.fields = {
            name: (i, kind) for i, (name, kind) in enumerate(get_annotations(cls).items())
        }
        for name, (slot, kind) in cls.fields.items():
            if kind is int or kind is bool:
                setattr(cls, name, property(lambda self, slot=slot: self._table[slot]))  # type: ignore[misc]

    def __init__(self) -> None:
        table = longs(len(self.fields))
        self._table = table.data
        self._address = table.ctypes.data

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.fields:
            slot, kind = self.fields[name]
            self._table[slot] = as_word(value, kind)
        self.__dict__[name] = value
