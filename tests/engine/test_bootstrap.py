import time

import numpy as np
import pandas as pd
import pytest

from paraos_dask import bootstrap, cluster, consensus, learn
from paraos_dask.confidence_api import strength_table
from paraos_dask.engine import bootstrap as engine
from paraos_dask.engine.limits import Limit
from paraos_dask.lattice.subsets import members
from paraos_dask.options import request

from .confidence_cases import table


def optima(frame, replicates, seed=0, **options):
    """Each resample's network, as `Network.parents` has it."""
    problem, running, _ = request(frame, {"progress": False, **options})
    names = problem.table.names
    return [
        {child: tuple(names[u] for u in members(mask)) for child, mask in zip(names, masks, strict=True)}
        for masks in engine.resample_optima(problem, running, replicates, seed)
    ]


def strength(frame, parent, child):
    return frame.set_index(["from", "to"]).loc[(parent, child), "strength"]


@pytest.mark.parametrize(
    ("score", "kind", "options"),
    [
        ("bdeu", "discrete", {"required": [("v3", "v0")], "max_parents": 2}),
        ("bic", "discrete", {"block_bits": 2}),
        ("bic", "continuous", {"edge_prior": -1.0}),
        ("bic", "mixed", {}),
        ("bge", "continuous", {"interventions": {"v1": np.arange(80) < 30}}),
    ],
)
def test_each_resample_gets_the_network_that_learn_gives_it(score, kind, options):
    frame = table(kind, 6, 80, 1)
    for replicate, found in enumerate(optima(frame, 6, 5, score=score, **options)):
        rows, own = engine.drawn_rows(80, 5, replicate), dict(options)
        if "interventions" in options:
            own["interventions"] = {"v1": rows < 30}
        assert found == learn(frame.iloc[rows].reset_index(drop=True), score, **own).parents


def test_large_objects_of_a_search_go_through_the_store(monkeypatch):
    frame = table("discrete", 6, 80, 1)
    expected = optima(frame, 2, block_bits=3)
    monkeypatch.setattr(engine, "_SPILL_SHARE", 1 << 62)
    assert optima(frame, 2, block_bits=3) == expected


def test_the_table_follows_bnlearn():
    """custom.strength in R, on [A][B|A][C][D] once and [A][C][B|A:C][D] twice."""
    problem = request(table("discrete", 4, 20, 0).set_axis(list("ABCD"), axis=1), {}).problem
    found = strength_table(problem, np.array([[0, 1, 0, 0], [0, 5, 0, 0], [0, 5, 0, 0]]))
    assert list(found) == ["from", "to", "strength", "direction"]
    assert " ".join(found["from"] + found["to"]) == "AB AC AD BA BC BD CA CB CD DA DB DC"
    np.testing.assert_allclose(found["strength"], [1, 0, 0, 1, 2 / 3, 0, 0, 2 / 3, 0, 0, 0, 0])
    np.testing.assert_allclose(found["direction"], [5 / 6, 0, 0, 1 / 6, 0, 0, 0, 1, 0, 0, 0, 0])


def test_the_seed_alone_decides_the_table():
    frame, options = table("discrete", 6, 50, 2), {"replicates": 30, "progress": False}
    expected = bootstrap(frame, threads=1, **options)
    pd.testing.assert_frame_equal(bootstrap(frame, threads=3, **options), expected, check_exact=True)
    with cluster(2, quiet=True) as client:
        pd.testing.assert_frame_equal(bootstrap(frame, client=client, **options), expected, check_exact=True)
    assert not bootstrap(frame, seed=1, **options).equals(expected)
    assert list(consensus(expected).variables) == list(frame)


@pytest.mark.parametrize("score", ["bic", "bge", "bnrc"])
def test_columns_may_turn_constant_or_collinear(score):
    frame = table("continuous", 3, 30, 3)
    frame["spike"] = np.where(np.arange(30) == 0, 5.0, 0.5)
    frame["twin"] = (
        frame["v0"] + np.where(np.arange(30) == 0, 1.0, 0.0) + np.where(np.arange(30) == 1, 0.3, 0)
    )
    kinds = set()
    for replicate, parents in enumerate(optima(frame, 25, score=score, continuous="all")):
        rows = engine.drawn_rows(30, 0, replicate)
        if 0 not in rows:
            assert not parents["spike"] and not any("spike" in own for own in parents.values())
        if 0 not in rows and 1 not in rows and score == "bic":
            assert "v0" not in parents["twin"] and "twin" not in parents["v0"]
        kinds.add((0 in rows, 1 in rows))
    assert len(kinds) == 4


def test_required_edges_stay_when_a_resample_cannot_score_them():
    frame = table("continuous", 3, 30, 3)
    frame["spike"] = np.where(np.arange(30) == 0, 5.0, 0.5)
    frame["twin"] = frame["v0"] + np.where(np.arange(30) == 1, 0.3, 0.0)
    required = [("spike", "v1"), ("v2", "spike"), ("v0", "twin")]
    found = bootstrap(frame, replicates=20, required=required, continuous="all", progress=False)
    assert [strength(found, *edge) for edge in required] == [1, 1, 1]


@pytest.mark.parametrize(("kind", "score"), [("discrete", "bdeu"), ("continuous", "bic"), ("mixed", "bic")])
def test_a_variable_may_lose_all_its_observed_rows(kind, score):
    found = optima(table(kind, 3, 30, 4), 30, score=score, interventions={"v2": range(2, 30)})
    unseen = [own for replicate, own in enumerate(found) if engine.drawn_rows(30, 0, replicate).min() >= 2]
    assert unseen and not any(own["v2"] for own in unseen)


def test_repeated_rows_never_allow_an_exact_fit():
    for replicate, parents in enumerate(optima(table("continuous", 9, 8, 5), 10, continuous="all")):
        assert max(map(len, parents.values())) <= len(set(engine.drawn_rows(8, 0, replicate))) - 2


def test_a_resample_keeps_every_level():
    problem = request(pd.DataFrame({"a": list("xxyyz"), "b": list("uvuvu")}), {}).problem
    assert engine.resampled(problem, np.array([0, 0, 1, 2, 3])).table.levels == (("x", "y", "z"), ("u", "v"))


def test_a_stopped_run_resumes(tmp_path, monkeypatch):
    frame, options = table("discrete", 5, 50, 6), {"replicates": 40, "progress": False}
    expected, draw, drawn = bootstrap(frame, **options), engine.drawn_rows, []

    def drawing(rows, seed, replicate):
        drawn.append(replicate)
        if len(drawn) == 30:
            raise Limit("time")
        return draw(rows, seed, replicate)

    monkeypatch.setattr(engine, "drawn_rows", drawing)
    with pytest.raises(ValueError, match=r"time limit.* \d+ of 40 resamples"):
        bootstrap(frame, store=tmp_path, threads=1, **options)
    for _ in range(2):
        pd.testing.assert_frame_equal(bootstrap(frame, store=tmp_path, threads=2, **options), expected)
    assert drawn.count(0) == 1 and max(map(drawn.count, drawn)) == 2
    with pytest.raises(ValueError, match="other data or settings"):
        bootstrap(frame, store=tmp_path, seed=1, **options)


def test_the_time_limit_stops_a_search_in_its_middle():
    calls = []

    def slow(child, parents, data):
        calls.append(child)
        time.sleep(0.01 * (len(parents) > 1))
        return -1.0 * len(parents)

    with pytest.raises(ValueError, match="time limit.* 0 of 3 resamples"):
        bootstrap(table("continuous", 12, 30, 0), slow, replicates=3, time_limit=1, threads=1, progress=False)
    assert len(calls) < 12 << 10


@pytest.mark.parametrize(
    "options", [{"replicates": 0}, {"replicates": 2.5}, {"replicates": True}, {"seed": -1}, {"seed": None}]
)
def test_bad_numbers_are_refused(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be a whole number"):
        bootstrap(table("discrete", 3, 20, 0), **options)


def test_local_scores_are_refused(tmp_path):
    with pytest.raises(ValueError, match="no rows to resample"):
        bootstrap(tmp_path / "scores.jkl")
