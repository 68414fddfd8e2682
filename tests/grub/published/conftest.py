"""The plain version of GRUB, as an oracle."""

from fractions import Fraction

import numpy as np
import pytest


class Plain:
    """Counts and sums, solved from scratch whenever asked."""

    def __init__(self, learner):
        self.learner = learner
        self.graph, self.settings = learner.graph, learner.settings
        self.rho = learner.result().diagnostics["rho"]
        self.counts, self.sums = np.zeros((2, self.graph.n_arms))

    def tell(self, arm, reward, count=1):
        self.learner.tell(arm, reward, count)
        self.counts[arm] += count
        self.sums[arm] += count * reward

    def covariance(self):
        return np.linalg.inv(np.diag(self.counts) + self.rho * self.graph.laplacian.toarray())

    def exact_covariance(self):
        """Invert in rational numbers, where floating point is no reference."""
        exact = np.vectorize(Fraction, otypes=[object])
        weights = Fraction(self.rho) * exact(self.graph.adjacency.toarray())
        n = len(weights)
        rows = np.hstack([np.diag(exact(self.counts) + weights.sum(1)) - weights, exact(np.eye(n))])
        for k in range(n):
            rows[k] /= rows[k, k]
            others = np.arange(n) != k
            rows[others] -= np.outer(rows[others, k], rows[k])
        return rows[:, n:].astype(float)

    def solve(self, exact=False):
        """Return the means and widths."""
        covariance = self.exact_covariance() if exact else self.covariance()
        s, union = self.settings, 2 * self.graph.n_arms * self.counts.sum() ** 2
        beta = 2 * s.sigma * np.sqrt(14 * np.log(union / s.delta)) + np.sqrt(self.rho * s.epsilon)
        return covariance @ self.sums, beta * np.sqrt(covariance.diagonal())

    def assert_matched(self, exact=False, tolerance=1e-8):
        mean, lower, upper, _ = self.learner.algorithm.estimates()
        expected, width = self.solve(exact)
        np.testing.assert_allclose(mean, expected, rtol=0, atol=tolerance)
        np.testing.assert_allclose((upper - lower) / 2, width, rtol=tolerance)


@pytest.fixture(scope="session")
def plain():
    return Plain
