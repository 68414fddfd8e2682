"""GRUB's confidence multiplier β, and the default ρ that balances its two terms."""

import math

from grub.compiled import kernel
from grub.settings import Settings

MAX_DEFAULT_RHO = 1e8
RHO_RANGE = (1e-30, 1e30)


@kernel
def noise_term(sigma: float, delta: float, n_arms: int, pulls: float) -> float:
    """Return 2σ √(14 ln(2 n t² / δ))."""
    return 2.0 * sigma * math.sqrt(14.0 * math.log(2.0 * n_arms * pulls * pulls / delta))


def default_rho(settings: Settings, n_arms: int) -> float:
    """Return the ρ at which the two terms of β are equal after one pull an arm, at most 1e8.

    `settings.rho` plays no part.

    >>> default_rho(Settings(epsilon=56.0, delta=2 / math.e**5), n_arms=1)
    5.0
    >>> default_rho(Settings(epsilon=0.0), n_arms=10)
    100000000.0
    """
    if not settings.epsilon:
        return MAX_DEFAULT_RHO
    noise = noise_term.py_func(settings.sigma, settings.delta, n_arms, float(n_arms))
    root = noise / math.sqrt(settings.epsilon)
    rho = min(max(root * root, RHO_RANGE[0]), MAX_DEFAULT_RHO)
    return float(f"{rho:.6g}")  # so that a change of units gives the very same ρ


def bias_term(settings: Settings, rho: float) -> float:
    """Return √(ρε)."""
    return math.sqrt(rho) * math.sqrt(settings.epsilon or 0.0)


def beta(settings: Settings, n_arms: int, pulls: float, rho: float | None = None) -> float:
    """Return β = 2σ √(14 ln(2 n t² / δ)) + √(ρε) after t pulls. An arm's width is β √C_ii.

    ρ is `rho`, or else `settings.rho`, or else the default.

    >>> round(beta(Settings(epsilon=4.0, rho=9.0, delta=2 / math.e**14), n_arms=1, pulls=1), 9)
    34.0
    """
    rho = rho or settings.rho or default_rho(settings, n_arms)
    noise = noise_term.py_func(settings.sigma, settings.delta, n_arms, max(float(pulls), 1.0))
    return noise + bias_term(settings, rho)
