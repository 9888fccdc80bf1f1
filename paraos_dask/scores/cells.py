"""Discrete scores as sums over cells, where a cell is the rows that agree on every parent.

Each has the form  Σ J[n_jk] - Σ M[n_j] - penalty(q),  over cells j and child levels k:

    BDeu       J = ln (α/r)_n   M = ln (α)_n, with α = ess / q and (x)_n the rising factorial
    K2         J = ln n!        M = ln (r)_n
    fNML       J = n ln n       M = n ln n + regret(n, r)
    BIC, AIC   J = M = n ln n   penalty = w q (r - 1)
    qNML       J = M = n ln n   penalty = regret(N, q r) - regret(N, q)

This module holds those terms. A cell's counts come packed in 64-bit words, so that adding cells up is
one addition for all the child's levels.
"""

import math
from typing import NamedTuple

import numpy as np

from ..jit import inlined, routine
from ..simd import lowest_bit

BDEU, TABULATED, PENALISED, QNML = range(4)
SLOTS = 1024  # values of q whose terms are remembered
WORD, SHIFT, MASK = range(3)  # the columns of `fields`
FEW_FIELDS = 9  # beyond this many, only the fields that are not zero are visited


class Terms(NamedTuple):
    """J, M and the penalty. For BDeu each q has its own tables, filled as far as counts reach."""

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
    filled: np.ndarray  # by entry: the largest count in its tables
    fields: np.ndarray  # where each count is packed: first the cell's size, then each child level
    field_at: np.ndarray  # [word, bit]: the field that holds that bit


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
def _extend(tables: np.ndarray, start: int, filled: int, largest: int, alpha: float) -> None:
    """Continue ln (α)_n from n = filled to n = largest."""
    tables[start] = 0.0
    for n in range(filled, largest):
        tables[start + n + 1] = tables[start + n] + math.log(alpha + n)


@inlined
def make_room(terms: Terms) -> None:
    """Forget every q if the table is filling up. Earlier offsets become invalid."""
    if terms.entries[SLOTS] > SLOTS // 2:
        terms.entries[SLOTS] = 0
        for slot in range(SLOTS):
            terms.keys[slot] = 0.0


@routine
def _entry_for(terms: Terms, q: float) -> int:
    slot = (np.float64(q).view(np.int64) >> 20) * 0x1E3779B97F4A7C15 >> 50 & (SLOTS - 1)
    while terms.keys[slot] != q and terms.keys[slot] != 0.0:
        slot = (slot + 1) & (SLOTS - 1)
    if terms.keys[slot] == 0.0:
        entry = terms.entries[SLOTS]
        terms.keys[slot], terms.entries[slot], terms.entries[SLOTS], terms.filled[entry] = (
            q,
            entry,
            entry + 1,
            0,
        )
        if terms.form == QNML:
            terms.penalties[entry] = regret(terms.rows, q * terms.levels) - regret(terms.rows, q)
    return terms.entries[slot]


@inlined
def penalty(terms: Terms, q: float) -> float:
    """For q parent configurations. It never falls as q grows."""
    if terms.form == QNML:
        return terms.penalties[_entry_for(terms, q)]
    return terms.setting * q * (terms.levels - 1) if terms.form == PENALISED else 0.0


@inlined
def tables_for(terms: Terms, q: float, largest: int) -> int:
    """The offset of J for q parent configurations, and counts up to `largest`."""
    if terms.form != BDEU:
        return 0
    entry, largest = _entry_for(terms, q), min(largest, terms.span - 1)
    offset, filled = 2 * terms.span * entry, terms.filled[entry]
    if filled < largest:
        _extend(terms.tables, offset, filled, largest, terms.setting / q / terms.levels)
        _extend(terms.tables, offset + terms.span, filled, largest, terms.setting / q)
        terms.filled[entry] = largest
    return offset


@routine
def _log_rising(alpha: float, n: int) -> float:
    return math.lgamma(alpha + n) - math.lgamma(alpha)


@routine
def cell_costs(
    counts: np.ndarray,
    start: int,
    cells: int,
    fields: np.ndarray,
    field_at: np.ndarray,
    tables: np.ndarray,
    span: int,
    whole: tuple[int, float],
    part: tuple[int, float],
    costs: np.ndarray,
) -> tuple[float, int]:
    """costs[j] = whole[n_j] - Σ part[n_jk] for the cells from counts[:, start].

    Each term is an offset in `tables`, with the α of ln (α)_n for counts from `span` on, which only BDeu
    has. Returns the sum of the costs, and the number of n_jk that are not zero.
    """
    size_mask, total, seen = fields[0, MASK], 0.0, 0
    # The usual cell is small and fits one word. Its first two levels, which every child has, are unrolled.
    plain_below = span if len(counts) == 1 and 3 <= len(fields) <= FEW_FIELDS else 0
    shift_a, mask_a = fields[min(1, len(fields) - 1), SHIFT], fields[min(1, len(fields) - 1), MASK]
    shift_b, mask_b = fields[min(2, len(fields) - 1), SHIFT], fields[min(2, len(fields) - 1), MASK]
    for j in range(np.uint64(cells)):
        word = counts[0, np.uint64(start) + j]
        size = word & size_mask
        if size < plain_below:
            a, b = word >> shift_a & mask_a, word >> shift_b & mask_b
            cost = tables[np.uint64(whole[0] + size)] - tables[np.uint64(part[0] + a)]
            cost -= tables[np.uint64(part[0] + b)]
            seen += (a > 0) + (b > 0)
            for field in range(np.uint64(3), np.uint64(len(fields))):
                n = word >> fields[field, SHIFT] & fields[field, MASK]
                cost -= tables[np.uint64(part[0] + n)]
                seen += n > 0
        else:
            cost = tables[whole[0] + size] if size < span else _log_rising(whole[1], size)
            for w in range(len(counts)):
                rest = counts[w, np.uint64(start) + j] & ~(size_mask if w == 0 else 0)
                while rest:
                    held = field_at[w, lowest_bit(rest)]
                    n = rest >> fields[held, SHIFT] & fields[held, MASK]
                    rest ^= n << fields[held, SHIFT]
                    cost -= tables[part[0] + n] if n < span else _log_rising(part[1], n)
                    seen += 1
        costs[j] = cost
        total += cost
    return total, seen


@inlined
def score_costs(
    terms: Terms, counts: np.ndarray, start: int, cells: int, offset: int, q: float, costs: np.ndarray
) -> tuple[float, int]:
    """`cell_costs` with M and J, whose tables for q are at `offset`."""
    whole, part = (offset + terms.span, terms.setting / q), (offset, terms.setting / q / terms.levels)
    return cell_costs(
        counts, start, cells, terms.fields, terms.field_at, terms.tables, terms.span, whole, part, costs
    )


@inlined
def lone_row(terms: Terms) -> float:
    """J[1] - M[1], which no q changes."""
    return -math.log(terms.levels) if terms.form <= TABULATED else 0.0
