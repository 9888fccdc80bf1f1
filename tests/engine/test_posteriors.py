import itertools
import math
import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paraos_dask import cluster, edge_posteriors, learn, status
from paraos_dask.engine import family_sums, posterior_plan, posteriors
from paraos_dask.engine.limits import Limit
from paraos_dask.options import request
from paraos_dask.scores import every

from .confidence_cases import by_all_orders, table, weights

SCORES = [
    *((score, "discrete") for score in ("bdeu", "k2", "bic", "aic", "qnml", "fnml")),
    *((score, "continuous") for score in ("bic", "aic", "bge", "bnrc")),
    ("bic", "mixed"),
]


def assert_exact(frame, score, running=None, **knowledge):
    found = edge_posteriors(frame, score, progress=False, **knowledge, **(running or {}))
    expected, evidence = by_all_orders(weights(frame, score, **knowledge))
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-7)
    assert found.attrs["log_marginal_likelihood"] == pytest.approx(evidence, rel=0, abs=1e-6)
    return found


def assert_same(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)
    key = "log_marginal_likelihood"
    assert found.attrs[key] == pytest.approx(expected.attrs[key], rel=0, abs=1e-8)


@pytest.mark.parametrize(("score", "kind"), SCORES)
def test_every_score_matches_all_orders(score, kind):
    found = assert_exact(table(kind, 6, 40, 1), score, {"block_bits": 4})
    assert list(found.index) == list(found.columns) == [f"v{v}" for v in range(6)]
    assert "not uniform over DAGs" in found.attrs["prior"]


@st.composite
def knowledge_of(draw, frame):
    names = list(frame)
    edges = st.sampled_from(list(itertools.permutations(names, 2)))
    order = sorted(draw(st.permutations(names)), key=lambda name: frame[name].dtype == float)
    required = draw(
        st.lists(st.sampled_from(list(itertools.combinations(order, 2))), max_size=2, unique=True)
    )
    least = {name: sum(child == name for _, child in required) for name in names}
    limits = st.fixed_dictionaries({name: st.integers(least[name], 5) for name in names})
    return {
        "required": required,
        "forbidden": [edge for edge in draw(st.lists(edges, max_size=14)) if edge not in required],
        "max_parents": draw(st.none() | st.integers(max(least.values()), 3) | limits),
        "edge_prior": draw(st.none() | st.dictionaries(edges, st.floats(-4, 4), max_size=6)),
        "interventions": draw(st.none() | st.just({names[-1]: [0, 3, 4, 9], names[0]: [1, 2]})),
    }


@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(SCORES), st.integers(2, 6), st.integers(0, 6), st.integers(0, 2), st.data())
def test_constraints_and_blocks_match_all_orders(scoring, variables, block_bits, sigma, data):
    frame = table(scoring[1], variables, 60, data.draw(st.integers(0, 99)))
    running = {"block_bits": block_bits, "sigma": sigma}
    assert_exact(frame, scoring[0], running, **data.draw(knowledge_of(frame)))


@pytest.mark.parametrize("score", ["bdeu", "k2"])
def test_tables_in_parts_and_shards_match_all_orders(score, monkeypatch):
    monkeypatch.setattr(every, "_PART_BITS", 2)
    monkeypatch.setattr(posterior_plan, "_SHARD_SECONDS", (1e-6, 1e-6))
    knowledge = {"required": [("v4", "v1")], "max_parents": 4, "edge_prior": {("v5", "v0"): 2.0}}
    assert_exact(table("discrete", 6, 40, 2), score, {"block_bits": 3}, **knowledge)


def test_one_edge_prior_for_all_is_normalised():
    frame = table("discrete", 5, 40, 3)
    prior = dict.fromkeys(itertools.permutations(frame, 2), -1.5)
    assert_exact(frame, "bdeu", edge_prior=prior, max_parents=2)


def test_tiers_and_allowed_edges_are_forbidden_ones():
    frame = table("discrete", 4, 40, 4)
    allowed = [edge for edge in itertools.permutations(frame, 2) if edge != ("v1", "v3")]
    expected = assert_exact(frame, "bic", forbidden=[("v1", "v3"), ("v0", "v2"), ("v1", "v2")])
    assert_same(edge_posteriors(frame, allowed=allowed, tiers=[["v2"], ["v0", "v1"]]), expected)


@pytest.mark.parametrize("gain", [0.0, 3e5])
def test_scores_near_minus_a_million_are_stable(gain):
    def score(child, parents, data):
        own = math.sin(int(child[1]) + sum(3.0 ** int(name[1]) for name in parents))
        return -1e6 + own + gain * min(len(parents), 2)

    found = assert_exact(table("continuous", 5, 10, 0), score, {"block_bits": 3})
    assert ((found > 0.05) & (found < 0.95)).to_numpy().sum() >= 10


def test_families_that_fit_exactly_have_no_weight():
    assert_exact(table("continuous", 6, 5, 5), "bic")


def test_a_constant_column_changes_no_edge():
    frame = table("discrete", 4, 40, 6)
    found = edge_posteriors(frame.assign(same="x"), "bdeu")
    assert not found["same"].any() and not found.loc["same"].any()
    assert_same(found.iloc[:4, :4], edge_posteriors(frame, "bdeu"))
    assert any("Constant" in note for note in found.attrs["notes"])


def test_one_variable_has_its_own_score_as_evidence():
    frame = table("discrete", 1, 30, 0)
    found = edge_posteriors(frame, "bdeu")
    assert found.to_numpy().tolist() == [[0.0]]
    assert found.attrs["log_marginal_likelihood"] == pytest.approx(learn(frame, "bdeu").score)


def test_unconnected_groups_may_exceed_the_reach_of_one_sweep():
    frame = table("continuous", 64, 100, 7)
    groups = [list(frame.columns[start::16]) for start in range(16)]
    found = edge_posteriors(frame, allowed=[e for group in groups for e in itertools.permutations(group, 2)])
    expected = by_all_orders(weights(frame[groups[15]], "bic"))[0]
    np.testing.assert_allclose(found.loc[groups[15], groups[15]], expected, atol=1e-7)


def test_a_wide_table_gives_the_same_in_any_column_order_and_blocks():
    frame = table("discrete", 18, 30, 8)
    expected = edge_posteriors(frame, "bdeu", progress=False)
    found = edge_posteriors(frame.iloc[:, ::-1], "bdeu", block_bits=18, progress=False)
    assert_same(found.iloc[::-1, ::-1], expected)


def test_a_cluster_gives_the_same():
    frame, options = table("discrete", 7, 40, 9), {"block_bits": 4, "required": [("v0", "v6")]}
    with cluster(2, quiet=True) as client:
        found = edge_posteriors(frame, "bdeu", client=client, progress=False, **options)
    assert_same(found, edge_posteriors(frame, "bdeu", threads=1, **options))


def stop_backward(patch):
    """Have the backward sweep meet a limit in its third level."""
    solve = posteriors._SumSolver.__call__

    def stopping(solver, space, block, before):
        if solver.forward and block.bit_count() == 2:
            raise Limit("time")
        return solve(solver, space, block, before)

    patch.setattr(posteriors._SumSolver, "__call__", stopping)


@pytest.mark.parametrize("damaged", [None, "G0.F2-*", "G0_forward.M0.*", "G0_backward.Q1.*"])
def test_a_stopped_run_resumes_even_from_a_damaged_store(damaged, tmp_path, monkeypatch):
    frame = table("discrete", 6, 40, 10)
    options = {"score": "bdeu", "block_bits": 3, "forbidden": [("v0", "v1")], "progress": False}
    with monkeypatch.context() as patch, pytest.raises(ValueError, match="time limit.*same call continues"):
        stop_backward(patch)
        edge_posteriors(frame, store=tmp_path, **options)
    assert not status(tmp_path).finished
    if damaged:
        next(tmp_path.glob(f"{damaged}/c.0")).unlink()
    problem, running, _ = request(frame, {"store": tmp_path, "threads": 1, **options})
    resumed = posteriors.posteriors(problem, running)
    expected = edge_posteriors(frame, **options)
    np.testing.assert_allclose(resumed.probabilities, expected, atol=1e-9)
    if not damaged:
        assert [(r.phase, r.level) for r in resumed.report] == [("backward", 2), ("backward", 3)]
    assert posteriors.posteriors(problem, running).report == ()
    assert_same(edge_posteriors(frame, store=tmp_path, **options), expected)
    assert [path.name.split("-")[0] for path in tmp_path.iterdir() if path.is_dir()] == ["G0.result"]


def test_the_time_limit_gives_no_partial_answer(monkeypatch):
    def until_stopped(table, stop):
        while not stop[0]:
            time.sleep(0.01)

    monkeypatch.setattr(family_sums, "sum_over_subsets", until_stopped)
    with pytest.raises(ValueError, match="time limit"):
        edge_posteriors(table("continuous", 4, 30, 0), time_limit=0.1, progress=False)


@pytest.mark.parametrize(
    ("variables", "options", "message"),
    [
        (64, {}, "64 connected variables need .* GB of memory"),
        (28, {"memory_limit": "2GB"}, "Allow more memory"),
        (24, {"block_bits": 1}, "block_bits=1"),
    ],
)
def test_what_cannot_fit_is_refused(variables, options, message):
    with pytest.raises(ValueError, match=message):
        edge_posteriors(table("continuous", variables, 100, 0), progress=False, **options)


def test_a_small_disk_is_refused():
    cost = posterior_plan.posterior_cost(request(table("discrete", 27, 50, 0), {"score": "bdeu"}).problem, 2)
    assert "of disk" in posterior_plan.refusal(cost, 16e9, 1e9)
    assert posterior_plan.refusal(cost, 16e9, 20e9) == ""
    assert cost.memory < 8e9


@pytest.mark.parametrize("options", [{"score": "bdeu"}, {"score": "k2", "tiers": [["v3"], ["v1", "v2"]]}])
def test_the_cost_bounds_the_run(options):
    problem, running, _ = request(table("discrete", 13, 30, 0), {"block_bits": 10, "threads": 2, **options})
    cost, report = (
        posterior_plan.posterior_cost(problem, 2, 10),
        posteriors.posteriors(problem, running).report,
    )
    assert sum(level.tasks for level in report) <= cost.tasks
    assert 0.8 * cost.disk < max(level.store_bytes for level in report) <= cost.disk
    assert sum(level.items for level in report if level.phase in ("scores", "sums")) == cost.families


def test_local_scores_are_refused(tmp_path):
    with pytest.raises(ValueError, match="gives no posteriors"):
        edge_posteriors(tmp_path / "scores.jkl")


def test_names_are_kept():
    frame = table("continuous", 3, 30, 0).set_axis(["=1+1", "0", "変数"], axis=1)
    pd.testing.assert_index_equal(edge_posteriors(frame).index, frame.columns)
