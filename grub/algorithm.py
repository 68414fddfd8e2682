"""What an algorithm implements. Arms are positions here; `Learner` deals in labels."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from grub.graph import Graph
from grub.settings import Settings


class Estimates(NamedTuple):
    """One entry an arm. A mean is NaN, and its bounds infinite, where nothing is known."""

    mean: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    active: np.ndarray


class GraphSize(NamedTuple):
    """Enough about a graph to plan memory without building it."""

    arms: int
    edges: int
    largest_component: int

    @classmethod
    def of(cls, graph: Graph) -> "GraphSize":
        return cls(graph.n_arms, graph.n_edges, int(np.bincount(graph.components).max()))


class Algorithm(ABC):
    """A sampling rule and a stopping rule. It sees a graph, settings and rewards, and no more.

    A subclass takes its own options as keyword arguments after `rng`, and draws all its
    randomness from `rng`. The caller enforces the budget.
    """

    #: A state registered with `grub.compiled.register`, which lets the simulator run the
    #: kernels behind `select` and `update` without returning to Python.
    compiled_state: Any = None

    def __init__(self, graph: Graph, settings: Settings, rng: np.random.Generator) -> None:
        self.graph = graph
        self.settings = settings
        self.rng = rng

    @classmethod
    def footprint(cls, size: GraphSize, settings: Settings, **options: Any) -> int:
        """Return about how many bytes a run needs, or raise `InputError` if it cannot run."""
        return 200 * size.arms + 50 * size.edges

    @abstractmethod
    def select(self, limit: int) -> tuple[int, int]:
        """Return the arm to pull next, and how many times: from 1 to `limit`."""

    def select_batch(self, size: int) -> list[int]:
        """Return `size` arms to pull before any of their rewards is known."""
        return [self.select(1)[0] for _ in range(size)]

    @abstractmethod
    def update(self, arm: int, count: int, total: float) -> None:
        """Take in `count` pulls of any arm, selected or not, whose rewards sum to `total`."""

    @abstractmethod
    def recommend(self) -> int:
        """Return the best arm so far."""

    @abstractmethod
    def estimates(self) -> Estimates:
        """Return what is known about every arm. Asking must not change the run."""

    @property
    def certified(self) -> bool:
        """Whether the stopping rule has fired."""
        return False

    @property
    def proved(self) -> bool:
        """Whether the stopping rule has a proof under the sampling used so far."""
        return False

    @property
    def n_active(self) -> int:
        """How many arms are not ruled out."""
        return int(self.estimates().active.sum())

    def diagnostics(self) -> dict[str, float | bool]:
        """Return figures particular to this algorithm, which results and sweeps record."""
        return {}
