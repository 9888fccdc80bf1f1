"""learn against references that share no code with it."""

import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from paraos_dask import learn, score_network
from paraos_dask.engine.store import Store
from paraos_dask.search.blocks import Layout

from . import reference
from .engine.support import force_rounds, random_table

DISCRETE = ["bic", "aic", "bdeu", "k2", "qnml", "fnml"]
SCORES = [
    *((score, False) for score in DISCRETE),
    *((score, True) for score in ("bic", "aic", "bge", "bnrc")),
]


def table(seed, n, continuous=False, rows=40):
    """For odd seeds, a discrete table has a duplicated column and a deterministic one."""
    frame = random_table(seed, n, rows, continuous)
    if seed % 2 and n > 4 and not continuous:
        frame = frame.assign(v1=frame["v3"], v4=(frame["v0"] + frame["v2"]) % 2)
    return frame if continuous else frame.astype("category")


def random_knowledge(seed, frame, interventions=True):
    random = np.random.default_rng(seed)
    order = random.permutation(list(frame)).tolist()
    pairs = [(u, v) for u in order for v in order if u != v]
    pairs = [pairs[i] for i in random.permutation(len(pairs))]
    required = [(u, v) for u, v in pairs if order.index(u) < order.index(v)][:2]
    others = [pair for pair in pairs if pair not in required]
    choices = {
        "required": required,
        "forbidden": others[:3],
        "allowed": required + others[: len(others) * 4 // 5],
        "tiers": [order[:2], order[3:]],
        "max_parents": {name: int(random.integers(2, 4)) for name in order[1:]},
        "edge_prior": {pair: float(random.normal(scale=3)) for pair in pairs[::3]},
        "interventions": {order[1]: list(range(9)), order[-1]: list(range(5, 20))} if interventions else None,
    }
    return {name: value for name, value in choices.items() if random.random() < 0.6}


def assert_optimal(network, optimum, frame, score, **knowledge):
    assert network.optimal
    assert network.score == pytest.approx(optimum, abs=1e-6)
    assert reference.rescored(network.parents, frame, score, **knowledge) == pytest.approx(optimum, abs=1e-6)


@pytest.mark.parametrize(("score", "continuous"), SCORES)
def test_the_best_of_all_dags(score, continuous):
    for n in range(1, 6):
        frame = table(n, n, continuous)
        knowledge = random_knowledge(len(score), frame, not continuous) if n == 5 else {}
        optimum = reference.brute_force(reference.scored_families(frame, score, **knowledge))
        networks = [learn(frame, score, block_bits=bits, **knowledge) for bits in (None, 0, 64)]
        assert_optimal(networks[0], optimum, frame, score, **knowledge)
        assert networks[0].edges == networks[1].edges == networks[2].edges
        assert score_network(frame, networks[0].edges, score, **knowledge) == pytest.approx(optimum, abs=1e-6)


@pytest.mark.parametrize("seed", range(len(SCORES)))
def test_one_answer_however_the_search_is_divided(seed):
    score, continuous = SCORES[seed]
    frame = table(seed, 6, continuous)
    knowledge = random_knowledge(seed, frame, not continuous) if seed % 3 else {}
    first = learn(frame, score, **knowledge)
    optimum = reference.plain_dp(reference.scored_families(frame, score, **knowledge))
    assert_optimal(first, optimum, frame, score, **knowledge)
    for bits in range(7):
        sigma, threads = (None, 0, 1, 2, 3, 64)[(seed + bits) % 6], 1 + bits % 3
        assert (
            learn(frame, score, block_bits=bits, sigma=sigma, threads=threads, **knowledge).edges
            == first.edges
        )


@pytest.mark.parametrize(
    ("seed", "n", "score", "continuous"),
    [
        (0, 12, "bdeu", False),
        (1, 8, "bdeu", False),
        (2, 9, "bic", True),
        (3, 8, "aic", False),
        (5, 8, "k2", False),
    ],
)
def test_bounds_never_change_the_answer(seed, n, score, continuous, monkeypatch):
    frame = table(seed, n, continuous)
    knowledge = {"max_parents": 3} if n == 12 else random_knowledge(seed, frame) if seed > 2 else {}
    first = learn(frame, score, **knowledge)
    optimum = reference.plain_dp(reference.scored_families(frame, score, **knowledge))
    assert_optimal(first, optimum, frame, score, **knowledge)
    for lp_seconds in (0.0, 1.0):
        force_rounds(monkeypatch, lp_seconds)
        for bits, break_even in ((None, 64), (0, 64), (n - 4, 1), (n - 3, 4), (n - 2, 12), (n, math.inf)):
            monkeypatch.setattr(Layout, "break_even", break_even)
            network = learn(frame, score, block_bits=bits, threads=2, **knowledge)
            assert network.optimal and network.edges == first.edges
            assert "bounds" in set(network.report["phase"])


def test_a_sweep_stores_thin_and_full_blocks_side_by_side(monkeypatch):
    write, ranks, mixed = Store.write, set(), 0

    def spy(store, key, sections, *rest):
        ranks.update(array.ndim for array in sections.values() if ".Q" in key)
        return write(store, key, sections, *rest)

    monkeypatch.setattr(Store, "write", spy)
    frame = table(1, 10)
    first = learn(frame)
    force_rounds(monkeypatch)
    for break_even in (4, 8, 16, 32):
        monkeypatch.setattr(Layout, "break_even", break_even)
        ranks.clear()
        assert learn(frame, block_bits=6).edges == first.edges
        mixed += ranks == {1, 2}
    assert mixed


@pytest.mark.parametrize(("score", "continuous"), [("bdeu", False), ("bic", False), ("bic", True)])
def test_shuffled_columns_give_the_same_score(score, continuous):
    frame = table(1, 21, continuous, rows=60)
    shuffled = frame.sample(frac=1, axis=1, random_state=0)
    assert learn(shuffled, score).score == pytest.approx(learn(frame, score).score, abs=1e-6)


def test_64_variables_in_one_component():
    """With one parent each, the optimum is a maximum branching."""
    random = np.random.default_rng(0)
    flips = random.random((200, 64)) < 0.15
    frame = pd.DataFrame(np.cumsum(flips, axis=1) % 2).add_prefix("v").sample(frac=1, axis=1, random_state=0)
    frame["v0"] = frame["v0"] ^ (random.random(200) < 0.1)
    pairs = [(f"v{i}", f"v{j}") for i in range(64) for j in range(64) if 0 < abs(i - j) <= 2]
    alone = {name: reference.family_score(frame, name, [], "bdeu") for name in frame}
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(
        (u, v, reference.family_score(frame, v, [u], "bdeu") - alone[v]) for u, v in pairs
    )
    tree = nx.maximum_spanning_tree(graph.to_undirected())
    optimum = sum(alone.values()) + sum(max(gain, 0) for *_, gain in tree.edges(data="weight"))
    knowledge = {"allowed": pairs, "max_parents": 1}
    first = learn(frame, "bdeu", **knowledge)
    assert_optimal(first, optimum, frame, "bdeu", **knowledge)
    assert learn(frame, "bdeu", block_bits=60, **knowledge).edges == first.edges


@pytest.mark.parametrize(
    "option",
    [{"threads": 0}, {"sigma": -1}, {"block_bits": 1.5}, {"time_limit": math.nan}, {"memory_limit": "much"}],
)
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        learn(table(0, 3), **option)


def test_a_misspelt_option_gets_a_suggestion():
    with pytest.raises(TypeError, match="max_parents"):
        learn(table(0, 3), max_parent=2)


def test_a_network_that_breaks_the_constraints_is_not_scored():
    with pytest.raises(ValueError, match="'v1'"):
        score_network(table(0, 3), [("v0", "v1")], forbidden=[("v0", "v1")])
    with pytest.raises(ValueError, match="max_parents"):
        score_network(table(0, 3), [("v0", "v1"), ("v2", "v1")], max_parents=1)


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([("v0", "v1"), ("v1", "v0")], "^The network's edges form a cycle"),
        ([("v0", "z")], "^edges names 'z'"),
    ],
)
def test_a_faulty_network_is_not_blamed_on_required_edges(edges, message):
    with pytest.raises(ValueError, match=message):
        score_network(table(0, 3), edges)


def test_huge_negative_priors_do_not_wrap_around():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 10)))
    network = learn(frame, lambda child, parents, data: float(len(parents)), edge_prior=-1e12, progress=False)
    assert network.edges == []


def test_scores_too_wide_for_fixed_point_are_refused():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)))
    with pytest.raises(ValueError, match="too much to compare"):
        learn(frame, lambda child, parents, data: 0.0 if parents else -1e30, progress=False)
    with pytest.raises(ValueError, match="as required"):
        learn(frame, edge_prior=1e12, progress=False)


def test_interventions_may_be_a_series_with_repeated_labels():
    half = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=list("ABC"))
    frame = pd.concat([half, half * 2 + 1])
    network = learn(frame, interventions={"A": frame["B"] > 1}, progress=False)
    assert network.settings["interventions"] == {"A": (frame["B"] > 1).tolist()}


def test_bge_refuses_units_that_swamp_its_prior():
    with pytest.raises(ValueError, match="Standardise"):
        learn(np.random.default_rng(0).normal(size=(6, 12)) * 1e9, "bge", progress=False)
