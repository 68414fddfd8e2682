"""Estimates and 95% intervals, computed for many groups of trials at once."""

import numpy as np
from scipy import special

TAIL = 0.025  # on each side of an interval

Pair = tuple[np.ndarray, np.ndarray]


class CensoredSample:
    """Groups of values, of which each is known only to lie from `low` to `high`.

    A run stopped by its budget would have needed from its pulls to infinity. A quantile rises
    with every value, so it lies between that of the lows and that of the highs, whatever the
    unseen values are. It is identified where those two agree.
    """

    def __init__(self, group: np.ndarray, low: np.ndarray, high: np.ndarray, groups: int) -> None:
        self.sizes = np.bincount(group, minlength=groups)
        self._starts = np.cumsum(self.sizes) - self.sizes
        # The NaN at the end stands for any rank that a group lacks.
        self._low = np.append(low[np.lexsort((low, group))], np.nan)
        self._high = np.append(high[np.lexsort((high, group))], np.nan)

    def quantile(self, level: float) -> Pair:
        """Return the least and the most that each group's sample quantile can be."""
        rank = level * (self.sizes - 1)
        below, above = np.floor(rank).astype(int), np.ceil(rank).astype(int)

        def interpolate(values: np.ndarray) -> np.ndarray:
            a, b = self._ranked(values, below), self._ranked(values, above)
            with np.errstate(invalid="ignore"):
                return np.where(a == b, a, a + (rank - below) * (b - a))

        return interpolate(self._low), interpolate(self._high)

    def median_interval(self) -> Pair:
        """Return the exact interval for each median, from order statistics.

        Its ends are the k-th values from either side, for the largest k with
        P(Binomial(n, ½) < k) ≤ 2.5%. Under 6 values there is no such k, and the ends are NaN.
        """
        sizes, which = np.unique(self.sizes, return_inverse=True)
        k = np.array([np.sum(special.bdtr(np.arange(n), n, 0.5) <= TAIL) for n in sizes], int)
        return (
            self._ranked(self._low, k[which] - 1),
            self._ranked(self._high, self.sizes - k[which]),
        )

    def _ranked(self, values: np.ndarray, rank: np.ndarray) -> np.ndarray:
        return values[np.where((rank >= 0) & (rank < self.sizes), self._starts + rank, -1)]


def rate_interval(hits: np.ndarray, total: np.ndarray) -> Pair:
    """Return the exact (Clopper–Pearson) interval for each rate, NaN where `total` is 0."""
    low = np.where(hits == 0, 0.0, special.betaincinv(hits, total - hits + 1, TAIL))
    high = np.where(hits == total, 1.0, special.betaincinv(hits + 1, total - hits, 1 - TAIL))
    return np.where(total > 0, low, np.nan), np.where(total > 0, high, np.nan)


def mean_interval(mean: np.ndarray, deviation: np.ndarray, count: np.ndarray) -> Pair:
    """Return Student's interval for each mean of values that cannot be negative.

    It is NaN where all values are equal: such a sample says nothing about rare other ones.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        half = special.stdtrit(count - 1, 1 - TAIL) * deviation / np.sqrt(count)
    half = np.where(deviation > 0, half, np.nan)
    return np.maximum(mean - half, 0), mean + half
