"""Every theoretical figure of one problem at once, as the columns of a results table."""

from contextlib import suppress
from typing import Any

from grub.theory.allocation import NotConvergedError
from grub.theory.limits import check_size, limit_of
from grub.theory.problem import Means, Problem
from grub.theory.resistance import influence_factors
from grub.theory.theorems import necessary_of, sufficient_of


def theory_columns(
    graph: Any,
    means: Means,
    *,
    epsilon: float | None,
    sigma: float = 1.0,
    delta: float = 0.05,
    zeta: float = 0.0,
    rho: float | None = None,
) -> dict[str, float | None]:
    """Return the theory columns of a trial. A figure that does not apply is None.

    Without an ε, the limit is the one without the graph. If the means break ε, neither the
    theorems nor the limit with the graph apply.

    >>> import networkx as nx
    >>> theory_columns(nx.path_graph(3), [0, 0, 1], epsilon=2.0)["resistance_diameter"]
    2.0
    """
    settings = {"epsilon": epsilon, "sigma": sigma, "delta": delta, "zeta": zeta, "rho": rho}
    problem = Problem.of(graph, means, **settings)
    check_size(problem.graph.n_arms)
    influence = influence_factors(problem.graph)
    least = float(influence[influence > 0].min()) if influence.any() else None
    sufficient = sufficient_of(problem) if problem.smooth else None
    limit = None
    if problem.smooth or epsilon is None:
        with suppress(NotConvergedError):
            limit = limit_of(problem).pulls
    return {
        "resistance_diameter": 1 / least if least else 0.0,
        "influence_min": least,
        "n_competitive": len(sufficient.competitive) if sufficient else None,
        "n_noncompetitive": len(sufficient.noncompetitive) if sufficient else None,
        "sufficient_pulls": sufficient.pulls if sufficient else None,
        "necessary_pulls": necessary_of(problem),
        "limit_pulls": limit,
        "limit_pulls_no_graph": limit_of(problem, use_graph=False).pulls,
    }
