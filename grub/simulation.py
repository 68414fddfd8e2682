"""The simulator: the only place that holds true means. It draws rewards and scores the answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from grub import compiled
from grub.algorithm import Algorithm
from grub.errors import InputError, unknown_choice
from grub.graph import as_graph
from grub.learner import Learner
from grub.result import Result
from grub.settings import whole_number

NOISES = ("gaussian", "bernoulli")
_HISTORY_GROWTH = 1.05
_HISTORY_POINTS = 720  # enough for MAX_BUDGET pulls at that growth
_STEPS_BETWEEN_SIGNALS = 20_000  # a compiled loop cannot see Ctrl-C


@dataclass(frozen=True)
class Simulation:
    """A finished run, scored against the true means.

    Attributes:
        result: What the learner answered.
        gap: The best mean less the recommended arm's mean, also called simple regret.
        correct: Whether the gap is at most ζ.
        counts: The pulls of each arm.
        history: Rows of (pulls, active arms), at most 5% of the pulls or one step apart,
            leaving out rows in which the active arms did not change.
    """

    result: Result
    gap: float
    correct: bool
    counts: np.ndarray
    history: np.ndarray


class _World(NamedTuple):
    means: np.ndarray
    sigma: float
    bernoulli: bool
    counts: np.ndarray
    history: np.ndarray
    cursor: np.ndarray  # rows of history in use, and the pulls at which the next is due


def simulate(
    graph: Any,
    means: ArrayLike | Mapping[Any, float],
    *,
    noise: str = "gaussian",
    repeats: bool = True,
    seed: int = 0,
    **arguments: Any,
) -> Simulation:
    """Run a `Learner(graph, **arguments)` to its end on simulated rewards.

    With `repeats`, a step may pull its arm many times and draw their sum at once. Without, every
    step is one pull, as in ask and tell.

    >>> import networkx as nx
    >>> run = simulate(nx.path_graph(3), [0.0, 0.1, 1.0], sigma=0.1)
    >>> run.result.arm, run.correct
    (2, True)
    """
    graph = as_graph(graph)
    mu = np.array(graph.vector(means))
    whole_number("seed", seed, 0, 2**64)
    choices, rewards = np.random.SeedSequence(int(seed)).spawn(2)
    learner = Learner(graph, seed=choices, **arguments)
    settings = learner.settings
    check_noise(noise, settings.sigma, mu)
    settings.reward(float(np.abs(mu).max()))
    world = _World(
        means=mu,
        sigma=settings.sigma,
        bernoulli=noise == "bernoulli",
        counts=np.zeros(graph.n_arms, dtype=np.int64),
        history=np.zeros((_HISTORY_POINTS, 2), dtype=np.int64),
        cursor=np.zeros(2, dtype=np.int64),
    )
    algorithm = learner.algorithm
    most = learner.budget if repeats else 1
    pulls = _play(algorithm, world, np.random.default_rng(rewards), learner.budget, most)
    result = Result.of(algorithm, pulls)
    best, chosen = mu.max(), mu[graph.position(result.arm)]
    rounding = 4 * np.spacing(max(abs(best), abs(chosen))) if settings.zeta else 0.0
    history = np.vstack([world.history[: world.cursor[0]], [pulls, algorithm.n_active]])
    gap = float(best - chosen)
    return Simulation(result, gap, bool(gap <= settings.zeta + rounding), world.counts, history)


def check_noise(noise: str, sigma: float, means: np.ndarray | None = None) -> None:
    """Refuse noise that is unknown, or that cannot have this σ or these means."""
    if noise not in NOISES:
        raise unknown_choice("noise", noise, NOISES)
    if noise == "bernoulli" and sigma < 0.5:
        raise InputError(f"Bernoulli rewards need a sigma of at least 0.5, not {sigma}")
    if noise == "bernoulli" and means is not None and not 0 <= means.min() <= means.max() <= 1:
        raise InputError(
            f"Bernoulli rewards need means from 0 to 1, not {means.min():g} to {means.max():g}"
        )


def _play(
    algorithm: Algorithm, world: _World, noise: np.random.Generator, budget: int, most: int
) -> int:
    pulls = 0
    while pulls < budget and not algorithm.certified:
        if pulls >= world.cursor[1]:
            _record(world.history, world.cursor, pulls, algorithm.n_active)
        limit = min(most, budget - pulls)
        arm, count = map(int, algorithm.select(limit))
        if not (0 <= arm < len(world.means) and 1 <= count <= limit):
            raise ValueError(f"select({limit}) returned arm {arm} with {count} repeats")
        total = _draw.py_func(noise, world.means[arm], world.sigma, world.bernoulli, count)
        algorithm.update(arm, count, float(total))
        world.counts[arm] += count
        pulls += count
        state = algorithm.compiled_state
        if state is not None:
            loop = _loop_for(type(state).__module__)
            pulls = loop(state, algorithm.rng, world, noise, pulls, budget, most)
    return pulls


@cache
def _loop_for(module: str) -> Any:
    return compiled.kernel(_loop, calls=module)


def _loop(
    state: Any, rng: Any, world: _World, noise: Any, pulls: int, budget: int, most: int
) -> int:
    means, sigma, bernoulli, counts, history, cursor = world
    for _ in range(_STEPS_BETWEEN_SIGNALS):
        if pulls >= budget:
            break
        arm, count = compiled.select(state, rng, min(most, budget - pulls))
        if arm < 0:
            break
        if pulls >= cursor[1]:
            _record(history, cursor, pulls, compiled.count_active(state))
        compiled.update(state, arm, count, _draw(noise, means[arm], sigma, bernoulli, count))
        counts[arm] += count
        pulls += count
    return pulls


@compiled.kernel
def _draw(noise: Any, mean: float, sigma: float, bernoulli: bool, count: int) -> float:
    """Return the sum of `count` rewards."""
    if bernoulli:
        return float(noise.binomial(count, mean))
    return count * mean + sigma * np.sqrt(count) * noise.standard_normal()


@compiled.kernel
def _record(history: np.ndarray, cursor: np.ndarray, pulls: int, active: int) -> None:
    rows = cursor[0]
    if rows == 0 or history[rows - 1, 1] != active:
        history[rows, 0] = pulls
        history[rows, 1] = active
        cursor[0] += 1
    cursor[1] = int(pulls * _HISTORY_GROWTH) + 1
