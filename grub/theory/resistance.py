"""Resistance distances r(i, j) = (e_i − e_j)ᵀL⁺(e_i − e_j), and the influence factors."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from grub import cache, compiled
from grub.errors import TooLargeError
from grub.graph import Graph, as_graph

MAX_RESISTANCE_ARMS = 5_000


def resistance_distance(graph: Any, first: Hashable, second: Hashable) -> float:
    """Return r between two arms, given by label. It is infinite across components.

    >>> import networkx as nx
    >>> resistance_distance(nx.cycle_graph("abcd"), "a", "b")  # 1 in parallel with 3
    0.75
    """
    graph = as_graph(graph)
    return float(resistances_from(graph, graph.position(first))[graph.position(second)])


def resistance_matrix(graph: Any) -> np.ndarray:
    """Return r for every pair of arms, in the order of the graph's nodes.

    >>> import networkx as nx
    >>> resistance_matrix(nx.path_graph(3))[0]
    array([0., 1., 2.])
    """
    graph = as_graph(graph)
    _check_size(graph.n_arms, "the graph")
    matrix = np.full((graph.n_arms, graph.n_arms), np.inf)
    np.fill_diagonal(matrix, 0.0)
    for members, block in _blocks(graph):
        matrix[np.ix_(members, members)] = block
    return matrix


def influence_factors(graph: Any) -> np.ndarray:
    """Return I_j = 1 / max r(i, j) over j's component, and 0 for an isolated arm.

    >>> import networkx as nx
    >>> influence_factors(nx.path_graph(3))
    array([0.5, 1. , 0.5])
    """
    return cache.shared(as_graph(graph), "influence", _influence)["factors"].copy()


def resistances_from(graph: Graph, position: int) -> np.ndarray:
    """Return r from the arm at this position to every arm."""
    members = np.flatnonzero(graph.components == graph.components[position])
    row = np.full(graph.n_arms, np.inf)
    row[members] = _connected(graph.adjacency[members][:, members])[members.searchsorted(position)]
    return row


def _influence(graph: Graph) -> cache.Arrays:
    factors = np.zeros(graph.n_arms)
    for members, block in _blocks(graph):
        factors[members] = 1 / block.max(axis=1)
    return {"factors": factors}


def _blocks(graph: Graph) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the arms and the resistances of each component that has an edge."""
    sizes = np.bincount(graph.components)
    _check_size(sizes.max(), "a component")
    order = np.argsort(graph.components, kind="stable")
    grouped = graph.adjacency[order][:, order]
    for end, size in zip(np.cumsum(sizes)[sizes > 1], sizes[sizes > 1], strict=True):
        span = slice(end - size, end)
        yield order[span], _connected(grouped[span, span])


def _connected(adjacency: sparse.csr_array) -> np.ndarray:
    _check_size(adjacency.shape[0], "a component")
    return _eliminate(adjacency.toarray())


def _check_size(arms: int, what: str) -> None:
    if arms > MAX_RESISTANCE_ARMS:
        raise TooLargeError(
            f"exact resistances are limited to {MAX_RESISTANCE_ARMS:,} arms and {what} has "
            f"{arms:,}; use a sample of the graph"
        )


@compiled.kernel(fastmath={"reassoc", "contract"})
def _eliminate(table: np.ndarray) -> np.ndarray:
    """Turn a connected graph's weights into its resistances, in place.

    Remove the arms one by one (the star-mesh transform), then put them back. An arm k that left
    with total weight d, in shares p over the arms that remained, has

        r(k, j) = 1/d + Σ_a p_a r(a, j) − ½ Σ_ab p_a p_b r(a, b)

    No step subtracts nearly equal numbers, so unlike L⁺ this stays accurate for any weights.
    """
    n = len(table)
    totals = np.ones(n)
    for k in range(n - 1, 0, -1):
        weights = table[k, :k].copy()
        totals[k] = weights.sum()
        for a in range(k):
            table[k, a] = share = weights[a] / totals[k]
            if share > 0:
                row = table[a]
                for b in range(a):
                    row[b] += share * weights[b]
    for k in range(1, n):
        shares, mixed = table[k, :k], np.zeros(k)
        for a in range(k):
            share, row = shares[a], table[a]
            if share > 0:
                for j in range(k):
                    mixed[j] += share * row[j]
        offset = 1 / totals[k] - 0.5 * (shares * mixed).sum()
        for j in range(k):
            table[k, j] = table[j, k] = mixed[j] + offset
    return table
