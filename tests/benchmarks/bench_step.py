"""The cost of one GRUB step, beside a plain dense NumPy version, and of whole long runs.

A step is one pull with every arm still active: choose, draw, update, test for elimination.
"""

import time

import networkx as nx
import numpy as np

import grub
from grub.published import beta

RULES = ["grub_mvm", "grub_cyclic", "grub_random", "grub_jvm_n", "grub_jvm_o", "ucb"]
TARGETS = {101: 15, 1000: 40}
SETTINGS = {"epsilon": 1.0, "rho": 1.0}


def plain_steps(graph, steps):
    """Return the seconds that `steps` Sherman–Morrison steps of MVM take."""
    n, rng, settings = graph.n_arms, np.random.default_rng(0), grub.Settings(**SETTINGS)
    covariance = np.linalg.inv(graph.laplacian.toarray() + np.diag(np.arange(n) == 0))
    mean, active = np.zeros(n), np.ones(n, dtype=bool)
    started = time.process_time()
    for pulls in range(2, steps + 2):
        arm = np.argmax(np.where(active, covariance.diagonal(), 0.0))
        column = covariance[arm].copy()
        gain = column / (1.0 + column[arm])
        mean += gain * (rng.standard_normal() - mean[arm])
        covariance -= np.outer(gain, column)
        width = beta(settings, n, pulls) * np.sqrt(covariance.diagonal())
        active &= mean + width >= np.max((mean - width)[active])
    return time.process_time() - started


def simulated_steps(graph, algorithm, steps):
    """Return the seconds of a whole simulation of `steps` pulls, set-up included."""
    started = time.process_time()
    run = grub.simulate(
        graph, np.zeros(graph.n_arms), algorithm=algorithm, budget=steps, repeats=False, **SETTINGS
    )
    assert run.history[-1].tolist() == [steps, graph.n_arms]
    return time.process_time() - started


def told_steps(graph, steps):
    learner, rng = grub.Learner(graph, "grub_mvm", **SETTINGS), np.random.default_rng(0)
    started = time.process_time()
    for _ in range(steps):
        learner.tell(learner.ask(), rng.standard_normal())
    return time.process_time() - started


def microseconds(timed, *arguments):
    """Return the best time a step, from long runs less short ones, so that set-up cancels."""

    def best(steps):
        return min(timed(*arguments, steps) for _ in range(3))

    few = steps = 100
    base = best(few)
    while timed(*arguments, steps) < base + 0.5:
        steps *= 3
    return 1e6 * (best(steps) - base) / (steps - few)


def main():
    print(f"{'arms':>5} {'step of':<22} {'µs':>9} {'times faster':>13} {'target':>7}")
    for n, target in TARGETS.items():
        graph = grub.as_graph(nx.barabasi_albert_graph(n, 3, seed=0))
        plain = microseconds(plain_steps, graph)
        print(f"{n:>5} {'plain NumPy MVM':<22} {plain:>9.2f}")
        for algorithm in RULES:
            step = microseconds(simulated_steps, graph, algorithm)
            against = f"{plain / step:>13.1f} {target:>7}" if algorithm == "grub_mvm" else ""
            print(f"{n:>5} {algorithm:<22} {step:>9.2f} {against}", flush=True)
        print(f"{n:>5} {'grub_mvm, ask and tell':<22} {microseconds(told_steps, graph):>9.2f}")

    print(f"\nWhole runs with repeats, 500 connected arms (target: seconds)\n{'':<12}", end="")
    print(f"{'pulls to certify':>18} {'s':>6} {'pulls, all tied':>18} {'s':>6}")
    graph = grub.as_graph(nx.barabasi_albert_graph(500, 3, seed=0))
    means = np.random.default_rng(0).uniform(0.0, 0.5, 500)
    means[-1] = 1.0
    for algorithm in RULES:
        print(f"{algorithm:<12}", end="")
        for mu in (means, np.zeros(500)):
            started = time.process_time()
            run = grub.simulate(graph, mu, algorithm=algorithm, epsilon=2 * graph.energy(means))
            print(f"{run.result.pulls:>18,} {time.process_time() - started:>6.2f} ", end="")
        print(flush=True)


if __name__ == "__main__":
    main()
