"""A graph on its way to being an instance, and the shuffle that hides how it was made."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from grub.graph import Graph


def stream(name: str, seed: int) -> np.random.Generator:
    """Return the random numbers for one purpose, apart from those of every other purpose."""
    return np.random.default_rng([seed, int.from_bytes(hashlib.sha256(name.encode()).digest()[:8])])


class Layout(NamedTuple):
    """A graph with its arms in random order, and what its maker knows about the means."""

    graph: Graph
    clusters: np.ndarray | None
    best: int | None
    means: np.ndarray | None


@dataclass(frozen=True)
class Draft:
    """A graph in the order in which it was made.

    Attributes:
        nodes: The labels, or a range if the arms have none and are numbered after the shuffle.
        clusters: Each arm's cluster, 0 for the best. None stands for the connected components.
        best: The arm that must be best, if the shape of the graph singles one out.
        means: The means, if they come with the graph.
    """

    nodes: Sequence[Hashable]
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None = None
    clusters: np.ndarray | None = None
    best: int | None = None
    means: np.ndarray | None = None

    @classmethod
    def of(cls, graph: Graph, means: np.ndarray | None = None) -> "Draft":
        return cls(tuple(graph.nodes), *graph.edges(), means=means)

    def shuffled(self, rng: np.random.Generator) -> Layout:
        place = rng.permutation(len(self.nodes))
        order = np.argsort(place)
        nodes = self.nodes if isinstance(self.nodes, range) else [self.nodes[at] for at in order]
        return Layout(
            Graph(nodes, place[self.sources], place[self.targets], self.weights),
            None if self.clusters is None else self.clusters[order],
            None if self.best is None else int(place[self.best]),
            None if self.means is None else self.means[order],
        )


def pair_numbers(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Number the pairs low < high in the order (0, 1), (0, 2), (1, 2), (0, 3), ..."""
    high = high.astype(np.int64)
    return high * (high - 1) // 2 + low


def numbered_pairs(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Undo `pair_numbers`. The square root is exact enough for 2²⁵ arms."""
    high = ((1 + np.sqrt(1 + 8 * numbers)) / 2).astype(np.int64)
    return numbers - high * (high - 1) // 2, high
