import tracemalloc

import networkx as nx
import numpy as np
import pytest

import grub
from grub import registry
from grub.algorithm import GraphSize

NETWORKS = {
    "path": nx.path_graph(120),
    "grid": nx.grid_2d_graph(11, 11),
    "hubs": nx.barabasi_albert_graph(120, 2, seed=0),
    "star": nx.star_graph(600),
    "parts": nx.disjoint_union_all([nx.cycle_graph(70), nx.path_graph(5), nx.empty_graph(3)]),
}
SPARSE = {"path": "sparse", "block_size": 16}


def problem(name, orders):
    """Return a weighted graph and smooth means on it."""
    graph, rng = grub.as_graph(NETWORKS[name]), np.random.default_rng(0)
    sources, targets, _ = graph.edges()
    weights = 10 ** rng.uniform(-orders / 2, orders / 2, len(sources))
    graph = grub.Graph(range(graph.n_arms), sources, targets, weights)
    smoother = np.eye(graph.n_arms) + 3 * graph.laplacian.toarray()
    means = np.linalg.solve(smoother, rng.normal(size=graph.n_arms))
    return graph, means / np.ptp(means)


@pytest.mark.parametrize("orders", [0, 6])
@pytest.mark.parametrize("name", NETWORKS)
def test_sparse_widths_are_never_narrower_and_cover_the_bias(name, orders):
    graph, means = problem(name, orders)
    # With no noise to speak of and an exact ε, the width is the bound on the bias and no more.
    arguments = {"sigma": 1e-9, "epsilon": graph.energy(means), "rho": 3.0}
    dense, sparse = (grub.Learner(graph, "grub_mvm", **arguments, **path) for path in ({}, SPARSE))
    for _ in range(60):
        arm = sparse.ask()
        for learner in (dense, sparse):
            learner.tell(arm, means[arm])
    exact, cut = dense.estimates(), sparse.estimates()
    ratio = (cut.upper - cut.lower) / (exact.upper - exact.lower)
    assert np.isfinite(ratio).all() and ratio.min() >= 1 - 1e-9 and ratio.max() > 1.0001
    assert ((cut.lower <= means) & (means <= cut.upper)).all()


@pytest.mark.parametrize("algorithm", ["grub_cyclic", "grub_mvm", "grub_jvm_n"])
@pytest.mark.parametrize("name", ["path", "grid", "hubs"])
def test_both_paths_certify_the_best_arm_in_similar_pulls(name, algorithm):
    graph, means = problem(name, orders=6)
    arguments = {
        "algorithm": algorithm,
        "sigma": 0.01,
        "zeta": 0.02,
        "epsilon": graph.energy(means),
    }
    dense, sparse = (grub.simulate(graph, means, **arguments, **path) for path in ({}, SPARSE))
    assert dense.correct and sparse.correct and sparse.result.status == "certified"
    assert sparse.result.pulls < 3 * dense.result.pulls


def test_a_large_star_takes_the_sparse_path_and_shares_its_hub():
    n = 20_000
    star = grub.Graph(range(n), np.zeros(n - 1), np.arange(1, n))
    tracemalloc.start()
    learner = grub.Learner(star, "grub_mvm", epsilon=1.0, block_size=100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < registry.footprint(
        "grub_mvm", GraphSize.of(star), learner.settings, block_size=100
    )
    assert peak < 8 * n * n / 50
    for _ in range(300):
        learner.tell(learner.ask(), 0.0)
    assert np.isfinite(learner.estimates().upper).all()


def test_what_cannot_fit_is_refused_with_the_limit_and_an_alternative():
    settings, github = grub.Settings(epsilon=1.0), GraphSize(37_700, 289_003, 37_700)
    assert registry.footprint("grub_mvm", github, settings) < 2**30
    with pytest.raises(grub.TooLargeError, match=r"at most 4,096 arms.*use grub_mvm"):
        registry.footprint("grub_jvm_o", github, settings)
    with pytest.raises(grub.TooLargeError, match=r"limit is 16 GiB; use path='sparse'"):
        registry.footprint("grub_mvm", github, settings, path="dense")
    with pytest.raises(grub.TooLargeError, match="limit is 16 GiB"):
        registry.footprint("grub_mvm", GraphSize(10**8, 10**8, 10**8), settings)
