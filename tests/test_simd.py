import numba
import numpy as np
import pytest

from paraos_dask import simd

WORDS = [0, 1, 6, 1 << 40, -(1 << 63), -1, (1 << 63) - 1]


@numba.njit
def _arithmetic(left, right, out):
    a, b = simd.load(left, 1), simd.load(right, 1)
    simd.store(out, 0, a + b)
    simd.store(out, 8, a - b)
    simd.store(out, 16, a * b)
    simd.store(out, 24, simd.maximum(a, b))
    simd.store(out, 32, simd.splat(left[0]))
    simd.store(out, 40, simd.without_bit(a, 1))
    simd.store(out, 48, simd.without_bit(a, 2))
    simd.store(out, 56, simd.without_bit(a, 4))


@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_arithmetic_on_unaligned_lanes(dtype):
    left, right = np.random.default_rng(0).integers(-99, 99, size=(2, 9)).astype(dtype)
    out, a, b = np.zeros((8, 8), dtype), left[1:], right[1:]
    _arithmetic(left, right, out)
    shuffled = [a[np.arange(8) & ~bit] for bit in (1, 2, 4)]
    assert np.array_equal(out, [a + b, a - b, a * b, np.maximum(a, b), np.full(8, left[0]), *shuffled])


def test_functions_of_floats():
    @numba.njit
    def apply(values, indices, out):
        a, b = simd.load(values, 0), simd.gather(values, simd.load(indices, 0))
        simd.store(out, 0, a / b)
        simd.store(out, 8, simd.fma(a, b, a))
        simd.store(out, 16, simd.sqrt(a))
        simd.store(out, 24, simd.log(a))

    values, indices, out = np.geomspace(1e-9, 1e9, 12), np.array([11, 0, 3, 3, 7, 1, 9, 2]), np.zeros((4, 8))
    apply(values, indices, out)
    a, b = values[:8], values[indices]
    np.testing.assert_allclose(out, [a / b, a * b + a, np.sqrt(a), np.log(a)], rtol=1e-14)


def test_masked_updates_touch_the_chosen_lanes_alone():
    @numba.njit
    def apply(marks, left, right, counts, bits):
        simd.mark_greater(marks, 1, 63, simd.load(left, 0), simd.load(right, 0))
        shifted = (simd.load(left, 0) >> simd.load(right, 0)) & simd.splat(6)
        simd.store(counts, 1, simd.add_at_bits(simd.load(counts, 1), bits, shifted))

    marks, counts = np.full(10, 7, np.uint8), np.ones(10, np.int64)
    apply(marks, np.array([1, 0, -1, 5, -(1 << 61), 2, 2, 9]), np.full(8, 1), counts, np.uint8(0b10001100))
    assert marks.tolist() == [7, 7, 7, 7, 63, 7, 63, 63, 63, 7]
    assert counts.tolist() == [1, 1, 1, 7, 3, 1, 1, 1, 5, 1]


def test_bit_counts():
    @numba.njit
    def counts(word):
        return simd.count_bits(word), simd.lowest_bit(word), simd.highest_bit(word)

    for word in WORDS:
        ones = [bit for bit in range(64) if word >> bit & 1]
        assert counts(word) == (len(ones), min(ones, default=64), max(ones, default=-1))
