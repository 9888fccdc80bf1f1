"""Vectors of eight numbers, and bit counts, for kernels.

Short loops of unknown length defeat the compiler's own vectoriser. These operations are plain LLVM
vector code, which it maps to AVX-512, AVX2 or NEON as the machine allows. Indices are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic
from numba.extending import models, overload, register_model

LANES = 8

intrinsic: Callable[..., Any] = _intrinsic
_INT32 = ir.IntType(32)


class Vector(types.Type):
    """The Numba type of `LANES` numbers in a register."""

    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    element = context.get_data_type(array_type.dtype)
    return builder.bitcast(builder.gep(data, [index]), ir.VectorType(element, LANES).as_pointer())


def _repeat(builder: Any, value: Any) -> Any:
    blank = ir.Constant(ir.VectorType(value.type, LANES), ir.Undefined)
    first = builder.insert_element(blank, value, _INT32(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(_INT32, LANES), None))


def _call(builder: Any, name: str, arguments: Any) -> Any:
    kind = arguments[0].type
    signature = ir.FunctionType(kind, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _greater(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
    compare = builder.fcmp_ordered if vector.dtype == types.float64 else builder.icmp_signed
    return compare(">", left, right)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """array.flat[index : index + 8] of a contiguous array."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *values), align=1)

    return Vector(array.dtype)(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """array.flat[index : index + 8] = vector."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, array, *values[:2]), align=1)

    return types.void(array, types.intp, Vector(array.dtype)), build


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """The number in every lane."""
    number = types.unliteral(number)
    return Vector(number)(number), lambda context, builder, _, values: _repeat(builder, values[0])


@intrinsic
def gather(_: Any, table: Any, indices: Any) -> Any:
    """table[indices]."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(table)(context, builder, values[0]).data
        result = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
        for lane in map(_INT32, range(LANES)):
            item = builder.load(builder.gep(data, [builder.extract_element(values[1], lane)]))
            result = builder.insert_element(result, item, lane)
        return result

    return Vector(table.dtype)(table, indices), build


@intrinsic
def fma(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend, for floats."""
    return left(left, right, addend), lambda _, builder, __, values: _call(
        builder, "llvm.fmuladd.v8f64", values
    )


@intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    """The square root of each lane."""
    return vector(vector), lambda _, builder, __, values: _call(builder, "llvm.sqrt.v8f64", values)


@intrinsic
def log(_: Any, vector: Any) -> Any:
    """The natural logarithm of each lane, at the cost of eight scalar ones."""
    return vector(vector), lambda _, builder, __, values: _call(builder, "llvm.log.v8f64", values)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """The larger of each pair of lanes."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.select(_greater(builder, left, *values), *values)

    return left(left, right), build


@intrinsic
def without_bit(_: Any, vector: Any, bit: Any) -> Any:
    """Lane i takes lane i & ~bit, for a constant bit of 1, 2 or 4."""
    if not isinstance(bit, types.IntegerLiteral):
        return None
    order = ir.Constant(ir.VectorType(_INT32, LANES), [lane & ~bit.literal_value for lane in range(LANES)])
    return vector(vector, bit), lambda _, builder, __, values: builder.shuffle_vector(
        values[0], values[0], order
    )


@intrinsic
def mark_greater(_: Any, marks: Any, index: Any, mark: Any, left: Any, right: Any) -> Any:
    """marks[index + i] = mark, in each lane i where left > right."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        pointer = _pointer(context, builder, marks, *values[:2])
        better = _greater(builder, left, *values[3:])
        marked = builder.select(better, _repeat(builder, values[2]), builder.load(pointer, align=1))
        builder.store(marked, pointer, align=1)

    return types.void(marks, types.intp, marks.dtype, left, right), build


@intrinsic
def add_at_bits(_: Any, sums: Any, bits: Any, addend: Any) -> Any:
    """sums + addend in each lane i where bit i of a byte is set, and sums in the others."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        chosen = builder.bitcast(values[1], ir.VectorType(ir.IntType(1), LANES))
        return builder.select(chosen, builder.add(values[0], values[2]), values[0])

    return sums(sums, types.uint8, sums), build


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """The number of ones in a 64-bit word."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest one in a 64-bit word; 64 if there is none."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], cgutils.false_bit)


@intrinsic
def highest_bit(_: Any, word: Any) -> Any:
    """The position of the highest one in a 64-bit word; -1 if there is none."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.sub(values[0].type(63), builder.ctlz(values[0], cgutils.false_bit))

    return types.int64(types.int64), build


def _define(symbol: Any, on_floats: str, on_integers: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        name = on_floats if left.dtype == types.float64 else on_integers
        return left(left, right), lambda _, builder, __, values: getattr(builder, name)(*values)

    @overload(symbol, jit_options={"forceinline": True})
    def on_vectors(left, right):  # type: ignore[no-untyped-def]  # Numba compares the two signatures
        if isinstance(left, Vector) and left == right:
            return lambda left, right: apply(left, right)


_define(operator.add, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv", "sdiv")
_define(operator.and_, "", "and_")
_define(operator.rshift, "", "ashr")
