"""Compiles every kernel of the engine into one object file, which goes to standard output.

The first part teaches Numba the types and instructions of `language`. This file, and the calling
convention in `language.Entry`, rely on Numba's private interfaces: hence the cap on its version.
"""

import operator
import pkgutil
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.ir import Loc
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from fewest.engines import covering_arrays as arrays
from fewest.engines.covering_arrays.native import language
from fewest.engines.covering_arrays.native.language import (
    BUILD,
    ELEMENT_TYPES,
    LANES,
    Entry,
    Kernel,
    Struct,
)
from fewest.engines.covering_arrays.native.loader import host_machine

WORD = ir.IntType(64)
VECTOR = ir.VectorType(WORD, LANES)


class StructType(types.Type):
    def __init__(self, record: type[Struct]) -> None:
        self.fields = record.fields
        super().__init__(record.__name__)


class CheckedArrayType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"checked {element}")


class LanesType(types.Type):
    pass


LANES_TYPE = LanesType("Lanes")


def numba_type(annotation: Any) -> Any:
    """Truth values are whole words too, so that every slot and argument has one size."""
    if annotation is None:
        return types.none
    if annotation is int or annotation is bool:
        return types.int64
    if annotation in ELEMENT_TYPES:
        array_type = CheckedArrayType if BUILD == "checked" else types.CPointer
        return array_type(getattr(types, ELEMENT_TYPES[annotation]))
    return StructType(annotation)


@register_model(StructType)
class StructModel(models.PrimitiveModel):
    def __init__(self, manager: Any, struct_type: StructType) -> None:
        super().__init__(manager, struct_type, WORD.as_pointer())


@register_model(CheckedArrayType)
class CheckedArrayModel(models.StructModel):
    def __init__(self, manager: Any, array_type: CheckedArrayType) -> None:
        members = [("pointer", types.CPointer(array_type.element)), ("length", types.int64)]
        super().__init__(manager, array_type, members)


@register_model(LanesType)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: LanesType) -> None:
        super().__init__(manager, lanes_type, VECTOR)


@infer_getattr
class StructFields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct_type: StructType, name: str) -> Any:
        return numba_type(struct_type.fields[name][1])


def _slot(context: Any, builder: Any, struct_type: StructType, state: Any, name: str) -> Any:
    index, annotation = struct_type.fields[name]
    content = context.get_value_type(numba_type(annotation))
    return builder.bitcast(builder.gep(state, [WORD(index)]), content.as_pointer())


@lower_getattr_generic(StructType)
def _read_field(context: Any, builder: Any, struct_type: StructType, state: Any, name: str) -> Any:
    return builder.load(_slot(context, builder, struct_type, state, name))


@lower_setattr_generic(StructType)
def _write_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    struct_type, given_type = signature.args
    value = context.cast(builder, arguments[1], given_type, numba_type(struct_type.fields[name][1]))
    builder.store(value, _slot(context, builder, struct_type, arguments[0], name))


def _emits(signature: Any, emit: Any) -> Any:
    return signature, lambda _context, builder, _signature, arguments: emit(builder, *arguments)


def _address(context: Any, builder: Any, array: Any, start: Any, count: int) -> Any:
    """Where the array's element `start` is. The checked build requires `count` from there on."""
    if BUILD != "checked":
        return builder.gep(array, [start])
    last_start = builder.sub(builder.extract_value(array, 1), WORD(count))
    below, above = (
        builder.icmp_signed("<", start, WORD(0)),
        builder.icmp_signed(">", start, last_start),
    )
    with builder.if_then(builder.or_(below, above), likely=False):
        context.call_conv.return_user_exc(
            builder, IndexError, ("index out of range",), Loc("", 0), context.fndesc.qualname
        )
    return builder.gep(builder.extract_value(array, 0), [start])


def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    index = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return _address(context, builder, arguments[0], index, 1)


@type_callable(operator.getitem)
def _type_of_read(_context: Any) -> Any:
    return lambda array, index: array.element if isinstance(array, CheckedArrayType) else None


@type_callable(operator.setitem)
def _type_of_write(_context: Any) -> Any:
    return lambda array, index, value: types.none if isinstance(array, CheckedArrayType) else None


@lower_builtin(operator.getitem, CheckedArrayType, types.Integer)
def _read_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_element(context, builder, signature, arguments))


@lower_builtin(operator.setitem, CheckedArrayType, types.Integer, types.Any)
def _write_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type, _, given_type = signature.args
    value = context.cast(builder, arguments[2], given_type, array_type.element)
    builder.store(value, _element(context, builder, signature, arguments))
    return context.get_dummy_value()


@intrinsic
def _at(_typing: Any, array_type: Any, _start: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        array, start = arguments
        pointer = _address(context, builder, array, start, 0)
        if BUILD != "checked":
            return pointer
        length = builder.sub(builder.extract_value(array, 1), start)
        return cgutils.make_anonymous_struct(builder, [pointer, length])

    return array_type(array_type, types.int64), emit


@intrinsic
def _bit_count(_typing: Any, _word: Any) -> Any:
    return _emits(types.int64(types.int64), lambda builder, word: builder.ctpop(word))


@intrinsic
def _lowest_bit(_typing: Any, _word: Any) -> Any:
    return _emits(types.int64(types.int64), lambda builder, w: builder.cttz(w, cgutils.true_bit))


@intrinsic
def _in_every_lane(_typing: Any, _word: Any) -> Any:
    def emit(builder: Any, word: Any) -> Any:
        first = builder.insert_element(VECTOR(None), word, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _emits(LANES_TYPE(types.int64), emit)


@intrinsic
def _load_lanes(_typing: Any, words: Any, _start: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first = _address(context, builder, arguments[0], arguments[1], LANES)
        return builder.load(builder.bitcast(first, VECTOR.as_pointer()), align=8)

    return LANES_TYPE(words, types.int64), emit


@intrinsic
def _empty_lanes(_typing: Any, _vector: Any) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        flags = builder.icmp_signed("==", vector, VECTOR(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), WORD)

    return _emits(types.int64(LANES_TYPE), emit)


def _lane_by_lane(operation: Any, instruction: Any) -> None:
    @type_callable(operation)
    def typer(_context: Any) -> Any:
        return lambda left, right: LANES_TYPE if left == right == LANES_TYPE else None

    @lower_builtin(operation, LanesType, LanesType)
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return instruction(builder, *arguments)


_lane_by_lane(operator.and_, ir.IRBuilder.and_)
_lane_by_lane(operator.or_, ir.IRBuilder.or_)
_lane_by_lane(operator.sub, ir.IRBuilder.sub)

INSTRUCTIONS: dict[Any, Any] = {
    language.at: _at,
    language.bit_count: _bit_count,
    language.lowest_bit: _lowest_bit,
    language.in_every_lane: _in_every_lane,
    language.load_lanes: _load_lanes,
    language.empty_lanes: _empty_lanes,
}


@cache
def _without_asserts(file: str) -> dict[str, CodeType]:
    """The file's functions, as `python -O` would compile them."""
    module = compile(Path(file).read_bytes(), file, "exec", optimize=1)
    return {each.co_name: each for each in module.co_consts if isinstance(each, CodeType)}


@cache
def _compiled(kernel: Kernel) -> Any:
    """Numba's result for the kernel, with the kernels and primitives that it names swapped in."""
    source = kernel.function
    code = source.__code__
    if BUILD == "fast":
        code = _without_asserts(code.co_filename)[code.co_name]
    names = dict(source.__globals__)
    for name in code.co_names:
        if isinstance(names.get(name), Kernel):
            names[name] = _compiled(names[name])
        elif isinstance(names.get(name), FunctionType):
            names[name] = INSTRUCTIONS[names[name]]
    return numba.njit(
        numba_type(kernel.returns)(*map(numba_type, kernel.takes)),
        error_model="numpy",
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        # Without its rewrites Numba is quicker, but needs an allocator to raise an exception.
        no_rewrites=BUILD == "fast",
        _nrt=False,
    )(FunctionType(code, names))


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
