"""Which arm is worth a pull, given the posterior. Rewards are in units of σ here."""

import numpy as np
from scipy.special import erfcx

_PULLS_LEFT_PER_LOOK = 10
_OPTIMISM = 0.5


def log_worth(mean: np.ndarray, variance: np.ndarray, left: int, budget: int) -> np.ndarray:
    """Return the logarithm of each arm's knowledge gradient."""
    leader = mean.argmax()
    gap = mean[leader] - mean
    gap[leader] = np.inf
    gap[leader] = gap.min() if len(mean) > 1 else 0.0
    looks = max(1.0, left / _PULLS_LEFT_PER_LOOK)
    move = variance / np.sqrt(variance + 1 / looks) * (1 + _OPTIMISM * left / budget)
    return np.log(move) + _log_excess(gap / move)


def _log_excess(z: np.ndarray) -> np.ndarray:
    """Return ln E (Z − z)₊ for a standard normal Z and z ≥ 0, plus ln √(2π), without underflow."""
    near = np.minimum(z, 1e3)
    return np.log1p(-near * np.sqrt(np.pi / 2) * erfcx(near / np.sqrt(2))) - z**2 / 2
