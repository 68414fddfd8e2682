"""Mean simple regret after a fixed budget, with standard errors, beside the targets."""

import sys

import numpy as np
from scipy import stats
from sklearn.datasets import load_diabetes
from sklearn.neighbors import kneighbors_graph
from tqdm import tqdm

from grub import Learner, as_graph
from grub.io import read_problem
from tests.benchmarks.suite import SHARED

DATA = SHARED / "data"
SEEDS, BUDGET, SIGMA = 200, 200, 0.3
TARGETS = {"jak2": 0.132, "thrombin": 0.24}
SHUFFLED_RATIO = 1.25


def regrets(graph, means, algorithm, budget, shuffle=False, batch=1, seeds=SEEDS):
    gaps = []
    for seed in tqdm(range(seeds), algorithm, delay=3, leave=False, disable=None):
        choices, rewards = np.random.SeedSequence(seed).spawn(2)
        world = np.random.default_rng(rewards)
        truth = world.permutation(means) if shuffle else means
        learner = Learner(graph, algorithm, sigma=SIGMA, budget=budget, seed=choices)
        while not learner.done:
            for arm in learner.ask(batch) if batch > 1 else [learner.ask()]:
                learner.tell(arm, world.normal(truth[graph.position(arm)], SIGMA))
        gaps.append(truth.max() - truth[graph.position(learner.result().arm)])
    return np.array(gaps)


def compare(name, graph, means, budget):
    def show(label, gaps, target=None):
        verdict = ""
        if target is not None:
            verdict = f"at most {target:.3f}: {'met' if gaps.mean() <= target else 'MISSED'}"
        print(f"  {label:30}{gaps.mean():.3f} ± {stats.sem(gaps):.3f}   {verdict}", flush=True)

    print(f"{name}: {graph.n_arms:,} arms, {budget} pulls, σ = {SIGMA}")
    problem = graph, means
    # The baselines are cheap, and a target rests on one of them, so they get more seeds.
    halving = regrets(*problem, "halving", budget, seeds=5 * SEEDS)
    show("random_search", regrets(*problem, "random_search", budget, seeds=5 * SEEDS))
    show("halving", halving)
    show("grub_budget", regrets(*problem, "grub_budget", budget), TARGETS.get(name))
    show("grub_budget, batches of 10", regrets(*problem, "grub_budget", budget, batch=10))
    shuffled = regrets(*problem, "grub_budget", budget, shuffle=True)
    show("grub_budget, labels shuffled", shuffled, SHUFFLED_RATIO * halving.mean())


def main():
    features, progression = load_diabetes(return_X_y=True)
    neighbours = as_graph(kneighbors_graph(features, 10))
    compare("diabetes", neighbours, 1.5 * stats.zscore(progression), BUDGET // 2)
    if not DATA.is_dir():
        print("jak2 and thrombin are skipped: they need ../shared/data", file=sys.stderr)
        return
    for name in TARGETS:
        compare(name, *read_problem(DATA / name / "edges.csv", DATA / name / "means.csv"), BUDGET)


if __name__ == "__main__":
    main()
