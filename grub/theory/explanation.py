"""Whether a graph can help for given means, and why, in words."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grub.theory.limits import Limit, check_size, limit_of, rivals_of, spikes_of
from grub.theory.problem import Means, Problem

_WORTHWHILE = 1.25  # a graph helps if it divides the limit by at least this


@dataclass(frozen=True, repr=False)
class Explanation:
    """What a graph is worth for one set of means. Printing it gives `text`.

    Attributes:
        helps: Whether the graph divides the limit on pulls by at least 1.25.
        speedup: The limit without the graph over the limit with it. None if the means break ε.
        with_graph, without_graph: The two limits. The first is None if the means break ε.
        energy: μᵀLμ.
        epsilon: The ε that the figures are for.
        text: The verdict and its reasons.
    """

    helps: bool
    speedup: float | None
    with_graph: Limit | None
    without_graph: Limit
    energy: float
    epsilon: float
    text: str

    def __repr__(self) -> str:
        return self.text


def explain(
    graph: Any,
    means: Means,
    *,
    epsilon: float | None = None,
    sigma: float = 1.0,
    delta: float = 0.05,
    zeta: float = 0.0,
) -> Explanation:
    """Tell whether the graph can lower the pulls that a certified answer needs, and why.

    `epsilon` defaults to twice the energy of the means.

    >>> import networkx as nx
    >>> graph = nx.complete_graph(30)
    >>> graph.add_node("best")
    >>> explain(graph, [0.0] * 30 + [1.0], epsilon=0.01).helps
    True
    >>> explain(nx.star_graph(30), [1.0] + [0.0] * 30).helps
    False
    """
    problem = Problem.of(graph, means, epsilon=epsilon, sigma=sigma, delta=delta, zeta=zeta)
    check_size(problem.graph.n_arms)
    if epsilon is None:
        epsilon = 2 * problem.energy
        problem = replace(problem, settings=replace(problem.settings, epsilon=epsilon))
    epsilon, without = float(epsilon), limit_of(problem, use_graph=False)
    if not problem.smooth:
        text = (
            f"The graph can mislead: ε = {epsilon:.6g} is below the energy of the means, "
            f"{problem.energy:.6g}, so a method that trusts ε may rule out the best arm. "
            "Raise ε to at least the energy."
        )
        return Explanation(False, None, None, without, problem.energy, epsilon, text)

    within = limit_of(problem)
    speedup = 1.0
    if without.pulls > within.pulls:
        speedup = without.pulls / within.pulls if within.pulls else math.inf
    lines = [_verdict(within, without, speedup), *_reasons(problem, without)]
    text = "\n- ".join(lines)
    helps = speedup >= _WORTHWHILE
    return Explanation(helps, speedup, within, without, problem.energy, epsilon, text)


def _verdict(within: Limit, without: Limit, speedup: float) -> str:
    if math.isinf(within.pulls):
        return "The graph cannot help: the best arms are tied, so no method can stop. Set ζ > 0."
    if math.isinf(without.pulls):
        return (
            "The graph can help: it shows that the tied best arms are equal, which no pulls can. "
            f"The limit on any method is then {_figure(within.pulls)} pulls."
        )
    ratio = f", {_figure(speedup)} times fewer" if _WORTHWHILE <= speedup < math.inf else ""
    return (
        f"The graph {'can help' if speedup >= _WORTHWHILE else 'cannot help much'}: the limit on "
        f"any method is {_figure(without.pulls)} pulls without it and {_figure(within.pulls)} "
        f"with it{ratio}."
    )


def _reasons(problem: Problem, without: Limit) -> list[str]:
    graph, epsilon, zeta = problem.graph, problem.valid_epsilon(), problem.settings.zeta
    if graph.n_edges == 0:
        return ["It has no edges."]
    shuffled = graph.degrees.sum() * np.var(problem.gaps, ddof=1)
    reasons = [
        f"The energy of the means is {_figure(problem.energy)}, against {_figure(shuffled)} on "
        f"average if they were shuffled over the arms. ε is {_figure(epsilon)}."
    ]

    held = ~spikes_of(problem)
    held[problem.best] = False
    reason = (
        f"Of the {graph.n_arms - 1:,} other arms, {held.sum():,} cannot overtake the best alone "
        "without breaking ε, so pulls of their neighbours count against them."
    )
    if held.any() and np.isfinite(without.shares).all():
        reason += f" Without the graph they take {without.shares[held].sum():.0%} of the pulls."
    elif not held.any():
        reason += " Any of them could be a hidden spike, so each needs pulls of its own."
    reasons.append(reason)

    if settled := graph.n_arms - 1 - len(rivals_of(problem)):
        reasons.append(f"The graph alone shows that {settled:,} cannot beat the best by over ζ.")
    if zeta:
        reasons.append("At ζ > 0 the limits are a guide: they price certifying the best arm.")
    return reasons


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e15 else f"{value:.3g}"
