"""BNRC on many rows: block elimination over each column's features, at a cost that ignores the rows.

Let F_i be the features of position i times √g, with y as a last column. Block (i, j) at a depth is
F_iᵀ C⁻¹ F_j, plus the identity on the features where i = j. Factorising block (u, u) gives what parent u
adds to ln det C, and the new q as its last pivot. One depth further, each block (i, j) has lost W_i W_jᵀ,
where the *panel* W_i is block (i, u) L⁻ᵀ.

Bounds spare most blocks, so each is computed when first needed, and kept in a cache of fixed size.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..jit import inlined, kernel, routine
from ..simd import LANES, fma, load, log, splat, sqrt, store
from .bnrc_bounds import Evidence, bound_fits, ceiling, score_at
from .bnrc_tiles import Arena, factorise, log_root_determinant, solve, subtract
from .walk import walker


class FeatureSpace(NamedTuple):
    """The arena holds the cache, then a panel for each depth and position, the parent's own being L."""

    evidence: Evidence
    room: Arena
    gram: np.ndarray  # [column, column, feature, feature], where the last feature is zero
    cross: np.ndarray  # [column, feature]: the products with y
    squares: float  # yᵀy
    columns: np.ndarray  # by position
    parents: np.ndarray  # by depth: the position that was included last
    epochs: np.ndarray  # by depth: a number that no other parent set has had; the last entry counts them
    cached: np.ndarray  # by slot: the epoch, i and j of its block
    panels: np.ndarray  # [depth, position]: the epoch of its panel
    costs: np.ndarray  # by position: what it costs as the first to join P


@inlined
def _offset(state: FeatureSpace, matrix: int) -> int:
    return matrix * state.room.width * state.room.stride


@inlined
def _panel(state: FeatureSpace, depth: int, i: int) -> int:
    return _offset(state, len(state.cached) + (depth - 1) * len(state.columns) + i)


@inlined
def _slot(state: FeatureSpace, depth: int, i: int, j: int) -> int:
    """Where the cache keeps a block. Slot 0 is for those that will not be needed again."""
    count = len(state.columns)
    return 1 + (depth * (count * (count + 1) // 2) + j * (j + 1) // 2 + i) % (len(state.cached) - 1)


@inlined
def _key(state: FeatureSpace, depth: int, i: int, j: int) -> int:
    return state.epochs[depth] << 12 | i << 6 | j


@routine
def _assemble(state: FeatureSpace, target: int, i: int, j: int) -> None:
    room, last = state.room, state.room.width - 1
    gram, down, across = state.gram[state.columns[i], state.columns[j]], room.stride, LANES
    for group in range(0, len(state.evidence.grid), LANES):
        base, g = target + group // LANES * room.span, load(state.evidence.grid, group)
        root = sqrt(g)
        for a in range(last):
            for b in range(last):
                entry = fma(g, splat(gram[a, b]), splat(1.0 if i == j and a == b else 0.0))
                store(room.memory, base + a * down + b * across, entry)
            store(
                room.memory, base + a * down + last * across, root * splat(state.cross[state.columns[i], a])
            )
            store(
                room.memory, base + last * down + a * across, root * splat(state.cross[state.columns[j], a])
            )
        store(room.memory, base + last * (down + across), splat(state.squares))


@routine
def _block(state: FeatureSpace, depth: int, i: int, j: int, lasting: int) -> int:
    """The offset of block (i, j), for i ≤ j whose panels are ready. Depths up to `lasting` are cached."""
    level = min(depth, lasting)
    while level > 0 and state.cached[_slot(state, level, i, j)] != _key(state, level, i, j):
        level -= 1
    slot = _slot(state, level, i, j)
    if state.cached[slot] != _key(state, level, i, j):
        _assemble(state, _offset(state, slot), i, j)
        state.cached[slot] = _key(state, 0, i, j)
    while level < depth:
        level += 1
        source, slot = slot, _slot(state, level, i, j) if level <= lasting else 0
        left, right = _panel(state, level, i), _panel(state, level, j)
        subtract(state.room, _offset(state, slot), _offset(state, source), left, right, state.room.width)
        state.cached[slot] = _key(state, level, i, j)
    return _offset(state, slot)


@routine
def _eliminate(state: FeatureSpace, depth: int, u: int, lasting: int) -> None:
    """Make depth + 1 describe depth plus parent u."""
    room, evidence, lanes = state.room, state.evidence, len(state.evidence.grid)
    for level in range(1, depth + 1):
        if state.panels[level, u] != state.epochs[level]:
            parent = state.parents[level]
            block = _block(state, level - 1, min(u, parent), max(u, parent), lasting)
            solve(room, _panel(state, level, u), block, u > parent, _panel(state, level, parent), room.width)
            state.panels[level, u] = state.epochs[level]
    factor = _panel(state, depth + 1, u)
    factorise(room, factor, _block(state, depth, u, u, lasting))
    state.epochs[-1] += 1
    state.parents[depth + 1], state.epochs[depth + 1] = u, state.epochs[-1]
    for group in range(0, lanes, LANES):
        base, at = factor + group // LANES * room.span, depth * lanes + group
        inverse_root = load(room.memory, base + (room.width - 1) * (room.stride + LANES))
        store(evidence.fits, at + lanes, splat(2 * evidence.half) * log(inverse_root))
        cost = log_root_determinant(room, base) + splat(1.0)
        store(evidence.volumes, at + lanes, load(evidence.volumes, at) + cost)


@routine
def include(state: FeatureSpace, depth: int, u: int) -> float:
    if depth < 0:
        for lane in range(len(state.evidence.grid)):
            state.evidence.fits[0, lane] = -state.evidence.half * math.log(state.squares)
    else:
        _eliminate(state, depth, u, depth)
    return score_at(state.evidence, depth + 1)


@inlined
def _weigh(state: FeatureSpace, depth: int, u: int) -> None:
    """Record the cost and pull of u, which has just been included."""
    room, evidence, lanes = state.room, state.evidence, len(state.evidence.grid)
    border = _block(state, depth, u, u, depth) + (room.width - 1) * room.stride
    for group in range(0, lanes, LANES):
        base, at, total = border + group // LANES * room.span, depth * lanes + group, splat(0.0)
        for a in range(room.width - 1):
            entry = load(room.memory, base + a * LANES)
            total = fma(entry, entry, total)
        q = load(room.memory, base + (room.width - 1) * LANES)
        store(evidence.pulls, u * lanes + group, splat(evidence.half) * total / q)
        store(state.costs, u * lanes + group, load(evidence.volumes, at + lanes) - load(evidence.volumes, at))


@inlined
def _tighten(state: FeatureSpace, depth: int, u: int) -> None:
    """Leaps and bounds: no set below P + u fits better than P + {0, ..., u}, which is at depth + u + 1.

    Such a set holds u and some lower w. Submodularity prices the two in either order.
    """
    evidence, volumes = state.evidence, state.evidence.volumes
    for lane in range(evidence.size):
        after = before = math.inf
        for w in range(u):
            after = min(after, evidence.least_costs[w, lane])
            before = min(before, state.costs[w, lane])
        before += volumes[depth + u + 1, lane] - volumes[depth + u, lane] - state.costs[u, lane]
        fit = evidence.fits[depth + u + 1, lane] - max(after, before)
        evidence.below[depth, u, lane] = min(evidence.below[depth, u, lane], fit)


@routine
def survey(
    state: FeatureSpace,
    depth: int,
    free: int,
    target: float,
    deeper: bool,
    scores: np.ndarray,
    ceilings: np.ndarray,
) -> int:
    if target == -math.inf:
        return ~(-1 << free)
    evidence = state.evidence
    for u in range(free - 1, -1, -1):
        scores[u] = include(state, depth, u)
        _weigh(state, depth, u)
    bound_fits(evidence, depth, free, depth, 0.0)
    opened, prefix, hopeful = 0, 0, True
    for u in range(free):
        ceilings[u] = (
            ceiling(evidence, depth, evidence.below[depth, u], state.costs[u]) if deeper else -math.inf
        )
        if hopeful and ceilings[u] > target:
            while prefix < u:
                prefix += 1
                _eliminate(state, depth + prefix, prefix, depth)
            _tighten(state, depth, u)
            ceilings[u] = ceiling(evidence, depth, evidence.below[depth, u], state.costs[u])
            hopeful = ceilings[u] <= target
        if max(scores[u], ceilings[u]) > target:
            opened |= 1 << u
    return opened


_walk = walker(include, survey)


@kernel
def walk_features(state: FeatureSpace, *arguments: Any) -> int:
    return _walk(state, *arguments)
