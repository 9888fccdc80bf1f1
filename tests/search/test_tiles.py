import numba
import numpy as np
import pytest

from paraos_dask.search import tiles
from paraos_dask.search.semiring import LOG_NONE, NONE

from ..reference import bits, subsets

SEMIRINGS = {"best": (np.int64, np.max), "log-sum": (np.float64, np.logaddexp.reduce)}
pytestmark = pytest.mark.parametrize(("dtype", "combine"), SEMIRINGS.values(), ids=SEMIRINGS)


NONE_OF = {np.int64: NONE, np.float64: LOG_NONE}


@numba.njit
def _close(table, start, size, lane_masks):
    tiles.close_over_subsets(table, start, size, lane_masks)


@numba.njit
def _relax(q, sinks, before, outer, inner, size):
    tiles.relax(q, sinks, 0, before, 0, outer, size, 63)
    tiles.relax_within(q, sinks, 0, inner, size)


def test_closing_over_subsets(dtype, combine):
    random, none = np.random.default_rng(0), NONE_OF[dtype]
    for size in range(10):
        table = np.full(max(1 << size, 8) + 16, none, dtype)
        table[random.integers(1 << size, size=size + 1) + 8] = random.integers(30, size=size + 1)
        table[8] = table[0] = table[-1] = 0
        closed = table.copy()
        _close(closed, 8, size, tiles.lane_masks_for(none))
        expected = [combine(table[8:][list(subsets(subset))]) for subset in range(1 << size)]
        np.testing.assert_allclose(closed[8 : 8 + (1 << size)], expected, rtol=0, atol=1e-9)
        assert (closed[:8] == table[:8]).all() and (closed[-8:] == table[-8:]).all()


def test_relaxing_by_outer_and_inner_sinks(dtype, combine):
    random = np.random.default_rng(1)
    for size in range(9):
        width = max(1 << size, 8)
        before, outer, *inner = random.integers(5, size=(size + 2, width)).astype(dtype)
        inner = np.array(inner, dtype).reshape(size, width)
        q, sinks = np.full(width, NONE_OF[dtype], dtype), np.zeros(width, np.uint8)
        _relax(q, sinks, before, outer, inner, size)
        for subset in range(1 << size):
            ways = {63: before[subset] + outer[subset]}
            for sink in bits(subset):
                index = sum(1 << u - (u > sink) for u in bits(subset) if u != sink)
                ways[sink] = q[subset ^ 1 << sink] + inner[sink, index]
            assert q[subset] == pytest.approx(combine(list(ways.values())), abs=1e-9)
            assert dtype is np.float64 or ways[sinks[subset]] == q[subset]
