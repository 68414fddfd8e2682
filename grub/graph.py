"""The similarity graph: labelled arms joined by symmetric, positive weights."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import csgraph

from grub.errors import InputError


class Graph:
    """An undirected, weighted graph whose nodes are the arms. Treat it as immutable.

    `sources` and `targets` are positions in `nodes`. Direction is ignored, a pair listed more
    than once keeps its largest weight, and self loops and zero weights make no edge.

    >>> graph = Graph(["a", "b", "c"], [0, 1, 1], [1, 0, 2], [2.0, 2.0, 1.0])
    >>> graph.n_edges
    2
    >>> graph.energy([0.0, 1.0, 3.0])  # 2 (0 - 1)² + 1 (1 - 3)²
    6.0
    """

    def __init__(
        self,
        nodes: Sequence[Hashable],
        sources: ArrayLike = (),
        targets: ArrayLike = (),
        weights: ArrayLike | None = None,
    ) -> None:
        self.nodes: Sequence[Hashable] = nodes if isinstance(nodes, range) else tuple(nodes)
        n = len(self.nodes)
        if n == 0:
            raise InputError("the graph has no nodes")
        if not isinstance(nodes, range) and len(self._positions) < n:
            repeated = Counter(self.nodes).most_common(1)[0][0]
            raise InputError(f"two nodes share the label {repeated!r}")
        u, v = np.asarray(sources, dtype=np.int64), np.asarray(targets, dtype=np.int64)
        w = np.ones(len(u)) if weights is None else _as_floats(weights, "edge weights")
        if not u.shape == v.shape == w.shape:
            raise InputError("sources, targets and weights must have the same length")
        low, high = np.minimum(u, v), np.maximum(u, v)
        if len(u) and (low.min() < 0 or high.max() >= n):
            raise InputError(f"edge ends must be positions from 0 to {n - 1}")
        bad = np.flatnonzero(~np.isfinite(w) | (w < 0))
        if len(bad):
            at = bad[0]
            raise InputError(
                f"the edge {self.nodes[u[at]]!r} – {self.nodes[v[at]]!r} has weight {w[at]}; "
                "weights are similarities, so they must be finite and not negative"
            )
        real = (low != high) & (w > 0)
        pairs, slot = np.unique(low[real] * n + high[real], return_inverse=True)
        merged = np.zeros(len(pairs))
        np.maximum.at(merged, slot, w[real])
        index = np.int32 if max(n, 2 * len(pairs)) < 2**31 else np.int64
        ends = (pairs // n).astype(index), (pairs % n).astype(index)
        upper = sparse.csr_array((merged, ends), shape=(n, n))
        self.adjacency: sparse.csr_array = (upper + upper.T).tocsr()

    def __repr__(self) -> str:
        return f"Graph({self.n_arms} nodes, {self.n_edges} edges)"

    @property
    def n_arms(self) -> int:
        return len(self.nodes)

    @property
    def n_edges(self) -> int:
        return int(self.adjacency.nnz // 2)

    def edges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each edge once, as arrays of source positions, target positions and weights."""
        upper = sparse.triu(self.adjacency, format="coo")
        return upper.row, upper.col, upper.data

    @cached_property
    def degrees(self) -> np.ndarray:
        """The total weight at each arm."""
        return np.asarray(self.adjacency.sum(axis=1), dtype=float)

    @cached_property
    def laplacian(self) -> sparse.csr_array:
        return (sparse.diags_array(self.degrees) - self.adjacency).tocsr()

    @cached_property
    def components(self) -> np.ndarray:
        """Each arm's connected component, numbered from 0."""
        return csgraph.connected_components(self.adjacency, directed=False)[1]

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the edges by position. Labels play no part."""
        digest = hashlib.sha256()
        for part in (self.adjacency.indptr, self.adjacency.indices, self.adjacency.data):
            digest.update(np.ascontiguousarray(part).data)
        return digest.hexdigest()[:32]

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {node: position for position, node in enumerate(self.nodes)}

    def position(self, node: Hashable) -> int:
        """Return where the arm with this label stands in `nodes`."""
        try:
            return self._positions[node]
        except (KeyError, TypeError):
            hint = f"; labels read from a file are text, such as {str(node)!r}"
            raise InputError(
                f"{node!r} is not an arm of the graph{hint if str(node) in self._positions else ''}"
            ) from None

    def vector(self, values: ArrayLike | Mapping[Any, float]) -> np.ndarray:
        """Return one finite number for each arm, in the order of `nodes`.

        A mapping or a pandas Series is matched by label, anything else by position.
        """
        if hasattr(values, "keys"):
            by_label: dict[Any, float] = dict(values)  # type: ignore[arg-type]
            missing = [node for node in self.nodes if node not in by_label]
            if missing:
                raise InputError(f"no value is given for the arm {missing[0]!r}")
            for label in by_label:
                self.position(label)
            values = [by_label[node] for node in self.nodes]
        vector = _as_floats(values, "the arms' values")
        if vector.shape != (self.n_arms,):
            raise InputError(f"expected one value for each of {self.n_arms} arms: {vector.shape}")
        bad = np.flatnonzero(~np.isfinite(vector))
        if len(bad):
            raise InputError(f"the value of the arm {self.nodes[bad[0]]!r} is {vector[bad[0]]}")
        return vector

    def energy(self, means: ArrayLike | Mapping[Any, float]) -> float:
        """Return μᵀLμ = Σ_edges A_ij (μ_i − μ_j)², the quantity that ε bounds."""
        mu = self.vector(means)
        u, v, w = self.edges()
        return float(np.sum(w * (mu[u] - mu[v]) ** 2))


def as_graph(graph: Any) -> Graph:
    """Return a `Graph` for a `Graph`, a networkx graph, or a square adjacency matrix."""
    if isinstance(graph, Graph):
        return graph
    if sparse.issparse(graph) or isinstance(graph, np.ndarray):
        if graph.ndim != 2 or graph.shape[0] != graph.shape[1]:
            raise InputError(f"an adjacency matrix must be square, not of shape {graph.shape}")
        entries = sparse.coo_array(graph, copy=True)
        entries.sum_duplicates()
        return Graph(range(graph.shape[0]), entries.row, entries.col, entries.data)

    import networkx as nx

    if not isinstance(graph, nx.Graph):
        raise InputError(
            "expected a grub.Graph, a networkx graph or a SciPy sparse adjacency matrix, "
            f"not {type(graph).__name__}; grub.read_graph reads a file"
        )
    position = {node: at for at, node in enumerate(graph)}
    edges = [(position[u], position[v], w) for u, v, w in graph.edges(data="weight", default=1.0)]
    return Graph(list(graph), *zip(*edges, strict=True))


def _as_floats(values: Any, what: str) -> np.ndarray:
    if np.iscomplexobj(values):
        raise InputError(f"{what} must be real numbers, not complex ones")
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers: {error}") from None
