"""What a score provides to the S-phase."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from ..data.problem import Problem


class Scorer(ABC):
    """One score on one table. It is built once in each process, and shared by that process's threads."""

    walk: ClassVar[Callable[..., int]]  # a kernel that calls `walker(include, survey)` with its arguments

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @abstractmethod
    def state(self, child: int, parents: Sequence[int]) -> Any:
        """Fresh memory for `include` and `survey`, in which position i is column parents[i]."""

    @abstractmethod
    def rank(self, child: int, options: Sequence[int]) -> list[int]:
        """The options, least useful first. Any order is exact; a good one makes the bounds bite."""

    @abstractmethod
    def headroom(self, child: int, baseline: float) -> float:
        """The most that any family of this child can score above `baseline`."""

    @abstractmethod
    def seconds_per_set(self) -> float:
        """Roughly what one parent set costs, to size blocks before anything is measured."""

    def usual_depth(self, child: int) -> int:
        """Roughly the number of parents beyond which the bounds prune everything."""
        return len(self.problem.table.names)

    def options(self, child: int, allowed: Sequence[int]) -> list[int]:
        """The allowed parents that this score can model."""
        return list(allowed)

    def stand_in(self, child: int) -> float:
        """A baseline for a child whose required parents alone score -inf, though larger sets may not.

        It must be so low that a network takes it only when no network has a finite score.
        """
        return -np.inf

    def observed(self, child: int, values: np.ndarray) -> np.ndarray:
        """`values`, whose last axis is rows, without those in which the child was set by intervention."""
        rows = self.problem.constraints.observed[child]
        return values if rows is None else values[..., rows]
