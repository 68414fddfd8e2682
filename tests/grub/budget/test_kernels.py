import networkx as nx
import numpy as np
import pytest
from scipy import linalg

from grub import as_graph
from grub.budget import kernels
from grub.budget.kernels import TIMES, Polynomials, Tables


def six_orders():
    graph = nx.connected_watts_strogatz_graph(90, 4, 0.2, seed=0)
    weights = 10 ** np.random.default_rng(0).uniform(-3, 3, graph.number_of_edges())
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
    return graph


GRAPHS = {
    "path": nx.path_graph(80),
    "grid": nx.grid_2d_graph(9, 10),
    "star": nx.star_graph(60),
    "hubs": nx.barabasi_albert_graph(100, 2, seed=0),
    "six orders": six_orders(),
    "pieces": nx.disjoint_union_all([nx.complete_graph(9), nx.empty_graph(3), nx.path_graph(2)]),
    "no edges": nx.empty_graph(7),
}


def whole(source, n):
    return np.stack([source.columns(arm) for arm in range(n)], axis=1)


@pytest.mark.parametrize("name", GRAPHS)
def test_both_paths_give_the_heat_kernel(name):
    graph = as_graph(GRAPHS[name])
    laplacian = nx.normalized_laplacian_matrix(GRAPHS[name]).toarray()
    tables = whole(Tables(graph), graph.n_arms)
    polynomials = whole(Polynomials(graph, kept=4), graph.n_arms)
    for time, table, polynomial in zip(TIMES, tables, polynomials, strict=True):
        heat = linalg.expm(-time * laplacian)
        expected = heat / np.sqrt(np.outer(heat.diagonal(), heat.diagonal()))
        np.testing.assert_allclose(table, expected, atol=1e-6)
        np.testing.assert_allclose(polynomial, expected, atol=1e-3)


@pytest.mark.parametrize("name", ["path", "grid", "hubs", "six orders"])
def test_fewer_probes_than_arms_keep_a_valid_kernel_near_the_exact_one(name, monkeypatch):
    graph = as_graph(nx.disjoint_union_all([GRAPHS[name]] * 2))
    monkeypatch.setattr(kernels, "_PROBE_WORK", 0)
    estimated = whole(Polynomials(graph, kept=1), graph.n_arms).astype(float)
    error = np.abs(estimated - whole(Tables(graph), graph.n_arms))
    assert 1e-3 < np.einsum("tii->ti", error).mean() < 0.25
    assert np.linalg.eigvalsh(estimated).min() > -1e-5


def test_only_so_many_columns_are_remembered():
    source = Polynomials(as_graph(GRAPHS["path"]), kept=2)
    first, second = source.columns(0), source.columns(1)
    assert source.columns(0) is first
    source.columns(2)
    assert source.columns(0) is first
    assert source.columns(1) is not second
