"""Cholesky factorisation of one matrix per value of g, with a value in each lane.

Matrices are square, a multiple of four wide, and named by their offset in `Arena.memory`. Work goes by
4 x 4 tiles, which stay in registers. A factor holds the reciprocals of its diagonal.
"""

from typing import Any, NamedTuple

import numpy as np

from ..jit import inlined, routine
from ..simd import LANES, fma, load, log, splat, sqrt, store

TILE = 4
_PIVOTS_PER_LOG = 16  # few enough that their product cannot underflow


class Arena(NamedTuple):
    """Room for matrices of one size."""

    memory: np.ndarray
    span: int  # the memory for each eight values of g
    width: int
    stride: int  # from one row to the next


def padded(size: int, multiple: int = TILE) -> int:
    return -(-size // multiple) * multiple


def arena(matrices: int, width: int, lanes: int) -> Arena:
    stride = (width + 1) * LANES  # an odd number of cache lines, so that rows do not evict each other
    span = matrices * width * stride
    memory = np.empty(span * lanes // LANES + LANES)
    return Arena(memory[-memory.ctypes.data // 8 % LANES :][: len(memory) - LANES], span, width, stride)


@inlined
def less(value: Any, left: Any, right: Any) -> Any:
    """value - left * right."""
    return fma(splat(-0.0) - left, right, value)


@inlined
def _four(memory: np.ndarray, at: int, step: int) -> tuple:
    return load(memory, at), load(memory, at + step), load(memory, at + 2 * step), load(memory, at + 3 * step)


@inlined
def _put(memory: np.ndarray, at: int, row: tuple) -> None:
    store(memory, at, row[0])
    store(memory, at + LANES, row[1])
    store(memory, at + 2 * LANES, row[2])
    store(memory, at + 3 * LANES, row[3])


@inlined
def _row_less(row: tuple, x: Any, other: tuple) -> tuple:
    return (
        less(row[0], x, other[0]),
        less(row[1], x, other[1]),
        less(row[2], x, other[2]),
        less(row[3], x, other[3]),
    )


@inlined
def _tile(room: Arena, source: int, down: int, across: int, left: int, right: int, length: int) -> tuple:
    """The rows of source - left rightᵀ, over the first `length` columns of left and right."""
    memory, stride = room.memory, room.stride
    a, b = _four(memory, source, across), _four(memory, source + down, across)
    c, d = _four(memory, source + 2 * down, across), _four(memory, source + 3 * down, across)
    for k in range(length):
        x, y = _four(memory, left + k * LANES, stride), _four(memory, right + k * LANES, stride)
        a, b, c, d = (
            _row_less(a, x[0], y),
            _row_less(b, x[1], y),
            _row_less(c, x[2], y),
            _row_less(d, x[3], y),
        )
    return a, b, c, d


@inlined
def _solve_tile(room: Arena, target: int, tile: tuple, corner: int) -> None:
    memory, stride = room.memory, room.stride
    a, b = _four(memory, corner, LANES), _four(memory, corner + stride, LANES)
    c, d = _four(memory, corner + 2 * stride, LANES), _four(memory, corner + 3 * stride, LANES)
    for i in range(TILE):
        row = tile[i]
        x0 = row[0] * a[0]
        x1 = less(row[1], x0, b[0]) * b[1]
        x2 = less(less(row[2], x0, c[0]), x1, c[1]) * c[2]
        x3 = less(less(less(row[3], x0, d[0]), x1, d[1]), x2, d[2]) * d[3]
        _put(memory, target + i * stride, (x0, x1, x2, x3))


@inlined
def _factor_tile(room: Arena, target: int, tile: tuple) -> None:
    a, b, c, d = tile
    one = splat(1.0)
    a0 = one / sqrt(a[0])
    b0, c0, d0 = b[0] * a0, c[0] * a0, d[0] * a0
    b1 = one / sqrt(less(b[1], b0, b0))
    c1, d1 = less(c[1], c0, b0) * b1, less(d[1], d0, b0) * b1
    c2 = one / sqrt(less(less(c[2], c0, c0), c1, c1))
    d2 = less(less(d[2], d0, c0), d1, c1) * c2
    d3 = one / sqrt(less(less(less(d[3], d0, d0), d1, d1), d2, d2))
    _put(room.memory, target, (a0, b0, c0, d0))
    _put(room.memory, target + room.stride, (b0, b1, c1, d1))
    _put(room.memory, target + 2 * room.stride, (c0, c1, c2, d2))
    _put(room.memory, target + 3 * room.stride, (d0, d1, d2, d3))


@routine
def factorise(room: Arena, target: int, source: int) -> None:
    """target = L, where L Lᵀ = source. Only the lower triangle of source counts."""
    stride = room.stride
    for base in range(0, len(room.memory), room.span):
        for j in range(0, room.width, TILE):
            pivots = base + target + j * stride
            for i in range(j, room.width, TILE):
                row, column = base + i * stride, j * LANES
                tile = _tile(room, source + row + column, stride, LANES, target + row, pivots, j)
                if i == j:
                    _factor_tile(room, pivots + column, tile)
                else:
                    _solve_tile(room, target + row + column, tile, pivots + column)


@routine
def solve(room: Arena, target: int, source: int, transposed: bool, factor: int, rows: int) -> None:
    """target = source L⁻ᵀ, in its first `rows` rows."""
    stride = room.stride
    down, across = (LANES, stride) if transposed else (stride, LANES)
    for base in range(0, len(room.memory), room.span):
        for j in range(0, room.width, TILE):
            pivots = base + factor + j * stride
            for i in range(0, rows, TILE):
                row = base + target + i * stride
                tile = _tile(room, base + source + i * down + j * across, down, across, row, pivots, j)
                _solve_tile(room, row + j * LANES, tile, pivots + j * LANES)


@routine
def subtract(room: Arena, target: int, source: int, left: int, right: int, rows: int) -> None:
    """target = source - left rightᵀ in the first `rows` rows, without the last column of left and right.

    Where left and right are the same, only the lower triangle is computed.
    """
    memory, stride = room.memory, room.stride
    for base in range(0, len(memory), room.span):
        for i in range(0, rows, TILE):
            for j in range(0, i + 1 if left == right else room.width, TILE):
                at, mine, other = base + i * stride + j * LANES, base + i * stride, base + j * stride
                tile = _tile(room, source + at, stride, LANES, left + mine, right + other, room.width - 1)
                for k in range(TILE):
                    _put(memory, target + at + k * stride, tile[k])


@inlined
def log_root_determinant(room: Arena, factor: int) -> Any:
    """½ ln det of the factorised matrix without its last row and column."""
    total = splat(0.0)
    for start in range(0, room.width - 1, _PIVOTS_PER_LOG):
        product = splat(1.0)
        for i in range(start, min(start + _PIVOTS_PER_LOG, room.width - 1)):
            product = product * load(room.memory, factor + i * (room.stride + LANES))
        total = total - log(product)
    return total
