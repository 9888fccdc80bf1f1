"""BNRC from its terms at each value of g, and a bound on the parent sets below one.

With h = (N - 1) / 2 and q = yᵀC⁻¹y, the evidence at one g is a constant - ½ ln det C - h ln q. The score
rises with the evidence in each lane, so a bound for each lane bounds the score. Add a set S to P:

- ln det C is submodular, so each w in S adds at least what it adds when every other column is present.
  Half of that, plus 1 for the structure prior, is w's least *cost*.
- 1/q is the least zᵀCz with yᵀz = 1, so any z bounds it. Take the z of an *anchor* A, which is P's matrix
  plus a share t of g K_w for each free w. Then q(A) / q ≤ 1 + x, where x is the sum of b_w over S, less t
  times its sum over all free w, and b_w = g yᵀA⁻¹ K_w A⁻¹y / q(A). Call h b_w the *pull* of w.
- The logarithm lies below its tangent at any s: ln(1 + x) ≤ ln s + 1/s - 1 + x/s.

So for each s the evidence is at most a constant plus Σ (pull / s - cost) over S, whose best S is plain.
"""

import math
from typing import NamedTuple

import numpy as np

from ..jit import inlined, routine
from ..simd import LANES, fma, load, maximum, splat, store

MARGIN = 1e-7  # per row, for rounding in a bound
_TANGENTS = 1.25 ** np.arange(-6.0, 8.0)


class Evidence(NamedTuple):
    """Arrays whose last axis is the lanes: the grid, padded to whole vectors."""

    grid: np.ndarray
    size: int  # the length of the grid without padding
    half: float  # h
    constant: float
    volumes: np.ndarray  # by depth: ½ ln det C, plus the number of parents
    fits: np.ndarray  # by depth: -h ln q
    least_costs: np.ndarray  # by position
    pulls: np.ndarray  # by position
    alone: np.ndarray  # by position u: the best fit that P + u can have
    below: np.ndarray  # [depth, u]: the best fit strictly below P + u, less the cost of all but u
    terms: np.ndarray
    slopes: np.ndarray  # by tangent
    intercepts: np.ndarray
    sums: np.ndarray


def evidence(grid: np.ndarray, size: int, rows: int, least_costs: np.ndarray) -> Evidence:
    half, (count, lanes) = (rows - 1) / 2, least_costs.shape
    constant = -math.inf
    if rows > 1:
        constant = math.lgamma(half) - half * math.log(math.pi) - 0.5 * math.log(rows) - math.log(size) - 1
    volumes, fits, pulls, alone = np.zeros((4, count + 2, lanes))
    intercepts = half * (np.log(_TANGENTS) + 1 / _TANGENTS - 1)
    by_set = volumes, fits, least_costs, pulls, alone, np.empty((count + 1, count, lanes))
    scratch = np.empty(lanes), 1 / _TANGENTS, intercepts, np.empty((len(_TANGENTS), LANES))
    return Evidence(grid, size, half, constant, *by_set, *scratch)


@routine
def _log_sum(state: Evidence) -> float:
    top = -math.inf
    for lane in range(state.size):
        top = max(top, state.terms[lane])
    total = 0.0
    for lane in range(state.size):
        total += math.exp(state.terms[lane] - top)
    return state.constant + top + math.log(total) if top > -math.inf else top


@inlined
def score_at(state: Evidence, depth: int) -> float:
    for lane in range(state.size):
        state.terms[lane] = state.fits[depth, lane] - state.volumes[depth, lane]
    return _log_sum(state)


@inlined
def ceiling(state: Evidence, depth: int, fits: np.ndarray, costs: np.ndarray) -> float:
    """The score of a set that has these fits, and costs this much more than the set at `depth`."""
    for lane in range(state.size):
        state.terms[lane] = fits[lane] - costs[lane] - state.volumes[depth, lane]
    return _log_sum(state) + MARGIN * state.half


@routine
def bound_fits(state: Evidence, depth: int, free: int, anchor: int, share: float) -> None:
    """Fill `alone` and `below[depth]` from the pulls at an anchor, whose fit is at depth `anchor`."""
    lanes, zero, never = len(state.grid), splat(0.0), splat(-math.inf)
    for group in range(0, lanes, LANES):
        held, fit = zero, load(state.fits, anchor * lanes + group)
        for u in range(free):
            held = fma(splat(share), load(state.pulls, u * lanes + group), held)
        for tangent in range(len(state.slopes)):
            store(state.sums, tangent * LANES, never)  # the best sum over a non-empty set of lower positions
        for u in range(free):
            at = u * lanes + group
            pull, least = load(state.pulls, at), load(state.least_costs, at)
            alone = below = never  # negated, so that the maximum finds the lowest tangent
            for tangent in range(len(state.slopes)):
                slope, others = splat(state.slopes[tangent]), load(state.sums, tangent * LANES)
                loss = (held - pull) * slope - splat(state.intercepts[tangent])
                alone, below = maximum(alone, loss), maximum(below, loss - others)
                gain = pull * slope - least
                store(state.sums, tangent * LANES, maximum(others + maximum(gain, zero), gain))
            store(state.alone, at, fit - alone)
            store(state.below[depth], at, fit - below)
