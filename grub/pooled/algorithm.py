"""`grub_pooled`: the bounds, the sampler and the guard, put together."""

from typing import Any

import numpy as np

from grub import compiled
from grub.algorithm import Algorithm, Estimates, GraphSize
from grub.errors import InputError
from grub.graph import Graph
from grub.pooled import bounds, sampling
from grub.pooled.batch import spread_batch
from grub.pooled.guard import refutes
from grub.pooled.intervals import all_intervals
from grub.pooled.pools import WHOLE_GRAPH_ARMS, pools_of
from grub.pooled.state import State, start
from grub.settings import Settings, whole_number

_CHECK_GROWTH = 1.3  # the guard looks when the pulls have grown this much, and before certifying


class Pooled(Algorithm):
    """Certifies an answer from pooled bounds that hold under any sampling.

    Args:
        guard: Test ε against the rewards, and go on without it if they refute it.
        block_arms: Cut the graph into blocks of this many arms. None decides by its size.
    """

    def __init__(
        self,
        graph: Graph,
        settings: Settings,
        rng: np.random.Generator,
        guard: bool = True,
        block_arms: int | None = None,
    ) -> None:
        super().__init__(graph, settings, rng)
        _check_options(guard, block_arms)
        trusted = Graph(range(graph.n_arms)) if settings.epsilon is None else graph
        self.compiled_state = self.state = start(
            graph, pools_of(trusted, block_arms), settings, rng
        )
        self._run = self.state.run[0]
        self._guarded = guard and settings.epsilon is not None
        self._run["next_check"] = 2 if self._guarded else np.inf
        self._refuted_at: int | None = None
        self._settled_at = -1
        self._leader = self._rival = -1
        self._certified = False

    @classmethod
    def footprint(cls, size: GraphSize, settings: Settings, **options: Any) -> int:
        _check_options(**options)
        patch = min(size.largest_component, WHOLE_GRAPH_ARMS)
        return 2000 * size.arms + 150 * size.edges + 40 * patch**2

    def select(self, limit: int) -> tuple[int, int]:
        self._settle()
        return sampling.choose(self.state, self._leader, self._rival, limit)

    def select_batch(self, size: int) -> list[int]:
        self._settle()
        return spread_batch(self.graph, self.state.copy(), size)

    def update(self, arm: int, count: int, total: float) -> None:
        bounds.update(self.state, arm, count, total)

    @property
    def certified(self) -> bool:
        self._settle()
        return self._certified

    @property
    def leader(self) -> int:
        """The arm that the stopping rule would certify."""
        self._settle()
        return self._leader

    @property
    def proved(self) -> bool:
        return True

    @property
    def n_active(self) -> int:
        self._settle()
        return int(bounds.count_active(self.state))

    def recommend(self) -> int:
        if self.certified or self._run["pulls"] == 0:
            return self._leader
        arms = self.state.arms
        pulled = np.flatnonzero(arms["count"])
        count, total = arms["count"][pulled], arms["total"][pulled]
        best = np.lexsort((arms["leaf"][pulled], total / count - 1 / np.sqrt(count)))[-1]
        return int(pulled[best])

    def estimates(self) -> Estimates:
        """Return intervals that hold for all arms at once, with probability 1 − δ."""
        self._settle()
        state = self.state
        centre, radius, _ = all_intervals(state, 1)
        mean, radius = (
            self._run["origin"] + self.settings.sigma * centre,
            self.settings.sigma * radius,
        )
        middle = np.nan_to_num(mean)
        active = state.threats[state.arms["leaf"]] > -np.inf
        active[self._leader] = True
        return Estimates(mean, middle - radius, middle + radius, active)

    def diagnostics(self) -> dict[str, float | bool]:
        self._settle()
        if not self._guarded:
            return {}
        if self._refuted_at is None:
            return {"epsilon_refuted": False}
        return {"epsilon_refuted": True, "epsilon_refuted_at": self._refuted_at}

    def _settle(self) -> None:
        """Apply the guard, if it is due, and the stopping rule to the pulls so far."""
        state, pulls = self.state, int(self._run["pulls"])
        if pulls == self._settled_at:
            return
        self._settled_at = pulls
        self._contest()
        due = self._run["next_check"]
        if due <= pulls or (due < np.inf and self._certified):
            self._run["next_check"] = _CHECK_GROWTH * pulls + 1
            if refutes(state, self.settings.delta):
                self._refuted_at, self._run["next_check"] = pulls, np.inf
                bounds.drop_epsilon(state)
                self._contest()

    def _contest(self) -> None:
        self._leader, self._rival = bounds.contest(self.state)
        self._certified = self._rival < 0 and not sampling.in_doubt(self.state)


def _check_options(guard: bool = True, block_arms: int | None = None) -> None:
    if not isinstance(guard, bool):
        raise InputError(f"guard must be true or false, not {guard!r}")
    if block_arms is not None:
        whole_number("block_arms", block_arms, 2, WHOLE_GRAPH_ARMS)


compiled.register(State, sampling.select, bounds.update, bounds.count_active)
