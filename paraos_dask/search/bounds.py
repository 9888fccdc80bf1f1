"""Upper bounds on the gain that the variables outside a subset can still bring.

An estimate splits the variables into groups. A group's pattern table holds the best gain of each of its
subsets when that comes after all other variables (Yuan and Malone 2013). Summing over the groups drops
only the ban on cycles between groups, so the sum is an upper bound.

Cluster duals charge for those cycles. Every cluster C has a member with no parent in C. So paying y_C to
each such member, and taking y_C back once for each cluster that is wholly to come, lowers no network's
gain for any y ≥ 0 (Jaakkola et al. 2010). The arithmetic is exact, however the duals were rounded.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..jit import inlined, kernel
from ..lattice.subsets import restrict
from ..simd import lowest_bit
from .candidates import Candidates
from .dense import solve_block

NO_CLUSTERS = np.empty(0, np.int64)
EMPTY_SET = (np.zeros(1, np.int64), np.zeros(1, np.int64), np.zeros(1, np.uint8))  # as (subset, Q, sink)


class Bounds(NamedTuple):
    """Several estimates, of which the least counts."""

    tables: np.ndarray  # every group's pattern table, end to end
    offsets: np.ndarray  # by group: where its table starts
    owners: np.ndarray  # by group: its estimate
    groups: np.ndarray  # [estimate, variable]: the variable's group
    bits: np.ndarray  # [estimate, variable]: the variable's bit in the index of that table
    clusters: np.ndarray
    duals: np.ndarray  # [estimate, cluster]


class Estimate(NamedTuple):
    """Groups, their tables, and the dual that was paid for each cluster."""

    groups: Sequence[Sequence[int]]
    tables: Sequence[np.ndarray]
    duals: np.ndarray


def bounds_from(estimates: Sequence[Estimate], clusters: np.ndarray) -> Bounds:
    variables = sum(map(len, estimates[0].groups))
    groups, bits = np.empty((2, len(estimates), variables), np.int64)
    owners: list[int] = []
    for number, estimate in enumerate(estimates):
        for group in estimate.groups:
            groups[number, group], bits[number, group] = len(owners), 1 << np.arange(len(group))
            owners.append(number)
    tables = [table for estimate in estimates for table in estimate.tables]
    offsets = np.cumsum([0, *map(len, tables[:-1])])
    duals = np.array([estimate.duals for estimate in estimates], np.int64)
    return Bounds(np.concatenate(tables), offsets, np.array(owners), groups, bits, clusters, duals)


@kernel
def _with_payments(candidates: Candidates, clusters: np.ndarray, duals: np.ndarray) -> np.ndarray:
    gains = candidates.gains.copy()
    for variable in range(len(candidates.start) - 1):
        for c in range(len(clusters)):
            if clusters[c] >> variable & 1:
                cluster, dual = clusters[c], duals[c]
                for i in range(
                    np.uint64(candidates.start[variable]), np.uint64(candidates.start[variable + 1])
                ):
                    gains[i] += dual if candidates.masks[i] & cluster == 0 else 0
    return gains


def paid(candidates: Candidates, clusters: np.ndarray, duals: np.ndarray) -> Candidates:
    """The candidates with the dual of each cluster added where they have no parent in it."""
    if not duals.any():
        return candidates
    return candidates._replace(gains=_with_payments(candidates, clusters, duals))


@kernel
def _unbeaten(masks: np.ndarray, bits: int) -> np.ndarray:
    """The places of the masks, listed best first, but for most of those that follow a subset of theirs."""
    seen, kept, count = np.zeros((1 << bits >> 6) + 1, np.int64), np.empty(len(masks), np.int64), 0
    for i in range(len(masks)):
        mask = rest = masks[i]
        beaten = seen[np.uint64(mask >> 6)] >> (mask & 63)
        while rest:
            smaller = mask ^ (rest & -rest)
            beaten |= seen[np.uint64(smaller >> 6)] >> (smaller & 63)
            rest &= rest - 1
        seen[np.uint64(mask >> 6)] |= 1 << (mask & 63)
        kept[count] = i
        count += ~beaten & 1
        if mask == 0:
            break
    return kept[:count]


def pattern_table(ranked: Candidates, group: Sequence[int], stop: np.ndarray) -> np.ndarray:
    """The best gain of each subset of the group, with every other variable free as a parent.

    The candidates are sorted by gain.
    """
    lists = []
    for masks, gains in map(ranked.of, group):
        within = restrict(masks, group)
        kept = _unbeaten(within, len(group))
        lists.append((within[kept], gains[kept]))
    alone = Candidates.join(lists).by_mask()
    return solve_block(alone, 0, len(group), {}, EMPTY_SET, stop, backward=True)[0]


@inlined
def estimate_rest(bounds: Bounds, rest: int, indices: np.ndarray, totals: np.ndarray) -> int:
    """The bound for the variables `rest`. Leaves each group's table index and each estimate's value."""
    for group in range(len(indices)):
        indices[group] = bounds.offsets[group]
    for estimate in range(len(totals)):
        total, left = 0, rest
        while left:
            variable = lowest_bit(left)
            left &= left - 1
            indices[np.uint64(bounds.groups[estimate, variable])] += bounds.bits[estimate, variable]
        for c in range(len(bounds.clusters)):
            total -= bounds.duals[estimate, c] if bounds.clusters[c] & ~rest == 0 else 0
        totals[estimate] = total
    for group in range(len(indices)):
        totals[bounds.owners[group]] += bounds.tables[np.uint64(indices[group])]
    least = totals[0]
    for estimate in range(1, len(totals)):
        least = min(least, totals[estimate])
    return least


@inlined
def table_drop(bounds: Bounds, estimate: int, variable: int, indices: np.ndarray) -> int:
    """How far an estimate's tables fall when the variable leaves the rest that `indices` describes."""
    index = indices[np.uint64(bounds.groups[estimate, variable])]
    return bounds.tables[np.uint64(index)] - bounds.tables[np.uint64(index - bounds.bits[estimate, variable])]


@kernel
def estimate_after(bounds: Bounds, subsets: np.ndarray) -> np.ndarray:
    """The bound on what the variables outside each subset can add."""
    everyone = ~(-2 << (bounds.groups.shape[1] - 1))
    indices, totals = np.empty(len(bounds.offsets), np.int64), np.empty(len(bounds.groups), np.int64)
    result = np.empty(len(subsets), np.int64)
    for i in range(len(subsets)):
        result[i] = estimate_rest(bounds, everyone & ~subsets[i], indices, totals)
    return result


def viable(candidates: Candidates, estimate: Estimate, clusters: np.ndarray, target: int) -> np.ndarray:
    """Whether each candidate may be part of a network that gains `target`: the test by reduced cost.

    The rest of the candidate's group gains at most its table's entry for the group without that variable.
    """
    total = sum(int(table[(1 << len(group)) - 1]) for group, table in zip(*estimate[:2], strict=True))
    floors = np.empty(candidates.variables, np.int64)
    for group, table in zip(*estimate[:2], strict=True):
        whole = (1 << len(group)) - 1
        others = total - int(table[whole]) - int(estimate.duals.sum())
        floors[group] = target - others - table[whole ^ 1 << np.arange(len(group))]
    if floors.max() <= 0:
        return np.ones(len(candidates.gains), bool)
    return paid(candidates, clusters, estimate.duals).gains >= np.repeat(floors, np.diff(candidates.start))
