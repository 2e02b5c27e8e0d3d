"""The decorators that mark a function as compiled."""

import ctypes
from collections.abc import Callable
from functools import cached_property
from inspect import get_annotations
from typing import Any, TypeVar, cast

from fewest.engines.covering_arrays.native.state import as_word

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
