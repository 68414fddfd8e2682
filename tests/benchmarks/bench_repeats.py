"""How far repeated pulls move GRUB's median pull count from that of one pull a step."""

import networkx as nx
import numpy as np

import grub
from grub.published import default_rho

RULES = ["grub_cyclic", "grub_random", "grub_mvm", "grub_jvm_n", "grub_jvm_o"]
RHO_FACTORS = [1e-5, 1e-2, 1.0, 10.0]  # times the default ρ
SEEDS = 11
TARGET = 0.10


def instances():
    """Yield a name, a graph, its means and ζ."""
    rng = np.random.default_rng(0)
    clusters = [nx.complete_graph(6), nx.star_graph(5), nx.path_graph(6), nx.empty_graph(1)]
    means = np.repeat([0.0, 1.0, 2.0, 6.0], [6, 6, 6, 1]) + rng.normal(0.0, 0.2, 19)
    yield "clusters", nx.disjoint_union_all(clusters), means, 0.0
    means = rng.normal(0.0, 0.5, 14) + 9.0 * (np.arange(14) == 13)
    yield "hubs", nx.barabasi_albert_graph(14, 2, seed=0), means, 0.0
    yield "path, ζ > 0", nx.path_graph(14), np.linspace(0.0, 15.0, 14), 6.0


def change(graph, means, **arguments):
    """Return the median pulls with repeats over the median without, less 1."""
    medians = []
    for repeats in (True, False):
        runs = [
            grub.simulate(graph, means, repeats=repeats, seed=seed, **arguments).result
            for seed in range(SEEDS)
        ]
        assert all(run.status == "certified" for run in runs)
        medians.append(np.median([run.pulls for run in runs]))
    return medians[0] / medians[1] - 1


def main():
    print(f"{'instance':<12} {'ρ / default':>12}", *(f"{f:>8g}" for f in RHO_FACTORS))
    changes = []
    for name, network, means, zeta in instances():
        graph = grub.as_graph(network)
        settings = {"epsilon": 2 * graph.energy(means), "zeta": zeta}
        default = default_rho(grub.Settings(**settings), graph.n_arms)
        for algorithm in [*RULES, "ucb"]:
            rhos = [None] if algorithm == "ucb" else [f * default for f in RHO_FACTORS]
            row = [change(graph, means, algorithm=algorithm, rho=rho, **settings) for rho in rhos]
            print(f"{name:<12} {algorithm:>12}", *(f"{x:>+8.1%}" for x in row), flush=True)
            changes += row
    print(f"largest change {np.abs(changes).max():.1%} (target: under {TARGET:.0%})")


if __name__ == "__main__":
    main()
