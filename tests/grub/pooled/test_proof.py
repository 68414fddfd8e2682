"""Each step of the proof in docs/pooled.md, against a plain computation of the same thing."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import logsumexp

import grub
from grub.pooled import bounds, guard, mixture
from grub.pooled.patches import patches
from grub.pooled.pools import pools_of
from grub.pooled.state import LEADER_GAP, LEADER_WEIGHT, RIVAL_GAP


def log_mixture(noise, count, prior):
    noise, count = np.asarray(noise)[..., None], np.asarray(count)[..., None]
    return logsumexp(np.log(prior) + mixture.THETAS * noise - mixture.THETAS**2 * count / 2, -1)


def pull_at_random(learner, means, pulls, seed=0):
    rng = np.random.default_rng(seed)
    for arm in rng.integers(len(means), size=pulls):
        count = int(rng.integers(1, 9))
        learner.tell(learner.graph.nodes[arm], means[arm] + rng.normal() / count**0.5, count)
    return learner.estimates()["pulls"].to_numpy()


@given(st.floats(0, 14), st.floats(0.1, 60), st.floats(-30, 30), st.sampled_from([0, 0.1, 1]))
def test_every_line_lies_under_the_mixture_and_touches_it(digits, level, z, least):
    count, rows = float(round(10**digits)), mixture.table(0.4, least)
    prior = mixture.weights(0.4, least)
    intercept, slope = mixture.tangent(rows, count, level)
    mean = z / count**0.5
    assert (mean - intercept) / slope <= log_mixture(mean * count, count, prior) + 1e-9
    reached = log_mixture(count * mixture.radius(rows, count, level), count, prior)
    assert level - 1e-9 <= reached <= 1.03 * level + 0.3


def test_a_random_walk_rarely_crosses_the_radius():
    counts = np.arange(1, 2001)
    radii = np.array([mixture.radius(mixture.table(0.4), float(k), np.log(10)) for k in counts])
    walks = np.random.default_rng(0).normal(size=(2000, len(counts))).cumsum(axis=1) / counts
    assert 0.03 < (walks >= radii).any(axis=1).mean() < 0.1


def test_rounding_allowance_covers_a_path_whose_resistances_are_known():
    weights = 10 ** np.random.default_rng(0).uniform(-3, 3, 799)
    (patch,) = patches(grub.Graph(range(800), range(799), range(1, 800), weights), 1000)
    along = np.concatenate([[0], np.cumsum(1 / weights.astype(np.longdouble))])[patch.arms]
    error = np.abs(patch.resistance - np.abs(along[:, None] - along))
    assert np.all(error <= patch.relative * patch.resistance + patch.absolute)
    assert patch.relative < 1e-3


@pytest.mark.parametrize("block_arms", [None, 30])
def test_bias_is_exact_on_a_whole_graph_and_safe_on_blocks(graph, block_arms):
    learner = grub.Learner(graph, epsilon=1.0, guard=False, block_arms=block_arms)
    counts = pull_at_random(learner, np.zeros(graph.n_arms), 600)
    state = learner.algorithm.state
    inverse = np.linalg.pinv(graph.laplacian.toarray(), hermitian=True, rcond=1e-13)
    assert (len(state.layout.resistance) == 0) == (block_arms is not None)
    assert len(state.links) >= graph.n_arms - 10
    for link, (user, pool) in enumerate(zip(state.layout.user, state.layout.pool, strict=True)):
        members = state.layout.members[pool][state.layout.members[pool] >= 0]
        assert np.all(graph.components[members] == graph.components[user])
        contrast = np.eye(graph.n_arms)[user]
        contrast[members] -= counts[members] / counts[members].sum()
        exact, found = contrast @ inverse @ contrast, bounds.unit_bias(state, link) ** 2
        found /= state.layout.unit[0]
        assert found >= exact * (1 - 1e-6) - 1e-7
        assert block_arms or found <= exact * 1.01 + 1e-6


def test_pools_of_a_layer_are_disjoint(graph):
    pools = pools_of(graph, 30)
    for layer in np.unique(pools.layer):
        members = pools.members[pools.layer == layer]
        assert len(set(members[members >= 0])) == (members >= 0).sum()


@pytest.mark.parametrize("epsilon", [None, 0.0, 0.01, 100.0])
def test_weights_sum_to_one(graph, epsilon):
    state = grub.Learner(graph, epsilon=epsilon, delta=0.1).algorithm.state
    pooled = np.bincount(state.layout.user, np.exp(-state.links["level"]), graph.n_arms)
    shares = pooled + np.exp(-state.arms["upper_level"])
    np.testing.assert_allclose(shares, (1 - LEADER_WEIGHT) * 0.1)
    assert np.exp(-state.arms["lower_level"]).sum() == pytest.approx(1)


def least_over_smooth_means(objective, graph, epsilon, start, *constraints):
    laplacian = graph.laplacian.toarray()
    smooth = lambda mu: 1 - mu @ laplacian @ mu / epsilon  # noqa: E731
    rules = [{"type": "ineq", "fun": rule} for rule in (smooth, *constraints)]
    found = minimize(lambda mu: objective(mu) / 100, start, constraints=rules, tol=1e-9)
    assert min(rule["fun"](found.x) for rule in rules) > -1e-5
    return 100 * found.fun


SMALL = {
    "pendant": (nx.lollipop_graph(8, 1), [0] * 8 + [1], 0.0, 1.3),
    "ramp": (nx.path_graph(10), 0.1 * np.arange(10), 0.25, 1.2),
    "apart": (
        nx.disjoint_union(nx.cycle_graph(6), nx.path_graph(3)),
        [0] * 6 + [0.5, 0.6, 1],
        0,
        2,
    ),
}


@pytest.mark.parametrize("delta", [0.2, 1e-6])
@pytest.mark.parametrize("name", SMALL)
def test_a_certificate_means_the_martingale_is_large_for_all_means_that_refute_it(name, delta):
    shape, means, zeta, factor = SMALL[name]
    graph, rng = grub.as_graph(shape), np.random.default_rng(1)
    epsilon = factor * graph.energy(means)
    learner = grub.Learner(graph, epsilon=epsilon, zeta=zeta, delta=delta, guard=False)
    counts, totals = np.zeros((2, graph.n_arms))
    while not learner.done:
        arm = learner.ask()
        reward = means[arm] + rng.normal()
        learner.tell(arm, reward)
        counts[arm] += 1
        totals[arm] += reward
    state, answer = learner.algorithm.state, learner.result().arm
    upper_prior, lower_prior = mixture.weights(RIVAL_GAP, zeta / 2), mixture.weights(LEADER_GAP, 0)

    def log_martingale(best):
        links = np.flatnonzero(state.layout.user == best)
        sets = np.zeros((len(links) + 1, graph.n_arms + 1))
        for row, link in enumerate(links):
            sets[row, state.layout.members[state.layout.pool[link]]] = 1
        sets[-1, best] = 1
        sets = sets[:, :-1]
        levels = np.append(state.links["level"][links], state.arms["upper_level"][best])
        log_weights = -levels - np.log((1 - LEADER_WEIGHT) * delta)

        def at(mu):
            noise = totals - counts * mu
            below = logsumexp(log_weights + log_mixture(-sets @ noise, sets @ counts, upper_prior))
            above = log_mixture(noise[answer], counts[answer], lower_prior)
            above += np.log(LEADER_WEIGHT) - state.arms["lower_level"][answer]
            return below + np.logaddexp(np.log(1 - LEADER_WEIGHT), above)

        return at

    least = min(
        least_over_smooth_means(
            log_martingale(best),
            graph,
            epsilon,
            np.array(means, dtype=float),
            lambda mu, best=best: mu[best] - mu[answer] - zeta,
        )
        for best in range(graph.n_arms)
        if best != answer and (zeta == 0 or epsilon * abs(best - answer) > zeta**2)
    )
    assert np.log(1 / delta) - 1e-3 <= least <= 1.5 * np.log(1 / delta) + 2


@pytest.mark.parametrize("epsilon", [1e-3, 0.3])
def test_the_guard_understates_each_pools_evidence(epsilon):
    graph = grub.as_graph(nx.wheel_graph(8))
    learner = grub.Learner(graph, epsilon=epsilon, guard=False)
    state, rng = learner.algorithm.state, np.random.default_rng(0)
    counts, seen = rng.integers(1, 60, 8), rng.normal(size=8) / 2
    for arm in range(8):
        learner.tell(arm, seen[arm], counts[arm])
    evidence = guard.pool_evidence(state)
    for pool, seats in enumerate(state.layout.members):
        k, members = counts[seats[seats >= 0]], seats[seats >= 0]
        for row, c in enumerate(guard.PRECISIONS):

            def at(mu, k=k, members=members, c=c):
                return np.sum((k * (seen - mu)[members]) ** 2 / (k + c) - np.log1p(k / c)) / 2

            least = least_over_smooth_means(at, graph, epsilon, np.zeros(8))
            assert least - 0.1 * abs(least) - 1 <= evidence[row, pool] <= least + 1e-4
