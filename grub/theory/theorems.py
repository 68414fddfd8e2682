"""GRUB's two theorems (Thaker, Malu, Rao and Dasarathy, 2022), as numbers of pulls."""

import math
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from grub.published import beta, default_rho
from grub.theory.problem import Means, Problem
from grub.theory.resistance import influence_factors


@dataclass(frozen=True)
class Sufficient:
    """Theorem 1's prediction for GRUB. It is not proved for every sampling rule.

    Attributes:
        pulls: The pulls that suffice. Infinite for tied best arms at ζ = 0.
        competitive: The labels of the arms that need pulls of their own.
        noncompetitive: The labels of the arms that any pulls in their component rule out.
        rho: The ρ that the figures are for.
    """

    pulls: float
    competitive: tuple[Any, ...]
    noncompetitive: tuple[Any, ...]
    rho: float


def sufficient_pulls(
    graph: Any,
    means: Means,
    *,
    epsilon: float,
    sigma: float = 1.0,
    delta: float = 0.05,
    zeta: float = 0.0,
    rho: float | None = None,
) -> Sufficient:
    """Return Theorem 1, with this project's constants.

    Let Δ'_j = max(Δ_j, ζ), the best arm taking the runner-up's gap. Arm j is non-competitive if
    β √(2 / (ρ I_j)) ≤ Δ'_j / 4. With GRUB's β taken at t = T,

        T = Σ_components [Σ_competitive 16β² / Δ'² + max_non-competitive 32β² / Δ'²]

    >>> import networkx as nx
    >>> graph = nx.Graph([("a", "b")])
    >>> graph.add_node("c")
    >>> sufficient_pulls(graph, {"a": 0, "b": 0, "c": 1}, epsilon=1e-4).noncompetitive
    ('a', 'b')
    """
    settings = {"epsilon": epsilon, "sigma": sigma, "delta": delta, "zeta": zeta, "rho": rho}
    return sufficient_of(Problem.of(graph, means, **settings))


def necessary_pulls(
    graph: Any,
    means: Means,
    *,
    epsilon: float,
    sigma: float = 1.0,
    delta: float = 0.05,
    zeta: float = 0.0,
) -> float | None:
    """Return Theorem 2, or None where it does not apply. With C* the best arm's clique,

        T = 4σ² ln 5 [Σ_{C ≠ C*} min_{j ∈ C} 1 / (Δ_j − √ε)² + Σ_{j ∈ C*, not best} 1 / Δ_j²]

    It applies to disjoint cliques with unit weights and one best arm, at ζ = 0 and δ ≤ 0.1, where
    the means obey ε and √ε is under half of every gap outside C*.

    >>> import networkx as nx
    >>> round(necessary_pulls(nx.empty_graph(2), [0.0, 2.0], epsilon=0.0), 4)  # ln 5
    1.6094
    """
    problem = Problem.of(graph, means, epsilon=epsilon, sigma=sigma, delta=delta, zeta=zeta)
    return necessary_of(problem)


def sufficient_of(problem: Problem) -> Sufficient:
    problem.valid_epsilon()
    graph, settings = problem.graph, problem.settings
    rho = settings.rho or default_rho(settings, graph.n_arms)
    gaps = problem.gaps.copy()
    gaps[problem.best] = np.delete(gaps, problem.best).min(initial=np.inf)
    gaps = np.maximum(gaps, settings.zeta)
    influence = influence_factors(graph)

    def needed(pulls: float) -> tuple[float, np.ndarray]:
        ratios = beta(settings, graph.n_arms, pulls, rho) / gaps
        easy = (influence > 0) & (32 * ratios**2 <= rho * influence)
        together = np.zeros(graph.n_arms)
        np.maximum.at(together, graph.components[easy], 32 * ratios[easy] ** 2)
        return float(16 * np.sum(ratios[~easy] ** 2) + together.sum()), easy

    pulls, easy = math.inf, np.zeros(graph.n_arms, dtype=bool)
    if gaps.min() > 0:
        pulls, (total, easy) = 1.0, needed(1.0)
        while total > pulls * (1 + 1e-12):  # β grows like √ln t, so this settles in a few rounds
            pulls, (total, easy) = total, needed(total)
        pulls = max(pulls, float(graph.components.max() + 1))  # GRUB starts with one of each
    competitive, others = (tuple(compress(graph.nodes, kind)) for kind in (~easy, easy))
    return Sufficient(pulls, competitive, others, rho)


def necessary_of(problem: Problem) -> float | None:
    graph, settings, gaps = problem.graph, problem.settings, problem.gaps
    sizes = np.bincount(graph.components)
    cliques = graph.adjacency.nnz == sizes @ (sizes - 1) and (graph.adjacency.data == 1).all()
    one_best = np.count_nonzero(gaps == 0) == 1
    if not (cliques and one_best and problem.smooth) or settings.zeta or settings.delta > 0.1:
        return None
    slack = math.sqrt(problem.valid_epsilon())
    home = graph.components == graph.components[problem.best]
    if (gaps[~home] <= 2 * slack).any():
        return None
    widest = np.zeros(len(sizes))
    np.maximum.at(widest, graph.components[~home], gaps[~home] - slack)
    margins = np.r_[widest, gaps[home]]
    return 4 * math.log(5) * float(np.sum((settings.sigma / margins[margins > 0]) ** 2))
