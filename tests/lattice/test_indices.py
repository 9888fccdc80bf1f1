from itertools import combinations
from math import comb

import numpy as np
import pytest

from paraos_dask.lattice.index import locate_f, locate_q, rli, rli_inverse, rli_table, skip, unskip
from paraos_dask.lattice.subsets import members, rename, restrict, sizes, subset_of


def as_sets(lists):
    return np.array([subset_of(variables) for variables in lists], np.int64)


def rli_by_theorem_13(variables, n):
    return 1 + sum(comb(n - 1 - x, len(variables) - i) for i, x in enumerate(sorted(variables)))


def random_lists(n, k, count=40):
    """Some combinations, with the first and the last."""
    random = np.random.default_rng(k)
    drawn = [sorted(random.choice(n, k, replace=False).tolist()) for _ in range(count)]
    return [list(range(k)), list(range(n - k, n)), *drawn]


def test_the_papers_example():
    assert rli(as_sets([[0, 2, 4]]), 6).tolist() == [15]
    assert members(rli_inverse(np.array([15]), 6, 3)[0]) == [0, 2, 4]


def test_the_index_table_holds_binomials():
    table = rli_table(64)
    assert all(table[a, b] == comb(a + b - 2, a) for a in range(1, 65) for b in range(1, 66 - a))


@pytest.mark.parametrize("n", [1, 2, 6, 9])
def test_indices_count_down_the_lexicographical_order(n):
    for k in range(n + 1):
        sets, indices = as_sets(combinations(range(n), k)), np.arange(comb(n, k), 0, -1)
        assert rli(sets, n).tolist() == indices.tolist()
        assert rli_inverse(indices, n, k).tolist() == sets.tolist()


@pytest.mark.parametrize("k", [1, 2, 31, 32, 63, 64])
def test_indices_of_64_objects(k):
    lists = random_lists(64, k)
    indices = rli(as_sets(lists), 64)
    assert indices.tolist() == [rli_by_theorem_13(variables, 64) for variables in lists]
    assert list(map(members, rli_inverse(indices, 64, k))) == lists


@pytest.mark.parametrize("variable", [0, 1, 30, 62, 63])
def test_m_passes_over_a_variable_and_its_inverse_undoes_that(variable):
    lists = random_lists(63, 20)
    skipped = skip(variable, as_sets(lists))
    assert list(map(members, skipped)) == [[u + (u >= variable) for u in own] for own in lists]
    assert list(map(members, unskip(variable, skipped))) == lists


@pytest.mark.parametrize(("n", "k"), [(7, 3), (64, 32)])
@pytest.mark.parametrize("partitions", [1, 5, 256])
def test_partitions_follow_definition_12(n, k, partitions):
    lists = random_lists(n, k)
    expected = [(rli_by_theorem_13(own, n) - 1) % partitions for own in lists]
    assert locate_q(as_sets(lists), n, partitions).tolist() == expected
    lists = random_lists(n - 1, k)
    for variable in (0, 3, n - 1):
        expected = [((rli_by_theorem_13(own, n - 1) - 1) * n + variable) % partitions for own in lists]
        assert locate_f(variable, as_sets(lists), n, partitions).tolist() == expected


def test_partitions_are_even():
    q = locate_q(as_sets(combinations(range(10), 4)), 10, 8)
    f = [locate_f(v, as_sets(combinations(range(9), 4)), 10, 8) for v in range(10)]
    assert np.ptp(np.bincount(q)) <= 1
    assert np.ptp(np.bincount(np.concatenate(f))) <= 1


def test_sets_hold_variable_63():
    lists = random_lists(64, 9)
    assert list(map(members, as_sets(lists))) == lists
    assert sizes(as_sets([[], [63], range(64)])).tolist() == [0, 1, 64]


def test_renaming_and_restricting():
    lists, names = random_lists(64, 30), np.random.default_rng(0).permutation(64).tolist()
    renamed = rename(as_sets(lists), names)
    assert list(map(members, renamed)) == [sorted(names[u] for u in own) for own in lists]
    assert list(map(members, restrict(renamed, names))) == lists
    kept = [63, 5, 40]
    expected = [[i for i, u in enumerate(kept) if u in own] for own in lists]
    assert list(map(members, restrict(as_sets(lists), kept))) == expected
