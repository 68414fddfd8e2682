"""Two pieces of LLVM code, for the loops that Numba would not vectorise well unaided."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen
from numba.extending import intrinsic

_inline_code: Any = intrinsic  # callers leave out `context`, which type checkers cannot know

_LANES = 8 if "+avx512f" in codegen.get_host_cpu_features() else 4
ROWS, COLUMNS = 4, 2 * _LANES


@_inline_code
def larger(context: Any, first: Any, second: Any) -> Any:
    """`max` of two floats that are not NaN. A loop over the built-in one stays scalar."""

    def generate(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
        is_first = builder.fcmp_ordered(">", *pair, flags=["fast"])
        return builder.select(is_first, *pair, flags=["fast"])

    return types.float64(types.float64, types.float64), generate


@_inline_code
def lower_tile(
    context: Any, square: Any, aside: Any, stride: Any, pending: Any, row: Any, column: Any
) -> Any:
    """Subtract Σ_p aside[p, i] aside[p, j] from the tile of `square` at (row, column).

    A large step spends most of its time here, so the tile stays in vector registers. BLAS has
    the operation, but OpenBLAS leaves half of the vector width unused on some processors.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        square, aside = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:2], arguments, strict=False)
        )
        stride, pending, row, column = arguments[2:]
        vector = ir.VectorType(ir.DoubleType(), _LANES)
        first_lane = ir.Constant(ir.VectorType(cgutils.int32_t, _LANES), None)

        def at(base: Any, index: Any, plus: int) -> Any:
            return builder.gep(base, [builder.add(index, index.type(plus))])

        def vectors(base: Any) -> list[Any]:
            starts = (at(base, column, lane) for lane in range(0, COLUMNS, _LANES))
            return [builder.bitcast(start, vector.as_pointer()) for start in starts]

        def line(base: Any, index: Any) -> Any:
            return builder.gep(base, [builder.mul(index, stride)])

        targets = [vectors(line(square, builder.add(row, row.type(i)))) for i in range(ROWS)]
        sums = [[cgutils.alloca_once_value(builder, vector(None)) for _ in t] for t in targets]
        with cgutils.for_range(builder, pending) as loop:
            u = line(aside, loop.index)
            across = [builder.load(pointer, align=8) for pointer in vectors(u)]
            for i in range(ROWS):
                down = builder.insert_element(
                    vector(None), builder.load(at(u, row, i)), row.type(0)
                )
                down = builder.shuffle_vector(down, down, first_lane)
                for total, value in zip(sums[i], across, strict=True):
                    product = builder.fmul(down, value, flags=["contract"])
                    builder.store(
                        builder.fadd(builder.load(total), product, flags=["contract"]), total
                    )
        for pointers, totals in zip(targets, sums, strict=True):
            for pointer, total in zip(pointers, totals, strict=True):
                lowered = builder.fsub(builder.load(pointer, align=8), builder.load(total))
                builder.store(lowered, pointer, align=8)
        return context.get_dummy_value()

    return types.void(square, aside, *[types.intp] * 4), generate
