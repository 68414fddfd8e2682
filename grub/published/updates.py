"""Kernels that take in rewards and eliminate arms.

k pulls of arm a with mean reward y are one rank-one update. With s = 1/k + C_aa,

    μ̂ ← μ̂ + C_a (y − μ̂_a) / s        C ← C − C_a C_aᵀ / s
"""

import math
from typing import Any

import numpy as np

from grub.compiled import kernel
from grub.published.blas import PLAIN, TRANSPOSED, UPPER, dgemv, dsymv
from grub.published.confidence import noise_term
from grub.published.simd import COLUMNS, ROWS, larger, lower_tile
from grub.published.state import CYCLIC, JVM_N, TILED_SIZE, State

# No kernel here allocates. Without Numba's runtime they skip counting references to the state's
# arrays, which would cost more than the step itself.
entry = kernel(_nrt=False, fastmath=True, no_cfunc_wrapper=True)
inner = kernel(_nrt=False, fastmath=True, no_cfunc_wrapper=True, no_cpython_wrapper=True)
strict = kernel(_nrt=False, fastmath=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)

_PANEL = 64  # columns of the update vectors that stay in the fastest cache
_HUGE = 1e308
_STEEP = 0.01  # a pull that leaves less than this share of its arm's variance
_NEGLIGIBLE = 1e-70  # products of smaller entries become subnormal, which is slow


@entry
def update(state: State, arm: int, count: int, total: float) -> None:
    """Take in pulls of any arm, then eliminate, unless the block must first be solved again."""
    run, pulled = state.run[0], state.arms[arm]
    block = state.blocks[pulled.block]
    if count > pulled.owed:
        run.followed = False
    paid = min(count, pulled.owed)
    pulled.owed -= paid
    run.owed -= paid

    opening = block.pulls == 0
    if opening:
        block.origin = total / count
        run.unopened -= 1
    reward = total / count - block.origin
    pulled.count += count
    pulled.sum += reward * count
    block.pulls += count
    run.pulls += count

    if block.arms == 1:
        if pulled.slot >= 0:
            state.mean[pulled.slot] = pulled.sum / pulled.count
            state.variance[pulled.slot] = state.matrix[block.offset] = 1.0 / pulled.count
            block.scored = False
    elif opening:
        if arm != block.opener or count != 1:
            run.stale = pulled.block
            opener = state.arms[block.opener]
            if paid == 0 and opener.owed > 0:  # the block is open without it
                opener.owed -= 1
                run.owed -= 1
    elif pulled.slot >= 0:
        if not _absorb(state, block, pulled.slot - block.start, count, reward):
            run.stale = pulled.block
    elif block.size > 0:
        run.stale = pulled.block

    if opening and run.unopened == 0:
        _set_levels(state)
    if run.stale < 0:
        eliminate(state)


@inner
def _set_levels(state: State) -> None:
    highest = state.blocks[0].origin
    for index in range(len(state.blocks)):
        highest = max(highest, state.blocks[index].origin)
    for slot in range(len(state.order)):
        state.level[slot] = state.blocks[state.arms[state.order[slot]].block].origin - highest


@inner
def _absorb(state: State, block: Any, i: int, count: int, reward: float) -> bool:
    """Apply the rank-one update for the block's i-th arm. Return whether C is still precise."""
    size, stride, start = block.size, block.stride, block.start
    square, aside = state.matrix[block.offset :], state.matrix[block.aside :]
    mean, variance, floor = state.mean[start:], state.variance[start:], state.floor[start:]

    u, row = aside[block.pending * stride :], square[i * stride :]
    for j in range(i):
        u[j] = row[j]
    below, column = u[i:], row[i:]
    for j in range(size - i):
        below[j] = column[np.uint64(j * stride)]
    if block.pending:
        dgemv(PLAIN, size, block.pending, -1.0, aside, stride, aside[i:], stride, 1.0, u, 1)

    u[i] = before = variance[i]
    s = 1.0 / count + before
    left = 1.0 / (count * s)
    scale = 1.0 / math.sqrt(s)
    surprise = (reward - mean[i]) * scale
    for j in range(size):
        entry = u[j] * scale
        entry = entry if abs(entry) > _NEGLIGIBLE else 0.0
        u[j] = entry
        mean[j] += entry * surprise
        variance[j] -= entry * entry

    if state.run[0].rule == JVM_N and block.scored:
        _lower_row_norms(state, block, u)
    else:
        block.scored = False
    block.pending += 1
    if block.pending == block.depth or left < _STEEP:
        flush(state.matrix, block)
    if left < _STEEP:
        # Subtraction would leave few digits of this arm's row, which is exactly C_a / (k s).
        for j in range(size):
            square[max(i, j) * stride + min(i, j)] = u[j] / scale * left
        variance[i] = before * left
        floor[i] *= left

    worn = 0
    for j in range(size):
        worn += variance[j] <= floor[j]
    return worn == 0


@inner
def _lower_row_norms(state: State, block: Any, u: np.ndarray) -> None:
    """Carry Σ_j C_aj² over to C − u uᵀ, by adding u_a² |u|² − 2 u_a (C u)_a."""
    product, score = state.work, state.score[block.start :]
    multiply(state.matrix, block, u, product, product[block.size :])
    length = 0.0
    for j in range(block.size):
        length += u[j] * u[j]
    for j in range(block.size):
        score[j] += u[j] * (u[j] * length - 2.0 * product[j])


@inner
def flush(matrix: np.ndarray, block: Any) -> None:
    """Apply the update vectors that were held aside, as one matrix product."""
    square, aside, stride = matrix[block.offset :], matrix[block.aside :], block.stride
    size, pending = block.size, block.pending
    if block.arms >= TILED_SIZE:
        for left in range(0, size, _PANEL):
            for i in range(left, size, ROWS):
                for j in range(left, min(left + _PANEL, i + ROWS), COLUMNS):
                    lower_tile(square, aside, stride, pending, i, j)
    else:
        for i in range(size):
            for j in range(i + 1):
                for u in range(0, pending * stride, stride):
                    square[i * stride + j] -= aside[u + i] * aside[u + j]
    block.pending = 0
    block.scored = False


@inner
def multiply(
    matrix: np.ndarray, block: Any, vector: np.ndarray, product: np.ndarray, work: np.ndarray
) -> None:
    """Write C times `vector` into `product`."""
    size, stride, pending, aside = block.size, block.stride, block.pending, matrix[block.aside :]
    dsymv(UPPER, size, 1.0, matrix[block.offset :], stride, vector, 1, 0.0, product, 1)
    if pending:
        dgemv(TRANSPOSED, size, pending, 1.0, aside, stride, vector, 1, 0.0, work, 1)
        dgemv(PLAIN, size, pending, -1.0, aside, stride, work, 1, 1.0, product, 1)


@entry
def eliminate(state: State) -> None:
    """Drop the arms whose upper bound is below the best lower bound, and test for the end."""
    run = state.run[0]
    # The counts of a half-told round are not those of cyclic sampling, which the proof needs.
    mid_round = run.rule == CYCLIC and run.followed and run.owed > 0
    if run.unopened or mid_round or run.certified or not run.eliminating:
        return
    beta = noise_term(run.sigma, run.delta, len(state.arms), float(run.pulls)) + run.bias
    mean, level, variance = state.mean, state.level, state.variance
    bar = depth = -_HUGE  # the highest lower bound, and minus the lowest upper bound
    for slot in range(run.n_active):
        centre, width = mean[slot] + level[slot], beta * math.sqrt(variance[slot])
        bar, depth = larger(bar, centre - width), larger(depth, -centre - width)
    if bar + depth > 0.0:
        _drop_beaten(state, beta)

    wide = run.n_active
    if run.zeta > 0.0:
        wide, allowed = 0, (0.5 * run.zeta / beta) ** 2
        for slot in range(run.n_active):
            wide += variance[slot] > allowed
    run.certified = run.n_active == 1 or wide == 0


@strict
def _drop_beaten(state: State, beta: float) -> None:
    """Drop the beaten arms and close the gaps in the slots. Strict rounding keeps the leader."""
    run = state.run[0]
    bar = -math.inf
    for slot in range(run.n_active):
        width = beta * math.sqrt(state.variance[slot])
        bar = max(bar, state.mean[slot] + state.level[slot] - width)
    filled = n_live = turn = 0
    for place in range(run.n_live):
        block = state.blocks[state.live[place]]
        for i in range(block.size - 1, -1, -1):
            slot = block.start + i
            width = beta * math.sqrt(state.variance[slot])
            if state.mean[slot] + state.level[slot] + width < bar:
                dropped = state.arms[state.order[slot]]
                _replace_by_last(state.matrix, block, i)
                _move(state, block.start + block.size, slot)
                run.owed -= dropped.owed
                dropped.owed, dropped.slot = 0, -1
        if filled < block.start:
            for i in range(block.size):
                _move(state, block.start + i, filled + i)
        block.start = filled
        filled += block.size
        if block.size:
            state.live[n_live] = state.live[place]
            n_live += 1
            turn += place < run.turn
    run.n_active, run.n_live, run.turn = filled, n_live, turn % n_live


@inner
def _replace_by_last(matrix: np.ndarray, block: Any, i: int) -> None:
    """Shrink the block's covariance by moving its last arm into the i-th place."""
    block.size -= 1
    block.scored = False
    last, stride, square = block.size, block.stride, matrix[block.offset :]
    for j in range(last):
        square[max(i, j) * stride + min(i, j)] = square[last * stride + j]
    square[i * stride + i] = square[last * stride + last]
    for row in range(block.aside, block.aside + block.pending * stride, stride):
        matrix[row + i] = matrix[row + last]


@inner
def _move(state: State, source: int, target: int) -> None:
    state.order[target] = state.order[source]
    state.mean[target] = state.mean[source]
    state.level[target] = state.level[source]
    state.variance[target] = state.variance[source]
    state.floor[target] = state.floor[source]
    state.score[target] = state.score[source]
    state.arms[state.order[target]].slot = target


@inner
def count_active(state: State) -> int:
    return state.run[0].n_active
