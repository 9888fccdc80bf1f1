"""Every local score, straight from its definition. Slow, and independent of the package."""

import functools
import math
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
from scipy.special import gammaln, logsumexp, multigammaln, xlogy

GRID = tuple(4.0**power for power in range(-2, 6))


def local_score(frame, child, parents, score, ess=1.0, splines=20, grid=GRID):
    """The score of one family. Float columns are continuous, and all others discrete.

    For interventions, pass the rows in which the child was not set, with discrete columns as categoricals
    so that they keep their levels. A family that must never be chosen scores -inf.
    """
    parents = list(parents)
    if score == "bge":
        return _bge_of_set(frame, [*parents, child]) - _bge_of_set(frame, parents)
    if score == "bnrc":
        return _bnrc(frame, child, parents, splines, grid)
    if _is_continuous(frame[child]):
        return _regression(frame, child, parents, score)
    if any(_is_continuous(frame[parent]) for parent in parents):
        return -math.inf
    return _discrete(frame, child, parents, score, ess)


def _is_continuous(column):
    return pd.api.types.is_float_dtype(column.dtype)


def _levels(column):
    return len(column.cat.categories) if isinstance(column.dtype, pd.CategoricalDtype) else column.nunique()


def _cells(frame, columns):
    """The row numbers in each configuration that occurs."""
    cells = defaultdict(list)
    for row, *labels in zip(range(len(frame)), *(frame[name].tolist() for name in columns), strict=True):
        cells[tuple(labels)].append(row)
    return list(cells.values())


def _parameter_cost(score, rows):
    return {"bic": 0.5 * math.log(max(rows, 1)), "aic": 1.0}[score]


def _log_rising(start, length):
    """ln Γ(start + length) - ln Γ(start), without the cancellation."""
    return math.fsum(math.log(start + i) for i in range(length))


@functools.cache
def regret(rows, levels):
    """The logarithm of the multinomial's normalising sum, by the series of Mononen and Myllymäki (2008)."""
    if rows == 0 or levels == 1:
        return 0.0
    k = np.arange(1.0, rows + 1)
    ratios = (rows - k + 1) * (float(levels) + k - 2) / (rows * k)
    return float(logsumexp([0.0, *np.cumsum(np.log(ratios))]))


def _discrete(frame, child, parents, score, ess):
    rows, labels = len(frame), frame[child].tolist()
    r, q = _levels(frame[child]), math.prod(_levels(frame[parent]) for parent in parents)
    tables = [list(Counter(labels[row] for row in cell).values()) for cell in _cells(frame, parents)]
    if score in ("bdeu", "bde", "k2"):
        alpha = 1.0 if score == "k2" else ess / (q * r)
        return math.fsum(
            sum(_log_rising(alpha, count) for count in counts) - _log_rising(r * alpha, sum(counts))
            for counts in tables
        )
    likelihood = math.fsum(xlogy(count, count / sum(counts)) for counts in tables for count in counts)
    if score == "qnml":
        return likelihood - regret(rows, q * r) + regret(rows, q)
    if score == "fnml":
        return likelihood - math.fsum(regret(sum(counts), r) for counts in tables)
    return likelihood - _parameter_cost(score, rows) * q * (r - 1)


def _regression(frame, child, parents, score):
    """One regression for each configuration of the discrete parents."""
    slopes = [parent for parent in parents if _is_continuous(frame[parent])]
    factors = [parent for parent in parents if parent not in slopes]
    values, likelihood = np.column_stack([frame[name] for name in (*slopes, child)]), 0.0
    for cell in _cells(frame, factors):
        own = values[cell] - values[cell[0]]
        own -= own.mean(axis=0)
        lengths = np.linalg.norm(own, axis=0)
        if len(cell) < len(slopes) + 2 or not lengths.all():
            return -math.inf
        unexplained = np.linalg.qr(own / lengths, mode="r").diagonal() ** 2
        if unexplained.min() < 1e-13:  # the parents are collinear, or fit the child exactly
            return -math.inf
        residual = unexplained[-1] * lengths[-1] ** 2
        likelihood -= len(cell) / 2 * (math.log(2 * math.pi * residual / len(cell)) + 1)
    q = math.prod(_levels(frame[factor]) for factor in factors)
    return likelihood - _parameter_cost(score, len(frame)) * q * (len(slopes) + 2)


def _bge_of_set(frame, columns):
    """Kuipers, Moffa and Heckerman (2014), with α_μ = 1 and α_w = n + 2, so that T is I / 2."""
    if not columns:
        return 0.0
    values = np.column_stack([frame[name] for name in columns])
    rows, size = values.shape
    centred, freedom = values - values.mean(axis=0), size + 2
    return float(
        -size / 2 * (math.log(rows + 1) + rows * math.log(math.pi))
        + multigammaln((rows + freedom) / 2, size)
        - multigammaln(freedom / 2, size)
        + freedom / 2 * size * math.log(0.5)
        - (rows + freedom) / 2 * np.linalg.slogdet(0.5 * np.eye(size) + centred.T @ centred)[1]
    )


def spline_features(column, splines=20):
    """The standardised column x, beside the Z of BNRC. All zero for a constant column."""
    x = np.asarray(column, float)
    distinct = len(np.unique(x))
    if distinct == 1:
        return np.zeros((len(x), 1))
    x = (x - x.mean()) / x.std()
    if distinct == 2:
        return x[:, None]
    position = (x - x.min()) / (x.max() - x.min()) * (splines - 3)
    distance = np.abs(position[:, None] - np.arange(-1, splines - 1))
    basis = (np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6
    z = basis @ np.linalg.pinv(np.diff(np.eye(splines), n=2, axis=0))
    z -= z.mean(axis=0)
    z -= np.outer(x, x @ z) / len(x)
    return np.column_stack([x, z * math.sqrt(len(x) / (z**2).sum())])


def _bnrc(frame, child, parents, splines, grid):
    y = frame[child].to_numpy()
    if len(np.unique(y)) < 2:
        return -math.inf
    y, rows = (y - y.mean()) / y.std(), len(y)
    design = np.hstack([np.zeros((rows, 1)), *(spline_features(frame[name], splines) for name in parents)])
    directions, singular, _ = np.linalg.svd(design, full_matrices=False)
    along = directions.T @ y
    outside = ((y - directions @ along) ** 2).sum()
    stretch = 1 + np.outer(grid, singular**2)  # the eigenvalues of C that are not 1
    half = (rows - 1) / 2
    evidence = -0.5 * np.log(stretch).sum(axis=1) - half * np.log(outside + (along**2 / stretch).sum(axis=1))
    constant = gammaln(half) - half * math.log(math.pi) - 0.5 * math.log(rows)
    return float(constant + logsumexp(evidence) - math.log(len(grid)) - (len(parents) + 1))
