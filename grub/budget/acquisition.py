"""Which arm is worth a pull, given the posterior. Rewards are in units of σ here."""

import numpy as np
from scipy.special import erfcx

_PULLS_LEFT_PER_LOOK = 10
_OPTIMISM = 0.5
_CLOSING_SHARE = 0.3
_CLOSING_DISCOUNT = 0.9


def log_worth(
    mean: np.ndarray, variance: np.ndarray, luck: np.ndarray, left: int, budget: int
) -> np.ndarray:
    """Return the logarithm of each arm's knowledge gradient, up to a constant.

    That is the expected rise of the highest posterior mean, s E (Z − gap / s)₊, where k more pulls
    would move the arm's own mean by s = variance / √(variance + 1/k). Three things make it
    exploit more as the pulls `left` run out:

    - k is a tenth of the pulls left, so an arm counts only for what can still be learnt of it.
    - s is inflated by half at the start, and by nothing at the end.
    - Over the last 30% of the budget, most of `luck` is written off. It is the variance of an
      unpulled arm that the graph says nothing about. Real means often have a ceiling, so a normal
      tail overrates the chance that a blind draw beats the leader.

    >>> worth = log_worth(np.array([1.0, 0.0, 0.0]), np.array([0.01, 1, 4]), np.zeros(3), 9, 9)
    >>> worth.argsort().tolist()
    [0, 1, 2]
    """
    leader = mean.argmax()
    gap = mean[leader] - mean
    gap[leader] = np.inf
    gap[leader] = gap.min() if len(mean) > 1 else 0.0
    closing = max(0.0, 1 - left / (_CLOSING_SHARE * budget))
    variance = variance - _CLOSING_DISCOUNT * closing * luck
    looks = max(1.0, left / _PULLS_LEFT_PER_LOOK)
    move = variance / np.sqrt(variance + 1 / looks) * (1 + _OPTIMISM * left / budget)
    return np.log(move) + _log_excess(gap / move)


def _log_excess(z: np.ndarray) -> np.ndarray:
    """Return ln E (Z − z)₊ for a standard normal Z and z ≥ 0, plus ln √(2π), without underflow."""
    near = np.minimum(z, 1e3)
    return np.log1p(-near * np.sqrt(np.pi / 2) * erfcx(near / np.sqrt(2))) - z**2 / 2
