"""BNRC: the evidence for a B-spline additive model (the paper's Appendix A.1), under conjugate priors.

For parents P and prior scale g, let C = I + g Σ K over P, where K = F Fᵀ for a column's features F. Then

    ln p(y | P, g) = ln Γ((N-1)/2) - ((N-1)/2) ln π - ½ ln N - ½ ln det C - ((N-1)/2) ln yᵀC⁻¹y,

and the score is the logarithm of its mean over a grid of g, less |P| + 1. Under interventions a child is
scored as if its own rows were the whole table: they alone fix the standardisation and the knots.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..data.problem import Problem
from ..simd import LANES
from .bnrc_blocks import FeatureSpace, walk_features
from .bnrc_bounds import evidence
from .bnrc_rows import RowSpace, walk_rows
from .bnrc_tiles import arena, padded
from .scorer import Scorer
from .splines import b_splines, expand

FEW_ROWS = 67  # up to here it is cheaper to factorise C than to eliminate features
CACHE_BYTES = 48 << 20
_ROWS_AT_ONCE = 2048
_RANKING_FEATURES = 8


class _Design:
    """The features of every column on one set of rows, strongest first within each column."""

    def __init__(self, values: np.ndarray, splines: int, grid: np.ndarray) -> None:
        (count, self.rows), self.width = values.shape, padded(splines)
        self.varies = (values != values[:, :1]).any(axis=1)
        self._values, self._splines = values, splines
        self._recipes = {int(v): self._recipe(values[v]) for v in np.flatnonzero(self.varies)}
        gram = np.zeros((count * self.width,) * 2)
        for start in range(0, self.rows, _ROWS_AT_ONCE):
            flat = self._features(start, start + _ROWS_AT_ONCE).reshape(-1, len(gram))
            gram += flat.T @ flat
        self.gram = np.ascontiguousarray(gram.reshape(count, self.width, count, self.width).swapaxes(1, 2))
        self.least_costs = self._least_costs(gram, grid)
        if self.rows <= FEW_ROWS:
            height = padded(self.rows + 1)
            self.features = np.zeros((count, padded(height, LANES), self.width))
            self.features[:, : self.rows] = self._features(0, self.rows).swapaxes(0, 1)
            self.kernels = self.features[:, :height] @ self.features.swapaxes(1, 2)

    def _recipe(self, column: np.ndarray) -> tuple[float, float, np.ndarray]:
        """The column's range, and the matrix that turns its B-splines into x and the principal axes of Z."""
        features, matrix = expand(column, self._splines)
        matrix[:, 1:] = matrix[:, 1:] @ np.linalg.eigh(features[:, 1:].T @ features[:, 1:])[1][:, ::-1]
        return column.min(), column.max(), matrix

    def _features(self, start: int, end: int) -> np.ndarray:
        values = self._values[:, start:end]
        features = np.zeros((values.shape[1], len(values), self.width))
        for v, (low, high, matrix) in self._recipes.items():
            features[:, v, : self._splines - 1] = b_splines(values[v], low, high, self._splines) @ matrix
        return features

    def _least_costs(self, gram: np.ndarray, grid: np.ndarray) -> np.ndarray:
        """[column, g]: 1 plus what the column adds to ½ ln det C when all the others are parents."""
        if self.rows <= min(len(gram), _ROWS_AT_ONCE):
            flat = self._features(0, self.rows).reshape(self.rows, len(gram))
            sizes, axes = np.linalg.eigh(flat @ flat.T)
            loadings = flat.T @ axes
        else:
            sizes, axes = np.linalg.eigh(gram)
            loadings = axes * np.sqrt(np.abs(sizes))
        loadings = loadings.reshape(len(self.gram), self.width, len(sizes))
        costs = np.empty((len(self.gram), len(grid)))
        for lane, g in enumerate(grid):
            leverage = loadings / (1 / g + np.abs(sizes)) @ loadings.swapaxes(1, 2)
            costs[:, lane] = 1 - 0.5 * np.log(1 + 1e-7 - np.linalg.eigvalsh(leverage)).sum(axis=1)
        return costs


def _stepwise(design: _Design, child: int, options: list[int], g: float, strongest: bool) -> Iterator[int]:
    """The options, each time the one that raises the evidence most, or else the one that fits least.

    Only an order is at stake, so one g and the leading features will do.
    """
    count, k = len(options), min(_RANKING_FEATURES, design.width)
    gram = g * design.gram[:, :, :k, :k][np.ix_(options, options)].swapaxes(1, 2).reshape(count, k, -1)
    own = np.eye(k) + g * design.gram[options, options, :k, :k]
    cross = math.sqrt(g) * design.gram[options, child, :k, :1]
    q, panels, left = float(design.rows), np.zeros((0, count * k)), list(range(count))
    while left:
        factors = np.linalg.cholesky(own[left])
        explained = np.linalg.solve(factors, cross[left])
        residuals = np.maximum(q - (explained**2).sum(axis=(1, 2)), 1e-12)
        losses = np.log(factors.diagonal(0, 1, 2)).sum(axis=1) + (design.rows - 1) / 2 * np.log(residuals)
        best = int(losses.argmin() if strongest else residuals.argmax())
        u, q = left.pop(best), residuals[best]
        yield options[u]
        panel = np.linalg.inv(factors[best]) @ (gram[u] - panels[:, u * k : u * k + k].T @ panels)
        panels, pieces = np.concatenate([panels, panel]), panel.T.reshape(count, k, k)
        own, cross = own - pieces @ pieces.swapaxes(1, 2), cross - pieces @ explained[best]


class BnrcScorer(Scorer):
    """Scores continuous children of continuous parents, which may act nonlinearly."""

    @staticmethod
    def walk(state: Any, *arguments: Any) -> int:  # type: ignore[override]
        return (walk_rows if isinstance(state, RowSpace) else walk_features)(state, *arguments)

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.values = np.array(problem.table.columns, float)
        self.size = len(problem.scoring.grid)
        self.grid = np.resize(np.array(problem.scoring.grid, float), padded(self.size, LANES))
        self._cached_design = functools.lru_cache(8)(self._new_design)

    def _new_design(self, child: int | None) -> _Design:
        values = self.values if child is None else self.observed(child, self.values)
        return _Design(values, self.problem.scoring.splines, self.grid)

    def _design(self, child: int) -> _Design:
        return self._cached_design(None if self.problem.constraints.observed[child] is None else child)

    def rank(self, child: int, options: Sequence[int]) -> list[int]:
        """The likely parents go on top, to raise the target. Below them, each prefix explains little."""
        if len(options) < 2:
            return list(options)
        design, g = self._design(child), float(np.median(self.grid[: self.size]))
        top = list(
            itertools.islice(_stepwise(design, child, list(options), g, True), (len(options) + 2) // 3)
        )
        return [*_stepwise(design, child, [u for u in options if u not in top], g, False), *top[::-1]]

    def headroom(self, child: int, baseline: float) -> float:
        """No eigenvalue of C exceeds 1 + 2 g N n, and the score without parents is below zero."""
        rows = self.problem.table.rows
        return rows / 2 * math.log(1 + 2 * self.grid.max() * rows * len(self.values)) + abs(baseline)

    def seconds_per_set(self) -> float:
        return 1e-5 * len(self.grid) / LANES

    def state(self, child: int, parents: Sequence[int]) -> RowSpace | FeatureSpace:
        design, columns, count = self._design(child), np.array(parents, np.int64), len(parents)
        rows, lanes = design.rows if design.varies[child] else 0, len(self.grid)
        terms = evidence(self.grid, self.size, rows, design.least_costs[columns])
        if design.rows <= FEW_ROWS:
            room = arena(1, padded(design.rows + 1), lanes)
            y = np.ascontiguousarray(design.features[child, :, 0])
            sums = np.zeros((count + 1, *design.kernels.shape[1:]))
            prefixes = np.concatenate([sums[:1], np.cumsum(design.kernels[columns], axis=0)])
            scratch = *np.zeros((2, count + 1), np.int64), *np.zeros((2, lanes))
            return RowSpace(
                terms, room, y, columns, design.features, design.kernels, sums, prefixes, *scratch
            )
        slots = 2 + min(count**3 // 2, CACHE_BYTES // (design.width**2 * lanes * 8))
        room = arena(slots + count * count, design.width, lanes)
        cross = np.ascontiguousarray(design.gram[:, child, :, 0])
        path, epochs = np.zeros((2, count + 2), np.int64)
        stamps = np.full(slots, -1), np.full((count + 1, count), -1)
        return FeatureSpace(
            terms,
            room,
            design.gram,
            cross,
            float(design.rows),
            columns,
            path,
            epochs,
            *stamps,
            np.empty((count, lanes)),
        )
