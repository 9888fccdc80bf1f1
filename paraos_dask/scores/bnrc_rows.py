"""BNRC on few rows: factorise the N x N matrix C itself, bordered by y."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..jit import inlined, kernel, routine
from ..simd import LANES, fma, load, log, splat, store
from .bnrc_bounds import Evidence, bound_fits, ceiling, score_at
from .bnrc_tiles import TILE, Arena, factorise, less, log_root_determinant
from .walk import walker

SHARE = 0.55  # of each free position in the anchor; any is exact, and about half prunes best


class RowSpace(NamedTuple):
    """Rows are padded with zeros to the arena's width, whose last row is for y."""

    evidence: Evidence
    room: Arena  # the factor of the latest matrix
    y: np.ndarray
    columns: np.ndarray  # by position
    features: np.ndarray  # [column, row, feature]
    kernels: np.ndarray  # [column, row, row]
    sums: np.ndarray  # [depth, row, row]: Σ K
    prefixes: np.ndarray  # [f, row, row]: Σ K over the positions below f
    parents: np.ndarray  # by depth: the position that was included last
    surveyed: np.ndarray  # by depth: how many positions have a bound in `evidence.below`
    residuals: np.ndarray  # by lane: q of the latest matrix
    nothing: np.ndarray  # by lane: zero


@routine
def _factorise_with(state: RowSpace, total: np.ndarray, depth: int) -> None:
    """Factorise I + g total, and record its terms at this depth."""
    evidence, room = state.evidence, state.room
    memory, last, lanes = room.memory, room.width - 1, len(evidence.grid)
    for group in range(0, lanes, LANES):
        base, g = group // LANES * room.span, load(evidence.grid, group)
        for i in range(last):
            row = base + i * room.stride
            for j in range(0, i + 1, TILE):
                for k in range(j, j + TILE):
                    store(memory, row + k * LANES, g * splat(total[i, k]))
            store(memory, row + i * LANES, fma(g, splat(total[i, i]), splat(1.0)))
            store(memory, base + last * room.stride + i * LANES, splat(state.y[i]))
        store(memory, base + last * (room.stride + LANES), splat(2.0 * last))  # anything above yᵀy
    factorise(room, 0, 0)
    for group in range(0, lanes, LANES):
        base, q = group // LANES * room.span, splat(0.0)
        for i in range(last):
            entry = load(memory, base + last * room.stride + i * LANES)
            q = fma(entry, entry, q)
        store(state.residuals, group, q)
        store(evidence.fits, depth * lanes + group, splat(-evidence.half) * log(q))
        store(evidence.volumes, depth * lanes + group, log_root_determinant(room, base) + splat(1.0 * depth))


@inlined
def _add(total: np.ndarray, before: np.ndarray, share: float, added: np.ndarray) -> None:
    for i in range(total.shape[0]):
        for at in range(i * total.shape[1], i * total.shape[1] + i + 1, LANES):
            store(total, at, fma(splat(share), load(added, at), load(before, at)))


@routine
def include(state: RowSpace, depth: int, u: int) -> float:
    if depth >= 0:
        _add(state.sums[depth + 1], state.sums[depth], 1.0, state.kernels[state.columns[u]])
    state.parents[depth + 1], state.surveyed[depth + 1] = u, 0
    _factorise_with(state, state.sums[depth + 1], depth + 1)
    return score_at(state.evidence, depth + 1)


@inlined
def _substitute_back(room: Arena, base: int) -> int:
    """Turn the factor's last row, L⁻¹y, into C⁻¹y, and return its offset."""
    memory, z = room.memory, base + (room.width - 1) * room.stride
    for i in range(room.width - 2, -1, -1):
        row = base + i * room.stride
        entry = load(memory, z + i * LANES) * load(memory, row + i * LANES)
        store(memory, z + i * LANES, entry)
        for j in range(0, i * LANES, LANES):
            store(memory, z + j, less(load(memory, z + j), entry, load(memory, row + j)))
    return z


@inlined
def _squared_projection(room: Arena, z: int, features: np.ndarray) -> Any:
    """zᵀKz."""
    total = splat(0.0)
    for k in range(0, features.shape[1], TILE):
        a = b = c = d = splat(0.0)
        for i in range(room.width - 1):
            entry = load(room.memory, z + i * LANES)
            a, b = fma(entry, splat(features[i, k]), a), fma(entry, splat(features[i, k + 1]), b)
            c, d = fma(entry, splat(features[i, k + 2]), c), fma(entry, splat(features[i, k + 3]), d)
        total = total + (a * a + b * b) + (c * c + d * d)
    return total


@routine
def survey(
    state: RowSpace, depth: int, free: int, target: float, deeper: bool, _: np.ndarray, ceilings: np.ndarray
) -> int:
    """Bound every child from one anchor, which holds a share of each free position."""
    if target == -math.inf:
        return ~(-1 << free)
    evidence, lanes, newest = state.evidence, len(state.evidence.grid), state.parents[depth]
    inherited = depth > 0 and newest < state.surveyed[depth - 1]
    if inherited and ceiling(evidence, depth, evidence.below[depth - 1, newest], state.nothing) <= target:
        return 0  # the parent's anchor is enough, now that this set's determinant is known
    _add(state.sums[depth + 1], state.sums[depth], SHARE, state.prefixes[free])
    _factorise_with(state, state.sums[depth + 1], depth + 1)
    for group in range(0, lanes, LANES):
        z = _substitute_back(state.room, group // LANES * state.room.span)
        scale = splat(evidence.half) * load(evidence.grid, group) / load(state.residuals, group)
        for u in range(free):
            pull = scale * _squared_projection(state.room, z, state.features[state.columns[u]])
            store(evidence.pulls, u * lanes + group, pull)
    bound_fits(evidence, depth, free, depth + 1, SHARE)
    state.surveyed[depth], opened = free, 0
    for u in range(free):
        costs = evidence.least_costs[u]
        ceilings[u] = ceiling(evidence, depth, evidence.below[depth, u], costs) if deeper else -math.inf
        if ceilings[u] > target or ceiling(evidence, depth, evidence.alone[u], costs) > target:
            opened |= 1 << u
    return opened


_walk = walker(include, survey)


@kernel
def walk_rows(state: RowSpace, *arguments: Any) -> int:
    return _walk(state, *arguments)
