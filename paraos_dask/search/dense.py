"""The Q-phase on a full block: every subset of the low variables, tile by tile.

F is never stored densely. Each tile of it is rebuilt in cache from the candidates, which are sorted by mask.
"""

from collections.abc import Mapping

import numpy as np

from ..jit import kernel, routine
from ..lattice.runs import next_run
from ..simd import LANES, lowest_bit
from .candidates import Candidates
from .semiring import NONE
from .tiles import close_over_subsets, drop_bit, fill, lane_masks_for, relax, relax_within

SECONDS_PER_FAMILY = 1.2e-9
_LANE_MASKS = lane_masks_for(NONE)


@routine
def _f_tile(
    f: np.ndarray,
    candidates: Candidates,
    child: int,
    high: int,
    bits: int,
    backward: bool,
    lane_masks: np.ndarray,
) -> None:
    """f[m⁻¹(child, L)] = F(child, high + L) for each subset L of the lowest `bits` variables.

    Backward, it is F given every variable but those.
    """
    low_mask, size = (1 << bits) - 1, bits - (child < bits)
    high = ~high & ~low_mask & ((1 << len(candidates.start) - 1) - 1) if backward else high
    fill(f, 0, size, NONE)
    last = candidates.start[child + 1]
    start, end = next_run(candidates.masks, candidates.start[child], last, high, low_mask)
    while start < end:
        for i in range(np.uint64(start), np.uint64(end)):
            entry = np.uint64(drop_bit(candidates.masks[i] & low_mask, min(child, bits)))
            f[entry] = max(f[entry], candidates.gains[i])
        start, end = next_run(candidates.masks, end, last, high, low_mask)
    close_over_subsets(f, 0, size, lane_masks)
    if backward:
        top = np.uint64((1 << size) - 1)
        for i in range(np.uint64(0), np.uint64((1 << size) >> 1)):
            f[i], f[top - i] = f[top - i], f[i]


@kernel
def _advance(
    q: np.ndarray,
    sinks: np.ndarray,
    before: np.ndarray,
    sink: int,
    candidates: Candidates,
    block: int,
    block_bits: int,
    tile_bits: int,
    backward: bool,
    stop: np.ndarray,
) -> None:
    """Relax the block by one high sink, from the block `before`; or, with a sink of -1, by the low ones."""
    outer = np.empty(max(1 << tile_bits, LANES), np.int64)
    inner = np.empty((tile_bits, max(1 << tile_bits >> 1, LANES) + LANES), np.int64)
    lane_masks = _LANE_MASKS.copy()
    for start in range(0, 1 << block_bits, 1 << tile_bits):
        if stop[0]:
            return
        rest = start if sink < 0 else 1 << sink
        while rest:
            last = lowest_bit(rest)
            rest &= rest - 1
            _f_tile(outer, candidates, last, (block | start) ^ 1 << last, tile_bits, backward, lane_masks)
            relax(q, sinks, start, before, start & ~(1 << last), outer, tile_bits, last)
        if sink < 0:
            for last in range(tile_bits):
                _f_tile(inner[last], candidates, last, block | start, tile_bits, backward, lane_masks)
            relax_within(q, sinks, start, inner, tile_bits)


def solve_block(
    candidates: Candidates,
    block: int,
    block_bits: int,
    full: Mapping[int, np.ndarray],
    seeds: tuple[np.ndarray, np.ndarray, np.ndarray],
    stop: np.ndarray,
    backward: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Q and the best sink for each low subset of a block.

    `full` holds Q of the full predecessors by sink, and `seeds` the distinct (subset, Q, sink) that thin
    ones lead to. Backward, Q(A) is the best gain of A when it comes after every other variable.
    """
    size = max(1 << block_bits, LANES)
    q, sinks = np.full(size, NONE), np.zeros(size, np.uint8)
    low = seeds[0] & (1 << block_bits) - 1
    q[low], sinks[low] = seeds[1:]
    # Larger tiles leave the cache, but spread the cost of scattering many candidates.
    crowded = len(candidates.masks) > candidates.variables << 13
    tile_bits = min(block_bits, 18 if crowded else 14)
    for sink, before in (*full.items(), (-1, q)):
        _advance(q, sinks, before, sink, candidates, block, block_bits, tile_bits, backward, stop)
    return q, sinks
