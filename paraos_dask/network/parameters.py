"""A variable's fitted distribution given its parents. These records hold no rows of the data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.names import listed

if TYPE_CHECKING:
    import pandas as pd

Configuration = tuple[str, ...]  # one level of each discrete parent

MOST_CELLS = 2_000_000  # in a table that is written out in full


@dataclass(frozen=True, repr=False)
class ProbabilityTable:
    """A discrete variable. Only the cells that occur are held, so many parents or levels cost nothing.

    A probability is (count + pseudocount), normalised. A configuration that never occurs is uniform.
    """

    variable: str
    levels: tuple[str, ...]
    parents: dict[str, tuple[str, ...]]  # with the levels of each
    counts: dict[Configuration, dict[str, int]]
    pseudocount: float

    def given(self, parents: Mapping[str, Any] | None = None) -> dict[str, float]:
        """The probability of each level, given a level of each parent."""
        chosen = {str(name): str(level) for name, level in (parents or {}).items()}
        if set(chosen) != set(self.parents):
            expected = listed(self.parents, 64) or "it has none"
            raise ValueError(f"Give one level for each parent of {self.variable!r}: {expected}.")
        for name, levels in self.parents.items():
            if chosen[name] not in levels:
                raise ValueError(f"{name!r} has no level {chosen[name]!r}. Its levels are {listed(levels)}.")
        return dict(zip(self.levels, self._row(tuple(chosen[name] for name in self.parents)), strict=True))

    def to_frame(self, *, unseen: bool = False) -> "pd.DataFrame":
        """A row of probabilities for each configuration that occurs, or with `unseen`, for every one."""
        rows = math.prod(map(len, self.parents.values())) if unseen else len(self.counts)
        if rows * len(self.levels) > MOST_CELLS:
            raise ValueError(
                f"The probability table of {self.variable!r} would have {rows * len(self.levels):,} cells, "
                f"and the limit is {MOST_CELLS:,}. Use its given() method or save as .json, which need no "
                "full table, or lower max_parents."
            )
        configurations = list(product(*self.parents.values()) if unseen else self.counts)
        table = {configuration: self._row(configuration) for configuration in configurations}
        return _frame(self.variable, tuple(self.parents), self.levels, table)

    def _row(self, configuration: Configuration) -> list[float]:
        counts = self.counts.get(configuration)
        if counts is None:
            return [1 / len(self.levels)] * len(self.levels)
        total = sum(counts.values()) + self.pseudocount * len(self.levels)
        return [(counts.get(level, 0) + self.pseudocount) / total for level in self.levels]

    def __repr__(self) -> str:
        if len(self.counts) * len(self.levels) > MOST_CELLS:
            return f"ProbabilityTable({self.variable!r} given {list(self.parents)})"
        return repr(self.to_frame())


@dataclass(frozen=True)
class Regression:
    """A least-squares fit. `std` is the residual standard error, on rows - parents - 1 degrees of freedom."""

    intercept: float
    coefficients: dict[str, float]
    std: float
    rows: int


@dataclass(frozen=True, repr=False)
class LinearModel:
    """A continuous variable: one regression for each configuration of its discrete parents that occurs."""

    variable: str
    discrete_parents: tuple[str, ...]
    regressions: dict[Configuration, Regression]

    @property
    def intercept(self) -> float:
        return self._only().intercept

    @property
    def coefficients(self) -> dict[str, float]:
        return self._only().coefficients

    @property
    def std(self) -> float:
        return self._only().std

    def to_frame(self) -> "pd.DataFrame":
        """A row for each regression: (intercept), a slope for each continuous parent, (std) and (rows)."""
        fits = self.regressions
        columns = "(intercept)", *next(iter(fits.values())).coefficients, "(std)", "(rows)"
        rows = {key: (f.intercept, *f.coefficients.values(), f.std, f.rows) for key, f in fits.items()}
        return _frame(self.variable, self.discrete_parents, columns, rows)

    def _only(self) -> Regression:
        if self.discrete_parents:
            raise ValueError(
                f"{self.variable!r} has one regression for each configuration of "
                f"{listed(self.discrete_parents)}. Use its regressions, or to_frame()."
            )
        return self.regressions[()]

    def __repr__(self) -> str:
        return repr(self.to_frame())


@dataclass(frozen=True)
class Curve:
    """What one parent adds to its child, in the child's units: a cubic spline, level outside [low, high]."""

    low: float
    high: float
    weights: tuple[float, ...]  # of equally spaced B-splines

    def __call__(self, x: Any) -> np.ndarray:
        from ..scores.splines import b_splines

        return b_splines(np.asarray(x, float), self.low, self.high, len(self.weights)) @ self.weights

    def __repr__(self) -> str:
        return f"Curve(from {self.low:.4g} to {self.high:.4g})"


@dataclass(frozen=True)
class AdditiveModel:
    """BNRC's model: the intercept, plus a curve of each parent, plus noise. Each curve averages zero."""

    variable: str
    intercept: float
    curves: dict[str, Curve]
    std: float  # the root mean square of the residuals

    def predict(self, parents: Any) -> np.ndarray:
        """The variable's mean, given a DataFrame or a mapping that holds the values of its parents."""
        values = {str(name): column for name, column in parents.items()}
        if absent := [name for name in self.curves if name not in values]:
            raise ValueError(f"To predict {self.variable!r}, also give the values of {listed(absent)}.")
        start = np.full(np.shape(next(iter(values.values()), 0.0)), self.intercept)
        return sum((curve(values[name]) for name, curve in self.curves.items()), start)


Parameters = ProbabilityTable | LinearModel | AdditiveModel


def _frame(
    variable: str, parents: tuple[str, ...], columns: tuple[str, ...], rows: Mapping[Configuration, Any]
) -> "pd.DataFrame":
    import pandas as pd  # slow to import, and a command that prints a network never needs it

    index = pd.MultiIndex.from_tuples(list(rows), names=parents) if parents else None
    return pd.DataFrame(list(rows.values()), index=index, columns=pd.Index(columns, name=variable))
