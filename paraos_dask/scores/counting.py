"""The kernel of the discrete scores: refining cells, and the bound on all finer ones."""

import math
from typing import Any

import numpy as np

from ..jit import inlined, kernel, routine
from ..simd import (
    LANES,
    add_at_bits,
    count_bits,
    gather,
    highest_bit,
    load,
    lowest_bit,
    maximum,
    splat,
    store,
)
from .cells import (
    BDEU,
    CELL_SHIFT,
    TABULATED,
    Cells,
    cell_of,
    level_of,
    lone_row,
    look_up,
    make_room,
    row_of,
    term,
)
from .walk import walker

_index = np.uint64  # an unsigned index spares Numba's test for negative ones


@inlined
def _split(state: Cells, depth: int, u: int) -> tuple[int, int]:
    """Split each cell by parent u, and count the new cells and their child levels.

    One stable pass deals the records by u's level, which keeps each new cell together and in row order.
    A second numbers the cells. Neither branches on the data.
    """
    rows, moved, cursor = state.rows, state.moved, state.cursor
    first, last = rows.first_lane[u], rows.first_lane[u + 1]
    source, target, codes = state.records[depth], state.records[depth + 1], rows.codes[u]
    for lane in range(first, last):
        cursor[lane - first] = rows.first_row[lane] + lane - first
    for i in range(state.live[depth]):
        record = source[i]
        code = codes[row_of(record)]
        moved[_index(cursor[code])] = record
        cursor[code] += 1

    for level in range(state.terms.levels):
        state.latest[level] = -1
    live = cells = joints = alone = cell_start = 0
    for lane in range(first, last):
        start, end = rows.first_row[lane] + lane - first, cursor[lane - first]
        moved[end] = -1
        before, size = -1, 0
        for i in range(start, end):
            record = moved[_index(i)]
            cell, level, weight = cell_of(record), level_of(record), rows.weights[row_of(record)]
            fresh, ends = cell != before, cell != cell_of(moved[_index(i + 1)])
            before = cell
            size = weight if fresh else size + weight
            cell_start = joints if fresh else cell_start
            stays = not (ends & (size == 1))
            target[_index(live)] = cells << CELL_SHIFT | record & ((1 << CELL_SHIFT) - 1)
            live += stays
            alone += not stays
            state.cell_counts[_index(cells)] = size
            cells += ends & stays
            state.joint_counts[_index(joints)] = 0
            joint = state.latest[level]
            joint = joint if joint >= cell_start else joints
            state.joint_counts[_index(joint)] += weight
            state.latest[level] = joint if stays else -1
            joints += (joint == joints) & stays
    state.live[depth + 1], state.alone[depth + 1] = live, state.alone[depth] + alone
    return cells, joints


@inlined
def _start(state: Cells) -> tuple[int, int]:
    """Count the single cell of the empty parent set."""
    joints = 0
    for i in range(state.live[0]):
        record = state.records[0, i]
        state.level_counts[level_of(record)] += state.rows.weights[row_of(record)]
    for level in range(state.terms.levels):
        state.joint_counts[joints] = state.level_counts[level]
        joints += state.level_counts[level] > 0
        state.level_counts[level] = 0
    state.cell_counts[0] = state.terms.rows
    return 1, joints


@inlined
def include(state: Cells, depth: int, u: int) -> float:
    terms, rows = state.terms, state.rows
    if depth < 0:
        cells, joints = _start(state)
        q, q_cap = 1.0, math.inf
    else:
        cells, joints = _split(state, depth, u)
        q = state.q[depth] * (rows.first_lane[u + 1] - rows.first_lane[u])
        q_cap = min(state.q_cap[depth], rows.useless_from[u])
    make_room(terms)
    offset, penalty = look_up(terms, q)
    alpha = terms.setting / q
    joint_sum = cell_sum = plain_sum = 0.0
    for i in range(joints):
        joint_sum += term(terms, offset, state.joint_counts[i], alpha / terms.levels)
    for i in range(cells):
        cell_sum += term(terms, offset + terms.span, state.cell_counts[i], alpha)
        plain_sum += terms.plain[_index(state.cell_counts[i])]
    lone = lone_row(terms)
    alone = state.alone[depth + 1] * lone
    state.pure[depth + 1] = alone + (joints * lone if terms.form == BDEU else plain_sum - cell_sum)
    state.q[depth + 1], state.q_cap[depth + 1], state.cells[depth + 1] = q, q_cap, cells
    return joint_sum - cell_sum + alone - penalty


@routine
def _too_mixed(state: Cells, depth: int, u: int, q: float, allowance: float) -> bool:
    """Whether the rows that positions 0 to u cannot tell apart cost every finer set `allowance` or more.

    Such sets have cells that are unions of the finest ones, those of P + {0, ..., u}. Write L for
    `plain`. The mixing cost L[n] - Σ L[n_k] of a union is at least the sum of its parts' costs, and
    M[n] - L[n] is subadditive, so no such set scores above `pure` less the finest cells' mixing costs.

    Under BDeu with α ≤ 1, a cell scores at most -ln r for each child level in it, less its mixing cost,
    less the excess M[n] - Σ M[n_k] - (mixing cost). The excess grows with each count and as α falls,
    so each cell of P pays at least the largest excess among its finest cells, at the largest α.
    """
    terms, rows, counts = state.terms, state.rows, state.level_counts
    records, classes, live = state.records[depth], rows.classes[u], state.live[depth]
    offset, alpha = look_up(terms, q)[0] + terms.span, terms.setting / q
    paid_cell, paid = -1, 0.0
    start, i = 0, 1
    before = records[0]
    key = cell_of(before) << 32 | classes[row_of(before)]
    while i < live:
        record = records[_index(i)]
        next_key = cell_of(record) << 32 | classes[row_of(record)]
        start = start if next_key == key else i
        mixed = (next_key == key) & (level_of(record) != level_of(before))
        before, key = record, next_key
        i += 1
        if mixed:
            while i < live and cell_of(records[i]) << 32 | classes[row_of(records[i])] == key:
                i += 1
            size = 0
            for j in range(start, i):
                weight = rows.weights[row_of(records[_index(j)])]
                counts[level_of(records[_index(j)])] += weight
                size += weight
            mixing, whole = terms.plain[_index(size)], 0.0
            for j in range(start, i):
                level = level_of(records[_index(j)])
                mixing -= terms.plain[_index(counts[level])]
                whole -= term(terms, offset, counts[level], alpha)
                counts[level] = 0
            allowance -= mixing
            if terms.form == BDEU:
                excess = whole + term(terms, offset, size, alpha) - mixing
                paid = paid if cell_of(record) == paid_cell else 0.0
                allowance -= max(excess - paid, 0.0)
                paid_cell, paid = cell_of(record), max(paid, excess)
            if allowance <= 0.0:
                return True
    return False


@inlined
def _add_cell(state: Cells, size: int, lanes: int) -> None:
    """Add one counted cell's terms to each lane's sum, and clear its counts."""
    terms, counts, width = state.terms, state.lane_counts, state.lane_counts.shape[1]
    if size < terms.span:
        zero, one, span = splat(np.int32(0)), splat(np.int32(1)), splat(np.int32(terms.span))
        for lane in range(0, lanes, LANES):
            offsets, total = load(state.lane_tables, lane), zero
            sums, seen = load(state.lane_sums, lane), load(state.lane_seen, lane)
            for level in range(terms.levels):
                if state.level_counts[level]:
                    count = load(counts, level * width + lane)
                    sums = sums + gather(terms.tables, offsets + count)
                    total = total + count
                    seen = seen + count + one - maximum(count, one)
            store(state.lane_sums, lane, sums - gather(terms.tables, offsets + span + total))
            store(state.lane_seen, lane, seen)
    else:
        for lane in range(lanes):
            offset, alpha, size = state.lane_tables[lane], state.lane_alphas[lane], 0
            for level in range(terms.levels):
                state.lane_sums[lane] += term(terms, offset, counts[level, lane], alpha / terms.levels)
                state.lane_seen[lane] += counts[level, lane] > 0
                size += counts[level, lane]
            state.lane_sums[lane] -= term(terms, offset + terms.span, size, alpha)
    for level in range(terms.levels):
        state.level_counts[level] = 0
        for lane in range(0, (lanes + 31) & -32, LANES):
            store(counts, level * width + lane, splat(np.int32(0)))


@routine
def _score_together(
    state: Cells, depth: int, children: int, scores: np.ndarray, ceilings: np.ndarray
) -> None:
    """Score every child in one pass over the rows, counting 32 lanes at a time and splitting nothing."""
    terms, rows, q = state.terms, state.rows, state.q[depth]
    free = highest_bit(children) + 1
    lanes, width = rows.first_lane[free], state.lane_counts.shape[1]
    for u in range(free):
        finer = q * (rows.first_lane[u + 1] - rows.first_lane[u])
        offset, scores[u] = look_up(terms, finer)
        for lane in range(rows.first_lane[u], rows.first_lane[u + 1]):
            state.lane_tables[lane], state.lane_alphas[lane] = offset, terms.setting / finer
            state.lane_sums[lane], state.lane_seen[lane] = 0.0, 0

    records, words = state.records[depth], (lanes + 31) >> 5
    i = 0
    for cell in range(state.cells[depth]):
        size = 0
        while i < state.live[depth] and cell_of(records[_index(i)]) == cell:
            row, level = row_of(records[_index(i)]), level_of(records[_index(i)])
            weight = rows.weights[row]
            for word in range(words):
                add_at_bits(state.lane_counts, level * width + 32 * word, rows.lane_bits[row, word], weight)
            state.level_counts[level] = 1
            size += weight
            i += 1
        _add_cell(state, size, lanes)

    lone, alone, fewest = lone_row(terms), state.alone[depth], math.inf
    for u in range(free):
        total, seen, levels = 0.0, 0, rows.first_lane[u + 1] - rows.first_lane[u]
        for lane in range(rows.first_lane[u], rows.first_lane[u + 1]):
            total += state.lane_sums[lane]
            seen += state.lane_seen[lane]
        scores[u] = total + alone * lone - scores[u]
        if terms.form == BDEU:
            ceilings[u] = (alone + seen) * lone
        elif terms.form != TABULATED and u > 0:
            finest = q * levels * fewest
            useless = finest >= min(state.q_cap[depth], rows.useless_from[u])
            ceilings[u] = -math.inf if useless else -look_up(terms, finest)[1]
        fewest = min(fewest, levels)


@inlined
def _affordable(state: Cells, depth: int, free: int, target: float) -> tuple[int, float]:
    """The children that might pay their penalty, and the least q among them."""
    children, least = 0, math.inf
    for u in range(free):
        q = state.q[depth] * (state.rows.first_lane[u + 1] - state.rows.first_lane[u])
        if state.terms.form <= TABULATED or (
            q < min(state.q_cap[depth], state.rows.useless_from[u]) and -look_up(state.terms, q)[1] > target
        ):
            children, least = children | 1 << u, min(least, q)
    return children, least


@inlined
def survey(
    state: Cells, depth: int, free: int, target: float, deeper: bool, scores: np.ndarray, ceilings: np.ndarray
) -> int:
    terms, live = state.terms, state.live[depth]
    make_room(terms)
    children = ~(-1 << free)
    if target > -math.inf:
        if state.pure[depth] <= target:
            return 0
        children, q = _affordable(state, depth, free, target)
        if children == 0:
            return 0
        allowance = state.pure[depth] - look_up(terms, q)[1] - target
        if terms.form > TABULATED:
            deeper = deeper and -look_up(terms, 2 * q)[1] > target
        if deeper and live > 0 and (terms.form != BDEU or terms.setting <= q):
            # The cost falls as u rises, so bisect for the first child that stays open.
            closed, opened = lowest_bit(children), highest_bit(children) + 1
            while closed < opened:
                u = (closed + opened - 1) >> 1
                if _too_mixed(state, depth, u, q, allowance):
                    closed = u + 1
                else:
                    opened = u
            children &= -1 << closed
    if children and state.rows.lane_bits.shape[1]:
        lanes = state.rows.first_lane[highest_bit(children) + 1]
        together = live * (1.0 + lanes / 32) + state.cells[depth] * (10 + 0.4 * lanes * (terms.levels + 1))
        if together < (count_bits(children) - 0.5 * deeper) * (20 + 3.0 * live) * (0.5 if deeper else 1.0):
            _score_together(state, depth, children, scores, ceilings)
    return children


_walk = walker(include, survey)


@kernel
def walk_cells(state: Cells, *arguments: Any) -> int:
    return _walk(state, *arguments)
