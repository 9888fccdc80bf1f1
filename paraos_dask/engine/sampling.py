"""Quick looks at the S-phase: a few good candidates, and an estimate of the whole."""

import math
import time
from typing import NamedTuple

import numpy as np

from ..scores.families import NO_SETS, Family, LocalScores, unscored
from ..scores.walk import Blocks, Sets
from .s_phase import Setup, joined

_GLANCE_SECONDS = 0.3
_SAMPLE_SECONDS = 2.0
_USUAL_LEVELS = 12


def glance(scores: LocalScores, setup: Setup, child: int) -> Sets:
    """The candidates, by position, among as many of the child's most useful parents as a moment allows."""
    family = setup.families[child]
    affordable = _GLANCE_SECONDS / len(setup.families) / scores.scorers[child].seconds_per_set()
    bits = min(max(int(math.log2(affordable)), 3), 14, len(family.options))
    if not bits:
        return NO_SETS
    few = Family(family.options[-bits:], family.required, family.spare, family.baseline)
    batches = scores.walk(child, *scores.prepare(child, few, setup.scale, bits), NO_SETS, unscored([0]))
    masks, gains = joined([batch[0] for batch in batches])
    return Sets(masks << len(family.options) - bits, gains)


class ScoringEstimate(NamedTuple):
    """The estimated size of the S-phase."""

    sets: float
    candidates: float
    seconds: float  # of processor time


def _sample_child(scores: LocalScores, setup: Setup, child: int, random: np.random.Generator) -> np.ndarray:
    allowed = _SAMPLE_SECONDS / len(setup.families) / _USUAL_LEVELS
    bits = min(
        max(int(math.log2(allowed / scores.scorers[child].seconds_per_set())) - 2, 0), setup.block_bits
    )
    state, rules = scores.prepare(child, setup.families[child], setup.scale, bits)
    known, blocks, weight, total = glance(scores, setup, child), unscored([0]), 1.0, np.zeros(3)
    total[1] = len(known.masks)
    while len(blocks.masks):
        # Visit blocks at random, in growing batches, for as long as a level may take.
        order, visited = random.permutation(len(blocks.masks)), 0
        batches: list[tuple[Sets, Blocks, int]] = []
        start = time.thread_time()
        while visited < len(order) and (visited < 2 or time.thread_time() - start < allowed):
            chosen = np.sort(order[visited : 2 * visited + 2])
            batches += scores.walk(child, state, rules, known, Blocks(*(array[chosen] for array in blocks)))
            visited += len(chosen)
        seconds = time.thread_time() - start
        weight *= len(order) / visited
        found, opened, sets = zip(*batches, strict=True)
        total += weight * np.array([sum(sets), sum(len(part.masks) for part in found), seconds])
        known, blocks = joined([known, *found]), joined(opened)
    return total


def estimate_scoring(scores: LocalScores, setup: Setup) -> ScoringEstimate:
    """Walk a random sample of each level's blocks, and scale up (Knuth 1975).

    The sample knows fewer candidates than the whole walk would, so it prunes less and tends to run high.
    """
    random = np.random.default_rng(0)
    children = [child for child, family in enumerate(setup.families) if family.options]
    return ScoringEstimate(
        *sum((_sample_child(scores, setup, child, random) for child in children), np.zeros(3)).tolist()
    )
