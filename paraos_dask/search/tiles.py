"""Equations 1 to 3 on tiles: arrays indexed by every subset of the lowest variables.

These serve both the search, on integer gains, and the posteriors, on float scores (see `semiring`).
Arrays have at least eight entries. Where Q improves, `sinks` records the last variable: the paper's M.
"""

import numpy as np

from ..jit import inlined, routine
from ..simd import LANES, load, lowest_bit, mark_greater, splat, store, without_bit
from .semiring import combine


@inlined
def drop_bit(subset: int, variable: int) -> int:
    """m⁻¹: the index of a subset among those that lack `variable`."""
    below = (1 << variable) - 1
    return subset & below | (subset >> 1) & ~below


@routine
def close_over_subsets(table: np.ndarray, start: int, bits: int, lane_masks: np.ndarray) -> None:
    """Equation 1: give each of the 2^bits entries from `start` the best of its subsets' entries.

    `lane_masks` comes from `lane_masks_for`. Two bits go in each pass, on parts small enough to cache.
    """
    bits = max(bits, 3)
    first, second, third = load(lane_masks, 0), load(lane_masks, LANES), load(lane_masks, 2 * LANES)
    for i in range(0, 1 << bits, LANES):
        entry = load(table, start + i)
        entry = combine(entry, without_bit(entry, 1) + first)
        entry = combine(entry, without_bit(entry, 2) + second)
        store(table, start + i, combine(entry, without_bit(entry, 4) + third))
        bit = 3
        while bit + 2 <= bits and (i + LANES) & ((4 << bit) - 1) == 0:
            step = 1 << bit
            for j in range(start + i + LANES - 4 * step, start + i + LANES - 3 * step, LANES):
                neither, upper = load(table, j), load(table, j + 2 * step)
                lower = combine(load(table, j + step), neither)
                store(table, j + step, lower)
                store(table, j + 2 * step, combine(upper, neither))
                store(table, j + 3 * step, combine(combine(load(table, j + 3 * step), upper), lower))
            bit += 2
    if bits & 1 == 0:
        half = 1 << (bits - 1)
        for j in range(start, start + half, LANES):
            store(table, j + half, combine(load(table, j + half), load(table, j)))


def lane_masks_for(none: float) -> np.ndarray:
    """For bits 0 to 2 in turn: zero in the lanes that have the bit, and `none` in the others."""
    return np.array([0 * none if lane >> bit & 1 else none for bit in range(3) for lane in range(LANES)])


@routine
def relax(
    q: np.ndarray,
    sinks: np.ndarray,
    start: int,
    before: np.ndarray,
    source: int,
    f: np.ndarray,
    bits: int,
    sink: int,
) -> None:
    """Equation 3 for a sink outside the tile: Q(A) against Q(A - sink) + F(sink, A - sink)."""
    for i in range(0, 1 << bits, LANES):
        current, through = load(q, start + i), load(before, source + i) + load(f, i)
        mark_greater(sinks, start + i, sink, through, current)
        store(q, start + i, combine(current, through))


@routine
def relax_within(q: np.ndarray, sinks: np.ndarray, start: int, f: np.ndarray, bits: int) -> None:
    """Equations 2 and 3 for the sinks inside the tile, where f[v, m⁻¹(v, A)] is F(v, A)."""
    width = f.shape[1]
    for i in range(0, 1 << bits, LANES):
        current, rest = load(q, start + i), i
        while rest:
            sink = lowest_bit(rest)
            rest &= rest - 1
            through = load(q, start + (i ^ 1 << sink)) + load(f, sink * width + drop_bit(i, sink))
            mark_greater(sinks, start + i, sink, through, current)
            current = combine(current, through)
        store(q, start + i, current)
        for lane in range(1, LANES):
            here = np.uint64(start + i + lane)
            best, last = q[here], sinks[here]
            for sink in range(3):
                if lane >> sink & 1 and sink < bits:
                    gain = f[sink, np.uint64((i >> 1) + drop_bit(lane, sink))]
                    value = q[np.uint64(start + i + (lane ^ 1 << sink))] + gain
                    last = np.uint8(sink) if value > best else last
                    best = combine(best, value)
            q[here], sinks[here] = best, last


@inlined
def fill(table: np.ndarray, start: int, bits: int, value: float) -> None:
    for i in range(start, start + (1 << bits), LANES):
        store(table, i, splat(value))
