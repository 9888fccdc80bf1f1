"""Each command gives what its Python function gives."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from paraos_dask import api, load


def learned(paraos, flags=""):
    return json.loads(paraos(f"learn chain.csv --json {flags}").stdout)


def test_learn_prints_saves_and_is_quiet(paraos):
    result = paraos("learn chain.csv --score bdeu --ess 2 -o network.json -o network.dot --quiet")
    network = api.learn("chain.csv", score="bdeu", ess=2)
    assert result.stdout == f"{network}\n"
    assert not result.stderr
    assert load("network.json").edges == network.edges
    assert "digraph" in Path("network.dot").read_text()


def test_json_is_one_object(paraos):
    record = learned(paraos)
    assert record["variables"] == ["A", "B", "=C", "D"]
    assert {frozenset(edge) for edge in record["edges"]} == {frozenset("AB"), frozenset(["B", "=C"])}
    assert record["optimal"] is True


def test_the_example_needs_no_file(paraos):
    assert "proven optimal" in paraos("learn --example").stdout


def test_a_limit_exits_3_with_the_best_network(paraos):
    paraos("simulate --variables 30 --discrete -o wide.csv")
    record = json.loads(paraos("learn wide.csv --score bdeu --time-limit 0.001 --json", 3).stdout)
    assert record["optimal"] is False


def test_knowledge_comes_from_flags_and_a_file_together(paraos):
    Path("known.toml").write_text('required = [["D", "A"]]\nmax_parents = 1\n')
    edges = learned(paraos, "--knowledge known.toml --require D B")["edges"]
    assert sorted(edges) == [["B", "=C"], ["D", "A"], ["D", "B"]]
    assert "both" in paraos("learn chain.csv --knowledge known.toml --max-parents 2", 2).stderr


@pytest.mark.parametrize("extension", ["json", "csv", "tsv"])
def test_a_saved_network_scores_as_it_did(paraos, extension):
    record = learned(paraos, f"-o network.{extension}")
    result = paraos(f"score chain.csv --network network.{extension}")
    assert float(result.stdout) == pytest.approx(record["score"])


def test_score_takes_edges_as_flags(paraos):
    record = json.loads(paraos("score chain.csv --edge A B --edge D B --score k2 --json").stdout)
    assert record["score"] == api.score_network("chain.csv", [("A", "B"), ("D", "B")], score="k2")
    assert "without edges" in paraos("score chain.csv").stderr


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("edges.csv", "A,B\nB,D\n", "from and to"),
        ("edges.csv", "from,to\nA,B\nB\n", "line 3"),
        ("edges.csv", "from,to\nA,B\nB,A\n", "cycle"),
        ("edges.json", '{"edges": ["AB"]}', '"edges"'),
        ("edges.dot", "digraph {}", ".json"),
    ],
)
def test_an_unclear_network_file_is_refused(paraos, name, text, message):
    Path(name).write_text(text)
    assert message in paraos(f"score chain.csv --network {name}", 2).stderr


def test_plan(paraos):
    assert json.loads(paraos("plan chain.csv --json").stdout).keys() == api.plan("chain.csv").as_dict().keys()
    assert "memory" in paraos("plan chain.csv").stdout.lower()


def test_status_describes_a_store(paraos):
    paraos("learn chain.csv --store run")
    assert paraos("status run").stdout == f"{api.status('run')}\n"


def test_local_scores_go_out_and_come_back(paraos):
    paraos("scores chain.csv -o chain.jkl")
    record = json.loads(paraos("learn chain.jkl --json").stdout)
    assert record["score"] == pytest.approx(learned(paraos)["score"])


def test_posteriors(paraos):
    result = paraos("posteriors chain.csv -o p.csv -o p.svg --consensus c.json --threshold 0.9")
    frame = api.edge_posteriors("chain.csv")
    assert "order-modular" in result.stdout.lower()
    assert f"{frame.attrs['log_marginal_likelihood']:.4f}" in result.stdout
    saved = pd.read_csv("p.csv", index_col=0)
    assert list(saved.index) == list(saved.columns) == ["A", "B", "'=C", "D"]
    assert np.allclose(saved, frame)
    assert np.allclose(json.loads(paraos("posteriors chain.csv --json").stdout)["posteriors"], frame)
    assert "<svg" in Path("p.svg").read_text()
    assert len(json.loads(Path("c.json").read_text())["edges"]) == 2


def test_bootstrap(paraos):
    result = paraos("bootstrap chain.csv --replicates 5 --seed 3 -o b.tsv")
    frame = api.bootstrap("chain.csv", replicates=5, seed=3)
    assert "1.000" in result.stdout
    saved = pd.read_csv("b.tsv", sep="\t")
    assert np.allclose(saved["strength"], frame["strength"])
    assert "'=C" in set(saved["from"])
    record = json.loads(paraos("bootstrap chain.csv --replicates 5 --seed 3 --json").stdout)
    assert record["edges"] == frame.to_dict("records")


def test_simulate(paraos):
    result = paraos("simulate --variables 5 --rows 20 --seed 2 --edges true.csv")
    simulation = api.simulate(5, 20, seed=2)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(result.stdout)), simulation.data)
    assert list(pd.read_csv("true.csv").itertuples(index=False, name=None)) == simulation.edges
    assert not paraos("simulate --variables 5 --rows 20 --seed 2 --discrete -o data.csv").stdout
    pd.testing.assert_frame_equal(pd.read_csv("data.csv"), simulation.discrete)
