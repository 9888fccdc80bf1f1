"""The kernel of the discrete scores: adding a parent, and the bounds on adding more."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..jit import inlined, kernel, routine
from ..simd import count_bits, highest_bit, lowest_bit
from .cells import (
    BDEU,
    MASK,
    TABULATED,
    Terms,
    cell_costs,
    lone_row,
    make_room,
    penalty,
    score_costs,
    tables_for,
)
from .lanes import Lanes, add_cell
from .partition import Rows, Tables, copy_mixed, deal, index, merge, number_cells
from .walk import walker

_CHEAP_RECORDS = 200
_SHRINK = 0.75  # a merged table is kept when it is at most this much of the last one kept


class Depths(NamedTuple):
    """What is known about the parent set at each depth of the walk."""

    q: np.ndarray
    q_cap: np.ndarray  # the least `useless_from` among the parents
    settled: np.ndarray  # the terms of the cells that have no records, which no finer cells would change
    pure: np.ndarray  # the bound on finer sets, before penalties, if all their cells were pure
    reach: np.ndarray  # about the highest position that the bound has lately closed
    cells: np.ndarray  # how many have records
    largest: np.ndarray  # the most rows in a cell
    unmerged: np.ndarray  # for the latest split: its depth, records and free positions; depth -1 once merged


class Cells(NamedTuple):
    """The state of the walk."""

    terms: Terms
    rows: Rows
    tables: Tables
    lanes: Lanes
    depths: Depths
    useless_from: np.ndarray  # by position: the q from which that parent cannot pay its penalty
    costs: np.ndarray
    mixing: np.ndarray


@inlined
def _tidy(state: Cells, depth: int) -> None:
    """Turn the latest split into its depth's first table, if that has not been done."""
    tables, unmerged = state.tables, state.depths.unmerged
    if unmerged[0] == depth:
        start, free = tables.top[depth], unmerged[2]
        size = merge(
            tables,
            tables.dealt_keys,
            tables.dealt_counts,
            0,
            unmerged[1],
            state.rows.classes[free],
            start,
            True,
        )
        for u in range(free):
            tables.spans[depth, u, 0], tables.spans[depth, u, 1] = start, size
        tables.top[depth + 1], unmerged[0] = start + size, -1


@inlined
def include(state: Cells, depth: int, u: int) -> float:
    terms, rows, tables, depths = state.terms, state.rows, state.tables, state.depths
    if depth < 0:
        size, levels, u = rows.counts.shape[1], 1, len(rows.codes)
        for row in range(size):
            tables.dealt_keys[row] = row
            for word in range(len(rows.counts)):
                tables.dealt_counts[word, row] = rows.counts[word, row]
        tables.cursor[0], q, q_cap, settled, largest = size, 1.0, math.inf, 0.0, terms.rows
    else:
        _tidy(state, depth)
        size, levels = deal(tables, rows, depth, u), rows.first_lane[u + 1] - rows.first_lane[u]
        q, q_cap = depths.q[depth] * levels, min(depths.q_cap[depth], state.useless_from[u])
        settled, largest = depths.settled[depth], depths.largest[depth]
    cells = number_cells(tables, levels, size)
    make_room(terms)
    cost, seen = score_costs(
        terms, tables.cell_counts, 0, cells, tables_for(terms, q, largest), q, state.costs
    )

    live = largest = 0
    surplus, lone, size_mask = 0.0, lone_row(terms), terms.fields[0, MASK]
    for cell in range(index(cells)):
        rows_in_cell = tables.cell_counts[0, cell] & size_mask
        tables.live[cell] = (rows_in_cell > 1) & (state.costs[cell] > 0.0)
        live += tables.live[cell]
        largest = max(largest, rows_in_cell)
    if terms.form == TABULATED:
        for cell in range(index(cells)):
            rows_in_cell = tables.cell_counts[0, cell] & size_mask
            surplus += terms.tables[terms.span + rows_in_cell] - terms.plain[rows_in_cell]
    depth += 1
    depths.q[depth], depths.q_cap[depth], depths.cells[depth], depths.largest[depth] = q, q_cap, live, largest
    depths.settled[depth] = settled + (cells - live) * lone
    depths.pure[depth] = settled + (seen * lone if terms.form == BDEU else -surplus)
    depths.unmerged[0], depths.unmerged[1], depths.unmerged[2] = depth, size, u
    return settled - cost - penalty(terms, q)


@inlined
def _least_cost(state: Cells, depth: int, start: int, size: int, q: float, allowance: float) -> float:
    """What a table's records cost every set that it can tell apart; or at least `allowance` of it.

    Such sets have cells that are unions of the records. Write L for `plain`. The mixing cost
    L[n] - Σ L[n_k] of a union is at least the sum of its parts' costs, and M[n] - L[n] is subadditive, so
    no such set scores above `pure` less the records' mixing costs.

    Under BDeu with α ≤ 1, a cell scores at most -ln r for each child level in it, less its mixing cost,
    less the excess M[n] - Σ M[n_k] - (mixing cost). The excess grows with each count and as α falls,
    so each cell of P pays at least the largest excess among its records, at the largest α.
    """
    terms, tables, mixing = state.terms, state.tables, state.mixing
    fields, field_at, plain = terms.fields, terms.field_at, (0, 1.0)
    size, counts = copy_mixed(tables, start, size, fields, field_at), tables.dealt_counts
    cost = cell_costs(counts, 0, size, fields, field_at, terms.plain, len(terms.plain), plain, plain, mixing)[
        0
    ]
    if terms.form == BDEU and 0.0 < cost < allowance:
        rising = tables_for(terms, q, state.depths.largest[depth]) + terms.span, terms.setting / q
        cell_costs(counts, 0, size, fields, field_at, terms.tables, terms.span, rising, rising, state.costs)
        before, paid = -1, 0.0
        for i in range(index(size)):
            cell = tables.keys[index(tables.dealt_keys[i])] >> 32
            paid *= cell == before
            excess = max(state.costs[i] - mixing[i], paid)
            cost += excess - paid
            before, paid = cell, excess
    return cost


@routine
def _first_open(
    state: Cells, depth: int, closed: int, opened: int, q: float, allowance: float, ceilings: np.ndarray
) -> int:
    """Sum out positions from `opened` down, keeping the tables, until the records are too mixed.

    Steps lengthen while the table hardly shrinks, and large tables are tested only near where the bound has
    lately closed. An infinite allowance only makes the tables.
    """
    tables, step, seen_closed = state.tables, 1, False
    pure = state.depths.pure[depth] - penalty(state.terms, q)
    reserved = (state.rows.counts.shape[1] + 1) * (opened + 2)
    while closed < opened:
        u = max(opened - step, (closed + opened - 1) >> 1 if seen_closed else closed)
        start, kept = tables.spans[depth, u, 0], tables.spans[depth, u, 1]
        size, shrunk = kept, False
        if u + 1 < state.depths.unmerged[2]:
            to = tables.top[depth + 1]
            start, size = (
                to,
                merge(tables, tables.keys, tables.counts, start, kept, state.rows.classes[u + 1], to, False),
            )
            shrunk = size <= _SHRINK * kept and to + size + reserved <= len(tables.keys)
        promising = u <= state.depths.reach[depth] or (not shrunk and size < _CHEAP_RECORDS)
        cost = 0.0
        if promising and allowance < math.inf:
            cost = _least_cost(state, depth, start, size, q, allowance)
        if cost >= allowance:
            closed, seen_closed = u + 1, True
            continue
        for below in range(closed, u + 1):
            ceilings[below] = pure - cost
        if shrunk:
            tables.top[depth + 1] += size
            for below in range(u + 1):
                tables.spans[depth, below, 0], tables.spans[depth, below, 1] = start, size
        step = 1 if shrunk or u + 1 == state.depths.unmerged[2] else 2 * step
        opened = u
    state.depths.reach[depth] = max(closed + 0.5, state.depths.reach[depth] - 0.1)
    return closed


@routine
def _score_together(
    state: Cells, depth: int, lowest: int, free: int, give_up: float, scores: np.ndarray, ceilings: np.ndarray
) -> bool:
    """Score the children from `lowest` to `free`. False, early, once none can score above `give_up`."""
    terms, rows, lanes, depths = state.terms, state.rows, state.lanes, state.depths
    q, lone = depths.q[depth], lone_row(terms)
    for lane in range(rows.first_lane[lowest] & -8, (rows.first_lane[free] + 7) & -8):
        lanes.offsets[lane], lanes.costs[lane], lanes.seen[lane] = 0, 0.0, 0
    for u in range(lowest, free if terms.form == BDEU else 0):
        offset = tables_for(terms, q * (rows.first_lane[u + 1] - rows.first_lane[u]), depths.largest[depth])
        for lane in range(rows.first_lane[u], rows.first_lane[u + 1]):
            lanes.offsets[lane] = offset
    start = state.tables.spans[depth, free - 1, 0]
    end, cells, check = start + state.tables.spans[depth, free - 1, 1], 0, 4 if give_up > -math.inf else -1
    while True:
        while start < end and cells != check:
            start = add_cell(lanes, terms, state.tables, rows, start, end, lowest, free, q)
            cells += 1
        best, fewest = -math.inf, math.inf
        for u in range(lowest):
            fewest = min(fewest, rows.first_lane[u + 1] - rows.first_lane[u])
        for u in range(lowest, free):
            cost, seen, levels = 0.0, 0, rows.first_lane[u + 1] - rows.first_lane[u]
            for lane in range(rows.first_lane[u], rows.first_lane[u + 1]):
                cost += lanes.costs[lane]
                seen += lanes.seen[lane]
            scores[u] = depths.settled[depth] - cost - penalty(terms, q * levels)
            best = max(best, scores[u])
            if terms.form == BDEU:
                ceilings[u] = min(ceilings[u], depths.settled[depth] + seen * lone)
            elif terms.form != TABULATED and u > 0:
                finer = q * levels * fewest
                useless = finer >= min(depths.q_cap[depth], state.useless_from[u])
                ceilings[u] = -math.inf if useless else min(ceilings[u], -penalty(terms, finer))
            fewest = min(fewest, levels)
        if start == end or best <= give_up:
            return best > give_up
        check *= 2


@inlined
def _affordable(state: Cells, depth: int, free: int, target: float) -> tuple[int, float]:
    """The children that might pay their penalty, and the least q among them."""
    children, least = 0, math.inf
    for u in range(free):
        q = state.depths.q[depth] * (state.rows.first_lane[u + 1] - state.rows.first_lane[u])
        if state.terms.form <= TABULATED or (
            q < min(state.depths.q_cap[depth], state.useless_from[u]) and -penalty(state.terms, q) > target
        ):
            children, least = children | 1 << u, min(least, q)
    return children, least


@inlined
def survey(
    state: Cells, depth: int, free: int, target: float, deeper: bool, scores: np.ndarray, ceilings: np.ndarray
) -> int:
    terms, depths = state.terms, state.depths
    if depths.pure[depth] <= target:
        return 0
    make_room(terms)
    children, q, allowance = ~(-1 << free), depths.q[depth], math.inf
    if target > -math.inf:
        children, q = _affordable(state, depth, free, target)
        if children == 0:
            return 0
        if terms.form != BDEU or terms.setting <= q:
            allowance = depths.pure[depth] - penalty(terms, q) - target
        for u in range(free):
            scores[u], ceilings[u] = math.inf, depths.pure[depth] - penalty(terms, q)
        deeper = deeper and (terms.form <= TABULATED or -penalty(terms, q * q / depths.q[depth]) > target)
    _tidy(state, depth)
    if deeper:
        children &= -1 << _first_open(
            state, depth, lowest_bit(children), highest_bit(children) + 1, q, allowance, ceilings
        )
    if children == 0 or state.rows.lane_bits.shape[1] == 0:
        return children

    lowest, free = lowest_bit(children), highest_bit(children) + 1
    size, lanes = state.tables.spans[depth, free - 1, 1], state.rows.first_lane[free]
    gathers = (lanes - state.rows.first_lane[lowest] + 8) * len(terms.fields)
    # Nanoseconds either way. Children with sets below them mostly need their own split anyway.
    together = size * len(state.rows.counts) * (0.7 + lanes / 32) + depths.cells[depth] * (
        12 + 0.35 * gathers
    )
    apart = (
        count_bits(children)
        * (40 + 3.0 * size)
        * (1.0 if not deeper else 0.25 if terms.form > TABULATED else 0.05)
    )
    if together < apart and not _score_together(
        state, depth, lowest, free, -math.inf if deeper else target, scores, ceilings
    ):
        return 0
    return children


_walk = walker(include, survey)


@kernel
def walk_cells(state: Cells, *arguments: Any) -> int:
    return _walk(state, *arguments)
