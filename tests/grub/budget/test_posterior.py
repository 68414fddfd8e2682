import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from grub import as_graph
from grub.budget.acquisition import log_worth
from grub.budget.kernels import Polynomials, Tables
from grub.budget.posterior import Posterior
from grub.budget.prior import Prior, fit_prior

PRIOR = Prior(level=3.0, shared=np.array([1.0, 2.0, 0.5]), own=0.3)


def blocks_of(graph):
    tables = Tables(as_graph(graph))
    return tables, np.stack([tables.columns(arm) for arm in range(len(graph))], 1, dtype=float)


TABLES, BLOCKS = blocks_of(nx.disjoint_union(nx.barbell_graph(4, 3), nx.empty_graph(1)))
N = BLOCKS.shape[1]


def plain_posterior(counts, means):
    """Bayes' rule on all the means at once, in precision form."""
    covariance = np.tensordot(PRIOR.shared, BLOCKS, 1) + PRIOR.variance + PRIOR.own * np.eye(N)
    covariance = np.linalg.inv(np.linalg.inv(covariance) + np.diag(counts))
    return covariance @ (counts * (means - PRIOR.level)), covariance.diagonal()


def posterior_of(counts, means, capacity=N):
    return Posterior(TABLES, PRIOR, counts, means, np.flatnonzero(counts)[:capacity], capacity)


@given(
    st.lists(
        st.tuples(st.integers(0, N - 1), st.sampled_from([1, 2, 50, 10**12]), st.floats(-9, 9)),
        max_size=40,
    )
)
def test_updates_and_a_fresh_solve_both_match_bayes_rule(pulls):
    counts, totals = np.zeros(N), np.zeros(N)
    updated = posterior_of(counts, totals)
    for arm, count, reward in pulls:
        counts[arm] += count
        totals[arm] += count * reward
        updated.observe(arm, counts[arm], totals[arm] / counts[arm])
    means = totals / np.maximum(counts, 1)
    mean, variance = plain_posterior(counts, means)
    for posterior in (updated, posterior_of(counts, means)):
        np.testing.assert_allclose(posterior.moments()[0], mean, atol=1e-5)
        np.testing.assert_allclose(posterior.moments()[1], variance, rtol=1e-5)


def test_past_capacity_an_arm_informs_itself_alone():
    counts, means = np.zeros(N), np.linspace(0, 5, N)
    counts[[0, 1]] = 1
    posterior = posterior_of(counts, means, capacity=2)
    before = np.array(posterior.moments())
    counts[5] = 4
    posterior.observe(5, 4, means[5])
    after = np.array(posterior.moments())
    np.testing.assert_array_equal(np.delete(after, 5, 1), np.delete(before, 5, 1))
    np.testing.assert_allclose(after[:, 5], np.array(plain_posterior(counts, means))[:, 5], 1e-5)


def test_an_estimated_diagonal_leaves_no_false_doubt_in_a_measured_cluster(monkeypatch):
    monkeypatch.setattr("grub.budget.kernels._PROBE_WORK", 0)
    graph = as_graph(nx.disjoint_union_all([nx.complete_graph(100)] * 4))
    prior = Prior(0.0, np.array([0.0, 50.0, 50.0]), 0.01)
    counts = (np.arange(400) % 50 == 0) * 1.0
    exact, estimated = (
        Posterior(source, prior, counts, counts, np.flatnonzero(counts), 8).moments()[1]
        for source in (Tables(graph), Polynomials(graph, 8))
    )
    np.testing.assert_allclose(estimated[counts > 0], exact[counts > 0], rtol=0.1)
    source = Polynomials(graph, 1)
    diagonal = np.array([prior.shared @ source.columns(arm)[:, arm] for arm in range(0, 400, 10)])
    assert np.abs(estimated - exact).mean() < np.abs(diagonal - 100).mean() / 3


def test_expected_rewards_narrow_a_branch_and_move_no_mean():
    posterior = posterior_of(np.arange(N) % 2 * 1.0, np.linspace(0, 5, N))
    mean, variance = posterior.moments()
    branch = posterior.branch()
    for arm in (0, 1):
        branch.expect(arm, 3, PRIOR.level + mean[arm])
    np.testing.assert_allclose(branch.moments()[0], mean, atol=1e-9)
    assert (branch.moments()[1][:3] < variance[:3]).all()
    np.testing.assert_array_equal(posterior.moments(), (mean, variance))


@pytest.mark.parametrize("trust", [0.0, 0.5, 0.95])
def test_the_fit_recovers_the_prior_that_drew_the_means(trust):
    _, blocks = blocks_of(nx.cycle_graph(300))
    rng = np.random.default_rng(0)
    covariance = 25 * (trust * blocks[1] + (1 - trust) * np.eye(300))
    counts = rng.integers(1, 9, 300)
    means = rng.multivariate_normal(np.full(300, 100.0), covariance, method="cholesky")
    prior = fit_prior(blocks, rng.normal(means, counts**-0.5), counts)
    assert prior.level == pytest.approx(100, abs=2)
    assert prior.variance == pytest.approx(25, rel=0.4)
    assert 1 - prior.own / prior.variance == pytest.approx(trust, abs=0.15)


def test_the_last_pull_is_worth_the_expected_rise_of_the_best_mean():
    mean, variance = np.array([1.0, 0.8, -1.0]), np.array([0.2, 0.5, 4.0])

    def rise(arm):
        move = stats.norm(mean[arm], variance[arm] / np.sqrt(variance[arm] + 1))
        others = np.delete(mean, arm).max()
        return others + integrate.quad(move.sf, others, np.inf)[0] - mean.max()

    worth = np.exp(log_worth(mean, variance, np.zeros(3), 1, 10**9)) / np.sqrt(2 * np.pi)
    np.testing.assert_allclose(worth, [rise(arm) for arm in range(3)], rtol=1e-5)


def test_hopeless_arms_stay_in_order():
    worth = log_worth(-np.array([0, 1e2, 1e4, 1e9]), np.ones(4), np.zeros(4), 5, 10)
    assert np.isfinite(worth).all()
    assert (np.diff(worth[1:]) < 0).all()
