"""Whole graphs: all of GitHub, and up to a million arms. Each row runs in a new process."""

import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import networkx as nx
import numpy as np

import grub
from sweeps import instances
from tests.benchmarks.suite import SHARED


def peak_gb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )


def load(algorithm, name, **keys):
    """Return an instance with smooth means and twice its energy, after compiling the kernels."""
    grub.simulate(nx.path_graph(9), range(9), algorithm=algorithm, epsilon=9.0, budget=50)
    instance = instances.load(name, 0, **keys)
    return instance.graph, instance.means, 2 * instance.energy


def first_pulls(algorithm):
    graph, means, epsilon = load(algorithm, "github")
    started = time.perf_counter()
    learner = grub.Learner(graph, algorithm, epsilon=epsilon, budget=1000)
    setup, steps, rng = time.perf_counter() - started, [], np.random.default_rng(0)
    while not learner.done:
        started = time.perf_counter()
        arm = learner.ask()
        learner.tell(arm, means[graph.position(arm)] + rng.normal())
        learner.done  # noqa: B018  (the stopping rule is part of a step)
        steps.append(1e3 * (time.perf_counter() - started))
    timing = f"median {np.median(steps):.3g} ms, slowest {max(steps):.0f} ms"
    return f"set-up {setup:.1f} s, {timing}, {peak_gb():.2f} GB"


def certificate(algorithm, name, keys):
    graph, means, epsilon = load(algorithm, name, **keys)
    started = time.perf_counter()
    grub.Learner(graph, algorithm, epsilon=epsilon)
    setup = time.perf_counter() - started
    run = grub.simulate(graph, means, algorithm=algorithm, epsilon=epsilon)
    return (
        f"{run.result.status} {'right' if run.correct else 'WRONG'} in {run.result.pulls:,} pulls, "
        f"set-up {setup:.1f} s, in all {time.perf_counter() - started:.1f} s, {peak_gb():.2f} GB"
    )


def show(label, work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        print(f"  {label:<18}{process.submit(work, *arguments).result()}", flush=True)


if __name__ == "__main__":
    if SHARED.is_dir():
        os.environ.setdefault("GRUB_DATA_DIR", str(SHARED / "data"))
    if "GRUB_DATA_DIR" in os.environ:
        print("GitHub, first 1,000 pulls. Targets: set-up 60 s, median 100 ms, 4 GB.")
        for algorithm in ("grub_mvm", "grub_pooled", "grub_budget"):
            show(algorithm, first_pulls, algorithm)
        print("GitHub, to a certificate. Targets: 600 s, fewer pulls than top_two.")
        for algorithm in ("grub_pooled", "top_two"):
            show(algorithm, certificate, algorithm, "github", {})
    else:
        print("GitHub is skipped: it needs ../shared or GRUB_DATA_DIR.")
    print("grub_pooled on weakly joined clusters of 1,000. Targets at a million arms: 600 s, 8 GB,")
    print("fewer pulls than arms; and at most 15 times the set-up and memory of the row above.")
    for clusters in (10, 100, 1000):
        keys = {"clusters": clusters, "size": 1000}
        show(f"{1000 * clusters:,} arms", certificate, "grub_pooled", "communities", keys)
