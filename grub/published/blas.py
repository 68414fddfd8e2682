"""SciPy's BLAS and LAPACK, callable from cached kernels.

Numba's own `np.dot` cannot update a matrix in place, use symmetry or take a leading dimension.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

# A row-major lower triangle is Fortran's upper one.
UPPER, PLAIN, TRANSPOSED, VECTORS, BY_INDEX = (np.uint8(ord(letter)) for letter in "UNTVI")


def _routine(library: str, name: str) -> Any:
    """Return a routine that takes Fortran's arguments in order. An array stands for its start."""
    symbol = f"grub_{name}"  # cached code finds a named symbol again, but not an address
    binding.add_symbol(symbol, get_cython_function_address(f"scipy.linalg.{library}", name))

    def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
        pointers = []
        for kind, value in zip(
            signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True
        ):
            if isinstance(kind, types.Array):
                pointer = context.make_array(kind)(context, builder, value).data
            else:
                if value.type == ir.IntType(64):
                    value = builder.trunc(value, cgutils.int32_t)
                pointer = cgutils.alloca_once_value(builder, value)
            pointers.append(builder.bitcast(pointer, cgutils.voidptr_t))
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        builder.call(cgutils.get_or_insert_function(builder.module, prototype, symbol), pointers)
        return context.get_dummy_value()

    @intrinsic
    def routine(context: Any, *arguments: Any) -> Any:
        return types.void(types.StarArgTuple.from_types(arguments)), generate

    return routine


dgemv = _routine("cython_blas", "dgemv")
dsymv = _routine("cython_blas", "dsymv")
dstevx = _routine("cython_lapack", "dstevx")
