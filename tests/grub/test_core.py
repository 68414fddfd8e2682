"""The graph, the settings, ask and tell, the simulator and the cache."""

import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import grub
from grub import cache

edges = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.floats(0, 9)), max_size=20)


@given(edges, st.lists(st.floats(-5, 5), min_size=6, max_size=6))
def test_a_pair_keeps_its_largest_weight_whatever_the_direction(listed, means):
    expected = np.zeros((6, 6))
    for u, v, weight in listed:
        if u != v:
            expected[u, v] = expected[v, u] = max(expected[u, v], weight)
    directed = nx.MultiDiGraph()
    directed.add_nodes_from(range(6))
    directed.add_weighted_edges_from(listed)
    graph = grub.as_graph(directed)
    np.testing.assert_array_equal(graph.adjacency.toarray(), expected)
    assert graph.n_edges == np.count_nonzero(expected) // 2
    laplacian = np.diag(expected.sum(axis=1)) - expected
    assert graph.energy(means) == pytest.approx(means @ laplacian @ means, abs=1e-9)
    assert grub.as_graph(sparse.csr_matrix(np.triu(expected))).fingerprint == graph.fingerprint


def test_means_are_matched_by_label():
    graph = grub.as_graph(nx.path_graph("abc"))
    assert graph.vector(pd.Series({"c": 3, "a": 1, "b": 2})).tolist() == [1, 2, 3]
    for means, cause in [
        ({"a": 1, "b": 2}, "'c'"),
        ({"a": 1, "b": 2, "c": 3, "d": 4}, "'d'"),
        ([1, np.nan, 2], "'b'"),
        ([1, 2], "3 arms"),
    ]:
        with pytest.raises(grub.InputError, match=cause):
            graph.vector(means)


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (nx.Graph(), "no nodes"),
        (nx.Graph([("a", "b", {"weight": -1})]), "'a' – 'b' has weight -1"),
        (nx.Graph([("a", "b", {"weight": "heavy"})]), "must be numbers"),
        (sparse.csr_array(np.ones((2, 3))), "square"),
        ("edges.csv", "read_graph"),
    ],
)
def test_bad_graphs_are_refused(graph, cause):
    with pytest.raises(grub.InputError, match=cause):
        grub.Learner(graph)


@pytest.mark.parametrize(
    "setting",
    [
        {"sigma": 0},
        {"sigma": "1"},
        {"delta": 1},
        {"zeta": -1},
        {"epsilon": np.nan},
        {"rho": 0},
        {"budget": 2.5},
        {"seed": -1},
        {"algorithm": "grub_mvn"},
    ],
    ids=str,
)
def test_bad_settings_are_refused_by_name(setting):
    with pytest.raises(grub.InputError, match=next(iter(setting))):
        grub.Learner(nx.path_graph(3), **setting)


def test_a_refused_reward_changes_nothing():
    learner = grub.Learner(nx.path_graph(["1", "2"]))
    learner.tell("1", 0.5)
    before = learner.estimates()
    for arm, reward, cause in [(1, 0.0, "text, such as '1'"), ("1", 1e308, "finite")]:
        with pytest.raises(grub.InputError, match=cause):
            learner.tell(arm, reward)
    pd.testing.assert_frame_equal(learner.estimates(), before)
    assert (learner.pulls, learner.result().status) == (1, "running")


def test_the_one_call_loop_measures_once_a_pull():
    measured = []
    result = grub.find_best(nx.path_graph(4), lambda arm: measured.append(arm) or arm, sigma=0.2)
    assert (result.arm, result.pulls, result.status) == (3, len(measured), "certified")


class FirstArm(grub.Algorithm):
    """Pulls and recommends arm 0, and reports its mean reward."""

    total = count = 0

    def select(self, limit):
        return 0, limit

    def update(self, arm, count, total):
        self.total, self.count = self.total + total, self.count + count

    def recommend(self):
        return 0

    def estimates(self):
        return grub.Estimates(*np.zeros((3, 2)), np.ones(2, dtype=bool))

    def diagnostics(self):
        return {"mean": self.total / self.count}


@pytest.mark.parametrize("repeats", [True, False])
@pytest.mark.parametrize(("noise", "deviation"), [("gaussian", 2.0), ("bernoulli", 0.4)])
def test_simulated_rewards_have_the_stated_law(noise, deviation, repeats):
    arguments = {"algorithm": FirstArm, "sigma": 2.0, "budget": 25, "repeats": repeats}
    graph = grub.Graph(range(2))
    runs = [grub.simulate(graph, [0.2, 0], noise=noise, seed=s, **arguments) for s in range(400)]
    means = np.array([run.result.diagnostics["mean"] for run in runs])
    assert means.mean() == pytest.approx(0.2, abs=3 * deviation / 100)
    assert means.std() == pytest.approx(deviation / 5, rel=0.1)


@pytest.mark.parametrize(
    ("means", "zeta", "correct"),
    [
        ([1, 1], 0, True),
        ([0.7, 0.8], 0.1, True),
        ([0.7, 0.8001], 0.1, False),
        ([0, 1e-12], 0, False),
    ],
)
def test_correct_means_within_zeta_with_ties_included(means, zeta, correct):
    run = grub.simulate(nx.empty_graph(2), means, algorithm=FirstArm, zeta=zeta, budget=1)
    assert (run.correct, run.result.status) == (correct, "budget")


def test_bernoulli_noise_refuses_a_sigma_or_means_that_it_cannot_have():
    for means, sigma, cause in [([0, 1], 0.4, "sigma"), ([0, 1.5], 0.5, "means")]:
        with pytest.raises(grub.InputError, match=cause):
            grub.simulate(nx.path_graph(2), means, noise="bernoulli", sigma=sigma)


def test_slow_work_on_a_graph_is_done_once_for_all_processes(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(cache, "_WORTH_SAVING_SECONDS", 0)
    built = []

    def degrees(graph):
        built.append(graph)
        return {"degrees": graph.degrees.copy()}

    for shape in (nx.path_graph(3), nx.path_graph("abc"), nx.cycle_graph(3)):
        cache._recent.clear()  # as in a new process
        graph = grub.as_graph(shape)
        found = cache.shared(graph, "degrees", degrees)["degrees"]
        assert found.tolist() == graph.degrees.tolist()
        assert not found.flags.writeable
    assert len(built) == 2


def test_importing_the_library_loads_no_sweep_machinery():
    code = "import sys, grub; print({'ray', 'hydra', 'mlflow', 'sweeps'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
