"""The cluster bound against brute force, and against the LP with every cluster written out."""

from concurrent.futures import ThreadPoolExecutor

import highspy
import numpy as np
import pytest
from scipy.optimize import linprog

from paraos_dask.search import cuts, relaxation
from paraos_dask.search.relaxation import cluster_duals

NONE = np.empty(0, np.int64)


def random_families(seed, n, size, top=2**40):
    """A {parents: gain} for each variable. They hold a network, but often no empty parent set."""
    rng = np.random.default_rng(seed)
    families, placed = [{} for _ in range(n)], 0
    for v in rng.permutation(n).tolist():
        families[v][placed & int(rng.integers(1 << n)) * int(rng.integers(2))] = 0
        for _ in range(size):
            parents = sum(1 << u for u in range(n) if u != v and rng.random() < 0.35)
            families[v][parents] = int(top * rng.random() * parents.bit_count() / n)
        placed |= 1 << v
    return families


def packed(families):
    pairs = [pair for family in families for pair in sorted(family.items(), key=lambda pair: -pair[1])]
    masks, gains = np.array(pairs, np.uint64).T.astype(np.int64, order="C")
    return np.cumsum([0, *map(len, families)]), masks, gains


def solved(families, clusters=NONE, effort=60.0, interrupted=lambda: False):
    return cluster_duals(*packed(families), clusters, effort, interrupted)


def bound(families, clusters, duals):
    assert clusters.dtype == duals.dtype == np.int64
    assert (duals > 0).all() and clusters.all() and len(set(clusters)) == len(duals)
    pairs = list(zip(clusters.tolist(), duals.tolist(), strict=True))
    raised = sum(
        max(
            gain + sum(y for c, y in pairs if c >> v & 1 and not c & parents)
            for parents, gain in family.items()
        )
        for v, family in enumerate(families)
    )
    assert raised < 2**61 and sum(duals.tolist()) < 2**60
    return raised - sum(duals.tolist())


def optimum(families):
    best = {0: 0}
    for subset in range(1 << len(families)):
        for v, family in enumerate(families):
            fitting = [gain for parents, gain in family.items() if not parents & ~subset]
            if subset in best and fitting and not subset >> v & 1:
                best[subset | 1 << v] = max(best.get(subset | 1 << v, 0), best[subset] + max(fitting))
    return best.get((1 << len(families)) - 1)


def cover_matrix(start, masks):
    """A row for every nonempty set, and a column for every candidate."""
    n = len(start) - 1
    sets = np.arange(1, 1 << n)[:, None]
    return (sets >> np.repeat(np.arange(n), np.diff(start)) & 1) * (sets & masks == 0)


def full_lp(families):
    start, masks, gains = packed(families)
    n, matrix, unit = len(families), cover_matrix(start, masks), max(gains.max(), 1) / 1000
    singles = matrix[(1 << np.arange(n)) - 1]
    return -linprog(-gains / unit, -matrix, -np.ones(len(matrix)), singles, np.ones(n)).fun * unit


@pytest.mark.parametrize("seed", range(60))
def test_bound_is_valid_and_equals_the_full_lp(seed):
    families = random_families(seed, n=1 + seed % 10, size=3 + seed)
    found = bound(families, *solved(families))
    assert found >= optimum(families)
    assert found == pytest.approx(full_lp(families), rel=1e-6)


@pytest.mark.parametrize("top", [1, 8, 1000, 2**57])
@pytest.mark.parametrize("seed", range(5))
def test_ties_and_extreme_gains(seed, top):
    families = random_families(seed, 8, 20, top)
    clusters, duals = solved(families)
    assert optimum(families) <= bound(families, clusters, duals) <= full_lp(families) * (1 + 1e-6) + 8 * 8


def test_pricing_finds_candidates_outside_the_sample(monkeypatch):
    monkeypatch.setattr(relaxation, "_SAMPLE", 10)
    monkeypatch.setattr(relaxation, "_BLOCK", 7)
    families = random_families(1, 10, 200)
    assert bound(families, *solved(families)) == pytest.approx(full_lp(families), rel=1e-6)


def test_sixty_four_variables():
    parts = [random_families(seed, 8, 20) for seed in range(8)]
    families = [
        {parents << 8 * k: gain for parents, gain in family.items()}
        for k, part in enumerate(parts)
        for family in part
    ]
    clusters, duals = solved(families)
    assert (clusters < 0).any()
    assert bound(families, clusters, duals) == pytest.approx(sum(map(full_lp, parts)), rel=1e-6)


def test_one_long_cycle():
    families = [{1 << (v + 1) % 64: 100 + v, 0: 0} for v in range(64)]
    clusters, duals = solved(families)
    assert clusters.tolist() == [-1]
    assert bound(families, clusters, duals) == sum(range(101, 164))


def test_duals_are_central():
    """Any dual from 1000 to 3000 is optimal, but only those between rule out both losing candidates."""
    clusters, duals = solved([{2: 1000, 0: 0}, {1: 3000, 0: 0}])
    assert clusters.tolist() == [3]
    assert 1100 < duals[0] < 2900


def test_any_warm_start_gives_the_same_bound():
    families = random_families(2, 9, 40)
    clusters, duals = solved(families)
    warm = np.concatenate([clusters, clusters, [0, -1, 1 << 20]])
    assert bound(families, *solved(families, warm)) == pytest.approx(
        bound(families, clusters, duals), rel=1e-6
    )


@pytest.mark.parametrize("limit", [{"effort": 0.0}, {"interrupted": lambda: True}])
def test_stopping_early_still_gives_a_useful_bound(limit):
    families = random_families(3, 10, 60)
    assert optimum(families) <= bound(families, *solved(families, **limit)) < bound(families, NONE, NONE)


def test_acyclic_best_candidates_need_no_clusters():
    clusters, duals = solved([{0: 0}, {1: 5, 0: 0}, {3: 7, 0: 0}])
    assert len(clusters) == len(duals) == 0


def test_candidates_without_a_network_are_refused():
    with pytest.raises(ValueError, match="no acyclic network"):
        solved([{2: 1}, {1: 1}])


def test_after_the_caller_ran_highs_on_more_threads():
    families = random_families(4, 9, 40)

    def run():
        own = highspy.Highs()
        own.setOptionValue("output_flag", False)
        own.setOptionValue("threads", 2)
        own.addVar(0, 1)
        own.run()
        return solved(families)

    with ThreadPoolExecutor(1) as pool:
        assert bound(families, *pool.submit(run).result()) == pytest.approx(full_lp(families), rel=1e-6)


@pytest.mark.parametrize("seed", range(30))
def test_branch_and_bound_alone_finds_the_least_covered_set(seed, monkeypatch):
    monkeypatch.setattr(cuts, "_MOST", 0)
    monkeypatch.setattr(cuts, "_NODES", (10**6,) * 3)
    start, masks, _ = packed(random_families(seed, 9, 4))
    weights = np.random.default_rng(seed).random(len(masks)) + seed * (masks == 0)
    weights /= np.repeat(np.add.reduceat(weights, start[:-1]), np.diff(start))
    covers = cover_matrix(start, masks) @ weights
    found = covers[cuts.violated_clusters(start, masks, weights, NONE, True) - 1]
    assert (found < 1).all()
    assert found.min(initial=1) == pytest.approx(covers.min(), abs=1e-4)
