import numpy as np
import pytest

from paraos_dask.search.bounds import EMPTY_SET
from paraos_dask.search.dense import solve_block

from .. import reference
from .problems import GO, as_candidates, random_families

NO_SEEDS = tuple(array[:0] for array in EMPTY_SET)


def all_blocks(candidates, block_bits, backward=False):
    """Q and M of every subset."""
    solved = []
    for high in range(1 << candidates.variables - block_bits):
        full = {block_bits + sink: solved[high ^ 1 << sink][0] for sink in reference.bits(high)}
        seeds = NO_SEEDS if high else EMPTY_SET
        solved.append(solve_block(candidates, high << block_bits, block_bits, full, seeds, GO, backward))
    return [np.concatenate([block[part][: 1 << block_bits] for block in solved]) for part in range(2)]


def test_the_references_agree_with_each_other():
    for n, count in enumerate([1, 3, 25, 543, 29281], 1):
        free = [list(reference.subsets((1 << n) - 1 ^ 1 << child)) for child in range(n)]
        assert sum(1 for _ in reference.all_dags(free)) == count
    for seed in range(6):
        families = random_families(seed, 5, count=8)
        assert reference.brute_force(families) == reference.plain_dp(families)
        assert reference.backward(families)[-1] == reference.plain_dp(families)


@pytest.mark.parametrize("seed", range(10))
def test_every_subset_at_every_block_size(seed):
    n = seed + 1
    families = random_families(seed, n)
    candidates, f = as_candidates(families).by_mask(), reference.best_parents(families)
    forward, backward = reference.forward(families), reference.backward(families)
    for block_bits in range(n + 1):
        q, sinks = (array.tolist() for array in all_blocks(candidates, block_bits))
        assert [max(value, -1) for value in q] == [max(value, -1) for value in forward]
        for subset in range(1, 1 << n):
            before = subset ^ 1 << sinks[subset]
            assert q[subset] < 0 or q[subset] == q[before] + f[sinks[subset]][before]
        assert all_blocks(candidates, block_bits, backward=True)[0].tolist() == backward


@pytest.mark.parametrize("backward", [False, True])
def test_blocks_of_several_tiles_equal_blocks_of_one(backward):
    candidates = as_candidates(random_families(2, 17, count=300)).by_mask()
    expected = all_blocks(candidates, 11, backward)[0]
    for block_bits in (15, 16, 17):
        assert (all_blocks(candidates, block_bits, backward)[0] == expected).all()
