"""The graph-free peer: Top Two sampling (EB-TC) with the likelihood-ratio stopping rule.

The leader b has the highest empirical mean m. Its evidence against another arm j is

    Z_j² / 2,   Z_j = (m_b − m_j + ζ) / (σ √(1/N_b + 1/N_j))

and the run stops once that reaches a threshold for every j. docs/top-two.md has the proof.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special

from grub import compiled
from grub.algorithm import Algorithm, Estimates, GraphSize
from grub.errors import unknown_choice
from grub.graph import Graph
from grub.settings import Settings

THRESHOLDS = ("proved", "heuristic")
_GROWTH = 0.01  # a step repeats its pull until the arm's count has grown by this share
_MIXTURE = 0.25  # the intervals' normal mixture has the weight of this many pulls
_LEADER, _UNSEEN, _PULLS = range(3)
_ORIGIN, _BASE, _THRESHOLD = range(3)


@lru_cache(maxsize=256)
def calibration(x: float) -> float:
    """Return Kaufmann and Koolen's G(x), which is near x + ln x.

    G(x) = min over ½ < l < 1 of (x + 2l − 2l ln(4l) + ln zeta(2l) − ½ ln(1 − l)) / l.
    Every l gives a valid threshold, so an inexact minimum errs on the safe side.

    >>> round(calibration(10.0), 2)
    11.95
    """

    def bound(at: float) -> float:
        slices = 2 * at * (1 - math.log(4 * at)) + math.log(special.zeta(2 * at))
        return (x + slices - 0.5 * math.log1p(-at)) / at

    return float(optimize.minimize_scalar(bound, bounds=(0.5, 1.0), method="bounded").fun)


class _State(NamedTuple):
    """Arms stand in random slots and a tie goes to the first slot. Rewards are in units of σ."""

    arms: np.ndarray  # the arm in each slot
    slots: np.ndarray  # the slot of each arm
    counts: np.ndarray
    sums: np.ndarray  # of the rewards less the first one, which keeps a large offset harmless
    means: np.ndarray  # in σ; −∞ before the first pull
    penalties: np.ndarray  # ln N at ζ = 0, else 0
    tree: np.ndarray  # node i is the least of nodes 2i and 2i + 1; the leaves are the costs
    integers: np.ndarray
    reals: np.ndarray
    sigma: float
    zeta: float  # in σ
    proved: bool


class TopTwo(Algorithm):
    """EB-TC of Jourdan, Degenne and Kaufmann. It ignores the edges, ε and ρ.

    After one pull of each arm, the challenger is the arm with the least evidence against it,
    plus ln N_j at ζ = 0, among those still short of the threshold. The leader gets a share
    N_j / (N_b + N_j) of the pair's pulls.

    Args:
        threshold: `proved` is 2 G(ln((n − 1)/δ) / 2) + 4 ln(4 + ln(t/2)), which holds under any
            sampling. `heuristic` is ln((1 + ln t) / δ), which has no guarantee.

    >>> from grub import simulate
    >>> run = simulate(Graph("abc"), [0.0, 0.5, 1.0], algorithm="top_two")
    >>> run.result.arm, run.result.status, run.result.guarantee
    ('c', 'certified', 'proved')
    """

    def __init__(
        self, graph: Graph, settings: Settings, rng: np.random.Generator, threshold: str = "proved"
    ) -> None:
        super().__init__(graph, settings, rng)
        n = graph.n_arms
        proved = _is_proved(threshold)
        base = -math.log(settings.delta)
        if proved:
            base = 2 * calibration((base + math.log(max(n - 1, 1))) / 2)
        arms = rng.permutation(n)
        leaves = 1 << (n - 1).bit_length()
        tree = np.full(2 * leaves, np.inf)
        tree[leaves : leaves + n] = -np.inf
        _fill(tree)
        self.compiled_state = _State(
            arms=arms,
            slots=np.argsort(arms),
            counts=np.zeros(n),
            sums=np.zeros(n),
            means=np.full(n, -np.inf),
            penalties=np.zeros(n),
            tree=tree,
            integers=np.array([0, n, 0], dtype=np.int64),
            reals=np.array([0.0, base, np.inf]),
            sigma=settings.sigma,
            zeta=settings.zeta / settings.sigma,
            proved=proved,
        )

    @classmethod
    def footprint(cls, size: GraphSize, settings: Settings, **options: Any) -> int:
        _is_proved(options.get("threshold", "proved"))
        return super().footprint(size, settings)

    def select(self, limit: int) -> tuple[int, int]:
        arm, count = _select(self.compiled_state, self.rng, limit)
        return (arm, count) if arm >= 0 else (self.recommend(), 1)

    def select_batch(self, size: int) -> list[int]:
        """Plan on a copy of the state, as if each pull returned its arm's mean so far."""
        parts: list[Any] = [
            part.copy() if isinstance(part, np.ndarray) else part for part in self.compiled_state
        ]
        return _plan(_State(*parts), self.rng, size).tolist()

    def update(self, arm: int, count: int, total: float) -> None:
        _update(self.compiled_state, arm, count, total)

    def recommend(self) -> int:
        state = self.compiled_state
        return int(state.arms[np.argmax(state.means)])

    def estimates(self) -> Estimates:
        """Return intervals that hold for all arms at all times, with probability 1 − δ.

        They are Robbins' normal mixture at δ/n an arm, whichever threshold stops the run. An arm
        is active until the threshold shows that the leader is better.
        """
        state = self.compiled_state
        counts = state.counts[state.slots]
        seen = counts > 0
        k = np.maximum(counts, 1)
        mean = state.reals[_ORIGIN] + state.sums[state.slots] / k
        surprise = 2 * (math.log(len(k)) - math.log(self.settings.delta)) + np.log1p(k / _MIXTURE)
        width = np.where(seen, state.sigma * np.sqrt((k + _MIXTURE) * surprise) / k, np.inf)
        active = _active(state)[state.slots]
        return Estimates(np.where(seen, mean, np.nan), mean - width, mean + width, active)

    @property
    def certified(self) -> bool:
        return bool(self.compiled_state.tree[1] == np.inf)

    @property
    def proved(self) -> bool:
        return self.compiled_state.proved

    @property
    def n_active(self) -> int:
        return _count_active(self.compiled_state)


def _is_proved(threshold: str) -> bool:
    if threshold not in THRESHOLDS:
        raise unknown_choice("threshold", threshold, THRESHOLDS)
    return threshold == "proved"


@compiled.kernel
def _threshold(state: _State) -> float:
    pulls = max(state.integers[_PULLS], 2)
    if state.proved:
        return state.reals[_BASE] + 4 * math.log(4 + math.log(pulls / 2))
    return state.reals[_BASE] + math.log(1 + math.log(pulls))


@compiled.kernel
def _evidence(gap: float, count: float, other_count: float) -> float:
    return 0.5 * gap * gap * count * other_count / (count + other_count)


@compiled.kernel
def _fill(tree: np.ndarray) -> None:
    for node in range(len(tree) // 2 - 1, 0, -1):
        tree[node] = min(tree[2 * node], tree[2 * node + 1])


@compiled.kernel
def _rebuild(state: _State) -> None:
    """Find the leader, and cost every arm against it: infinite once past the threshold."""
    means, counts, penalties, tree = state.means, state.counts, state.penalties, state.tree
    leader = 0
    for slot in range(len(means)):
        if means[slot] > means[leader]:
            leader = slot
    threshold = _threshold(state)
    top, top_count = means[leader] + state.zeta, counts[leader]
    costs = tree[len(tree) // 2 :]
    for slot in range(len(means)):
        evidence = _evidence(top - means[slot], top_count, counts[slot])
        costs[slot] = np.inf if evidence >= threshold else evidence + penalties[slot]
    costs[leader] = np.inf
    _fill(tree)
    state.integers[_LEADER], state.reals[_THRESHOLD] = leader, threshold


@compiled.kernel
def _select(state: _State, rng: Any, limit: int) -> tuple[int, int]:
    tree, counts = state.tree, state.counts
    if tree[1] == np.inf:
        return -1, 0
    node, leaves = 1, len(tree) // 2
    while node < leaves:
        node = 2 * node + (tree[2 * node] > tree[2 * node + 1])
    rival, leader = node - leaves, state.integers[_LEADER]
    if counts[rival] == 0:
        return state.arms[rival], 1
    rival_repeats = min(limit, max(1, int(_GROWTH * counts[rival])))
    leader_repeats = min(limit, max(1, int(_GROWTH * counts[leader])))
    # Odds by step that keep the expected pulls of leader and challenger at N_j to N_b.
    for_leader, for_rival = counts[rival] / leader_repeats, counts[leader] / rival_repeats
    if rng.random() * (for_leader + for_rival) < for_leader:
        return state.arms[leader], leader_repeats
    return state.arms[rival], rival_repeats


@compiled.kernel
def _update(state: _State, arm: int, count: int, total: float) -> None:
    """Cost O(log n), or O(n) when the leader is pulled or changes: about one pull in √n."""
    integers, reals, tree = state.integers, state.reals, state.tree
    means, counts = state.means, state.counts
    slot, leader = state.slots[arm], integers[_LEADER]
    if integers[_PULLS] == 0:
        reals[_ORIGIN] = total / count
    first = counts[slot] == 0
    integers[_UNSEEN] -= first
    integers[_PULLS] += count
    counts[slot] += count
    state.sums[slot] += total - count * reals[_ORIGIN]
    means[slot] = state.sums[slot] / counts[slot] / state.sigma
    if state.zeta == 0:
        state.penalties[slot] = math.log(counts[slot])

    cost = 0.0
    if integers[_UNSEEN] == 0:
        overtakes = means[slot] > means[leader] or (means[slot] == means[leader] and slot < leader)
        if first or slot == leader or overtakes:
            _rebuild(state)
            return
        evidence = _evidence(means[leader] + state.zeta - means[slot], counts[leader], counts[slot])
        cost = np.inf if evidence >= reals[_THRESHOLD] else evidence + state.penalties[slot]
    node = len(tree) // 2 + slot
    tree[node] = cost
    while node > 1:
        node //= 2
        tree[node] = min(tree[2 * node], tree[2 * node + 1])
    if tree[1] == np.inf:  # the threshold has risen since the other arms were costed
        _rebuild(state)


@compiled.kernel
def _plan(state: _State, rng: Any, size: int) -> np.ndarray:
    batch = np.empty(size, dtype=np.int64)
    for at in range(size):
        if state.tree[1] == np.inf:  # the plan would certify, so spend the rest on a higher bar
            state.reals[_BASE] = np.inf
            _rebuild(state)
        batch[at] = max(_select(state, rng, 1)[0], 0)
        slot = state.slots[batch[at]]
        guess = state.reals[_ORIGIN] + state.sums[slot] / max(state.counts[slot], 1.0)
        _update(state, batch[at], 1, guess)
    return batch


@compiled.kernel
def _active(state: _State) -> np.ndarray:
    means, counts = state.means, state.counts
    leader, threshold = np.argmax(means), _threshold(state)
    active = np.ones(len(means), dtype=np.bool_)
    for slot in range(len(means)):
        if counts[slot] > 0:
            evidence = _evidence(means[leader] - means[slot], counts[leader], counts[slot])
            active[slot] = evidence < threshold
    return active


@compiled.kernel
def _count_active(state: _State) -> int:
    return _active(state).sum()


compiled.register(_State, _select, _update, _count_active)
