"""What GRUB's sparse path gives up: its pulls beside the dense path's, and its widths on GitHub."""

from pathlib import Path

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg, spsolve

import grub
from grub.io import read_graph
from grub.published import beta

GITHUB = Path(__file__).parents[3] / "shared/data/github/git_edges.csv"
NETWORKS = {
    "path": nx.path_graph(1024),
    "grid": nx.grid_2d_graph(32, 32),
    "hubs": nx.barabasi_albert_graph(1024, 4, seed=0),
}


def compare_pulls():
    print(f"{'1,024 arms':<12}{'dense pulls':>14}{'in blocks of 128':>18}{'ratio':>7}")
    for name, network in NETWORKS.items():
        graph = grub.as_graph(network)
        smoother = (sparse.eye_array(1024) + 10 * graph.laplacian).tocsc()
        means = spsolve(smoother, spsolve(smoother, np.random.default_rng(0).normal(size=1024)))
        means /= np.ptp(means)
        arguments = {"algorithm": "grub_mvm", "zeta": 0.2, "epsilon": 2 * graph.energy(means)}
        dense, cut = (
            grub.simulate(graph, means, path=path, block_size=128, **arguments).result.pulls
            for path in ("dense", "sparse")
        )
        print(f"{name:<12}{dense:>14,}{cut:>18,}{cut / dense:>7.2f}", flush=True)


def compare_widths():
    graph = read_graph(GITHUB)
    learner = grub.Learner(graph, "grub_mvm", epsilon=10.0)
    rho, arms = learner.result().diagnostics["rho"], np.arange(0, graph.n_arms, 1000)
    print(f"\nGitHub, ε = 10: width over the exact width, for {len(arms)} arms (safe: at least 1)")
    print(f"{'pulls':>10}{'least':>8}{'median':>8}{'most':>8}")
    for pulls in (1000, 100_000):
        while learner.pulls < pulls:
            learner.tell(learner.ask(), 0.0)
        table = learner.estimates()
        system = (
            sparse.diags_array(table["pulls"].to_numpy(float)) + rho * graph.laplacian
        ).tocsr()
        jacobi, variances = sparse.diags_array(1 / system.diagonal()), []
        for arm in arms:
            column, failed = cg(system, 1.0 * (np.arange(graph.n_arms) == arm), M=jacobi, rtol=1e-7)
            assert not failed
            variances.append(column[arm])
        exact = beta(learner.settings, graph.n_arms, pulls) * np.sqrt(variances)
        ratios = table["upper"].to_numpy()[arms] / exact
        print(f"{pulls:>10,}" + "".join(f"{r:>8.2f}" for r in np.quantile(ratios, [0, 0.5, 1])))


if __name__ == "__main__":
    compare_pulls()
    if GITHUB.exists():
        compare_widths()
    else:
        print("\nSkipping GitHub, which needs the data in ../shared")
