"""What the fixed-budget algorithms share: the tally of pulls, tie-breaking and taking turns."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from grub.algorithm import Algorithm, Estimates, GraphSize
from grub.errors import InputError
from grub.graph import Graph
from grub.settings import Settings


def required_budget(settings: Settings) -> int:
    """Return the budget, or refuse settings that have none."""
    if settings.budget is None:
        raise InputError(
            "grub_budget, halving and random_search need a budget: "
            "set it to the number of pulls that you can afford, such as budget=200"
        )
    return settings.budget


class FixedBudget(Algorithm):
    """Keeps each arm's count and sum of rewards, and a random rank that breaks its ties."""

    def __init__(self, graph: Graph, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(graph, settings, rng)
        self.budget = required_budget(settings)
        self.pulls = 0
        self.counts = np.zeros(graph.n_arms)
        self.totals = np.zeros(graph.n_arms)
        self.order = rng.permutation(graph.n_arms)
        self.rank = np.argsort(self.order)

    @classmethod
    def footprint(cls, size: GraphSize, settings: Settings, **options: Any) -> int:
        required_budget(settings)
        return super().footprint(size, settings)

    def update(self, arm: int, count: int, total: float) -> None:
        self.pulls += count
        self.counts[arm] += count
        self.totals[arm] += total

    @property
    def n_active(self) -> int:
        return self.graph.n_arms

    def _intervals(self, mean: np.ndarray, deviation: np.ndarray, active: np.ndarray) -> Estimates:
        """Return normal intervals of level 1 − δ, each for one arm alone."""
        width = -ndtri(self.settings.delta / 2) * deviation
        centre = np.nan_to_num(mean)
        return Estimates(mean, centre - width, centre + width, active)

    def _sample_estimates(self, active: np.ndarray) -> Estimates:
        """Return what each arm's own rewards say about it."""
        with np.errstate(divide="ignore", invalid="ignore"):
            deviation = self.settings.sigma / np.sqrt(self.counts)
            return self._intervals(self.totals / self.counts, deviation, active)

    def _best_first(self, arms: np.ndarray) -> np.ndarray:
        """Sort arms by their mean reward, with those never pulled last."""
        counts = self.counts[arms]
        means = np.where(counts > 0, self.totals[arms] / np.maximum(counts, 1), -np.inf)
        return arms[np.lexsort((self.rank[arms], -means))]


class Rota:
    """Brings some arms up to `target` pulls each: the least pulled first, then in their order.

    `counts` is read as it changes, so pulls count whoever asked for them.

    >>> rota = Rota(np.array([2, 0, 1]), np.array([0.0, 1.0, 0.0]), target=2)
    >>> rota.turn(limit=5)
    (2, 2)
    >>> rota.batch(9)
    [2, 0, 2, 0, 1]
    """

    def __init__(self, arms: np.ndarray, counts: np.ndarray, target: int) -> None:
        self.arms = arms
        self.target = target
        self._counts = counts
        self._level = -1.0
        self._waiting: list[int] = []

    def turn(self, limit: int) -> tuple[int, int] | None:
        """Return the next arm and up to `limit` of the pulls that it lacks, or None at the end."""
        while self._waiting and self._counts[self._waiting[-1]] > self._level:
            self._waiting.pop()
        if not self._waiting and self._level < self.target:
            counts = self._counts[self.arms]
            self._level = counts.min()
            self._waiting = self.arms[counts == self._level][::-1].tolist()
        if self._level >= self.target:
            return None
        return self._waiting[-1], min(limit, int(self.target - self._level))

    def batch(self, size: int) -> list[int]:
        """Return the next `size` single pulls, or as many as are left."""
        ahead = Rota(self.arms, self._counts.copy(), self.target)
        arms: list[int] = []
        while len(arms) < size and (turn := ahead.turn(1)):
            arms.append(turn[0])
            ahead._counts[turn[0]] += 1
        return arms
