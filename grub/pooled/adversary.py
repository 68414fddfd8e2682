"""A sampler built to break the certificate of `grub_pooled`, for checking its error rate."""

import numpy as np

from grub.graph import Graph
from grub.pooled.algorithm import Pooled
from grub.settings import Settings

_PATIENCE = 100  # times a dropped arm's pulls; more for the leader would barely move its bound


class DropsUnlucky(Pooled):
    """Stops pulling an arm whenever it looks unlucky, so that its bad luck stays in the data.

    An arm is dropped while its mean is a standard error below the leader's. The pulls meant for
    it go to the leader, which gives a wrong leader every chance to be certified. The arm comes
    back only when that has failed, or few runs would end.
    """

    def __init__(
        self, graph: Graph, settings: Settings, rng: np.random.Generator, guard: bool = True
    ) -> None:
        super().__init__(graph, settings, rng, guard)
        self.compiled_state = None  # so that the simulator asks `select` at every step

    def select(self, limit: int) -> tuple[int, int]:
        arm, repeats = super().select(limit)
        ours, theirs = self.state.arms[self.leader], self.state.arms[arm]
        owed = int(_PATIENCE * theirs["count"] - ours["count"])
        if owed > 0:
            behind = ours["total"] / ours["count"] - theirs["total"] / theirs["count"]
            if behind * np.sqrt(theirs["count"]) > 1:
                return self.leader, min(limit, owed + int(ours["count"]) // 4)
        return arm, repeats
