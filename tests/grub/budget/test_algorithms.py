import tracemalloc

import networkx as nx
import numpy as np
import pytest

from grub import Graph, InputError, Learner, Settings, TooLargeError, as_graph, registry, simulate
from grub.algorithm import GraphSize
from grub.budget import search

NAMES = ["grub_budget", "halving", "random_search"]
GRID = as_graph(nx.convert_node_labels_to_integers(nx.grid_2d_graph(15, 15)))
HILL = -np.hypot(*(np.mgrid[:15, :15] - np.array([4, 10])[:, None, None])).ravel() / 3
CLIQUES = as_graph(nx.disjoint_union_all([nx.complete_graph(12)] * 10))


def regret(graph, means, seeds, **arguments):
    return np.mean([simulate(graph, means, seed=seed, **arguments).gap for seed in range(seeds)])


def play(learner, means, shift=0.0, scale=1.0, batch=1, each_step=lambda: None):
    noise, asked = np.random.default_rng(0), []
    while not learner.done:
        for arm in learner.ask(batch) if batch > 1 else [learner.ask()]:
            learner.tell(arm, shift + scale * noise.normal(means[arm], 0.3))
            asked.append(arm)
            each_step()
    return [*asked, learner.result().arm]


@pytest.mark.parametrize("name", NAMES)
class TestEveryAlgorithm:
    def test_needs_a_budget(self, name):
        with pytest.raises(InputError, match="need a budget"):
            Learner(GRID, name)
        with pytest.raises(InputError, match="need a budget"):
            registry.footprint(name, GraphSize.of(GRID), Settings())

    @pytest.mark.parametrize("arms", [1, 2, 9])
    @pytest.mark.parametrize("budget", [1, 2, 3, 20])
    def test_spends_exactly_the_budget_and_certifies_nothing(self, name, arms, budget):
        run = simulate(nx.path_graph(arms), np.arange(arms), algorithm=name, budget=budget)
        assert run.counts.sum() == budget
        assert (run.result.status, run.result.guarantee) == ("budget", "unproved")

    def test_a_huge_budget_finds_a_faint_spike_that_the_graph_hides(self, name):
        means = np.repeat(np.arange(10.0), 12)
        means[5] = 9.001
        assert simulate(CLIQUES, means, algorithm=name, budget=10**15).result.arm == 5

    @pytest.mark.parametrize(("shift", "scale"), [(1e6, 1.0), (-3.0, 1e-6), (0.0, 1e9)])
    def test_the_units_of_rewards_change_nothing(self, name, shift, scale):
        plain = play(Learner(GRID, name, sigma=0.3, budget=40), HILL)
        assert play(Learner(GRID, name, sigma=0.3 * scale, budget=40), HILL, shift, scale) == plain

    @pytest.mark.parametrize("batch", [1, 7])
    def test_reports_do_not_change_the_run(self, name, batch):
        watched, left_alone = (Learner(GRID, name, sigma=0.3, budget=30) for _ in range(2))
        asked = play(
            watched, HILL, batch=batch, each_step=lambda: (watched.result(), watched.estimates())
        )
        assert asked == play(left_alone, HILL, batch=batch)
        assert watched.estimates().equals(left_alone.estimates())

    def test_earlier_measurements_count_in_any_order(self, name):
        answers = []
        for arms in (range(0, 225, 5), range(220, -1, -5)):
            learner = Learner(GRID, name, sigma=0.3, budget=300)
            for arm in arms:
                learner.tell(arm, HILL[arm], count=3)
            answers.append((learner.result().arm, learner.ask(5), learner.ask()))
        assert answers[0] == answers[1]
        assert answers[0][0] == HILL.argmax()

    def test_an_arm_told_unasked_can_win(self, name):
        learner = Learner(GRID, name, sigma=0.3, budget=40)
        asked = play(learner, HILL)
        stranger = min(set(range(225)) - set(asked))
        learner.tell(stranger, 5.0, count=100)
        assert learner.result().arm == stranger

    def test_position_gives_no_advantage(self, name):
        graph = as_graph(nx.complete_graph(6))
        assert len({Learner(graph, name, budget=4, seed=seed).ask() for seed in range(40)}) == 6

    def test_a_batch_can_be_the_whole_budget(self, name):
        batch = Learner(nx.path_graph(5), name, budget=2_000).ask(2_000)
        assert len(batch) == 2_000
        assert np.bincount(batch).min() > 200


def test_random_search_is_even_and_recommends_the_best_observed():
    learner = Learner(GRID, "random_search", sigma=0.3, budget=500)
    chosen = play(learner, HILL)[-1]
    table = learner.estimates()
    assert set(table["pulls"]) == {2, 3}
    assert chosen == table["mean"].idxmax()
    np.testing.assert_allclose(
        table["upper"] - table["mean"], 1.96 * 0.3 / table["pulls"] ** 0.5, 1e-3
    )


def test_halving_gives_each_round_an_equal_share():
    run = simulate(Graph(range(8)), np.arange(8), algorithm="halving", sigma=1e-3, budget=240)
    assert run.counts.tolist() == [10, 10, 10, 10, 30, 30, 70, 70]
    assert run.history[:, 1].tolist() == [8, 4, 2, 2]


def test_halving_enters_a_subset():
    for options, entrants in (({}, 80), ({"subset": 16}, 16)):
        run = simulate(GRID, HILL, algorithm="halving", budget=100, **options)
        assert np.count_nonzero(run.counts) == entrants
    with pytest.raises(InputError, match="subset must be"):
        registry.footprint("halving", GraphSize.of(GRID), Settings(budget=9), subset=0)


def test_a_good_graph_beats_halving():
    arguments = {"sigma": 0.3, "budget": 30}
    searched = regret(GRID, HILL, 20, algorithm="grub_budget", **arguments)
    assert searched < 0.6 * regret(GRID, HILL, 100, algorithm="halving", **arguments)


@pytest.mark.parametrize("graph", [GRID, Graph(range(225))], ids=["wrong", "no edges"])
def test_a_useless_graph_costs_little(graph):
    means = np.random.default_rng(0).permutation(HILL)
    arguments = {"sigma": 0.3, "budget": 60}
    searched = regret(graph, means, 40, algorithm="grub_budget", **arguments)
    assert searched < 1.25 * regret(graph, means, 200, algorithm="halving", **arguments)


@pytest.mark.parametrize("means", [np.repeat(np.arange(10.0), 12), np.zeros(120)])
def test_noiseless_rewards_that_the_graph_explains_fully(means):
    assert regret(CLIQUES, means, 2, algorithm="grub_budget", sigma=1e-12, budget=60) == 0


def test_trust_follows_the_evidence():
    def trust(means):
        run = simulate(GRID, means, algorithm="grub_budget", sigma=0.3, budget=100)
        return run.result.diagnostics["graph_trust"]

    assert trust(HILL) > 0.9
    assert trust(np.random.default_rng(0).permutation(HILL)) < 0.4


def test_a_batch_spreads_over_clusters_that_might_be_best():
    learner = Learner(CLIQUES, "grub_budget", sigma=0.1, budget=100)
    assert {arm // 12 for arm in learner.ask(10)} == set(range(10))
    for arm in range(0, 72, 4):
        learner.tell(arm, [0.0, 1.0, -1.0, 0.5, -0.5, 1.2][arm // 12])
    assert {arm // 12 for arm in learner.ask(4)} == {6, 7, 8, 9}


def test_intervals_are_unbounded_until_arms_can_be_compared():
    learner = Learner(GRID, "grub_budget", sigma=0.3, budget=60)
    learner.tell(0, HILL[0])
    assert np.isinf(learner.estimates()["upper"][1:]).all()
    play(learner, HILL)
    table = learner.estimates()
    assert np.isfinite(table[["mean", "lower", "upper"]]).all(axis=None)
    assert np.mean((table["lower"] <= HILL) & (table["upper"] >= HILL)) > 0.85


def test_the_sparse_path_gives_the_same_estimates(monkeypatch):
    def estimates():
        learner = Learner(GRID, "grub_budget", sigma=0.3, budget=99)
        for arm in range(0, 225, 7):
            learner.tell(arm, HILL[arm])
        return learner.estimates()[["mean", "lower", "upper"]]

    dense = estimates()
    monkeypatch.setattr(search, "TABLE_ARMS", 0)
    np.testing.assert_allclose(estimates(), dense, atol=1e-3)


def test_the_search_goes_on_past_its_room_for_anchors(monkeypatch):
    monkeypatch.setattr(search, "TABLE_ARMS", 0)
    monkeypatch.setattr(search, "MAX_ANCHORS", 16)
    assert regret(GRID, HILL, 3, algorithm="grub_budget", sigma=0.05, budget=120) == 0


def test_a_large_graph_stays_within_its_footprint(monkeypatch):
    monkeypatch.setattr("grub.budget.kernels._PROBE_WORK", 0)
    monkeypatch.setattr(search, "MAX_ANCHORS", 16)
    n = 10_000
    graph = Graph(range(n), np.arange(n - 1), np.arange(1, n))
    planned = registry.footprint("grub_budget", GraphSize.of(graph), Settings(budget=60))
    tracemalloc.start()
    try:
        play(Learner(graph, "grub_budget", sigma=0.3, budget=60), np.sin(np.arange(n) / 9))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < planned < n**2


def test_memory_is_bounded_and_the_limit_is_stated():
    settings = Settings(budget=10**15)
    github, million = GraphSize(37_700, 289_003, 37_700), GraphSize(10**6, 5 * 10**6, 10**6)
    assert registry.footprint("grub_budget", github, settings) < 2 * 2**30
    assert registry.footprint("grub_budget", million, settings) < 6 * 2**30
    with pytest.raises(TooLargeError, match="at most 2,000,000 arms"):
        Learner(Graph(range(2_000_001)), "grub_budget", budget=9)
