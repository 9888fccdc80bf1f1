"""One learning problem: the table, the score and the prior knowledge."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .constraints import Constraints
from .table import Table


@dataclass(frozen=True)
class Scoring:
    """Which score to maximise, with its settings."""

    score: str | Callable[..., float] = "bic"
    ess: float = 1.0
    splines: int = 20
    grid: tuple[float, ...] = tuple(4.0**power for power in range(-2, 6))


class Listed(NamedTuple):
    """One variable's parent sets, as int64 masks over the columns, with their scores."""

    masks: np.ndarray
    scores: np.ndarray


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything that decides the optimal network."""

    table: Table
    scoring: Scoring
    constraints: Constraints
    given: tuple[Listed, ...] | None = None  # by variable, when the score is "jkl"
