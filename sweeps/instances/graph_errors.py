"""Wrong graphs: what the learner sees in place of the true one, while the means stay."""

import numpy as np

from grub.graph import Graph
from sweeps.instances.layout import numbered_pairs, pair_numbers

GRAPH_ERRORS = ("none", "rewire", "drop", "add", "shuffle")


def corrupt(graph: Graph, kind: str, fraction: float, rng: np.random.Generator) -> Graph:
    """Return `graph` with an error of this kind. Every arm keeps its position and its label.

    `drop` removes a fraction of the edges. `add` joins that many pairs that had no edge, with
    weights copied from random edges, and `rewire` moves the edges to such pairs; both stop when
    no such pair is left. `shuffle` deals the places of a fraction of the arms among them again.
    """
    if kind == "none" or fraction == 0:
        return graph
    sources, targets, weights = graph.edges()
    if kind == "shuffle":
        place = np.arange(graph.n_arms)
        moved = rng.permutation(graph.n_arms)[: round(fraction * graph.n_arms)]
        place[moved] = rng.permutation(moved)
        return Graph(graph.nodes, place[sources], place[targets], weights)

    chosen = rng.permutation(graph.n_edges)[: round(fraction * graph.n_edges)]
    if kind == "drop":
        return Graph(
            graph.nodes, *(np.delete(part, chosen) for part in (sources, targets, weights))
        )

    taken = np.sort(pair_numbers(sources, targets))
    free = graph.n_arms * (graph.n_arms - 1) // 2 - len(taken)
    chosen = chosen[:free]
    ranks = rng.choice(free, len(chosen), replace=False)
    free_before = taken - np.arange(len(taken))
    low, high = numbered_pairs(ranks + np.searchsorted(free_before, ranks, side="right"))
    weights = np.r_[weights, weights[chosen]]
    if kind == "rewire":
        weights[chosen] = 0
    return Graph(graph.nodes, np.r_[sources, low], np.r_[targets, high], weights)
