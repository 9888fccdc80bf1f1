"""F(v, A) for one subset at a time: a priority search tree over each variable's candidates."""

from typing import NamedTuple

import numpy as np

from ..jit import inlined, kernel
from ..simd import lowest_bit
from .candidates import Candidates
from .semiring import NONE
from .spreading import spread

# A node's columns. COMMON has the parents that its whole subtree shares; AFTER, the first node beyond that.
GAIN, COMMON, MASK, AFTER = range(4)
_LEAF = 24  # up to this many candidates are simply listed, best first
_SAMPLE = 24


class Forest(NamedTuple):
    """One node for each candidate, in preorder. A node holds the best candidate of its subtree."""

    start: np.ndarray
    nodes: np.ndarray  # [node, column], so that a visit reads one line of the cache

    @property
    def candidates(self) -> Candidates:
        return Candidates(self.start, self.nodes[:, MASK], self.nodes[:, GAIN])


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
def _arrange(masks: np.ndarray, gains: np.ndarray, nodes: np.ndarray, first: int) -> None:
    """Write one variable's tree from nodes[first] on. Its candidates, sorted by gain, get reordered."""
    after, spare = np.empty(len(masks), np.uint32), np.empty((len(masks), 2), np.int64)
    votes, after[0] = np.zeros(64, np.int64), len(masks)
    for node in range(len(masks)):
        end, shared, row = after[node] + 0, -1, nodes[first + node]
        for i in range(np.uint64(node), np.uint64(end)):
            shared &= masks[i]
        row[GAIN], row[COMMON], row[MASK], row[AFTER] = gains[node], shared, masks[node], first + end
        divider = _divider(masks, node + 1, end, votes) if end - node > _LEAF else 0
        middle, moved = node + 1, 0
        for i in range(np.uint64(node + 1), np.uint64(end if divider else 0)):
            mask, gain, left, right = masks[i], gains[i], np.uint64(middle), np.uint64(moved)
            masks[left], gains[left], spare[right, 0], spare[right, 1] = mask, gain, mask, gain
            moved += mask & divider != 0
            middle += mask & divider == 0
        for i in range(np.uint64(moved)):
            masks[np.uint64(middle) + i], gains[np.uint64(middle) + i] = spare[i, 0], spare[i, 1]
        if middle > node + 1:
            after[node + 1] = middle
        if middle < end:
            after[middle] = end


def plant(candidates: Candidates, stop: np.ndarray | None = None, threads: int = 1) -> Forest:
    """The trees of all variables. They are unusable if `stop` gets set."""
    ranked = candidates.by_gain(threads)
    nodes = np.empty((len(ranked.masks), 4), np.int64)

    def grow(variable: int) -> None:
        if stop is None or not stop[0]:
            masks, gains = ranked.of(variable)
            _arrange(masks.copy(), gains.copy(), nodes, ranked.start[variable])

    spread(grow, range(ranked.variables), ranked.worth(threads))
    return Forest(ranked.start, nodes)


@inlined
def best_within(forest: Forest, variable: int, subset: int, floor: int) -> int:
    """F(variable, subset) if that is at least `floor`, and otherwise NONE."""
    node, end = np.uint64(forest.start[variable]), np.uint64(forest.start[variable + 1])
    nodes, best = forest.nodes, NONE
    while node < end:
        if nodes[node, GAIN] < floor or nodes[node, COMMON] & ~subset:
            node = np.uint64(nodes[node, AFTER])
        elif nodes[node, MASK] & ~subset:
            node += np.uint64(1)
        else:
            best = nodes[node, GAIN]
            floor, node = best + 1, np.uint64(nodes[node, AFTER])
    return best


@kernel
def undominated(forest: Forest) -> np.ndarray:
    """Whether each candidate has no better subset."""
    nodes, keep = forest.nodes, np.empty(len(forest.nodes), np.bool_)
    for variable in range(len(forest.start) - 1):
        for node in range(forest.start[variable], forest.start[variable + 1]):
            keep[node] = best_within(forest, variable, nodes[node, MASK], nodes[node, GAIN] + 1) == NONE
    return keep
