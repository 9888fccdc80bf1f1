"""Finding the subsets of a block in a sorted list of sets, without reading the rest."""

import numpy as np

from ..jit import inlined, routine
from ..simd import highest_bit


@inlined
def _first_above(masks: np.ndarray, start: int, end: int, value: int) -> int:
    """The first index from `start` whose mask exceeds `value`, by galloping."""
    step = 1
    while start + step < end and masks[start + step] <= value:
        start, step = start + step, 2 * step
    end = min(start + step, end)
    while start < end:
        middle = (start + end) >> 1
        if masks[middle] <= value:
            start = middle + 1
        else:
            end = middle
    return start


@routine
def next_run(masks: np.ndarray, start: int, end: int, block: int, low_mask: int) -> tuple[int, int]:
    """The next range of masks[start:end] that share one high part, itself a subset of `block`.

    The masks are sorted and not negative. The range is empty when there is no more.
    """
    while start < end:
        high = masks[start] & ~low_mask
        if high & ~block == 0:
            return start, _first_above(masks, start, end, high | low_mask)
        # The next subset of the block: carry into its first absent member above the stray variable.
        absent = block & ~high & (-1 << highest_bit(high & ~block))
        if absent == 0:
            break
        carry = absent & -absent
        start = _first_above(masks, start, end, (high & -carry | carry) - 1)
    return end, end
