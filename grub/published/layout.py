"""The blocks on which GRUB keeps a dense covariance.

On the dense path the blocks are the connected components. The sparse path cuts large components
into parts, and lends each part the outside arms that tie it together best, as unpulled *relays*.
A block with its relays is a subgraph, so its energy is at most ε and its widths are valid.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from tqdm import tqdm

from grub import cache
from grub.algorithm import GraphSize
from grub.blocks import partition
from grub.errors import TooLargeError, unknown_choice
from grub.graph import Graph
from grub.published.solve import Solver
from grub.settings import whole_number

PATHS = ("auto", "dense", "sparse")
DENSE_LIMIT = 4096  # arms in a component
MAX_BYTES = 16 * 2**30
_ENTRIES = 2**28  # of covariance, over all blocks
_BLOCK_SIZES = (128, 1024)
_LIGHTEST = 1e-60  # variances across lighter edges could overflow


class Layout(NamedTuple):
    """Each arm's block, and block b's relays, `relays[relay_starts[b] : relay_starts[b + 1]]`."""

    block: np.ndarray
    relays: np.ndarray
    relay_starts: np.ndarray


def cut_size(size: GraphSize, path: str, block_size: int | None) -> int | None:
    """Return the size of the parts that the graph is cut into, or None for the dense path."""
    if path not in PATHS:
        raise unknown_choice("path", path, PATHS)
    if block_size is None:
        block_size = int(np.clip(_ENTRIES // size.arms, *_BLOCK_SIZES))
    block_size = whole_number("block_size", block_size, 2, DENSE_LIMIT)
    fits = (
        size.largest_component <= DENSE_LIMIT and _entries(size, size.largest_component) <= _ENTRIES
    )
    if path == "dense" or (path == "auto" and fits) or size.largest_component <= block_size:
        return None
    return block_size


def memory(size: GraphSize, cut: int | None) -> int:
    """Return about how many bytes GRUB needs, or refuse a graph that needs over `MAX_BYTES`."""
    block = size.largest_component if cut is None else cut
    solved = block if cut is None else 2 * cut
    needed = 8 * (_entries(size, block + 80) + 4 * solved**2) + 400 * size.arms + 100 * size.edges
    if needed > MAX_BYTES:
        fix = "path='sparse'" if cut is None and size.edges else "grub_pooled or a smaller graph"
        raise TooLargeError(
            f"GRUB would need {needed / 2**30:,.0f} GiB for {size.arms:,} arms, and its limit is "
            f"{MAX_BYTES // 2**30} GiB; use {fix}"
        )
    return needed


def _entries(size: GraphSize, block: int) -> int:
    """Bound the covariance entries of the arms that have edges."""
    return min(size.arms, 2 * size.edges) * block


def lay_out(graph: Graph, cut: int | None) -> Layout:
    """Return the components as blocks, with those of over `cut` arms cut to about that size."""
    if graph.n_edges and graph.adjacency.data.min() < _LIGHTEST:
        sources, targets, weights = graph.edges()
        kept = np.where(weights < _LIGHTEST, 0.0, weights)
        graph = Graph(range(graph.n_arms), sources, targets, kept)
    if cut is None:
        starts = np.zeros(graph.components.max() + 2, dtype=np.int64)
        return Layout(graph.components, np.zeros(0, dtype=np.int64), starts)
    return Layout(**cache.shared(graph, f"grub-blocks-{cut}", partial(_cut, size=cut)))


def _cut(graph: Graph, size: int) -> cache.Arrays:
    large = np.bincount(graph.components)[graph.components] > size
    block = np.empty(graph.n_arms, dtype=np.int64)
    whole, block[~large] = np.unique(graph.components[~large], return_inverse=True)
    relays = [np.zeros(0, dtype=np.int64)] * len(whole)

    arms = np.flatnonzero(large)
    label = partition(graph, size)[arms]
    order = np.argsort(label, kind="stable")
    parts = np.split(arms[order], np.flatnonzero(np.diff(label[order])) + 1) if len(arms) else []
    # METIS only tries to balance, and memory is planned for blocks of about `size`.
    parts = [
        own for part in parts for own in np.array_split(part, len(part) // (size + size // 4) + 1)
    ]
    solver = Solver(graph.adjacency, rho=1.0)
    for own in tqdm(parts, desc="Cutting the graph", delay=3, leave=False):
        outside = _best_relays(graph, own, size)
        joined = sparse.csr_array(solver.weights(np.concatenate([own, outside])) > 0)
        count, piece = csgraph.connected_components(joined, directed=False)
        block[own] = len(relays) + piece[: len(own)]
        relays += [outside[piece[len(own) :] == index] for index in range(count)]
    starts = np.cumsum([0, *map(len, relays)])
    return {"block": block, "relays": np.concatenate(relays), "relay_starts": starts}


def _best_relays(graph: Graph, own: np.ndarray, count: int) -> np.ndarray:
    """Return the neighbours of `own` that carry the largest shares of its arms' degrees."""
    rows = graph.adjacency[own].tocoo()
    leaving = own[np.searchsorted(own, rows.col) % len(own)] != rows.col  # `own` is sorted
    neighbours, index = np.unique(rows.col[leaving], return_inverse=True)
    shares = np.bincount(index, (rows.data / graph.degrees[own][rows.row])[leaving])
    return neighbours[np.argsort(-shares, kind="stable")[:count]].astype(np.int64)
