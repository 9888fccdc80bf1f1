from itertools import combinations
from math import comb

import numpy as np
import pytest

from paraos_dask.lattice.subsets import members, subset_of
from paraos_dask.lattice.supers import owners, super_combinations

# The paper prints 55 for k = 10 and σ = 3, where its own formula gives 88.
TABLE_1 = {1: (1, 2, 3), 2: (2, 5, 8), 10: (7, 30, 88), 14: (8, 37, 111), 27: (4, 8, 8)}


def level(n, k):
    return np.array([subset_of(chosen) for chosen in combinations(range(n), k)])


def inside(supers, k):
    return [set(combinations(members(own), k)) for own in supers]


@pytest.mark.parametrize(("n", "k", "sigma"), [(7, 3, 1), (8, 3, 2), (8, 5, 3), (6, 1, 4), (64, 2, 1)])
def test_theorem_8_super_combinations_cover_a_level_and_none_is_spare(n, k, sigma):
    supers = super_combinations(n, k, sigma)
    assert len(set(supers.tolist())) == comb(n - sigma, k)
    assert {len(members(own)) for own in supers} == {k + sigma}
    covered = [chosen for own in inside(supers, k) for chosen in own]
    assert set(covered) == set(combinations(range(n), k))
    assert len(covered) == comb(n - sigma, k) * comb(k + sigma, k)
    assert len({chosen for chosen in covered if min(chosen) >= sigma}) == len(supers)


def test_theorem_7_no_other_choice_of_combinations_has_fewer_predecessors():
    def predecessors(chosen):
        return len({smaller for own in chosen for smaller in combinations(own, 2)})

    share = inside(super_combinations(6, 3, 1), 3)[0]
    least = min(map(predecessors, combinations(combinations(range(6), 3), len(share))))
    assert predecessors(share) == least == comb(4, 2)


@pytest.mark.parametrize("k", TABLE_1)
def test_table_1(k):
    for sigma, increment in enumerate(TABLE_1[k], 1):
        count = comb(32 - sigma, k)
        if count < 200_000:  # the others have too many to list, and Theorem 8 counts them
            assert len(super_combinations(32, k, sigma)) == count
        rounded_down = count * comb(k + sigma, k) // comb(32, k)
        assert rounded_down == increment


@pytest.mark.parametrize("sigma", [0, 1, 2, 3, 9, 64])
def test_each_block_has_one_owner_that_contains_it(sigma):
    random = np.random.default_rng(sigma)
    for k in range(10):
        whole = level(9, k)
        for blocks in (whole, random.choice(whole, len(whole) // 3 + 1, replace=False)):
            chosen = owners(blocks, random.random(len(blocks)), 9, sigma)
            assert chosen.shape == blocks.shape
            assert not (blocks & ~chosen).any()
            assert np.isin(chosen, super_combinations(9, k, sigma)).all()


@pytest.mark.parametrize("k", [1, 2, 62, 63])
def test_owners_among_64_variables(k):
    blocks = level(64, k)[::-1][:100]
    chosen = owners(blocks, np.ones(len(blocks)), 64, 1)
    assert not (blocks & ~chosen).any()
    assert np.isin(chosen, super_combinations(64, k, 1)).all()


def test_owners_share_the_load_and_a_larger_sigma_saves_reads():
    blocks, reads = level(12, 6), []
    for sigma in (0, 2, 3):
        chosen = owners(blocks, np.ones(len(blocks)), 12, sigma)
        assert np.unique(chosen, return_counts=True)[1].max() <= 2 * len(blocks) / comb(12 - sigma, 6)
        pairs = zip(chosen.tolist(), blocks.tolist(), strict=True)
        reads.append(len({(owner, block ^ 1 << sink) for owner, block in pairs for sink in members(block)}))
    assert reads[0] == 6 * len(blocks)
    assert reads[0] > reads[1] > reads[2]
