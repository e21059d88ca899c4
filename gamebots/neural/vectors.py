"""SIMD vectors for kernels.

LLVM does not keep a tile of sums in registers by itself, and BLAS cannot fuse the bias or the activation
into a product. These few operations let a kernel say so in plain Python, on any processor.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

NARROW = 16  # floats; every padded width is a multiple of it
# Four rows of wide sums must fit in the registers.
WIDE = 64 if binding.get_host_cpu_features().get("avx512f") else NARROW


class Vector(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(name=f"Vector({lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.FloatType(), vector.lanes))


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, of: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset], inbounds=True), of.as_pointer())


@intrinsic(prefer_literal=True)
def load(typer: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """`lanes` floats from a contiguous array's flat `offset` on. `lanes` is a constant."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, array, args[0], args[1], vector), align=4)

    return Vector(lanes.literal_value)(array, types.intp, lanes), generate


@intrinsic
def store(typer: Any, array: Any, offset: Any, vector: Any, floor: Any) -> Any:
    """Write a vector, with every value raised to at least `floor`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        floors = _broadcast(builder, args[3], args[2].type)
        raised = builder.select(builder.fcmp_ordered("<", args[2], floors), floors, args[2])
        builder.store(raised, _address(context, builder, array, args[0], args[1], raised.type), align=4)

    return types.void(array, types.intp, vector, types.float32), generate


@intrinsic
def add_scaled(typer: Any, total: Any, vector: Any, array: Any, offset: Any) -> Any:
    """`total + vector * array.flat[offset]`"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        factor = builder.load(_address(context, builder, array, args[2], args[3], ir.FloatType()))
        kind = args[0].type
        fused = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(kind, [kind] * 3), f"llvm.fmuladd.v{kind.count}f32"
        )
        return builder.call(fused, [_broadcast(builder, factor, kind), args[1], args[0]])

    return total(total, vector, array, types.intp), generate


def _broadcast(builder: Any, value: Any, kind: Any) -> Any:
    index = ir.IntType(32)
    first = builder.insert_element(kind(ir.Undefined), value, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, kind.count)(None))
