"""Indices of combinations, and the partitions that hold them (Definitions 11 and 12, Appendix D).

The paper counts variables, indices and processors from 1. Here bit i is its variable i + 1, indices
count from 1 as they do there, and partitions count from 0. Every function takes an array of sets.
"""

import numpy as np

from .subsets import sizes


def rli_table(size: int) -> np.ndarray:
    """Algorithm 3: T[a, b] = C(a + b - 2, a), wherever a combination of `size` objects needs it."""
    table = np.zeros((size + 2, size + 2), np.int64)
    table[1, 1:] = np.arange(size + 1)
    for row in range(2, size + 1):
        width = size - row + 3
        table[row, :width] = np.cumsum(table[row - 1, :width])
    return table


_TABLE = rli_table(64)


def rli(combinations: np.ndarray, n: int) -> np.ndarray:
    """Algorithm 4: the reverse lexicographical index of each combination of n objects."""
    index = np.ones(len(combinations), np.int64)
    left = sizes(combinations).astype(np.int64)
    rest = combinations.copy()
    for _ in range(int(left.max(initial=0))):
        element = sizes((rest & -rest) - 1) + np.int64(1)
        index += np.where(left > 0, _TABLE[left, np.maximum(n - element - left + 2, 0)], 0)
        rest &= rest - 1
        left = np.maximum(left - 1, 0)
    return index


def rli_inverse(indices: np.ndarray, n: int, k: int) -> np.ndarray:
    """Algorithm 5: the combination of k out of n objects at each index."""
    rest = indices - 1
    combinations = np.zeros(len(indices), np.int64)
    for left in range(k, 0, -1):
        column = np.searchsorted(_TABLE[left, 1 : n - k + 2], rest, side="right")
        rest = rest - _TABLE[left, column]
        combinations |= 1 << (n - left - column + 1)
    return combinations


def skip(variable: int, combinations: np.ndarray) -> np.ndarray:
    """The map m: combinations of n - 1 objects, renumbered to pass over `variable`."""
    below = ~(np.int64(-1) << variable)
    return combinations & below | (combinations & ~below) << 1


def unskip(variable: int, combinations: np.ndarray) -> np.ndarray:
    """The inverse of m."""
    below = ~(np.int64(-1) << variable)
    return combinations & below | (combinations.view(np.uint64) >> 1).view(np.int64) & ~below


def locate_q(combinations: np.ndarray, n: int, partitions: int) -> np.ndarray:
    """L^Q: the partition that holds Q(A) and M(A)."""
    return (rli(combinations, n) - 1) % partitions


def locate_f(variable: int, combinations: np.ndarray, n: int, partitions: int) -> np.ndarray:
    """L^F: the partition that holds F(v, A). The combinations come as m⁻¹(v, A), over n - 1 objects."""
    return (locate_q(combinations, n - 1, partitions) * n + variable) % partitions
