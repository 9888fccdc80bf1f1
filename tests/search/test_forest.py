import numba
import numpy as np
import pytest

from paraos_dask.search.candidates import Candidates
from paraos_dask.search.forest import best_within, plant, undominated
from paraos_dask.search.semiring import NONE

from .. import reference
from .problems import as_candidates, random_families, widened


@numba.njit
def _best_within(forest, variable, subset, floor):
    return best_within(forest, variable, subset, floor)


def words(random, count):
    return random.integers(-(1 << 63), 1 << 63, size=count)


@pytest.mark.parametrize("most", [3, 1 << 50])
def test_queries_and_domination_over_64_variables(most):
    random, lists = np.random.default_rng(most), []
    for count in (1, 2, 24, 25, 26, 100, 1500):
        masks = words(random, count) & words(random, count) & np.int64(-0x3FFF00FFFFFFFF0F)
        lists.append((masks, random.integers(most, size=count)))
    forest = plant(Candidates.join(lists))
    kept = forest.candidates.where(undominated(forest))
    for variable, (masks, gains) in enumerate(lists):
        for subset in [0, -1, *(words(random, 60) | words(random, 60))]:
            best = gains[masks & ~subset == 0].max(initial=NONE)
            for floor in (0, max(best, 0), max(best, 0) + 1):
                assert _best_within(forest, variable, subset, floor) == (best if best >= floor else NONE)
        beaten = ((masks & ~masks[:, None] == 0) & (gains > gains[:, None])).any(axis=1)
        expected = zip(masks[~beaten], gains[~beaten], strict=True)
        assert sorted(zip(*kept.of(variable), strict=True)) == sorted(expected)


@pytest.mark.parametrize("seed", range(12))
def test_components_come_ancestors_first_and_can_be_solved_alone(seed):
    families = random_families(seed, 9, count=1)
    candidates = widened(families, seed)[0]
    components, placed, total = candidates.components(), 0, 0
    assert sorted(variable for component in components for variable in component) == list(range(64))
    for component in components:
        placed |= sum(1 << variable for variable in component)
        assert not any(
            mask & ~placed for v in component for mask in candidates.of(v)[0].view(np.uint64).tolist()
        )
        alone = candidates.among(component)
        pairs = (zip(*(a.tolist() for a in alone.of(v)), strict=True) for v in range(len(component)))
        total += reference.plain_dp([dict(sorted(own)) for own in pairs])
    assert total == reference.plain_dp(families)


def test_choosing_parents_for_an_order():
    families = random_families(1, 8)
    order, f = np.random.default_rng(0).permutation(8).tolist(), reference.best_parents(families)
    parents = as_candidates(families).choose(order)
    for place, child in enumerate(order):
        earlier = sum(1 << u for u in order[:place])
        assert not parents[child] & ~earlier
        assert families[child][parents[child]] == f[child][earlier]
