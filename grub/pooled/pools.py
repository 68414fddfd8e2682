"""Pools: fixed sets of arms whose pulls are averaged to bound other arms.

A pool has up to `MEMBERS` members, whose pulls it counts, and any number of users, whose means
it bounds. Pools depend on the graph alone. Any choice of them keeps the guarantee; this one aims
to give each arm a few, from a wide pool that many share to a narrow one with little bias.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from grub import cache
from grub.compiled import kernel
from grub.graph import Graph
from grub.pooled.patches import Patch, patches

WHOLE_GRAPH_ARMS = 3000  # a larger graph is cut into blocks
BLOCK_ARMS = 1000
MEMBERS = 24
_WIDTHS = (0.8, 2.0, 4.0, 8.0)  # arms that members are drawn from, for each arm of a cell
_LEAST_GAIN = 0.95  # a narrower pool must cut the gap from which pooling pays by this factor
_SINGLE_ROUNDOFF = float(np.finfo(np.float32).eps)


class Pools(NamedTuple):
    """All pools, as flat arrays. A link is one arm's use of one pool."""

    unit: np.ndarray  # [1]: the largest weight, in which resistances are measured
    members: np.ndarray  # [pool, slot]: the arm, or -1 past the last member
    between: np.ndarray  # [pool, slot, slot]: resistance between two members
    rounding: np.ndarray  # [pool, 2]: relative and absolute error of its resistances
    overlap: np.ndarray  # [pool]: about how many pools of this width share a member
    layer: np.ndarray  # [pool]: pools of one layer have no member in common
    first_link: np.ndarray  # [pool + 1]: a pool's links, from its nearest user to its farthest
    user: np.ndarray  # [link]
    pool: np.ndarray  # [link]
    reach: np.ndarray  # [slot, link]: resistance from the user to each member
    distance: np.ndarray  # [link]: the bias at ε = 1 when all members are pulled equally
    arm_links: np.ndarray  # links, grouped by user
    first_arm_link: np.ndarray  # [arm + 1]
    arm_seats: np.ndarray  # pool * MEMBERS + slot, grouped by member
    first_arm_seat: np.ndarray  # [arm + 1]
    resistance: np.ndarray  # [arm, arm], kept only if the graph was not cut into blocks


def pools_of(graph: Graph, block_arms: int | None = None) -> Pools:
    """Return the graph's pools, computed once."""
    return Pools(**cache.shared(graph, f"pools{block_arms}", partial(_build, block=block_arms)))


def _build(graph: Graph, block: int | None) -> cache.Arrays:
    # Well-connected arms come first in every pool, so that overlapping pools share members.
    n = graph.n_arms
    rank = np.empty(n, dtype=np.int64)
    rank[np.lexsort((np.random.default_rng(0).random(n), -graph.degrees))] = np.arange(n)
    block = block or (WHOLE_GRAPH_ARMS if n <= WHOLE_GRAPH_ARMS else BLOCK_ARMS)
    whole = n <= block and graph.n_edges > 0
    resistance = np.full((n, n) if whole else (0, 0), np.inf, dtype=np.float32)
    found = [_no_pools()]
    unit = graph.adjacency.max() or 1.0
    for patch in patches(graph, block, unit):
        found.append(_patch_pools(patch, rank))
        if whole:
            resistance[np.ix_(patch.arms, patch.arms)] = patch.resistance
    members, between, rounding, overlap, n_users, user, distance = (
        np.concatenate(parts) for parts in zip(*(pools[:-1] for pools in found), strict=True)
    )
    seats = np.flatnonzero(members.ravel() >= 0)
    arm_links, first_arm_link = _grouped(user, n)
    by_member, first_arm_seat = _grouped(members.ravel()[seats], n)
    return Pools(
        unit=np.array([unit]),
        members=members,
        between=between,
        rounding=rounding,
        overlap=overlap,
        layer=_layers(members),
        first_link=np.concatenate([[0], np.cumsum(n_users)]),
        user=user,
        pool=np.repeat(np.arange(len(members)), n_users),
        reach=np.ascontiguousarray(np.concatenate([pools[-1] for pools in found], axis=1)),
        distance=distance,
        arm_links=arm_links,
        first_arm_link=first_arm_link,
        arm_seats=seats[by_member],
        first_arm_seat=first_arm_seat,
        resistance=resistance,
    )._asdict()


def _grouped(arms: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    starts = np.concatenate([[0], np.cumsum(np.bincount(arms, minlength=n))])
    return np.argsort(arms, kind="stable"), starts


def _no_pools() -> tuple[np.ndarray, ...]:
    whole, single = partial(np.empty, dtype=np.int64), partial(np.empty, dtype=np.float32)
    by_pool = whole((0, MEMBERS)), single((0, MEMBERS, MEMBERS)), np.empty((0, 2)), np.empty(0)
    return *by_pool, whole(0), whole(0), np.empty(0), single((MEMBERS, 0))


def _patch_pools(patch: Patch, rank: np.ndarray) -> tuple[np.ndarray, ...]:
    """Give a pool to each cell of a Ward clustering whose arms gain from one."""
    resistance, n_own = patch.resistance, patch.n_own
    gaps = np.sqrt(np.abs(squareform(resistance[:n_own, :n_own], checks=False)))
    tree = hierarchy.ward(gaps)
    order = hierarchy.leaves_list(tree)
    ranks = rank[patch.arms]
    useful_from = np.full(n_own, np.inf)
    members, overlap, users, distances = [], [], [], []
    for start, stop in _cells(tree):
        cell = order[start:stop]
        chosen, shared_by, distance, kept = _best_pool(resistance, cell, ranks, useful_from)
        if len(kept):
            members.append(chosen)
            overlap.append(shared_by)
            users.append(cell[kept])
            distances.append(distance[kept])
    seats, user = np.array(members), np.concatenate(users)
    n_users = np.array([len(part) for part in users])
    return (
        np.where(seats >= 0, patch.arms[seats], -1),
        resistance[seats[:, :, None], seats[:, None, :]].astype(np.float32),
        np.tile([patch.relative + _SINGLE_ROUNDOFF, patch.absolute], (len(seats), 1)),
        np.array(overlap),
        n_users,
        patch.arms[user],
        np.concatenate(distances),
        resistance[np.repeat(seats, n_users, axis=0).T, user].astype(np.float32),
    )


def _cells(tree: np.ndarray) -> list[tuple[int, int]]:
    """Return, from wide to narrow, the clusters that are much smaller or tighter than their parent.

    Each is a range of the tree's leaves.
    """
    n = len(tree) + 1
    sizes = [1] * n + tree[:, 3].astype(int).tolist()
    heights = [0.0] * n + tree[:, 2].tolist()
    starts = [0] * len(sizes)
    cells = [(0, n)]
    for parent, (left, right) in reversed(list(enumerate(tree[:, :2].astype(int).tolist(), n))):
        starts[left], starts[right] = starts[parent], starts[parent] + sizes[left]
        for child in (left, right):
            smaller = (sizes[child] - 1).bit_length() < (sizes[parent] - 1).bit_length()
            tighter = 2 * heights[child] < heights[parent]
            if smaller or tighter:
                cells.append((starts[child], starts[child] + sizes[child]))
    return cells


@kernel
def _best_pool(
    resistance: np.ndarray, cell: np.ndarray, rank: np.ndarray, useful_from: np.ndarray
) -> tuple[np.ndarray, float, np.ndarray, np.ndarray]:
    """Return a cell's members, their overlap, each arm's distance, and the arms that gain.

    With m users, a pool of bias b beats single arms on gaps above b / (1 − 1/√m). `useful_from`
    holds the least such gap so far for each arm, and is updated.
    """
    n, size = len(resistance), len(cell)
    remoteness = np.zeros(n)
    for arm in cell:
        for other in range(n):
            remoteness[other] += resistance[arm, other]
    nearest = _smallest(remoteness, min(n, int(_WIDTHS[-1] * size)))
    best_score, best_overlap = np.inf, 1.0
    best_members, best_distance = np.full(MEMBERS, -1), np.zeros(size)
    for width in _WIDTHS:
        target = nearest[: max(3, int(width * size))]
        members = target[_smallest(rank[target] * 1.0, min(MEMBERS, len(target)))]
        distance = _distances(resistance, cell, members)
        overlap = max(1.0, len(target) / size)
        margin = 1 - (size * overlap) ** -0.5
        gainers, score = 0, -0.5 * np.log(overlap)
        for at in range(size):
            gainers += distance[at] / margin < _LEAST_GAIN * useful_from[cell[at]]
            score += np.log(distance[at]) / size
        if gainers >= max(1, size // 4) and score < best_score:
            best_score, best_overlap, best_distance = score, overlap, distance
            for slot in range(MEMBERS):
                best_members[slot] = members[slot] if slot < len(members) else -1
    kept, n_kept = np.zeros(size, dtype=np.int64), 0
    if best_score < np.inf:
        margin = 1 - (size * best_overlap) ** -0.5
        for at in _smallest(best_distance, size):
            if best_distance[at] / margin < _LEAST_GAIN * useful_from[cell[at]]:
                useful_from[cell[at]] = best_distance[at] / margin
                kept[n_kept] = at
                n_kept += 1
    return best_members, best_overlap, best_distance, kept[:n_kept]


@kernel
def _smallest(values: np.ndarray, count: int) -> np.ndarray:
    """Return the positions of the `count` smallest values, in order."""
    best, held = np.zeros(count, dtype=np.int64), 0
    for position in range(len(values)):
        if held == count and values[position] >= values[best[-1]]:
            continue
        held = min(held + 1, count)
        at = held - 1
        while at > 0 and values[best[at - 1]] > values[position]:
            best[at] = best[at - 1]
            at -= 1
        best[at] = position
    return best


@kernel
def _distances(resistance: np.ndarray, users: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Return √((e_i − p)ᵀL⁺(e_i − p)) for each user i, with p uniform on the members."""
    within, squared = 0.0, np.zeros(len(users))
    for member in members:
        for other in members:
            within += resistance[member, other]
        for at in range(len(users)):
            squared[at] += resistance[member, users[at]]
    for at in range(len(users)):
        squared[at] = np.sqrt(abs(squared[at] - within / (2 * len(members))) / len(members))
    return squared


def _layers(members: np.ndarray) -> np.ndarray:
    """Give each pool the first layer in which none of its members is taken."""
    layer = np.zeros(len(members), dtype=np.int64)
    taken: dict[int, int] = {}  # arm: a bit for each layer
    for pool, seats in enumerate(members.tolist()):
        arms = [arm for arm in seats if arm >= 0]
        busy = 0
        for arm in arms:
            busy |= taken.get(arm, 0)
        free = ~busy & (busy + 1)
        layer[pool] = free.bit_length() - 1
        for arm in arms:
            taken[arm] = taken.get(arm, 0) | free
    return layer
