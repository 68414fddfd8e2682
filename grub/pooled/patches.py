"""Connected subgraphs, each with its exact resistances, that together hold every arm.

If the graph fits in one block, the patches are its components. Otherwise it is cut into blocks,
and each block borrows the outside arms that matter most to it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse import csgraph
from tqdm import tqdm

from grub.blocks import partition
from grub.graph import Graph

_LEAST_BORROWED_SHARE = 0.05  # of one arm's degree, summed over the block
_LIGHTEST_EDGE = 1e-8  # of the largest degree; lighter ones would spoil the factorisation
_LEAST_WEIGHT = 1e-30  # keeps resistances within single precision
_UNIT_ROUNDOFF = np.finfo(float).eps / 2


class Patch(NamedTuple):
    """A connected subgraph. A true resistance r is within `relative` r + `absolute` of ours."""

    arms: np.ndarray  # the block's own arms first, then the borrowed ones
    n_own: int
    resistance: np.ndarray
    relative: float
    absolute: float


def patches(graph: Graph, block_arms: int, unit: float = 1.0) -> Iterator[Patch]:
    """Yield every patch that has at least two arms of its own, with weights divided by `unit`."""
    blocks = _groups(partition(graph, block_arms))
    for own in tqdm(blocks, "Measuring the graph", unit="block", delay=3, leave=False):
        arms = np.concatenate([own, _borrowed(graph, own, block_arms)])
        weights = graph.adjacency[arms][:, arms]
        weights.data /= unit
        lightest = max(_LIGHTEST_EDGE * weights.sum(axis=1).max(), _LEAST_WEIGHT)
        weights.data[weights.data < lightest] = 0
        weights.eliminate_zeros()
        for part in _groups(csgraph.connected_components(weights, directed=False)[1]):
            n_own = int(np.searchsorted(part, len(own)))
            if n_own >= 2:
                yield Patch(arms[part], n_own, *_resistances(weights[part][:, part]))


def _groups(labels: np.ndarray) -> list[np.ndarray]:
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])


def _borrowed(graph: Graph, own: np.ndarray, most: int) -> np.ndarray:
    """Return the outside arms that carry the largest share of the block's degrees."""
    rows = graph.adjacency[own].tocoo()
    neighbours, slot = np.unique(rows.col, return_inverse=True)
    share = np.bincount(slot, rows.data / graph.degrees[own][rows.row], len(neighbours))
    share[np.isin(neighbours, own)] = 0
    best = np.argsort(-share, kind="stable")[:most]
    return neighbours[best[share[best] >= _LEAST_BORROWED_SHARE]]


def _resistances(weights: sparse.csr_array) -> tuple[np.ndarray, float, float]:
    """Return all resistance distances of a connected graph, and their rounding errors."""
    degrees = weights.sum(axis=1)
    ground = degrees.argmax()
    laplacian = (-weights).toarray(order="F")
    np.fill_diagonal(laplacian, degrees)
    laplacian[ground, :] = laplacian[:, ground] = 0
    laplacian[ground, ground] = 1
    factor, failed = lapack.dpotrf(laplacian, overwrite_a=True)
    inverse, singular = lapack.dpotri(factor, overwrite_c=True)
    if failed or singular:
        raise FloatingPointError("a grounded Laplacian could not be factorised")
    inverse[ground, ground] = 0
    to_ground = inverse.diagonal().copy()
    inverse *= -2  # the upper triangle alone
    inverse += to_ground[:, None]
    resistance = np.add(inverse, inverse.T, order="C")
    np.fill_diagonal(resistance, 0)
    absolute = 16 * len(degrees) * _UNIT_ROUNDOFF * to_ground.max()
    return resistance, absolute * degrees[ground], absolute
