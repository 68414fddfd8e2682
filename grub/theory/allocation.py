"""The outer problem of T*: the fewest pulls N that give evidence f_i(N) ≥ 1 against every rival."""

from typing import NamedTuple

import numpy as np
from scipy import optimize
from tqdm import tqdm

from grub.errors import InputError
from grub.theory.alternatives import Alternatives, Contest

TOLERANCE = 1e-3  # the relative distance between the bounds on T* at which the search ends
_MAX_STEPS = 150
_MAX_ROUNDING = 1e-5  # of the lower bound, from alternatives that miss their constraints


class NotConvergedError(InputError):
    """The bounds on T* did not meet, so there is no value to report."""


class Allocation(NamedTuple):
    """Pulls that suffice, whose sum bounds T* from above, and a bound from below."""

    pulls: np.ndarray
    lower: float


def allocate_without_graph(margins: np.ndarray, best: int) -> Allocation:
    """Solve for independent arms, where f_i = ½ margin_i² / (1/N_b + 1/N_i).

    The optimum has every f_i = 1 and N_b² = Σ N_i².

    >>> allocate_without_graph(np.array([0.0, 1.0]), 0).pulls.round(9)
    array([4., 4.])
    """
    room = np.delete(margins, best) ** 2 / 2
    least = room.min()

    def imbalance(share: float) -> float:  # share = 1 / (N_b least)
        return float(np.sum((share / (room / least - share)) ** 2) - 1)

    share = optimize.brentq(imbalance, 0.0, 0.6, xtol=1e-15)
    pulls = np.insert(1 / (room - share * least), best, 1 / (share * least))
    return Allocation(pulls, float(pulls.sum()))


def allocate(contest: Contest) -> Allocation:
    """Minimise Σ N subject to ln f_i(N) ≥ 0 and N ≥ 0, by a primal-dual interior-point method.

    Both bounds hold however the search went. Any N gives T* ≤ Σ N / min f_i. Any weights q on
    alternatives λ^i give T* ≥ Σ q / max_j Σ_i q_i ½ (μ_j − λ^i_j)².
    """
    try:
        with np.errstate(divide="raise", over="raise", invalid="raise"):
            found = _search(contest)
    except (FloatingPointError, np.linalg.LinAlgError):
        found = None
    if found is None:
        raise NotConvergedError(
            "the bounds on T* did not meet; the weights, or the gaps and epsilon, span too many "
            "orders of magnitude, so try without the weakest edges"
        )
    return found


def _search(contest: Contest) -> Allocation | None:
    n, m = len(contest.means), len(contest.rivals)
    pulls = np.full(n, np.e / Alternatives(contest, np.ones(n)).evidence.min())
    found = Alternatives(contest, pulls)
    slack = np.log(found.evidence)
    prices, floors = pulls[0] / slack, np.ones(n)  # multipliers of the rivals and of N ≥ 0
    sufficient, lower, centring = np.full(n, np.inf), 0.0, 0.3
    for _ in tqdm(range(_MAX_STEPS), "Solving for T*", delay=3, leave=False, total=np.inf):
        errors, weights = found.errors(), prices / found.evidence
        assured = np.min(found.evidence - errors)
        if assured > 0 and pulls.sum() / assured < sufficient.sum():
            sufficient = pulls / assured
        if weights @ errors <= _MAX_ROUNDING * weights.sum():
            lower = max(lower, weights @ (1 - errors) / np.max(weights @ found.gradients))
        if sufficient.sum() <= lower * (1 + TOLERANCE):
            return Allocation(sufficient, float(lower))

        # Newton's step toward prices · slack = floors · pulls = target, as a share of the pulls.
        gap = max(prices @ slack + floors @ pulls, 0.1 * TOLERANCE * lower)
        target = centring * gap / (n + m)
        slopes = found.gradients * pulls / found.evidence[:, None]
        surplus = np.log(found.evidence) - slack
        scaled = slopes * np.sqrt(prices + prices / slack)[:, None]
        system = found.curvature(weights) * np.outer(pulls, pulls) + scaled.T @ scaled
        system[np.diag_indices(n)] += floors * pulls
        step = np.linalg.solve(
            system, target - pulls + ((target - prices * surplus) / slack) @ slopes
        )
        slack_step = (slopes @ step + surplus) / slack
        price_step = target / (prices * slack) - 1 - slack_step
        floor_step = target / (floors * pulls) - 1 - step
        primal = min(_length(step, 0.8), _length(slack_step, 0.99))
        dual = min(_length(price_step, 0.99), _length(floor_step, 0.99))
        pulls, slack = pulls * (1 + primal * step), slack * (1 + primal * slack_step)
        prices, floors = prices * (1 + dual * price_step), floors * (1 + dual * floor_step)
        centring = max(0.3, 1 - min(primal, dual))
        found = Alternatives(contest, pulls)
    return None


def _length(relative_step: np.ndarray, largest_fall: float) -> float:
    return largest_fall / max(largest_fall, -float(relative_step.min()))
