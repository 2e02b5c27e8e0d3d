"""Teaches Numba the `State` records and the primitives."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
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

from fewest.engines.covering_arrays.native import primitives
from fewest.engines.covering_arrays.native.primitives import LANES
from fewest.engines.covering_arrays.native.state import ELEMENT_TYPES, State

WORD = ir.IntType(64)
VECTOR = ir.VectorType(WORD, LANES)


class StateType(types.Type):
    def __init__(self, record: type[State]) -> None:
        self.fields = record.fields
        super().__init__(record.__name__)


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
        return types.CPointer(getattr(types, ELEMENT_TYPES[annotation]))
    return StateType(annotation)


@register_model(StateType)
class StateModel(models.PrimitiveModel):
    def __init__(self, manager: Any, state_type: StateType) -> None:
        super().__init__(manager, state_type, WORD.as_pointer())


@register_model(LanesType)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: LanesType) -> None:
        super().__init__(manager, lanes_type, VECTOR)


@infer_getattr
class StateFields(AttributeTemplate):
    key = StateType

    def generic_resolve(self, state_type: StateType, name: str) -> Any:
        return numba_type(state_type.fields[name][1])


def _slot(context: Any, builder: Any, state_type: StateType, state: Any, name: str) -> Any:
    index, annotation = state_type.fields[name]
    content = context.get_value_type(numba_type(annotation))
    return builder.bitcast(builder.gep(state, [WORD(index)]), content.as_pointer())


@lower_getattr_generic(StateType)
def _read_field(context: Any, builder: Any, state_type: StateType, state: Any, name: str) -> Any:
    return builder.load(_slot(context, builder, state_type, state, name))


@lower_setattr_generic(StateType)
def _write_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    state_type, given_type = signature.args
    value = context.cast(builder, arguments[1], given_type, numba_type(state_type.fields[name][1]))
    builder.store(value, _slot(context, builder, state_type, arguments[0], name))


def _emits(signature: Any, emit: Any) -> Any:
    return signature, lambda _context, builder, _signature, arguments: emit(builder, *arguments)


@intrinsic
def _at(_typing: Any, array: Any, _start: Any) -> Any:
    return _emits(array(array, types.int64), lambda builder, a, start: builder.gep(a, [start]))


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
    def emit(builder: Any, pointer: Any, start: Any) -> Any:
        first = builder.gep(pointer, [start])
        return builder.load(builder.bitcast(first, VECTOR.as_pointer()), align=8)

    return _emits(LANES_TYPE(words, types.int64), emit)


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
_lane_by_lane(operator.ior, ir.IRBuilder.or_)
_lane_by_lane(operator.sub, ir.IRBuilder.sub)

INSTRUCTIONS: dict[Any, Any] = {
    primitives.at: _at,
    primitives.bit_count: _bit_count,
    primitives.lowest_bit: _lowest_bit,
    primitives.in_every_lane: _in_every_lane,
    primitives.load_lanes: _load_lanes,
    primitives.empty_lanes: _empty_lanes,
}
