"""Records that Python and kernels share.

The decorators that mark a function as compiled.

Machine instructions for kernels. These bodies say what they mean; `lowering` emits them.
"""

import ctypes
from collections.abc import Callable
from functools import cached_property
from inspect import get_annotations
from typing import Any, ClassVar, TypeAlias, TypeVar, cast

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
    if isinstance(value, Struct):
        return value._address
    if annotation is int or annotation is bool:
        return int(value)
    if value.dtype != ELEMENT_TYPES[annotation] or not value.flags.c_contiguous:
        raise TypeError(f"expected a contiguous {ELEMENT_TYPES[annotation]} array")
    return int(value.ctypes.data)


class Struct:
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


Function = TypeVar("Function", bound=Callable[..., Any])


class Kernel:
    """A function that is compiled for the types in its annotations."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.name = f"{function.__module__}.{function.__name__}"
        annotations = get_annotations(function)
        self.returns = annotations.pop("return")
        self.takes = list(annotations.values())


class Entry(Kernel):
    """A kernel that Python may call. It runs without the interpreter lock."""

    @cached_property
    def _machine_code(self) -> Callable[..., int]:
        from fewest.engines.covering_arrays.native.loader import address_of

        # Numba's calling convention: where to put the result and an exception, then the arguments.
        words = [ctypes.c_int64] * len(self.takes)
        prototype = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *words)
        return prototype(address_of(self.name))

    def __call__(self, *arguments: Any) -> int:
        result, exception = ctypes.c_int64(), ctypes.c_void_p()
        words = [as_word(*pair) for pair in zip(arguments, self.takes, strict=True)]
        self._machine_code(ctypes.byref(result), ctypes.byref(exception), *words)
        return result.value


def kernel(function: Function) -> Function:
    return cast(Function, Kernel(function))


def entry(function: Function) -> Function:
    return cast(Function, Entry(function))


Array = TypeVar("Array", bound=NDArray[Any])

# Words that one vector instruction works on. LLVM splits them where registers are narrower.
LANES = 8


def at(array: Array, start: int) -> Array:
    """The array from `start` on."""
    return array[start:]  # type: ignore[return-value]


def bit_count(word: int) -> int:
    return (word % 2**64).bit_count()


def lowest_bit(word: int) -> int:
    return (word & -word).bit_length() - 1


def in_every_lane(word: int) -> Longs:
    return np.full(LANES, word, np.int64)


def load_lanes(words: Longs, start: int) -> Longs:
    """A vector, on which `&`, `|` and `-` work lane by lane."""
    return words[start : start + LANES]


def empty_lanes(vector: Longs) -> int:
    """One bit for each lane that is zero."""
    return sum(1 << lane for lane in range(LANES) if not vector[lane])
