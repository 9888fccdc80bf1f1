"""Continuous columns that determine each other, which would make a Gaussian score infinite."""

from collections.abc import Iterator

import numpy as np

from .names import listed

TOLERANCE = 1e-10  # a column is determined if others leave less than this share of its variance
CLEARLY_FREE = 1e-6  # and never if they leave more than this, however coarse its rounding
CHUNK = 1 << 13


def check_collinearity(columns: dict[str, np.ndarray]) -> None:
    """Refuse linear dependence among these columns, none of which is constant.

    With no more rows than columns some dependence is inevitable, so only pairs count.
    """
    names = list(columns)
    if len(names) < 2:
        return
    rows = len(columns[names[0]])
    if rows < 3:
        raise ValueError(f"The table has {rows} rows, which any line fits. Continuous data needs at least 3.")
    correlation, rounding = _correlation(list(columns.values()))
    if np.linalg.eigvalsh(correlation)[0] > CLEARLY_FREE:
        return
    for child, parents in _suspects(correlation, pairs_only=rows <= len(names)):
        weights = np.linalg.lstsq(correlation[np.ix_(parents, parents)], correlation[parents, child])[0]
        unexplained = 1 - weights @ correlation[parents, child]
        if unexplained < min(TOLERANCE + rounding[child] + weights**2 @ rounding[parents], CLEARLY_FREE):
            others = [names[parent] for parent in parents[np.abs(weights) > 1e-4]]
            raise ValueError(
                f"Column {names[child]!r} is collinear with {listed(others, 64)}: it is a linear function of "
                f"{'it' if len(others) == 1 else 'them'}, so the fit would be perfect. Leave one of these "
                f"columns out, as with drop=[{names[child]!r}]."
            )


def _suspects(correlation: np.ndarray, pairs_only: bool) -> Iterator[tuple[int, np.ndarray]]:
    """Each column with the one before it that it most resembles, and then with all before it."""
    for child in range(1, len(correlation)):
        yield child, np.abs(correlation[:child, child]).argmax(keepdims=True)
    if not pairs_only:
        for child in range(2, len(correlation)):
            yield child, np.arange(child)


def _correlation(columns: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The correlation matrix, and the share of each column's variance that float64 rounding explains."""
    rows = len(columns[0])
    # Scaling by a power of two is exact, and keeps squares from overflowing or vanishing.
    exponents = np.frexp([max(column.max(), -column.min()) for column in columns])[1][:, None]
    origin = np.ldexp([column[:1] for column in columns], -exponents)
    products, sums = np.zeros((len(columns), len(columns))), np.zeros(len(columns))
    for start in range(0, rows, CHUNK):
        chunk = np.ldexp([column[start : start + CHUNK] for column in columns], -exponents) - origin
        if not start:
            centre = chunk.mean(axis=1, keepdims=True)
        chunk -= centre
        products += chunk @ chunk.T
        sums += chunk.sum(axis=1)
    products -= np.outer(sums, sums) / rows
    squares = np.diag(products)
    return products / np.sqrt(np.outer(squares, squares)), rows * np.finfo(float).eps ** 2 / squares
