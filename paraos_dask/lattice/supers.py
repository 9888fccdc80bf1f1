"""Super-combinations (Theorems 7 and 8), and the one that owns each combination."""

from collections import defaultdict
from itertools import combinations, islice
from math import comb

import numpy as np

from .index import rli_inverse

_CHOICES = 24  # owners tried for one combination
_SLACK = 1.25  # an owner's load, against the mean


def super_combinations(n: int, k: int, sigma: int) -> np.ndarray:
    """The fewest combinations of k + σ objects that contain all those of k (Algorithm 2, lines 14 to 18)."""
    sigma = min(sigma, n - k)
    last = comb(n, k + sigma)
    return rli_inverse(np.arange(last - comb(n - sigma, k), last) + 1, n, k + sigma)


def owners(blocks: np.ndarray, work: np.ndarray, n: int, sigma: int) -> np.ndarray:
    """For each combination of one size, the single super-combination of Theorem 8 that computes it.

    The paper computes a combination in every super-combination that contains it. Here it goes to the
    first one with room, which keeps neighbours, and so their shared predecessors, together.
    """
    blocks = blocks.view(np.uint64)
    k = int(blocks[0]).bit_count()
    sigma = min(sigma, n - k)
    fixed = (1 << sigma) - 1
    room = _SLACK * work.sum() * max(1 / comb(n - sigma, k), comb(n, k) / comb(n - sigma, k) / len(blocks))
    load: dict[int, float] = defaultdict(float)
    chosen = np.empty_like(blocks)
    for i in np.argsort(np.bitwise_count(blocks & fixed), kind="stable"):
        block, cost = int(blocks[i]), float(work[i])
        absent = [1 << bit for bit in range(sigma, n) if not block >> bit & 1]
        best = -1
        for padding in islice(combinations(absent, (block & fixed).bit_count()), _CHOICES):
            owner = block | fixed | sum(padding)
            if best < 0 or load[owner] < load[best]:
                best = owner
            if load[owner] + cost <= room:
                break
        load[best] += cost
        chosen[i] = best
    return chosen.view(np.int64)
