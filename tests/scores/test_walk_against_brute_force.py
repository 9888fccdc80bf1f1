"""For every score, the walk keeps each parent set that beats all its subsets, whatever it prunes."""

import dataclasses
import math

import numpy as np
import pandas as pd
import pytest

from paraos_dask.data.simulation import simulate
from paraos_dask.lattice.subsets import members
from paraos_dask.scores.families import TIE_BREAKS

from ..reference_scores import local_score
from .building import scores_of, unconstrained, walk_all

SEEDS = range(24)


def discrete_table(random, count=None, rows=None):
    """Noisy functions of earlier columns, among them copies, exact functions and unobserved levels."""
    count, rows = count or random.integers(4, 8), rows or random.choice([4, 12, 60, 300, 900])
    columns = []
    for _ in range(count):
        levels = int(random.choice([2, 2, 3, 3, 4, 9, 70]))
        codes = random.choice(levels, rows, p=random.dirichlet(np.full(levels, random.choice([0.3, 5]))))
        if columns and random.random() < 0.8:
            sources = [columns[u] for u in random.choice(len(columns), random.integers(1, 4))]
            signal = sum(source.codes.astype(int) for source in sources) % levels
            codes = np.where(random.random(rows) < random.choice([0, 0.05, 0.4]), codes, signal)
            if random.random() < 0.15:
                codes, levels = sources[0].codes.copy(), len(sources[0].categories)
        codes[:2] = 0, 1
        columns.append(pd.Categorical.from_codes(codes, range(levels)))
    return pd.DataFrame({f"d{i}": columns[i] for i in random.permutation(count)})


def continuous_table(random, count=None, rows=None):
    """Nonlinear data in any unit, sometimes with a copy, a sum or a column of two values."""
    count, rows = int(count or random.integers(5, 8)), int(rows or random.choice([5, 16, 50, 67, 68, 150]))
    frame = simulate(count, rows, seed=int(random.integers(1000)), noise=random.choice([0.1, 0.5, 3])).data
    twist = random.integers(5)
    if twist == 0:
        frame["g01"] = frame["g02"]
    elif twist == 1:
        frame["g01"] = frame["g02"] + frame["g03"]
    elif twist == 2:
        frame["g01"] = (frame["g01"] > frame["g01"].mean()).astype(float)
    return frame * 10.0 ** random.integers(-1, 2, count) + random.normal(size=count)


def mixed_table(random):
    rows = random.choice([10, 40, 200, 800])
    factors, frame = discrete_table(random, random.integers(1, 4), rows), continuous_table(random, 4, rows)
    for name in frame:
        codes = factors[random.choice(list(factors))].cat.codes.to_numpy()
        frame[name] *= 1 + random.choice([0, 2]) * (codes % 2) - random.choice([0, 0, 0, 1]) * (codes == 2)
    frame = pd.concat([factors, frame], axis=1)
    return frame[random.permutation(list(frame))]


def random_constraints(random, frame):
    rows, count = frame.shape
    constraints, changes = unconstrained(count), {}
    discrete = sum(1 << u for u, name in enumerate(frame) if frame[name].dtype != float)

    def some(chance):
        return sum(1 << u for u in range(count) if random.random() < chance)

    if random.random() < 0.3:
        changes["allowed"] = tuple(mask & some(0.8) for mask in constraints.allowed)
    if random.random() < 0.3:
        allowed = changes.get("allowed", constraints.allowed)
        changes["required"] = tuple(
            mask & some(0.25) & (discrete if discrete >> v & 1 else -1) for v, mask in enumerate(allowed)
        )
    if random.random() < 0.3:
        required = changes.get("required", constraints.required)
        changes["max_parents"] = tuple(mask.bit_count() + int(random.integers(4)) for mask in required)
    if random.random() < 0.5:
        changes["log_prior"] = random.normal(random.choice([0, 2]), random.choice([0.5, 6]), (count, count))
    if random.random() < 0.4:
        changes["observed"] = tuple((random.random(rows) < 0.8) | (np.arange(rows) < 2) for _ in frame)
    return dataclasses.replace(constraints, **changes)


def check_child(scores, frame, child, block_bits, score, **settings):
    constraints, names = scores.problem.constraints, list(frame)
    own = frame if constraints.observed[child] is None else frame[constraints.observed[child]]

    def reference(parents):
        return local_score(own, names[child], [names[u] for u in parents], score, **settings)

    if reference(members(constraints.required[child])) == -math.inf:
        with pytest.raises(ValueError, match="no finite score"):
            scores.family(child)
        return
    family = scores.family(child)
    sets = [[family.options[i] for i in members(mask)] for mask in range(1 << len(family.options))]
    within = [mask for mask, parents in enumerate(sets) if len(parents) <= family.spare]
    expected = np.full(len(sets), -np.inf)
    expected[within] = [reference([*family.required, *sets[mask]]) for mask in within]
    headroom = scores.scorers[child].headroom(child, family.baseline)
    assert expected.max() - family.baseline <= headroom + 1e-9
    scale = 2.0 ** math.floor(math.log2(2**60 / (headroom + np.abs(constraints.log_prior).sum() + 1)))
    tolerance = 1e-6 + 1e-8 * abs(family.baseline)

    every = np.full(len(sets), -np.inf)
    walk_all(scores, child, family, scale, block_bits, every=every)
    np.testing.assert_allclose(every, expected, rtol=0, atol=tolerance)

    weights = constraints.log_prior[:, child] - TIE_BREAKS[: len(names), child] / scale
    gains = expected - family.baseline + [weights[parents].sum() for parents in sets]
    found, _ = walk_all(scores, child, family, scale, block_bits)
    assert len(set(found.masks)) == len(found.masks)
    np.testing.assert_allclose(found.gains / scale, gains[found.masks], rtol=0, atol=tolerance)
    for mask in within[1:]:
        if gains[mask] > max(gains[part] for part in range(mask) if part & ~mask == 0) + 2 * tolerance:
            assert mask in found.masks


def check(random, frame, score, **settings):
    scores = scores_of(frame, score, random_constraints(random, frame), **settings)
    for child in random.choice(frame.shape[1], 3, replace=False).tolist():
        check_child(scores, frame, child, int(random.integers(8)), score, **settings)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("score", ["bdeu", "k2", "bic", "aic", "qnml", "fnml"])
def test_discrete_scores(score, seed):
    random = np.random.default_rng([seed, *score.encode()])
    settings = {"ess": float(random.choice([1e-3, 1, 1, 30, 1e4]))} if score == "bdeu" else {}
    check(random, discrete_table(random), score, **settings)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("score", ["bic", "aic", "bge", "bnrc"])
def test_continuous_scores(score, seed):
    random = np.random.default_rng([seed, *score.encode()])
    check(random, continuous_table(random), score)


@pytest.mark.parametrize("seed", SEEDS)
def test_bnrc_with_any_basis_and_grid(seed):
    random = np.random.default_rng(seed)
    grid = tuple(10 ** random.uniform(-3, 4, random.choice([1, 3, 9, 17])))
    check(random, continuous_table(random), "bnrc", splines=int(random.choice([4, 5, 7, 12, 23])), grid=grid)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("score", ["bic", "aic"])
def test_mixed_tables(score, seed):
    random = np.random.default_rng([seed, *score.encode()])
    check(random, mixed_table(random), score)


@pytest.mark.parametrize("rows", [40, 200])
def test_bnrc_bounds_prune_much_and_lose_nothing(rows):
    frame = simulate(14, rows, seed=3).data
    scores = scores_of(frame, "bnrc")
    families = [scores.family(child) for child in range(14)]
    scale, scored = scores.scale(families), 0
    for child in (0, 5, 10):
        family, every = families[child], np.empty(1 << 13)
        walk_all(scores, child, family, scale, 13, every=every)
        best, rival = every.copy(), np.full(len(every), -np.inf)
        for bit in range(13):
            halves, rivals = best.reshape(-1, 2, 1 << bit), rival.reshape(-1, 2, 1 << bit)
            rivals[:, 1] = np.maximum(rivals[:, 1], halves[:, 0])
            halves[:, 1] = np.maximum(halves[:, 1], halves[:, 0])
        found, count = walk_all(scores, child, family, scale, 9)
        assert set(found.masks) >= set(np.flatnonzero(every > rival)[1:])
        scored += count
    assert scored < 0.7 * 3 * len(every)
