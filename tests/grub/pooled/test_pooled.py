import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import grub
from grub.pooled.adversary import DropsUnlucky


def cliques(count, size):
    """Cliques, and then one isolated arm."""
    parts = [nx.complete_graph(size)] * count + [nx.empty_graph(1)]
    return grub.as_graph(nx.disjoint_union_all(parts))


def runs(graph, means, seeds, **arguments):
    return [grub.simulate(graph, means, seed=seed, **arguments) for seed in range(seeds)]


def median_pulls(*args, **arguments):
    return np.median([run.result.pulls for run in runs(*args, **arguments)])


def wrong_certificates(simulations):
    return np.mean([run.result.status == "certified" and not run.correct for run in simulations])


def spike():
    """The best arm hides in the poorer clique, and its spike is all of the energy."""
    means = np.repeat([0.0, 0.7, 0.8], [30, 30, 1])
    means[7] = 1.0
    return cliques(2, 30), means


HARD = {
    "spike": (*spike(), {}),
    "spike, Bernoulli": (*spike(), {"noise": "bernoulli", "sigma": 0.5}),
    "near ties": (grub.as_graph(nx.path_graph(4)), np.array([0.5, 0.47, 0.5, 0.53]), {}),
    "just outside zeta": (cliques(1, 30), np.append(np.zeros(30), 0.201), {"zeta": 0.2}),
}


@pytest.mark.parametrize("algorithm", ["grub_pooled", DropsUnlucky])
@pytest.mark.parametrize("name", HARD)
def test_error_rate_is_within_delta_on_instances_built_to_break_it(name, algorithm):
    graph, means, settings = HARD[name]
    settings = settings | {"delta": 0.3, "epsilon": graph.energy(means), "guard": False}
    seeds = 200 if algorithm == "grub_pooled" else 40
    simulations = runs(graph, means, seeds, algorithm=algorithm, **settings)
    assert np.mean([run.result.status == "certified" for run in simulations]) > 0.5
    assert wrong_certificates(simulations) <= 0.3


@pytest.mark.parametrize("epsilon", [None, 0.0])
def test_a_best_arm_that_bad_luck_ruled_out_comes_back_when_the_rest_tie(epsilon):
    learner = grub.Learner(nx.empty_graph(3), epsilon=epsilon, budget=100_000)
    for arm, unlucky_mean in enumerate([0.0, 0.0, -3.0]):
        learner.tell(arm, unlucky_mean, 5)
    assert not learner.estimates()["active"][2]
    result = learner.run([0.0, 0.0, 1.0].__getitem__)
    assert (result.arm, result.status) == (2, "certified")


def test_without_epsilon_a_misleading_graph_does_no_harm():
    simulations = runs(*spike(), 40)
    assert all(run.result.status == "certified" and run.correct for run in simulations)
    assert all(run.counts.min() > 0 for run in simulations)


@pytest.mark.parametrize("shape", [nx.path_graph(500), nx.complete_graph(500)], ids=str)
def test_false_alarms_on_equal_arms_are_within_delta(shape):
    simulations = runs(grub.as_graph(shape), np.zeros(500), 30, epsilon=0.0, budget=4000)
    assert np.mean([run.result.epsilon_refuted for run in simulations]) <= 0.05


def test_the_guard_catches_what_misleads_the_unguarded_learner():
    graph = cliques(3, 20)
    means = np.append(np.tile([0.0] * 15 + [1.5] * 5, 3), 1.2)
    means[18] = 2.0
    assert wrong_certificates(runs(graph, means, 30, epsilon=0.01, guard=False)) > 0.5
    guarded = runs(graph, means, 30, epsilon=0.01)
    assert wrong_certificates(guarded) <= 0.1
    assert np.mean([run.result.epsilon_refuted for run in guarded]) >= 0.9


def test_a_refuted_epsilon_brings_back_the_arms_that_it_ruled_out():
    learner = grub.Learner(cliques(1, 10), epsilon=0.01, sigma=0.1)
    learner.tell(0, 0.0, 10)
    learner.tell(10, 1.0, 10)
    assert (learner.result().status, learner.result().arm) == ("certified", 10)
    learner.tell(1, 0.9, 10)
    assert learner.result().epsilon_refuted
    assert not learner.done
    assert learner.estimates()["active"][2:].all()


def test_a_leader_that_the_graph_cannot_explain_is_not_certified_on_the_graphs_word():
    graph = grub.as_graph(nx.complete_graph(100))
    means = np.zeros(100)
    means[:6], means[6] = 0.6, 1.0
    rng = np.random.default_rng(0)
    simulations = [
        grub.simulate(graph, rng.permutation(means), epsilon=4.0, seed=seed) for seed in range(40)
    ]
    assert wrong_certificates(simulations) <= 0.1


@pytest.mark.parametrize("block_arms", [None, 30])
def test_intervals_hold_and_the_answer_is_right_on_both_paths(graph, block_arms):
    vectors = np.linalg.eigh(graph.laplacian.toarray())[1]
    means = vectors[:, :4] @ [1.0, -2.0, 3.0, 4.0]
    learner = grub.Learner(graph, epsilon=graph.energy(means), zeta=0.5, block_arms=block_arms)
    rng = np.random.default_rng(0)
    result = learner.run(lambda arm: means[graph.position(arm)] + rng.normal())
    table = learner.estimates()
    assert (result.status, result.epsilon_refuted) == ("certified", False)
    assert means[graph.position(result.arm)] >= means.max() - 0.5
    assert np.all((table["lower"] <= means) & (means <= table["upper"]))
    assert table["active"].sum() == 1


def test_the_order_of_the_rewards_changes_nothing(graph):
    rng = np.random.default_rng(0)
    arms = rng.integers(graph.n_arms, size=400)
    rewards = rng.normal(size=400) + 3 * (arms == arms[0])
    tables = []
    for order in (np.arange(400), np.argsort(rewards)):
        learner = grub.Learner(graph, epsilon=0.5, zeta=1.0, guard=False)
        for at in order:
            learner.tell(graph.nodes[arms[at]], rewards[at])
            learner.result()
        tables.append(learner.estimates())
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize("epsilon", [None, 0.1, 1e4])
def test_a_batch_spreads_over_the_clusters(epsilon):
    graph = cliques(8, 12)
    batch = grub.Learner(graph, epsilon=epsilon).ask(9)
    assert len(set(graph.components[batch])) == 9


def test_a_batch_longer_than_the_plan_is_not_left_to_the_leader():
    learner = grub.Learner(nx.empty_graph(10))
    for arm in range(10):
        learner.tell(arm, 2.0 * (arm == 0), 3)
    assert learner.ask(200).count(0) < 100


@pytest.mark.parametrize("weight", [2.0**-200, 2.0**200])
def test_the_unit_of_the_weights_changes_nothing(weight):
    means = np.linspace(0, 3, 30)
    graphs = [grub.Graph(range(30), range(29), range(1, 30), [w] * 29) for w in (1.0, weight)]
    plain, scaled = (grub.simulate(g, means, epsilon=g.energy(means), zeta=0.5) for g in graphs)
    assert plain.result == scaled.result


def test_a_certificate_can_take_fewer_pulls_than_arms_on_the_sparse_path():
    graph = grub.as_graph(nx.ring_of_cliques(40, 100))
    means = np.repeat(-np.minimum(np.arange(40), 40 - np.arange(40)), 100).astype(float)
    run = grub.simulate(graph, means, sigma=0.1, zeta=1.5, epsilon=graph.energy(means))
    assert (run.result.status, run.correct) == ("certified", True)
    assert run.result.pulls < 1000


@pytest.mark.parametrize(
    ("arms", "gap", "delta"), [(2, 0.2, 0.05), (2, 0.3, 1e-8), (5, 2, 0.3), (50, 30, 0.05)]
)
def test_it_needs_no_more_pulls_than_top_two(arms, gap, delta):
    problem = grub.as_graph(nx.path_graph(arms)), gap * np.eye(arms)[0], 101
    peer = median_pulls(*problem, delta=delta, algorithm="top_two")
    assert median_pulls(*problem, delta=delta) <= peer
    assert median_pulls(*problem, delta=delta, epsilon=2 * gap**2) <= peer


@pytest.mark.parametrize(
    ("name", "target"), [("pendant_101", 15), ("cliques_501", 2000), ("github_500", 5500)]
)
def test_pulls_on_frozen_instances(shared, name, target):
    folder = shared / "suite" / name
    epsilon = json.loads((folder / "instance.json").read_text())["epsilon"]
    problem = grub.read_problem(folder / "edges.csv", folder / "means.csv")
    assert median_pulls(*problem, 15, epsilon=epsilon) <= target


@pytest.mark.parametrize("options", [{"guard": "no"}, {"block_arms": 10**6}, {"gaurd": True}])
def test_bad_options_are_refused_by_name(options):
    with pytest.raises(grub.InputError, match=next(iter(options))):
        grub.Learner(nx.path_graph(3), **options)
