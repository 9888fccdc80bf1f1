"""The basis of BNRC's additive model: a straight line plus penalised cubic B-splines.

For a column, let B hold the B-splines on equally spaced knots across its range, and let D take second
differences. The features are the standardised column x and Z = B·D⁺, with the constant and x projected out
and scaled so that its squares sum to the number of rows. Independent normal priors on the weights of Z are
the usual second-difference penalty on the weights of B.
"""

from functools import cache

import numpy as np

DEGREE = 3
ROUNDING = 1e-10  # below this fraction of its size, what a projection leaves is rounding error


def features(x: np.ndarray, splines: int) -> np.ndarray:
    """The (rows, splines - 1) matrix [x Z] of a column, whose kernel is `features @ features.T`.

    Z is zero for a column with two distinct values, and every feature is zero for a constant one.
    """
    return expand(x, splines)[0]


def expand(x: np.ndarray, splines: int) -> tuple[np.ndarray, np.ndarray]:
    """A column's features, and the (splines, splines - 1) matrix that makes them from its B-splines.

    With it, `b_splines(grid, x.min(), x.max(), splines) @ matrix` gives the features on any grid.
    """
    low, high = float(x.min()), float(x.max())
    matrix = np.zeros((splines, splines - 1))
    if low == high:
        return np.zeros((len(x), splines - 1)), matrix
    design = b_splines(x, low, high, splines)
    means = design.mean(axis=0)

    # B-splines sum to one, and weights in arithmetic progression give a straight line.
    line = np.arange(splines) - means @ np.arange(splines)
    line /= np.std(design @ line)
    raw = _inverse_differences(splines)
    bends = raw - means @ raw
    bends -= np.outer(line, (design @ line) @ (design @ bends) / len(x))
    size = np.linalg.norm(design @ bends) / np.sqrt(len(x))

    matrix[:, 0] = line
    if size > ROUNDING * np.linalg.norm(raw):
        matrix[:, 1:] = bends / size
    return design @ matrix, matrix


def b_splines(x: np.ndarray, low: float, high: float, splines: int) -> np.ndarray:
    """The (len(x), splines) values of the B-splines that span [low, high], held level outside it."""
    from scipy.interpolate import BSpline

    intervals = splines - DEGREE
    knots = np.arange(-DEGREE, splines + 1, dtype=np.float64)
    position = np.clip((x - low) / (high - low), 0.0, 1.0) * intervals
    return BSpline(knots, np.eye(splines), DEGREE)(position)


@cache
def _inverse_differences(splines: int) -> np.ndarray:
    return np.linalg.pinv(np.diff(np.eye(splines), n=2, axis=0))
