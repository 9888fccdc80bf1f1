"""What "the best of two" means in a sweep: the larger of integer gains, or the log-sum of float scores."""

import math
from typing import Any

from numba import types
from numba.extending import overload

from ..jit import inlined
from ..simd import Vector, fma, maximum, splat

NONE = -(1 << 61)  # no such network. Adding every gain leaves it negative, and adding two cannot overflow
LOG_NONE = -1e300  # the same for log-sums; finite, so that differences are never NaN

_EXP = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
_ATANH = tuple(2 / k for k in range(23, 0, -2))


@inlined
def _polynomial(coefficients: tuple[float, ...], x: Any) -> Any:
    total = splat(0.0)
    for coefficient in coefficients:
        total = fma(total, x, splat(coefficient))
    return total


@inlined
def exponential(x: Any) -> Any:
    """exp(x) in each lane, for x up to zero. Anything below -40 counts as -40."""
    power = _polynomial(_EXP, maximum(x, splat(-40.0)) * splat(1 / 64))
    for _ in range(6):
        power = power * power
    return power


@inlined
def _log_sum(left: Any, right: Any) -> Any:
    """ln(exp(left) + exp(right)) in each lane, to 1e-11, from arithmetic alone."""
    larger = maximum(left, right)
    ratio = exponential((left - larger) + (right - larger))
    z = ratio / (ratio + splat(2.0))
    return fma(z, _polynomial(_ATANH, z * z), larger)


def combine(left: Any, right: Any) -> Any:
    """The best of two numbers or two vectors. For kernels only."""
    raise NotImplementedError


@overload(combine, jit_options={"forceinline": True})
def _combine(left, right):  # type: ignore[no-untyped-def]  # Numba compares the two signatures
    if isinstance(left, Vector):
        if left.dtype == types.float64:
            return lambda left, right: _log_sum(left, right)
        return lambda left, right: maximum(left, right)
    if left == types.float64:
        return lambda left, right: max(left, right) + math.log1p(math.exp(-abs(left - right)))
    return lambda left, right: max(left, right)
