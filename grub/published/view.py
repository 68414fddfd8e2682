"""What a user's own sampling rule sees."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from grub.errors import TooLargeError
from grub.published.layout import DENSE_LIMIT
from grub.published.state import State, rows_of, slots_of


class View:
    """The active arms at one step. A rule returns one of `arms`, and must not keep the view.

    The arrays are copies, and all follow the order of `arms`. That order is random, so a plain
    `argmax` gives no position in the input an advantage.

    Attributes:
        arms: The positions of the active arms in `graph.nodes`.
        means: Their estimates μ̂.
        variances: Their C_aa.
        widths: The half-widths of their intervals, β √C_aa.
        counts: Their pulls.
        pulls: The pulls of all arms together.
        rng: The run's random generator.
    """

    def __init__(self, state: State, beta: float, rng: np.random.Generator) -> None:
        self._state = state
        run = state.run[0]
        self.arms = state.order[: run["n_active"]].copy()
        origins = state.blocks["origin"][state.arms["block"][self.arms]]
        self.means = state.mean[: run["n_active"]] + origins
        self.variances = state.variance[: run["n_active"]].copy()
        self.widths = beta * np.sqrt(self.variances)
        self.counts = state.arms["count"][self.arms].astype(np.int64)
        self.pulls = int(run["pulls"])
        self.rng = rng

    @cached_property
    def covariance(self) -> np.ndarray:
        """The active arms' rows and columns of C = (diag(N) + ρL)⁻¹."""
        if len(self.arms) > DENSE_LIMIT:
            raise TooLargeError(
                f"a rule can read the covariance of at most {DENSE_LIMIT:,} active arms, not "
                f"{len(self.arms):,}; use view.variances"
            )
        state = self._state
        covariance = np.diag(self.variances)
        for block in state.blocks[state.blocks["size"] > 1]:
            square, aside = rows_of(state, block)
            slots = slots_of(block)
            covariance[slots, slots] = np.tril(square) + np.tril(square, -1).T - aside.T @ aside
        return covariance


Rule = Callable[[View], int]
