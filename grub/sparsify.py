"""Spectral sparsification by effective resistance (Spielman and Srivastava).

A sparsifier with (1 − η) L ⪯ H ⪯ (1 + η) L has nearly the same energy for all means. The edges are
drawn at random and η is then measured, so the sample can be far smaller than the worst case asks.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from grub.graph import Graph, as_graph
from grub.settings import number, whole_number
from grub.theory import spectral

FAILURE_CHANCE = 1e-9
_BAND = 1e6  # edges whose weights differ by more than this are sparsified apart
_ROUNDING = 1e-4  # added to a measured distortion
_FIRST_RATE = 2.0  # times 1/η²: the least that a large clique needs


@dataclass(frozen=True)
class Sparsified:
    """A graph with fewer edges, whose Laplacian H stands in for the original L.

    Attributes:
        graph: The same nodes and components, with some of the edges, reweighted.
        edges_kept: The share of the edges that remain.
        eta: The measured η, for which (1 − η) L ⪯ H ⪯ (1 + η) L.
        epsilon_factor: H ⪯ factor · L, so a valid ε times this is valid on `graph`.
        failure_chance: The chance that `eta` or `epsilon_factor` is too low. Subtract it from δ.
            It is 0 unless a component of over 1,500 arms was thinned.
    """

    graph: Graph
    edges_kept: float
    eta: float
    epsilon_factor: float
    failure_chance: float


def sparsify(graph: Any, eta: float, seed: int = 0) -> Sparsified:
    """Return a sparsifier whose measured distortion is at most `eta`.

    An edge stays with probability p = min(1, rate · weight · resistance), at 1/p times its weight.
    The rate grows until the distortion is met, so a graph with nothing to spare comes back whole.

    >>> import networkx as nx
    >>> thin = sparsify(nx.complete_graph(200), eta=0.5)
    >>> thin.edges_kept < 0.15, thin.eta <= 0.5, thin.epsilon_factor <= 1.5
    (True, True, True)
    >>> sparsify(nx.path_graph(200), eta=0.5).edges_kept
    1.0
    """
    graph = as_graph(graph)
    eta = number("eta", eta, "a number above 0 and below 1", lambda x: 0 < x < 1)
    whole_number("seed", seed, 0, 2**64)
    rng = np.random.default_rng(int(seed))
    sources, targets, original = graph.edges()
    weights = original.copy()
    low, high, failure_chance = 1.0, 1.0, 0.0
    # L is the sum of its pieces' Laplacians, so a bound that holds for each holds for the whole.
    pieces = list(_pieces(graph, eta)) if eta > _ROUNDING else []
    for edges in tqdm(pieces, "Sparsifying", delay=3, leave=False):
        arms, ends = np.unique(np.r_[sources[edges], targets[edges]], return_inverse=True)
        piece = Graph(range(len(arms)), ends[: len(edges)], ends[len(edges) :], original[edges])
        if thinned := _thin(piece, eta, rng, FAILURE_CHANCE / len(pieces)):
            weights[edges], (least, most) = thinned
            low, high = min(low, least - _ROUNDING), max(high, most + _ROUNDING)
            if piece.n_arms > spectral.EXACT_ARMS:
                failure_chance = FAILURE_CHANCE
    if weights.all():
        return Sparsified(graph, 1.0, 0.0, 1.0, 0.0)
    result = Graph(graph.nodes, sources, targets, weights)
    kept = result.n_edges / graph.n_edges
    return Sparsified(result, kept, max(1 - low, high - 1), high, failure_chance)


def _pieces(graph: Graph, eta: float) -> Iterator[np.ndarray]:
    """Yield the edges, in order, of each connected piece that may have some to spare.

    The weights of a piece lie within one band, which keeps its eigenvalues accurate.
    """
    sources, targets, weights = graph.edges()
    sizes = np.log(weights) / np.log(_BAND)
    bands = np.ceil(sizes.max(initial=-np.inf) - sizes - 1e-9).clip(min=1)
    for band in np.unique(bands):
        edges = np.flatnonzero(bands == band)
        layer = Graph(range(graph.n_arms), sources[edges], targets[edges], weights[edges])
        homes = layer.components[sources[edges]]
        spare = _FIRST_RATE * _least_leverage(layer) < eta**2
        chosen = np.isin(homes, homes[spare])
        if chosen.any():
            order = np.argsort(homes[chosen], kind="stable")
            yield from np.split(
                edges[chosen][order], np.flatnonzero(np.diff(homes[chosen][order])) + 1
            )


def _least_leverage(graph: Graph) -> np.ndarray:
    """Bound weight · resistance from below, by shorting all arms but an edge's two ends."""
    sources, targets, weights = graph.edges()
    first, second = graph.degrees[sources] - weights, graph.degrees[targets] - weights
    detour = first * np.divide(second, first + second, out=np.zeros_like(first), where=second > 0)
    return weights / (weights + detour)


def _thin(
    piece: Graph, eta: float, rng: np.random.Generator, failure_chance: float
) -> tuple[np.ndarray, tuple[float, float]] | None:
    """Return new weights and their distortion, or None if every edge has to stay."""
    sources, targets, weights = piece.edges()
    leverage = np.maximum(weights * spectral.edge_resistances(piece), _least_leverage(piece))
    draws, rate = rng.random(len(weights)), _FIRST_RATE / eta**2
    while not (kept := draws < rate * leverage).all():
        chances = np.minimum(rate * leverage, 1.0)
        thinned, loose = kept * weights / chances, chances < 1
        thinned[loose] = _match_degrees(
            piece.n_arms, sources[loose], targets[loose], thinned[loose], weights[loose]
        )
        failure_chance /= 2  # all attempts together stay within the chance
        candidate = Graph(piece.nodes, sources, targets, thinned)
        if bounds := spectral.distortion(piece, candidate, rng, failure_chance, eta - _ROUNDING):
            return thinned, bounds
        rate *= 1.25
    return None


def _match_degrees(
    n: int, sources: np.ndarray, targets: np.ndarray, sampled: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Rescale the sampled weights toward each arm's true degree, which is most of the error."""
    wanted = np.bincount(sources, weights, n) + np.bincount(targets, weights, n)
    for _ in range(4):
        degrees = np.bincount(sources, sampled, n) + np.bincount(targets, sampled, n)
        scale = np.sqrt(np.divide(wanted, degrees, out=np.ones(n), where=degrees > 0))
        sampled = sampled * scale[sources] * scale[targets]
    return sampled
