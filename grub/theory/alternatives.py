"""The inner problem of T*: for each rival, the nearest smooth means under which it wins.

With pulls N, W = diag(N), the best arm b and unit noise, the evidence against rival i is

    f_i(N) = min { ½ Σ_j N_j (μ_j − λ_j)² : λ_i ≥ λ_b + ζ, λᵀLλ ≤ ε }

It is concave in N and grows in proportion to it. A basis Φ with ΦᵀWΦ = I and ΦᵀLΦ = diag(s)
makes W + γL diagonal for every multiplier γ of the energy, so one eigendecomposition serves all.
"""

from typing import NamedTuple

import numpy as np

from grub import compiled

_REACH = 1e12  # γ is sought between 1 / (_REACH max s) and _REACH / min s
_GRID = 1.5  # the ratio between the values of γ at which the curvature is exact


class Contest(NamedTuple):
    laplacian: np.ndarray
    n_components: int
    means: np.ndarray  # the best is 0
    best: int
    rivals: np.ndarray
    epsilon: float
    zeta: float


class Alternatives:
    """The minimisers λ at given pulls. Every array has one row for each rival."""

    def __init__(self, contest: Contest, pulls: np.ndarray) -> None:
        self._contest, self._pulls = contest, pulls
        root = np.sqrt(pulls)
        spectrum, basis = np.linalg.eigh(contest.laplacian / np.outer(root, root))
        flat = contest.n_components
        spectrum = np.maximum(spectrum, spectrum[-1] * np.finfo(float).eps)
        reach = 1 / (_REACH * spectrum[-1]), _REACH / spectrum[flat]
        spectrum[:flat] = 0.0
        self._spectrum, self._basis = spectrum, basis / root[:, None]
        self._contrasts = self._basis[contest.best] - self._basis[contest.rivals]
        means = self._basis.T @ (pulls * contest.means)
        margins = contest.zeta - contest.means[contest.rivals]
        self._gamma, self._nu = _multipliers(
            spectrum, means, self._contrasts, margins, contest.epsilon, *reach
        )
        stiffness = np.outer(self._gamma, spectrum)
        self._shrink = 1 / (1 + stiffness)
        moves = self._shrink * (stiffness * means + self._nu[:, None] * self._contrasts)
        self._coordinates = means - moves
        self._moves = moves @ self._basis.T  # μ − λ
        #: ∂f_i / ∂N_j = ½ (μ_j − λ_j)²
        self.gradients: np.ndarray = self._moves**2 / 2
        #: f_i(N)
        self.evidence: np.ndarray = self.gradients @ pulls

    def errors(self) -> np.ndarray:
        """Return how far rounding may have raised each f_i, checked without the eigenvectors.

        The Lagrangian at λ exceeds its minimum, a lower bound on f_i, by at most ½ rᵀW⁻¹r for
        its gradient r. It differs from `evidence` by the multipliers times the constraints' slack.
        """
        contest, gamma, nu = self._contest, self._gamma, self._nu
        rows = np.arange(len(contest.rivals))
        means = contest.means - self._moves
        flows = means @ contest.laplacian
        residual = gamma[:, None] * flows - self._pulls * self._moves
        residual[:, contest.best] += nu
        residual[rows, contest.rivals] -= nu
        excess = np.sum(flows * means, axis=1) - contest.epsilon
        shortfall = means[:, contest.best] + contest.zeta - means[rows, contest.rivals]
        return residual**2 @ (0.5 / self._pulls) + abs(gamma * excess) / 2 + abs(nu * shortfall)

    def curvature(self, weights: np.ndarray) -> np.ndarray:
        """Return −Σ_i weights_i ∇²f_i, overstated by a few percent at most of its first term.

        −∇²f_i = D K D, where D = diag(μ − λ) and K is (W + γL)⁻¹ restricted to the directions
        that keep the binding constraints. Interpolating the inverse on a grid of γ takes the
        cost from n⁴ to a few n³.
        """
        basis, spectrum, gamma = self._basis, self._spectrum, self._gamma
        moves = self._moves * np.sqrt(weights)[:, None]
        unit = 0.1 / spectrum[-1]
        cells = np.floor(np.log1p(gamma / unit) / np.log(_GRID))
        total = np.zeros_like(basis)
        for node in np.union1d(cells, cells + 1):
            grid = unit * (_GRID ** (node + np.array([-1, 0, 1])) - 1)
            shares = np.interp(gamma, grid, [0.0, 1.0, 0.0])
            near = moves[shares > 0] * np.sqrt(shares[shares > 0])[:, None]
            if len(near):
                half = basis / np.sqrt(1 + grid[1] * spectrum)
                total += (half @ half.T) * (near.T @ near)

        def normalised(normals: np.ndarray) -> np.ndarray:
            length = np.sqrt(np.sum(self._shrink * normals**2, axis=1, keepdims=True))
            return np.divide(normals, length, out=np.zeros_like(normals), where=length > 0)

        order = normalised(self._contrasts)
        energy = (gamma > 0)[:, None] * spectrum * self._coordinates
        energy -= order * np.sum(self._shrink * order * energy, axis=1, keepdims=True)
        for normals in (order, normalised(energy)):
            fixed = moves * ((self._shrink * normals) @ basis.T)
            total -= fixed.T @ fixed
        return total


@compiled.kernel
def _multipliers(
    spectrum: np.ndarray,
    means: np.ndarray,
    contrasts: np.ndarray,
    margins: np.ndarray,
    epsilon: float,
    least: float,
    most: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each rival's multipliers: γ of the energy, by bisection, and ν of λ_i ≥ λ_b + ζ."""
    gamma, nu = np.zeros(len(margins)), np.zeros(len(margins))
    for i in range(len(margins)):
        energy, nu[i] = _energy_at(0.0, spectrum, means, contrasts[i], margins[i])
        if energy > epsilon:
            low, high = least, most
            for _ in range(48):
                middle = np.sqrt(low * high)
                if _energy_at(middle, spectrum, means, contrasts[i], margins[i])[0] > epsilon:
                    low = middle
                else:
                    high = middle
            gamma[i], nu[i] = high, _energy_at(high, spectrum, means, contrasts[i], margins[i])[1]
    return gamma, nu


@compiled.kernel(fastmath={"reassoc", "contract"})
def _energy_at(
    gamma: float, spectrum: np.ndarray, means: np.ndarray, contrast: np.ndarray, margin: float
) -> tuple[float, float]:
    """Return λᵀLλ and ν for the λ that minimises the Lagrangian at this γ."""
    closed = variance = energy = 0.0
    for k in range(len(spectrum)):
        shrunk = contrast[k] / (1 + gamma * spectrum[k])
        closed += shrunk * gamma * spectrum[k] * means[k]
        variance += shrunk * contrast[k]
    nu = max(margin - closed, 0.0) / variance
    for k in range(len(spectrum)):
        energy += spectrum[k] * ((means[k] - nu * contrast[k]) / (1 + gamma * spectrum[k])) ** 2
    return energy, nu
