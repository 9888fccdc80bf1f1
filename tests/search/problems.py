"""Seeded random candidates, in the reference's form and in the package's."""

import numpy as np

from paraos_dask.lattice.subsets import rename
from paraos_dask.search.bounds import Estimate, bounds_from, paid, pattern_table
from paraos_dask.search.candidates import Candidates

GO = np.zeros(1, np.int64)


def random_families(seed, n, count=25):
    """Odd seeds have heavy ties, and every third has required edges. Gains are not negative."""
    random, most = np.random.default_rng(seed), 3 if seed % 2 else 1 << 40
    order, families = random.permutation(n).tolist(), []
    for child in range(n):
        earlier = order[: order.index(child)]
        required = sum(1 << u for u in earlier if seed % 3 == 0 and random.random() < 1 / n)
        own = {}
        for _ in range(count):
            mask = sum(
                {1 << u for u in random.integers(n, size=random.integers(1, 5)).tolist()} - {1 << child}
            )
            own[mask | required] = int(random.integers(most)) * mask.bit_count()
        families.append(own | {required: 0})
    return families


def as_candidates(families):
    return Candidates.join(
        [(np.array(list(own), np.uint64).view(np.int64), np.array(list(own.values()))) for own in families]
    )


def widened(families, seed):
    """The problem among 64 variables, with 63 one of its own, and where each variable went.

    The others have one candidate each, which gains nothing.
    """
    names = [63, *np.random.default_rng(seed).permutation(63)[: len(families) - 1].tolist()]
    lists = [(np.zeros(1, np.int64), np.zeros(1, np.int64))] * 64
    candidates = as_candidates(families)
    for variable, name in enumerate(names):
        masks, gains = candidates.of(variable)
        lists[name] = rename(masks, names), gains
    return Candidates.join(lists), names


def gain_of(candidates, order):
    """What the best network in this order gains."""
    assert sorted(order) == list(range(candidates.variables))
    total, placed = 0, 0
    for variable in map(int, order):
        masks, gains = candidates.of(variable)
        pairs = zip(masks.view(np.uint64).tolist(), gains.tolist(), strict=True)
        total += max(gain for mask, gain in pairs if not mask & ~placed)
        placed |= 1 << variable
    return total


def random_estimates(candidates, seed, size=3, names=None):
    """Two estimates with random groups, the second with arbitrary duals, and the clusters."""
    random, n = np.random.default_rng(seed), candidates.variables
    names = range(n) if names is None else names
    clusters = rename(random.integers(1, 1 << len(names), size=6), list(names))
    estimates = []
    for most in (1, candidates.gains.max() // 2 + 2):
        duals, order = random.integers(most, size=len(clusters)), random.permutation(n).tolist()
        groups = [order[start : start + size] for start in range(0, n, size)]
        charged = paid(candidates, clusters, duals)
        estimates.append(
            Estimate(groups, [pattern_table(charged.by_gain(), group, GO) for group in groups], duals)
        )
    return estimates, clusters


def random_bounds(candidates, seed, size=3, names=None):
    return bounds_from(*random_estimates(candidates, seed, size, names))
