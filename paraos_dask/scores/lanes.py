"""Bit-parallel counting: the scores of all of a parent set's children from one pass over its table.

Each record's counts are added, in registers, to the lanes whose bit it has. Nothing is split or stored.
"""

from typing import NamedTuple

import numpy as np

from ..jit import inlined
from ..simd import LANES, add_at_bits, gather, load, maximum, splat, store
from .cells import FEW_FIELDS, MASK, SHIFT, WORD, Terms, score_costs
from .partition import ROW_MASK, Rows, Tables, index


class Lanes(NamedTuple):
    """By lane: one cell's counts, and the sums over the cells so far."""

    counts: np.ndarray  # [word, lane]
    offsets: np.ndarray  # of J in the tables
    costs: np.ndarray
    seen: np.ndarray  # the counts that were not zero
    spare: np.ndarray


def lanes_for(rows: Rows) -> Lanes:
    width = 8 * rows.lane_bits.shape[1]
    offsets, seen = np.zeros((2, width), np.int64)
    return Lanes(
        np.empty((len(rows.counts), width), np.int64), offsets, np.zeros(width), seen, np.empty(width)
    )


@inlined
def _count_cell(lanes: Lanes, tables: Tables, rows: Rows, start: int, end: int, used: int) -> None:
    for word in range(len(tables.counts)):
        for lane in range(0, used, 4 * LANES):
            a = b = c = d = splat(0)
            for i in range(index(start), index(end)):
                bits, counts = rows.lane_bits[index(tables.keys[i] & ROW_MASK)], splat(tables.counts[word, i])
                byte = index(lane >> 3)
                a, b = add_at_bits(a, bits[byte], counts), add_at_bits(b, bits[byte + index(1)], counts)
                c, d = (
                    add_at_bits(c, bits[byte + index(2)], counts),
                    add_at_bits(d, bits[byte + index(3)], counts),
                )
            first = word * lanes.counts.shape[1] + lane
            store(lanes.counts, first, a)
            store(lanes.counts, first + LANES, b)
            store(lanes.counts, first + 2 * LANES, c)
            store(lanes.counts, first + 3 * LANES, d)


@inlined
def add_cell(
    lanes: Lanes,
    terms: Terms,
    tables: Tables,
    rows: Rows,
    start: int,
    end: int,
    lowest: int,
    free: int,
    q: float,
) -> int:
    """Add the costs, for positions `lowest` to `free`, of the cell at record `start`. Returns its end."""
    cell, stop, size = tables.keys[start] >> 32, start, 0
    while stop < end and tables.keys[index(stop)] >> 32 == cell:
        size += tables.counts[0, index(stop)]
        stop += 1
    used, fields, one = rows.first_lane[free], terms.fields, splat(1)
    _count_cell(lanes, tables, rows, start, stop, used)
    if size & fields[0, MASK] >= terms.span or len(fields) > FEW_FIELDS:
        for u in range(lowest, free):
            first, levels = rows.first_lane[u], rows.first_lane[u + 1] - rows.first_lane[u]
            cost, seen = score_costs(
                terms, lanes.counts, first, levels, lanes.offsets[first], q * levels, lanes.spare
            )
            lanes.costs[first] += cost
            lanes.seen[first] += seen
        return stop
    for lane in range(rows.first_lane[lowest] & -LANES, used, LANES):
        offsets, seen = load(lanes.offsets, lane), load(lanes.seen, lane)
        sizes = load(lanes.counts, lane) & splat(fields[0, MASK])
        costs = load(lanes.costs, lane) + gather(terms.tables, offsets + sizes + splat(terms.span))
        for field in range(1, len(fields)):
            packed = load(lanes.counts, fields[field, WORD] * lanes.counts.shape[1] + lane)
            counts = packed >> splat(fields[field, SHIFT]) & splat(fields[field, MASK])
            costs = costs - gather(terms.tables, offsets + counts)
            seen = seen + counts + one - maximum(counts, one)
        store(lanes.costs, lane, costs)
        store(lanes.seen, lane, seen)
    return stop
