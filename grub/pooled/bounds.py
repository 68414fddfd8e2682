"""The bounds and the stopping rule of `grub_pooled`, as docs/pooled.md proves them."""

import numpy as np

from grub.compiled import kernel, lean
from grub.pooled import mixture
from grub.pooled.pools import MEMBERS
from grub.pooled.state import LEADER_WEIGHT, SUSPECT, UNTRIED, State

_inlined = kernel(_nrt=False, forceinline=True)

# The proof allows any blend t. Near 0 a refuted ε would clear every rival, and far above 1 the
# graph alone would, with no pulls for the guard to look at.
_LEAST_BLEND, _MOST_BLEND = 0.3, 2.0
_LEAST_SHARE = 0.02  # a smaller κ is rounded up to this
_CAUTION = 2.0  # added to the level of the lower bounds that pick the leader
_NEGLIGIBLE = -6.0  # evidence this far below the largest is left out


@lean
def update(state: State, arm: int, count: int, total: float) -> None:
    """Take in pulls of an arm, and renew every bound that counts them."""
    run, record, layout = state.run[0], state.arms[arm], state.layout
    if run.pulls == 0:
        run.origin = total / count
    total = (total - count * run.origin) / run.sigma
    run.pulls += count
    record.count += count
    record.total += total
    mean = record.total / record.count
    intercept, slope = mixture.tangent(state.upper_table, record.count, record.upper_level)
    record.own_upper, record.own_rate = mean + intercept + slope * record.upper_level, 1 / slope
    caution = mixture.radius(state.lower_table, record.count, record.lower_level + _CAUTION)
    _set(state.lowers, record.leaf, mean - caution)
    _set(state.scarcity, record.leaf, -record.count)
    if run.root_epsilon < np.inf:
        for at in range(layout.first_arm_seat[arm], layout.first_arm_seat[arm + 1]):
            pool, slot = divmod(layout.arm_seats[at], MEMBERS)
            _update_pool(state, pool, slot, count, total)
    _judge(state, arm)


@lean
def contest(state: State) -> tuple[int, int]:
    """Return the leader and its top rival. With no rival, -1, the leader is certified."""
    run, best = state.run[0], top(state, state.lowers)
    if best != run.leader or state.arms[best].count != run.leader_count:
        blends_change = best != run.leader and len(state.layout.resistance) > 0
        run.leader, run.leader_count = best, state.arms[best].count
        run.ceiling = bar(state, 0.0)
        if blends_change and run.root_epsilon < np.inf:
            for pool in range(len(state.pools)):
                _renew_links(state, pool)
        for arm in range(len(state.arms)):
            _judge(state, arm)
    return best, -1 if state.threats[1] == -np.inf else top(state, state.threats)


@lean
def count_active(state: State) -> int:
    """Count the leader and its rivals, as of the last `contest`."""
    found = 1
    for leaf in range(len(state.arms), len(state.threats)):
        found += state.threats[leaf] > -np.inf
    return found


def drop_epsilon(state: State) -> None:
    """Loosen ε to infinity. From the next `contest`, each arm is bounded by its own pulls."""
    state.run["root_epsilon"], state.run["leader"] = np.inf, -1
    state.links["plain"] = state.links["upper"] = np.inf


@lean
def bar(state: State, rate: float) -> float:
    """Return how low a rival's upper bound must be, if the evidence on it grows at `rate`."""
    run, highest = state.run[0], -np.inf
    if run.leader < 0 or state.arms[run.leader].count == 0:
        return highest
    leader = state.arms[run.leader]
    row = mixture.step_of(leader.count)
    for column in range(mixture.step_of(leader.lower_level - 1), mixture.COLUMNS):
        intercept, slope = mixture.line(state.lower_table, leader.count, row, column)
        share = max(rate * slope, _LEAST_SHARE)
        if share < 1:
            price = np.log(share * (1 - LEADER_WEIGHT) / LEADER_WEIGHT)
            price += (1 - share) / share * np.log1p(-share)
            height = leader.total / leader.count - intercept - slope * (leader.lower_level + price)
            if share < 0.5 or height <= highest:
                return max(height, highest) + run.zeta
            highest = height
    return highest + run.zeta


@_inlined
def unit_bias(state: State, link: int) -> float:
    """Return √((e_i − p)ᵀL⁺(e_i − p)), rounded up, for a user i and its pool's shares p."""
    pool = state.layout.pool[link]
    record = state.pools[pool]
    reach = state.links[link].reach / record.count
    error = 2 * (state.layout.rounding[pool, 0] * reach + state.layout.rounding[pool, 1])
    return np.sqrt(max(reach - record.pairs / (2 * record.count**2), 0.0) + error)


@_inlined
def link_threat(state: State, link: int) -> float:
    """Return about the most that the link lets its user's mean be, given the leader's."""
    record, ceiling = state.links[link], state.run[0].ceiling
    if record.upper == record.plain:
        return record.plain
    return min(record.plain, ceiling + (record.upper - ceiling) / record.blend)


@lean
def _update_pool(state: State, pool: int, slot: int, count: int, total: float) -> None:
    record, layout = state.pools[pool], state.layout
    record.count += count
    record.total += total
    record.pairs += 2 * count * state.seats[pool, slot]
    for other in range(MEMBERS):
        state.seats[pool, other] += count * np.float64(layout.between[pool, slot, other])
    links = range(layout.first_link[pool], layout.first_link[pool + 1])
    for link in links:
        state.links[link].reach += count * np.float64(layout.reach[slot, link])
    _renew_links(state, pool)
    for link in links:
        _judge(state, layout.user[link])


@lean
def _renew_links(state: State, pool: int) -> None:
    run, record, layout = state.run[0], state.pools[pool], state.layout
    if record.count == 0:
        return
    first, last = layout.first_link[pool], layout.first_link[pool + 1]
    intercept, slope = mixture.tangent(state.upper_table, record.count, state.links[first].level)
    record.radius, record.rate = intercept + slope * state.links[first].level, 1 / slope
    leader_reach = np.inf
    if run.leader >= 0 and len(layout.resistance) > 0:
        leader_reach = 0.0
        for slot in range(MEMBERS):
            member = layout.members[pool, slot]
            if member >= 0 and state.arms[member].count > 0:
                share = state.arms[member].count / record.count
                leader_reach += share * layout.resistance[run.leader, member]
    for link in range(first, last):
        entry = state.links[link]
        pool_upper = record.total / record.count + intercept + slope * entry.level
        entry.plain = entry.upper = pool_upper + run.root_epsilon * unit_bias(state, link)
        if leader_reach < np.inf and layout.user[link] != run.leader:
            entry.blend, bias = _blend(state, link, leader_reach)
            entry.upper = min(entry.plain, pool_upper + bias + (1 - entry.blend) * run.zeta)


@_inlined
def _blend(state: State, link: int, leader_reach: float) -> tuple[float, float]:
    """Return the best t, and the bias of the pool as an estimate of t μ_user + (1 − t) μ_leader.

    A user that beats the leader must stand out from the pool together with it, and ε has to pay
    for both.
    """
    run, layout = state.run[0], state.layout
    pool = layout.pool[link]
    record = state.pools[pool]
    reach, within = state.links[link].reach / record.count, record.pairs / (2 * record.count**2)
    r = np.float64(layout.resistance[run.leader, layout.user[link]])
    t, room = _MOST_BLEND, r * (run.root_epsilon**2 * r - run.zeta**2)
    if r > 0 and room > 0:
        t = (leader_reach + r - reach) / (2 * r)
        t += run.zeta * np.sqrt(max(leader_reach - within - r * t * t, 0.0) / room)
        t = min(max(t, _LEAST_BLEND), _MOST_BLEND)
    squared = t * reach + (1 - t) * leader_reach - t * (1 - t) * r - within
    error = 3 * layout.rounding[pool, 0] * (reach + leader_reach + r) + 6 * layout.rounding[pool, 1]
    return t, run.root_epsilon * np.sqrt(max(squared, 0.0) + error)


@lean
def _judge(state: State, arm: int) -> None:
    """Add up the evidence on an arm, and enter it as a rival unless the leader clears it."""
    run, record, layout = state.run[0], state.arms[arm], state.layout
    links = range(layout.first_arm_link[arm], layout.first_arm_link[arm + 1])
    upper = threat = record.own_upper
    record.link = -1
    for at in links:
        link = layout.arm_links[at]
        upper = min(upper, state.links[link].upper)
        if link_threat(state, link) < threat:
            threat, record.link = link_threat(state, link), link
    if upper < np.inf:
        # The log of the summed evidence is convex, so its tangent at `upper` lies below it.
        evidence = growth = 0.0
        if record.count > 0:
            evidence = _evidence(upper, record.own_upper, record.own_rate)
            growth = evidence * record.own_rate
        for at in links:
            link = layout.arm_links[at]
            if state.links[link].upper < np.inf:
                rate = state.pools[layout.pool[link]].rate
                part = _evidence(upper, state.links[link].upper, rate)
                evidence, growth = evidence + part, growth + part * rate
        record.rate = growth / evidence
        if evidence > 1:
            gain = np.log(evidence) / record.rate
            upper, threat = upper - gain, threat - gain
    record.threat = threat
    if record.count > 0:
        noise = record.own_upper - record.total / record.count
        if record.link >= 0:
            noise = state.pools[layout.pool[record.link]].radius
        run.load += record.count / noise - record.load
        record.load = record.count / noise
    cleared = arm == run.leader or (upper <= run.ceiling and upper <= bar(state, record.rate))
    _set(state.threats, record.leaf, -np.inf if cleared else threat)
    if run.next_check < np.inf:
        _note_doubt(state, arm)


@_inlined
def _note_doubt(state: State, arm: int) -> None:
    """Mark an arm whose mean is above what the graph allows, or that only the graph has judged."""
    run, record, layout = state.run[0], state.arms[arm], state.layout
    cap, record.cap, on_graph = np.inf, -1, record.link >= 0
    for at in range(layout.first_arm_link[arm], layout.first_arm_link[arm + 1]):
        link = layout.arm_links[at]
        on_graph |= state.links[link].upper <= run.ceiling
        if state.links[link].plain < cap:
            cap, record.cap = state.links[link].plain, link
    member = layout.first_arm_seat[arm] < layout.first_arm_seat[arm + 1]
    spot_checks = record.count if on_graph and not member and arm != run.leader else 0.0
    run.spot_checks += spot_checks - record.spot_checks
    record.spot_checks = spot_checks
    excess = record.total - cap * record.count if record.count > 0 else 0.0
    doubt = -np.inf
    # The guard's other tests cover members, so a member must stand out by a standard error.
    if excess > 0 and (not member or arm == run.leader or excess * excess > record.count):
        doubt = SUSPECT
    elif record.link >= 0 and record.own_upper > run.ceiling:
        doubt = UNTRIED - record.count - member / 2
    _set(state.doubts, record.leaf, doubt)


@_inlined
def _evidence(mean: float, upper: float, rate: float) -> float:
    exponent = rate * (mean - upper)
    return 1.0 if exponent == 0 else 0.0 if exponent < _NEGLIGIBLE else np.exp(exponent)


@_inlined
def _set(tree: np.ndarray, node: int, value: float) -> None:
    while node >= 1 and tree[node] != value:
        tree[node] = value
        value = max(value, tree[node ^ 1])
        node >>= 1


@_inlined
def top(state: State, tree: np.ndarray) -> int:
    """Return the arm with the highest value in a tournament tree."""
    n, node = len(state.arms), 1
    while node < n:
        node = 2 * node + (tree[2 * node + 1] > tree[2 * node])
    return state.arm_at[node - n]
