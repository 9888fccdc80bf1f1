import numpy as np
import pytest

from paraos_dask.search.semiring import LOG_NONE
from paraos_dask.search.sums import add_high_sink, add_low_sinks, no_sums, spread, sum_over_subsets


@pytest.mark.parametrize("bits", [3, 4, 5, 8, 16, 17, 18])
@pytest.mark.parametrize("offset", [0.0, -1e6])
def test_each_entry_becomes_the_sum_of_its_subsets(bits, offset):
    random = np.random.default_rng(bits)
    table = np.where(
        random.random(1 << bits) < 0.3, LOG_NONE, offset + 10 * random.standard_normal(1 << bits)
    )
    expected = table.reshape([2] * bits).copy()
    for axis in range(bits):
        expected = np.logaddexp.accumulate(expected, axis=axis)
    sum_over_subsets(table, np.zeros(1, np.int64))
    np.testing.assert_allclose(table, expected.ravel(), rtol=0, atol=1e-8 if offset else 1e-10)


@pytest.mark.parametrize("bits", range(8))
def test_a_block_sums_over_its_last_variable(bits):
    random, size = np.random.default_rng(bits), 1 << bits
    q, before, high, low = no_sums(bits), no_sums(bits), no_sums(bits), no_sums(bits - 1, bits)
    before[:size], high[:size] = 5 * random.standard_normal((2, size))
    low[:, : size // 2] = 5 * random.standard_normal((bits, size // 2))
    expected = before[:size] + high[:size]
    for subset in range(size):
        for sink in (sink for sink in range(bits) if subset >> sink & 1):
            index = subset % (1 << sink) + (subset >> sink + 1 << sink)
            expected[subset] = np.logaddexp(expected[subset], expected[subset ^ 1 << sink] + low[sink, index])
    add_high_sink(q, before, high, bits)
    add_low_sinks(q, low, bits)
    np.testing.assert_allclose(q[:size], expected, rtol=0, atol=1e-10)


def test_a_table_is_spread_over_idle_variables_where_its_required_ones_are_present():
    forward, backward = no_sums(3), no_sums(3)
    spread(forward, np.array([1.0, 2.0]), 0b100, 0b001, 3, 0)
    spread(backward, np.array([1.0, 2.0]), 0b100, 0b001, 3, 0b111)
    assert forward.tolist() == backward[::-1].tolist() == [x for y in (1, 1, 2, 2) for x in (LOG_NONE, y)]
