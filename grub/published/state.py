"""The arrays of one run, which the kernels share.

The active arms fill the first `n_active` *slots*, block by block. A block keeps the lower triangle
of its active arms' covariance in `matrix`, followed by the update vectors u that it holds aside:
C = triangle − Σ u uᵀ. Rewards count from the block's first, so a large offset costs no precision.
"""

from typing import NamedTuple

import numpy as np

from grub.published.confidence import bias_term
from grub.published.simd import ROWS
from grub.settings import Settings

CYCLIC, RANDOM, MVM, JVM_N, JVM_O, CUSTOM = range(6)
RULES = {"cyclic": CYCLIC, "random": RANDOM, "mvm": MVM, "jvm_n": JVM_N, "jvm_o": JVM_O}

TILED_SIZE = 12  # blocks from this size on are padded to whole tiles
_HELD_ASIDE = 32

RUN = np.dtype(
    [
        ("sigma", float),
        ("delta", float),
        ("zeta", float),
        ("bias", float),  # √(ρε)
        ("rule", int),
        ("pulls", int),
        ("n_active", int),
        ("n_live", int),  # blocks that have an active arm
        ("unopened", int),  # blocks that have no pull yet
        ("turn", int),  # the place in `live` of the block that cyclic sampling visits next
        ("head", int),  # `queue[head:tail]` holds the arms that are owed pulls
        ("tail", int),
        ("owed", int),
        ("planned", int),  # what was owed when the cycle last planned
        ("patience", int),  # steps until the simulator returns to Python, which sees Ctrl-C
        ("stale", int),  # a block that Python must solve before the run goes on, or −1
        ("followed", bool),  # every pull so far was owed
        ("eliminating", bool),
        ("certified", bool),
    ],
    align=True,
)
ARM = np.dtype(
    [
        ("count", float),
        ("sum", float),
        ("block", int),
        ("slot", int),  # −1 once eliminated
        ("next", int),  # in the block's cycle
        ("owed", int),  # pulls that the rule has planned and not yet seen
    ]
)
BLOCK = np.dtype(
    [
        ("origin", float),  # the first reward
        ("pulls", int),
        ("arms", int),
        ("start", int),  # its first slot
        ("size", int),  # its active arms
        ("offset", int),  # of the triangle in `matrix`
        ("stride", int),
        ("aside", int),  # the offset of the update vectors
        ("depth", int),  # how many of them fit
        ("pending", int),
        ("opener", int),  # the arm whose one pull the first covariance assumes
        ("cursor", int),  # the arm that the cycle reached last
        ("scored", bool),  # `score` and `top` are up to date
    ],
    align=True,
)


class State(NamedTuple):
    run: np.ndarray  # one RUN
    arms: np.ndarray  # an ARM for each arm
    blocks: np.ndarray  # a BLOCK for each block
    live: np.ndarray  # the blocks that have an active arm, in slot order
    queue: np.ndarray
    order: np.ndarray  # by slot: the arm
    mean: np.ndarray  # by slot: μ̂, less the block's origin
    level: np.ndarray  # by slot: the block's origin, less the highest origin
    variance: np.ndarray  # by slot: C_aa
    floor: np.ndarray  # by slot: the variance below which rounding calls for a new solve
    score: np.ndarray  # by slot: Σ_j C_aj² for JVM-N, v_a² for JVM-O
    top: np.ndarray  # by block: the top eigenvalue, for JVM-O
    matrix: np.ndarray
    work: np.ndarray


def new_state(
    block: np.ndarray, settings: Settings, rho: float, rule: int, rng: np.random.Generator
) -> State:
    """Return a state with no covariance yet, in which one arm of each block is owed a pull.

    Blocks, and the arms in each, stand in random order, so that position gives no advantage.
    """
    n, sizes = len(block), np.bincount(block)
    live = rng.permutation(len(sizes))
    shuffled = rng.permutation(n)
    order = shuffled[np.argsort(np.argsort(live)[block[shuffled]], kind="stable")]

    blocks = np.zeros(len(sizes), BLOCK)
    blocks["arms"] = blocks["size"] = sizes
    blocks["start"][live] = np.cumsum(sizes[live]) - sizes[live]
    blocks["opener"] = blocks["cursor"] = openers = order[blocks["start"]]
    # An odd number of cache lines a row keeps a column's entries from evicting each other.
    tiled = sizes >= TILED_SIZE
    blocks["stride"] = stride = np.where(tiled, _round_up(sizes, 16) + 8, sizes)
    blocks["depth"] = np.minimum(sizes, np.where(sizes < 256, _HELD_ASIDE // 2, _HELD_ASIDE))
    rows = np.where(tiled, _round_up(sizes, ROWS), sizes)
    lengths = _round_up(stride * (rows + blocks["depth"]), 8)
    blocks["offset"] = np.cumsum(lengths) - lengths
    blocks["aside"] = blocks["offset"] + stride * rows

    arms = np.zeros(n, ARM)
    arms["block"] = block
    arms["slot"][order] = np.arange(n)
    arms["next"][order[:-1]] = order[1:]
    arms["next"][order[blocks["start"] + sizes - 1]] = openers
    arms["owed"][openers] = 1
    queue = np.zeros(n, dtype=int)
    queue[: len(sizes)] = openers[live]

    run = np.zeros(1, RUN)
    run["sigma"], run["delta"], run["zeta"] = settings.sigma, settings.delta, settings.zeta
    run["bias"], run["rule"], run["n_active"], run["stale"] = bias_term(settings, rho), rule, n, -1
    run["n_live"] = run["unopened"] = run["tail"] = run["owed"] = len(sizes)
    run["followed"] = run["eliminating"] = True

    largest = int(sizes.max())
    matrix = np.zeros(lengths.sum() + 8)
    return State(
        run=run,
        arms=arms,
        blocks=blocks,
        live=live,
        queue=queue,
        order=order,
        mean=np.zeros(n),
        level=np.zeros(n),
        variance=np.ones(n),
        floor=np.zeros(n),
        score=np.zeros(n),
        top=np.zeros(len(sizes)),
        matrix=matrix[-matrix.ctypes.data % 64 // 8 :],  # starts on a cache line
        work=np.zeros(n + _HELD_ASIDE + (largest * (largest + 20) if rule == JVM_O else 0)),
    )


def _round_up(values: np.ndarray, step: int) -> np.ndarray:
    return -(-values // step) * step


def slots_of(block: np.void) -> slice:
    return slice(block["start"], block["start"] + block["size"])


def rows_of(state: State, block: np.void) -> tuple[np.ndarray, np.ndarray]:
    """Return views of a block's square, whose lower triangle counts, and its update vectors."""
    size, stride = block["size"], block["stride"]

    def view(offset: int, rows: int) -> np.ndarray:
        return state.matrix[offset : offset + rows * stride].reshape(rows, stride)[:, :size]

    return view(block["offset"], size), view(block["aside"], block["pending"])
