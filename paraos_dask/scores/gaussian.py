"""BIC, AIC and BGe on continuous columns.

Each is a function of one matrix R, scaled to a unit diagonal. With p parents P and residual variance
ρ = R[v, v] - R[v, P] R[P, P]⁻¹ R[P, v], the score is

    base[p] - slope[p] ln ρ - Σ over P of (spread ln pivot + size[u]),

where the pivots are those of eliminating P, and the sum is zero except for BGe. Adding a parent is one
step of elimination, whatever the number of rows.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..data.problem import Problem
from ..jit import inlined, kernel
from ..simd import LANES, fma, load, splat, store
from .discrete import parameter_cost
from .scorer import Scorer
from .walk import walker

EXACT_FIT = 1e-13  # a variance that has shrunk this far is rounding error


class Elimination(NamedTuple):
    """R given the parents at each depth. Index 0 is the child, and u + 1 is position u."""

    matrices: np.ndarray  # [depth, row, column]
    volume: np.ndarray  # by depth: the sum over P
    base: np.ndarray  # by number of parents; -inf from where the family would fit exactly
    slope: np.ndarray
    spread: float
    size: np.ndarray  # by position
    least_volume: np.ndarray  # [f, j]: the least that j more parents below position f add to the sum
    tiny: float  # a pivot or residual variance that counts as zero
    factor: np.ndarray


@inlined
def _score(state: Elimination, parents: int, residual: float, volume: float) -> float:
    if not residual > state.tiny:
        return -math.inf
    return state.base[parents] - state.slope[parents] * math.log(residual) - volume


@inlined
def _volume_with(state: Elimination, depth: int, u: int, pivot: float) -> float:
    if not pivot > state.tiny:
        return math.inf
    return state.volume[depth] + (state.spread * math.log(pivot) + state.size[u] if state.spread else 0.0)


@inlined
def include(state: Elimination, depth: int, u: int) -> float:
    if depth < 0:
        return _score(state, 0, state.matrices[0, 0, 0], 0.0)
    matrices, width = state.matrices, state.matrices.shape[2]
    source = depth * matrices.shape[1] * width
    target, pivot_row = source + matrices.shape[1] * width, source + (u + 1) * width
    pivot = matrices[depth, u + 1, u + 1]
    inverse = -1.0 / pivot
    for row in range(u + 1):
        multiplier = splat(matrices[depth, u + 1, row] * inverse)
        for column in range(0, row + 1, LANES):
            entry = load(matrices, source + row * width + column)
            store(
                matrices,
                target + row * width + column,
                fma(multiplier, load(matrices, pivot_row + column), entry),
            )
    state.volume[depth + 1] = _volume_with(state, depth, u, pivot)
    return _score(state, depth + 1, matrices[depth + 1, 0, 0], state.volume[depth + 1])


@inlined
def _first_open(state: Elimination, depth: int, free: int, target: float) -> int:
    """The first u at which P + {0, ..., u} explains enough that a set within it might beat `target`.

    No subset has a smaller residual (the leaps and bounds of Furnival and Wilson 1974).
    """
    needed = -math.inf
    for more in range(1, (free if state.spread else 1) + 1):
        best_case = state.base[depth + more] - state.volume[depth] - state.least_volume[free, more]
        needed = max(needed, (best_case - target) / state.slope[depth + more])
    needed = math.exp(needed) * (1 + 1e-9)
    matrix, factor = state.matrices[depth], state.factor
    residual = matrix[0, 0]
    for u in range(free):
        # Row u of an LDLᵀ factorisation, with the child as column 0 and 1 / D on the diagonal.
        pivot, cross = matrix[u + 1, u + 1], matrix[u + 1, 0]
        for j in range(1, u + 1):
            entry = matrix[u + 1, j]
            for i in range(1, j):
                entry -= factor[0, i] * factor[j, i]
            factor[0, j], factor[u + 1, j] = entry, entry * factor[j, j]
            pivot -= entry * factor[u + 1, j]
            cross -= factor[u + 1, j] * factor[j, 0]
        factor[u + 1, u + 1], factor[u + 1, 0] = 1.0 / pivot, cross
        residual -= cross * cross * factor[u + 1, u + 1]
        if residual <= needed or not pivot > state.tiny:
            return u
    return free


@inlined
def survey(
    state: Elimination, depth: int, free: int, target: float, deeper: bool, scores: np.ndarray, _: np.ndarray
) -> int:
    matrix = state.matrices[depth]
    if state.base[depth + 1] == -math.inf or state.volume[depth] == math.inf or not matrix[0, 0] > state.tiny:
        return 0
    first = _first_open(state, depth, free, target) if deeper and target > -math.inf else 0
    for u in range(first, free if not deeper else min(free, 1)):
        pivot, cross = matrix[u + 1, u + 1], matrix[u + 1, 0]
        residual = matrix[0, 0] - cross * cross / pivot
        scores[u] = _score(state, depth + 1, residual, _volume_with(state, depth, u, pivot))
    return ~(-1 << free) & -1 << first


_walk = walker(include, survey)


@kernel
def walk_elimination(state: Elimination, *arguments: Any) -> int:
    return _walk(state, *arguments)


def relevance(matrix: np.ndarray, rows: int) -> np.ndarray:
    """[u, v]: the mean size of the partial correlation of two columns, given random sets of the others."""
    count = len(matrix)
    given = np.random.default_rng(0).random((4 * count + 32, count)) < min(0.4, rows / count / 3)
    among = matrix * given[:, None] * given[:, :, None] + (~given + 1e-9)[:, None] * np.eye(count)
    across = matrix * given[:, :, None]
    residuals = matrix - across.swapaxes(1, 2) @ np.linalg.solve(among, across)
    inverse_lengths = ~given / np.sqrt(np.maximum(residuals.diagonal(0, 1, 2), 1e-12))
    sizes = np.abs(residuals) * inverse_lengths[:, None] * inverse_lengths[:, :, None]
    return sizes.sum(axis=0) / np.maximum((~given).T.astype(float) @ ~given, 1)


class _Moments(NamedTuple):
    matrix: np.ndarray  # R, with a unit diagonal
    log_scales: np.ndarray  # the logarithm of R's own diagonal
    rows: int
    least_residuals: np.ndarray  # by column: its residual variance given all others


class GaussianScorer(Scorer):
    """Scores continuous children of continuous parents."""

    walk = staticmethod(walk_elimination)

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.name = str(problem.scoring.score)
        self.values = np.array(problem.table.columns, float)
        self.variables = int((np.ptp(self.values, axis=1) > 0).sum())
        self._all_rows = self._moments_of(self.values)

    @cached_property
    def _relevance(self) -> np.ndarray:
        return relevance(self._all_rows.matrix, self._all_rows.rows)

    def _moments_of(self, values: np.ndarray) -> _Moments:
        centred = values - values[:, :1]  # exact for a constant column, and near it for a large offset
        centred -= centred.mean(axis=1, keepdims=True)
        units = np.ones(len(values)) if self.name == "bge" else np.abs(centred).max(axis=1)
        units[units == 0] = 1.0
        centred /= units[:, None]
        matrix = centred @ centred.T
        if self.name == "bge":
            matrix += 0.5 * np.eye(len(matrix))  # T = t I, with t = α_μ (α_w - n - 1) / (α_μ + 1)
        lengths = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1.0))
        matrix = matrix / lengths / lengths[:, None]
        sizes, axes = np.linalg.eigh(matrix + np.diag(matrix.diagonal() == 0))
        if self.name == "bge" and sizes[0] < 1e-12:
            raise ValueError("BGe's prior is lost to rounding in such large units. Standardise the columns.")
        least = 1 / (axes**2 / np.maximum(sizes - 1e-14, 1e-30)).sum(axis=1)
        return _Moments(matrix, 2 * np.log(lengths * units), values.shape[1], least)

    def _moments(self, child: int) -> _Moments:
        if self.problem.constraints.observed[child] is None:
            return self._all_rows
        return self._moments_of(self.observed(child, self.values))

    def rank(self, child: int, options: Sequence[int]) -> list[int]:
        return sorted(options, key=self._relevance[child].tolist().__getitem__)

    def headroom(self, child: int, baseline: float) -> float:
        moments = self._moments(child)
        if self.name == "bge":
            return (moments.rows + self.variables + 2) * max(16.0, moments.log_scales[child] + 1) + abs(
                baseline
            )
        return moments.rows / 2 * (1 - math.log(max(moments.least_residuals[child], EXACT_FIT)))

    def seconds_per_set(self) -> float:
        return 5e-8

    def state(self, child: int, parents: Sequence[int]) -> Elimination:
        moments, count = self._moments(child), len(parents)
        columns = np.array([child, *parents])
        matrices = np.zeros((count + 1, count + 1, (count + LANES) // LANES * LANES))
        matrices[0, :, : count + 1] = moments.matrix[columns[:, None], columns]
        rows, p = moments.rows, np.arange(count + 2)
        size, least_volume = np.zeros(count), np.zeros((count + 1, count + 1))
        if self.name == "bge":
            slope = (rows + p + 3) / 2
            base = np.array([math.lgamma(s) - math.lgamma(s - rows / 2) for s in slope])
            base += (p + 1.5) * math.log(0.5) - rows / 2 * math.log(math.pi) - 0.5 * math.log(rows + 1)
            spread, tiny, size = 0.5, 0.0, 0.5 * moments.log_scales[columns[1:]]
            # A pivot is least when every other parent has been eliminated.
            least = size - 0.5 * np.log(np.linalg.inv(matrices[0, 1:, 1 : count + 1]).diagonal()) - 1e-6
            for free in range(1, count + 1):
                least_volume[free, 1 : free + 1] = np.cumsum(np.sort(least[:free]))
        else:
            slope = np.full(count + 2, rows / 2)
            base = -slope * (math.log(2 * math.pi / rows) + 1) - parameter_cost(self.name, rows) * (p + 2)
            base[p > rows - 2] = -np.inf
            spread, tiny = 0.0, EXACT_FIT
        base -= slope * moments.log_scales[child]
        volume, factor = np.zeros(count + 1), np.empty((count + 1, count + 1))
        return Elimination(matrices, volume, base, slope, spread, size, least_volume, tiny, factor)
