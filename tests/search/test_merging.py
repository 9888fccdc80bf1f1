import numpy as np
import pytest

from paraos_dask.search.merging import merged_grouping
from paraos_dask.search.rounds import Effort, Findings, advance

from .problems import GO, as_candidates, random_families, widened


def search(candidates):
    found = advance(Findings.at_first(candidates), Effort(8, 1, 256), GO)
    return found.order, found.gain


def grouping(candidates, size, stop=GO):
    return merged_grouping(candidates, np.zeros((candidates.variables,) * 2), size, search, stop)


def test_groups_follow_the_cycles_that_cost_most():
    """Three rings of four variables, woven together, and pairs across them that hardly matter."""
    families = [{0: 0, 1 << (v + 3) % 12: 100, 1 << (v + 3) % 12 | 1 << (v ^ 1): 101} for v in range(12)]
    weak = [
        {mask: gain for mask, gain in own.items() if v < 2 or gain != 101} for v, own in enumerate(families)
    ]
    found = grouping(as_candidates(weak), 4)
    assert sorted(map(sorted, found)) == [[0, 3, 6, 9], [1, 4, 7, 10], [2, 5, 8, 11]]


@pytest.mark.parametrize("stopped", [0, 1])
@pytest.mark.parametrize("size", [1, 3, 7])
def test_every_variable_is_in_one_group_that_fits(size, stopped):
    for seed in range(4):
        found = grouping(widened(random_families(seed, 9), seed)[0], size, np.full(1, stopped))
        assert sorted(v for group in found for v in group) == list(range(64))
        assert max(map(len, found)) <= size
