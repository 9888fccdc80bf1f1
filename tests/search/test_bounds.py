import numpy as np
import pytest

from paraos_dask.lattice.subsets import rename
from paraos_dask.search.bounds import bounds_from, estimate_after, pattern_table, viable
from paraos_dask.search.grouping import affinity, groupings

from .. import reference
from .problems import GO, as_candidates, random_bounds, random_estimates, random_families, widened

pytestmark = pytest.mark.parametrize("seed", range(12))


def test_a_pattern_table_is_exact_for_its_group(seed):
    families = random_families(seed, 8)
    candidates, names = widened(families, seed)
    group = [0, *np.random.default_rng(seed).permutation(range(1, 8))[: seed % 8].tolist()][::-1]
    table, exact = (
        pattern_table(candidates.by_gain(), [names[v] for v in group], GO),
        reference.backward(families),
    )
    subsets = rename(np.arange(1 << len(group)), group)
    assert table[: len(subsets)].tolist() == [exact[subset] for subset in subsets]


def test_estimates_follow_their_definition_and_never_fall_short(seed):
    families = random_families(seed, 7)
    candidates, names = widened(families, seed)
    estimates, clusters = random_estimates(candidates, seed, size=8, names=names)
    exact, rests = reference.backward(families), rename(np.arange(128), names)
    each = [estimate_after(bounds_from([estimate], clusters), ~rests) for estimate in estimates]
    for estimate, bound in zip(estimates, each, strict=True):
        assert (bound >= exact).all()
        for rest, value in zip(rests, bound, strict=True):
            indices = [sum(1 << i for i, v in enumerate(group) if rest >> v & 1) for group in estimate.groups]
            tables = sum(table[index] for table, index in zip(estimate.tables, indices, strict=True))
            assert value == tables - estimate.duals[clusters & ~rest == 0].sum()
    assert (estimate_after(bounds_from(estimates, clusters), ~rests) == np.minimum(*each)).all()


def test_estimates_are_consistent(seed):
    """So every subset on the way to a live one is alive, which backtracking relies on."""
    families = random_families(seed, 7)
    bound = estimate_after(random_bounds(as_candidates(families), seed), np.arange(128)).tolist()
    f = reference.best_parents(families)
    for subset in range(128):
        assert all(
            bound[subset] >= f[v][subset] + bound[subset | 1 << v] for v in reference.bits(127 ^ subset)
        )


def test_no_candidate_of_a_good_enough_network_is_deleted(seed):
    families = random_families(seed, 5, count=8)
    candidates, best_with = as_candidates(families), {}
    for dag in reference.all_dags(families):
        total = sum(own[mask] for own, mask in zip(families, dag, strict=True))
        best_with |= {family: total for family in enumerate(dag) if total > best_with.get(family, -1)}
    best = np.array([best_with.get((v, mask), -1) for v, own in enumerate(families) for mask in own])
    for size in (1, 2, 5):
        estimates, clusters = random_estimates(candidates, seed, size)
        for estimate in estimates:
            for target in (best.max(), best.max() * 3 // 4):
                assert viable(candidates, estimate, clusters, target)[best >= target].all()
    assert not viable(candidates, estimates[0], clusters, 2 * best.max() + 1).any()


def test_groups_split_the_variables(seed):
    weights = affinity(widened(random_families(seed, 9), seed)[0].by_gain())
    for groups in groupings(weights, 2 * seed + 1, 2):
        assert sorted(variable for group in groups for variable in group) == list(range(64))
        assert max(map(len, groups)) <= 2 * seed + 1
