"""Cutting a large graph into blocks that are small enough for dense algebra.

Dropping edges never raises the energy, so whatever is proved on a block holds on the whole graph
with the same ε.
"""

from functools import partial

import numpy as np

from grub import cache
from grub.graph import Graph

_WEIGHT_STEPS = 1000  # METIS takes whole weights


def partition(graph: Graph, size: int) -> np.ndarray:
    """Return each arm's block. Blocks have about `size` arms and little weight between them."""
    if graph.n_arms <= size:
        return np.zeros(graph.n_arms, dtype=np.int64)
    return cache.shared(graph, f"blocks{size}", partial(_partition, size=size))["block"]


def _partition(graph: Graph, size: int) -> cache.Arrays:
    import pymetis

    if graph.n_edges == 0:
        return {"block": np.arange(graph.n_arms) // size}
    adjacency, index = graph.adjacency, pymetis.zero_copy_dtype()
    # Weights count relative to their two ends, so that a light region keeps its structure.
    heaviest = np.sqrt(adjacency.max(axis=1).toarray().ravel())
    ends = np.repeat(heaviest, np.diff(adjacency.indptr)) * heaviest[adjacency.indices]
    parts = pymetis.part_graph(
        -(-graph.n_arms // size),
        pymetis.CSRAdjacency(adjacency.indptr.astype(index), adjacency.indices.astype(index)),
        eweights=np.ceil(_WEIGHT_STEPS * adjacency.data / ends).astype(index),
        options=pymetis.Options(seed=0),
    )
    return {"block": np.unique(parts.vertex_part, return_inverse=True)[1]}
