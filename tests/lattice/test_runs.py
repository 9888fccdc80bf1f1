import numba
import numpy as np
import pytest

from paraos_dask.lattice.runs import next_run


@numba.njit
def _next_run(masks, start, end, block, low_mask):
    return next_run(masks, start, end, block, low_mask)


@pytest.mark.parametrize(("shift", "low_bits"), [(0, 0), (0, 3), (0, 10), (52, 55)])
def test_runs_are_exactly_the_sets_whose_high_part_is_in_the_block(shift, low_bits):
    random, low_mask = np.random.default_rng(low_bits), (1 << low_bits) - 1
    for count in (0, 1, 5, 60, 2000):
        masks = np.sort(random.integers(1 << 10, size=count)) << shift
        for block in (random.integers(1 << 10, size=30) << shift & ~low_mask).tolist():
            found, (start, end) = [], _next_run(masks, 0, count, block, low_mask)
            while start < end:
                assert len(set(masks[start:end] & ~low_mask)) == 1
                found += range(start, end)
                start, end = _next_run(masks, end, count, block, low_mask)
            assert found == np.flatnonzero(masks & ~low_mask & ~block == 0).tolist()
