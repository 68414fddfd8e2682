"""The top eigenpair of a block's covariance, for JVM-O."""

import math
from typing import Any

import numpy as np

from grub.published.blas import BY_INDEX, PLAIN, TRANSPOSED, VECTORS, dgemv, dstevx
from grub.published.updates import inner, multiply

_FEWEST_STEPS = 3
_EXHAUSTED = 1e-13  # a new direction this short, beside the eigenvalue, is rounding


@inner
def top_eigenpair(
    matrix: np.ndarray, block: Any, tolerance: float, vector: np.ndarray, work: np.ndarray
) -> float:
    """Write the top eigenvector v of C into `vector`, and return its eigenvalue λ.

    Lanczos runs until |Cv − λv| ≤ tolerance · λ, or until it spans the block and is exact. C has
    no negative entry, so neither has v, and the constant start cannot miss it.
    """
    size = block.size
    diagonal, beside, ritz = work, work[size:], work[2 * size :]
    scratch, basis = work[3 * size :], work[19 * size :]
    for j in range(size):
        basis[j] = 1.0 / math.sqrt(size)
    steps, due, value = 0, _FEWEST_STEPS, 0.0
    while True:
        new = basis[(steps + 1) * size :]
        multiply(matrix, block, basis[steps * size :], new, scratch)
        diagonal[steps] = 0.0
        for _ in range(2):  # the second pass removes what rounding left
            dgemv(TRANSPOSED, size, steps + 1, 1.0, basis, size, new, 1, 0.0, scratch, 1)
            dgemv(PLAIN, size, steps + 1, -1.0, basis, size, scratch, 1, 1.0, new, 1)
            diagonal[steps] += scratch[steps]
        length = 0.0
        for j in range(size):
            length += new[j] * new[j]
        beside[steps] = length = math.sqrt(length)
        steps += 1
        exact = steps == size or length <= _EXHAUSTED * diagonal[0]
        if exact or steps >= due:
            value = _top_of_tridiagonal(diagonal, beside, steps, ritz, scratch)
            if exact or length * abs(ritz[steps - 1]) <= tolerance * value:
                break
            due = steps + steps // 4 + (1 if tolerance > 1e-6 else 4)  # a test costs several steps
        for j in range(size):
            new[j] /= length
    dgemv(PLAIN, size, steps, 1.0 / value, basis, size, ritz, 1, 0.0, new, 1)
    # One more product gives the small entries of v their relative accuracy. Without it, the
    # error at a well-known arm could outscore an arm of huge variance for ever.
    multiply(matrix, block, new, vector, scratch)
    return value


@inner
def _top_of_tridiagonal(
    diagonal: np.ndarray, beside: np.ndarray, n: int, vector: np.ndarray, work: np.ndarray
) -> float:
    d, e, values, real = work, work[n:], work[2 * n :], work[3 * n :]
    whole, failed, found, info = work[8 * n :], work[13 * n :], work[14 * n :], work[15 * n :]
    for j in range(n):
        d[j], e[j] = diagonal[j] / diagonal[0], beside[j] / diagonal[0]
    info[0] = 0.0  # LAPACK writes an integer here, and zero has the same bits either way
    dstevx(
        VECTORS, BY_INDEX, n, d, e, 0.0, 0.0, n, n, 0.0, found, values, vector, n,
        real, whole, failed, info,
    )  # fmt: skip
    if info[0] != 0.0:
        raise ArithmeticError("the top eigenvector did not converge")
    return values[0] * diagonal[0]
