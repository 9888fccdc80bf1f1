"""Sums over networks on one block: the kernels of the edge posteriors. Every array holds logarithms.

With log-sum in place of best, Equation 1 gives F(v, S), the sum over v's parent sets within S. Equation 3
then gives Koivisto's (2006) forward sum Q(S), over all ways to put S first, and his backward sum R(T),
over all ways to put T last. With T the variables outside S + v, and Z = Q(everything),

    w(v, S) = Q(S) F(v, S) R(T) / Z

is the probability that exactly S comes before v. Given that, u is a parent of v with probability
1 - F(v, S - u) / F(v, S). Backward, arrays are indexed by T, so S - u lies at T + u.
"""

from typing import Any

import numpy as np

from ..jit import inlined, kernel
from ..simd import LANES, fma, highest_bit, load, splat, store, without_bit
from .semiring import LOG_NONE, combine, exponential
from .tiles import close_over_subsets, lane_masks_for, relax, relax_within

_TILE_BITS = 16
_LANE_MASKS = lane_masks_for(LOG_NONE)


def no_sums(bits: int, *rows: int) -> np.ndarray:
    """Empty sums for each subset of so many variables, padded as the kernels need."""
    return np.full((*rows, max(1 << max(bits, 0), LANES)), LOG_NONE)


@kernel
def sum_over_subsets(table: np.ndarray, stop: np.ndarray) -> None:
    """The zeta transform: each entry becomes the sum of its subsets' entries."""
    bits, lane_masks = highest_bit(len(table)), _LANE_MASKS.copy()
    tile_bits = min(bits, _TILE_BITS)
    for start in range(0, len(table), 1 << tile_bits):
        if not stop[0]:
            close_over_subsets(table, start, tile_bits, lane_masks)
    for bit in range(tile_bits, bits):
        for start in range(0, len(table), 1 << tile_bits):
            if start >> bit & 1 and not stop[0]:
                for i in range(start, start + (1 << tile_bits), LANES):
                    store(table, i, combine(load(table, i), load(table, i ^ 1 << bit)))


@kernel
def spread(f: np.ndarray, compact: np.ndarray, options: int, required: int, bits: int, flip: int) -> None:
    """Set f[S ^ flip] for each set S that holds `required`, from a table over the subsets of `options`."""
    idle, others = ((1 << bits) - 1) & ~(options | required), 0
    while True:
        subset, rest = 0, (others | required) ^ flip
        for value in compact:
            f[np.uint64(subset ^ rest)] = value
            subset = (subset - options) & options
        others = (others - idle) & idle
        if others == 0:
            return


@kernel
def add_high_sink(q: np.ndarray, before: np.ndarray, f: np.ndarray, bits: int) -> None:
    """Add the orders that end in one high variable."""
    relax(q, np.empty(len(q), np.uint8), 0, before, 0, f, bits, 0)


@kernel
def add_low_sinks(q: np.ndarray, f: np.ndarray, bits: int) -> None:
    """Add the orders that end in a low variable, once all others are in."""
    relax_within(q, np.empty(len(q), np.uint8), 0, f, bits)


@inlined
def _total(vector: Any, lanes: np.ndarray) -> float:
    store(lanes, 0, vector)
    total = 0.0
    for lane in range(LANES):
        total += lanes[lane]
    return total


@kernel
def place_weights(
    q: np.ndarray, f: np.ndarray, r: np.ndarray, child: int, bits: int, z: float
) -> tuple[np.ndarray, float]:
    """w for each T, as plain probabilities, and their sum. A high child is given as `bits`."""
    weights, top, below = np.full(len(f), LOG_NONE), (1 << bits) - 1, (1 << child) - 1
    for i in range(1 << bits - (child < bits)):
        last = i & below | (i & ~below) << 1
        weights[i] = q[np.uint64(top & ~(last | 1 << child))] + r[np.uint64(last)] + f[i] - z
    total, floor = splat(0.0), exponential(splat(LOG_NONE))
    for i in range(0, len(weights), LANES):
        weight = exponential(load(weights, i)) - floor
        store(weights, i, weight)
        total = total + weight
    return weights, _total(total, np.empty(LANES))


@inlined
def _add_share(total: Any, weights: Any, whole: Any, without: Any) -> Any:
    return fma(weights, splat(1.0) - exponential(without - whole), total)


@kernel
def low_parent_shares(weights: np.ndarray, f: np.ndarray) -> np.ndarray:
    """For each bit of the index, the block's part in the probability that its variable is a parent."""
    shares, lanes = np.empty(highest_bit(len(f))), np.empty(LANES)
    first = second = third = splat(0.0)
    for i in range(0, len(f), LANES):
        weight, sums = load(weights, i), load(f, i)
        first = _add_share(first, without_bit(weight, 1), without_bit(sums, 1), sums)
        second = _add_share(second, without_bit(weight, 2), without_bit(sums, 2), sums)
        third = _add_share(third, without_bit(weight, 4), without_bit(sums, 4), sums)
    shares[0], shares[1], shares[2] = _total(first, lanes), _total(second, lanes), _total(third, lanes)
    for bit in range(3, len(shares)):
        total = splat(0.0)
        for start in range(0, len(f), 2 << bit):
            for i in range(start, start + (1 << bit), LANES):
                total = _add_share(total, load(weights, i), load(f, i), load(f, i + (1 << bit)))
        shares[bit] = _total(total, lanes)
    return shares


@kernel
def high_parent_share(weights: np.ndarray, f: np.ndarray, without: np.ndarray) -> float:
    """The same for one high variable, where `without` is F in the block that lacks it."""
    total = splat(0.0)
    for i in range(0, len(f), LANES):
        total = _add_share(total, load(weights, i), load(f, i), load(without, i))
    return _total(total, np.empty(LANES))
