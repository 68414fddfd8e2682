"""`grub_pooled` on the frozen instances: pulls against its targets and peers, and shuffled."""

import time

import numpy as np

import grub
from tests.benchmarks.suite import instances

SEEDS = 100
TARGETS = {
    "pendant_101": 15,
    "cliques_501": 2_000,
    "ba_clusters_501": 2_500,
    "sbm2_500": 3_200,
    "github_500": 5_500,
    "path_500": 25_000,
    "star_201": 20_000,
    "unrelated_300": 19_000,
}
row = "{:<16}{:>8}{:>8}{:>10}{:>10}{:>9}{:>11}{:>12}{:>7}{:>9}".format


def median(runs):
    """Return the median pulls. A run stopped by its budget counts as endless."""
    pulls = [run.result.pulls if run.result.status == "certified" else np.inf for run in runs]
    return f"{np.median(pulls):,.0f}"


def wrong(runs):
    return f"{np.mean([run.result.status == 'certified' and not run.correct for run in runs]):.0%}"


def valid(name, graph, means, settings):
    def runs(seeds=SEEDS, **changes):
        return [grub.simulate(graph, means, seed=s, **settings | changes) for s in range(seeds)]

    runs(1)  # compile
    started = time.process_time()
    pooled = runs()
    micros = 1e6 * (time.process_time() - started) / sum(run.result.pulls for run in pooled)
    peers = [runs(guard=False), runs(epsilon=None)]
    peers += [runs(algorithm=peer) for peer in ("top_two", "top_two_heuristic")]
    peers += [runs(5, algorithm="grub_mvm")]
    figures = median(pooled), *map(median, peers), wrong(pooled), f"{micros:.1f}"
    print(row(name, f"{TARGETS[name]:,}", *figures), flush=True)


def shuffled(name, graph, means, settings):
    guarded, unguarded = (
        [
            grub.simulate(
                graph, np.random.default_rng(s).permutation(means), seed=s, guard=guard, **settings
            )
            for s in range(seeds)
        ]
        for guard, seeds in [(True, 2 * SEEDS), (False, SEEDS // 2)]
    )
    certified = f"{np.mean([run.result.status == 'certified' for run in guarded]):.0%}"
    refuted = f"{np.mean([run.result.epsilon_refuted for run in guarded]):.0%}"
    figures = wrong(guarded), refuted, certified, median(guarded), wrong(unguarded)
    print(row(name, "10%", *figures, "", "", ""), flush=True)


if __name__ == "__main__":
    problems = list(instances())
    print(f"Median pulls over {SEEDS} seeds (grub_mvm: 5). Target at 500 arms: 15 µs a pull.")
    peers = "top_two", "heuristic", "grub_mvm"
    print(row("instance", "target", "pooled", "unguarded", "no ε", *peers, "wrong", "µs/pull"))
    for problem in problems:
        valid(*problem)
    print(f"\nAll labels shuffled, ε stale, {2 * SEEDS} seeds (unguarded: {SEEDS // 2}).")
    print(
        row("instance", "target", "wrong", "refuted", "certified", "pulls", "unguarded", *[""] * 3)
    )
    for problem in problems:
        shuffled(*problem)
