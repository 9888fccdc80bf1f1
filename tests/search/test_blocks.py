import numpy as np
import pytest

from paraos_dask.search.blocks import Layout, last_variable, process
from paraos_dask.search.forest import plant
from paraos_dask.search.thin import Guide

from .. import reference
from .problems import GO, as_candidates, gain_of, random_bounds, random_families, widened


def sweep(layout, room=1 << 40):
    """The best order, and every block."""
    n, bits, blocks = layout.candidates.variables, layout.block_bits, []
    for high in range(1 << n - bits):
        before = {sink: blocks[high ^ 1 << sink].q for sink in reference.bits(high)}
        blocks.append(process(layout, high, before, room, GO))
    order, subset = [], (1 << n) - 1
    while subset:
        order.append(last_variable(blocks[subset >> bits].m, subset, bits))
        subset ^= 1 << order[-1]
    return order[::-1], blocks


def bounded(candidates, bits, bounds, target):
    guide = Guide(plant(candidates), bounds, target)
    return Layout(candidates.by_mask(), bits, lambda: guide)


@pytest.mark.parametrize("seed", range(4))
def test_full_blocks_of_every_size(seed):
    families = random_families(seed, 7)
    candidates = as_candidates(families).by_mask()
    for bits in range(8):
        order, blocks = sweep(Layout(candidates, bits, None))
        assert gain_of(candidates, order) == reference.plain_dp(families)
        assert all(block.full for block in blocks)


@pytest.mark.parametrize("break_even", [1, 4, 12, 40])
def test_thin_and_full_blocks_mix(break_even, monkeypatch):
    monkeypatch.setattr(Layout, "break_even", break_even)
    mixed = 0
    for seed in range(18):
        families = random_families(seed, 9, count=(4, 40)[seed // 2 % 2])
        candidates, optimum = as_candidates(families), reference.plain_dp(families)
        for bits, target in ((5, optimum), (6, optimum * 9 // 10), (7, optimum), (4, 0)):
            order, blocks = sweep(bounded(candidates, bits, random_bounds(candidates, seed), target))
            assert gain_of(candidates, order) == optimum
            mixed += len({block.full for block in blocks}) == 2
    assert mixed


@pytest.mark.parametrize("bits", [60, 63, 64])
def test_variable_63_as_a_high_or_a_low_variable(bits):
    for seed in range(6):
        families = random_families(seed, 8)
        (candidates, names), optimum = widened(families, seed), reference.plain_dp(families)
        layout = bounded(candidates, bits, random_bounds(candidates, seed, names=names), optimum)
        assert gain_of(candidates, sweep(layout)[0]) == optimum
        assert process(layout, 0, {}, 0, GO) is None


def test_a_block_does_not_depend_on_the_memory_that_is_free():
    """A task that runs twice must store the same blocks, or its Q and its M could disagree."""
    candidates = as_candidates(random_families(2, 9))
    layout = bounded(candidates, 5, random_bounds(candidates, 0), 0)
    for tight, roomy in zip(sweep(layout, room=1)[1], sweep(layout)[1], strict=True):
        assert np.array_equal(tight.q, roomy.q) and np.array_equal(tight.m, roomy.m)
