import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grub import Graph, InputError, as_graph
from grub.sparsify import sparsify
from grub.theory import resistance_matrix, spectral


def true_range(graph, other):
    """The extreme eigenvalues of L^(−1/2) H L^(−1/2), off the null space."""
    values, vectors = np.linalg.eigh(graph.laplacian.toarray())
    flat = graph.components.max() + 1
    root = vectors[:, flat:] / np.sqrt(values[flat:])
    return np.linalg.eigvalsh(root.T @ (other.laplacian @ root))[[0, -1]]


def band(n, width, span=0):
    """A long, thin graph, on which plain conjugate gradients are slow."""
    sources = np.repeat(np.arange(n), width)
    targets = np.minimum(sources + np.tile(np.arange(1, width + 1), n), n - 1)
    weights = 10 ** np.random.default_rng(0).uniform(-span, 0, len(sources))
    return Graph(range(n), sources, targets, weights)


@given(
    seed=st.integers(0, 10**6),
    eta=st.sampled_from([0.3, 0.6, 0.95]),
    span=st.sampled_from([0, 2, 5]),
)
def test_eta_and_the_factor_are_the_true_ones_and_components_stay(seed, eta, span):
    rng = np.random.default_rng(seed)
    home = rng.integers(0, 2, 90) * np.r_[0, np.ones(89)] + np.r_[5, np.zeros(89)]
    joined = (home[:, None] == home) & (rng.random((90, 90)) < 0.6)
    graph = as_graph(joined * 10 ** rng.uniform(-span, 0, (90, 90)))
    thin = sparsify(graph, eta, seed=seed)
    low, high = true_range(graph, thin.graph)
    assert max(1 - low, high - 1) - 1e-9 <= thin.eta <= min(eta, max(1 - low, high - 1) + 2e-4)
    assert high - 1e-9 <= thin.epsilon_factor <= high + 2e-4
    assert (thin.graph.components == graph.components).all()
    assert thin.edges_kept == thin.graph.n_edges / graph.n_edges
    assert thin.failure_chance == 0


def test_a_dense_graph_loses_most_edges_but_not_its_bridge_or_labels():
    graph = nx.relabel_nodes(nx.barbell_graph(150, 0), str)
    thin = sparsify(graph, 0.5)
    assert thin.edges_kept < 0.2
    assert thin.graph.nodes == tuple(graph)
    assert thin.graph.adjacency[thin.graph.position("149"), thin.graph.position("150")] == 1


def test_the_seed_decides_the_edges():
    graph = as_graph(nx.complete_graph(60))
    first, again, other = (sparsify(graph, 0.6, seed).graph.fingerprint for seed in (1, 1, 2))
    assert first == again != other


def test_weights_far_apart_keep_epsilon_valid():
    side = np.arange(120) // 60
    graph = as_graph(np.where(side[:, None] == side, 1.0, 1e-30))
    thin = sparsify(graph, 0.6)
    assert thin.edges_kept < 0.5
    for means in (side, np.random.default_rng(0).normal(size=120)):
        assert 1 - thin.eta <= thin.graph.energy(means) / graph.energy(means) <= thin.epsilon_factor


@pytest.mark.parametrize("graph", [as_graph(nx.complete_graph(200)), band(400, 25, span=3)])
def test_the_large_path_bounds_the_true_range_closely(monkeypatch, graph):
    monkeypatch.setattr(spectral, "EXACT_ARMS", 50)
    thin = sparsify(graph, 0.6)
    low, high = true_range(graph, thin.graph)
    assert high <= thin.epsilon_factor <= high + 0.1
    assert max(1 - low, high - 1) <= thin.eta <= 0.6
    assert thin.edges_kept < 0.6
    assert thin.failure_chance == 1e-9


@pytest.mark.parametrize("graph", [band(300, 40), band(900, 2, span=6)])
def test_sketched_resistances_are_near_the_exact_ones(monkeypatch, graph):
    monkeypatch.setattr(spectral, "EXACT_ARMS", 50)
    ratios = spectral.edge_resistances(graph) / resistance_matrix(graph)[graph.edges()[:2]]
    assert ratios.mean() == pytest.approx(1, abs=0.05)
    assert ratios.std() == pytest.approx(0.25, abs=0.05)


def test_a_solve_that_does_not_converge_is_refused(monkeypatch):
    monkeypatch.setattr(spectral, "EXACT_ARMS", 50)
    monkeypatch.setattr(spectral, "cg", lambda matrix, currents, **_: (currents, 1))
    with pytest.raises(InputError, match="did not converge"):
        sparsify(nx.complete_graph(61), 0.5)


@pytest.mark.parametrize("graph", [Graph("a"), Graph("abc"), band(50_000, 2), nx.star_graph(9)])
def test_a_graph_with_nothing_to_spare_comes_back_whole(graph):
    thin = sparsify(graph, 0.5)
    assert (thin.edges_kept, thin.eta, thin.epsilon_factor) == (1, 0, 1)
    assert thin.graph.fingerprint == as_graph(graph).fingerprint


@pytest.mark.parametrize("eta", [0, 1, -0.2, float("nan"), "half"])
def test_a_bad_eta_is_refused(eta):
    with pytest.raises(InputError, match="eta must be"):
        sparsify(nx.complete_graph(5), eta)
