"""Compiles every kernel of the engine into one object file, which goes to standard output."""

import pkgutil
import sys
from functools import cache
from importlib import import_module
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba

from fewest.engines import covering_arrays as arrays
from fewest.engines.covering_arrays.native.kernel import Entry, Kernel
from fewest.engines.covering_arrays.native.loader import host_machine
from fewest.engines.covering_arrays.native.lowering import INSTRUCTIONS, numba_type


@cache
def _compiled(kernel: Kernel) -> Any:
    """Numba's result for the kernel, with the kernels and primitives that it names swapped in."""
    source = kernel.function
    names = dict(source.__globals__)
    for name in source.__code__.co_names:
        if isinstance(names.get(name), Kernel):
            names[name] = _compiled(names[name])
        elif isinstance(names.get(name), FunctionType):
            names[name] = INSTRUCTIONS[names[name]]
    return numba.njit(
        numba_type(kernel.returns)(*map(numba_type, kernel.takes)),
        error_model="numpy",
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        no_rewrites=True,
        _nrt=False,
    )(FunctionType(source.__code__, names))


def _entries() -> dict[str, Entry]:
    modules = pkgutil.walk_packages(arrays.__path__, f"{arrays.__name__}.")
    members = (member for found in modules for member in vars(import_module(found.name)).values())
    return {member.name: member for member in members if isinstance(member, Entry)}


def object_code() -> bytes:
    machine = host_machine()
    program = llvm.parse_assembly("")
    exported = {}
    for name, entry in _entries().items():
        (result,) = _compiled(entry).overloads.values()
        exported[result.fndesc.mangled_name] = name
        module = llvm.parse_assembly(result.library.get_llvm_str())
        module.get_function(result.fndesc.mangled_name).linkage = "weak_odr"
        program.link_in(module)
    for function in program.functions:
        if function.name in exported:
            function.name = exported[function.name]
            function.linkage = "external"
        elif not function.is_declaration:
            function.linkage = "internal"
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(program, passes)
    return bytes(machine.emit_object(program))


if __name__ == "__main__":
    sys.stdout.buffer.write(object_code())
