"""The limit on pulls for each frozen instance, beside rough reference values, and its time."""

import time

import networkx as nx

from grub.theory import limit
from tests.benchmarks.suite import instances

SUITE = {  # without the graph, and with it
    "pendant_101": (101, 10),
    "cliques_501": (6_100, 250),
    "ba_clusters_501": (6_100, 320),
    "sbm2_500": (3_300, 530),
    "github_500": (2_900, 700),
    "path_500": (13_000, 1_700),
    "star_201": (4_900, 4_900),
    "unrelated_300": (4_500, 4_500),
}


def main():
    problems = list(instances())
    limit(nx.path_graph(3), [0, 1, 2], epsilon=2.0)  # compile
    print("Targets: within 10% of the reference, in at most 30 s.")
    row = "{:<16}{:>10}{:>11}{:>12}{:>11}{:>22}{:>9}".format
    print(row("instance", "no graph", "reference", "with graph", "reference", "T* between", "s"))
    for name, graph, means, settings in problems:
        free, held = SUITE[name]
        started = time.perf_counter()
        without = limit(graph, means, **settings | {"epsilon": None})
        within = limit(graph, means, **settings)
        seconds = f"{time.perf_counter() - started:.2f}"
        figures = (f"{pulls:,.0f}" for pulls in (without.pulls, free, within.pulls, held))
        print(row(name, *figures, f"{within.t_star:.5g} and {within.t_star_upper:.5g}", seconds))


if __name__ == "__main__":
    main()
