"""BIC and AIC for a continuous child in a table that also has discrete columns.

The discrete parents cut the rows into cells, and each cell has its own regression on the p continuous
ones. With q configurations, occupied or not, the score is

    -Σ over cells of (N_j / 2) (ln(2π RSS_j / N_j) + 1) - w q (p + 2).

A cell is degenerate if it has fewer than p + 2 rows, collinear parents or an exact fit. Such a family
scores -inf, and so do its supersets. Only a discrete parent needs a pass over the rows, so those take the
high positions; below them a parent is one step of elimination in each cell, and leaps and bounds apply.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..data.problem import Problem
from ..jit import inlined, kernel, routine
from ..simd import LANES, fma, load, splat, store
from .discrete import parameter_cost
from .gaussian import EXACT_FIT, relevance
from .scorer import Scorer
from .walk import walker

_PARTITION, _ELIMINATED = 0, 1


class Regressions(NamedTuple):
    """Slot 0 is the child, and the continuous positions follow. k counts discrete parents, and p the rest."""

    values: np.ndarray  # [row, slot]
    codes: np.ndarray  # [column, row]
    sources: np.ndarray  # by position: its slot if continuous, or else its column
    levels: np.ndarray  # by position; 0 if continuous
    slots: int
    constant: float
    cost: float  # w
    slopes: np.ndarray  # by depth: p
    chosen: np.ndarray  # by p: the slot of the next continuous parent
    order: np.ndarray  # [k]: the rows, cell after cell
    starts: np.ndarray  # [k]: where each cell begins in `order`
    cells: np.ndarray  # by k
    smallest: np.ndarray  # by k: the rows in the smallest cell
    built: np.ndarray  # the k that `matrices` describes, and up to which p
    first: np.ndarray  # by p: where its cells begin in `matrices`
    matrices: np.ndarray  # [cell, slot, slot]: correlations, given the continuous parents
    configurations: np.ndarray  # by k: q
    scores: np.ndarray  # by depth
    spreads: np.ndarray  # by k: Σ (N_j / 2) ln of the child's variance in the cell
    cursor: np.ndarray  # by level; all zero between uses
    seen: np.ndarray
    work: np.ndarray
    fits: np.ndarray


@routine
def _refine(state: Regressions, k: int, u: int) -> None:
    """Split the cells of partition k by discrete position u."""
    codes, cursor, order, starts = (
        state.codes[state.sources[u]],
        state.cursor,
        state.order[k],
        state.starts[k],
    )
    cells, end, smallest = 0, 0, len(order)
    for cell in range(state.cells[k]):
        rows, distinct = order[starts[cell] : starts[cell + 1]], 0
        for row in rows:
            state.seen[distinct] = codes[row]
            distinct += cursor[codes[row]] == 0
            cursor[codes[row]] += 1
        for level in state.seen[:distinct]:
            smallest = min(smallest, cursor[level])
            cursor[level], end = end, end + cursor[level]
            cells += 1
            state.starts[k + 1, cells] = end
        for row in rows:
            state.order[k + 1, cursor[codes[row]]] = row
            cursor[codes[row]] += 1
        for level in state.seen[:distinct]:
            cursor[level] = 0
    state.cells[k + 1], state.smallest[k + 1] = cells, smallest
    state.configurations[k + 1] = state.configurations[k] * state.levels[u]
    state.built[_PARTITION] = -1


@inlined
def _add_outer(target: np.ndarray, source: np.ndarray, vector: np.ndarray, weight: float, size: int) -> None:
    """target = source + weight vector vectorᵀ, in the lower triangle of the first `size` slots."""
    for i in range(size):
        multiplier, at = splat(vector[i] * weight), i * target.shape[1]
        for j in range(0, i + 1, LANES):
            store(target, at + j, fma(multiplier, load(vector, j), load(source, at + j)))


@routine
def _correlate(state: Regressions, k: int) -> None:
    values, width, mean, row_values = state.values, state.values.shape[1], state.work[0], state.work[1]
    state.spreads[k] = 0.0
    for cell in range(state.cells[k]):
        rows, matrix = state.order[k, state.starts[k, cell] : state.starts[k, cell + 1]], state.matrices[cell]
        origin = values[rows[0]]  # subtracted first, so that a constant leaves exactly zero
        for j in range(0, width, LANES):
            total = splat(0.0)
            for row in rows:
                total = total + (load(values, row * width + j) - load(origin, j))
            store(mean, j, total / splat(float(len(rows))))
            for i in range(state.slots):
                store(matrix, i * width + j, splat(0.0))
        for row in rows:
            for j in range(0, width, LANES):
                store(row_values, j, load(values, row * width + j) - load(origin, j) - load(mean, j))
            _add_outer(matrix, matrix, row_values, 1.0, state.slots)
        state.spreads[k] += len(rows) / 2 * math.log(matrix[0, 0] / len(rows))
        for i in range(state.slots):
            mean[i] = 1 / math.sqrt(matrix[i, i]) if matrix[i, i] > 0 else 0.0
            for j in range(i + 1):
                matrix[i, j] = matrix[i, j] * mean[i] * mean[j]
    state.built[_PARTITION], state.built[_ELIMINATED] = k, 0


@routine
def _catch_up(state: Regressions, k: int, p: int) -> None:
    """Make `matrices` hold partition k given p parents. A zero pivot leaves its cell a residual of zero."""
    if state.built[_PARTITION] != k:
        _correlate(state, k)
    while state.built[_ELIMINATED] < p:
        level = state.built[_ELIMINATED]
        slot = state.chosen[level]
        for cell in range(state.cells[k]):
            source = state.matrices[state.first[level] + cell]
            target = state.matrices[state.first[level + 1] + cell]
            _add_outer(target, source, source[slot], -1 / source[slot, slot], slot)
            if not source[slot, slot] > EXACT_FIT:
                target[0, 0] = 0.0
        state.built[_ELIMINATED] += 1


@inlined
def _before_fit(state: Regressions, k: int, p: int) -> float:
    """The score if the continuous parents explained nothing."""
    return state.constant - state.spreads[k] - state.cost * state.configurations[k] * (p + 2)


@routine
def include(state: Regressions, depth: int, u: int) -> float:
    p = state.slopes[depth] if depth >= 0 else 0
    state.scores[depth + 1] = -math.inf
    if depth >= 0:
        if state.scores[depth] == -math.inf:
            return -math.inf
        if state.levels[u]:
            _refine(state, depth - p, u)
        else:
            state.chosen[p], state.built[_ELIMINATED] = state.sources[u], min(state.built[_ELIMINATED], p)
            p += 1
    state.slopes[depth + 1], k = p, depth + 1 - p
    if state.smallest[k] < p + 2:
        return -math.inf
    _catch_up(state, k, p)
    score = _before_fit(state, k, p)
    for cell in range(state.cells[k]):
        residual = state.matrices[state.first[p] + cell, 0, 0]
        if not residual > EXACT_FIT:
            return -math.inf
        score -= (state.starts[k, cell + 1] - state.starts[k, cell]) / 2 * math.log(residual)
    state.scores[depth + 1] = score
    return score


@inlined
def _fit_prefixes(state: Regressions, matrix: np.ndarray, rows: int, count: int) -> int:
    """Add a cell's -(N_j / 2) ln ρ given slots 1 to u + 1 to fits[u]. Return the first u with no such fit."""
    factor, residual = state.work, matrix[0, 0]
    for u in range(count):
        for j in range(1, u + 2):
            entry = matrix[u + 1, j]
            for i in range(1, j):
                entry -= factor[u + 1, i] * factor[j, i]
            if j == u + 1 and not entry > EXACT_FIT:
                return u
            factor[u + 1, j] = entry * factor[j, j] if j <= u else 1 / math.sqrt(entry)
        cross = matrix[u + 1, 0]
        for i in range(1, u + 1):
            cross -= factor[u + 1, i] * factor[i, 0]
        factor[u + 1, 0] = cross * factor[u + 1, u + 1]
        residual -= factor[u + 1, 0] ** 2
        if not residual > 2 * EXACT_FIT:
            return u
        state.fits[u] -= rows / 2 * math.log(residual - EXACT_FIT)
    return count


@routine
def survey(
    state: Regressions,
    depth: int,
    free: int,
    target: float,
    deeper: bool,
    _: np.ndarray,
    ceilings: np.ndarray,
) -> int:
    """Where positions 0 to u are continuous, no set below P + u fits a cell better than all of them do."""
    p, opened = state.slopes[depth], ~(-1 << free)
    if target == -math.inf:
        return opened
    if state.scores[depth] == -math.inf:
        return 0
    k, bounded = depth - p, 0
    while deeper and bounded < free and not state.levels[bounded]:
        state.fits[bounded] = 0.0
        bounded += 1
    for cell in range(state.cells[k]):
        rows = state.starts[k, cell + 1] - state.starts[k, cell]
        bounded = _fit_prefixes(state, state.matrices[state.first[p] + cell], rows, bounded)
    for u in range(bounded):
        fit = state.fits[u] + 1e-9 * len(state.values)
        ceilings[u] = _before_fit(state, k, p + 2) + fit
        if _before_fit(state, k, p + 1) + fit <= target:
            opened ^= 1 << u
    return opened


_walk = walker(include, survey)


@kernel
def walk_regressions(state: Regressions, *arguments: Any) -> int:
    return _walk(state, *arguments)


class MixedScorer(Scorer):
    """Scores continuous children, whose parents may be of either type."""

    walk = staticmethod(walk_regressions)

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        table = problem.table
        self.levels = np.array([len(levels or ()) for levels in table.levels])
        values = np.array(table.columns, float)
        self.codes = np.where(self.levels[:, None] > 0, values, 0).astype(np.uint16)
        self.exponents = np.frexp(np.abs(values).max(axis=1))[1]
        self.values = np.ldexp(values, -self.exponents[:, None])  # exact, and no square can overflow
        centred = self.values - self.values.mean(axis=1, keepdims=True)
        centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-300)
        self.relevance = relevance(centred @ centred.T, centred.shape[1])

    def rank(self, child: int, options: Sequence[int]) -> list[int]:
        continuous = sorted(
            (u for u in options if not self.levels[u]), key=lambda u: self.relevance[child, u]
        )
        return continuous + sorted((u for u in options if self.levels[u]), key=lambda u: self.levels[u])

    def headroom(self, child: int, baseline: float) -> float:
        """A sound cell holds two distinct values, and leaves part of their gap unexplained."""
        column, rows = self.problem.table.columns[child], self.problem.table.rows
        gaps = np.diff(np.unique(column))
        least = 2 * math.log(gaps.min()) + math.log(EXACT_FIT / rows) if len(gaps) else math.inf
        return max(-rows / 2 * least - baseline, 0.0)

    def seconds_per_set(self) -> float:
        return 2e-7 + 2e-9 * self.problem.table.rows

    def state(self, child: int, parents: Sequence[int]) -> Regressions:
        sources, count = np.array(parents, np.int64), len(parents)
        levels = self.levels[sources]
        own = self.observed(child, self.values[[child, *sources[levels == 0]]])
        (slots, rows), factors = own.shape, int(np.count_nonzero(levels))
        sources[levels == 0] = np.arange(1, slots)
        values = np.zeros((rows, -(-slots // LANES) * LANES))
        values[:, :slots] = own.T
        most = min(math.prod(levels[levels > 0].tolist()), rows + 1)
        first = np.cumsum([0, *(min(most, rows // (p + 2)) for p in range(slots))])
        order, starts = np.zeros((factors + 1, rows), np.int32), np.zeros((factors + 1, most + 1), np.int32)
        cells, smallest, slopes, chosen = np.zeros((4, count + 1), np.int64)
        order[0], starts[0, 1], cells[0], smallest[0] = np.arange(rows), rows, 1, rows
        constant = -rows * ((math.log(2 * math.pi) + 1) / 2 + int(self.exponents[child]) * math.log(2))
        codes = np.ascontiguousarray(self.observed(child, self.codes))
        cost = parameter_cost(str(self.problem.scoring.score), rows)
        return Regressions._make(
            [
                *(values, codes, sources, levels, slots, constant, cost, slopes, chosen),
                *(order, starts, cells, smallest, np.full(2, -1), first),
                np.empty((first[-1], slots, values.shape[1])),
                *np.ones((3, count + 1)),
                *np.zeros((2, self.levels.max() + 1), np.int64),
                np.zeros((slots + 1, values.shape[1])),
                np.empty(slots),
            ]
        )
