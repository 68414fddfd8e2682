"""The graph-free baselines for a fixed budget."""

import math
from typing import Any

import numpy as np

from grub.algorithm import Estimates, GraphSize
from grub.budget.base import FixedBudget, Rota
from grub.graph import Graph
from grub.settings import Settings, whole_number

_FIRST_ROUND_SHARE = 0.8
_LATER_ROUND_SHARE = 0.25


class RandomSearch(FixedBudget):
    """Pulls the arms in a random order, as evenly as it can, and recommends the best observed."""

    def __init__(self, graph: Graph, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(graph, settings, rng)
        self._rota = Rota(self.order, self.counts, self.budget // graph.n_arms)

    def select(self, limit: int) -> tuple[int, int]:
        while not (turn := self._rota.turn(limit)):
            level = int(self.counts.min())
            self._rota = Rota(self.order, self.counts, level + 1)
        return turn

    def select_batch(self, size: int) -> list[int]:
        return Rota(self.order, self.counts, self.pulls + size).batch(size)

    def recommend(self) -> int:
        return int(self._best_first(self.order)[0])

    def estimates(self) -> Estimates:
        return self._sample_estimates(np.ones(self.graph.n_arms, dtype=bool))


class Halving(FixedBudget):
    """Sequential halving, on a random subset where the budget is too small for all arms.

    Each round spends an equal share of the pulls that are left, at least one an arm, and keeps
    the better half by all their rewards so far, or fewer if one pull of each would take over a
    quarter of what is left. An arm pulled unasked competes in any round for which it has the pulls.

    Args:
        subset: How many arms enter. The default is four for every five pulls of the budget.
    """

    def __init__(
        self, graph: Graph, settings: Settings, rng: np.random.Generator, subset: int | None = None
    ) -> None:
        super().__init__(graph, settings, rng)
        self._entrants = min(graph.n_arms, self._subset(self.budget, subset))
        self._round: Rota | None = None

    @classmethod
    def footprint(cls, size: GraphSize, settings: Settings, **options: Any) -> int:
        cls._subset(1, options.get("subset"))
        return super().footprint(size, settings)

    @staticmethod
    def _subset(budget: int, subset: int | None) -> int:
        if subset is None:
            return max(2, int(_FIRST_ROUND_SHARE * budget))
        return whole_number("subset", subset, 1)

    def select(self, limit: int) -> tuple[int, int]:
        while not (self._round and (turn := self._round.turn(limit))):
            self._round = self._next_round()
        return turn

    def select_batch(self, size: int) -> list[int]:
        self.select(1)
        assert self._round is not None
        arms = self._round.batch(size)
        # Pulls beyond this round go to the arms likeliest to be in the next one.
        field = self._best_first(self._round.arms)
        if self.counts[field].any():
            field = field[: max(2, math.ceil(len(field) / 2))]
        return arms + np.resize(field, size - len(arms)).tolist()

    def recommend(self) -> int:
        return int(self._best_first(np.flatnonzero(self._contenders()))[0])

    def estimates(self) -> Estimates:
        return self._sample_estimates(self._contenders())

    @property
    def n_active(self) -> int:
        return int(self._contenders().sum())

    def _contenders(self) -> np.ndarray:
        if self._round is None:
            return np.ones(self.graph.n_arms, dtype=bool)
        contenders = self.counts >= self._round.target
        contenders[self._round.arms] = True
        return contenders

    def _next_round(self) -> Rota:
        left = max(1, self.budget - self.pulls)
        if self._round is None:
            pulled = np.count_nonzero(self.counts)
            size = max(pulled, min(self._entrants, pulled + left))
            arms, reached = self._best_first(self.order)[:size], 0
        else:
            size = max(2, min(math.ceil(len(self._round.arms) / 2), int(_LATER_ROUND_SHARE * left)))
            arms = self._best_first(np.flatnonzero(self._contenders()))[:size]
            reached = int(self.counts[arms].min())
        rounds = max(1, math.ceil(math.log2(len(arms))))
        return Rota(arms, self.counts, reached + max(1, left // (rounds * len(arms))))
