"""F(v, A) for one subset at a time: a priority search tree over each variable's candidates."""

from typing import NamedTuple

import numpy as np

from ..jit import inlined, kernel
from ..simd import lowest_bit
from .candidates import Candidates
from .semiring import NONE

_LEAF = 24  # up to this many candidates are simply listed, best first
_SAMPLE = 24
_GO_ON = np.zeros(1, np.int64)


class Forest(NamedTuple):
    """One node for each candidate, in preorder. A node holds the best candidate of its subtree."""

    start: np.ndarray
    masks: np.ndarray
    gains: np.ndarray
    common: np.ndarray  # the parents that every candidate in the subtree has
    after: np.ndarray  # the first node beyond the subtree

    @property
    def candidates(self) -> Candidates:
        return Candidates(self.start, self.masks, self.gains)


@inlined
def _divider(masks: np.ndarray, first: int, end: int, votes: np.ndarray) -> int:
    """The parent, as a bit, that splits a sample of the range most evenly."""
    seen = 0
    for i in range(_SAMPLE):
        rest = masks[first + i * (end - first) // _SAMPLE]
        seen |= rest
        while rest:
            votes[lowest_bit(rest)] += 1
            rest &= rest - 1
    best, closest = 0, _SAMPLE
    while seen:
        parent = lowest_bit(seen)
        seen &= seen - 1
        if abs(2 * votes[parent] - _SAMPLE) < closest:
            best, closest = 1 << parent, abs(2 * votes[parent] - _SAMPLE)
        votes[parent] = 0
    return best


@kernel
def _arrange(
    start: np.ndarray, masks: np.ndarray, gains: np.ndarray, stop: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Reorder candidates that are sorted by gain into trees, in place."""
    common, after = np.empty(len(masks), np.int64), np.empty(len(masks), np.uint32)
    votes = np.zeros(64, np.int64)
    for variable in range(len(start) - 1):
        if stop[0]:
            break
        spare = np.empty((start[variable + 1] - start[variable], 2), np.int64)
        after[start[variable]] = start[variable + 1]
        for node in range(start[variable], start[variable + 1]):
            end, shared = after[node] + 0, -1
            for i in range(node, end):
                shared &= masks[i]
            common[node] = shared
            divider = _divider(masks, node + 1, end, votes) if end - node > _LEAF else 0
            middle, moved = node + 1, 0
            for i in range(node + 1, end if divider else 0):
                mask, gain = masks[i], gains[i]
                masks[middle], gains[middle], spare[moved, 0], spare[moved, 1] = mask, gain, mask, gain
                moved += mask & divider != 0
                middle += mask & divider == 0
            for i in range(moved):
                masks[middle + i], gains[middle + i] = spare[i, 0], spare[i, 1]
            if middle > node + 1:
                after[node + 1] = middle
            if middle < end:
                after[middle] = end
    return common, after


def plant(candidates: Candidates, stop: np.ndarray = _GO_ON) -> Forest:
    """The trees of all variables. They are unusable if `stop` gets set."""
    ranked = candidates.by_gain()
    return Forest(*ranked, *_arrange(*ranked, stop))


@inlined
def best_within(forest: Forest, variable: int, subset: int, floor: int) -> int:
    """F(variable, subset) if that is at least `floor`, and otherwise NONE."""
    node, end = np.uint64(forest.start[variable]), np.uint64(forest.start[variable + 1])
    best = NONE
    while node < end:
        if forest.gains[node] < floor or forest.common[node] & ~subset:
            node = np.uint64(forest.after[node])
        elif forest.masks[node] & ~subset:
            node += np.uint64(1)
        else:
            best = forest.gains[node]
            floor, node = best + 1, np.uint64(forest.after[node])
    return best


@kernel
def undominated(forest: Forest) -> np.ndarray:
    """Whether each candidate has no better subset."""
    keep = np.empty(len(forest.masks), np.bool_)
    for variable in range(len(forest.start) - 1):
        for node in range(forest.start[variable], forest.start[variable + 1]):
            keep[node] = best_within(forest, variable, forest.masks[node], forest.gains[node] + 1) == NONE
    return keep
