"""The Gaussian posterior of every arm's mean. Rewards are in units of σ here.

Each mean is a field f, which arms share, plus a term of its own. With C the field's prior
covariance, y the mean rewards of the anchor arms S, and A = (C_SS + diag(own + 1/N_S))⁻¹:

    E f = level + C_·S A (y − level)        Var f = diag(C − C_·S A C_S·)

Every pulled arm is an anchor while there is room, and the posterior is then exact. Past that, an
arm's rewards inform that arm alone, so memory is bounded for any budget.
"""

import copy

import numpy as np
from scipy import linalg

from grub.budget.kernels import Kernels
from grub.budget.prior import Prior

_COLUMN_BLOCK = 4_096
_ROUNDING = 1e-6


class Posterior:
    """The posterior given each arm's count and mean reward, with room for `capacity` anchors."""

    def __init__(
        self,
        kernels: Kernels,
        prior: Prior,
        counts: np.ndarray,
        means: np.ndarray,
        anchors: np.ndarray,
        capacity: int,
    ) -> None:
        n = len(counts)
        self.prior = prior
        self.counts = counts.copy()
        self._kernels = kernels
        self._residuals = np.where(counts > 0, means - prior.level, 0.0)
        self._anchors = anchors
        self._excess, self._closeness = np.zeros((2, n))
        self._rows = np.empty((capacity, n))
        rows = self._rows[: len(anchors)]
        for row, arm in zip(rows, anchors, strict=True):
            row[:] = self._covariance(arm)
        noise = np.diag(prior.own + 1 / counts[anchors])
        root = linalg.inv(linalg.cholesky(rows[:, anchors] + noise, lower=True))
        self._inverse = root.T @ root
        self._field = self._inverse @ self._residuals[anchors] @ rows
        self._field_variance = np.full(n, prior.shared.sum() + prior.variance)
        for first in range(0, n, _COLUMN_BLOCK):
            block = slice(first, first + _COLUMN_BLOCK)
            explained = root @ rows[:, block]
            self._field_variance[block] -= np.einsum("ij,ij->j", explained, explained)

    def branch(self) -> "Posterior":
        """Return a copy to observe more with. It spoils earlier branches of this posterior.

        The rows of C are too large to copy, so a branch writes its own after those it inherits.
        """
        other = copy.copy(self)
        other.counts, other._residuals = self.counts.copy(), self._residuals.copy()
        return other

    def observe(self, arm: int, count: float, mean: float) -> None:
        """Replace an arm's count and mean reward with later ones, in O(anchors × arms) time."""
        residual = mean - self.prior.level
        slots = np.flatnonzero(self._anchors == arm)
        if len(slots):
            self._revise_anchor(arm, slots[0], count, residual)
        elif len(self._anchors) < len(self._rows):
            self._add_anchor(arm, count, residual)
        self.counts[arm], self._residuals[arm] = count, residual

    def expect(self, arm: int, count: int, mean: float) -> None:
        """Take in `count` more pulls of an arm as if their mean reward were `mean`."""
        before = self.counts[arm]
        total = before * (self._residuals[arm] + self.prior.level) + count * mean
        self.observe(arm, before + count, total / (before + count))

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each arm's posterior mean, less the prior's level, and its variance."""
        field_variance = np.maximum(self._field_variance + self._excess, 0.0)
        # An anchor's rewards are in the field already, and are left to tell its own term only.
        settled = np.zeros(len(self.counts))
        settled[self._anchors] = field_variance[self._anchors]
        unsettled = field_variance - settled + self.prior.own
        kept = 1 / (1 + self.counts * unsettled)
        mean = self._residuals + kept * (self._field - self._residuals)
        return mean, kept * unsettled + kept**2 * settled

    def _covariance(self, arm: int) -> np.ndarray:
        """Return a row of C. Its constant part stands for the doubt about the level."""
        row = self.prior.shared @ self._kernels.columns(int(arm))
        self._correct_diagonal(arm, row)
        return row + self.prior.variance

    def _correct_diagonal(self, arm: int, row: np.ndarray) -> None:
        """Learn from an anchor's row how far an estimated diagonal is from 1 around that arm.

        Two arms' errors correlate as the square of their kernel, so each arm takes that share of
        the error at its closest anchor. Otherwise the error would pass for doubt that no pull ends.
        """
        excess = row[arm] - self.prior.shared.sum()
        if abs(excess) > _ROUNDING * row[arm]:
            closeness = np.minimum((row / row[arm]) ** 2, 1 - _ROUNDING)
            closeness[arm] = 1.0
            self._excess = np.where(closeness > self._closeness, closeness * excess, self._excess)
            self._closeness = np.maximum(closeness, self._closeness)

    def _add_anchor(self, arm: int, count: float, residual: float) -> None:
        size = len(self._anchors)
        row = self._rows[size] = self._covariance(arm)
        weights = self._inverse @ row[self._anchors]
        covariance = row - weights @ self._rows[:size]
        spread = covariance[arm] + self.prior.own + 1 / count
        border = np.append(weights, -1.0)
        inverse = np.outer(border, border / spread)
        inverse[:size, :size] += self._inverse
        self._inverse, self._anchors = inverse, np.append(self._anchors, arm)
        self._field = self._field + covariance * ((residual - self._field[arm]) / spread)
        self._field_variance = self._field_variance - covariance**2 / spread

    def _revise_anchor(self, arm: int, slot: int, count: float, residual: float) -> None:
        weights = self._inverse[slot]
        direction = weights @ self._rows[: len(weights)]
        drop = 1 / self.counts[arm] - 1 / count
        gain = 1 / (1 - drop * weights[slot])
        surprise = residual - self._residuals[arm] + drop * weights @ self._residuals[self._anchors]
        self._inverse = linalg.blas.dger(gain * drop, weights, weights, a=self._inverse.T).T
        self._field = self._field + gain * surprise * direction
        self._field_variance = self._field_variance - gain * drop * direction**2
