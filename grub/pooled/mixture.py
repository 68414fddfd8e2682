"""Evidence that a sum of noise has strayed, valid at every count and under any sampling.

For the noise S of the k pulls in a fixed set of arms, in units of σ,

    M = Σ_j w_j exp(θ_j S − θ_j² k / 2)

is a nonnegative supermartingale. By Jensen's inequality, for *any* distribution q over the θ_j,

    ln M ≥ S E_q[θ] − k E_q[θ²] / 2 − KL(q, w),

a line in S. A table holds the best q on a grid of counts and of levels of ln M. A row that is
slightly off gives a lower line, so it costs pulls and never the guarantee.
"""

from functools import lru_cache

import numpy as np

from grub.compiled import lean

THETAS = np.geomspace(1e-8, 12.0, 84)
COLUMNS = 28
_ROWS = 142
_STEPS_PER_E = 4  # rows for each factor e in the count, and columns for each in the level


def weights(centre: float, least: float) -> np.ndarray:
    """Return the prior on θ, which stands for a gap in units of σ.

    It is a Cauchy law for ln θ, so no scale of gap is assumed, thinned out below `least`.
    """
    density = np.minimum(1, THETAS / max(least, THETAS[0])) ** 2
    density /= 1 + np.log(THETAS / centre) ** 2
    return density / density.sum()


@lru_cache(maxsize=64)
def table(centre: float, least: float = 0.0) -> np.ndarray:
    """Return [count, level] → (1, KL, E[θ²] / 2) / E[θ], for the q that is tight there."""
    log_prior = np.log(weights(centre, least))
    count = np.exp(np.arange(_ROWS) / _STEPS_PER_E)[:, None, None]
    level = np.exp(np.arange(COLUMNS) / _STEPS_PER_E)[None, :, None]
    noise = np.sqrt(2 * count * (level + 3))
    for _ in range(3):  # Newton's method on ln M = level
        exponent = log_prior + THETAS * noise - THETAS**2 * count / 2
        q = np.exp(np.maximum(exponent - exponent.max(axis=-1, keepdims=True), -200))
        q /= q.sum(axis=-1, keepdims=True)
        divergence = np.sum(q * (np.log(q) - log_prior), axis=-1)
        rows = np.stack([np.ones_like(divergence), divergence, q @ THETAS**2 / 2], axis=-1)
        rows /= (q @ THETAS)[..., None]
        noise = rows[..., :1] * level + rows[..., 1:2] + rows[..., 2:] * count
    return rows


@lean
def step_of(value: float) -> int:
    """Return the table's row for a count, or its column for a level, before clipping."""
    return int(np.log(max(value, 1.0)) * _STEPS_PER_E + 0.5)


@lean
def line(rows: np.ndarray, count: float, row: int, column: int) -> tuple[float, float]:
    """Return (a, b) such that ln M ≥ (S / k − a) / b."""
    row, column = min(row, _ROWS - 1), min(column, COLUMNS - 1)
    return rows[row, column, 1] / count + rows[row, column, 2], rows[row, column, 0] / count


@lean
def tangent(rows: np.ndarray, count: float, level: float) -> tuple[float, float]:
    """Return the line that is tight where ln M = level."""
    return line(rows, count, step_of(count), step_of(level))


@lean
def radius(rows: np.ndarray, count: float, level: float) -> float:
    """Return a bound on the mean noise of `count` pulls that ever fails with chance e^−level."""
    intercept, slope = tangent(rows, count, level)
    return intercept + slope * level
