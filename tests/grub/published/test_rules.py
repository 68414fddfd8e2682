import networkx as nx
import numpy as np
import pytest

import grub
from grub.published import with_rule

RULES = ["grub_cyclic", "grub_random", "grub_mvm", "grub_jvm_n", "grub_jvm_o"]
PARTS = grub.as_graph(
    nx.disjoint_union_all([nx.path_graph(5), nx.star_graph(2), nx.empty_graph(1)])
)
MEANS = np.array([0, 1, 2, 3, 4, 2, 2, 3, 8.0])


def scores(algorithm, covariance):
    variance = covariance.diagonal()
    if algorithm == "grub_mvm":
        return variance
    if algorithm == "grub_jvm_n":
        return (covariance**2).sum(axis=1) / (1 + variance)
    return np.linalg.eigh(covariance)[1][:, -1] ** 2 / (1 + variance)


@pytest.mark.parametrize("rho", [1e-3, 1.0, 1e3])
@pytest.mark.parametrize("algorithm", ["grub_mvm", "grub_jvm_n", "grub_jvm_o"])
def test_a_variance_rule_pulls_its_best_active_arm(plain, algorithm, rho):
    network = nx.disjoint_union(nx.barabasi_albert_graph(40, 2, seed=1), nx.path_graph(5))
    rng = np.random.default_rng(0)
    nx.set_edge_attributes(network, {edge: rng.uniform(0.5, 2) for edge in network.edges}, "weight")
    oracle = plain(grub.Learner(network, algorithm, sigma=0.001, epsilon=0.0, rho=rho))
    learner, means = oracle.learner, rng.normal(size=45) * 0.02 * max(1.0, rho**0.5)
    means[[0, 1, 44]] = means.max()
    while not learner.done and learner.pulls < 300:
        arm = learner.ask()
        if learner.pulls >= 2:
            active = learner.algorithm.estimates().active
            score = np.zeros(45)
            score[active] = scores(algorithm, oracle.covariance()[np.ix_(active, active)])
            assert score[arm] >= score.max() * (1 - 1e-5)
        oracle.tell(arm, means[arm])
    assert learner.algorithm.n_active < 45


def test_cyclic_takes_components_in_turn_and_their_arms_in_turn():
    learner, asked = grub.Learner(PARTS, "grub_cyclic", epsilon=1.0), []
    for _ in range(90):
        asked.append(learner.ask())
        learner.tell(asked[-1], 0.0)
    for turn in range(3):
        arms = asked[turn::3]
        members = np.flatnonzero(PARTS.components == PARTS.components[arms[0]])
        assert sorted(arms[: len(members)]) == members.tolist()
        assert arms[len(members) :] == arms[: -len(members)]


@pytest.mark.parametrize("budget", [100, 1234, 100_003])
def test_cyclic_rounds_give_exactly_the_counts_of_single_pulls(budget):
    arguments = {"algorithm": "grub_cyclic", "epsilon": 1.0, "budget": budget}
    rounds, single = (
        grub.simulate(PARTS, 0 * MEANS, repeats=r, **arguments) for r in (True, False)
    )
    assert rounds.counts.tolist() == single.counts.tolist()


@pytest.mark.parametrize("repeats", [True, False])
def test_random_counts_are_multinomial(repeats):
    arguments = {"algorithm": "grub_random", "repeats": repeats, "budget": 10**5}
    counts = grub.simulate(nx.empty_graph(100), np.zeros(100), **arguments).counts
    assert 60 < ((counts - 1000) ** 2 / 1000).sum() < 145  # χ² with 99 degrees of freedom


@pytest.mark.parametrize("rho", [1e-3, None, 100.0])
@pytest.mark.parametrize("algorithm", RULES)
def test_repeats_change_the_median_pulls_by_under_a_tenth(algorithm, rho):
    def median(repeats):
        arguments = {"algorithm": algorithm, "epsilon": 10.0, "rho": rho, "repeats": repeats}
        runs = [grub.simulate(PARTS, MEANS, seed=seed, **arguments) for seed in range(7)]
        return np.median([run.result.pulls for run in runs])

    assert median(True) == pytest.approx(median(False), rel=0.1)


@pytest.mark.parametrize("algorithm", RULES)
def test_tied_arms_reach_a_huge_budget_in_few_steps(algorithm):
    run = grub.simulate(PARTS, 0 * MEANS, algorithm=algorithm, epsilon=1.0, budget=10**15)
    assert (run.result.status, run.result.pulls) == ("budget", 10**15)


def test_only_cyclic_sampling_and_ucb_are_proved():
    runs = {a: grub.simulate(PARTS, MEANS, algorithm=a, epsilon=10.0) for a in [*RULES, "ucb"]}
    assert [a for a, run in runs.items() if run.result.guarantee == "proved"] == [RULES[0], "ucb"]


@pytest.mark.parametrize(
    ("algorithm", "guarantee"), [("grub_cyclic", "unproved"), ("ucb", "proved")]
)
@pytest.mark.parametrize("departure", ["another arm", "a repeat", "overlapping batches"])
def test_leaving_the_cycle_loses_the_proof_unless_there_is_no_graph(
    algorithm, guarantee, departure
):
    learner = grub.Learner(PARTS, algorithm, sigma=0.1, epsilon=10.0)
    for arm in learner.ask(9):
        learner.tell(arm, MEANS[arm])
    assert learner.result().guarantee == "proved"
    while not learner.done:
        arm = learner.ask(3)[0] if departure == "overlapping batches" else learner.ask()
        if departure == "another arm" and learner.pulls == 9:
            arm = (arm + 1) % 9
        learner.tell(arm, MEANS[arm], 2 if departure == "a repeat" else 1)
    result = learner.result()
    assert (result.arm, result.status, result.guarantee) == (8, "certified", guarantee)


def test_whole_batches_keep_the_proof_and_later_pulls_keep_the_certificate():
    learner = grub.Learner(PARTS, "grub_cyclic", sigma=0.2, epsilon=10.0)
    while not learner.done:
        learner.ask()
        for arm in reversed(learner.ask(20)):
            learner.tell(arm, MEANS[arm])
    learner.tell(0, 0.0)
    result = learner.result()
    assert (result.arm, result.status, result.guarantee) == (8, "certified", "proved")


@pytest.mark.parametrize("algorithm", ["grub_mvm", "grub_jvm_n", "grub_jvm_o"])
def test_a_batch_spreads_over_clusters_and_leaves_the_estimates_alone(algorithm):
    network = nx.ring_of_cliques(6, 8)
    nx.set_edge_attributes(
        network, {(u, v): 1e-4 for u, v in network.edges if u // 8 != v // 8}, "weight"
    )
    learner = grub.Learner(network, algorithm, epsilon=1.0, rho=10.0)
    learner.tell(0, 1.0)
    before = learner.estimates()
    assert sorted(arm // 8 for arm in learner.ask(5)) == [1, 2, 3, 4, 5]
    assert learner.estimates().equals(before)


def test_a_users_rule_sees_the_active_arms(plain):
    def widest(view):
        mean, width = oracle.solve()
        covariance = oracle.covariance()[np.ix_(view.arms, view.arms)]
        np.testing.assert_allclose(view.covariance, covariance, atol=1e-12)
        np.testing.assert_allclose(view.variances, covariance.diagonal())
        np.testing.assert_allclose(view.means, mean[view.arms], atol=1e-12)
        np.testing.assert_allclose(view.widths, width[view.arms])
        assert view.counts.tolist() == oracle.counts[view.arms].tolist()
        seen.add(len(view.arms))
        arm = view.arms[view.widths.argmax()]
        view.arms[:] = view.means[:] = view.variances[:] = view.covariance[:] = 0
        return arm

    seen, oracle = set(), plain(grub.Learner(PARTS, with_rule(widest), sigma=0.15, epsilon=10.0))
    while not oracle.learner.done:
        oracle.tell(arm := oracle.learner.ask(), MEANS[arm])
    assert oracle.learner.result().guarantee == "unproved"
    assert max(seen) == 9 > min(seen)


@pytest.mark.parametrize("answer", [None, -1, 9, 1.0, "a"])
def test_a_rule_must_return_an_active_arm(answer):
    with pytest.raises(grub.InputError, match=r"one of view\.arms"):
        grub.simulate(PARTS, MEANS, algorithm=with_rule(lambda view: answer), epsilon=10.0)
