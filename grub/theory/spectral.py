"""Edge resistances, and how far one Laplacian is from another, on connected graphs of any size.

Arm 0 is grounded throughout, which makes a Laplacian positive definite and loses nothing.
"""

import math

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import cg
from tqdm import tqdm

from grub import cache
from grub.errors import InputError
from grub.graph import Graph
from grub.theory.resistance import resistance_matrix

EXACT_ARMS = 1_500  # larger graphs get nothing n × n
_SKETCH_COLUMNS = 32
_LANCZOS_ERROR = 0.02  # as a share of the spread of the eigenvalues


def edge_resistances(graph: Graph) -> np.ndarray:
    """Return r for each of `graph.edges()`: exact up to `EXACT_ARMS`, else to about 25%."""
    build = _exact_resistances if graph.n_arms <= EXACT_ARMS else _sketched_resistances
    return cache.shared(graph, build.__name__.strip("_"), build)["resistances"]


def distortion(
    graph: Graph, other: Graph, rng: np.random.Generator, failure_chance: float, enough: float
) -> tuple[float, float] | None:
    """Return a and b with a L ⪯ H ⪯ b L, or None if they are not within 1 ± `enough`.

    L is the Laplacian of `graph` and H that of `other`. Up to `EXACT_ARMS`, a and b are the
    extreme generalised eigenvalues. Beyond, they are bounds that fail with the given chance.
    """
    if other.components.any():
        return None
    if graph.n_arms <= EXACT_ARMS:
        values = linalg.eigvalsh(_grounded(other).toarray(), _grounded(graph).toarray())
        low, high = float(values[0]), float(values[-1])
    else:
        low, high = _lanczos_bounds(graph, other, rng, failure_chance, enough)
    return (low, high) if max(1 - low, high - 1) <= enough else None


def _lanczos_bounds(
    graph: Graph, other: Graph, rng: np.random.Generator, failure_chance: float, enough: float
) -> tuple[float, float]:
    """Bound the eigenvalues of H⁻¹L, which needs solves with the sparser matrix only.

    From an isotropic start, k Lanczos steps miss an end of the spectrum by more than a share e of
    its spread with chance at most 1.648 √n exp(−√e (2k − 1)) (Kuczyński and Woźniakowski, 1992).
    """
    exponent = math.log(2 * 1.648 * math.sqrt(graph.n_arms) / failure_chance)
    steps = math.ceil((exponent / math.sqrt(_LANCZOS_ERROR) + 1) / 2)
    full, solver = _grounded(graph), _Solver(other, tolerance=1e-9)
    residual, previous = solver.solve(_random_currents(other, rng)), np.zeros(graph.n_arms - 1)
    length = math.sqrt(residual @ (solver.matrix @ residual))
    diagonal: list[float] = []
    beside: list[float] = []
    for _ in tqdm(range(steps), "Measuring the sparsifier", delay=3, leave=False):
        vector = residual / length
        currents = full @ vector
        diagonal.append(float(vector @ currents))
        least, most = linalg.eigvalsh_tridiagonal(diagonal, beside)[[0, -1]]
        if max(1 - 1 / most, 1 / least - 1) > enough:  # the true ends lie further out still
            break
        residual = solver.solve(currents) - diagonal[-1] * vector - length * previous
        previous, length = vector, math.sqrt(max(residual @ (solver.matrix @ residual), 0.0))
        if length == 0:
            break
        beside.append(length)
    margin = (most - least) * _LANCZOS_ERROR / (1 - 2 * _LANCZOS_ERROR)
    return float(1 / (most + margin)), float(1 / (least - margin)) if least > margin else math.inf


def _exact_resistances(graph: Graph) -> cache.Arrays:
    sources, targets, _ = graph.edges()
    return {"resistances": resistance_matrix(graph)[sources, targets]}


def _sketched_resistances(graph: Graph) -> cache.Arrays:
    """Random currents of covariance L give potentials whose differences have variance r."""
    sources, targets, weights = graph.edges()
    solver, rng = _Solver(graph, tolerance=1e-6), np.random.default_rng(0)
    total = np.zeros(len(weights))
    for _ in tqdm(range(_SKETCH_COLUMNS), "Sketching resistances", delay=3, leave=False):
        potentials = np.r_[0.0, solver.solve(_random_currents(graph, rng))]
        total += (potentials[sources] - potentials[targets]) ** 2
    return {"resistances": total / _SKETCH_COLUMNS}


def _random_currents(graph: Graph, rng: np.random.Generator) -> np.ndarray:
    sources, targets, weights = graph.edges()
    flows, n = np.sqrt(weights) * rng.standard_normal(len(weights)), graph.n_arms
    return (np.bincount(sources, flows, n) - np.bincount(targets, flows, n))[1:]


def _grounded(graph: Graph) -> sparse.csr_array:
    return graph.laplacian[1:, 1:]


class _Solver:
    """Conjugate gradients. The diagonal preconditions a well-knit graph, multigrid the rest."""

    def __init__(self, graph: Graph, tolerance: float) -> None:
        self.matrix, self._tolerance = _grounded(graph), tolerance
        self._preconditioner = sparse.diags_array(1 / self.matrix.diagonal())
        self._multigrid = False

    def solve(self, currents: np.ndarray) -> np.ndarray:
        steps = 2_000 if self._multigrid else 200
        potentials, failed = cg(
            self.matrix, currents, rtol=self._tolerance, maxiter=steps, M=self._preconditioner
        )
        if not failed:
            return potentials
        if self._multigrid:
            raise InputError("a solve with the graph's Laplacian did not converge; use it whole")

        import pyamg

        levels = pyamg.smoothed_aggregation_solver(
            self.matrix,
            strength=("classical", {"theta": 0.25}),
            smooth=("jacobi", {"weighting": "local"}),  # the default draws global random numbers
            coarse_solver="splu",
        )
        self._preconditioner, self._multigrid = levels.aspreconditioner(), True
        return self.solve(currents)
