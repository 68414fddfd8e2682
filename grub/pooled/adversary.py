"""A sampler built to break the certificate of `grub_pooled`, for checking its error rate."""

import numpy as np

from grub.graph import Graph
from grub.pooled.algorithm import Pooled
from grub.settings import Settings

_PATIENCE = 3  # a dropped arm returns when all pulls have grown this many times, until they double


class DropsUnlucky(Pooled):
    """Stops pulling an arm whenever it looks unlucky, so that its bad luck stays in the data.

    An arm is dropped when its mean falls 1.5 standard errors below the leader's. The pulls meant
    for it go to the leader, which gives a wrong leader every chance to be certified. Dropped arms
    come back much later, or few runs would end.
    """

    def __init__(
        self, graph: Graph, settings: Settings, rng: np.random.Generator, guard: bool = True
    ) -> None:
        super().__init__(graph, settings, rng, guard)
        self.compiled_state = None  # so that the simulator asks `select` at every step
        self._dropped_until = np.zeros(graph.n_arms)

    def select(self, limit: int) -> tuple[int, int]:
        arm, repeats = super().select(limit)
        pulls, arms = self.state.run["pulls"][0], self.state.arms
        record, leader = arms[arm], arms[self.leader]
        if record["count"] and pulls >= 2 * self._dropped_until[arm]:
            behind = leader["total"] / leader["count"] - record["total"] / record["count"]
            if behind * np.sqrt(record["count"]) > 1.5:
                self._dropped_until[arm] = _PATIENCE * pulls
        if pulls < self._dropped_until[arm]:
            return self.leader, min(limit, 1 + int(pulls) // 4)
        return arm, repeats
