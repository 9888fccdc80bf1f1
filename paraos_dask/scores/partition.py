"""The rows of a discrete family as a contingency table that is split by new parents and summed over the rest.

Below parent set P, only positions under P's lowest can still be added. So rows that agree on P and on those
positions are one record, with the child's counts. Deep in the walk, where most sets are, tables are small.
"""

from typing import Any, NamedTuple

import numpy as np

from ..jit import inlined, kernel
from ..simd import highest_bit, lowest_bit
from .cells import MASK, SHIFT, WORD

ROW_MASK = (1 << 32) - 1  # a record's key is its cell, then one of its rows
index = np.uint64  # an unsigned index spares Numba's test for negative ones
_signed: Any = np.int64


class Rows(NamedTuple):
    """The parents' distinct rows, sorted by position 0, then 1, and so on. A lane is a parent's level."""

    codes: np.ndarray  # [position, row]
    classes: np.ndarray  # [f, row]: equal for rows that agree on the positions below f
    counts: np.ndarray  # [word, row]
    lane_bits: np.ndarray  # [row, byte]: the row's lanes; no bytes where there are too many lanes
    first_lane: np.ndarray  # by position


class Tables(NamedTuple):
    """Records, cell by cell and in row order within each. Each depth of the walk has a table or several."""

    keys: np.ndarray
    counts: np.ndarray  # [word, record]
    spans: np.ndarray  # [depth, u]: start and size of the smallest table that tells position u apart
    top: np.ndarray  # by depth: where its tables end
    dealt_keys: np.ndarray  # the latest split, before its records are merged
    dealt_counts: np.ndarray
    cell_counts: np.ndarray  # [word, cell] of the latest split
    live: np.ndarray  # by cell of the latest split: whether finer cells can change its term
    slots: np.ndarray
    cursor: np.ndarray


@inlined
def _add_up(source: np.ndarray, start: int, size: int, slots: np.ndarray, target: np.ndarray) -> None:
    """For each word after the first, sum the runs of equal slots into those slots."""
    for word in range(1, len(source)):
        total, before = 0, -1
        for i in range(index(size)):
            total = source[word, index(start) + i] + (total if slots[i] == before else 0)
            before = slots[i]
            target[word, index(before)] = total


@inlined
def deal(tables: Tables, rows: Rows, depth: int, u: int) -> int:
    """Split a depth's cells by parent u, in one stable pass. Returns the number of records."""
    start, size = tables.spans[depth, u, 0], tables.spans[depth, u, 1]
    levels, cursor, codes = rows.first_lane[u + 1] - rows.first_lane[u], tables.cursor, rows.codes[u]
    keys, counts = tables.keys[start:], tables.counts[0, start:]
    width = highest_bit(size) + 1
    if levels * width < 64 and len(tables.counts) == 1:
        # All the cursors fit in one register, which is much faster than keeping them in memory.
        sizes = cursors = 0
        for i in range(index(size)):
            sizes += 1 << width * codes[index(keys[i] & ROW_MASK)]
        for level in range(1, levels):
            cursors += sizes << level * width
        for i in range(index(size)):
            shift = width * codes[index(keys[i] & ROW_MASK)]
            slot = index(cursors >> shift & (1 << width) - 1)
            cursors += 1 << shift
            tables.dealt_keys[slot], tables.dealt_counts[0, slot] = keys[i], counts[i]
        for level in range(levels):
            cursor[level] = cursors >> level * width & (1 << width) - 1
        return size
    for level in range(levels + 1):
        cursor[level] = 0
    for i in range(index(size)):
        cursor[index(codes[index(keys[i] & ROW_MASK)]) + index(1)] += 1
    for level in range(levels):
        cursor[level + 1] += cursor[level]
    for i in range(index(size)):
        code = codes[index(keys[i] & ROW_MASK)]
        slot = cursor[code]
        cursor[code], tables.slots[i] = slot + 1, slot
        tables.dealt_keys[index(slot)], tables.dealt_counts[0, index(slot)] = keys[i], counts[i]
    _add_up(tables.counts, start, size, tables.slots, tables.dealt_counts)
    return size


@inlined
def number_cells(tables: Tables, levels: int, size: int) -> int:
    """Number the cells of the dealt records, whose levels end at `cursor`, and sum their counts."""
    cell, total, start = -1, 0, 0
    for level in range(levels):
        before, end = -1, tables.cursor[level]
        for i in range(index(start), index(end)):
            key = tables.dealt_keys[i]
            fresh, before = _signed(key >> 32 != before), key >> 32
            cell += fresh
            total = (total & (fresh - 1)) + tables.dealt_counts[0, i]
            tables.dealt_keys[i], tables.cell_counts[0, index(cell)] = cell << 32 | key & ROW_MASK, total
        start = end
    if len(tables.counts) > 1:
        for i in range(index(size)):
            tables.slots[i] = tables.dealt_keys[i] >> 32
        _add_up(tables.dealt_counts, 0, size, tables.slots, tables.cell_counts)
    return cell + 1


@inlined
def merge(
    tables: Tables,
    keys: np.ndarray,
    counts: np.ndarray,
    start: int,
    size: int,
    classes: np.ndarray,
    to: int,
    sift: bool,
) -> int:
    """Write a table at `to` with one record for each cell and class, and return its size.

    With `sift`, the cells that are not `live` are left out: each is written just past the end.
    """
    last, total, before = to - 1, 0, -1
    for i in range(index(size)):
        key = keys[index(start) + i]
        group = key & ~ROW_MASK | classes[index(key & ROW_MASK)]
        live = _signed(tables.live[index(key >> 32)]) if sift else 1
        fresh, before = _signed(group != before), group
        last += fresh & live
        total = (total & (fresh - 1)) + counts[0, index(start) + i]
        slot = last + 1 - live
        tables.keys[index(slot)], tables.counts[0, index(slot)] = key, total
        if len(counts) > 1:
            tables.slots[i] = slot if live else len(tables.keys) - 1
    _add_up(counts, start, size, tables.slots, tables.counts)
    return last + 1 - to


@inlined
def copy_mixed(tables: Tables, start: int, size: int, fields: np.ndarray, field_at: np.ndarray) -> int:
    """Copy the records that may hold several child levels to the `dealt` arrays, and return their number."""
    count, size_mask = 0, fields[0, MASK]
    for i in range(index(start), index(start + size)):
        word = tables.counts[0, i]
        levels = word & ~size_mask
        field = field_at[0, index(lowest_bit(levels | 1 << 63))]
        tables.dealt_keys[index(count)], tables.dealt_counts[0, index(count)] = i, word
        count += levels >> fields[index(field), SHIFT] != word & size_mask
    for other in range(1, len(tables.counts)):
        for j in range(index(count)):
            tables.dealt_counts[other, j] = tables.counts[other, index(tables.dealt_keys[j])]
    return count


@kernel
def pack_fields(child: np.ndarray, levels: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`fields` and `field_at` of `Terms`, and each level's field. A field is as wide as its total needs."""
    totals = np.zeros(levels + 1, np.int64)
    totals[0] = len(child)
    for level in child:
        totals[level + 1] += 1
    fields, field_of = np.empty((levels + 1, 3), np.int64), np.zeros(levels + 1, np.int64)
    field_at = np.zeros((levels // 2 + 1, 64), np.int32)
    count = word = shift = 0
    for i in range(levels + 1):
        width = 0
        while totals[i] >> width:
            width += 1
        if shift + width > 63:
            word, shift = word + 1, 0
        fields[count, WORD], fields[count, SHIFT], fields[count, MASK] = word, shift, (1 << width) - 1
        for bit in range(shift, shift + width):
            field_at[word, bit] = count
        field_of[i], shift, count = count, shift + width, count + (width > 0)
    return fields[:count], field_at[: word + 1], field_of[1:]


@kernel
def sort_rows(codes: np.ndarray, parents: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows in the order of the parents, and the first position at which each leaves the one before."""
    rows = codes.shape[1]
    order, spare = np.arange(rows), np.empty(rows, np.int64)
    for position in range(len(parents) - 1, -1, -1):
        column, cursor = codes[parents[position]], np.zeros(levels[position] + 1, np.int64)
        for code in column:
            cursor[index(code) + index(1)] += 1
        for level in range(levels[position]):
            cursor[level + 1] += cursor[level]
        for row in order:
            code = column[index(row)]
            spare[index(cursor[code])] = row
            cursor[code] += 1
        order, spare = spare, order
    differs = np.full(rows, len(parents), np.int8)
    for position in range(len(parents) - 1, -1, -1):
        column, before = codes[parents[position]], -1
        for i in range(rows):
            code = _signed(column[index(order[i])])
            differs[i], before = position if code != before else differs[i], code
    differs[0] = -1
    return order, differs


@kernel
def _fill_rows(
    rows: Rows,
    codes: np.ndarray,
    parents: np.ndarray,
    order: np.ndarray,
    differs: np.ndarray,
    fields: np.ndarray,
) -> None:
    """`fields` has the field of each row's child level."""
    distinct, count = -1, len(parents)
    for i in range(len(order)):
        row = order[i]
        if differs[i] < count:
            distinct += 1
            order[distinct], differs[distinct] = row, differs[i]
        rows.counts[0, distinct] += 1
        rows.counts[fields[row, WORD], distinct] += 1 << fields[row, SHIFT]
    for position in range(count):
        column, group = codes[parents[position]], 0
        for i in range(index(distinct + 1)):
            group += differs[i] <= position
            rows.codes[position, i], rows.classes[position + 1, i] = column[index(order[i])], group
        for i in range(index(distinct + 1 if rows.lane_bits.shape[1] else 0)):
            lane = rows.first_lane[position] + rows.codes[position, i]
            rows.lane_bits[i, index(lane >> 3)] |= 1 << (lane & 7)


_MOST_LANES = 2048
_MOST_WORDS = 1 << 28
_SPARE_RECORDS = 1 << 22


def rows_for(
    codes: np.ndarray, child: int, parents: np.ndarray, levels: np.ndarray, fields: np.ndarray
) -> Rows:
    """`levels` is by position, and `fields` by the child's level."""
    order, differs = sort_rows(codes, parents, levels)
    count, words = len(parents), int(fields[:, WORD].max()) + 1
    distinct = int(np.count_nonzero(differs < count))
    if distinct * words > _MOST_WORDS:
        raise ValueError(
            f"A column has too many levels ({len(fields):,}) for so many rows. Merge rare levels."
        )
    first_lane = np.concatenate([[0], np.cumsum(levels)])
    lane_bytes = -(-first_lane[-1] // 32) * 4 if first_lane[-1] <= _MOST_LANES else 0
    rows = Rows(
        np.empty((count, distinct), np.uint16),
        np.zeros((count + 1, distinct), np.int32),
        np.zeros((words, distinct), np.int64),
        np.zeros((distinct, lane_bytes), np.uint8),
        first_lane,
    )
    _fill_rows(rows, codes, parents, order, differs, fields.take(codes[child], axis=0))
    return rows


def tables_for_rows(rows: Rows) -> Tables:
    """Room for one full table at each depth, and for as many smaller ones as is cheap."""
    (words, distinct), depths = rows.counts.shape, len(rows.classes)
    room = (distinct + 1) * (depths + 2) + min(3 * distinct * depths, _SPARE_RECORDS // words)
    return Tables(
        keys=np.empty(room, np.int64),
        counts=np.empty((words, room), np.int64),
        spans=np.empty((depths, depths, 2), np.int64),
        top=np.zeros(depths + 1, np.int64),
        dealt_keys=np.empty(distinct, np.int64),
        dealt_counts=np.empty((words, distinct), np.int64),
        cell_counts=np.empty((words, distinct), np.int64),
        live=np.empty(distinct, np.uint8),
        slots=np.empty(distinct, np.int64),
        cursor=np.empty(int(np.diff(rows.first_lane).max(initial=1)) + 1, np.int64),
    )
