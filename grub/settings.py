"""What a learner is told about its problem, checked once at the boundary."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

from grub.errors import InputError

DEFAULT_PULLS_PER_ARM = 1_000_000
MAX_BUDGET = 10**15  # counts stay exact as floating-point numbers


def number(name: str, value: Any, wanted: str, valid: Callable[[float], bool]) -> float:
    """Return `value` as a float, or refuse it by name unless it is finite and `valid`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and math.isfinite(value) and valid(float(value))):
        raise InputError(f"{name} must be {wanted}, not {value!r}")
    return float(value)


def whole_number(name: str, value: Any, least: int, most: int = MAX_BUDGET) -> int:
    """Return `value` as an int, or refuse it by name unless it is whole and within the range."""
    wanted = f"a whole number from {least} to {most:,}"
    return int(number(name, value, wanted, lambda x: least <= x <= most and x.is_integer()))


@dataclass(frozen=True)
class Settings:
    """The settings that every algorithm receives.

    Attributes:
        sigma: The noise of one pull is σ-sub-Gaussian.
        delta: The allowed chance of a wrong certificate.
        zeta: Any arm within ζ of the best is a right answer.
        epsilon: A bound on the energy μᵀLμ, or None if none is known.
        rho: GRUB's weight on smoothness, or None to have it chosen.
        budget: The most pulls to make, or None for `DEFAULT_PULLS_PER_ARM` times the arms.
    """

    sigma: float = 1.0
    delta: float = 0.05
    zeta: float = 0.0
    epsilon: float | None = None
    rho: float | None = None
    budget: int | None = None

    def __post_init__(self) -> None:
        self._check("sigma", "a positive number", lambda x: x > 0)
        self._check("delta", "a number from 1e-100 to below 1", lambda x: 1e-100 <= x < 1)
        self._check("zeta", "a number of at least 0", lambda x: x >= 0)
        if self.epsilon is not None:
            self._check("epsilon", "a finite number of at least 0", lambda x: x >= 0)
        if self.rho is not None:
            self._check("rho", "a positive number", lambda x: x > 0)
        if self.budget is not None:
            object.__setattr__(self, "budget", whole_number("budget", self.budget, 1))

    def _check(self, name: str, wanted: str, valid: Callable[[float], bool]) -> None:
        object.__setattr__(self, name, number(name, getattr(self, name), wanted, valid))

    def reward(self, value: Any) -> float:
        """Return a reward as a float, or refuse one whose sums and squares could overflow."""
        most = 1e100 * min(1.0, self.sigma)
        wanted = f"a finite number of size at most {most:.3g}"
        return number("reward", value, wanted, lambda x: abs(x) <= most)

    def max_pulls(self, n_arms: int) -> int:
        """Return the budget, or the cap that stands in for it."""
        return DEFAULT_PULLS_PER_ARM * n_arms if self.budget is None else self.budget
