"""Local scores that the user brings. A parent set that is not listed is never chosen.

The walk opens only the sets that lead to a listed one, so its cost follows the length of the lists.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..data.problem import Listed, Problem
from ..jit import inlined, kernel
from ..lattice.subsets import members, restrict, sizes, subset_of
from ..simd import highest_bit
from .scorer import Scorer
from .walk import walker


class Lookup(NamedTuple):
    """The listed sets by position, in rising order: those below a set in the walk come straight after it."""

    masks: np.ndarray
    scores: np.ndarray
    sets: np.ndarray  # by depth


@inlined
def _first_from(masks: np.ndarray, value: int) -> int:
    start, end = 0, len(masks)
    while start < end:
        middle = (start + end) >> 1
        start, end = (middle + 1, end) if masks[middle] < value else (start, middle)
    return start


@inlined
def include(state: Lookup, depth: int, u: int) -> float:
    mask = state.sets[depth + 1] = state.sets[depth] | 1 << u if depth >= 0 else 0
    i = _first_from(state.masks, mask)
    return state.scores[i] if i < len(state.masks) and state.masks[i] == mask else -math.inf


@inlined
def survey(state: Lookup, depth: int, free: int, target: float, deeper: bool, _: Any, __: Any) -> int:
    if target == -math.inf:
        return ~(-1 << free)
    mask, opened, u = state.sets[depth], 0, 0
    while u < free:
        i = _first_from(state.masks, mask | 1 << u)
        if i == len(state.masks) or (state.masks[i] ^ mask) >> free:
            break
        u = highest_bit(state.masks[i] ^ mask)
        opened |= 1 << u
        u += 1
    return opened


_walk = walker(include, survey)


@kernel
def walk_lookup(state: Lookup, *arguments: Any) -> int:
    return _walk(state, *arguments)


class GivenScorer(Scorer):
    """Looks up the scores in `Problem.given`."""

    walk = staticmethod(walk_lookup)

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        assert problem.given is not None
        self.given = problem.given

    def _within(self, child: int, parents: Sequence[int]) -> Listed:
        masks, scores = self.given[child]
        inside = masks & ~subset_of(parents) == 0
        return Listed(masks[inside], scores[inside])

    def stand_in(self, child: int) -> float:
        constraints = self.problem.constraints
        masks = self._within(child, members(constraints.allowed[child])).masks
        complete = ~masks & subset_of(members(constraints.required[child])) == 0
        if not (complete & (sizes(masks) <= constraints.max_parents[child])).any():
            raise ValueError(
                f"No parent set listed for {self.problem.table.names[child]!r} meets the constraints. "
                "Relax them, or compute the local scores again under them."
            )
        spread = sum(np.ptp(listed.scores) for listed in self.given) + np.abs(constraints.log_prior).sum()
        return float(self.given[child].scores.min() - 2 * spread - 1)

    def rank(self, child: int, options: Sequence[int]) -> list[int]:
        masks = self.given[child].masks
        return sorted(options, key=lambda u: int(np.count_nonzero(masks >> u & 1)))

    def headroom(self, child: int, baseline: float) -> float:
        return float(self.given[child].scores.max()) - baseline

    def seconds_per_set(self) -> float:
        return 5e-8

    def state(self, child: int, parents: Sequence[int]) -> Lookup:
        masks, scores = self._within(child, parents)
        masks = restrict(masks, parents)
        order = np.argsort(masks)
        return Lookup(masks[order], scores[order], np.zeros(len(parents) + 1, np.int64))
