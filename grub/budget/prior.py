"""The prior on the arms' means, learnt from rewards. Rewards are in units of σ here.

    μ = level + Σ_τ (a field with covariance shared_τ K_τ) + (independent terms of variance own)

A graph that explains the rewards gets large shared variances. A wrong one leaves it all to `own`.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from grub.budget.kernels import TIMES

_OWN_SHARE = 0.25  # of the variance, before any evidence
_SPREAD = 1.5  # the standard deviation of each log variance, before any evidence
_RANGE = 8.0  # how far a log variance may move
_LEAST_OWN = 1e-4  # of the shared variance: more than single precision can take from a kernel


class Prior(NamedTuple):
    level: float
    shared: np.ndarray
    own: float

    @classmethod
    def guess(cls, level: float, variance: float) -> "Prior":
        """Return the prior that shares out `variance` as is expected before any evidence."""
        shared = np.full(len(TIMES), (1 - _OWN_SHARE) / len(TIMES))
        return cls(level, variance * shared, variance * _OWN_SHARE)

    @property
    def variance(self) -> float:
        return float(self.shared.sum() + self.own)


def fit_prior(blocks: np.ndarray, means: np.ndarray, counts: np.ndarray) -> Prior:
    """Return the most probable prior, given some arms' mean rewards and the kernels among them.

    The variances maximise the marginal likelihood, with the level integrated out, times a wide
    log-normal density around `Prior.guess`. The level is then the generalised least-squares mean.
    """
    centre = means.mean()
    scale = means.var() + np.mean(1 / counts) / len(means)
    rewards, noise = (means - centre) / np.sqrt(scale), 1 / (counts * scale)
    guess = Prior.guess(0.0, 1.0)
    start = np.log([*guess.shared, guess.own])
    blocks = blocks + _LEAST_OWN * np.eye(len(means))
    flat = blocks.reshape(len(blocks), -1)

    def solve(variances: np.ndarray) -> tuple[np.ndarray, float]:
        covariance = np.tensordot(variances[:-1], blocks, 1) + np.diag(variances[-1] + noise)
        factor = linalg.cholesky(covariance, lower=True, check_finite=False)
        root = linalg.lapack.dtrtri(factor, lower=True)[0]
        return root.T @ root, 2 * np.log(factor.diagonal()).sum()

    def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
        variances = np.exp(logs)
        inverse, log_determinant = solve(variances)
        weights = inverse.sum(axis=0)
        inverse -= np.outer(weights, weights / weights.sum())
        pull = inverse @ rewards
        slope = inverse - np.outer(pull, pull)
        shift = (logs - start) / _SPREAD
        value = log_determinant + np.log(weights.sum()) + rewards @ pull + shift @ shift
        gradient = variances * np.append(flat @ slope.ravel(), slope.trace())
        return value / 2, gradient / 2 + shift / _SPREAD

    # Every step of the search lowers the cost, so its last point serves even if it stops early.
    bounds = optimize.Bounds(start - _RANGE, start + _RANGE)
    best = optimize.minimize(
        cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"gtol": 0.05}
    )
    variances = np.exp(best.x)
    weights = solve(variances)[0].sum(axis=0)
    level = centre + np.sqrt(scale) * (weights @ rewards) / weights.sum()
    shared = scale * variances[:-1]
    return Prior(float(level), shared, float(scale * variances[-1] + _LEAST_OWN * shared.sum()))
