from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from grub import Graph, as_graph
from sweeps.instances.graph_errors import GRAPH_ERRORS, corrupt

KARATE = as_graph(nx.karate_club_graph())


def edges(graph):
    return {(u, v): w for u, v, w in zip(*graph.edges(), strict=True)}


def wrong(graph, kind, fraction, seed=0):
    return corrupt(graph, kind, fraction, np.random.default_rng(seed))


@pytest.mark.parametrize("fraction", [0.5, 1])
@pytest.mark.parametrize(
    ("kind", "drops", "adds"), [("drop", 1, 0), ("add", 0, 1), ("rewire", 1, 1)]
)
def test_exactly_the_fraction_of_edges_changes(kind, drops, adds, fraction):
    before, after = edges(KARATE), edges(wrong(KARATE, kind, fraction))
    assert len(before.keys() - after.keys()) == drops * fraction * 78
    assert len(after.keys() - before.keys()) == adds * fraction * 78
    assert all(before[pair] == after[pair] for pair in before.keys() & after.keys())
    assert edges(KARATE) == before
    if kind == "rewire":
        assert sorted(after.values()) == sorted(before.values())


def test_every_free_pair_is_as_likely_to_be_added():
    graph = Graph(range(5), [0, 1, 3], [1, 3, 4])
    added = Counter(pair for seed in range(200) for pair in edges(wrong(graph, "add", 0.4, seed)))
    free = set(combinations(range(5), 2)) - edges(graph).keys()
    assert stats.chisquare([added[pair] for pair in free]).pvalue > 0.01


def test_a_shuffle_keeps_the_shape_and_moves_only_its_share():
    path = as_graph(nx.path_graph(200))
    whole, tenth = wrong(path, "shuffle", 1), wrong(path, "shuffle", 0.1)
    assert sorted(whole.degrees) == sorted(path.degrees)
    assert whole.components.max() == 0
    assert len(edges(whole).keys() & edges(path).keys()) < 10
    assert 20 < len(edges(path).keys() - edges(tenth).keys()) <= 40


@pytest.mark.parametrize("kind", GRAPH_ERRORS)
def test_edge_cases(kind):
    assert wrong(KARATE, kind, 0) is KARATE
    assert wrong(KARATE, kind, 1).nodes == KARATE.nodes
    assert wrong(Graph(["alone"]), kind, 1).n_edges == 0
    assert wrong(as_graph(nx.complete_graph(5)), kind, 1).n_edges == (0 if kind == "drop" else 10)
