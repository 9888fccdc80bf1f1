import importlib
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from paraos_dask import score_network, simulate

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def benchmark_module(monkeypatch):
    """Import a script by name, as its neighbours and the workers that it starts do."""
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module


def edges_of(parents):
    return [(u, v) for v, mask in enumerate(parents) for u in range(len(parents)) if mask >> u & 1]


def test_a_climb_ends_where_no_addition_deletion_or_reversal_helps(benchmark_module):
    climbing, data = benchmark_module("hill_climbing"), simulate(6, 200, seed=3).discrete
    table = climbing.score_table(data, "bdeu")
    for parents in climbing.random_networks(20, 6, np.random.default_rng(0)):
        score = climbing.climb(table, parents)
        named = [(data.columns[u], data.columns[v]) for u, v in edges_of(parents)]
        assert score == pytest.approx(score_network(data, named, "bdeu"))
        for u, v in np.argwhere(~np.eye(6, dtype=bool)):
            moved = parents.copy()
            moved[v] ^= 1 << u
            moved[u] &= ~(1 << v)  # a reversal, if the edge was there the other way round
            if nx.is_directed_acyclic_graph(nx.DiGraph(edges_of(moved))):
                assert table[range(6), moved].sum() <= score + 2 * climbing.TOLERANCE


def test_the_experiments_pass_their_checks_and_the_notebook_plots_them(
    benchmark_module, tmp_path, monkeypatch
):
    results = tmp_path / "benchmarks" / "results"
    assert benchmark_module("paper").main(["--quick", "--results", str(results)]) == 0
    benchmark_module("scaling").main(["--quick", "--results", str(results)])
    paper, scaling = (json.loads((results / f"{name}.json").read_text()) for name in ("paper", "scaling"))
    assert paper["sigma"][0]["Tasks"] > paper["sigma"][-1]["Tasks"]
    assert all(0 < row["Simulated efficiency"] < 1 for row in scaling["search"] + scaling["unpruned"])

    plt = pytest.importorskip("matplotlib.pyplot")
    monkeypatch.setattr(plt, "show", lambda: None)
    plt.switch_backend("agg")
    plt.close("all")
    monkeypatch.chdir(tmp_path / "benchmarks")
    names = {}
    for cell in json.loads((ROOT / "notebooks" / "paper.ipynb").read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert len(plt.get_fignums()) == 4
    plt.close("all")


def test_a_replay_does_all_the_work_once_however_many_workers_share_it(benchmark_module):
    workload, replay = benchmark_module("workload"), benchmark_module("replay")
    efficiency = benchmark_module("efficiency")
    scores = efficiency.LocalScores(efficiency.request(simulate(11).data, {"score": "bnrc"}).problem)
    work = workload.sample_workload(scores, 5, 2, 0.0)
    free = dict.fromkeys(("scheduler", "worker", "graph", "read", "write", "drop", "byte"), 0.0)
    machine, rounds = replay.Machine(free, 0.0, np.inf, np.inf), {}
    one, many = (replay.Replay(work, machine, n, rounds).search(scores, 5) for n in (1, 16))
    assert one.useful == pytest.approx(many.useful)
    assert one.useful > work.scoring_seconds > 0
    assert one.elapsed["scores"] >= work.scoring_seconds
    assert many.elapsed["scores"] >= work.scoring_seconds / 16


def test_one_and_two_workers_find_the_same_edges(benchmark_module, tmp_path):
    assert benchmark_module("efficiency").main(["--quick", "--results", str(tmp_path)]) == 0
    stored = json.loads((tmp_path / "efficiency.json").read_text())
    assert [job["Score"] for job in stored["jobs"]] == ["bnrc", "bdeu"]
    assert set(stored["costs"]) == {"scheduler", "worker", "graph"}


def test_a_case_is_timed_through_each_interface(benchmark_module, tmp_path):
    benchmark_module("interfaces").main(["--quick", "--only", "read .tsv", "--results", str(tmp_path)])
    [case] = json.loads((tmp_path / "interfaces.json").read_text())["cases"]
    untimed = [column for column, seconds in case.items() if seconds is None]
    assert untimed == ["Command, 10× rows", "Command, 10× levels"]
