"""Which variables share a pattern table: those most likely to close a cycle together."""

import numpy as np

from ..jit import kernel
from ..simd import lowest_bit
from .candidates import Candidates

_RESTARTS = 12


@kernel
def _reliance(candidates: Candidates) -> np.ndarray:
    """[v, u]: what v loses without parent u, summed over trials in which other parents are barred."""
    variables = len(candidates.start) - 1
    reliance = np.zeros((variables, variables))
    noise = 88172645463325252
    for variable in range(variables):
        first = candidates.start[variable]
        end = min(candidates.start[variable + 1], first + 20000)
        for trial in range(32):
            barred = -1 if trial else 0
            for _ in range(1 + trial % 3):
                noise = noise * 6364136223846793005 + 1442695040888963407
                barred &= noise ^ (noise >> 29) * 0x1E3779B97F4A7C15
            best, unsettled = -1, 0
            for i in range(first, end):
                if candidates.masks[i] & barred == 0:
                    if best < 0:
                        best, unsettled = candidates.gains[i], candidates.masks[i]
                    settled = unsettled & ~candidates.masks[i] if i + 1 < end else unsettled
                    unsettled ^= settled
                    while settled:
                        reliance[variable, lowest_bit(settled)] += best - candidates.gains[i]
                        settled &= settled - 1
                    if unsettled == 0:
                        break
    return reliance


def affinity(ranked: Candidates) -> np.ndarray:
    """How much each pair of variables competes for the same edges. The candidates are sorted by gain."""
    reliance = _reliance(ranked)
    return np.sqrt(reliance * reliance.T) + 0.25 * (reliance + reliance.T)


@kernel
def _settle(weights: np.ndarray, labels: np.ndarray, count: int) -> float:
    """Swap pairs between groups while that adds to the weight within groups, and return that weight."""
    pull = np.zeros((len(labels), count))
    for u in range(len(labels)):
        for v in range(len(labels)):
            pull[u, labels[v]] += weights[u, v]
    improved = True
    while improved:
        improved = False
        for u in range(len(labels)):
            for v in range(u):
                a, b = labels[u], labels[v]
                if a != b and pull[u, b] + pull[v, a] - pull[u, a] - pull[v, b] - 2 * weights[u, v] > 1e-9:
                    labels[u], labels[v], improved = b, a, True
                    for w in range(len(labels)):
                        pull[w, a] += weights[w, v] - weights[w, u]
                        pull[w, b] += weights[w, u] - weights[w, v]
    total = 0.0
    for u in range(len(labels)):
        total += pull[u, labels[u]]
    return total


def groupings(weights: np.ndarray, size: int, count: int) -> list[list[list[int]]]:
    """`count` splits of the variables into groups of at most `size`. Each tries to join what others cut."""
    variables, random = len(weights), np.random.RandomState(0)
    groups = -(-variables // size)
    padded = np.zeros((groups * size, groups * size))  # spare places, so that a swap can also be a move
    padded[:variables, :variables] = weights / max(weights.max(), 1.0)
    found = []
    for _ in range(count):
        starts = [random.permutation(groups * size) // size for _ in range(_RESTARTS)]
        labels = max(starts, key=lambda start: _settle(padded, start, groups))
        padded *= np.where(labels == labels[:, None], 0.4, 1.0)
        found.append(
            [np.flatnonzero(labels[:variables] == label).tolist() for label in np.unique(labels[:variables])]
        )
    return found
