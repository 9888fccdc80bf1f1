"""Fit each variable to its parents, over the rows in which it was not set by intervention."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from ..data.problem import Problem, Scoring
from .parameters import (
    AdditiveModel,
    Configuration,
    Curve,
    LinearModel,
    Parameters,
    ProbabilityTable,
    Regression,
)

Levels = dict[str, tuple[str, ...]]
Columns = dict[str, np.ndarray]


def fit(problem: Problem, parents: Mapping[str, tuple[str, ...]]) -> dict[str, Parameters]:
    table = problem.table
    if not table.rows:
        raise ValueError(
            "This network was learned from a file of local scores, so there are no rows to fit parameters "
            "to. Learn it from a table."
        )
    whole = dict(zip(table.names, table.columns, strict=True))
    levels = {name: labels for name, labels in zip(table.names, table.levels, strict=True) if labels}
    fitted: dict[str, Parameters] = {}
    for child, observed in zip(table.names, problem.constraints.observed, strict=True):
        rows = slice(None) if observed is None else observed
        y = whole[child][rows]
        discrete = {name: whole[name][rows] for name in parents[child] if name in levels}
        continuous = {name: whole[name][rows] for name in parents[child] if name not in levels}
        if child in levels and continuous:
            raise ValueError(
                f"{child!r} is discrete and has a continuous parent, which no model here can fit. "
                "Forbid such edges, or fit to_networkx() with a model of your own."
            )
        if child in levels:
            fitted[child] = _probabilities(child, y, discrete, levels, problem.scoring)
        elif not len(y):
            raise ValueError(
                f"{child!r} was set in every row, so it cannot be fitted. Add rows that observe it."
            )
        elif problem.scoring.score == "bnrc":
            columns = {name: whole[name] for name in continuous}
            fitted[child] = _additive(child, y, columns, rows, problem.scoring)
        else:
            regressions = {
                key: _regression(y[group], {name: x[group] for name, x in continuous.items()})
                for key, group in _groups(discrete, levels, len(y))
            }
            fitted[child] = LinearModel(child, tuple(discrete), regressions)
    return fitted


def _groups(columns: Columns, levels: Levels, rows: int) -> Iterator[tuple[Configuration, np.ndarray]]:
    """Each configuration that occurs, with its rows. Sorting needs no index that could overflow."""
    if not rows:
        return
    order = np.lexsort(list(columns.values())[::-1]) if columns else np.arange(rows)
    changes = np.zeros(rows - 1, bool)
    for column in columns.values():
        changes |= np.diff(column[order]) != 0
    for group in np.split(order, np.flatnonzero(changes) + 1):
        yield tuple(levels[name][column[group[0]]] for name, column in columns.items()), group


def _probabilities(
    child: str, y: np.ndarray, parents: Columns, levels: Levels, scoring: Scoring
) -> ProbabilityTable:
    """The posterior mean under the score's own Dirichlet prior, or maximum likelihood where it has none."""
    counts: dict[Configuration, dict[str, int]] = {}
    for cell, group in _groups({**parents, child: y}, levels, len(y)):
        counts.setdefault(cell[:-1], {})[cell[-1]] = len(group)
    pseudocount = float(scoring.score == "k2")
    if scoring.score in ("bde", "bdeu"):
        pseudocount = scoring.ess / math.prod(float(len(levels[name])) for name in (child, *parents))
    return ProbabilityTable(
        child, levels[child], {name: levels[name] for name in parents}, counts, pseudocount
    )


def _regression(y: np.ndarray, parents: Columns) -> Regression:
    """Solved on standardised columns, so that offsets and units cost no precision."""
    x = np.array(list(parents.values())).reshape(len(parents), len(y)).T
    means, scales = x.mean(axis=0), x.std(axis=0)
    scales[scales == 0] = 1.0
    slopes = np.linalg.lstsq((x - means) / scales, y - y.mean())[0] / scales
    residuals = y - y.mean() - (x - means) @ slopes
    return Regression(
        intercept=float(y.mean() - means @ slopes),
        coefficients=dict(zip(parents, slopes.tolist(), strict=True)),
        std=math.sqrt(residuals @ residuals / max(len(y) - len(parents) - 1, 1)),
        rows=len(y),
    )


def _additive(
    child: str, y: np.ndarray, parents: Columns, rows: np.ndarray | slice, scoring: Scoring
) -> AdditiveModel:
    from ..scores.splines import expand

    centred = y - y.mean()
    if not parents:
        return AdditiveModel(child, float(y.mean()), {}, float(y.std()))
    bases = [expand(x[rows], scoring.splines) for x in parents.values()]
    design = np.hstack([features for features, _ in bases])
    weights = _posterior_mean(design, centred, np.array(scoring.grid))
    curves = {
        name: Curve(float(x[rows].min()), float(x[rows].max()), tuple((matrix @ own).tolist()))
        for (name, x), (_, matrix), own in zip(
            parents.items(), bases, np.split(weights, len(bases)), strict=True
        )
    }
    return AdditiveModel(child, float(y.mean()), curves, float(np.std(centred - design @ weights)))


def _posterior_mean(design: np.ndarray, y: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """The ridge solution for each prior scale g, averaged with weights p(y | g). Inputs are centred.

    With C = I + g·design·designᵀ, p(y | g) is proportional to det(C)^(-1/2) · (yᵀC⁻¹y)^(-(N-1)/2).
    """
    if not y.any():
        return np.zeros(design.shape[1])
    left, singular, right = np.linalg.svd(design, full_matrices=False)
    along = left.T @ y
    stretch = 1 + np.outer(grid, singular**2)
    quadratic = np.sum((y - left @ along) ** 2) + (along**2 / stretch).sum(axis=1)
    evidence = -0.5 * (np.log(stretch).sum(axis=1) + (len(y) - 1) * np.log(quadratic))
    ridges = np.outer(grid, singular * along) / stretch
    return np.average(ridges, axis=0, weights=np.exp(evidence - evidence.max())) @ right
