"""How alike the graph says two arms are: heat kernels at several scales, with a unit diagonal.

With S = D^(−1/2) A D^(−1/2), the kernel of diffusion time τ is exp(−τ (I − S)), rescaled to a
correlation matrix. A small graph keeps whole tables. A large one computes a column on demand, as
a polynomial in the sparse S, and never holds anything n × n.
"""

from collections import OrderedDict
from functools import cache
from typing import Protocol

import numpy as np
from numpy.polynomial import chebyshev
from scipy import linalg, sparse, special
from tqdm import tqdm

from grub.cache import Arrays, shared
from grub.graph import Graph

TIMES = (2.0, 8.0, 32.0)
TABLE_ARMS = 3_000

_TRUNCATION = 1e-5  # of the kernel's square root, so about 1e-10 is left of a damped frequency
_PROBE_WORK = 5e9  # multiplications spent on the diagonal
_PROBE_BLOCK = 16
_LEAST_PROBES = 48
_MOST_PROBES = 4_096


class Kernels(Protocol):
    def columns(self, arm: int) -> np.ndarray:
        """Return the arm's correlation with every arm, in one row for each of `TIMES`."""


class Tables:
    """Every column, from one eigendecomposition.

    >>> pair = Tables(Graph("abc", [0], [1]))  # a – b has correlation tanh(τ), and c is apart
    >>> pair.columns(0)[0].astype(float).round(3).tolist()
    [1.0, 0.964, 0.0]
    """

    def __init__(self, graph: Graph) -> None:
        self._tables = shared(graph, "heat-tables", _tables)["tables"]

    def columns(self, arm: int) -> np.ndarray:
        return self._tables[arm]


class Polynomials:
    """Columns by sparse products, of which the last `kept` are remembered.

    Each kernel is the square of a polynomial, so it is positive semidefinite whatever the
    truncation. Its diagonal is estimated from random probes, and so is near 1 but not exactly 1.
    """

    def __init__(self, graph: Graph, kept: int) -> None:
        self._walk = _walk(graph)
        self._scales = shared(graph, "heat-scales", _scales)["scales"]
        self._kept = kept
        self._recent: OrderedDict[int, np.ndarray] = OrderedDict()

    def columns(self, arm: int) -> np.ndarray:
        if arm not in self._recent:
            if len(self._recent) >= self._kept:
                self._recent.popitem(last=False)
            unit = np.zeros(self._walk.shape[0])
            unit[arm] = 1.0
            squares = [chebyshev.chebmul(root, root) for root in _roots()]
            columns = _apply(squares, self._walk, unit) * self._scales * self._scales[:, [arm]]
            self._recent[arm] = columns.astype(np.float32)
        self._recent.move_to_end(arm)
        return self._recent[arm]


def _walk(graph: Graph) -> sparse.csr_array:
    """Return S. An isolated arm has an empty row, which leaves it correlated with no other."""
    scale = sparse.diags_array(1 / np.sqrt(np.where(graph.degrees > 0, graph.degrees, 1.0)))
    return (scale @ graph.adjacency @ scale).tocsr()


def _tables(graph: Graph) -> Arrays:
    n = graph.n_arms
    values, vectors = linalg.eigh(_walk(graph).toarray(), overwrite_a=True, driver="evd")
    tables = np.empty((n, len(TIMES), n), dtype=np.float32)
    for at, time in enumerate(TIMES):
        root = vectors * np.exp(time * (values - 1) / 2)
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        tables[:, at] = root @ root.T
    return {"tables": tables}


@cache
def _roots() -> list[np.ndarray]:
    """Return the Chebyshev coefficients of each exp(−τ (1 − x) / 2)."""
    roots = []
    for time in TIMES:
        coefficients = 2 * special.ive(np.arange(int(time) + 20), time / 2)
        coefficients[0] /= 2
        roots.append(chebyshev.chebtrim(coefficients, _TRUNCATION))
    return roots


def _apply(series: list[np.ndarray], walk: sparse.csr_array, start: np.ndarray) -> np.ndarray:
    """Return p(S) @ start for each Chebyshev series p. They share their products with S."""
    results = np.stack([coefficients[0] * start for coefficients in series])
    before, term = start, walk @ start
    for degree in range(1, max(map(len, series))):
        if degree > 1:
            before, term = term, 2 * (walk @ term) - before
        for result, coefficients in zip(results, series, strict=True):
            if degree < len(coefficients):
                result += coefficients[degree] * term
    return results


def _scales(graph: Graph) -> Arrays:
    """Return 1 / √diagonal of each kernel R², whose diagonal is the mean of (R z)² over signs z.

    Arms are dealt at random among the probes, and each has a sign in one probe only. So the
    estimate is exact with as many probes as arms, and its relative variance is at most 2 / probes
    otherwise.
    """
    n, walk = graph.n_arms, _walk(graph)
    affordable = _PROBE_WORK / (len(_roots()[-1]) * (walk.nnz + 8 * n))
    probes = min(n, int(np.clip(affordable, _LEAST_PROBES, _MOST_PROBES)))
    rng = np.random.default_rng(0)  # the result depends on the graph alone
    dealt, signs = rng.permutation(n) % probes, rng.choice([-1.0, 1.0], (n, 1))
    diagonal = np.zeros((len(TIMES), n))
    for first in tqdm(range(0, probes, _PROBE_BLOCK), "Scaling kernels", delay=3, leave=False):
        block = signs * (dealt[:, None] == np.arange(first, first + _PROBE_BLOCK))
        spread = _apply(_roots(), walk, block)
        diagonal += np.einsum("tij,tij->ti", spread, spread)
    return {"scales": 1 / np.sqrt(diagonal)}
