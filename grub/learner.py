"""Ask and tell: an algorithm behind the user's own arm labels."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from grub import registry
from grub.graph import as_graph
from grub.result import Result
from grub.settings import Settings, whole_number

if TYPE_CHECKING:
    import pandas as pd

MAX_BATCH = 100_000


class Learner:
    """Finds the best arm from the rewards that it is told.

    Args:
        graph: A `grub.Graph`, a networkx graph or a SciPy sparse adjacency matrix.
        algorithm: A name in `grub.ALGORITHMS`, or a subclass of `grub.Algorithm`.
        sigma, delta, zeta, epsilon, rho, budget: See `grub.Settings`.
        seed: Seeds the algorithm's own random choices.
        options: Passed to the algorithm.

    >>> import networkx as nx
    >>> rewards = {"a": 0.0, "b": 0.1, "c": 1.0}
    >>> learner = Learner(nx.path_graph("abc"), sigma=0.1)
    >>> while not learner.done:
    ...     arm = learner.ask()
    ...     learner.tell(arm, rewards[arm])
    >>> result = learner.result()
    >>> result.arm, result.status, result.guarantee
    ('c', 'certified', 'proved')
    """

    def __init__(
        self,
        graph: Any,
        algorithm: registry.AlgorithmChoice = registry.DEFAULT_ALGORITHM,
        *,
        sigma: float = 1.0,
        delta: float = 0.05,
        zeta: float = 0.0,
        epsilon: float | None = None,
        rho: float | None = None,
        budget: int | None = None,
        seed: int | np.random.SeedSequence = 0,
        **options: Any,
    ) -> None:
        self.graph = as_graph(graph)
        self.settings = Settings(sigma, delta, zeta, epsilon, rho, budget)
        if not isinstance(seed, np.random.SeedSequence):
            whole_number("seed", seed, 0, 2**64)
            seed = int(seed)
        rng = np.random.default_rng(seed)
        self.algorithm = registry.build(algorithm, self.graph, self.settings, rng, **options)
        self.budget = self.settings.max_pulls(self.graph.n_arms)
        self.pulls = 0
        self._counts = np.zeros(self.graph.n_arms, dtype=np.int64)

    @property
    def done(self) -> bool:
        """Whether the answer is certified or the budget is spent."""
        return self.pulls >= self.budget or self.algorithm.certified

    @overload
    def ask(self) -> Hashable: ...
    @overload
    def ask(self, k: int) -> list[Hashable]: ...
    def ask(self, k: int | None = None) -> Hashable | list[Hashable]:
        """Return the arm to pull next, or a list of `k` arms to pull together.

        A batch is cut to the budget that is left. It names an arm twice where a repeat is worth
        more than another arm.
        """
        if self.done:
            raise RuntimeError(f"the run has ended ({self.result().status}); call result()")
        nodes = self.graph.nodes
        if k is None:
            return nodes[self.algorithm.select(1)[0]]
        size = min(whole_number("k", k, 1, MAX_BATCH), self.budget - self.pulls)
        return [nodes[arm] for arm in self.algorithm.select_batch(size)]

    def tell(self, arm: Hashable, reward: float, count: int = 1) -> None:
        """Record a pull of any arm, or `count` pulls whose mean reward is `reward`."""
        position = self.graph.position(arm)
        if isinstance(reward, bool | np.bool_):
            reward = float(reward)
        reward = self.settings.reward(reward)
        count = whole_number("count", count, 1)
        self.algorithm.update(position, count, reward * count)
        self._counts[position] += count
        self.pulls += count

    def run(self, measure: Callable[[Any], float]) -> Result:
        """Ask, call `measure(arm)` and tell, until done."""
        while not self.done:
            arm = self.ask()
            self.tell(arm, measure(arm))
        return self.result()

    def result(self) -> Result:
        """Return the best arm so far, and whether it is certified."""
        return Result.of(self.algorithm, self.pulls)

    def estimates(self) -> pd.DataFrame:
        """Return `mean`, `lower`, `upper`, `pulls` and `active`, indexed by arm."""
        import pandas as pd

        mean, lower, upper, active = self.algorithm.estimates()
        return pd.DataFrame(
            {"mean": mean, "lower": lower, "upper": upper, "pulls": self._counts, "active": active},
            index=pd.Index(self.graph.nodes, name="arm", tupleize_cols=False),
            copy=True,
        )


def find_best(graph: Any, measure: Callable[[Any], float], **arguments: Any) -> Result:
    """Run a `Learner(graph, **arguments)` to its end, calling `measure(arm)` for each pull."""
    return Learner(graph, **arguments).run(measure)
