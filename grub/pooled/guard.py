"""The test of ε against the rewards. A valid ε is refuted in at most a share δ of runs.

Three tests take δ/3 each: two intervals of one arm that miss each other, members of one pool
that differ more than ε allows, and the same evidence multiplied over a layer of disjoint pools.
"""

import numpy as np

from grub.compiled import lean
from grub.pooled.intervals import all_intervals
from grub.pooled.pools import MEMBERS
from grub.pooled.state import State

PRECISIONS = np.array([0.5, 4.0, 32.0, 512.0])  # (σ / spread of the means)², looked for


def refutes(state: State, delta: float) -> bool:
    """Return whether the counts and totals so far contradict ε."""
    layer = state.layout.layer
    if len(layer) == 0:
        return False
    if all_intervals(state, 1 / 3)[2]:
        return True
    evidence = pool_evidence(state)
    by_layer = np.array([np.bincount(layer, row) for row in evidence])
    return any(logs.max() >= np.log(3 * logs.size / delta) for logs in (evidence, by_layer))


def pool_evidence(state: State) -> np.ndarray:
    """Return [precision, pool] → a floor on its log martingale, over all means of energy ≤ ε."""
    evidence = np.zeros((len(PRECISIONS), len(state.pools)))
    _weigh_pools(state, evidence, np.empty(MEMBERS))
    return evidence


@lean
def _weigh_pools(state: State, evidence: np.ndarray, contrast: np.ndarray) -> None:
    layout, root_epsilon = state.layout, state.run[0].root_epsilon
    for pool in range(len(state.pools)):
        if state.pools[pool].count == 0:
            continue
        size = 0
        while size < MEMBERS and layout.members[pool, size] >= 0:
            size += 1
        for row, c in enumerate(PRECISIONS):
            weight = centre = cost = 0.0
            for slot in range(size):
                arm = state.arms[layout.members[pool, slot]]
                weight += arm.count**2 / (arm.count + c)
                centre += arm.count * arm.total / (arm.count + c)
                cost += np.log1p(arm.count / c)
            centre /= weight
            scatter = 0.0
            for slot in range(size):
                arm = state.arms[layout.members[pool, slot]]
                residual = arm.total - arm.count * centre
                contrast[slot] = arm.count * residual / (arm.count + c)
                scatter += residual**2 / (arm.count + c)
            relative, absolute = layout.rounding[pool, 0], layout.rounding[pool, 1]
            norm = 0.0  # vᵀL⁺v of the contrast v, rounded up
            for a in range(size):
                for b in range(a):
                    product, r = contrast[a] * contrast[b], layout.between[pool, a, b]
                    norm += abs(product) * (relative * r + absolute) - product * r
            unexplained = scatter - root_epsilon * np.sqrt(max(norm, 0.0))
            misfit = unexplained**2 / scatter if unexplained > 0 else 0.0
            evidence[row, pool] = (misfit - cost) / 2
