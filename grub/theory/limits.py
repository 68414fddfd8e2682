"""The limit on every method: T* kl(δ, 1 − δ) pulls (Kocák and Garivier, 2020).

    1/T* = max_w min_{i ≠ b} min { Σ_j w_j (μ_j − λ_j)² / (2σ²) : λ_i ≥ λ_b + ζ, λᵀLλ ≤ ε }

Here w ranges over shares of the pulls and b is the best arm. The noise is Gaussian.
"""

import hashlib
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from grub import cache
from grub.errors import TooLargeError
from grub.graph import Graph
from grub.theory.allocation import TOLERANCE, Allocation, allocate, allocate_without_graph
from grub.theory.alternatives import Contest
from grub.theory.problem import Means, Problem
from grub.theory.resistance import influence_factors, resistances_from

MAX_LIMIT_ARMS = 2_000


@dataclass(frozen=True, eq=False)
class Limit:
    """How few pulls any δ-correct method needs on average. At ζ > 0 it is only a guide.

    Attributes:
        pulls: The larger of `t_star` · kl(δ, 1 − δ) and (1 − 2δ) times the number of arms and
            components that must each be pulled, because they could change the answer unseen.
        t_star: A lower bound on T*.
        t_star_upper: An upper bound on T*, at most 0.1% higher.
        shares: Each arm's share of the pulls in a plan that attains the upper bound. NaN where
            T* is 0 or infinite.
    """

    pulls: float
    t_star: float
    t_star_upper: float
    shares: np.ndarray = field(repr=False)


def limit(
    graph: Any,
    means: Means,
    *,
    epsilon: float | None,
    sigma: float = 1.0,
    delta: float = 0.05,
    zeta: float = 0.0,
) -> Limit:
    """Return the limit for a learner that knows μᵀLμ ≤ ε, or without the graph if ε is None.

    Tied best arms make it infinite at ζ = 0, unless ε = 0 and the graph joins them.

    >>> import networkx as nx
    >>> round(limit(nx.path_graph(2), [0.0, 1.0], epsilon=None).t_star, 6)  # 8σ² / Δ²
    8.0
    """
    return limit_of(Problem.of(graph, means, epsilon=epsilon, sigma=sigma, delta=delta, zeta=zeta))


def check_size(n_arms: int) -> None:
    """Refuse a graph that is too large for T*."""
    if n_arms > MAX_LIMIT_ARMS:
        raise TooLargeError(
            f"T* with a graph is limited to {MAX_LIMIT_ARMS:,} arms, not {n_arms:,}; "
            "use a sample of the graph, or theory=false in a sweep"
        )


def limit_of(problem: Problem, use_graph: bool = True) -> Limit:
    graph, settings = problem.graph, problem.settings
    groups = np.arange(graph.n_arms)
    if not use_graph or settings.epsilon is None or graph.n_edges == 0:
        pulls, lower = _by_groups(problem, groups)
        visits = graph.n_arms if graph.n_arms > 1 else 0
    else:
        groups, visits = graph.components, _visits(problem)
        flat = problem.valid_epsilon() == 0
        pulls, lower = _by_groups(problem, groups) if flat else _by_arms(problem)
    upper = float(pulls.sum())
    shares = pulls / upper if 0 < upper < math.inf else np.full(graph.n_arms, np.nan)
    if settings.delta >= 0.5:  # the comparison of two problems proves nothing
        return Limit(0.0, lower, upper, shares)
    odds = math.log1p(-settings.delta) - math.log(settings.delta)
    least = (1 - 2 * settings.delta) * max(lower * odds, visits, lower > 0)
    return Limit(least, lower, upper, shares)


def spikes_of(problem: Problem) -> np.ndarray:
    """Return whether each arm could change the answer within ε, by moving alone.

    The best arm would fall below the runner-up, and any other would pass the best, by ζ. Moving
    arm i by h adds 2h (Lμ)_i + h² degree_i to the energy.
    """
    graph, epsilon, zeta = problem.graph, problem.valid_epsilon(), problem.settings.zeta
    move = problem.gaps + zeta
    move[problem.best] = -np.delete(move, problem.best).min()
    added = move * (move * graph.degrees - 2 * (graph.laplacian @ problem.gaps))
    return (graph.degrees == 0) | (added < epsilon - problem.energy - 1e-9 * epsilon)


def _visits(problem: Problem) -> int:
    """Count disjoint sets of arms that must each be pulled: spikes, and components with none."""
    spikes = np.bincount(problem.graph.components, spikes_of(problem))
    return int(np.maximum(spikes, len(spikes) > 1).sum())


def rivals_of(problem: Problem) -> np.ndarray:
    """Return the arms that could beat the best by more than ζ within ε: ε r(i, b) > ζ²."""
    resistance = resistances_from(problem.graph, problem.best)
    apart = np.isinf(resistance)
    reach = problem.valid_epsilon() * np.where(apart, 0.0, resistance)
    return np.flatnonzero(apart | (reach > problem.settings.zeta**2 * (1 + 1e-9)))


def _by_groups(problem: Problem, groups: np.ndarray, slack: Any = 0.0) -> Allocation:
    """Solve where only each group's best arm is pulled, and others exceed it by at most `slack`."""
    order = np.lexsort((problem.gaps, groups))
    leaders = order[np.unique(groups[order], return_index=True)[1]]
    margins = (problem.gaps + problem.settings.zeta - slack)[leaders] / problem.settings.sigma
    best = groups[problem.best]
    if len(leaders) == 1:
        return _uniform(problem, 0.0)
    if np.delete(margins, best).min() <= 0:
        return _uniform(problem, math.inf)
    pulls, lower = allocate_without_graph(margins, best)
    return Allocation(np.bincount(leaders, pulls, len(groups)), lower)


def _nearly_flat(problem: Problem) -> Allocation:
    """Bound T* by treating each component as one arm. The best arm's must hold no rival.

    Shifting whole components costs no energy, which gives the lower bound. No arm exceeds arm j
    of its component by more than √(ε / I_j), which gives the upper one.
    """
    groups, influence = problem.graph.components, influence_factors(problem.graph)
    slack = np.sqrt(problem.valid_epsilon() / np.where(influence > 0, influence, np.inf))
    return Allocation(_by_groups(problem, groups, slack).pulls, _by_groups(problem, groups).lower)


def _by_arms(problem: Problem) -> Allocation:
    """Solve once for all the seeds, algorithms, δ and ρ that share the problem."""
    check_size(problem.graph.n_arms)
    settings = problem.settings
    inputs = np.r_[problem.means, settings.sigma, settings.zeta, problem.valid_epsilon()]
    name = f"limit-{hashlib.sha256(inputs.tobytes()).hexdigest()[:32]}"

    def build(_: Graph) -> cache.Arrays:
        pulls, lower = _solve(problem)
        return {"pulls": pulls, "lower": np.array([lower])}

    solved = cache.shared(problem.graph, name, build)
    return Allocation(solved["pulls"], float(solved["lower"][0]))


def _solve(problem: Problem) -> Allocation:
    graph, zeta = problem.graph, problem.settings.zeta
    rivals = rivals_of(problem)
    if (graph.components[rivals] != graph.components[problem.best]).all():
        bounds = _nearly_flat(problem)
        if bounds.pulls.sum() <= bounds.lower * (1 + TOLERANCE):
            return bounds
    unit, weight = problem.gaps[rivals].min() + zeta, graph.degrees.max()
    if unit == 0:
        return _uniform(problem, math.inf)
    contest = Contest(
        laplacian=graph.laplacian.toarray() / weight,
        n_components=int(graph.components.max()) + 1,
        means=-problem.gaps / unit,
        best=problem.best,
        rivals=rivals,
        epsilon=problem.valid_epsilon() / weight / unit**2,
        zeta=zeta / unit,
    )
    pulls, lower = allocate(contest)
    scale = float(problem.settings.sigma / unit) ** 2
    return Allocation(pulls * scale, lower * scale)


def _uniform(problem: Problem, pulls: float) -> Allocation:
    return Allocation(np.full(problem.graph.n_arms, pulls), pulls)
