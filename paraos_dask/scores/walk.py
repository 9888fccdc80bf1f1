"""The S-phase kernel: Equation 1 for one child, over blocks of its parent sets.

The child's possible parents are numbered by position, least useful first. The children of parent set P
in the walk are P + u for each position u below all of P, so every subset of P comes before P, and the
sets below P + u lie within P + {0, ..., u}. A score takes part through two compiled functions:

`include(state, depth, u) -> score`
    Make level depth + 1 of the state describe level depth plus parent u, and return its score.
    With depth = -1, make level 0 describe the empty set. A family that must never be chosen scores -inf.

`survey(state, depth, free, target, deeper, scores, ceilings) -> mask`
    Level depth describes P. Return as bits the positions u < free for which P + u, or a set below it,
    may score above `target`; a target of -inf asks for no bound. For those it may also set scores[u],
    which spares an `include` for a leaf, and ceilings[u], which no set strictly below P + u exceeds.
    They arrive as NaN and +inf. A score of +inf is unknown too, but says that the ceiling also holds for
    P + u itself. `deeper` is false when the parent limit makes every P + u a leaf.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..jit import inlined, routine
from ..lattice.runs import next_run
from ..simd import highest_bit, lowest_bit

GAIN_LIMIT = 2.0**60
_LEAST_WEIGHT = -(1 << 61)  # no score or favoured edge makes up for this, and sums stay clear of overflow


class Rules(NamedTuple):
    """What one child may have, and how its scores become gains.

    A gain is a score above `baseline` in fixed point, plus the weight of each parent's edge.
    """

    options: int  # positions below this are optional parents
    required: int  # the positions above them, as bits
    limit: int  # the most parents, required ones included
    block_bits: int
    baseline: float
    scale: float
    weights: np.ndarray  # by position
    bonus: np.ndarray  # bonus[f]: the most that the weights of a non-empty set below position f add up to


class Sets(NamedTuple):
    """Parent sets with their gains."""

    masks: np.ndarray
    gains: np.ndarray


class Blocks(NamedTuple):
    """Blocks to visit, each by its smallest set, with what the survey of its parent found."""

    masks: np.ndarray
    scores: np.ndarray
    ceilings: np.ndarray


class Scratch(NamedTuple):
    """The walk's own memory."""

    best: np.ndarray  # F by low subset within the block; all zero between blocks
    touched: np.ndarray  # the entries of `best` to clear
    path: np.ndarray  # by depth: the set that the score's state describes
    pending: np.ndarray  # by depth: the children still to visit
    weight: np.ndarray  # by depth: the sum of edge weights
    scores: np.ndarray
    ceilings: np.ndarray
    tally: np.ndarray  # candidates found, blocks opened, sets scored


def scratch_for(block_bits: int) -> Scratch:
    size = 1 << block_bits
    integers = (np.zeros(length, np.int64) for length in (size, size + 1, 66, 66, 66))
    return Scratch(*integers, np.empty((66, 64)), np.empty((66, 64)), np.zeros(3, np.int64))  # type: ignore


@inlined
def _raise_best(scratch: Scratch, marks: int, low: int, gain: int) -> int:
    before = scratch.best[low]
    scratch.touched[marks] = low
    scratch.best[low] = max(before, gain)
    return marks + (before == 0) * (gain > 0)


@routine
def _inherit(known: Sets, block: int, low_mask: int, scratch: Scratch) -> int:
    """Enter the candidates of all smaller blocks in `best`. `known` is sorted by mask."""
    marks = 0
    start, end = next_run(known.masks, 0, len(known.masks), block, low_mask)
    while start < end:
        for i in range(start, end):
            if known.gains[i] > scratch.best[0]:
                marks = _raise_best(scratch, marks, known.masks[i] & low_mask, known.gains[i])
        start, end = next_run(known.masks, end, len(known.masks), block, low_mask)
    return marks


@inlined
def _best_subset(scratch: Scratch, low: int) -> int:
    best, rest = scratch.best[low], low
    while rest:
        best = max(best, scratch.best[low & ~(rest & -rest)])
        rest &= rest - 1
    return best


def walker(include: Callable[..., float], survey: Callable[..., int]) -> Callable[..., int]:
    """The walk for one score, to be called from that score's own kernel."""

    @routine
    def walk(
        state: Any,
        rules: Rules,
        known: Sets,
        blocks: Blocks,
        scratch: Scratch,
        found: Sets,
        opened: Blocks,
        every: np.ndarray,
        stop: np.ndarray,
    ) -> int:
        """Visit blocks until the outputs might overflow or stop[0] is set, and return how many were done.

        Sets that beat all their subsets go to `found`, and the blocks of the next level to `opened`. The
        score of each block's smallest set is left in `blocks`. If `every` is not empty nothing is pruned,
        and every[set] receives each score.
        """
        low_mask = ~(-1 << rules.block_bits)
        pruning = len(every) == 0
        kept = queued = scored = done = 0
        built = -1  # the state is valid for scratch.path[: built + 1]
        while (
            done < len(blocks.masks)
            and kept + low_mask < len(found.masks)
            and queued + 64 <= len(opened.masks)
        ):
            mask, score, ceiling = blocks.masks[done], blocks.scores[done], blocks.ceilings[done]
            marks = _inherit(known, mask, low_mask, scratch)
            depth, weight, rest = 0, 0, mask | rules.required
            while rest:
                u = highest_bit(rest)
                rest ^= 1 << u
                depth += 1
                weight = max(weight + rules.weights[u], _LEAST_WEIGHT)
                if scratch.path[depth] != (mask | rules.required) ^ rest:
                    scratch.path[depth] = (mask | rules.required) ^ rest
                    built = min(built, depth - 1)
            root = depth
            while True:
                built = min(built, depth - 1)
                best = _best_subset(scratch, mask & low_mask)
                free = min(lowest_bit(mask), rules.options)
                offset = rules.baseline - (weight + rules.bonus[free]) / rules.scale
                slack = min(rules.bonus[free], 0)
                expand = free > 0 and depth < rules.limit
                if pruning and ceiling <= offset + best / rules.scale:
                    expand = False
                if score == math.inf and ceiling <= offset + (best + slack) / rules.scale:
                    expand, score = False, -math.inf
                if expand or not score < math.inf:
                    while built < depth:
                        score = include(state, built, lowest_bit(scratch.path[built + 1]))
                        built += 1
                scored += 1
                if depth == root:
                    blocks.scores[done] = score
                if not pruning:
                    every[mask] = score
                elif score > -math.inf:
                    gain = int(min(max((score - rules.baseline) * rules.scale, -4 * GAIN_LIMIT), GAIN_LIMIT))
                    if gain + weight > best:
                        best = gain + weight
                        found.masks[kept], found.gains[kept] = mask, best
                        kept += 1
                marks = _raise_best(scratch, marks, mask & low_mask, best)

                children = 0
                if expand:
                    scores, ceilings = scratch.scores[depth], scratch.ceilings[depth]
                    for u in range(free):
                        scores[u], ceilings[u] = math.nan, math.inf
                    target = offset + best / rules.scale if pruning else -math.inf
                    deeper = depth + 1 < rules.limit
                    children = survey(state, depth, free, target, deeper, scores, ceilings)
                    while children & ~low_mask:
                        u = highest_bit(children)
                        children ^= 1 << u
                        if not (pruning and scores[u] <= target and (ceilings[u] <= target or not deeper)):
                            opened.masks[queued] = mask | 1 << u
                            opened.scores[queued], opened.ceilings[queued] = scores[u], ceilings[u]
                            queued += 1
                scratch.pending[depth], scratch.weight[depth] = children, weight

                while depth > root and scratch.pending[depth] == 0:
                    depth -= 1
                if scratch.pending[depth] == 0 or stop[0]:
                    break
                u = lowest_bit(scratch.pending[depth])
                scratch.pending[depth] ^= 1 << u
                score, ceiling = scratch.scores[depth, u], scratch.ceilings[depth, u]
                weight = max(scratch.weight[depth] + rules.weights[u], _LEAST_WEIGHT)
                scratch.path[depth + 1] = scratch.path[depth] | 1 << u
                depth += 1
                mask = scratch.path[depth] & ~rules.required
            for i in range(marks):
                scratch.best[scratch.touched[i]] = 0
            if stop[0]:
                break
            done += 1
        scratch.tally[0], scratch.tally[1], scratch.tally[2] = kept, queued, scored
        return done

    return walk
