"""A problem whose means are known: what every theoretical figure starts from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grub.errors import InputError
from grub.graph import Graph, as_graph
from grub.settings import Settings

Means = ArrayLike | Mapping[Any, float]

_ROUNDING = 1e-9  # an ε meant to equal the energy may fall short of it by this share


@dataclass(frozen=True, eq=False)
class Problem:
    graph: Graph
    means: np.ndarray
    settings: Settings

    @classmethod
    def of(cls, graph: Any, means: Means, **settings: Any) -> "Problem":
        graph = as_graph(graph)
        return cls(graph, graph.vector(means), Settings(**settings))

    @cached_property
    def best(self) -> int:
        return int(self.means.argmax())

    @cached_property
    def gaps(self) -> np.ndarray:
        return self.means[self.best] - self.means

    @cached_property
    def energy(self) -> float:
        return self.graph.energy(self.means)

    @property
    def smooth(self) -> bool:
        """Whether an ε is given and the means obey it."""
        epsilon = self.settings.epsilon
        return epsilon is not None and self.energy <= epsilon * (1 + _ROUNDING)

    def valid_epsilon(self) -> float:
        """Return ε, or refuse it if the means break it, since no bound then applies."""
        epsilon = self.settings.epsilon
        if epsilon is None or not self.smooth:
            raise InputError(
                f"epsilon must be at least the energy of the means, {self.energy:.10g}, "
                f"not {epsilon!r}"
            )
        return max(epsilon, self.energy)
