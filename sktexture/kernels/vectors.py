"""Vectors of 64 bytes for numba. LLVM splits them to fit any processor's registers.

A vector has the type of its array: 16 lanes of float32, 8 of float64, 32 of uint16. Every index
counts elements from the start of a C-contiguous array, and none is checked.
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from sktexture.kernels import plain_vectors

VECTOR_BYTES, LANES = plain_vectors.VECTOR_BYTES, plain_vectors.LANES
FLOAT64_LANES = VECTOR_BYTES // 8
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


def _has_wide_registers() -> bool:
    """Whether numba compiles for AVX-512. Its cache is keyed by these same features."""
    features = config.CPU_FEATURES  # type: ignore[attr-defined]
    if features is None and config.ENABLE_AVX:  # type: ignore[attr-defined]
        with suppress(RuntimeError):  # LLVM cannot list every processor's features
            features = binding.get_host_cpu_features().flatten()
    return "+avx512f" in (features or "").split(",")


# How many vectors a loop can sum into before they spill from the registers.
ACCUMULATORS = 8 if _has_wide_registers() else 4


class _VectorType(types.Type):
    def __init__(self, dtype: Any, n_bytes: int = VECTOR_BYTES) -> None:
        super().__init__(f"{n_bytes} bytes of {dtype}")
        self.dtype, self.lanes = dtype, 8 * n_bytes // dtype.bitwidth


_vector = _VectorType(types.float32)


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        element = manager[vector.dtype].get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _define_operator(function: Any, instruction: str) -> None:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if signature.return_type.dtype in types.integer_domain:
            return getattr(builder, instruction)(*args)
        return getattr(builder, f"f{instruction}")(*args, flags=["contract"])

    type_callable(function)(
        lambda _: lambda a, b: a if isinstance(a, _VectorType) and a == b else None
    )
    lower_builtin(function, _VectorType, _VectorType)(generate)


for _function, _instruction in [
    (operator.add, "add"),
    (operator.iadd, "add"),
    (operator.sub, "sub"),
    (operator.mul, "mul"),
    (operator.and_, "and_"),
]:
    _define_operator(_function, _instruction)


def _intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    if config.DISABLE_JIT:  # type: ignore[attr-defined]
        return getattr(plain_vectors, definition.__name__)
    return intrinsic(definition)


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _load(builder: Any, pointer: Any, vector_type: Any = _FLOATS) -> Any:
    return builder.load(builder.bitcast(pointer, vector_type.as_pointer()), align=1)


def _store(builder: Any, pointer: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(pointer, vector.type.as_pointer()), align=1)


def _indices(lanes: list[int]) -> Any:
    return ir.VectorType(ir.IntType(32), len(lanes))(lanes)


def _broadcast(builder: Any, scalar: Any, vector_type: Any) -> Any:
    first = builder.insert_element(vector_type(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _indices([0] * vector_type.count))


@_intrinsic
def load(typing_context: Any, array: Any, index: Any) -> Any:
    """Return the vector that starts at `index`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector_type = context.get_value_type(signature.return_type)
        return _load(builder, _pointer(context, builder, array, *args), vector_type)

    return _VectorType(array.dtype)(array, types.intp), generate


@_intrinsic
def store(typing_context: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector, starting at `index`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _store(builder, _pointer(context, builder, array, *args[:2]), args[2])

    return (
        (types.void(array, types.intp, vector), generate) if vector.dtype == array.dtype else None
    )


def _splat(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _broadcast(builder, args[-1], context.get_value_type(signature.return_type))


@_intrinsic
def splat(typing_context: Any, value: Any) -> Any:
    """Return a vector of float32 with `value` in every lane."""
    return _vector(types.float32), _splat


@_intrinsic
def splat_like(typing_context: Any, array: Any, value: Any) -> Any:
    """Return a vector of an array's type with `value` in every lane."""
    return _VectorType(array.dtype)(array, array.dtype), _splat


@_intrinsic
def splat_at(typing_context: Any, array: Any, index: Any) -> Any:
    """Return a vector with the element at `index` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = builder.load(_pointer(context, builder, array, *args))
        return _splat(context, builder, signature, [element])

    return _VectorType(array.dtype)(array, types.intp), generate


@_intrinsic
def half(typing_context: Any, vector: Any) -> Any:
    """Return the first half of a vector."""
    halved = _VectorType(vector.dtype, VECTOR_BYTES // 2)
    return halved(vector), lambda _, builder, __, args: builder.shuffle_vector(
        args[0], args[0], _indices(list(range(halved.lanes)))
    )


@_intrinsic
def load_like(typing_context: Any, vector: Any, array: Any, index: Any) -> Any:
    """Return as many elements from `index` as another vector has."""
    return vector(vector, array, types.intp), lambda context, builder, _, args: _load(
        builder, _pointer(context, builder, array, *args[1:]), args[0].type
    )


@_intrinsic
def times(typing_context: Any, vector: Any, array: Any, index: Any) -> Any:
    """Return a vector of floats times the element at `index`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = builder.load(_pointer(context, builder, array, *args[1:]))
        factor = _broadcast(builder, element, args[0].type)
        return builder.fmul(factor, args[0], flags=["contract"])

    return vector(vector, array, types.intp), generate


@_intrinsic
def lesser(typing_context: Any, first: Any, second: Any) -> Any:
    """Return the lesser of two unsigned vectors, lane by lane."""
    return first(first, first), lambda _, builder, __, args: builder.select(
        builder.icmp_unsigned("<", *args), *args
    )


@_intrinsic
def matches(typing_context: Any, first: Any, second: Any) -> Any:
    """Return 1 in the lanes where two integer vectors are equal, and 0 elsewhere."""
    return first(first, first), lambda _, builder, __, args: builder.zext(
        builder.icmp_unsigned("==", *args), args[0].type
    )


@_intrinsic
def lane_sum(typing_context: Any, vector: Any) -> Any:
    """Return the sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        summed = args[0]
        for distance in (8, 4, 2, 1):
            partners = _INTEGERS([lane ^ distance for lane in range(LANES)])
            summed = builder.fadd(summed, builder.shuffle_vector(summed, summed, partners))
        return builder.extract_element(summed, ir.IntType(32)(0))

    return types.float32(_vector), generate


@_intrinsic
def lanes_below(typing_context: Any, integers: Any, index: Any, limit: Any) -> Any:
    """Return one bit per lane of an int32 array, set where the element is below `limit`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = _load(builder, _pointer(context, builder, integers, *args[:2]), _INTEGERS)
        below = builder.icmp_signed("<", lanes, _broadcast(builder, args[2], _INTEGERS))
        return builder.zext(builder.bitcast(below, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(integers, types.intp, types.int32), generate


@_intrinsic
def equal_levels(typing_context: Any, levels: Any, first: Any, second: Any) -> Any:
    """Compare 64 uint16 elements from each of two indices: one bit each, if equal and not 0."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.VectorType(ir.IntType(16), 64)
        pointers = (_pointer(context, builder, levels, args[0], index) for index in args[1:])
        a, b = (_load(builder, pointer, wide) for pointer in pointers)
        equal, set_ = builder.icmp_unsigned("==", a, b), builder.icmp_unsigned("!=", a, wide(None))
        return builder.bitcast(builder.and_(equal, set_), ir.IntType(64))

    return types.int64(levels, types.intp, types.intp), generate


@_intrinsic
def true_lanes(typing_context: Any, flags: Any, index: Any) -> Any:
    """Return 64 elements of a boolean array as one bit each."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.VectorType(ir.IntType(8), 64)
        lanes = _load(builder, _pointer(context, builder, flags, *args), wide)
        return builder.bitcast(builder.icmp_unsigned("!=", lanes, wide(None)), ir.IntType(64))

    return types.int64(flags, types.intp), generate


@_intrinsic
def count_bits(typing_context: Any, bits: Any) -> Any:
    """Return the number of set bits."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(*args)


@_intrinsic
def lowest_bit(typing_context: Any, bits: Any) -> Any:
    """Return the position of the lowest set bit."""
    return types.int64(types.int64), lambda _, builder, __, a: builder.cttz(*a, cgutils.true_bit)


@_intrinsic
def transpose_square(
    typing_context: Any, source: Any, at: Any, stride: Any, target: Any, to: Any, to_stride: Any
) -> Any:
    """Copy a 16 x 16 square, transposed. Shuffles stay within 16 bytes, where they are cheapest."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def pointer(kind: Any, place: Any, row: int, column: int) -> Any:
            array, start, step = place
            index = builder.add(builder.mul(step, step.type(row)), step.type(column))
            return _pointer(context, builder, kind, array, builder.add(start, index))

        def joined(parts: list[Any]) -> Any:
            if len(parts) == 1:
                return parts[0]
            low, high = joined(parts[: len(parts) // 2]), joined(parts[len(parts) // 2 :])
            return builder.shuffle_vector(low, high, _indices(list(range(2 * low.type.count))))

        four, fours = ir.VectorType(ir.FloatType(), 4), range(0, LANES, 4)
        zips = [
            _INTEGERS([start + k + step for start in fours for step in (0, LANES, 1, LANES + 1)])
            for k in (0, 2)
        ]
        for column in fours:
            rows = [
                joined(
                    [_load(builder, pointer(source, args[:3], k + n, column), four) for n in fours]
                )
                for k in range(4)
            ]
            for _ in range(2):
                rows = [
                    builder.shuffle_vector(rows[k], rows[k + 2], z) for k in (0, 1) for z in zips
                ]
            for k, row in enumerate(rows):
                _store(builder, pointer(target, args[3:], column + k, 0), row)

    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), generate
