"""The five sampling rules, and how often a step may repeat its pull.

Cyclic and random sampling plan a *round*: the counts that so many single pulls would give. The
variance rules repeat their arm until its variance has fallen by a fixed share.
"""

from typing import Any

import numpy as np

from grub.compiled import kernel
from grub.published.eigen import top_eigenpair
from grub.published.simd import larger
from grub.published.state import CYCLIC, JVM_N, MVM, RANDOM, State
from grub.published.updates import entry, flush, inner, strict

ROUND_SHARE = 0.02  # of the pulls so far: the most that a round or a step adds
_VARIANCE_SHARE = 0.08  # of an arm's effective pulls, 1 / C_aa: the most that a step adds
_TIE = 1e-9  # scores this close, relative to the best, differ by rounding alone
_PRECISE, _ROUGH = 1e-9, 3e-3  # residuals of JVM-O's eigenvector, without and with repeats


@kernel
def ask(state: State, rng: Any, limit: int) -> tuple[int, int]:
    """`select` for Python. It counts references, and so releases the generator."""
    return select(state, rng, limit)


@inner
def select(state: State, rng: Any, limit: int) -> tuple[int, int]:
    """Return the next arm and its repeats, or a negative arm if Python must act first."""
    run = state.run[0]
    if run.stale >= 0 or run.certified or run.patience == 0:
        return -1, 0
    run.patience -= 1
    share = min(limit, int(ROUND_SHARE * run.pulls))
    if run.owed == 0 and run.rule == CYCLIC:
        turns = share // run.n_live
        plan_cycle(state, max(turns, 1), max(1, min(share, run.n_live)))
    elif run.owed == 0 and run.rule == RANDOM and share > run.n_active:
        _plan_random(state, rng, share)
    if run.owed > 0:
        while state.arms[state.queue[run.head]].owed == 0:
            run.head += 1
        arm = state.queue[run.head]
        return arm, min(limit, state.arms[arm].owed)

    draw = rng.random()
    if run.rule == RANDOM:
        return state.order[int(draw * run.n_active)], 1
    if run.rule == MVM:
        slot = _best(state.variance, run.n_active, draw)
    elif run.rule == JVM_N:
        slot = _nuclear(state, draw)
    else:
        slot = _operator(state, _PRECISE if limit == 1 else _ROUGH, draw, rng.random())
    repeats = min(float(share), _VARIANCE_SHARE / state.variance[slot] + 1e-6)
    return state.order[slot], max(1, int(repeats))


@entry
def plan_cycle(state: State, turns: int, visits: int) -> None:
    """Visit the next `visits` blocks, and owe each the pulls of its next `turns` turns."""
    run = state.run[0]
    if run.owed == 0:
        run.head = run.tail = 0
    for _ in range(visits):
        block = state.blocks[state.live[run.turn]]
        run.turn = (run.turn + 1) % run.n_live
        laps, extra = turns // block.size, turns % block.size
        arm = block.cursor
        for step in range(min(turns, block.size)):
            previous = state.arms[arm]
            while state.arms[previous.next].slot < 0:
                previous.next = state.arms[previous.next].next
            arm = previous.next
            _owe(state, arm, laps + (step < extra))
            if step < extra:
                block.cursor = arm
    run.planned = run.owed


@strict
def _plan_random(state: State, rng: Any, pulls: int) -> None:
    """Owe the active arms a multinomial draw of `pulls`."""
    run = state.run[0]
    run.head = run.tail = 0
    for slot in range(run.n_active):
        left = run.n_active - slot
        count = rng.binomial(pulls, 1.0 / left) if left > 1 else pulls
        _owe(state, state.order[slot], count)
        pulls -= count


@inner
def _owe(state: State, arm: int, count: int) -> None:
    run = state.run[0]
    if count > 0 and state.arms[arm].owed == 0:
        state.queue[run.tail] = arm
        run.tail += 1
    state.arms[arm].owed += count
    run.owed += count


@inner
def _best(scores: np.ndarray, n: int, draw: float) -> int:
    """Return the place of the highest of `n` scores. The uniform `draw` settles ties."""
    best = 0.0
    for i in range(n):
        best = larger(best, scores[i])
    bar, tied = best * (1.0 - _TIE), 0
    for i in range(n):
        tied += scores[i] >= bar
    skipped = int(draw * tied)
    for i in range(n):
        if scores[i] >= bar:
            if skipped == 0:
                return i
            skipped -= 1
    return 0


@inner
def _nuclear(state: State, draw: float) -> int:
    """Return the slot with the highest Σ_j C_aj² / (1 + C_aa)."""
    run = state.run[0]
    for place in range(run.n_live):
        block = state.blocks[state.live[place]]
        if block.scored:
            continue
        if block.pending:
            flush(state.matrix, block)
        score = state.score[block.start :]
        for i in range(block.size):
            row = state.matrix[block.offset + i * block.stride :]
            total = row[i] * row[i]
            for j in range(i):
                total += row[j] * row[j]
                score[j] += row[j] * row[j]
            score[i] = total
        block.scored = True
    for slot in range(run.n_active):
        state.work[slot] = state.score[slot] / (1.0 + state.variance[slot])
    return _best(state.work, run.n_active, draw)


@inner
def _operator(state: State, tolerance: float, block_draw: float, arm_draw: float) -> int:
    """Return the slot with the highest v_a² / (1 + C_aa), v being the top eigenvector of C."""
    run, work = state.run[0], state.work
    for place in range(run.n_live):
        block = state.blocks[state.live[place]]
        if not block.scored:
            vector = state.score[block.start :]
            top = top_eigenpair(state.matrix, block, tolerance, vector, work)
            state.top[state.live[place]] = top
            block.scored = True
    for place in range(run.n_live):
        work[place] = state.top[state.live[place]]
    block = state.blocks[state.live[_best(work, run.n_live, block_draw)]]
    vector, variance = state.score[block.start :], state.variance[block.start :]
    for i in range(block.size):
        work[i] = vector[i] * vector[i] / (1.0 + variance[i])
    return block.start + _best(work, block.size, arm_draw)
