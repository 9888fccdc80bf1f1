"""Discrete scores as sums over cells, where a cell is the rows that agree on every parent.

Each has the form  Σ J[n_jk] - Σ M[n_j] - penalty(q),  over cells j and child levels k:

    BDeu       J = ln (α/r)_n   M = ln (α)_n, with α = ess / q and (x)_n the rising factorial
    K2         J = ln n!        M = ln (r)_n
    fNML       J = n ln n       M = n ln n + regret(n, r)
    BIC, AIC   J = M = n ln n   penalty = w q (r - 1)
    qNML       J = M = n ln n   penalty = regret(N, q r) - regret(N, q)

This module holds the kernel's state, and the terms that depend on q.
"""

import math
from typing import NamedTuple

import numpy as np

from ..jit import inlined, routine

BDEU, TABULATED, PENALISED, QNML = range(4)
SLOTS = 1024  # values of q whose terms are remembered
ROW_BITS, LEVEL_BITS = 24, 16
CELL_SHIFT = ROW_BITS + LEVEL_BITS


class Terms(NamedTuple):
    """J, M and the penalty. For BDeu each q has its own tables, filled on first use up to `span`."""

    form: int
    levels: int  # r
    rows: int  # N
    setting: float  # ess, or w
    span: int
    tables: np.ndarray  # J at an offset, and M `span` further on
    plain: np.ndarray  # J where it does not depend on q, else ln n!
    keys: np.ndarray  # hash table of q; 0 is free
    entries: np.ndarray  # by slot, the entry's number; last, how many there are
    penalties: np.ndarray  # by entry


class Rows(NamedTuple):
    """The distinct rows, sorted by position 0, then 1, and so on. A lane is one level of one parent."""

    codes: np.ndarray  # [position, row]
    weights: np.ndarray  # how often each row occurs
    classes: np.ndarray  # [u, row]: equal for rows that agree on positions 0 to u
    lane_bits: np.ndarray  # [row, word]: the row's lanes; no words where there are too many lanes
    first_lane: np.ndarray  # by position
    first_row: np.ndarray  # by lane: the rows with a lower level of that parent
    useless_from: np.ndarray  # by position: the q from which that parent cannot pay its penalty


class Cells(NamedTuple):
    """The partition of the rows at each depth of the walk, and scratch memory."""

    terms: Terms
    rows: Rows
    records: np.ndarray  # [depth, i]: cell, row and child level in one word; cell by cell, in row order
    live: np.ndarray  # by depth: how many records there are. A row alone in its cell has none
    alone: np.ndarray  # by depth: how many rows are alone
    cells: np.ndarray  # by depth: how many cells have records
    q: np.ndarray
    q_cap: np.ndarray  # by depth: the least `useless_from` among the parents
    pure: np.ndarray  # by depth: the part of the bound that takes every finer cell to be pure
    moved: np.ndarray
    cursor: np.ndarray
    latest: np.ndarray  # by child level
    level_counts: np.ndarray  # by child level; all zero between uses
    cell_counts: np.ndarray
    joint_counts: np.ndarray
    lane_counts: np.ndarray  # [child level, lane]; all zero between uses
    lane_tables: np.ndarray
    lane_alphas: np.ndarray
    lane_sums: np.ndarray
    lane_seen: np.ndarray


@inlined
def cell_of(record: int) -> int:
    return record >> CELL_SHIFT


@inlined
def row_of(record: int) -> int:
    return (record >> LEVEL_BITS) & ((1 << ROW_BITS) - 1)


@inlined
def level_of(record: int) -> int:
    return record & ((1 << LEVEL_BITS) - 1)


@routine
def regret(n: int, levels: float) -> float:
    """ln C(n, K), the multinomial NML regret, as Σ_j n(n-1)...(n-j+1) (K-1)_j / (n^j j!)."""
    term, total, shift = 1.0, 1.0, 0.0
    for j in range(n):
        term *= (n - j) / n * (levels - 1 + j) / (j + 1)
        total += term
        if term < 1e-18 * total:
            break
        if total > 1e30:
            term, total, shift = term / total, 1.0, shift + math.log(total)
    return shift + math.log(total)


@routine
def _fill_entry(terms: Terms, entry: int, q: float) -> None:
    penalty = 0.0
    if terms.form == PENALISED:
        penalty = terms.setting * q * (terms.levels - 1)
    elif terms.form == QNML:
        penalty = regret(terms.rows, q * terms.levels) - regret(terms.rows, q)
    elif terms.form == BDEU:
        start, alpha = 2 * terms.span * entry, terms.setting / q
        joint = cell = 0.0
        for n in range(terms.span):
            terms.tables[start + n], terms.tables[start + terms.span + n] = joint, cell
            joint += math.log(alpha / terms.levels + n)
            cell += math.log(alpha + n)
    terms.penalties[entry] = penalty


@inlined
def make_room(terms: Terms) -> None:
    """Forget every q if the table is filling up. Earlier offsets become invalid."""
    if terms.entries[SLOTS] > SLOTS // 2:
        terms.entries[SLOTS] = 0
        for slot in range(SLOTS):
            terms.keys[slot] = 0.0


@inlined
def look_up(terms: Terms, q: float) -> tuple[int, float]:
    """The offset of J in the tables, and the penalty, for q parent configurations."""
    slot = (np.float64(q).view(np.int64) >> 20) * 0x1E3779B97F4A7C15 >> 50 & (SLOTS - 1)
    while terms.keys[slot] != q:
        if terms.keys[slot] == 0.0:
            terms.keys[slot], terms.entries[slot] = q, terms.entries[SLOTS]
            terms.entries[SLOTS] += 1
            _fill_entry(terms, terms.entries[slot], q)
        else:
            slot = (slot + 1) & (SLOTS - 1)
    entry = terms.entries[slot]
    return (2 * terms.span * entry if terms.form == BDEU else 0), terms.penalties[entry]


@inlined
def term(terms: Terms, offset: int, n: int, alpha: float) -> float:
    """J[n] or M[n] from the table at `offset`. Only BDeu's tables end early, and then `alpha` counts."""
    if n < terms.span:
        return terms.tables[np.uint64(offset + n)]
    return math.lgamma(alpha + n) - math.lgamma(alpha)


@inlined
def lone_row(terms: Terms) -> float:
    """J[1] - M[1], which no q changes."""
    return -math.log(terms.levels) if terms.form <= TABULATED else 0.0
