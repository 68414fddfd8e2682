"""What `grub_pooled` keeps, and the weights that it fixes before any pull.

Rewards are held in units of σ, relative to the first one. A level is the logarithm of a ratio of
evidence: a bound at level ℓ fails with a chance of e^−ℓ.
"""

from typing import NamedTuple

import numpy as np

from grub.graph import Graph
from grub.pooled import mixture
from grub.pooled.pools import MEMBERS, Pools
from grub.settings import Settings

LEADER_WEIGHT = 0.15  # of the leader's evidence, against none, in the certificate
# Doubts about an arm. One that rests on the graph has UNTRIED less its count, and ½ less again
# if it is in a pool.
SUSPECT, UNTRIED = 1.0, 0.0

_EVEN_BIAS = 0.2  # in units of σ: a pool with this bias weighs as much as an arm's own pulls
_MOST_POOL_WEIGHT = 2.0  # of all an arm's pools together, against its own pulls
RIVAL_GAP, LEADER_GAP = 0.4, 0.12  # centres of the two priors on θ

RUN = np.dtype(
    [
        ("pulls", float),
        ("origin", float),  # the first reward
        ("sigma", float),
        ("zeta", float),
        ("root_epsilon", float),  # infinite while ε is unknown or refuted
        ("next_check", float),  # the pulls at which the guard is due
        ("load", float),  # of all arms
        ("spot_checks", float),  # of all arms
        ("leader", np.int64),  # the arm that the others are held against
        ("leader_count", float),  # its pulls when they last were
        ("ceiling", float),  # no arm's bar is higher
    ],
    align=True,
)
ARM = np.dtype(
    [
        ("count", float),
        ("total", float),
        ("upper_level", float),
        ("lower_level", float),
        ("own_upper", float),  # from its own pulls alone
        ("own_rate", float),  # how fast that evidence grows as the supposed mean rises
        ("rate", float),  # the same for all the evidence on it
        ("threat", float),  # about its upper bound, which orders the rivals
        ("load", float),  # count / radius: how fast its cost grows as the bar is lowered
        ("spot_checks", float),  # its count, if no pool counts it and the graph alone clears it
        ("cap", np.int64),  # the link with the least plain bound, or -1
        ("link", np.int64),  # the link with the least threat, or -1 for its own pulls
        ("leaf", np.int64),
    ],
    align=True,
)
POOL = np.dtype(
    [
        ("count", float),
        ("total", float),
        ("pairs", float),  # Σ_ab N_a N_b r(a, b)
        ("radius", float),
        ("rate", float),
    ],
    align=True,
)
LINK = np.dtype(
    [
        ("level", float),
        ("reach", float),  # Σ_a N_a r(user, a)
        ("plain", float),  # the upper bound on its user
        ("upper", float),  # the bound when blended with the leader
        ("blend", float),  # the user's part t in that blend
    ],
    align=True,
)


class State(NamedTuple):
    """All of it is a function of each arm's count and total, whatever their order."""

    run: np.ndarray  # one RUN
    arms: np.ndarray
    pools: np.ndarray
    links: np.ndarray
    seats: np.ndarray  # [pool, slot]: Σ_b N_b r(member, b)
    threats: np.ndarray  # a tournament tree of the rivals: a node holds its larger child
    lowers: np.ndarray  # the same for lower bounds
    doubts: np.ndarray  # the same for the arms that the guard wants pulled
    scarcity: np.ndarray  # the same for each arm's count, negated
    arm_at: np.ndarray  # [leaf − arms]: leaves are in random order, which breaks ties
    upper_table: np.ndarray
    lower_table: np.ndarray
    layout: Pools

    def copy(self) -> "State":
        changing = set(self._fields) - {"arm_at", "upper_table", "lower_table", "layout"}
        return self._replace(**{name: getattr(self, name).copy() for name in changing})


def start(graph: Graph, layout: Pools, settings: Settings, rng: np.random.Generator) -> State:
    """Return the state before any pull."""
    n, zeta = graph.n_arms, settings.zeta / settings.sigma
    epsilon = np.inf if settings.epsilon is None else settings.epsilon
    root_epsilon = (epsilon / float(layout.unit[0])) ** 0.5 / settings.sigma
    run = np.zeros(1, RUN)
    run["sigma"], run["zeta"], run["root_epsilon"] = settings.sigma, zeta, root_epsilon
    run["leader"] = -1

    # An arm's weights sum to 1. A pool whose bias dwarfs the noise needs little, so it gets little.
    bias = np.clip(root_epsilon * layout.distance, _EVEN_BIAS / _MOST_POOL_WEIGHT, 1e100)
    weight = _EVEN_BIAS / bias
    claimed = np.bincount(layout.user, weight, n)
    weight /= np.maximum(1, claimed / _MOST_POOL_WEIGHT)[layout.user]
    own = (1 - LEADER_WEIGHT) * settings.delta / (1 + np.minimum(_MOST_POOL_WEIGHT, claimed))
    links = np.zeros(len(weight), LINK)
    links["level"] = -np.log(weight * own[layout.user])
    links["plain"] = links["upper"] = np.inf

    # Half of the prior on the answer is even over arms, and half is even over components.
    sizes = np.bincount(graph.components)
    arms = np.zeros(n, ARM)
    arms["upper_level"] = -np.log(own)
    arms["lower_level"] = -np.log(0.5 / n + 0.5 / (len(sizes) * sizes[graph.components]))
    arms["own_upper"] = np.inf
    arm_at = rng.permutation(n)
    arms["leaf"][arm_at] = np.arange(n, 2 * n)

    n_pools = len(layout.members)
    return State(
        run=run,
        arms=arms,
        pools=np.zeros(n_pools, POOL),
        links=links,
        seats=np.zeros((n_pools, MEMBERS)),
        threats=np.full(2 * n, -np.inf),
        lowers=np.full(2 * n, -np.inf),
        doubts=np.full(2 * n, -np.inf),
        scarcity=np.zeros(2 * n),
        arm_at=arm_at,
        upper_table=mixture.table(RIVAL_GAP, least=round(min(zeta / 2, 1.0), 3)),
        lower_table=mixture.table(LEADER_GAP),
        layout=layout,
    )
