"""Where `grub_pooled` pulls next. Nothing here bears on its guarantee.

The rival with the highest upper bound is pushed down by whichever pulls cost least for each rival
that they help: its own, or one of its pools'. The leader is pulled when raising its lower bound
is cheaper than lowering all the rivals. Once no rival is left, the guard has its pulls.
"""

import numpy as np

from grub.compiled import lean
from grub.pooled.bounds import bar, contest, link_threat, top, unit_bias
from grub.pooled.mixture import radius
from grub.pooled.pools import MEMBERS
from grub.pooled.state import SUSPECT, UNTRIED, State

_REPEATS = 0.04  # a step adds this share to the pulls behind the bound that it works on
_SPOT_CHECK_SHARE = 0.2  # of all pulls go to one try each of arms that rest on the graph
_FLOOR_SHARE = 0.04  # of an even share of the pulls, which every arm gets
_STRIDE = 0.25  # plans look this far down from a rival's threat towards its estimate
_TRUST_PULLS = 8.0  # a pool's own mean counts as much as the guess after this many pulls
_BIAS_TOLERANCE = 0.1  # users with this much less room to spare still count as helped
_MIXTURE_COST = 1.7  # about what the mixture adds to a level


@lean
def select(state: State, rng: np.random.Generator, limit: int) -> tuple[int, int]:
    """Return the next arm and its repeats, or -1 if nothing is left to do or the guard is due."""
    best, rival = contest(state)
    if state.run[0].pulls >= state.run[0].next_check or (rival < 0 and not in_doubt(state)):
        return -1, 0
    return choose(state, best, rival, limit)


@lean
def in_doubt(state: State) -> bool:
    """Return whether the guard wants more pulls before a certificate."""
    run, doubt = state.run[0], state.doubts[1]
    short = doubt == UNTRIED and run.spot_checks < _SPOT_CHECK_SHARE * run.pulls
    return run.next_check < np.inf and (doubt == SUSPECT or short or _neglected(state))


@lean
def _neglected(state: State) -> bool:
    """Return whether the run is so long that an arm which rests on the graph is due a pull."""
    run, wanted = state.run[0], max(1 - state.doubts[1], 1.0)
    return run.next_check < np.inf and wanted * len(state.arms) <= _FLOOR_SHARE * run.pulls


@lean
def _starved(state: State) -> bool:
    """Return whether the run is so long that the least pulled arm is due a pull, cleared or not.

    Bad luck can clear the best arm. If the arms that are left tie, only its return ends the run.
    """
    return (1 - state.scarcity[1]) * len(state.arms) <= _FLOOR_SHARE * state.run[0].pulls


@lean
def choose(state: State, best: int, rival: int, limit: int) -> tuple[int, int]:
    """Return the arm that does most against this rival, or for the guard if it is -1."""
    arm, link = best, -1
    if _neglected(state) or (rival < 0 and in_doubt(state)):
        arm = top(state, state.doubts)
        cap = state.arms[arm].cap
        pooled = state.pools[state.layout.pool[cap]].count
        if state.doubts[1] == SUSPECT and state.arms[arm].count > pooled:
            link = cap
    elif rival >= 0 and _starved(state):
        arm = top(state, state.scarcity)
    elif rival >= 0 and _one_pull_will_do(state, rival):
        return _fresh_arm(state, rival), 1
    elif rival >= 0 and not _leader_is_due(state, best, rival):
        arm, link = rival, _cheapest_link(state, rival)
    if link < 0:
        return arm, _repeats(state.arms[arm].count, limit)
    repeats = _repeats(state.pools[state.layout.pool[link]].count, limit)
    return _best_member(state, link, repeats), repeats


@lean
def _one_pull_will_do(state: State, rival: int) -> bool:
    """Return whether gaps dwarf the noise, so that no arm needs a second pull for this rival."""
    record = state.arms[rival]
    if record.count > 0 or record.threat == np.inf:
        return False
    noise = radius(state.upper_table, 1.0, record.upper_level)
    return estimate(state, rival) + 2 * noise < _goal(state, rival)


@lean
def _fresh_arm(state: State, rival: int) -> int:
    """Return an unpulled arm that lowers the rival: a member of its cheapest pool, or itself."""
    link = _cheapest_link(state, rival)
    member = rival if link < 0 else _best_member(state, link, 1)
    return member if state.arms[member].count == 0 else rival


@lean
def _goal(state: State, rival: int) -> float:
    """Return the level that the next pulls should bring the rival down to."""
    record = state.arms[rival]
    step = record.threat - _STRIDE * (record.threat - estimate(state, rival))
    return max(min(bar(state, record.rate), record.threat), step)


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
    if record.threat == np.inf:
        return layout.arm_links[first]  # its widest pool
    guess, goal = estimate(state, rival), _goal(state, rival)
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
    for slot in range(MEMBERS):
        if layout.members[pool, slot] < 0:
            break
        change = layout.reach[slot, link] - state.seats[pool, slot] / (count + repeats)
        if change < least:
            chosen, least = slot, change
    return layout.members[pool, chosen]
