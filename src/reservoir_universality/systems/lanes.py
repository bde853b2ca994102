"""A SIMD vector of doubles for Numba.

Numba's own vectoriser sums across a loop only under `fastmath`, and cannot keep a state of several
coordinates in registers from one hidden node to the next. These few operations do both, with a fixed
order of summation and IEEE semantics for NaN and infinity. Offsets count doubles and are not checked.
Each operation names its meaning in NumPy, which is what runs under `NUMBA_DISABLE_JIT`. As there, a vector has
+, −, * and /, and a float beside a vector stands for the same number in every lane.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .compiled import IS_COMPILED, on_stack

_FEATURES = config.CPU_FEATURES  # type: ignore[attr-defined]
# At least two registers wide, so that two chains of multiply-adds overlap.
LANES = 16 if "+avx512f" in (codegen.get_host_cpu_features() if _FEATURES is None else _FEATURES) else 8

_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)
_ZERO = ir.Constant(_DOUBLES, [0.0] * LANES)


class _Lanes(types.Type):
    pass


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _DOUBLES)


_lanes = _Lanes(name="lanes")


def _operation(returns: Any, in_numpy: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make a Numba intrinsic of a function from a builder and LLVM values to an LLVM value.

    An array arrives as the pointer to its data, and a float as a vector.
    """

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            kinds, values = signature.args[0], cgutils.unpack_tuple(builder, arguments[0])
            for i, kind in enumerate(kinds):
                if isinstance(kind, types.Array):
                    values[i] = context.make_array(kind)(context, builder, values[i]).data
                values[i] = _as_vector(builder, values[i])
            result = emit(builder, *values)
            return context.get_dummy_value() if returns is types.void else result

        def typed(typing_context: Any, *kinds: Any) -> Any:
            return returns(types.StarArgTuple.from_types(kinds)), generate

        typed.__name__, typed.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(typed) if IS_COMPILED else in_numpy

    return decorate


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    signature = ir.FunctionType(_DOUBLES, [_DOUBLES] * len(vectors))
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f64"), vectors)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))


def _splat(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, LANES), ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, scalar, ir.IntType(32)(0)), [0] * LANES)


def _as_vector(builder: Any, value: Any) -> Any:
    return _splat(builder, value) if value.type == ir.DoubleType() else value


def _define(operation: Callable[..., Any], instruction: str) -> None:
    operands = (_lanes, _lanes), (_lanes, types.float64), (types.float64, _lanes)
    type_callable(operation)(lambda context: lambda a, b: _lanes if (a, b) in operands else None)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*(_as_vector(builder, value) for value in arguments))

    for pair in operands:
        lower_builtin(operation, *pair)(generate)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _address(builder: Any, memory: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(memory, [offset]), _DOUBLES.as_pointer())


def _window(memory: Any, offset: int) -> Any:
    return memory.reshape(-1)[offset : offset + LANES]


registers = on_stack(types.float64, LANES)


@_operation(_lanes, lambda scalar: np.full(LANES, scalar))
def splat(builder: Any, scalar: Any) -> Any:
    return scalar


@_operation(_lanes, lambda memory, offset: np.full(LANES, memory.flat[offset]))
def splat_at(builder: Any, memory: Any, offset: Any) -> Any:
    return _splat(builder, builder.load(builder.gep(memory, [offset])))


@_operation(_lanes, lambda memory, offset: _window(memory, offset).copy())
def load(builder: Any, memory: Any, offset: Any) -> Any:
    return builder.load(_address(builder, memory, offset), align=8)


@_operation(types.void, lambda memory, offset, vector: np.copyto(_window(memory, offset), vector))
def store(builder: Any, memory: Any, offset: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, memory, offset), align=8)


@_operation(types.void, lambda memory, offset, vector: _window(memory, offset).__iadd__(vector))
def add_to(builder: Any, memory: Any, offset: Any, vector: Any) -> None:
    address = _address(builder, memory, offset)
    builder.store(builder.fadd(builder.load(address, align=8), vector), address, align=8)


@_operation(types.void, lambda memory, offset: None)
def prefetch(builder: Any, memory: Any, offset: Any) -> None:
    """Ask for this number's cache line, without waiting for it. Any offset is harmless."""
    address, whole = builder.bitcast(builder.gep(memory, [offset]), cgutils.voidptr_t), ir.IntType(32)
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, whole, whole, whole])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(function, [address, whole(0), whole(3), whole(1)])


@_operation(_lanes, lambda a, b, c: a * b + c)
def fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return _call(builder, "fmuladd", a, b, c)


@_operation(_lanes, np.abs)
def magnitude(builder: Any, vector: Any) -> Any:
    return _call(builder, "fabs", vector)


@_operation(_lanes, np.clip)
def clip(builder: Any, vector: Any, low: Any, high: Any) -> Any:
    raised = builder.select(builder.fcmp_ordered("<", vector, low), low, vector)
    return builder.select(builder.fcmp_ordered("<", high, raised), high, raised)


@_operation(_lanes, lambda a, b, then, otherwise: np.where(a < b, then, otherwise))
def where_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` where a < b. A NaN compares false."""
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


@_operation(types.int64, lambda a, b: int((a < b) @ 2 ** np.arange(LANES)))
def bits_less(builder: Any, a: Any, b: Any) -> Any:
    """A whole number with one bit for each lane, which is set where a < b."""
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(LANES)), ir.IntType(64))


@_operation(_lanes, lambda vector, length: np.where(np.arange(LANES) < length, vector, 0.0))
def first_lanes(builder: Any, vector: Any, length: Any) -> Any:
    """Zero all but the first `length` lanes."""
    keep = builder.icmp_signed("<", ir.Constant(_INTEGERS, list(range(LANES))), _splat(builder, length))
    return builder.select(keep, vector, _ZERO)


@_operation(types.float64, np.sum)
def total(builder: Any, vector: Any) -> Any:
    """The sum of the lanes, pairwise."""
    while (half := vector.type.count // 2) > 0:
        low, high = list(range(half)), list(range(half, 2 * half))
        vector = builder.fadd(_shuffle(builder, vector, low), _shuffle(builder, vector, high))
    return builder.extract_element(vector, ir.IntType(32)(0))


@_operation(_lanes, np.exp2)
def power_of_two(builder: Any, whole: Any) -> Any:
    """2^k for whole k in [−1022, 1023]: adding 2^52 + 1023 leaves the biased exponent in the low bits."""
    biased = builder.fadd(whole, ir.Constant(_DOUBLES, [2.0**52 + 1023] * LANES))
    return builder.bitcast(builder.shl(builder.bitcast(biased, _INTEGERS), _INTEGERS([52] * LANES)), _DOUBLES)
