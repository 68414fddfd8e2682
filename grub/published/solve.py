"""The direct solve: C = (diag(N) + ρL)⁻¹ and μ̂ = C x, for one block.

Cholesky loses N in the rounding of ρL once ρ is large or the weights are uneven. Here the matrix
is kept as edge weights and counts, and each pivot is their sum. Nothing is ever subtracted, so
every entry of C has a small relative error however ill-conditioned the matrix is.
"""

import numpy as np
from scipy import sparse

from grub.compiled import lean

_SWEPT_SIZE = 64
_HEAVIEST = 1e100  # a lighter edge is always safe, and this one cannot overflow
_NEGLIGIBLE = 1e-140  # squares of smaller entries are subnormal, which is slow


class Solver:
    """Solves induced subgraphs of one graph."""

    def __init__(self, adjacency: sparse.csr_array, rho: float) -> None:
        self._edges = adjacency.indptr, adjacency.indices, adjacency.data
        self._rho = rho
        self._place = np.full(adjacency.shape[0], -1)

    def weights(self, arms: np.ndarray) -> np.ndarray:
        """Return ρ times the edge weights among `arms`, as a dense matrix."""
        weights = np.zeros((len(arms), len(arms)))
        _gather(*self._edges, self._rho, arms, self._place, weights)
        return weights

    def __call__(
        self, arms: np.ndarray, counts: np.ndarray, sums: np.ndarray, wanted: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return μ̂ and C for the first `wanted` of `arms`, which must be connected and pulled.

        >>> solve = Solver(sparse.csr_array([[0.0, 1.0], [1.0, 0.0]]), rho=2.0)
        >>> solve(np.array([0, 1]), np.array([1.0, 0.0]), np.array([3.0, 0.0]), wanted=2)
        (array([3., 3.]), array([[1. , 1. ],
               [1. , 1.5]]))
        """
        weights = self.weights(arms)
        if wanted < len(arms):
            _, reach, weights, counts = _fold(weights, counts, wanted)
            sums = sums[:wanted] + sums[wanted:] @ reach
        covariance = _inverse(weights, counts)
        covariance[covariance < _NEGLIGIBLE] = 0.0
        return covariance @ sums, covariance


def _fold(weights: np.ndarray, counts: np.ndarray, kept: int) -> tuple[np.ndarray, ...]:
    """Eliminate all but the first `kept` arms.

    Returns the inverse for the eliminated arms, their weights on the kept arms' values, and the
    edge weights and counts of the Schur complement.
    """
    across = weights[kept:, :kept]
    inner = _inverse(weights[kept:, kept:], counts[kept:] + across.sum(axis=1))
    reach = inner @ across
    folded = across.T @ reach
    folded += weights[:kept, :kept]
    return inner, reach, folded, counts[:kept] + counts[kept:] @ reach


def _inverse(weights: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Invert diag(counts) plus the Laplacian of `weights`, whose diagonal is ignored."""
    if len(counts) <= _SWEPT_SIZE:
        inverse = weights.copy()
        _sweep(inverse, counts.copy())
        return inverse
    half = len(counts) // 2
    inner, reach, folded, folded_counts = _fold(weights, counts, half)
    inverse = np.empty(weights.shape)
    inverse[:half, :half] = outer = _inverse(folded, folded_counts)
    inverse[half:, :half] = across = reach @ outer
    inverse[:half, half:] = across.T
    np.add(inner, across @ reach.T, out=inverse[half:, half:])
    return inverse


@lean
def _sweep(matrix: np.ndarray, counts: np.ndarray) -> None:
    """Turn edge weights into the inverse, in place, by Gauss–Jordan elimination."""
    size = len(counts)
    for k in range(size):
        row = matrix[k]
        pivot = counts[k]
        for j in range(k + 1, size):
            pivot += row[j]
        for i in range(size):
            if i != k:
                other = matrix[i]
                share = other[k] / pivot
                for j in range(size):
                    other[j] += share * row[j]
                other[k] = share
                counts[i] += share * counts[k]
        row[k] = 1.0
        for j in range(size):
            row[j] /= pivot


@lean
def _gather(
    starts: np.ndarray,
    neighbours: np.ndarray,
    data: np.ndarray,
    rho: float,
    arms: np.ndarray,
    place: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Write ρ times the weights among `arms`. `place` is −1 everywhere, before and after."""
    for i in range(len(arms)):
        place[arms[i]] = i
    for i in range(len(arms)):
        first, end = starts[arms[i]], starts[arms[i] + 1]
        if end - first <= 16 * len(arms):
            for edge in range(first, end):
                if place[neighbours[edge]] >= 0:
                    weights[i, place[neighbours[edge]]] = min(rho * data[edge], _HEAVIEST)
            continue
        for j in range(len(arms)):  # a hub relays for many blocks, so bisect its sorted row
            edge, above = first, end
            while above - edge > 1:
                middle = edge + (above - edge) // 2
                edge, above = (middle, above) if neighbours[middle] <= arms[j] else (edge, middle)
            if neighbours[edge] == arms[j]:
                weights[i, j] = min(rho * data[edge], _HEAVIEST)
    for i in range(len(arms)):
        place[arms[i]] = -1
