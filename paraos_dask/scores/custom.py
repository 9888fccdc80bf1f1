"""A user's own score, `score(child, parents, data) -> float`, called back from the compiled walk.

Nothing is known of such a score, so every parent set that the constraints allow is scored.
"""

import ctypes
import functools
import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from llvmlite import ir
from numba import types

from ..data.problem import Problem
from ..jit import inlined, kernel
from ..lattice.subsets import members
from ..simd import intrinsic
from .scorer import Scorer
from .walk import Rules, walker

_HEADROOM = 16  # times the size that the first scores suggest


class Callback(NamedTuple):
    """The function at `address` takes a set of positions, and leaves its score in answer[0]."""

    address: int
    answer: np.ndarray  # NaN once a call has failed
    sets: np.ndarray  # by depth


@intrinsic
def _call(_: Any, address: Any, argument: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        pointer = ir.FunctionType(ir.VoidType(), [values[1].type]).as_pointer()
        builder.call(builder.inttoptr(values[0], pointer), [values[1]])

    return types.void(types.int64, types.int64), build


@inlined
def include(state: Callback, depth: int, u: int) -> float:
    state.sets[depth + 1] = state.sets[depth] | 1 << u if depth >= 0 else 0
    if not math.isnan(state.answer[0]):
        state.answer[0] = math.nan
        _call(state.address, state.sets[depth + 1])
    return -math.inf if math.isnan(state.answer[0]) else state.answer[0]


@inlined
def survey(state: Callback, depth: int, free: int, target: float, deeper: bool, _: Any, __: Any) -> int:
    return 0 if math.isnan(state.answer[0]) else ~(-1 << free)


_walk = walker(include, survey)


@kernel
def walk_callback(state: Callback, *arguments: Any) -> int:
    return _walk(state, *arguments)


class _Family(NamedTuple):
    scorer: "CallableScorer"
    child: int
    parents: tuple[int, ...]
    data: pd.DataFrame


def _walk_family(family: _Family, rules: Rules, *arguments: Any) -> int:
    """An exception cannot cross compiled code, so it is kept while the walk unwinds, and raised again."""
    scorer, child, parents, data = family
    most = rules.baseline + scorer.headroom(child, rules.baseline) if rules.scale else math.inf
    answer, errors = np.zeros(1), []

    @ctypes.CFUNCTYPE(None, ctypes.c_int64)
    def respond(positions: int) -> None:
        try:
            limit = most if positions & rules.required == rules.required else math.inf
            answer[0] = scorer.call(child, [parents[i] for i in members(positions)], data, limit)
        except BaseException as error:
            errors.append(error)

    address = ctypes.cast(respond, ctypes.c_void_p).value or 0
    done = walk_callback(Callback(address, answer, np.zeros(len(parents) + 1, np.int64)), rules, *arguments)
    if math.isnan(answer[0]):
        raise errors[0] if errors else KeyboardInterrupt  # only a signal can arrive outside the `try`
    return done


class CallableScorer(Scorer):
    """Scores any child of any parents."""

    walk = staticmethod(_walk_family)

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        assert callable(problem.scoring.score)
        self.function: Callable[..., float] = problem.scoring.score
        self._singles = functools.cache(self._score_singles)

    def _data(self, child: int) -> pd.DataFrame:
        table = self.problem.table
        columns = (self.observed(child, column) for column in table.columns)
        return pd.DataFrame(
            {
                name: column if levels is None else pd.Categorical.from_codes(column, pd.Index(levels))
                for name, column, levels in zip(table.names, columns, table.levels, strict=True)
            }
        )

    def call(self, child: int, parents: Sequence[int], data: pd.DataFrame, most: float = math.inf) -> float:
        """The user's score of one family, checked."""
        names = self.problem.table.names
        family = names[child], tuple(names[parent] for parent in sorted(parents))
        try:
            score = self.function(*family, data)
        except Exception as error:
            error.add_note(f"Raised by the score of {family[0]!r} given {family[1]!r}.")
            raise
        if not isinstance(score, Real) or not float(score) < math.inf:
            raise ValueError(
                f"The score of {family[0]!r} given {family[1]!r} is {score!r}. "
                "Return a finite number, or -inf for a family that must never be chosen."
            )
        if float(score) > most:
            raise ValueError(
                f"The score of {family[0]!r} given {family[1]!r} is {score:.6g}, but its smaller families "
                f"left room for {most:.6g} at most. Divide the whole score by a constant."
            )
        return float(score)

    def _score_singles(self, child: int) -> dict[int, float]:
        """The score with each optional parent beside the required ones."""
        constraints, data = self.problem.constraints, self._data(child)
        required = members(constraints.required[child])
        if len(required) == constraints.max_parents[child] or np.ptp(self.problem.table.columns[child]) == 0:
            return {}
        options = members(constraints.allowed[child] & ~constraints.required[child])
        varying = (u for u in options if np.ptp(self.problem.table.columns[u]) > 0)
        return {u: self.call(child, [*required, u], data) for u in varying}

    def rank(self, child: int, options: Sequence[int]) -> list[int]:
        return sorted(options, key=lambda u: self._singles(child)[u])

    def headroom(self, child: int, baseline: float) -> float:
        gain = max([baseline, *self._singles(child).values()]) - baseline
        return _HEADROOM * (self.problem.table.rows + abs(baseline) + gain)

    def seconds_per_set(self) -> float:
        return 1e-3

    def state(self, child: int, parents: Sequence[int]) -> _Family:
        return _Family(self, child, tuple(parents), self._data(child))
