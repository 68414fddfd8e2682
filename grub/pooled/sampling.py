"""Where `grub_pooled` pulls next. Nothing here bears on its guarantee.

The rival with the highest upper bound is pushed down by whichever pulls cost least for each rival
that they help: its own, or one of its pools'. The leader is pulled when raising its lower bound
is cheaper than lowering all the rivals.
"""

import numpy as np

from grub.compiled import lean
from grub.pooled.bounds import bar, contest, link_threat, unit_bias
from grub.pooled.mixture import radius
from grub.pooled.pools import MEMBERS
from grub.pooled.state import State

_REPEATS = 0.04  # a step adds this share to the pulls behind the bound that it works on
_STRIDE = 0.25  # plans look this far down from a rival's threat towards its estimate
_TRUST_PULLS = 8.0  # a pool's own mean counts as much as the guess after this many pulls
_BIAS_TOLERANCE = 0.1  # users with this much less room to spare still count as helped
_MIXTURE_COST = 1.7  # about what the mixture adds to a level


@lean
def select(state: State, rng: np.random.Generator, limit: int) -> tuple[int, int]:
    """Return the next arm and its repeats, or -1 if no rival is left or the guard is due."""
    best, rival = contest(state)
    if rival < 0 or state.run[0].pulls >= state.run[0].next_check:
        return -1, 0
    return choose(state, best, rival, limit)


@lean
def choose(state: State, best: int, rival: int, limit: int) -> tuple[int, int]:
    """Return the arm that does most to part the leader from this rival, and its repeats."""
    arm, behind = best, state.arms[best].count
    if rival >= 0 and not _leader_is_due(state, best, rival):
        link = _cheapest_link(state, rival)
        arm, behind = rival, state.arms[rival].count
        if link >= 0:
            behind = state.pools[state.layout.pool[link]].count
            arm = _best_member(state, link, _repeats(behind, limit))
    return arm, _repeats(behind, limit)


@lean
def _repeats(behind: float, limit: int) -> int:
    return max(1, min(limit, int(_REPEATS * behind)))


@lean
def _leader_is_due(state: State, best: int, rival: int) -> bool:
    run, ours = state.run[0], state.arms[best]
    if ours.count == 0:
        return False
    mean = ours.total / ours.count
    if state.arms[rival].threat >= max(mean + run.zeta, ours.threat):
        return False  # the leader may be the wrong arm, and its pulls wasted
    margin = mean + run.zeta - bar(state, state.arms[rival].rate)
    return ours.count / margin < run.load - ours.load


@lean
def _cheapest_link(state: State, rival: int) -> int:
    """Return the link that lowers the rival for the fewest pulls an arm helped, or -1."""
    run, record, layout = state.run[0], state.arms[rival], state.layout
    first, last = layout.first_arm_link[rival], layout.first_arm_link[rival + 1]
    if run.root_epsilon == np.inf or first == last:
        return -1
    upper = record.threat
    if upper == np.inf:
        return layout.arm_links[first]  # its widest pool
    guess = estimate(state, rival)
    goal = max(min(bar(state, record.rate), upper), upper - _STRIDE * (upper - guess))
    chosen = -1
    least = _pulls_to_reach(
        state,
        goal - guess,
        record.count,
        record.total - record.count * guess,
        0.0,
        record.upper_level,
    )
    for at in range(last - 1, first - 1, -1):
        link = layout.arm_links[at]
        pool = layout.pool[link]
        count, bias = state.pools[pool].count, run.root_epsilon * layout.distance[link]
        surplus = relief = 0.0
        if count > 0:
            relief = state.links[link].plain - link_threat(state, link)
            surplus = count * (run.root_epsilon * unit_bias(state, link) - bias)
        drift = state.pools[pool].total - count * guess
        room = goal - guess - bias + relief
        cost = _pulls_to_reach(state, room, count, drift, surplus, state.links[link].level)
        cost /= np.sqrt(layout.overlap[pool])
        if cost < least * (layout.first_link[pool + 1] - layout.first_link[pool]):
            cost /= _rivals_helped(state, pool, goal, bias + _BIAS_TOLERANCE * room)
            if cost < least:
                chosen, least = link, cost
    return chosen


@lean
def estimate(state: State, arm: int) -> float:
    """Return the mean of the pulls behind the arm's upper bound, or 0 if there are none."""
    record = state.arms[arm]
    if record.link < 0:
        return record.total / max(record.count, 1.0)
    pool = state.pools[state.layout.pool[record.link]]
    return pool.total / pool.count


@lean
def _pulls_to_reach(
    state: State, room: float, count: float, drift: float, surplus: float, level: float
) -> float:
    """Predict the further pulls until a bound is within `room` of the guessed mean and its bias.

    `drift` is the total by which the pulls so far exceed the guess, and `surplus` the same for
    their bias.
    """
    shift = drift / (count + _TRUST_PULLS)  # the part of the drift that is likely to go on
    room -= shift
    if room <= 0:
        return np.inf
    z = np.sqrt(2 * (level + _MIXTURE_COST))
    if count > 0:
        z = radius(state.upper_table, count, level) * np.sqrt(count)
    excess = surplus + drift - count * shift
    root = (z + np.sqrt(max(z * z + 4 * room * excess, 0.0))) / (2 * room)
    return max(root * root - count, 1.0, _REPEATS * count)


@lean
def _rivals_helped(state: State, pool: int, goal: float, most_bias: float) -> int:
    layout, root_epsilon, helped = state.layout, state.run[0].root_epsilon, 0
    for link in range(layout.first_link[pool], layout.first_link[pool + 1]):
        if root_epsilon * layout.distance[link] > most_bias:
            break
        helped += state.threats[state.arms[layout.user[link]].leaf] > goal
    return max(helped, 1)


@lean
def _best_member(state: State, link: int, repeats: int) -> int:
    """Return the member whose pulls leave the link with the least bias."""
    layout = state.layout
    pool = layout.pool[link]
    count = state.pools[pool].count
    chosen, least = 0, np.inf
    for slot in range(MEMBERS if count > 0 else 1):
        if layout.members[pool, slot] < 0:
            break
        change = layout.reach[slot, link] - state.seats[pool, slot] / (count + repeats)
        if change < least:
            chosen, least = slot, change
    return layout.members[pool, chosen]
