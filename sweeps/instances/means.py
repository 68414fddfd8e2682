"""True means for any graph, with exactly the gap and the energy that were asked for."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from tqdm import tqdm

from grub.errors import InputError
from grub.graph import Graph
from sweeps.instances.layout import Layout

_STEP = 0.45  # under ½, so that a step of diffusion shrinks no pattern more than tenfold
_STEPS_BETWEEN_SCALINGS = 5
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Means:
    """The best arm has the mean `top`, and the runner-up lies `gap` below it.

    `constant` gives each cluster a level, evenly spaced over a further `spread`. `smooth` gives
    each connected component such a level, and hangs a random field below it, scaled to `energy`.
    """

    means_kind: str
    energy: float | None
    gap: float
    spread: float
    top: float
    smoothing: int

    def draw(self, layout: Layout, rng: np.random.Generator) -> np.ndarray:
        graph, clusters, best, _ = layout
        if graph.n_arms == 1:
            return np.array([self.top])
        if clusters is None:
            clusters = rng.permutation(graph.components.max() + 1)[graph.components]
        if self.means_kind == "constant":
            best = int(rng.choice(np.flatnonzero(clusters == 0))) if best is None else best
            depths = self._levels(clusters, best)
        else:
            field = _diffused_noise(graph, self.smoothing, rng)
            energy = self._energy(graph, best)
            best = self._best_peak(graph, field, energy) if best is None else best
            field[best] = -np.inf
            dips = _highest(graph, field)
            np.subtract(dips, field, out=dips, where=np.isfinite(field))
            dips[best] = 0
            groups = -_highest(graph, -clusters)
            groups[groups == groups[best]] = -1
            depths = self._levels(groups, best) + self._scale(graph, dips, best, energy) * dips
        means = self.top - (self.gap + depths)
        means[best] = self.top
        return means

    def _levels(self, groups: np.ndarray, best: int) -> np.ndarray:
        """Return each arm's depth below the runner-up, from the rank of its group."""
        ranks = np.unique(np.delete(groups, best), return_inverse=True)[1]
        return np.insert(self.spread * (ranks / max(1, ranks.max())), best, 0)

    def _energy(self, graph: Graph, best: int | None) -> float:
        """Return `energy`, or else twice the least that the gap needs at an arm with an edge."""
        if self.energy is not None:
            return self.energy
        degrees = graph.degrees if best is None else graph.degrees[[best]]
        least = self.gap**2 * degrees[degrees > 0].min() if degrees.any() else 0
        return 2 * least or (self.gap or 1) ** 2 / 5

    def _best_peak(self, graph: Graph, field: np.ndarray, energy: float) -> int:
        """Return the arm that, raised to be the best, leaves the field the largest scale."""
        spare = energy - self.gap**2 * graph.degrees
        arms = np.flatnonzero((spare > 0) & (graph.degrees > 0))
        if len(arms) == 0:
            return int(graph.degrees.argmin())
        dips = _highest(graph, field) - field
        around = graph.adjacency @ dips
        square = (graph.energy(dips) + dips * (2 * around - graph.degrees * dips)).clip(min=0)
        return int(arms[_inverse_root(square[arms], self.gap * around[arms], spare[arms]).argmin()])

    def _scale(self, graph: Graph, dips: np.ndarray, best: int, energy: float) -> float:
        """Solve a² dᵀLd + 2a gap (Ad)_best + gap² degree_best = energy for the scale a."""
        least = self.gap**2 * graph.degrees[best]
        if energy < least * (1 - _ROUNDING):
            raise InputError(
                f"a gap of {self.gap:g} needs an energy of at least {least:.10g} on this graph, "
                f"not {energy:g}; raise instance.energy, set it to null, or lower instance.gap"
            )
        spare = energy - least
        if spare <= least * _ROUNDING:
            return 0.0
        square, linear = graph.energy(dips), self.gap * (graph.adjacency @ dips)[best]
        if square > 0:
            return 1 / _inverse_root(square, linear, spare)
        if self.energy is None:
            return 0.0
        raise InputError(
            f"a gap of {self.gap:g} fixes the energy at {least:.10g} on this graph, so it cannot "
            f"be {energy:g}; set instance.energy to null"
        )


def _inverse_root(square: Any, linear: Any, spare: Any) -> Any:
    """Return 1/a for the a > 0 at which a² square + 2a linear = spare."""
    return (linear + np.sqrt(linear**2 + square * spare)) / spare


def _highest(graph: Graph, values: np.ndarray) -> np.ndarray:
    """Return, for each arm, the highest value in its component."""
    peaks = np.full(graph.components.max() + 1, -np.inf)
    np.maximum.at(peaks, graph.components, values.astype(float))
    return peaks[graph.components]


def _diffused_noise(graph: Graph, steps: int, rng: np.random.Generator) -> np.ndarray:
    """Return white noise after `steps` steps of a lazy random walk, standardised by component."""
    component, sizes = graph.components, np.bincount(graph.components)
    degrees = np.where(graph.degrees > 0, graph.degrees, 1)
    walk = sparse.csr_array(graph.adjacency, copy=True)
    walk.data *= np.repeat(_STEP / degrees, np.diff(walk.indptr))

    def standardised(field: np.ndarray) -> np.ndarray:
        field = field - (np.bincount(component, field) / sizes)[component]
        deviations = np.sqrt(np.bincount(component, field**2) / sizes)
        return field / np.where(deviations > 0, deviations, 1)[component]

    field = rng.standard_normal(graph.n_arms)
    slow = steps * graph.n_edges > 10**7
    for step in tqdm(range(steps), "smoothing", delay=3, leave=False) if slow else range(steps):
        if step % _STEPS_BETWEEN_SCALINGS == 0:
            field = standardised(field)
        field = (1 - _STEP) * field + walk @ field
    return standardised(field)
