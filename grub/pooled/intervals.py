"""Intervals that hold for all arms at once. They take a union that the certificate does not."""

import numpy as np

from grub.compiled import lean
from grub.pooled.bounds import unit_bias
from grub.pooled.mixture import radius
from grub.pooled.state import LEADER_WEIGHT, State


def all_intervals(state: State, share_of_delta: float) -> tuple[np.ndarray, np.ndarray, bool]:
    """Return each arm's narrowest interval as centre and radius, and whether two of one arm miss.

    If ε is valid, all intervals hold at all times, except with a chance of `share_of_delta` δ.
    """
    n = len(state.arms)
    centres, radii = np.full(n, np.nan), np.full(n, np.inf)
    extra_level = np.log(2 * n * (1 - LEADER_WEIGHT) / share_of_delta)
    return centres, radii, _fill(state, extra_level, centres, radii)


@lean
def _fill(state: State, extra_level: float, centres: np.ndarray, radii: np.ndarray) -> bool:
    layout, table, disjoint = state.layout, state.upper_table, False
    for arm in range(len(state.arms)):
        record, lower, upper = state.arms[arm], -np.inf, np.inf
        if record.count > 0:
            centres[arm] = record.total / record.count
            radii[arm] = radius(table, record.count, record.upper_level + extra_level)
            lower, upper = centres[arm] - radii[arm], centres[arm] + radii[arm]
        for at in range(layout.first_arm_link[arm], layout.first_arm_link[arm + 1]):
            link = layout.arm_links[at]
            if state.links[link].plain < np.inf:
                pool = state.pools[layout.pool[link]]
                mean = pool.total / pool.count
                spread = radius(table, pool.count, state.links[link].level + extra_level)
                spread += state.run[0].root_epsilon * unit_bias(state, link)
                lower, upper = max(lower, mean - spread), min(upper, mean + spread)
                if spread < radii[arm]:
                    centres[arm], radii[arm] = mean, spread
        disjoint |= lower > upper
    return disjoint
