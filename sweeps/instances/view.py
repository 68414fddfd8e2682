"""What a learner is shown of an instance: a graph, perhaps wrong or sparsified, and an ε."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from grub import cache
from grub.algorithm import GraphSize
from grub.graph import Graph
from grub.settings import number
from sweeps.instances import keys, meter
from sweeps.instances.catalog import Instance
from sweeps.instances.graph_errors import GRAPH_ERRORS, corrupt
from sweeps.instances.layout import stream

_WANTED_EPSILON = "a number of at least 0, unknown, or null"


class View(NamedTuple):
    """The graph and ε that a learner gets, and the true energy on that graph.

    The rest describes the sparsifier, if there is one. Its `failure_chance` comes out of δ.
    """

    graph: Graph
    epsilon: float | None
    energy: float
    edges_kept: float | None = None
    eta: float | None = None
    failure_chance: float = 0.0
    seconds: float = 0.0


@dataclass(frozen=True)
class Lens:
    """The top-level keys that stand between an instance and its learner."""

    given: float | str | None
    factor: float
    epsilon_graph: str
    error: str
    fraction: float
    sparsify: float | None

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Lens":
        given, eta = config["epsilon"], config["sparsify"]
        if given not in (None, "unknown"):
            given = number("epsilon", given, _WANTED_EPSILON, lambda x: x >= 0)
        if eta is not None:
            eta = number("sparsify", eta, "above 0 and below 1, or null", lambda x: 0 < x < 1)
        return cls(
            given,
            keys.not_negative("epsilon_factor", config["epsilon_factor"]),
            keys.one_of("original", "seen")("epsilon_graph", config["epsilon_graph"]),
            keys.one_of(*GRAPH_ERRORS)("graph_error", config["graph_error"]),
            keys.share("graph_error_fraction", config["graph_error_fraction"]),
            eta,
        )

    def epsilon(self, energy: float) -> float | None:
        if isinstance(self.given, str):
            return None
        return self.factor * energy if self.given is None else self.given

    def largest(self, size: GraphSize) -> GraphSize:
        """Return a bound on the size of the graph that the learner sees."""
        if self.error not in ("add", "rewire") or self.fraction == 0:
            return size
        added = round(self.fraction * size.edges) if self.error == "add" else 0
        return GraphSize(size.arms, size.edges + added, size.arms)

    def footprint(self, size: GraphSize) -> int:
        """Return about the bytes that sparsifying takes."""
        if self.sparsify is None:
            return 0
        from grub.theory.spectral import EXACT_ARMS

        dense = 5 * 8 * min(size.largest_component, EXACT_ARMS) ** 2
        return dense + 2000 * size.arms + 400 * size.edges

    def look(self, instance: Instance, seed: int) -> View:
        graph, energy = instance.graph, instance.energy
        if self.error != "none":
            graph = corrupt(graph, self.error, self.fraction, stream("graph_error", seed))
            energy = graph.energy(instance.means)
        epsilon = self.epsilon(energy if self.epsilon_graph == "seen" else instance.energy)
        if self.sparsify is None:
            return View(graph, epsilon, energy)

        build = partial(_sparsified, eta=self.sparsify)
        made = cache.shared(graph, f"sparsifier-{self.sparsify!r}", build)
        sparse = Graph(graph.nodes, made["sources"], made["targets"], made["weights"])
        widening, *figures = made["figures"].tolist()
        told = None if epsilon is None else widening * epsilon
        return View(sparse, told, sparse.energy(instance.means), *figures)


def _sparsified(graph: Graph, eta: float) -> cache.Arrays:
    from grub.sparsify import sparsify

    with meter.stopwatch() as watch:
        made = sparsify(graph, eta, seed=0)
        seconds = watch.seconds()
    figures = np.array(
        [made.epsilon_factor, made.edges_kept, made.eta, made.failure_chance, seconds]
    )
    sources, targets, weights = made.graph.edges()
    return {"sources": sources, "targets": targets, "weights": weights, "figures": figures}
