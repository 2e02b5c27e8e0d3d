"""What kernels are written in: arrays, structs, two decorators and a few machine instructions.

The variable FEWEST_KERNELS chooses one of three builds, which all give the same results:

- `fast`, the default: arrays are bare pointers, and `assert` is left out.
- `checked`: an index out of range, or a false `assert`, raises an error that names the kernel.
- `python`: nothing is compiled, so that a debugger can step through kernels. It is very slow.
"""

import ctypes
import os
from collections.abc import Callable
from functools import cached_property
from inspect import get_annotations
from typing import Any, ClassVar, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from fewest.core.errors import UsageError

BUILD = os.environ.get("FEWEST_KERNELS") or "fast"
if BUILD not in ("fast", "checked", "python"):
    raise UsageError(f"FEWEST_KERNELS must be fast, checked or python, not {BUILD!r}.")

# In a kernel these take one index, never a negative one, and their elements read as 64 bits.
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


def _word_count(annotation: Any) -> int:
    """In the checked build an array's length follows its address."""
    return 2 if BUILD == "checked" and annotation in ELEMENT_TYPES else 1


def _as_words(value: Any, annotation: Any) -> tuple[int, ...]:
    """The 64-bit words by which a kernel receives `value`."""
    if isinstance(value, Struct):
        return (value._address,)
    if annotation is int or annotation is bool:
        return (ctypes.c_int64(int(value)).value,)
    if value.dtype != ELEMENT_TYPES[annotation] or not value.flags.c_contiguous:
        raise TypeError(f"expected a contiguous {ELEMENT_TYPES[annotation]} array")
    return (value.ctypes.data, value.size)[: _word_count(annotation)]


class _WideningArray(np.ndarray):
    """For the Python build. NumPy would do arithmetic on an element in its own narrow type."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return np.int64(found) if isinstance(found, np.signedinteger) else found


def _as_python(value: Any, annotation: Any) -> Any:
    """`value` in a type whose arithmetic is that of machine code."""
    if annotation in ELEMENT_TYPES:
        return value.reshape(-1).view(_WideningArray)
    return np.int64(value) if annotation is int or annotation is bool else value


class Struct:
    """A table of 64-bit slots for the annotated fields: numbers, arrays and other structs.

    Numbers start at zero and live in the table, so Python and kernels see each other's writes.
    Arrays and structs are held by address, and kept alive by the attribute of the same name.
    """

    fields: ClassVar[dict[str, tuple[int, Any]]]  # the first slot of each, and its annotation
    _slots: ClassVar[int]
    _table: memoryview
    _address: int

    def __init_subclass__(cls) -> None:
        cls.fields, cls._slots = {}, 0
        for name, kind in get_annotations(cls).items():
            cls.fields[name] = cls._slots, kind
            if kind is int or kind is bool:
                setattr(cls, name, property(lambda self, slot=cls._slots: self._table[slot]))  # type: ignore[misc]
            cls._slots += _word_count(kind)

    def __init__(self) -> None:
        table = longs(self._slots)
        self._table = table.data
        self._address = table.ctypes.data

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.fields:
            first, kind = self.fields[name]
            for slot, word in enumerate(_as_words(value, kind), first):
                self._table[slot] = word
            if BUILD == "python" and kind in ELEMENT_TYPES:
                value = _as_python(value, kind)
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

    def __call__(self, *arguments: Any) -> Any:
        """Run as Python."""
        return self.function(*map(_as_python, arguments, self.takes))


class _Raised(ctypes.Structure):
    """How Numba describes an exception: a pickle of its class, its arguments and its place."""

    _fields_ = (("pickle", ctypes.c_void_p), ("size", ctypes.c_int32))


class Entry(Kernel):
    """A kernel that Python may call. Its machine code runs without the interpreter lock."""

    @cached_property
    def _machine_code(self) -> Callable[..., int]:
        from fewest.engines.covering_arrays.native.loader import address_of

        # Numba's calling convention: where to put the result and an exception, then the arguments.
        # It returns zero unless the kernel raised.
        words = [ctypes.c_int64] * sum(map(_word_count, self.takes))
        prototype = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *words)
        return prototype(address_of(self.name))

    def __call__(self, *arguments: Any) -> int:
        if BUILD == "python":
            with np.errstate(over="ignore"):
                return int(super().__call__(*arguments) or 0)
        result, raised = ctypes.c_int64(), ctypes.c_void_p()
        pairs = zip(arguments, self.takes, strict=True)
        words = [word for pair in pairs for word in _as_words(*pair)]
        if self._machine_code(ctypes.byref(result), ctypes.byref(raised), *words):
            raise self._error(_Raised.from_address(raised.value or 0))
        return result.value

    def _error(self, raised: _Raised) -> BaseException:
        import pickle

        kind, arguments, place = pickle.loads(ctypes.string_at(raised.pickle, raised.size))
        what = " ".join(map(str, arguments or ()))
        return cast(BaseException, kind(f"In kernel {place[0]}, under {self.name}: {what}"))


def kernel(function: Function) -> Function:
    return cast(Function, Kernel(function))


def entry(function: Function) -> Function:
    return cast(Function, Entry(function))


# The instructions. The Python build runs these bodies, and `compiler` emits their like.

Array = TypeVar("Array", bound=NDArray[Any])

# Words that one vector instruction works on. LLVM splits them where registers are narrower.
LANES = 8


def at(array: Array, start: int) -> Array:
    """The array from `start` on."""
    return array[start:]  # type: ignore[return-value]


def bit_count(word: int) -> int:
    return (int(word) % 2**64).bit_count()


def lowest_bit(word: int) -> int:
    return (int(word) & -int(word)).bit_length() - 1


def in_every_lane(word: int) -> Longs:
    return np.full(LANES, word, np.int64)


def load_lanes(words: Longs, start: int) -> Longs:
    """A vector, on which `&`, `|` and `-` work lane by lane."""
    return words[start : start + LANES]


def empty_lanes(vector: Longs) -> int:
    """One bit for each lane that is zero."""
    return sum(1 << lane for lane in range(LANES) if not vector[lane])
