import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grub
from grub import simulation
from grub.published import beta, default_rho


def weighted(network, orders, seed=0):
    graph = grub.as_graph(nx.convert_node_labels_to_integers(network))
    sources, targets, _ = graph.edges()
    exponents = np.random.default_rng(seed).uniform(-orders / 2, orders / 2, len(sources))
    return grub.Graph(graph.nodes, sources, targets, 10**exponents)


@pytest.mark.parametrize("orders", [0, 6, 40])
@pytest.mark.parametrize("rho", [1e-12, 1e-3, 1.0, 1e4, 1e8])
def test_estimates_equal_an_exact_solve_at_any_rho_and_weights(plain, rho, orders):
    graph = weighted(nx.disjoint_union(nx.lollipop_graph(4, 8), nx.empty_graph(1)), orders)
    oracle = plain(grub.Learner(graph, "grub_mvm", epsilon=1.0, rho=rho, budget=10**9))
    rng = np.random.default_rng(0)
    for step in range(200):
        count = 1 if step < 100 else 10 ** rng.integers(7)
        oracle.tell(oracle.learner.ask(), rng.normal() / np.sqrt(count), count)
        if step in (5, 199):
            oracle.assert_matched(exact=True)


@pytest.mark.parametrize("rho", [1e-3, 1.0, 1e8])
def test_estimates_equal_a_direct_solve_after_a_million_updates(plain, rho):
    graph = weighted(nx.barabasi_albert_graph(30, 2, seed=0), orders=2)
    learner = grub.Learner(graph, "grub_mvm", epsilon=1.0, rho=rho)
    oracle = plain(learner)
    # Noise-free rewards let the oracle know the sums. The gaps are too small to eliminate.
    means = np.random.default_rng(0).normal(5.0, 0.01, 30)
    counts, history, cursor = np.zeros(30, int), np.zeros((720, 2), int), np.zeros(2, int)
    world = simulation._World(means, 0.0, False, counts, history, cursor)
    simulation._play(learner.algorithm, world, np.random.default_rng(0), 10**6, 1)
    oracle.counts, oracle.sums = counts, counts * means
    assert (counts.sum(), learner.algorithm.n_active) == (10**6, 30)
    oracle.assert_matched()


@pytest.mark.parametrize("algorithm", ["grub_cyclic", "grub_random", "grub_mvm", "grub_jvm_o"])
@pytest.mark.parametrize("zeta", [0.0, 8.0])
def test_each_elimination_and_the_stop_follow_the_definition(plain, algorithm, zeta):
    parts = [nx.path_graph(17), nx.star_graph(4), nx.empty_graph(2), nx.complete_graph(3)]
    graph = weighted(nx.disjoint_union_all(parts), orders=1)
    means = np.r_[np.linspace(0, 32, 17), 20, 21, 22, 23, 24, 0, 38, 30, 31, 30]
    epsilon = graph.energy(means)
    oracle = plain(grub.Learner(graph, algorithm, sigma=0.5, zeta=zeta, epsilon=epsilon))
    learner, rng, active = oracle.learner, np.random.default_rng(0), np.ones(27, bool)
    while not learner.done:
        arm = learner.ask()
        assert active[arm]
        oracle.tell(arm, rng.normal(means[arm], 0.5))
        if learner.pulls >= 5:
            mean, width = oracle.solve()
            active &= mean + width >= (mean - width)[active].max()
            assert learner.algorithm.n_active == active.sum()
            assert learner.done == (active.sum() == 1 or width[active].max() <= zeta / 2)
    oracle.assert_matched()
    assert learner.estimates()["active"].tolist() == active.tolist()
    assert learner.result().arm == 23


@given(seed=st.integers(0, 10**6), n=st.integers(2, 150), exponent=st.integers(-3, 3))
def test_any_arms_may_be_told_in_any_order(plain, seed, n, exponent):
    rng = np.random.default_rng(seed)
    graph = weighted(nx.gnm_random_graph(n, rng.integers(3 * n), seed=seed), 2, seed)
    oracle = plain(grub.Learner(graph, "grub_jvm_n", sigma=0.01, epsilon=0.01, rho=10.0**exponent))
    means = rng.normal(size=n)
    for arm in np.r_[rng.integers(n, size=20), rng.permutation(n)]:
        oracle.tell(arm, means[arm], int(rng.choice([1, 1, 3, 1000])))
    oracle.assert_matched(tolerance=1e-7)


def test_nothing_is_known_of_an_unpulled_component():
    learner = grub.Learner(grub.Graph("abcde", [0, 2], [1, 3]), "grub_mvm", epsilon=1.0)
    learner.tell("c", -7.0)
    table = learner.estimates()
    assert table["mean"].dropna().to_dict() == {"c": -7.0, "d": -7.0}
    assert np.isinf(table.loc[["a", "b", "e"], ["lower", "upper"]]).all(axis=None)
    assert learner.result().arm in "cd"


@pytest.mark.parametrize(
    "algorithm", ["grub_mvm", "grub_cyclic", "grub_jvm_n", "grub_jvm_o", "ucb"]
)
def test_long_runs_survive_large_offsets_and_other_units(algorithm):
    graph, means = grub.as_graph(nx.star_graph(15)), np.r_[np.linspace(0, 0.5, 15), 1.0]

    def outcome(shift, scale):
        epsilon = 2 * graph.energy(means) * scale**2
        run = grub.simulate(
            graph, shift + scale * means, algorithm=algorithm, sigma=scale, epsilon=epsilon
        )
        return run.result.arm, run.counts.tolist()

    assert outcome(0, 1) == outcome(-1e9, 1) == outcome(0, 1e-30) == outcome(1e33, 7e30)


def test_a_penalty_on_one_component_costs_the_others_no_precision():
    for seed in range(6):
        run = grub.simulate(grub.Graph("abc"), [-1e30, 0, 1], algorithm="ucb", seed=seed)
        assert (run.result.arm, run.result.status) == ("c", "certified")


@pytest.mark.parametrize("weight", [1e-300, 1e-50, 1e300])
def test_extreme_weights_do_not_overflow(weight):
    graph = grub.Graph("abcd", [0, 1, 2], [1, 2, 3], [weight, 1.0, min(weight, 1.0)])
    for algorithm in ("grub_mvm", "grub_jvm_n", "grub_jvm_o"):
        result = grub.simulate(graph, [0, 0, 1, 3], algorithm=algorithm, epsilon=5).result
        assert (result.arm, result.status) == ("d", "certified")


def test_the_default_rho_balances_beta_and_is_reported():
    settings = grub.Settings(sigma=0.3, epsilon=2.0)
    rho = default_rho(settings, 34)
    assert beta(settings, 34, 34) == pytest.approx(2 * np.sqrt(rho * 2.0), rel=1e-5)
    learner = grub.Learner(nx.karate_club_graph(), "grub_mvm", sigma=0.3, epsilon=2.0)
    assert learner.result().diagnostics == {"rho": rho}


def test_grub_needs_an_epsilon_only_where_there_are_edges():
    with pytest.raises(grub.InputError, match="GRUB needs epsilon"):
        grub.Learner(nx.path_graph(3), "grub_mvm")
    assert grub.simulate(nx.empty_graph(2), [0, 5], algorithm="grub_mvm").result.arm == 1


def test_ucb_is_grub_without_the_graph():
    means = [0.0, 1.0, 2.0, 4.0]
    ucb = grub.simulate(nx.path_graph(4), means, algorithm="ucb", epsilon=1e-9, rho=5.0)
    alone = grub.simulate(nx.empty_graph(4), means, algorithm="grub_cyclic", epsilon=0.0)
    assert ucb.counts.tolist() == alone.counts.tolist()
